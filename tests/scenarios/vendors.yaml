One pod uses two vendors:
  - nodes:
      n1: &mixed
        cards: 1
        has: {hygon.com/dcunum: 4}
        hami.io/node-dcu-register: "gpu0,4,32768,100,DCU-K100,0,true,0,hami-core:"
  - allocate:
      name: both
      apps: [4000, &small {limits: {hygon.com/dcunum: 1, hygon.com/dcumem: 1024, hygon.com/dcucores: 25}}]
    hami.io/vgpu-devices-allocated: "gpu0,NVIDIA,4000,0:;;"
    hami.io/dcu-devices-allocated: ";gpu0,DCU,1024,25:;"
    lock: yes
  - bind: both
  - restart:
  - {filter: 12000, fits: n1}
  - {filter: {limits: {hygon.com/dcunum: 1, hygon.com/dcumem: 32000, hygon.com/dcucores: 1}}, pending: CARD_MEMORY_SHORT}

If either vendor's part fails, neither is booked:
  - nodes: {n1: *mixed}
  - {allocate: {apps: [17000, *small]}, pending: CARD_MEMORY_SHORT}
  - {allocate: {name: both, gpumem: 4000, <<: *small}, gets: n1 gpu0 gpu0}
  - {release: both, released: yes}
  - {filter: {apps: [{gpu: 1}, {limits: {hygon.com/dcunum: 1}}]}, fits: n1}

Disabling affects one vendor even where ids are the same:
  - nodes: {n1: {<<: *mixed, nvidia.com/nouse-gpuuuid: gpu0}}
  - {filter: 1000, pending: CARD_DISABLED}
  - {filter: *small, fits: n1}
  - nodes: {n1: {<<: *mixed, hygon.com/nouse-gpuuuid: gpu0}}
  - {filter: 1000, fits: n1}
  - {filter: *small, pending: CARD_DISABLED}

A broken list sets aside one vendor:
  - nodes: {n1: {<<: *mixed, hami.io/node-dcu-register: "gpu0,4,abc,100,DCU-K100,0,true:"}}
    problem: node-dcu-register...devmem
  - {filter: *small, pending: NODE_SET_ASIDE, reason: node-dcu-register...devmem}
  - {filter: 1000, fits: n1}
  - inventory: {n1 problems: node-dcu-register...devmem}

A foreign pod blocks only its own vendor's cards:
  - nodes: {n1: *mixed}
  - pods: {foreign: {gpu: 1, runs: n1}}
  - {filter: *small, fits: n1}

Devices are counted from the capacity, and stop when none is allocatable:
  - nodes: {n1: {has: {kunlunxin.com/xpu: 7}, status: {capacity: {kunlunxin.com/xpu: 8}}}}
  - inventory: {n1 n1-kunlun-7 state: IN_SERVICE}
  - nodes: {n1: {has: {kunlunxin.com/xpu: 0}, status: {capacity: {kunlunxin.com/xpu: 8}}}}
  - {filter: {limits: {kunlunxin.com/xpu: 1}}, pending: CARD_UNADVERTISED}

A built-in vendor is changed field by field:
  - config:
      vendors: [{name: NVIDIA, defaultMemoryMib: 2000, disableAnnotations: [example.com/broken]}]
  - nodes: {n1: {cards: 3, example.com/broken: gpu0, hami.io/device-cordon: gpu2}}
  - {allocate: {gpucores: 10}, gets: n1 gpu1, shares: 2000/10}

HAMi's configuration renames any vendor's resources:
  - config: {hamiDeviceConfig: {hygon: {resourceCountName: example.com/dcu, memoryFactor: 1024}}}
  - nodes: {n1: *mixed}
  - {allocate: {limits: {example.com/dcu: 1, hygon.com/dcumem: 2}}, shares: 2048/100}

A malformed description names the key:
  - config: {vendors: [{name: Mine, countResource: amd.com/gpu}]}
    error: vendors[Mine].countResource...meaning for AMD
  - config: {vendors: [{name: AMD, grantAnnotations: {example.com/id: "{idx}"}}]}
    error: grantAnnotations[example.com/id]...not a placeholder

Limits are in the units in which pods ask:
  - config:
      queues:
        default:
          capability: {aws.amazon.com/neuroncore: 4, amd.com/gpucores: 50, enflame.com/drs-gcu: 3, cambricon.com/mlu.smlu.vmemory: 8}
  - nodes:
      neuron: {has: {aws.amazon.com/neuron: 4, aws.amazon.com/neuroncore: 8}, labels: {node.kubernetes.io/instance-type: inf2}}
      amd: {hami.io/node-amd-register: '[{"id":"a0","count":10,"devmem":9000,"devcore":304,"health":true}]'}
      drs: {enflame.com/gcu-drs-capacity: '{"devices":[{"capacity":6}],"profiles":{"3g.20gb":"1","6g.40gb":"2"}}'}
      mlu: {has: {cambricon.com/mlu.smlu.vcore: 100, cambricon.com/mlu.smlu.vmemory: 96}}
      metax:
        metax-tech.com/node-gpu-devices: '[{"uuid":"m","totalDevCount":16,"totalCompute":100,"totalVRam":65536,"healthy":true}]'
  - quotas: {q: {limits.amd.com/gpucores: 50, limits.metax-tech.com/vmemory: 4Gi}}
  - pods:
      neuron*2: {limits: {aws.amazon.com/neuroncore: 4}}
      amd*3: {limits: {amd.com/gpu: 1, amd.com/gpumem: 1000, amd.com/gpucores: 25}}
      drs*2: {limits: {enflame.com/drs-gcu: 3}}
      mlu*3: {limits: {cambricon.com/vmlu: 1, cambricon.com/mlu.smlu.vmemory: 4, cambricon.com/mlu.smlu.vcore: 1}}
      metax*3: {limits: {metax-tech.com/sgpu: 1, metax-tech.com/vmemory: 2Gi, metax-tech.com/vcore: 1}}
  - plan: {placed: amd*2 drs*1 metax*2 mlu*2 neuron*1}
