Memory is rounded up to a template:
  - nodes:
      n1: &two
        hami.io/node-register-Ascend910A: >-
          [{"id":"n0","count":8,"devmem":32768,"devcore":30,"type":"Ascend910A","health":true},
           {"id":"n1","index":1,"count":8,"devmem":32768,"devcore":30,"type":"Ascend910A","health":true}]
    edited: n1
  - admit: &small {name: a, limits: {huawei.com/Ascend910A: 1, huawei.com/Ascend910A-memory: 2000}}
    edits: 0:huawei.com/Ascend910A-memory=2184
    scheduler: berth
  - allocate: *small
    hami.io/Ascend910A-devices-allocated: "n0,Ascend910A,2184,0:;"
    hami.io/Ascend910A-devices-to-allocate: "n0,Ascend910A,2184,0:;"
    huawei.com/Ascend910A: '[{"UUID":"n0","temp":"vir02","memory":2184}]'
    predicate-time: 0
    hami.io/vgpu-node: n1
    annotations: 8
    lock: yes
  - {admit: &whole {name: b, limits: {huawei.com/Ascend910A: 1}}, edits: ""}
  - {allocate: *whole, huawei.com/Ascend910A: '[{"UUID":"n1","memory":32768}]'}
  - bind: a
  - bind: b
  - restart:
  - inventory: {n1 n0: 2184/0/1, n1 n1: 32768/0/1}

What cannot be served lists what can:
  - admit: {limits: {huawei.com/Ascend910A: 1, huawei.com/Ascend910A-memory: 40000}}
    denial: Ascend910A-memory...2184, 4369, 8738, 17476, 32768
  - admit: {limits: {huawei.com/Ascend910A: 2, huawei.com/Ascend910A-memory: 2000}}
    denial: only whole; write 32768
  - admit: {limits: {huawei.com/Ascend910A: 1, huawei.com/Ascend910A-core: 10}}
    denial: "huawei.com/vnpu-mode: hami-core"
  - admit: {limits: {huawei.com/Ascend310P: 1, huawei.com/Ascend310P-memory: 24000}}
    edits: 0:huawei.com/Ascend310P-memory=21527

Soft splitting takes any amount, on the nodes that allow it:
  - nodes: {n1: *two}
  - filter: &soft
      name: a
      huawei.com/vnpu-mode: hami-core
      limits: {huawei.com/Ascend910A: 1, huawei.com/Ascend910A-memory: 2184, huawei.com/Ascend910A-core: 60}
    pending: CARD_TYPE_MISMATCH
  - nodes: {n1: {<<: *two, metadata: {annotations: {hami-vnpu-core: "true"}}}}
  - {admit: *soft, edits: ""}
  - {allocate: *soft, huawei.com/Ascend910A: '[{"UUID":"n0","memory":2184,"core":60}]'}
  - bind: a
  - restart:
  - {allocate: {<<: *soft, name: b}, gets: n1 n1}

The 910C comes in whole pairs:
  - nodes:
      n1:
        hami.io/no-use-Ascend910C-uuid: c0
        hami.io/node-register-Ascend910C: >-
          [{"id":"c0","index":0,"count":4,"devmem":65536,"health":true},
           {"id":"c1","index":1,"count":4,"devmem":65536,"health":true},
           {"id":"c2","index":2,"count":4,"devmem":65536,"health":true},
           {"id":"c3","index":3,"count":4,"devmem":65536,"health":true},
           {"id":"c4","index":4,"count":4,"devmem":65536,"health":true}]
  - admit: &one {name: a, limits: {huawei.com/Ascend910C: 1}}
    edits: 0:huawei.com/Ascend910C=2
  - {admit: {limits: {huawei.com/Ascend910C: 3}}, denial: come in pairs}
  - {allocate: *one, hami.io/Ascend910C-devices-allocated: "c2,Ascend910C,65536,0:c3,Ascend910C,65536,0:;"}
  - bind: a
  - restart:
  - {filter: {limits: {huawei.com/Ascend910C: 2}}, pending: WIRING, reason: whole pairs}

Several devices come from one network:
  - nodes:
      n1:
        hami.io/node-register-Ascend910B3: >-
          [{"id":"a0","index":0,"count":4,"devmem":65536,"health":true,"custominfo":{"NetworkID":0}},
           {"id":"b0","index":1,"count":4,"devmem":65536,"health":true,"custominfo":{"NetworkID":1}},
           {"id":"b1","index":2,"count":4,"devmem":65536,"health":true,"custominfo":{"NetworkID":1}}]
  - {try: {limits: {huawei.com/Ascend910B3: 2}}, gets: n1 b0 b1}
  - {try: {limits: {huawei.com/Ascend910B3: 2}, hami.io/gpu-scheduler-policy: spread}, gets: n1 b1 b0}

A chip whose name begins another's keeps to its own devices:
  - nodes:
      n1: {hami.io/node-register-Ascend910B4-1: '[{"id":"x","count":4,"devmem":65536,"health":true}]'}
  - {filter: {limits: {huawei.com/Ascend910B4: 1}}, pending: NO_CARDS}

The vendor's own device plugin gives whole devices:
  - nodes: {n1: {has: {huawei.com/Ascend310P: 2}}}
  - {allocate: {limits: {huawei.com/Ascend310P: 2}}, node: n1, annotations: 0}
  - {filter: {limits: {huawei.com/Ascend310P: 1, huawei.com/Ascend310P-memory: 3000}}, pending: CARD_PLAIN}

HAMi's configuration adds a chip:
  - config:
      hamiDeviceConfig:
        vnpus:
          hamiVnpuCore: true
          configs:
            - commonWord: Ascend950
              resourceName: example.com/npu
              memoryAllocatable: 1000
              runtimeClassName: ascend
              overwriteEnv: true
              templates: [{name: half, memory: 500}, {name: tenth, memory: 100}]
            - {commonWord: Ascend910A, memoryAllocatable: 32768, overwriteEnv: true}
  - admit: {apps: [{cpu: 1}, {limits: {example.com/npu: 1, huawei.com/Ascend950-memory: 50}}]}
    edits: 0:ASCEND_VISIBLE_DEVICES= 1:huawei.com/Ascend950-memory=100
    runtimeClass: ascend
  - nodes: {n1: *two}
  - {filter: *soft, fits: n1}
