Freed cards are held for a gang that has waited long:
  - nodes: &node {n1: {plain: 3}}
  - pods: {old*3: {gpu: 1, runs: n1}, a*3: &member {gpu: 1, gang: a, size: 3}, s*2: {gpu: 1}}
  - await: a*3 s*2
  - delete: old0
  - announce: {retry: s0 a0 a1 a2}
  - start: s0
  - wait: 6m
  - announce: {proposed: ""}
  - delete: old1
  - announce: {retry: ""}
  - {allocate: s1, pending: RESERVED_FOR_OTHER CARD_IN_USE}
  - {filter: a0, pending: GANG_SHORT CARD_IN_USE, reason: room is being held}
  - delete: old2 s0
  - announce: {proposed: a*3}

A pod that ends in time uses held room:
  - config: &soon {holdRoomAfter: 1s}
  - nodes: *node
  - pods:
      old: &timed {gpu: 1, runs: n1, maxRuntime: 1h, status: {startTime: "1970-01-01T00:00:00Z"}}
      a*3: *member
      endless: {gpu: 1}
      long: {gpu: 1, maxRuntime: 2h}
      brief: {gpu: 1, maxRuntime: 10m}
  - await: a*3
  - wait: 2s
  - announce: {proposed: ""}
  - await: endless long brief
  - announce: {retry: brief}
  - {allocate: brief, node: n1}
  - {allocate: long, pending: RESERVED_FOR_OTHER CARD_IN_USE}

Equals that begin to hold in one round do not keep each other out:
  - config: *soon
  - nodes: *node
  - pods: {old: {gpu: 1, runs: n1, priority: 9}, low: {gpu: 3}, high*2: {gpu: 3, priority: 5}}
  - await: low
  - wait: 2s
  - announce: {retry: ""}
  - await: high*2
  - wait: 2s
  - announce: {retry: ""}
  - delete: old
  - announce: {retry: high0}

Equals that hold different nodes do not keep their quota from each other:
  - config: *soon
  - nodes: {n1: 2, n2: 2}
  - quotas: {q: {gpumem: 32000}}
  - pods: {x: {gpu: 1, runs: n1 gpu0}, y: {gpu: 1, runs: n2 gpu0}, big*2: {gpu: 2}}
  - await: big*2
  - wait: 2s
  - announce: {retry: ""}
  - wait: 2s
  - announce: {retry: ""}
  - delete: x y
  - announce: {retry: big0}

A pod past its max-runtime is evicted for a starving gang:
  - config: *soon
  - nodes: *node
  - pods: {old: *timed, a*3: *member}
  - wait: 59m
  - await: a*3
  - wait: 2s
  - announce: {evicted: ""}
  - wait: 2m
  - announce: {proposed: a*3, evicted: old, eviction reason: max-runtime of 1h}

A pod of higher priority takes held room:
  - config: *soon
  - nodes: *node
  - pods: {old: {gpu: 1, runs: n1}, a*3: *member, high: {gpu: 1, priority: 9}}
  - await: a*3
  - wait: 2s
  - announce: {proposed: ""}
  - await: high
  - announce: {retry: high}
  - {allocate: high, node: n1}

Held room is freed with its gang:
  - config: *soon
  - nodes: *node
  - pods: {old: {gpu: 1, runs: n1}, a*3: *member}
  - await: a*3
  - wait: 2s
  - announce: {proposed: ""}
  - {try: {gpu: 1}, pending: RESERVED_FOR_OTHER CARD_IN_USE}
  - delete: a*3
  - announce: {proposed: ""}
  - {try: {gpu: 1}, node: n1}

A gang that can never fit holds nothing and says so:
  - config: *soon
  - nodes: *node
  - pods: {daemon: {gpu: 1, runs: n1, namespace: kube-system}, a*3: *member}
  - await: a*3
  - wait: 2s
  - announce: {proposed: ""}
  - plan: {a0 reason: can never fit}
  - {allocate: {gpu: 2}, node: n1}

A malformed max-runtime is reported:
  - {pods: {a: {gpu: 1, maxRuntime: soon}}, problem: berth.dev/max-runtime}

A gang that waits for a pod that never ends does not starve one that needs other nodes:
  - nodes: {n1: {plain: 2, labels: {pool: a}}, n2: {plain: 2, labels: {pool: b}}}
  - pods:
      endless: {gpu: 1, runs: n1}
      brief: {gpu: 1, runs: n2}
      a*2: {gpu: 1, gang: a, size: 2, spec: {nodeSelector: {pool: a}}}
      b*2: {gpu: 1, gang: b, size: 2, spec: {nodeSelector: {pool: b}}}
  - await: a*2 b*2
  - wait: 5m
  - announce: {proposed: ""}
  - {filter: {gpu: 1}, fits: n2}
  - await: a*2 b*2
  - wait: 5m
  - announce: {proposed: ""}
  - {filter: {gpu: 1}, pending: RESERVED_FOR_OTHER CARD_IN_USE}
  - delete: brief
  - announce: {proposed: b*2}

Gangs that need the same nodes get them in turn:
  - config: *soon
  - nodes: *node
  - pods: {old: {gpu: 1, runs: n1}, a*3: *member, b*3: {gpu: 1, gang: b, size: 3}, s: {gpu: 1}}
  - await: a*3 b*3
  - wait: 2s
  - announce: {proposed: ""}
  - await: s
  - delete: old
  - announce: {proposed: a*3}
  - review: {}
  - announce: {retry: a0 a1 a2}
  - start: a*3
  - delete: a0
  - announce: {retry: ""}
  - delete: a1 a2
  - announce: {proposed: b*3}

A gang that has waited longer takes over held room:
  - config: *soon
  - nodes: *node
  - pods: {old: {gpu: 1, runs: n1}, b*2: {gpu: 1, gang: b, size: 3}, a*3: *member}
  - await: b*2
  - wait: 1s
  - await: a*3
  - wait: 1s
  - announce: {proposed: ""}
  - pods: {b2: {gpu: 1, gang: b, size: 3}}
  - await: b2
  - announce: {proposed: ""}
  - {filter: b2, pending: GANG_SHORT CARD_IN_USE, reason: room is being held}
  - delete: old
  - announce: {proposed: b*3}

A gang that its quota can never admit holds nothing:
  - nodes: {n1: 4}
  - quotas: {q: {gpumem: 40000}}
  - pods: {a*3: {gpu: 1, gang: g, size: 3}}
  - await: a*3
  - announce: {proposed: ""}
  - wait: 6m
  - announce: {proposed: ""}
  - {filter: {gpu: 4, namespace: other}, fits: n1}
  - plan: {a0 reason: can never fit}

Containers that conflict only beside a reservation are tried again when it ends:
  - nodes: {n1: 1}
  - pods: {first: 6000, second: {apps: [6000, 6000]}}
  - await: first second
  - announce: {retry: first}
  - delete: first
  - announce: {retry: second}

No room is reserved on cards that the queue could not pay for:
  - nodes: {large: {cards: [{devmem: 80000}, {devmem: 80000}]}, small: {cards: [{devmem: 16000}]}}
  - queues: {q: {capability: {nvidia.com/gpumem: 40000}}}
  - pods: {busy: {gpumem: 1000, gpu: 1, runs: large gpu0}, pair: {gpu: 2, queue: q}}
  - await: pair
  - wait: 1h
  - await: pair
  - announce: {proposed: ""}
  - {allocate: {gpu: 1, spec: {nodeSelector: {kubernetes.io/hostname: large}}}, node: large}

Room that a job would borrow is not held against a queue that is owed it:
  - nodes: {n1: {plain: 4}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - pods: {old*4: {gpu: 1, queue: a, runs: n1}, wide: {gpu: 4, queue: a}, owed: {gpu: 1, queue: b}}
  - await: wide
  - wait: 6m
  - announce: {proposed: ""}
  - {filter: wide, pending: CARD_IN_USE}
  - await: owed
  - announce: {proposed: owed, evicted: old*1}

Room is reserved on the cards that the queue can pay for:
  - nodes: {large: {cards: [{devmem: 80000}, {devmem: 80000}]}, small: 2}
  - queues: {q: {capability: {nvidia.com/gpumem: 40000}}}
  - pods:
      first: {gpumem: 1000, gpu: 1, runs: large gpu0}
      second: {gpu: 1, runs: small gpu0}
      wide: {gpu: 2, queue: q}
  - await: wide
  - wait: 6m
  - announce: {proposed: ""}
  - {allocate: {gpu: 1, spec: {nodeSelector: {kubernetes.io/hostname: small}}}, pending: RESERVED_FOR_OTHER CARD_IN_USE NODE_NOT_SELECTED}

A reservation is not ended by the pods that it keeps out:
  - nodes: {n1: {plain: 2}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}, other: {}}
  - pods: {running: {gpu: 1, queue: other, runs: n1}, wide: {gpu: 2, queue: q}}
  - await: wide
  - wait: 6m
  - announce: {proposed: ""}
  - pods: {small: {gpu: 1, queue: q, metadata: {creationTimestamp: "1969-01-01T00:00:00Z"}}}
  - await: small
  - announce: {proposed: ""}
  - announce: {retry: ""}
  - {allocate: small, pending: RESERVED_FOR_OTHER CARD_IN_USE}

Only a few starving borrowers get a reservation at once:
  - config: {holdRoomAfter: 1m}
  - nodes: {n0: {plain: 2}, n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 2}}
  - queues: {guest: {deserved: {nvidia.com/gpu: 0}}, host: {deserved: {nvidia.com/gpu: 4}}}
  - pods:
      h0: {gpu: 1, queue: host, runs: n0}
      h1: {gpu: 1, queue: host, runs: n1}
      h2: {gpu: 1, queue: host, runs: n2}
      h3: {gpu: 1, queue: host, runs: n3}
      large*4: {gpu: 2, queue: guest}
  - await: large0
  - await: large1
  - await: large2
  - await: large3
  - wait: 1m
  - announce: {}
  - wait: 1m
  - announce: {}
  - wait: 1m
  - announce: {}
  - wait: 1m
  - announce: {}
  - {allocate: {gpu: 1, queue: guest}, node: n3}
  - {allocate: {gpu: 1, queue: guest}, pending: RESERVED_FOR_OTHER CARD_IN_USE}

The ration of reservations goes to the borrower that has waited longest:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 2}, n4: {plain: 1}}
  - queues: {a: {deserved: {nvidia.com/gpu: 1}}, b: {deserved: {nvidia.com/gpu: 1}}, c: {deserved: {nvidia.com/gpu: 5}}}
  - pods:
      svc: {gpu: 1, queue: a, runs: n4}
      x: {gpu: 1, queue: c, runs: n1}
      y: {gpu: 1, queue: c, runs: n2}
      z: {gpu: 1, queue: c, runs: n3}
  - pods: {b0: {gpu: 2, queue: b}}
  - await: b0
  - announce: {}
  - wait: 6m
  - announce: {}
  - delete: b0
  - pods: {b1: {gpu: 2, queue: b}}
  - await: b1
  - announce: {}
  - wait: 6m
  - announce: {}
  - delete: b1
  - pods: {b2: {gpu: 2, queue: b}}
  - await: b2
  - announce: {}
  - wait: 6m
  - announce: {}
  - delete: b2
  - pods: {old: {gpu: 2, queue: a, metadata: {creationTimestamp: "1970-01-01T00:18:00Z"}}}
  - await: old
  - announce: {}
  - wait: 11h
  - pods: {new: {gpu: 2, queue: b, metadata: {creationTimestamp: "1970-01-01T11:18:00Z"}}}
  - await: old
  - await: new
  - announce: {}
  - wait: 1h
  - await: old
  - await: new
  - announce: {}
  - wait: 1m
  - announce: {}
  - {filter: old, pending: TOO_FEW_SUITABLE_CARDS CARD_IN_USE TOO_FEW_CARDS, reason: room is being held for it}
