Volcano's names are read and written:
  - nodes:
      n1: &two
        has: {volcano.sh/vgpu-number: 20, volcano.sh/vgpu-memory: 32000, volcano.sh/vgpu-cores: 200}
        volcano.sh/node-vgpu-register: "GPU-a,10,16000,NVIDIA-T4,true,hami-core:GPU-b,10,16000,NVIDIA-T4,true,other:"
  - allocate:
      name: a
      hami.io/gpu-scheduler-policy: spread
      init: [{limits: {volcano.sh/vgpu-number: 1}}]
      apps:
        - limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 3000, volcano.sh/vgpu-cores: 30}
        - cpu: 1
        - limits: {volcano.sh/vgpu-memory: 1000}
    volcano.sh/vgpu-ids-new: "GPU-b,NVIDIA,3000,30:;GPU-a,NVIDIA,1000,0:"
    volcano.sh/devices-to-allocate: "GPU-b,NVIDIA,3000,30:;GPU-a,NVIDIA,1000,0:"
    volcano.sh/vgpu-node: n1
    volcano.sh/vgpu-time: 0
    volcano.sh/bind-time: 0
    volcano.sh/bind-phase: allocating
    annotations: 6
    labels: 0
    lock: no
    timedLock: hamivgpu
  - bind: a
  - restart:
  - inventory: {n1 GPU-a: 1000/0/1, n1 GPU-b: 3000/30/1, n1 GPU-a residents: a.app2}

The percentage wins, and a whole card reserves no cores:
  - nodes: {n1: *two}
  - {try: {limits: {volcano.sh/vgpu-memory: 1000, volcano.sh/vgpu-memory-percentage: 50}}, shares: 8000/0}
  - {try: {limits: {volcano.sh/vgpu-number: 1}, volcano.sh/vgpu-nouse-gpuuuid: GPU-a}, gets: n1 GPU-b, shares: 16000/0}
  - {filter: {limits: {volcano.sh/vgpu-number: 1}, nvidia.com/use-gputype: a100}, pending: CARD_TYPE_MISMATCH}

A group that spreads has one member on each card:
  - nodes: {n1: *two}
  - groups: {g: {minMember: 1}}
  - pods:
      member*3: {group: g, volcano.sh/vgpu-podgroup-policy: spread, limits: {volcano.sh/vgpu-memory: 1000}}
  - plan: {placed: member*2}

Cards that are registered under both names serve one at a time:
  - nodes: {n1: {<<: *two, cards: [{id: GPU-a}, {id: GPU-b}]}}
  - {allocate: &vgpu {name: a, limits: {volcano.sh/vgpu-memory: 16000}}, node: n1}
  - {filter: 1000, pending: CARD_UNACCOUNTED}
  - inventory: {n1 problems: under another name}
  - release: a
  - {allocate: 1000, node: n1}
  - {filter: *vgpu, pending: CARD_UNACCOUNTED}
  - {filter: {gpu: 1, limits: {volcano.sh/vgpu-number: 1}}, error: use one name}

A pod of the plugin before keeps its cards:
  - nodes: {n1: *two}
  - pods: {old: {gpumem: 8000, runs: n1 GPU-a}}
  - {filter: *vgpu, pending: CARD_UNACCOUNTED}
