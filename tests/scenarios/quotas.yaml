A quota bounds the sum over all cards of its own namespace:
  - nodes: {n1: 8}
  - quotas: {x/q: {gpumem: 10000}, y/q: {gpumem: 0}}
  - pods:
      a: {namespace: x, gpu: 2, gpumem: 6000}
      b: {namespace: y, gpu: 2, gpumem: 6000}
      c: {namespace: z, gpu: 2, gpumem: 6000}
  - plan:
      a: PENDING
      a reason: needs 12000 nvidia.com/gpumem in all...10000 left
      b: PENDING
      c reason: ""

Grants and bound pods count until they end:
  - nodes: {n1: 4}
  - quotas: {q: {gpumem: 10000, gpucores: 50}}
  - allocate: {name: a, gpumem: 6000, gpucores: 30}
  - {filter: 4001, pending: QUOTA_SHORT, reason: 4000 left, departuresHelp: yes}
  - {filter: {gpumem: 1, gpucores: 21}, pending: QUOTA_SHORT, reason: 21 nvidia.com/gpucores...20 left}
  - bind: a
  - restart:
  - inventory: {default nvidia.com/gpumem: 6000 of 10000, default nvidia.com/gpucores: 30 of 50}
  - {allocate: {name: b, gpumem: 4000}, node: n1}
  - delete: a
  - release: b
  - inventory: {default nvidia.com/gpumem: 0 of 10000, default nvidia.com/gpucores: 0 of 50}

A plan spends a quota as it goes, and gives it back:
  - nodes: {n1: 1, n2: 1}
  - quotas: {q: {gpumem: 10000}}
  - pods: {a: 6000, b: 6000, c: 4000}
  - plan: {a reason: "", b: PENDING, c reason: ""}
  - inventory: {default nvidia.com/gpumem: 0 of 10000}

The lowest of several quotas applies, and a change applies at once:
  - nodes: {n1: 1}
  - quotas: {high: {gpumem: 9000}, low: {gpumem: 2000}, other: {limits.cpu: 0, nvidia.com/gpumem: 0}}
  - {filter: 3000, pending: QUOTA_SHORT}
  - apply: {deletedResourceQuotas: [default/low]}
  - {filter: 3000, fits: n1}
  - {filter: 10000, pending: QUOTA_SHORT}
  - snapshot: begin
  - nodes: {n1: 1}
  - snapshot: end
  - {filter: 10000, fits: n1}

A percentage goes to a card that the quota can pay for:
  - nodes: {n1: {cards: [{devmem: 80000}, {devmem: 16000}, {devmem: 80000}]}}
  - quotas: {q: {gpumem: 10000}}
  - {allocate: {gpumem-percentage: 50}, gets: n1 gpu1}
  - {filter: {gpumem-percentage: 50}, pending: QUOTA_SHORT, reason: needs 8000...2000 left}

A pod's containers add up, and its init containers count until they finish:
  - nodes: {n1: 1}
  - quotas: {q: {gpumem: 10000}}
  - {filter: {apps: [6000, 6000]}, pending: QUOTA_SHORT, reason: needs 12000}
  - allocate: {name: a, init: [9000], apps: [2000]}
  - bind: a
  - inventory: {default nvidia.com/gpumem: 9000 of 10000}
  - update: {a: {initExits: [0]}}
  - inventory: {default nvidia.com/gpumem: 2000 of 10000}

An exceeded quota stops only the pods that ask for more of it:
  - nodes: {n1: 2, plain: {plain: 1}}
  - allocate: {gpumem: 1000, gpucores: 60}
  - quotas: {q: {gpucores: 50}}
  - {filter: 1000, fits: n1}
  - {allocate: {gpu: 1}, node: plain}
  - inventory: {default nvidia.com/gpucores: 60 of 50}

A quota is written in the units of the resource:
  - config: {hamiDeviceConfig: {nvidia: {memoryFactor: 1024}}}
  - nodes: {n1: 1}
  - quotas: {q: {gpumem: 10}}
  - {allocate: 6, shares: 6144/0}
  - {filter: 5, pending: QUOTA_SHORT, reason: needs 5 nvidia.com/gpumem...4 left}

A malformed limit allows none:
  - nodes: {n1: 1}
  - {quotas: {q: {gpumem: lots}}, problem: 'default/q: spec.hard[limits.nvidia.com/gpumem]: "lots"'}
  - {filter: 1, pending: QUOTA_SHORT}

A scoped quota binds and counts only the pods within its scope:
  - nodes: {n1: 2}
  - classes: {low: {value: 1}, high: {value: 9}}
  - quotas:
      low:
        gpumem: 3000
        scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [low]}]}
      all: {gpumem: 10000}
  - {admit: &high {gpumem: 6000, spec: {priorityClassName: high}}, scheduler: berth}
  - {allocate: *high, node: n1}
  - {allocate: &low {gpumem: 2000, spec: {priorityClassName: low}}, node: n1}
  - {filter: *low, pending: QUOTA_SHORT, reason: 1000 left}
  - {admit: *low, denial: 1000 left}
  - {filter: 2000, fits: n1}
  - {filter: 2001, pending: QUOTA_SHORT, reason: 2000 left}
  - inventory: {default nvidia.com/gpumem: 2000 of 3000}

Each scope has Kubernetes' meaning:
  - nodes: {n1: 1}
  - quotas: {q: {gpumem: 0, scopes: [Terminating]}}
  - {filter: 1, fits: n1}
  - {filter: &ends {gpumem: 1, spec: {activeDeadlineSeconds: 60}}, pending: QUOTA_SHORT}
  - quotas: {q: {gpumem: 0, scopes: [NotTerminating, BestEffort]}}
  - {filter: *ends, fits: n1}
  - {filter: {gpumem: 1, init: [{memory: 1Gi}]}, fits: n1}
  - {filter: 1, pending: QUOTA_SHORT}
  - quotas: {q: {gpumem: 0, scopes: [CrossNamespacePodAffinity]}}
  - {filter: 1, fits: n1}
  - filter:
      gpumem: 1
      spec:
        affinity:
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {namespaceSelector: {}, topologyKey: zone}}]
    pending: QUOTA_SHORT
  - quotas: {q: {gpumem: 0, scopes: [VolumeAttributesClass]}}
  - {filter: 1, fits: n1}

A malformed scope covers every pod:
  - nodes: {n1: 1}
  - quotas: {q: {gpumem: 0, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Is}]}}}
    problem: spec.scopeSelector...operator
  - {filter: 1, pending: QUOTA_SHORT}
