Each refusal names the pods and counts the nodes:
  - nodes: &zones {a1: {plain: 4, zone: a}, a2: {plain: 4, zone: a}, b1: {plain: 4, zone: b}}
  - pods: {db: {app: db, apart: batch zone, runs: a1}}
  - {filter: {near: db zone}, fits: a1 a2}
  - {filter: {apart: db zone}, fits: b1}
  - {filter: {app: batch}, fits: b1}
  - pods: {standby: {app: db, apart: batch zone, runs: b1}}
  - {filter: {apart: db zone}, pending: POD_ANTI_AFFINITY, POD_ANTI_AFFINITY count: 3, reason: default/db}
  - {filter: {app: batch}, pending: OTHER_POD_ANTI_AFFINITY, OTHER_POD_ANTI_AFFINITY count: 3, reason: default/db}
  - {filter: {near: cache zone}, pending: POD_AFFINITY, departuresHelp: no, reason: app=cache}
  - {filter: {near: db rack}, pending: TOPOLOGY_LABEL_MISSING, reason: rack}

A pod is woken when the pod that it needs is granted a node:
  - nodes: *zones
  - pods: {web: {gpu: 1, near: db zone}, db: {gpu: 1, app: db}}
  - await: web
  - announce: {retry: ""}
  - {allocate: db, at: b1, node: b1}
  - announce: {retry: web}
  - {allocate: web, node: b1}

A pod is woken when a running pod gains the label that it needs:
  - nodes: *zones
  - pods: {web: {gpu: 1, near: db host}, other: {app: other, runs: a2}}
  - await: web
  - announce: {retry: ""}
  - update: {other: {app: db}}
  - announce: {retry: web}
  - {allocate: web, node: a2}

A pod is woken when the pod that it avoids loses its label:
  - nodes: &one {n1: {plain: 4, zone: a}}
  - pods: {web: {gpu: 1, apart: db host}, db: {app: db, runs: n1}}
  - await: web
  - announce: {retry: ""}
  - update: {db: {app: retired}}
  - announce: {retry: web}
  - {allocate: web, node: n1}

A pod is woken when the pod that repels it leaves another node of the zone:
  - nodes: {gpu: {plain: 4, zone: a}, cpu: {zone: a}}
  - pods: {batch: {gpu: 1, app: batch}, db: {apart: batch zone, runs: cpu}}
  - await: batch
  - announce: {retry: ""}
  - delete: db
  - announce: {retry: batch}
  - {allocate: batch, node: gpu}

A pod is woken when its namespace selector comes to match:
  - nodes: *one
  - apply: {pods: [{metadata: {name: db, namespace: data, labels: {app: db}}, spec: {nodeName: n1, containers: [{name: main}]}}]}
  - pods:
      web:
        gpu: 1
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {labelSelector: {matchLabels: {app: db}}, namespaceSelector: {matchLabels: {team: ml}}, topologyKey: zone}
  - await: web
  - announce: {retry: ""}
  - apply: {namespaces: [{metadata: {name: data, labels: {team: ml}}}]}
  - announce: {retry: web}
  - {allocate: web, node: n1}

A pod is woken when a node changes zone:
  - nodes: {gpu: {plain: 4, zone: a}, cpu: {zone: b}}
  - pods: {web: {gpu: 1, near: db zone}, db: {app: db, runs: cpu}}
  - await: web
  - announce: {retry: ""}
  - nodes: {cpu: {zone: a}}
  - announce: {retry: web}
  - {allocate: web, node: gpu}

A plan places a pod whose partner comes after it:
  - nodes: *zones
  - pods: {web: {gpu: 1, near: db host}, db: {gpu: 1, app: db}}
  - plan: {placed: db web}

Pods on a node outside the pool count, and it takes none:
  - nodes: {a1: {plain: 4, zone: a}, b1: {plain: 4, zone: b}, outside: {plain: 4, zone: b, outsidePool: true}}
  - pods: {db: {cpu: 1, app: db, apart: batch zone, runs: outside}}
  - {filter: {near: db zone}, fits: b1}
  - {filter: {apart: db zone}, fits: a1}
  - {filter: {app: batch}, fits: a1}
  - restart:
  - {filter: {near: db zone}, fits: b1}
  - inventory: {nodes: a1 b1}

A pod outside the pool is not evicted for an anti-affinity:
  - nodes: {n1: {plain: 4, zone: a}, outside: {zone: a, outsidePool: true}}
  - pods: {db: {cpu: 1, app: db, runs: outside}, high: {gpu: 1, apart: db zone, priority: 9}}
  - plan: {placed: "", evicted: "", high reason: default/db}
  - await: high
  - announce: {retry: ""}
  - delete: db
  - announce: {retry: high}

A pod preempts the pods that it avoids, and they cannot come back while it waits:
  - nodes: *one
  - pods:
      low*2: {gpu: 1, app: filler, runs: n1}
      other: {gpu: 1, runs: n1}
      high: {gpu: 1, apart: filler host, priority: 9}
  - await: high
  - announce: {high: n1, evicted: low*2}
  - review: {}
  - delete: low0
  - {allocate: {cpu: 1, app: filler}, pending: RESERVED_FOR_OTHER OTHER_POD_ANTI_AFFINITY}
  - delete: low1
  - announce: {retry: high}
  - {allocate: high, node: n1}

A pod preempts the pod that repels it, and its like cannot come back while it waits:
  - nodes: *one
  - pods:
      low: {gpu: 1, apart: train host, runs: n1}
      other: {gpu: 1, runs: n1}
      high: {gpu: 1, app: train, priority: 9}
  - await: high
  - announce: {high: n1, evicted: low}
  - review: {}
  - delete: low
  - {allocate: {cpu: 1, apart: train host}, pending: RESERVED_FOR_OTHER POD_ANTI_AFFINITY}
  - announce: {retry: high}
  - {allocate: high, node: n1}

Pods that the preemptor avoids do not take what its victim frees:
  - nodes: {n1: {plain: 8}}
  - pods:
      victim: {gpu: 8, runs: n1, priority: 5}
      filler*7: {gpu: 1, app: filler}
      high: {gpu: 1, apart: filler host, priority: 9}
  - await: filler*7 high
  - announce: {proposed: high, evicted: victim}
  - review: {}
  - delete: victim
  - announce: {}
  - {allocate: filler0, pending: OTHER_POD_ANTI_AFFINITY}
  - {allocate: high, node: n1}

Nobody is evicted for cards while a protected pod elsewhere in the zone is in the way:
  - nodes: {n1: {plain: 1, zone: a}, n2: {zone: a}}
  - pods:
      low: {gpu: 1, runs: n1}
      db: {cpu: 1, app: db, runs: n2, priority: 9}
      high: {gpu: 1, apart: db zone, priority: 9}
  - plan: {placed: "", evicted: ""}

The pod that a preemptor needs is not its victim:
  - nodes: {n1: {plain: 2}}
  - pods:
      db: {gpu: 1, app: db, runs: n1}
      other: {gpu: 1, runs: n1, priority: 1}
      high: {gpu: 1, near: db host, priority: 9}
  - plan: {placed: high, evicted: other}
  - update: {other: {priority: 9}}
  - plan: {placed: "", evicted: ""}

Reserved room does not stand in for the pod that another needs:
  - nodes: *one
  - pods:
      low: {gpu: 4, runs: n1}
      db: {gpu: 1, app: db, priority: 9}
      web: {cpu: 1, near: db host}
  - await: db
  - announce: {evicted: low}
  - review: {}
  - {allocate: web, pending: POD_AFFINITY}

Members that repel each other get a node each, with no veto:
  - nodes: {n1: 4, n2: 4, n3: 4}
  - pods: {a*3: {gpu: 1, gang: a, size: 3, app: a, apart: a host}}
  - await: a*3
  - announce: {a0: n1, a1: n2, a2: n3}
  - review: {}
  - announce: {retry: a0 a1 a2}
  - {allocate: a2, node: n3}
  - {allocate: a0, node: n1}
  - {allocate: a1, node: n2}

Members that must keep apart say so when there are too few domains:
  - nodes: *zones
  - pods: {a*3: {gpu: 1, gang: a, size: 3, app: a, apart: a zone}}
  - await: a*3
  - announce: {proposed: ""}
  - {filter: a0, pending: GANG_NEVER_FITS GANG_SHORT POD_ANTI_AFFINITY, reason: there is room for 2...anti-affinity}

Members that must keep apart evict on a node each:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}}
  - pods:
      cheap*2: {gpu: 1, runs: n1}
      dear*2: {gpu: 1, runs: n2, priority: 1}
      a*2: {gpu: 1, gang: a, size: 2, priority: 9, app: a, apart: a host}
  - await: a*2
  - announce: {a0: n1, a1: n2, evicted: cheap*1 dear*1}

Members that need a later member start, in any order of grants:
  - nodes: *zones
  - pods:
      w*2: {gpu: 2, gang: g, size: 3, app: worker, near: chief zone}
      chief: {gpu: 1, gang: g, size: 3, app: chief}
  - await: w*2 chief
  - announce: {proposed: chief w*2}
  - review: {}
  - announce: {retry: w0 w1 chief}
  - start: w1 w0 chief
  - plan: {placed: ""}

Members that need each other start together:
  - nodes: *zones
  - pods:
      w*2: {gpu: 4, gang: g, size: 2, app: g, near: g zone}
  - await: w*2
  - announce: {w0: a1, w1: a2}
  - review: {}
  - announce: {retry: w0 w1}
  - {allocate: w1, node: a2}
  - {allocate: w0, node: a1}

A gang that keeps together finds the one zone that can hold it:
  - nodes: {a1: {plain: 2, zone: a}, b1: {plain: 4, zone: b}, b2: {plain: 4, zone: b}}
  - pods: {w*3: &together {gpu: 2, gang: g, size: 3, app: g, near: g zone}}
  - plan: {placed: w*3, w nodes: b1 b2}

A gang that keeps together evicts in one zone only:
  - nodes: {a1: {plain: 2, zone: a}, a2: {plain: 2, zone: a}, b1: {plain: 4, zone: b}, b2: {plain: 2, zone: b}}
  - pods:
      other: {gpu: 2, runs: a2}
      low: {gpu: 2, runs: b2, priority: 1}
      w*3: {<<: *together, priority: 9}
  - plan: {w nodes: b1 b2, evicted: low}

A member of another kind gets the only node that it can use:
  - nodes: {n1: {plain: 4}, n2: {plain: 1}}
  - pods:
      small: {gpu: 1, gang: g, size: 2, app: g, apart: g host}
      large: {gpu: 4, gang: g, size: 2, app: g, apart: g host}
  - plan: {small nodes: n2, large nodes: n1}

A gang in one call obeys its members' rules:
  - nodes: *zones
  - {gang: {a*2: {gpu: 1, app: a, apart: a zone}}, nodes: a1 b1}
  - {gang: {b*3: {gpu: 1, app: b, apart: b zone}}, pending: GANG_NEVER_FITS GANG_SHORT POD_ANTI_AFFINITY}
  - {filter: {apart: b zone}, fits: a1 a2 b1}

A replacement member keeps away from those that run:
  - nodes: {n1: {plain: 4}, n2: {plain: 4}}
  - pods:
      a0: {gpu: 1, gang: a, size: 2, app: a, apart: a host, runs: n1}
      a1: {gpu: 1, gang: a, size: 2, app: a, apart: a host}
  - plan: {a nodes: n2}

A starving gang keeps out the pods that it avoids:
  - config: {holdRoomAfter: 1s}
  - nodes: {n1: {plain: 4}}
  - pods: {old: {gpu: 1, app: noisy, runs: n1}, a*2: {gpu: 1, gang: a, size: 2, apart: noisy host}}
  - await: a*2
  - wait: 2s
  - announce: {proposed: ""}
  - {allocate: {gpu: 1, app: noisy}, pending: RESERVED_FOR_OTHER OTHER_POD_ANTI_AFFINITY}
  - {allocate: {gpu: 1, app: quiet}, node: n1}
  - delete: old
  - announce: {proposed: a*2}

A malformed term makes its pod invalid, with the field:
  - nodes: *one
  - pods: {a: {near: db}}
    problem: "spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey"
  - pods:
      b:
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {labelSelector: {matchExpressions: [{key: app, operator: Is}]}, topologyKey: zone}
    problem: "podAntiAffinity...[0].labelSelector.matchExpressions[0].operator"
  - pods:
      c:
        spec:
          affinity:
            podAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 101, podAffinityTerm: {labelSelector: {}, topologyKey: zone}}
    problem: "preferredDuringSchedulingIgnoredDuringExecution[0].weight"
  - pods: {sound: {gpu: 1}}
  - plan: {a: INVALID, b: INVALID, c: INVALID, a reason: topologyKey, placed: sound}

A pod listed before the one that it needs is planned beside it:
  - nodes: *zones
  - pods: {a: {gpu: 1, near: db host}, db: {gpu: 1, app: db, spec: {nodeSelector: {zone: b}}}}
  - plan: {a nodes: b1, db nodes: b1}

Workers follow a smaller leader that has their affinity too:
  - nodes: *zones
  - pods:
      w*2: {gpu: 4, gang: g, size: 3, near: chief zone}
      chief: {cpu: 1, gang: g, size: 3, app: chief, near: chief zone}
  - plan: {placed: chief w*2}

A gang does not evict the pod that one of its members needs:
  - nodes: {n1: {plain: 4}}
  - pods:
      db: {gpu: 1, app: db, runs: n1}
      a: {gpu: 3, gang: g, size: 2, priority: 9, near: db host}
      b: {gpu: 1, gang: g, size: 2, priority: 9}
  - plan: {placed: "", evicted: ""}

A gang does not start once the pod that it needs has gone:
  - nodes: {n1: {plain: 4}}
  - pods:
      db: {cpu: 1, app: db, runs: n1, priority: 9}
      low: {gpu: 4, runs: n1}
      a*2: {gpu: 1, gang: g, size: 2, priority: 9, near: db host}
  - await: a*2
  - announce: {evicted: low}
  - review: {}
  - delete: db low
  - announce: {proposed: ""}
  - {allocate: a0, pending: GANG_SHORT POD_AFFINITY}

A starving pod drains a node that it could take:
  - config: {holdRoomAfter: 1s}
  - nodes: {a1: {plain: 2, zone: a}, a2: {plain: 2, zone: a}, b1: {plain: 2, zone: b}}
  - pods:
      first: {gpu: 2, app: llm, runs: a1}
      old: {gpu: 1, runs: b1}
      second: {gpu: 2, app: llm, apart: llm zone}
  - await: second
  - wait: 2s
  - announce: {proposed: ""}
  - {filter: {gpu: 1}, fits: a2}

A later preemptor spares the pod that an earlier one needs:
  - nodes: {n1: {plain: 2}}
  - pods:
      db: {gpu: 1, app: db, priority: 1, runs: n1}
      x: {gpu: 1, runs: n1}
      web: {gpu: 1, priority: 9, near: db host}
      other: {gpu: 1, priority: 5}
  - plan: {placed: web, evicted: x}
  - await: web
  - announce: {evicted: x}
  - review: {}
  - await: other
  - announce: {proposed: ""}

A pod that waited for another goes before pods of lower priority:
  - nodes: {n1: {plain: 4}}
  - pods:
      a*3: {gpu: 1, priority: 9, near: db host}
      db: {gpu: 1, priority: 9, app: db}
      low: {gpu: 2}
  - plan: {placed: a*3 db}

A pod with a second turn counts once against its queue:
  - nodes: {n1: {plain: 2}}
  - queues: {small: {capability: {nvidia.com/gpu: 4}}}
  - pods:
      a: {gpu: 3, priority: 9, queue: small, near: db host}
      db: {cpu: 1, app: db}
  - plan: {placed: db, held: ""}
