# Why a pod waits: in its condition, which is `filter`'s reason, and in the answer of `explain`.

Idle cards that are reserved for a gang are named, with the gang and since when:
  - nodes: &three {n0: {plain: 4}, n1: {plain: 4}, n2: {plain: 4}}
  - pods: &draining
      old0: &old {gpu: 1, runs: n0}
      old1: {<<: *old, runs: n1}
      old2: {<<: *old, runs: n2}
      big*3: &big {gpu: 4, gang: big, size: 3}
  - await: big*3
  - wait: 6m
  - announce: {proposed: ""}
  - pods: {small: {gpu: 1}}
  - wait: 1m
  - filter: small
    pending: RESERVED_FOR_OTHER CARD_IN_USE
    held: no
    reason: &reserved 9 idle cards are reserved since 1970-01-01T00:06:00Z for gang default/big, which has waited since 1970-01-01T00:00:00Z; needs
  - await: small
  - announce: {}
  - explain: small
    reason: *reserved
    listed reason: *reserved
    remedies: give it a berth.dev/max-runtime, such as 1h...give it a priority of 1
    line: 2 of 2
  - {explain: big, line: 1 of 2, members: 3/0/3, reason: room is being held for it, remedies: "wait for pod default/old0 and 2 others to end"}

A max-runtime must end before the reserved cards are needed:
  - nodes: {n0: {plain: 4}}
  - pods: {old: {<<: *old, maxRuntime: 1h, started: 0s}, large: {gpu: 4}, small: {gpu: 1}}
  - await: large
  - wait: 6m
  - announce: {}
  - await: small
  - announce: {}
  - {explain: small, reason: 3 idle cards are reserved...for pod default/large, remedies: max-runtime of at most 45m}
  - {filter: large, pending: TOO_FEW_SUITABLE_CARDS CARD_IN_USE, reason: room is being held for it}

A reservation is no cause if the pod would not fit without it:
  - nodes: *three
  - pods: *draining
  - await: big*3
  - wait: 6m
  - announce: {}
  - pods: {wide: {gpu: 4}, pair*2: {gpu: 3, gang: pair, size: 2}, four*4: {gpu: 3, gang: four, size: 4}}
  - await: wide pair*2 four*4
  - announce: {}
  - {filter: wide, pending: CARD_IN_USE}
  - {filter: pair0, pending: RESERVED_FOR_OTHER GANG_SHORT CARD_IN_USE, reason: 9 idle cards are reserved}
  - {filter: four0, pending: GANG_NEVER_FITS GANG_SHORT CARD_IN_USE}
  - pods: {both*2: {gpu: 4, gang: both, size: 2}}
  - await: both*2
  - announce: {}
  - {filter: both0, pending: GANG_SHORT CARD_IN_USE}

A queue at its share is told how many more it would have to deserve:
  - nodes: {n0: {plain: 8}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - pods: &borrowed {own: {gpu: 2, queue: a, runs: n0}, lent*3: {gpu: 2, queue: b, runs: n0}, more: {gpu: 2, queue: a}}
  - explain: more
    reason: &share queue a would pass its share with 2 more nvidia.com/gpu (it uses 2 and deserves 2), so it may not reclaim the 4 that queue b borrows; needs
    listed reason: *share
    remedies: &deserve let queue a deserve 4 nvidia.com/gpu, which is 2 more; it starts by evicting pod default/lent
  - await: more
  - announce: {evicted: ""}
  - {filter: more, pending: SHARE_USED CARD_IN_USE, held: no, reason: *share}
  - {explain: more, reason: *share, remedies: *deserve}
  - queues: {a: {deserved: {nvidia.com/gpu: 4}}}
  - announce: {proposed: more, evicted: lent*1}
  - {explain: more, reason: "once 1 pod has left...which Berth evicts for it", remedies: ""}

A share is no cause if nobody borrows what it could reclaim:
  - nodes: {n0: {plain: 8}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 6}}}
  - pods: *borrowed
  - await: more
  - announce: {}
  - {filter: more, pending: CARD_IN_USE}
  - queues: {b: {deserved: {nvidia.com/gpu: 2}, reclaimable: false}}
  - announce: {}
  - {filter: more, pending: CARD_IN_USE}

A share is no cause if the borrowed cards are scattered:
  - nodes: {n0: {plain: 4}, n1: {plain: 4}}
  - queues: {a: {deserved: {nvidia.com/gpu: 4}}, b: {deserved: {nvidia.com/gpu: 0}}}
  - pods:
      own0: {gpu: 2, queue: a, runs: n0}
      own1: {gpu: 2, queue: a, runs: n1}
      lent0: {gpu: 2, queue: b, runs: n0}
      lent1: {gpu: 2, queue: b, runs: n1}
      more: {gpu: 4, queue: a}
  - await: more
  - announce: {}
  - {filter: more, pending: CARD_IN_USE}

A share is no cause if a budget protects the borrowers:
  - nodes: {n0: {plain: 8}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - budgets: {guard: {spec: {selector: {matchLabels: {app: lent}}}, status: {disruptionsAllowed: 0}}}
  - pods: {<<: *borrowed, lent*3: {gpu: 2, queue: b, runs: n0, labels: {app: lent}}}
  - await: more
  - announce: {}
  - {filter: more, pending: CARD_IN_USE}

What no node has enough of comes before cards in use and shares:
  - nodes: {n0: {plain: 8, has: {cpu: 64}}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - pods: {<<: *borrowed, more: {gpu: 2, cpu: 100, queue: a}}
  - explain: more
    reason: &oversize needs 100 cpu, but no node that it could use has more than 64 in all; needs a card
    listed reason: *oversize
  - await: more
  - announce: {}
  - {filter: more, pending: RESOURCE_SHORT CARD_IN_USE, reason: *oversize}

A rack label that no node has is named:
  - nodes: {n0: {plain: 2, labels: {rack: a}}}
  - pods: {w*2: {gpu: 1, gang: w, size: 2, kueue.x-k8s.io/podset-required-topology: rak}}
  - {explain: w, reason: no node has the label rak}

A member that has arrived but does not count is named:
  - nodes: {n0: {plain: 4}}
  - pods:
      a: {gpu: 1, gang: g, size: 2}
      gated: {gpu: 1, gang: g, size: 2, spec: {schedulingGates: [{name: kueue}]}}
  - {explain: a, reason: "1 more must arrive (pod default/gated does not count, as it has 1 scheduling gate"}

A queue with one under it says so in the singular:
  - nodes: {n0: {plain: 1}}
  - queues: {top: {}, leaf: {parent: top}}
  - pods: {p: {gpu: 1, queue: top}}
  - {explain: p, reason: has 1 queue under it}

A queue at its limit needs a higher one, and room too:
  - nodes: {n0: {plain: 2}}
  - queues: {a: {capability: {nvidia.com/gpu: 1}}, b: {reclaimable: false}}
  - pods: {other: {gpu: 2, queue: b, runs: n0}, more: {gpu: 2, queue: a}}
  - {explain: more, remedies: "let queue a use up to 2 nvidia.com/gpu, which is 1 more, and wait for pod default/other to end"}

A gang that needs a rack gets the nearest racks by name, with who is in the way:
  - nodes:
      a0: &a {plain: 2, labels: {rack: a}}
      a1: *a
      b0: &b {plain: 2, labels: {rack: b}}
      b1: *b
      c0: {plain: 2, labels: {rack: c}}
  - pods:
      x: {gpu: 1, runs: a0}
      y: {gpu: 1, runs: a1}
      z: {gpu: 2, runs: b1}
      w*2: {gpu: 2, gang: w, size: 2, kueue.x-k8s.io/podset-required-topology: rack}
  - explain: w
    reason: but there is room for 1 in rack=b
    near: "rack=b has room for 1 of 2 pods: z | rack=a has room for 0 of 2 pods: x y"
    remedies: "wait for pod default/z to end...make its required topology a preferred one"

A HyperNode is named too:
  - nodes: {a0: {plain: 2}, a1: {plain: 2}}
  - hyperNodes: {s0: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: ^a}}}]}}
  - groups: {g: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}}
  - pods: {x: {gpu: 2, runs: a0}, w*2: {gpu: 2, group: g}}
  - {explain: g, reason: room for 1 in HyperNode s0, near: "HyperNode s0 has room for 1 of 2 pods: x"}

Room that would go to a job ahead is not offered by itself:
  - nodes: {n0: {plain: 1}}
  - pods: {old: {gpu: 1, runs: n0, priority: 9}, first: {gpu: 1, priority: 5}, second: {gpu: 1}}
  - {explain: first, line: 1 of 2, remedies: "wait for pod default/old to end"}
  - {explain: second, line: 2 of 2, remedies: "give it a priority of 6, and wait for pod default/old to end"}

Explain says that Berth will move a pod after its save:
  - nodes: &two {n0: {plain: 2}, n1: {plain: 2}}
  - pods:
      train: {gpu: 1, runs: n0, saves: 30m, started: -10m}
      db: {gpu: 1, runs: n1}
      large: {gpu: 2}
  - await: large
  - announce: {evicted: ""}
  - {explain: large, reason: Berth will move pod default/train for it after that pod's next save; needs 2}
  - wait: 9m
  - await: large
  - wait: 9m
  - await: large
  - wait: 4m
  - announce: {evicted: train}
  - {explain: large, reason: which Berth moves for it}

With no scheduler, explain says that a pod would start by moving another:
  - nodes: *two
  - pods: {web: {gpu: 1, runs: n0, movable: "true"}, db: {gpu: 1, runs: n1}, large: {gpu: 2}}
  - {explain: large, reason: &moving would start on node n0 by moving pod default/web, listed reason: *moving}

A PodGroup with no pods says why it is not admitted:
  - nodes: *two
  - groups: {g: {minMember: 8, minResources: {nvidia.com/gpu: 8}}}
  - {explain: g, members: 0/0/8, reason: "has no pods, as it is not admitted: needs 8 nvidia.com/gpu"}

Nodes outside the pool are no part of a reason that has more to say:
  - nodes: {n0: {plain: 1}}
  - pods: {old: {gpu: 1, runs: n0}}
  - {filter: {gpu: 1}, at: control-plane n0, pending: CARD_IN_USE NODE_UNKNOWN, whole: needs a card to itself; 1 card is in use}

With no scheduler, an elastic member that follows its gang's minimum would start too:
  - nodes: {n0: {plain: 3}}
  - queues: {prod: {deserved: {nvidia.com/gpu: 3}}, dev: {deserved: {nvidia.com/gpu: 0}}}
  - groups: {g: {minMember: 1, queue: prod}}
  - pods: {lent*3: {gpu: 1, queue: dev, runs: n0}, web*3: {gpu: 1, group: g}}
  - {explain: web2, reason: would start, listed reason: would start, remedies: ""}
