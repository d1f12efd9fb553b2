Hygon:
  - nodes:
      n1: {hami.io/node-dcu-register: "DCU-a,4,32768,100,DCU-K100,0,true,0,hami-core:DCU-b,4,32768,100,DCU-Z100,0,true:"}
  - allocate:
      name: a
      hygon.com/use-dcutype: z100
      limits: {hygon.com/dcunum: 1, hygon.com/dcumem: 2000, hygon.com/dcucores: 15}
    hami.io/dcu-devices-allocated: "DCU-b,DCU,2000,15:;"
    hami.io/dcu-devices-to-allocate: "DCU-b,DCU,2000,15:;"
    annotations: 6
    lock: yes
  - bind: a
  - restart:
  - inventory: {n1 DCU-b: 2000/15/1}
  - {allocate: {limits: {hygon.com/dcunum: 1, hygon.com/dcumem: 2000}}, gets: n1 DCU-a, shares: 2000/100}

Iluvatar:
  - nodes: {n1: {hami.io/node-BI-V150-register: "i0,10,32768,100,BI-V150,0,true:i1,10,32768,100,BI-V150,0,true:"}}
  - admit: &two {limits: {iluvatar.ai/BI-V150-vgpu: 2}}
    edits: 0:SOL_CONTINER_NAME=app0 0:iluvatar.ai/BI-V150.vCore=200
  - {try: *two, shares: 32768/100 32768/100}
  - {try: {limits: {iluvatar.ai/BI-V150-vgpu: 2, iluvatar.ai/BI-V150.vCore: 200}}, shares: 32768/100 32768/100}
  - allocate:
      name: a
      hami.io/no-use-BI-V150-uuid: i0
      limits: {iluvatar.ai/BI-V150-vgpu: 1, iluvatar.ai/BI-V150.vMem: 64, iluvatar.ai/BI-V150.vCore: 50}
    hami.io/BI-V150-devices-allocated: "i1,BI-V150,16384,50:;"
    hami.io/BI-V150-devices-to-allocate: "i1,BI-V150,16384,50:;"
    annotations: 6
    lock: yes
  - bind: a
  - restart:
  - inventory: {n1 i1: 16384/50/1}

Cambricon:
  - nodes:
      n1:
        has: {cambricon.com/mlu.smlu.vcore: 200, cambricon.com/mlu.smlu.vmemory: 192}
        cambricon.com/nouse-gpuuuid: n1-cambricon-mlu-0
  - allocate:
      name: a
      limits: {cambricon.com/vmlu: 1, cambricon.com/mlu.smlu.vmemory: 20, cambricon.com/mlu.smlu.vcore: 10}
    hami.io/cambricon-mlu-devices-allocated: "n1-cambricon-mlu-1,MLU,5120,10:;"
    hami.io/cambricon-mlu-devices-to-allocate: "n1-cambricon-mlu-1,MLU,5120,10:;"
    CAMBRICON_DSMLU_ASSIGNED: "false"
    CAMBRICON_DSMLU_ASSIGHED: "false"
    CAMBRICON_DSMLU_PROFILE: 1_10_20
    annotations: 9
    lock: no
    timedLock: cambricon.com/dsmlu.lock
  - bind: a
  - restart:
  - filter: {limits: {cambricon.com/vmlu: 1, cambricon.com/mlu.smlu.vmemory: 77, cambricon.com/mlu.smlu.vcore: 1}}
    pending: CARD_MEMORY_SHORT CARD_DISABLED
    reason: free is 19456

Moore Threads:
  - nodes: {n1: {has: {mthreads.com/sgpu-core: 48, mthreads.com/sgpu-memory: 288}}}
  - admit: &both {name: b, limits: {mthreads.com/vgpu: 2, mthreads.com/sgpu-memory: 5}}
    edits: 0:mthreads.com/sgpu-core=32 0:mthreads.com/sgpu-memory=192
    mthreads.com/request-gpu-num: 2
  - {admit: {limits: {mthreads.com/vgpu: 1}}, edits: 0:mthreads.com/sgpu-core=16 0:mthreads.com/sgpu-memory=96}
  - admit: {limits: {mthreads.com/vgpu: 1, mthreads.com/sgpu-memory: 5}}
    denial: one of 2, 4, 8, 16, 32, 64, 96
  - wait: 1500ms
  - allocate:
      name: a
      limits: {mthreads.com/vgpu: 1, mthreads.com/sgpu-memory: 32, mthreads.com/sgpu-core: 8}
    hami.io/mthreads-vgpu-devices-allocated: "n1-mthreads-0,Mthreads,16384,8:;"
    mthreads.com/gpu-index: 0
    mthreads.com/predicate-node: n1
    mthreads.com/predicate-time: 1500000000
    annotations: 8
    lock: no
  - restart:
  - {allocate: a, mthreads.com/predicate-time: 1500000000}
  - bind: a
  - {try: *both, mthreads.com/gpu-index: "1,2", shares: 49152/16 49152/16}
  - restart:
  - inventory: {n1 n1-mthreads-0: 16384/8/1}

A Moore Threads pod keeps its containers on one card:
  - nodes: {n1: {has: {mthreads.com/sgpu-core: 32, mthreads.com/sgpu-memory: 192}}}
  - try:
      hami.io/gpu-scheduler-policy: spread
      apps: [&third {limits: {mthreads.com/vgpu: 1, mthreads.com/sgpu-memory: 32}}, *third]
    gets: n1 n1-mthreads-1 n1-mthreads-1
  - filter: {apps: [&most {limits: {mthreads.com/vgpu: 1, mthreads.com/sgpu-memory: 64}}, *most]}
    pending: CONTAINERS_CONFLICT

AMD counts compute units:
  - nodes:
      n1: {hami.io/node-amd-register: '[{"id":"a0","count":10,"devmem":196608,"devcore":304,"type":"AMD MI300X","health":true}]'}
  - {try: {limits: {amd.com/gpu: 1}}, shares: 196608/304}
  - allocate: {name: a, limits: {amd.com/gpu: 1, amd.com/gpumem: 49152, amd.com/gpucores: 33}}
    hami.io/amd-devices-allocated: "a0,AMD MI300X,49152,100:;"
    hami.io/amd-devices-to-allocate: "a0,AMD MI300X,49152,100:;"
    annotations: 6
    lock: yes
  - bind: a
  - restart:
  - {filter: {limits: {amd.com/gpu: 1, amd.com/gpumem: 1, amd.com/gpucores: 67}}, fits: n1}
  - filter: {limits: {amd.com/gpu: 1, amd.com/gpumem: 1, amd.com/gpucores: 68}}
    pending: CARD_CORES_SHORT
    reason: needs 68%...free is 67%
  - {admit: {limits: {amd.com/gpu: 1, amd.com/gpucores: 0}}, denial: write 1 to 100}

AMD's own device plugin gives whole cards:
  - nodes: {n1: {has: {amd.com/gpu: 1}}}
  - {allocate: {limits: {amd.com/gpu: 1}}, node: n1, annotations: 0}
  - {filter: {limits: {amd.com/gpu: 1}}, pending: CARD_IN_USE}

Biren is shared by slots:
  - nodes: {n1: {hami.io/node-biren-register: '[{"id":"b0","count":2,"devmem":65536,"type":"Biren","health":true}]'}}
  - allocate: {name: a, limits: {birentech.com/gpu: 1}}
    hami.io/Biren-devices-allocated: "b0,Biren,0,0:;"
    hami.io/Biren-devices-to-allocate: "b0,Biren,0,0:;"
    annotations: 6
    lock: yes
  - bind: a
  - restart:
  - {allocate: {limits: {birentech.com/gpu: 1}}, gets: n1 b0}
  - {filter: {limits: {birentech.com/gpu: 1}}, pending: CARD_SLOTS_FULL}

Vastai's dies come from one card, which mutex covers whole:
  - nodes:
      n1:
        hami.io/node-va-register: >-
          [{"id":"x0","index":0,"count":1,"health":true,"custominfo":{"DeviceStrategy":"die","AIC":"x"}},
           {"id":"y0","index":1,"count":1,"health":true,"custominfo":{"DeviceStrategy":"die","AIC":"y"}},
           {"id":"x1","index":2,"count":1,"health":true,"custominfo":{"DeviceStrategy":"die","AIC":"x"}},
           {"id":"y1","index":3,"count":1,"health":true,"custominfo":{"DeviceStrategy":"die","AIC":"y"}}]
  - try: {limits: {vastaitech.com/va: 2}}
    hami.io/Vastai-devices-allocated: "x0,Vastai,0,0:x1,Vastai,0,0:;"
    hami.io/Vastai-devices-to-allocate: "x0,Vastai,0,0:x1,Vastai,0,0:;"
    annotations: 6
    lock: yes
  - {allocate: &die {name: a, limits: {vastaitech.com/va: 1}}, gets: n1 x0}
  - {allocate: &alone {<<: *die, name: b, hami.io/gpu-scheduler-policy: mutex}, gets: n1 y1}
  - bind: a
  - bind: b
  - restart:
  - {filter: {<<: *alone, name: c}, pending: CARD_IN_USE CARD_EXCLUSIVE}
  - {allocate: {<<: *die, name: d}, gets: n1 x1}
  - {filter: {<<: *die, name: e}, pending: CARD_SLOTS_FULL CARD_EXCLUSIVE, reason: default/b}

A Moore Threads init container runs on one of the app container's cards:
  - nodes: {n1: {has: {mthreads.com/sgpu-core: 64, mthreads.com/sgpu-memory: 384}}}
  - allocate: {init: [{limits: {mthreads.com/vgpu: 1}}], limits: {mthreads.com/vgpu: 2}}
    gets: n1 n1-mthreads-0 n1-mthreads-0 n1-mthreads-1
