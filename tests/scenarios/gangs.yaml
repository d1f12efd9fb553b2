Of two interleaved gangs one starts and the other holds nothing:
  - nodes: {n1: 8}
  - pods:
      a0 a1 a2: &a {gpu: 1, gang: a, size: 6}
      b0 b1 b2: &b {gpu: 1, gang: b, size: 6}
      a3 a4 a5: *a
      b3 b4 b5: *b
      lone: {gpu: 2}
  - plan: {placed: a*6 lone, held: "", b0 reason: needs room for 6 pods...there is room for 2}

A gang waits until enough members exist:
  - nodes: {n1: 4}
  - pods: {a*2: {gpu: 1, gang: a, size: 3}}
  - plan: {placed: "", held: a*2, a0 reason: 1 more must arrive}

Both kinds of PodGroup make a gang:
  - nodes: {n1: 3}
  - groups: {v: {minMember: 4}, s: {apiVersion: scheduling.x-k8s.io/v1alpha1, spec: {minMember: 4}}}
  - pods: {v*4: {gpu: 1, group: v}, s*4: {gpu: 1, labels: {scheduling.x-k8s.io/pod-group: s}}}
  - plan: {placed: ""}
  - nodes: {n1: 8}
  - plan: {placed: s*4 v*4}

Elastic members take what is left after other gangs have their minimum:
  - nodes: {n1: 5}
  - pods: {a*6: {gpu: 1, gang: a, size: 2}, b*2: {gpu: 1, gang: b, size: 2}}
  - plan: {placed: a*3 b*2}

Every role must reach its minimum:
  - nodes: {n1: 3}
  - groups: {g: {minMember: 3, minTaskMember: {chief: 1, worker: 2}}}
  - pods: {w*4: {gpu: 1, group: g, role: worker}}
  - plan: {placed: "", held: w*4}
  - pods: {chief: {gpu: 1, group: g, role: chief}}
  - plan: {placed: chief w*2}

Role minima above the size of the gang are ignored:
  - nodes: {n1: 2}
  - groups: {g: {minMember: 2, minTaskMember: {chief: 1, worker: 2}}}
  - pods: {w*2: {gpu: 1, group: g, role: worker}}
  - plan: {placed: w*2}

A member that succeeded counts and one that failed does not:
  - nodes: {n1: 1}
  - pods:
      done: {gpu: 1, gang: a, size: 2, runs: n1, phase: Succeeded}
      failed: {gpu: 1, gang: b, size: 2, runs: n1, phase: Failed}
      b: {gpu: 1, gang: b, size: 2}
      a: {gpu: 1, gang: a, size: 2}
  - plan: {placed: a, held: b}

A replacement member goes before a lone pod:
  - nodes: {n1: {plain: 4}}
  - pods: {a*3: {gpu: 1, gang: a, size: 4, runs: n1}, lone: {gpu: 1}, spare: {gpu: 1, gang: a, size: 4}}
  - plan: {placed: spare}

A gang with empty members starts whole:
  - nodes: {n1: 1}
  - pods: {launcher: {gang: a, size: 3}, w*2: {gpu: 1, gang: a, size: 3}}
  - plan: {placed: ""}
  - nodes: {n1: 2}
  - plan: {placed: launcher w*2}

A gated member keeps its gang from holding anything:
  - nodes: {n1: 2}
  - pods:
      a: {gpu: 1, gang: a, size: 2}
      gated: {gpu: 1, gang: a, size: 2, spec: {schedulingGates: [{name: kueue}]}}
      lone: {gpu: 2}
  - plan: {placed: lone, held: a gated}

The job with the lowest dominant share goes next:
  - nodes: {n1: {plain: 8}}
  - pods:
      x: {cpu: 8, gpu: 4, gang: x, size: 1, runs: n1}
      y: {cpu: 24, gpu: 1, gang: y, size: 1, runs: n1}
      nextX: {gpu: 2, gang: x, size: 1}
      nextY: {gpu: 2, gang: y, size: 1}
  - plan: {placed: nextY}

A required label keeps a gang in one domain:
  - nodes: &racks
      n1: {cards: 2, labels: {rack: left}}
      n2: {cards: 1, labels: {rack: right}}
      n3: {cards: 2, labels: {rack: right}}
      n4: 8
  - pods: {a*3: {gpu: 1, gang: a, size: 3, kueue.x-k8s.io/podset-required-topology: rack}}
  - plan: {placed: a*3, a nodes: n2 n3}
  - pods: {a*4: {gpu: 1, gang: a, size: 4, kueue.x-k8s.io/podset-required-topology: rack}}
  - plan: {placed: "", a0 reason: within one value of the node label rack}

A preferred label gives way when no domain has room:
  - nodes: *racks
  - pods: {a*3: {gpu: 1, gang: a, size: 3, kueue.x-k8s.io/podset-preferred-topology: rack}}
  - plan: {a nodes: n2 n3}
  - pods: {a*4: {gpu: 1, gang: a, size: 4, kueue.x-k8s.io/podset-preferred-topology: rack}}
  - plan: {placed: a*4}

A late member joins the domain of its gang:
  - nodes: *racks
  - pods:
      first: {gpu: 1, gang: a, size: 2, runs: n2 gpu0, kueue.x-k8s.io/podset-required-topology: rack}
      late: {gpu: 2, gang: a, size: 2, kueue.x-k8s.io/podset-required-topology: rack}
  - plan: {late nodes: n3}

A gang takes the lowest HyperNode that it fits and may use:
  - nodes: *racks
  - hyperNodes:
      left: {tier: 1, tierName: rack, members: [{type: Node, selector: {exactMatch: {name: n1}}}]}
      right: {tier: 1, tierName: rack, members: [{type: Node, selector: {labelMatch: {matchLabels: {rack: right}}}}]}
      block: {tier: 2, members: [{type: HyperNode, selector: {regexMatch: {pattern: left|right}}}]}
  - groups: {g: {minMember: 3, networkTopology: {highestTierAllowed: 2}}}
  - pods: {a*3: {gpu: 1, group: g}}
  - plan: {a nodes: n2 n3}
  - pods: {a*5: {gpu: 1, group: g}}
  - groups: {g: {minMember: 5, networkTopology: {highestTierAllowed: 2}}}
  - plan: {a nodes: n1 n2 n3}
  - groups: {g: {minMember: 5, networkTopology: {highestTierName: rack}}}
  - plan: {placed: "", a0 reason: one HyperNode up to tier rack}
  - groups: {g: {minMember: 5, networkTopology: {mode: soft, highestTierAllowed: 1}}}
  - plan: {placed: a*5}

Allocate grants a whole gang or nothing:
  - nodes: {n1: 1, n2: 2}
  - {gang: {a*4: {gpu: 1}}, pending: GANG_NEVER_FITS GANG_SHORT CARD_IN_USE}
  - inventory: {n1 gpu0: 0/0/0, n2 gpu0: 0/0/0, n2 gpu1: 0/0/0}
  - {gang: {small: {gpu: 1}, large: {gpu: 2}}, nodes: n1 n2}
  - {gang: {small: {gpu: 1}, large: {gpu: 2}}, nodes: n1 n2}
  - {release: small, released: yes}
  - inventory: {n1 gpu0: 0/0/0, n2 gpu0: 16000/100/1}

Allocate refuses an empty gang and a member on its own:
  - nodes: {n1: 2}
  - {gang: {}, error: INVALID_ARGUMENT}
  - {allocate: {gpu: 1, gang: a, size: 2}, pending: NOT_ITS_TURN, held: yes}

A gang size out of range is reported and the rest run:
  - nodes: {n1: 4}
  - {groups: {g: {minMember: -1}}, problem: spec.minMember}
  - {pods: {a: {gpu: 1, gang: a, size: 0}}, problem: berth.dev/gang-size}
  - pods: {member: {gpu: 1, group: g}, orphan: {gpu: 1, group: missing}, lone: {gpu: 1}}
  - plan: {placed: lone, a: INVALID, problems: default/g, orphan reason: has no PodGroup}

A group with no pods is admitted while its queue has room:
  - nodes: {n1: 8}
  - queues: {q: {capability: {nvidia.com/gpu: 4}}}
  - groups:
      first: {minMember: 3, queue: q, minResources: {nvidia.com/gpu: 3}}
      second: {minMember: 2, queue: q, minResources: {nvidia.com/gpu: 2}}
      unsized: {minMember: 9, queue: q}
      lost: {minMember: 1, queue: missing}
  - announce:
      first phase: Inqueue
      second phase: Pending
      second reason: queue q to 5; its limit is 4
      unsized phase: Inqueue
      lost phase: Pending

A status that has been written is not sent again:
  - groups: {g: {minMember: 1}}
  - announce: {updated: g}
  - wait: 10s
  - announce: {updated: g}
  - groups: {g: {spec: {minMember: 1}, status: {phase: Inqueue}}}
  - wait: 10s
  - announce: {updated: ""}

A group goes from Inqueue through Running to Completed:
  - nodes: {n1: 1}
  - groups: {g: {minMember: 2}}
  - pods: {a*2: {gpu: 1, group: g}}
  - await: a*2
  - announce: {g phase: Inqueue, g reason: Unschedulable...needs room for 2}
  - nodes: {n1: 2}
  - announce: {proposed: a*2}
  - {review: {}, accepted: yes}
  - announce: {retry: a0 a1}
  - start: a*2
  - wait: 1s
  - announce: {g phase: Running, g reason: Scheduled}
  - update: {a*2: {phase: Succeeded}}
  - wait: 1s
  - announce: {g phase: Completed}

A group of scheduler-plugins has that project's phases:
  - nodes: {n1: {}}
  - groups: {g: {apiVersion: scheduling.x-k8s.io/v1alpha1, spec: {minMember: 2}}}
  - announce: {g phase: Pending}
  - pods: {a*2: {cpu: 1, runs: n1, phase: Running, labels: {scheduling.x-k8s.io/pod-group: g}}}
  - wait: 1s
  - announce: {g phase: Running}
  - update: {a*2: {phase: Succeeded}}
  - wait: 1s
  - announce: {g phase: Finished}

A gang that started in part is released:
  - nodes: {n1: 4}
  - groups: {g: {minMember: 4}}
  - pods: {a*4: {gpu: 1, group: g}}
  - await: a*4
  - announce: {proposed: a*4}
  - review: {}
  - announce: {retry: a0 a1 a2 a3}
  - start: a*3
  - allocate: a3
  - wait: 10s
  - announce: {g phase: Inqueue}
  - wait: 4m
  - announce: {evicted: ""}
  - wait: 2m
  - announce: {evicted: a*3, eviction reason: released...default/g}
  - {review: {}, accepted: yes}
  - wait: 1s
  - announce: {evicted: ""}

A gang whose missing member is a later replacement is not released, even after a restart:
  - nodes: {n1: 1}
  - pods:
      old: {gpu: 1, gang: a, size: 2, runs: n1 gpu0, metadata: {creationTimestamp: "1970-01-01T00:00:00Z"}}
      new: {gpu: 1, gang: a, size: 2, metadata: {creationTimestamp: "1970-01-01T01:00:00Z"}}
  - wait: 1h
  - await: new
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: ""}

A gang that has run whole is not released when it loses a member:
  - nodes: {n1: 2}
  - pods: {a*2: {gpu: 1, gang: a, size: 2}}
  - await: a*2
  - announce: {proposed: a*2}
  - review: {}
  - announce: {retry: a0 a1}
  - start: a*2
  - wait: 1s
  - announce: {}
  - delete: a1
  - pods: {spare: {gpu: 2, gang: a, size: 2}}
  - await: spare
  - wait: 1s
  - announce: {}
  - wait: 6m
  - announce: {evicted: ""}

A gang is finished after a restart:
  - nodes: {n1: 3}
  - pods: {a*3: {gpu: 1, gang: a, size: 3}, lone: {gpu: 1}}
  - await: a*3
  - announce: {proposed: a*3}
  - review: {}
  - announce: {retry: a0 a1 a2}
  - start: a*2
  - apply: {}
  - wait: 2m
  - announce: {}
  - restart:
  - await: lone a2
  - announce: {retry: a2}
  - {allocate: a2, node: n1}

A veto moves the gang and lapses:
  - nodes: {n1: 2}
  - pods: {a*2: {gpu: 1, gang: a, size: 2}}
  - await: a*2
  - announce: {proposed: a*2}
  - {review: {a0: n1}, accepted: no}
  - announce: {proposed: ""}
  - {filter: a0, pending: GANG_SHORT, reason: vetoed}
  - wait: 31s
  - announce: {proposed: a*2}
  - {review: {a0: n1}, accepted: no}
  - nodes: {n2: 1}
  - announce: {proposed: a*2, a0: n2, a1: n1}

A proposal that nobody reviews lapses:
  - nodes: {n1: 2}
  - pods: {a*2: {gpu: 1, gang: a, size: 2}}
  - await: a*2
  - announce: {proposed: a*2}
  - nodes: {n1: 1}
  - wait: 61s
  - announce: {proposed: ""}
  - {review: {}, accepted: no}

An elastic member does not start ahead of its gang:
  - nodes: {n1: 3}
  - pods: {a*3: {gpu: 1, gang: a, size: 2}}
  - await: a*3
  - announce: {proposed: a*2, retry: ""}
  - {allocate: a2, pending: NOT_ITS_TURN}
  - review: {}
  - announce: {retry: a0 a1}
  - start: a*2
  - announce: {retry: a2}
  - {allocate: a2, node: n1}

The room of an elastic member is kept from all but more urgent pods until its gang starts:
  - nodes: {n1: 3}
  - pods: {a*3: {gpu: 1, gang: a, size: 2, priority: 5}, low: {gpu: 1}, high: {gpu: 1, priority: 9}}
  - await: a*3 low
  - announce: {proposed: a*2, retry: ""}
  - announce: {retry: ""}
  - {allocate: low, pending: CARD_IN_USE}
  - await: high
  - announce: {retry: high a2}

An elastic member that lacks room is no obstacle to its gang:
  - nodes: {n1: 2}
  - groups: {g: {minMember: 2}}
  - pods: {a*3: {gpu: 1, group: g}}
  - await: a*3
  - announce: {proposed: a*2, g phase: Inqueue, g reason: ""}

Allocate gives a gang the room that is kept for its pods:
  - nodes: {n1: 2}
  - pods: {a*2: &pair {gpu: 1, gang: a, size: 2}, b*2: {gpu: 1, gang: b, size: 2}}
  - await: a*2
  - announce: {proposed: a*2}
  - {gang: {other: {gpu: 1}}, pending: CARD_IN_USE}
  - {gang: {a*2: *pair}, nodes: n1 n1}
  - {review: {}, accepted: no}
  - inventory: {n1 gpu0: 16000/100/1, n1 gpu1: 16000/100/1}

Allocate gives a gang the places that were reviewed:
  - nodes: {n1: 2, n2: 2}
  - pods: {a*2: *pair}
  - await: a*2
  - announce: {a0: n1}
  - {review: {a0: n1, a1: n1}, accepted: no}
  - announce: {a0: n2, a1: n2}
  - review: {}
  - announce: {retry: a0 a1}
  - {gang: {a*2: *pair}, nodes: n2 n2}

Allocate gives a gang the room that is held for it:
  - config: {holdRoomAfter: 1s}
  - nodes: {n1: 2}
  - pods: {old: {gpu: 1, runs: n1 gpu0}, a*2: *pair}
  - await: a*2
  - wait: 2s
  - announce: {proposed: ""}
  - delete: old
  - {gang: {a*2: *pair}, nodes: n1 n1}
  - inventory: {n1 gpu0: 16000/100/1, n1 gpu1: 16000/100/1}

A plan does not count the room that is kept for a pod against it:
  - nodes: {n1: 2}
  - pods: {a*2: *pair}
  - await: a*2
  - announce: {proposed: a*2}
  - plan: {placed: a*2}

A gang whose shares fit only as planned starts:
  - nodes: {n1: 2}
  - pods:
      a: {gpumem: 4000, gang: g, size: 4}
      b c: {gpumem: 8000, gang: g, size: 4}
      d: {gpumem: 12000, gang: g, size: 4}
  - await: a b c d
  - announce: {proposed: a b c d}
  - review: {}
  - announce: {retry: a b c d}
  - start: a b c d

A failed bind shows in the status, and the member keeps its room:
  - nodes: {n1: 2}
  - groups: {g: {minMember: 2}}
  - pods: {a*2: {gpu: 1, group: g}}
  - await: a*2
  - announce: {proposed: a*2}
  - review: {}
  - announce: {retry: a0 a1}
  - start: a0
  - allocate: a1
  - {release: a1, failure: denied by a webhook}
  - wait: 1s
  - announce: {retry: "", g phase: Inqueue, g reason: "default/a1 could not be bound: denied by a webhook"}
  - {allocate: {gpu: 1}, pending: CARD_IN_USE}
  - wait: 5m
  - announce: {evicted: a*1, eviction reason: released...denied by a webhook}

A failed bind is forgotten once the member is bound:
  - nodes: {n1: 2}
  - groups: {g: {minMember: 2}}
  - pods: {a*2: {gpu: 1, group: g}}
  - await: a*2
  - announce: {proposed: a*2}
  - review: {}
  - announce: {retry: a0 a1}
  - allocate: a0
  - allocate: a1
  - {release: a1, failure: timed out}
  - start: a1
  - wait: 10s
  - announce: {g phase: Inqueue, g reason: ""}

A replacement member goes before a lone pod that is asked about just after it:
  - nodes: {n1: {plain: 4}}
  - pods: {a*3: {gpu: 1, gang: a, size: 4, runs: n1}}
  - announce: {}
  - pods: {spare: {gpu: 1, gang: a, size: 4}, lone: {gpu: 1}}
  - await: spare
  - {allocate: lone, pending: NOT_ITS_TURN}
  - await: lone
  - announce: {retry: spare lone}
  - {allocate: spare, node: n1}

A member that exits cleanly while it is deleted does not count:
  - nodes: {n1: 1}
  - pods:
      victim: {gpu: 1, gang: a, size: 2, runs: n1, phase: Succeeded, metadata: {deletionTimestamp: "1970-01-01T00:00:00Z"}}
      a*2: *pair
  - plan: {placed: ""}

After a restart nothing starts until the rest of a begun gang waits:
  - nodes: {n1: 2}
  - pods: &begun {a0: {gpu: 1, gang: a, size: 2, runs: n1 gpu0}, a1: *pair, lone: {gpu: 1}}
  - await: lone
  - announce: {retry: ""}
  - {allocate: lone, pending: NOT_ITS_TURN}
  - await: a1
  - announce: {retry: a1 lone}
  - {allocate: a1, node: n1}

That pause lasts five seconds, from a snapshot that comes after the watcher:
  - snapshot: begin
  - announce: {}
  - nodes: {n1: 2}
  - pods: *begun
  - snapshot: end
  - await: lone
  - announce: {retry: ""}
  - wait: 4s
  - announce: {retry: ""}
  - wait: 1s
  - announce: {retry: lone}

One review can veto a node for several members:
  - nodes: {n1: 3, n2: 4}
  - pods: {a*3: {gpu: 1, gang: a, size: 3}}
  - await: a*3
  - announce: {a0: n1, a1: n1, a2: n1}
  - {review: {a0: n1, a1: n1, a2: n1}, accepted: no}
  - announce: {a0: n2, a1: n2, a2: n2}

A gang does not begin once another member's node has gone:
  - nodes: {n1: 1, n2: 1}
  - pods: {a*2: {gpu: 1, gang: g, size: 2}}
  - await: a*2
  - announce: {a0: n1, a1: n2}
  - review: {}
  - announce: {retry: a0 a1}
  - apply: {deletedNodes: [n2]}
  - {allocate: a0, pending: NOT_ITS_TURN}

A protected gang that started in part is not released:
  - nodes: {n1: 2}
  - pods: {a*2: {gpu: 1, gang: g, size: 2, volcano.sh/preemptable: "false"}}
  - await: a*2
  - announce: {proposed: a*2}
  - review: {}
  - announce: {retry: a0 a1}
  - start: a0
  - allocate: a1
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: ""}

A bind that fails before a new engine's first cycle still keeps its room:
  - nodes: {n1: 2}
  - pods: {a0: {gpu: 1, gang: a, size: 2, runs: n1 gpu0}, rival: {gpu: 1}}
  - wait: 1h
  - {gang: {a1: {gpu: 1, gang: a, size: 2}}, nodes: n1}
  - pods: {a1: {gpu: 1, gang: a, size: 2}}
  - await: rival
  - {release: a1, failure: the engine was away}
  - announce: {retry: ""}
  - {allocate: a1, node: n1}
