# The inventory shows a resource as launch/steady, in millicores or bytes.

Each resource takes the larger of the apps' sum and the largest init container:
  - nodes: {n1: {}}
  - allocate: &two_inits
      init: [{cpu: 4, memory: 1Gi}, {cpu: 1, memory: 6Gi}]
      apps: [{cpu: 2, memory: 2Gi}, {cpu: 1, memory: 1Gi}]
  - inventory: {n1 cpu: 4000/3000, n1 memory: 6442450944/3221225472}

An init container runs beside the sidecars before it:
  - nodes: {n1: {}}
  - allocate: &sidecar_first
      init: [&sidecar {cpu: 1, memory: 1Gi, restartPolicy: Always}, {cpu: 4, memory: 1Gi}]
      apps: [{cpu: 2, memory: 4Gi}]
  - inventory: {n1 cpu: 5000/3000, n1 memory: 5368709120/5368709120}

An init container does not run beside the sidecars after it:
  - nodes: {n1: {}}
  - allocate: {init: [{cpu: 4, memory: 1Gi}, *sidecar], cpu: 2, memory: 4Gi}
  - inventory: {n1 cpu: 4000/3000, n1 memory: 5368709120/5368709120}

Overhead is added last:
  - nodes: {n1: {}}
  - allocate: {<<: *sidecar_first, spec: {overhead: {cpu: 250m, memory: 128Mi}}}
  - inventory: {n1 cpu: 5250/3250, n1 memory: 5502926848/5502926848}

A pod-level request replaces the containers' value:
  - nodes: {n1: {}}
  - allocate: {<<: *two_inits, spec: {resources: {requests: {cpu: 6}}}}
  - inventory: {n1 cpu: 6000/6000, n1 memory: 6442450944/3221225472}

A request defaults to its limit:
  - nodes: {n1: {}}
  - allocate: {cpu: 8, requests: {cpu: 1}, spec: {resources: {limits: {cpu: 16, memory: 1k}}}}
  - inventory: {n1 cpu: 1000/1000, n1 memory: 1000/1000}

A resizing container counts as the larger of what it has and what it may get:
  - nodes: {n1: {}}
  - pods:
      a: {cpu: 1, runs: n1, status: {containerStatuses: [{name: app0, resources: {requests: {cpu: 2}}}]}}
  - inventory: {n1 cpu: 2000/2000}
  - update: {a: {cpu: 8, status: {conditions: [{type: PodResizePending, reason: Deferred}]}}}
  - inventory: {n1 cpu: 8000/8000}
  - pods:
      a:
        cpu: 8
        runs: n1
        status:
          conditions: [{type: PodResizePending, reason: Infeasible}]
          containerStatuses: [{name: app0, resources: {requests: {cpu: 2}}}]
  - inventory: {n1 cpu: 2000/2000}

A node stays charged for finished init containers, as its kubelet is:
  - nodes: {n1: {has: {cpu: 8}}}
  - pods: {a: {init: [{cpu: 6}], cpu: 1, runs: n1, initExits: [0]}}
  - {filter: {init: [{cpu: 4}], cpu: 1}, pending: RESOURCE_SHORT, reason: needs 4 cpu...free is 2}

Sums do not overflow 32 bits:
  - nodes: {n1: {has: {memory: 8Ti}}}
  - {filter: {apps: [{memory: 4Ti}, {memory: 4Ti}]}, fits: n1}
  - {filter: {apps: [{memory: 4Ti}, {memory: 4Ti}, {memory: 1}]}, pending: RESOURCE_SHORT}

Plain cards stay charged at launch size:
  - nodes: {n1: {plain: 2}}
  - allocate: {name: a, init: [{gpu: 2}], gpu: 1}
  - bind: a
  - update: {a: {initExits: [0]}}
  - inventory: {n1 nvidia.com/gpu: 2/1}
  - {filter: {gpu: 1}, pending: CARD_IN_USE}

A share peaks at its init container and falls once all of those have succeeded:
  - nodes: {n1: 1}
  - {allocate: {name: a, init: [12000, {}], apps: [8000]}, gets: n1 gpu0 gpu0}
  - bind: a
  - inventory: &peak {n1 gpu0: 12000/0/1}
  - update: {a: {initExits: [0]}}
  - inventory: *peak
  - update: {a: {initExits: [0, 1]}}
  - inventory: *peak
  - update: {a: {initExits: [0, 0]}}
  - inventory: {n1 gpu0: 8000/0/1}
  - {filter: 8000, fits: n1}

A sidecar's share lasts and counts beside later init containers:
  - nodes: {n1: 1}
  - filter: {init: [&shared_sidecar {gpumem: 5000, restartPolicy: Always}, 12000]}
    pending: CONTAINERS_CONFLICT
  - allocate: {name: a, init: [12000, *shared_sidecar], apps: [4000]}
  - inventory: {n1 gpu0: 12000/0/2}
  - bind: a
  - update: {a: {initExits: [0]}}
  - inventory: {n1 gpu0: 9000/0/2}

Memory and cores peak on their own:
  - nodes: {n1: 1}
  - allocate: {init: [{gpumem: 1000, gpucores: 80}], gpumem: 6000, gpucores: 20}
  - inventory: {n1 gpu0: 6000/80/1}

A card that only an init container used is freed:
  - nodes: {n1: 2}
  - allocate: {name: a, init: [{gpu: 2}], gpu: 1}
  - bind: a
  - {filter: 1000, pending: CARD_MEMORY_SHORT}
  - update: {a: {initExits: [0]}}
  - {filter: {gpu: 1}, fits: n1}
  - {filter: {gpu: 2}, pending: TOO_FEW_SUITABLE_CARDS CARD_IN_USE}

An app container goes where its init container fits too:
  - nodes: {n1: 2}
  - pods: {a: {gpumem: 11000, runs: n1 gpu0}}
  - {try: 4000, gets: n1 gpu0}
  - {try: {init: [10000], apps: [4000]}, gets: n1 gpu1 gpu1}
  - {try: {init: [1000], apps: [12000, 4500]}, gets: n1 gpu1 gpu1 gpu0}

A resize that moves CPU between containers counts it once:
  - nodes: {n1: {}}
  - pods:
      a:
        apps: [{cpu: 5}, {cpu: 1}]
        runs: n1
        status:
          containerStatuses:
            - {name: app0, resources: {requests: {cpu: 1}}}
            - {name: app1, resources: {requests: {cpu: 5}}}
  - inventory: {n1 cpu: 6000/6000}

A pod that is resized as a whole counts as the larger of what it has and may get:
  - nodes: {n1: {}}
  - pods:
      a:
        runs: n1
        spec: {resources: {requests: {cpu: 2}}, overhead: {cpu: 1}}
        status: {allocatedResources: {cpu: 3}, resources: {requests: {cpu: 9}}}
  - inventory: {n1 cpu: 9000/9000}
  - update: {a: {spec: {resources: {requests: {cpu: 99}}}}}
  - inventory: {n1 cpu: 100000/100000}
  - update: {a: {status: {conditions: [{type: PodResizePending, reason: Infeasible}]}}}
  - inventory: {n1 cpu: 9000/9000}

CPUs that come with a claim count:
  - nodes: {n1: {}}
  - pods:
      a:
        cpu: 1
        runs: n1
        status:
          extraNodeAllocatableResources: [{containerName: app0, requests: {cpu: 2}}, {requests: {cpu: 16}}]
      b: {runs: n1, status: {allocatedResources: {cpu: 8}}}
  - inventory: {n1 cpu: 25000/17000}
