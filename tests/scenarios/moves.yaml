# Berth moves pods that allow it: to gather free cards for a job, and to even out borrowers.

A movable pod makes way, and its replacement gets the room that was kept:
  - nodes: &two {n1: {plain: 2}, n2: {plain: 2}}
  - pods: &scattered
      web: &web {gpu: 1, runs: n1, movable: "true", metadata: &owned {ownerReferences: [{kind: ReplicaSet, uid: rs, controller: true}]}}
      db: {gpu: 1, runs: n2}
      large: {gpu: 2}
  - await: large
  - announce: {large: n1, evicted: web, eviction reason: moved for pod default/large...on node n2}
  - {review: {}, accepted: yes}
  - delete: web
  - announce: {retry: large}
  - start: large
  - {allocate: {gpu: 1}, pending: RESERVED_FOR_OTHER CARD_IN_USE}
  - pods: {again: &again {gpu: 1, movable: "true", metadata: *owned}}
  - {filter: again, pending: NOT_ITS_TURN}
  - await: again
  - announce: {again: n2, evicted: ""}
  - {review: {}, accepted: yes}
  - announce: {retry: again}
  - {allocate: again, node: n2}

Kept room is freed if no replacement comes:
  - nodes: *two
  - pods: *scattered
  - await: large
  - announce: {evicted: web}
  - review: {}
  - delete: web
  - announce: {retry: large}
  - start: large
  - pods: {other: {gpu: 1}}
  - await: other
  - wait: 4m
  - announce: {}
  - {filter: other, pending: RESERVED_FOR_OTHER CARD_IN_USE}
  - wait: 2m
  - announce: {retry: other}
  - {allocate: other, node: n2}

Kept room is freed if the move is vetoed:
  - nodes: *two
  - pods: *scattered
  - await: large
  - announce: {evicted: web}
  - {review: {large: n1}, accepted: no}
  - announce: {evicted: ""}
  - {allocate: {gpu: 1, spec: {nodeSelector: {kubernetes.io/hostname: n2}}}, node: n2}

No pod moves that is unmarked, protected, more important or without an owner:
  - nodes: {n0: {plain: 2}, n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 2}, n4: {plain: 2}, n5: {plain: 2}, n6: {plain: 2}, n7: {plain: 2}}
  - pods:
      plain: {gpu: 1, runs: n0}
      karpenter: {gpu: 1, runs: n1, movable: "true", karpenter.sh/do-not-disrupt: "true"}
      autoscaler: {gpu: 1, runs: n2, movable: "true", cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
      protected: {gpu: 1, runs: n3, movable: "true", volcano.sh/preemptable: "false"}
      guarded: {gpu: 1, runs: n4, movable: "true", app: guarded}
      important: {gpu: 1, runs: n5, movable: "true", priority: 1}
      bare: {gpu: 1, runs: n6, movable: "true", uid: u1, metadata: {ownerReferences: [{kind: ConfigMap, uid: cm}]}}
      cooling: {gpu: 1, runs: n7, movable: "true", started: 0s, volcano.sh/cooldown-time: 1m}
      large: {gpu: 2}
  - budgets: {guard: {selector: {matchLabels: {app: guarded}}, maxUnavailable: 0}}
  - await: large
  - announce: {evicted: ""}
  - wait: 1m
  - announce: {large: n7, evicted: cooling}

No pod moves that would have no place:
  - nodes: *two
  - pods:
      web: {gpu: 1, runs: n1, movable: "true", spec: {nodeSelector: {kubernetes.io/hostname: n1}}}
      db: {gpu: 1, runs: n2}
      large: {gpu: 2}
  - await: large
  - announce: {evicted: ""}

A job that would borrow gets moves after half a day:
  - nodes: *two
  - queues: {a: {deserved: {nvidia.com/gpu: 3}}, b: {deserved: {nvidia.com/gpu: 1}}}
  - pods:
      web: {gpu: 1, runs: n1, movable: "true", queue: a}
      db: {gpu: 1, runs: n2, queue: a}
      large: {gpu: 2, queue: b, metadata: {creationTimestamp: "1970-01-01T00:00:00Z"}}
  - wait: 11h59m
  - await: large
  - announce: {evicted: ""}
  - wait: 1m
  - announce: {evicted: web}

No pod moves at first for a job that would borrow:
  - nodes: *two
  - queues: {a: {deserved: {nvidia.com/gpu: 3}}, b: {deserved: {nvidia.com/gpu: 1}}}
  - pods:
      web: {gpu: 1, runs: n1, movable: "true", queue: a}
      db: {gpu: 1, runs: n2, queue: a}
      large: {gpu: 2, queue: b}
  - await: large
  - announce: {evicted: ""}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - wait: 30s
  - announce: {evicted: web}

Moves can be turned off:
  - config: {movesPerMinute: 0}
  - nodes: *two
  - pods: *scattered
  - await: large
  - announce: {evicted: ""}

A rate limits the moves:
  - config: {movesPerMinute: 0.5}
  - nodes: {n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 2}, n4: {plain: 2}}
  - pods:
      a0: {gpu: 1, runs: n1, movable: "true", spec: {nodeSelector: {kubernetes.io/hostname: n3}}}
      a1: {gpu: 1, runs: n2, movable: "true", spec: {nodeSelector: {kubernetes.io/hostname: n4}}}
      b: {gpu: 1, runs: n3}
      c: {gpu: 1, runs: n4}
      large*2: {gpu: 2}
  - await: large0
  - await: large1
  - announce: {proposed: large*1, evicted: a*1}
  - review: {}
  - delete: a0
  - announce: {evicted: ""}
  - start: large0
  - wait: 90s
  - announce: {evicted: ""}
  - wait: 30s
  - announce: {proposed: large*1, evicted: a*1}

A pod that saves its work moves only just after a save:
  - nodes: *two
  - pods:
      train: {gpu: 1, runs: n1, started: -59m, saves: 1h}
      db: {gpu: 1, runs: n2}
      large: {gpu: 2}
  - await: large
  - announce: {evicted: ""}
  - wait: 2m
  - announce: {evicted: ""}
  - wait: 1m
  - announce: {large: n1, evicted: train, eviction reason: has just saved}

A starving job's node is emptied pod by pod, as each saves:
  - config: {holdRoomAfter: 1m}
  - nodes: {n1: {plain: 4}, n2: {plain: 4}, n3: {plain: 4}}
  - pods:
      first: {gpu: 1, runs: n1, started: -60m, saves: 1h}
      second: {gpu: 1, runs: n1, started: -52m, saves: 1h}
      db: {gpu: 1, runs: n2}
      full: {gpu: 4, runs: n3}
      large: {gpu: 4}
  - await: large
  - announce: {evicted: ""}
  - wait: 2m
  - announce: {proposed: "", evicted: first}
  - review: {}
  - delete: first
  - pods: {first: {gpu: 1, saves: 1h}}
  - await: first
  - announce: {first: n2}
  - review: {}
  - announce: {retry: first}
  - start: first
  - {allocate: {gpu: 1, spec: {nodeSelector: {kubernetes.io/hostname: n1}}}, pending: RESERVED_FOR_OTHER CARD_IN_USE NODE_NOT_SELECTED}
  - wait: 8m
  - await: large
  - announce: {large: n1, evicted: second}

A gang moves whole, and starts again on the kept room:
  - nodes: {n1: {plain: 4}, n2: {plain: 4}}
  - pods:
      a*2: {gpu: 1, runs: n1, movable: "true", gang: g, size: 2}
      db: {gpu: 2, runs: n2}
      large: {gpu: 4}
  - await: large
  - announce: {large: n1, evicted: a*2}
  - review: {}
  - delete: a*2
  - pods: {b*2: {gpu: 1, movable: "true", gang: g, size: 2}}
  - await: b0
  - announce: {proposed: ""}
  - await: b1
  - announce: {b0: n2, b1: n2}

A replacement evicts nobody while the moved pod fills its queue:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 1}, n4: {plain: 1}}
  - queues: {a: {deserved: {nvidia.com/gpu: 3}, capability: {nvidia.com/gpu: 3}}, b: {deserved: {nvidia.com/gpu: 3}}}
  - pods:
      web: {gpu: 1, queue: a, priority: 5, runs: n1, movable: "true", metadata: *owned}
      low0: {gpu: 1, queue: a, runs: n3}
      low1: {gpu: 1, queue: a, runs: n4}
      db: {gpu: 1, queue: b, priority: 5, runs: n2}
      large: {gpu: 2, queue: b, priority: 5}
  - await: large
  - announce: {evicted: web}
  - review: {}
  - update: {web: {metadata: {deletionTimestamp: "1970-01-01T00:00:30Z"}}}
  - pods: {again: {gpu: 1, queue: a, priority: 5, movable: "true", metadata: *owned}}
  - await: again
  - announce: {proposed: "", evicted: ""}
  - delete: web
  - announce: {again: n2, evicted: ""}

A replacement that asks for a little more gets the room, and a pod of another queue does not:
  - nodes: *two
  - queues: {default: {deserved: {nvidia.com/gpu: 4}}, guest: {deserved: {nvidia.com/gpu: 0}}}
  - pods: *scattered
  - await: large
  - announce: {evicted: web}
  - review: {}
  - delete: web
  - announce: {retry: large}
  - start: large
  - pods: {other: {gpu: 1, queue: guest, movable: "true", metadata: *owned}}
  - await: other
  - announce: {proposed: ""}
  - pods: {web: {gpu: 1, cpu: 1, movable: "true", metadata: *owned}}
  - await: web
  - announce: {web: n2}

A move is called off if its place goes before the review:
  - nodes: *two
  - pods: *scattered
  - await: large
  - announce: {evicted: web}
  - apply: {deletedNodes: [n2]}
  - {review: {}, accepted: no}

A move is called off if the pod is marked against it before the review:
  - nodes: *two
  - pods: *scattered
  - await: large
  - announce: {evicted: web}
  - update: {web: {karpenter.sh/do-not-disrupt: "true"}}
  - {review: {}, accepted: no}

A large gang does not move for a small pod:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 8}}
  - pods:
      a: {gpu: 1, runs: n1, movable: "true", gang: g, size: 9}
      b*8: {gpu: 1, runs: n3, movable: "true", gang: g, size: 9}
      db: {gpu: 1, runs: n2}
      large: {gpu: 2}
  - await: large
  - announce: {evicted: ""}

A starving job keeps its drained node while the saves on another are far off:
  - config: {holdRoomAfter: 1m}
  - nodes: {n1: {plain: 4}, n2: {plain: 4}}
  - pods:
      slow*3: {gpu: 1, runs: n1, started: -1h, saves: 24h}
      short: {gpu: 1, runs: n2, started: -1h}
      large: {gpu: 4}
  - await: large
  - wait: 2m
  - announce: {evicted: ""}
  - {allocate: {gpu: 3}, pending: RESERVED_FOR_OTHER TOO_FEW_SUITABLE_CARDS CARD_IN_USE}

A borrower that has had its turn gives way to a queue that has borrowed less:
  - nodes: {n1: {plain: 6}}
  - queues: &three {a: {deserved: {nvidia.com/gpu: 1}}, b: {deserved: {nvidia.com/gpu: 1}}, idle: {deserved: {nvidia.com/gpu: 4}}}
  - pods:
      a*5: {gpu: 1, queue: a, runs: n1, started: -3h, movable: "true"}
      own: {gpu: 1, queue: b, runs: n1}
      b*4: {gpu: 1, queue: b}
  - plan: {evicted: ""}
  - wait: 1h
  - plan: {placed: b*1, evicted: a*1, eviction reason: gave way to pod default/b...queue a has borrowed more}

Borrowers that are even stay as they are:
  - nodes: {n1: {plain: 5}}
  - queues: *three
  - pods:
      a*3: {gpu: 1, queue: a, runs: n1, started: -9h, movable: "true"}
      b*2: {gpu: 1, queue: b, runs: n1, started: -9h, movable: "true"}
      more: {gpu: 1, queue: b}
      again: {gpu: 1, queue: a}
  - plan: {placed: "", evicted: ""}

An unmarked borrower does not give way:
  - nodes: {n1: {plain: 6}}
  - queues: *three
  - pods:
      a*5: {gpu: 1, queue: a, runs: n1, started: -9h}
      own: {gpu: 1, queue: b, runs: n1}
      b: {gpu: 1, queue: b}
  - plan: {placed: "", evicted: ""}

A vetoed move does not count against the rate:
  - config: {movesPerMinute: 0.1}
  - nodes: *two
  - pods: *scattered
  - await: large
  - announce: {evicted: web}
  - {review: {large: n1}, accepted: no}
  - wait: 1m
  - await: large
  - announce: {large: n1, evicted: web}

A pod does not give way if its replacement would preempt:
  - nodes: {n1: {plain: 6}}
  - queues: {a: {deserved: {nvidia.com/gpu: 1}}, b: {deserved: {nvidia.com/gpu: 1}}, idle: {deserved: {nvidia.com/gpu: 4}}}
  - pods:
      web: {gpu: 1, queue: a, runs: n1, started: -9h, movable: "true", priority: 5, metadata: {ownerReferences: [{kind: ReplicaSet, uid: rs, controller: true}]}}
      train*4: {gpu: 1, queue: a, runs: n1, started: -168h}
      own: {gpu: 1, queue: b, runs: n1}
      b: {gpu: 1, queue: b}
  - plan: {evicted: ""}
  - delete: train*4
  - pods: {peer*4: {gpu: 1, queue: a, runs: n1, priority: 5}}
  - plan: {evicted: web}

A pod that says it is not movable is not moved:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}}
  - pods:
      train: {gpu: 1, runs: n1, movable: "false", started: -62m, saves: 1h}
      db: {gpu: 1, runs: n2}
      large: {gpu: 2}
  - await: large
  - announce: {evicted: ""}

A cooldown holds against a move for its own queue:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}}
  - pods:
      web: {gpu: 1, runs: n1, movable: "true", started: -2h, volcano.sh/cooldown-time: 6h}
      db: {gpu: 1, runs: n2}
      large: {gpu: 2}
  - await: large
  - announce: {evicted: ""}

A queue that is not reclaimable is not moved for another:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}}
  - queues: {a: {reclaimable: false, priority: 100, deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - pods:
      web: {gpu: 1, runs: n1, movable: "true", queue: a}
      db: {gpu: 1, runs: n2, queue: a}
      large: {gpu: 2, queue: b}
  - await: large
  - announce: {evicted: ""}

A moved gang keeps its room until its last member has gone:
  - nodes: {n1: {plain: 4}, n2: {plain: 4}}
  - pods:
      a*2: {gpu: 1, runs: n1, movable: "true", gang: g, size: 2}
      db: {gpu: 2, runs: n2}
      large: {gpu: 4}
  - await: large
  - announce: {large: n1, evicted: a*2}
  - review: {}
  - delete: a0
  - update: {a1: {metadata: {deletionTimestamp: "1970-01-01T00:10:00Z"}}}
  - announce: {}
  - wait: 4m
  - await: large
  - announce: {}
  - wait: 2m
  - announce: {}
  - {allocate: {gpu: 1, spec: {nodeSelector: {kubernetes.io/hostname: n2}}}, pending: RESERVED_FOR_OTHER CARD_IN_USE NODE_NOT_SELECTED}

No pod moves while a leaving pod is about to make the room:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 2}}
  - pods:
      done: {gpu: 2, runs: n1, metadata: {deletionTimestamp: "1970-01-01T00:00:05Z"}}
      web: {gpu: 1, runs: n2, movable: "true"}
      db: {gpu: 1, runs: n3}
      large: {gpu: 2}
  - await: large
  - announce: {evicted: ""}

A slow leaver causes no second move:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 2}, n4: {plain: 2}}
  - pods:
      web: {gpu: 1, runs: n1, movable: "true", spec: {nodeSelector: {kubernetes.io/hostname: n3}}}
      api: {gpu: 1, runs: n2, movable: "true", spec: {nodeSelector: {kubernetes.io/hostname: n4}}}
      db0: {gpu: 1, runs: n3}
      db1: {gpu: 1, runs: n4}
      large: {gpu: 2}
  - await: large
  - announce: {large: n1, evicted: web}
  - review: {}
  - update: {web: {metadata: {deletionTimestamp: "1970-01-01T00:10:00Z"}}}
  - announce: {}
  - wait: 301s
  - announce: {evicted: ""}
  - wait: 30s
  - announce: {evicted: ""}

A pod with no controller does not give way:
  - nodes: {n1: {plain: 6}}
  - queues: {a: {deserved: {nvidia.com/gpu: 1}}, b: {deserved: {nvidia.com/gpu: 1}}, idle: {deserved: {nvidia.com/gpu: 4}}}
  - pods:
      a: {gpu: 1, queue: a, runs: n1, started: -9h2m, saves: 1h, uid: u1}
      t*4: {gpu: 1, queue: a, runs: n1}
      own: {gpu: 1, queue: b, runs: n1}
      b: {gpu: 1, queue: b}
  - plan: {evicted: ""}

Moves for one job pause if they do not help:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}}
  - pods: {web: {gpu: 1, runs: n1, movable: "true", metadata: {ownerReferences: [{kind: ReplicaSet, uid: rs, controller: true}]}}, db: {gpu: 1, runs: n2}, large: {gpu: 2}}
  - await: large
  - announce: {evicted: web}
  - review: {}
  - delete: web
  - pods: {w2: {gpu: 1, runs: n1, movable: "true", metadata: {ownerReferences: [{kind: ReplicaSet, uid: rs, controller: true}]}}}
  - announce: {}
  - wait: 6m
  - await: large
  - announce: {evicted: ""}
