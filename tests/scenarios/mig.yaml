An instance is written as the plugin expects, and outlives a restart:
  - nodes: {n1: {cards: [{mode: mig, migProfiles: a100}]}}
  - allocate: {name: a, apps: [{cpu: 1}, {gpumem: 9000, gpucores: 90}]}
    hami.io/vgpu-devices-allocated: ";gpu0,NVIDIA,9856,29:;"
    hami.io/vgpu-devices-to-allocate: ";gpu0,NVIDIA,9856,29:;"
    hami.io/vgpu-mig-allocations: >-
      [{"containerIndex":1,"deviceIndex":0,"gpuUUID":"gpu0","profile":"2g.10gb","placement":{"start":0,"size":2}}]
    lock: yes
  - bind: a
  - restart:
  - inventory: {n1 gpu0: 9856/29/1, n1 gpu0 a.app1 cut: 2g.10gb@0}
  - {allocate: 19000, cuts: 3g.20gb@4}
  - {allocate: 9000, cuts: 2g.10gb@2}
  - {filter: 4000, pending: CARD_MEMORY_SHORT}

A placement keeps the most profiles possible:
  - nodes: {n1: {cards: [{mode: mig, migProfiles: a100}]}}
  - {allocate: {name: a, gpumem: 4000}, cuts: 1g.5gb@6}
  - {allocate: 9000, cuts: 2g.10gb@4}
  - {allocate: 19000, cuts: 3g.20gb@0}
  - {filter: 4000, pending: CARD_LAYOUT}

Seven small instances fit although their cores add up to more than 100:
  - nodes: {n1: {cards: [{mode: mig, migProfiles: a100}]}}
  - pods: {small*8: 4000}
  - plan: {placed: small*7}

Half a card that is free in two pieces takes no half:
  - nodes: &one {n1: {cards: [{mode: mig, migProfiles: a100}]}}
  - pods: &one-in-each-half
      left:
        gpumem: 9856
        runs: n1 gpu0
        hami.io/vgpu-mig-allocations: >-
          [{"gpuUUID":"gpu0","profile":"2g.10gb","placement":{"start":0,"size":2},"migUUID":"MIG-1"}]
      right:
        gpumem: 9856
        runs: n1 gpu0
        priority: 5
        hami.io/vgpu-mig-allocations: >-
          [{"gpuUUID":"gpu0","profile":"2g.10gb","placement":{"start":4,"size":2}}]
  - filter: 18000
    pending: CARD_LAYOUT
    reason: needs a 3g.20gb instance...layout...21248 MiB unused
    departuresHelp: yes
  - pods: {large: 18000}
  - plan: {large: PENDING, evicted: ""}

Preemption frees a placement, and not just memory:
  - nodes: *one
  - pods: *one-in-each-half
  - pods:
      beside-left:
        gpumem: 4864
        runs: n1 gpu0
        priority: 100
        hami.io/vgpu-mig-allocations: >-
          [{"gpuUUID":"gpu0","profile":"1g.5gb","placement":{"start":3,"size":1}}]
      urgent: {gpumem: 18000, priority: 10}
  - plan: {urgent: n1 gpu0, evicted: right}

One card gives a container several instances:
  - nodes: *one
  - allocate: {name: a, gpu: 3, gpumem: 9000}
    gets: n1 gpu0 gpu0 gpu0
    hami.io/vgpu-devices-allocated: "gpu0,NVIDIA,9856,29:gpu0,NVIDIA,9856,29:gpu0,NVIDIA,9856,29:;"
  - bind: a
  - restart:
  - inventory: {n1 gpu0: 29568/87/3}
  - {allocate: 4000, cuts: 1g.5gb@6}

An init container's instance lasts as long as its pod:
  - nodes: *one
  - {filter: {init: [40000], apps: [4000]}, pending: CONTAINERS_CONFLICT}
  - {allocate: {name: a, init: [19000], apps: [19000]}, cuts: 3g.20gb@0 3g.20gb@4}
  - bind: a
  - update: {a: {initExits: [0]}}
  - {filter: 4000, pending: CARD_MEMORY_SHORT}

A whole card is the largest profile, and more than that lists the profiles:
  - nodes: *one
  - filter: 40500
    pending: CARD_NO_PROFILE
    reason: offers 1g.5gb of 4864 MiB, 2g.10gb of 9856 MiB, 3g.20gb of 19968 MiB, 7g.40gb of 40192 MiB
    departuresHelp: no
  - {allocate: {gpu: 1}, cuts: 7g.40gb@0, shares: 40192/100}

A pod with no instance blocks a MIG card, and one with an instance blocks any other:
  - nodes: {n1: {cards: [{mode: mig, migProfiles: a100}, {}]}}
  - pods:
      uncut: {gpumem: 1000, runs: n1 gpu0}
      cut:
        gpumem: 1000
        runs: n1 gpu1
        hami.io/vgpu-mig-allocations: '[{"gpuUUID":"gpu1","profile":"1g.5gb","placement":{"size":1}}]'
  - {filter: 1000, pending: CARD_MEMORY_SHORT}

A broken instance record blocks the node's cards:
  - nodes: *one
  - pods:
      a:
        gpumem: 4864
        runs: n1 gpu0
        hami.io/vgpu-mig-allocations: '[{"gpuUUID":"gpu0","profile":"1g.5gb","placement":{"start":99}}]'
    problem: vgpu-mig-allocations...no profile or placement
  - {filter: 1000, pending: CARD_UNACCOUNTED}

A quota counts the profile, and not what was asked:
  - nodes: *one
  - quotas: {q: {gpumem: 9000}}
  - {filter: 5000, pending: QUOTA_SHORT, reason: needs 9856}
  - {filter: 4000, fits: n1}

A malformed profile sets the cards aside:
  - nodes:
      n1:
        cards: [{mode: mig, migProfiles: '[{"name":"1g","memoryMB":1,"placements":[{"start":40,"size":1}]}]'}]
    problem: 'device 0: profile "1g": "placements": "start" is 40'
  - {filter: 1, pending: NODE_SET_ASIDE}

The instances of one card cost a queue at most one card, and their own cores:
  - config: {queues: {default: {capability: {nvidia.com/gpu: 1, nvidia.com/gpucores: 105}}}}
  - nodes: *one
  - pods: {small*7: {gpumem: 4000, gpucores: 90}}
  - plan: {placed: small*7}

Too few instances are counted as instances:
  - nodes: *one
  - {filter: {gpu: 4, gpumem: 9000}, pending: TOO_FEW_SUITABLE_CARDS, reason: needs 4 MIG instances...more than 3 suitable}

Small containers that come first do not use up the search:
  - nodes: {n1: {cards: [&mig {mode: mig, migProfiles: a100}, *mig, *mig, *mig, *mig, *mig, *mig, *mig]}}
  - {filter: {hami.io/gpu-scheduler-policy: spread, apps: [4000, 4000, 4000, 4000, 4000, {gpu: 7}]}, fits: n1}
