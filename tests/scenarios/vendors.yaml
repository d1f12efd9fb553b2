A vendor is added in the configuration:
  - config: &dcu
      vendors:
        - name: DCU
          countResource: hygon.com/dcunum
          memoryResource: hygon.com/dcumem
          coresResource: hygon.com/dcucores
          memoryFactor: 256
          defaultCores: 25
          inventoryAnnotation: hami.io/node-dcu-register
          disableAnnotations: [hygon.com/nouse-gpuuuid]
          allocatedAnnotation: hami.io/dcu-devices-allocated
  - nodes:
      n1: &mixed
        cards: 1
        has: {hygon.com/dcunum: 4}
        hami.io/node-dcu-register: "gpu0,4,32768,100,DCU-K100,0,true,0,hami-core:"
  - allocate: &small {limits: {hygon.com/dcunum: 1, hygon.com/dcumem: 4}}
    hami.io/dcu-devices-allocated: "gpu0,DCU,1024,25:;"
    lock: no
  - allocate: {name: both, apps: [4000, *small]}
    hami.io/vgpu-devices-allocated: "gpu0,NVIDIA,4000,0:;;"
    hami.io/dcu-devices-allocated: ";gpu0,DCU,1024,25:;"
    lock: yes
  - bind: both
  - restart:
  - {filter: 12000, fits: n1}
  - {filter: {limits: {hygon.com/dcumem: 121}}, pending: CARD_MEMORY_SHORT, reason: free is 30720}

Disabling affects one vendor even where ids are the same:
  - config: *dcu
  - nodes: {n1: {<<: *mixed, nvidia.com/nouse-gpuuuid: gpu0}}
  - {filter: 1000, pending: CARD_DISABLED}
  - {filter: *small, fits: n1}
  - nodes: {n1: {<<: *mixed, hygon.com/nouse-gpuuuid: gpu0}}
  - {filter: 1000, fits: n1}
  - {filter: *small, pending: CARD_DISABLED}

A foreign pod blocks only its own vendor's cards:
  - config: *dcu
  - nodes: {n1: *mixed}
  - pods: {foreign: {gpu: 1, runs: n1}}
  - {filter: *small, fits: n1}

A built-in vendor is changed field by field:
  - config:
      vendors: [{name: NVIDIA, defaultMemoryMib: 2000, disableAnnotations: [example.com/broken]}]
  - nodes: {n1: {cards: 3, example.com/broken: gpu0, hami.io/device-cordon: gpu2}}
  - {allocate: {gpucores: 10}, gets: n1 gpu1, shares: 2000/10}
