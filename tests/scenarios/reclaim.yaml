# Which queue gives back, and which pods go.

Reclaim goes by the resource that was borrowed:
  - nodes: {n1: {plain: 4}}
  - queues:
      etl: {deserved: {cpu: 1, nvidia.com/gpu: 1}}
      sweep: {deserved: {cpu: 30, nvidia.com/gpu: 1}, priority: 5}
      train: {deserved: {cpu: 30, nvidia.com/gpu: 2}}
  - pods:
      etl: {cpu: 8, gpu: 1, queue: etl, runs: n1}
      sweep*3: {cpu: 1, gpu: 1, queue: sweep, runs: n1}
      train: {cpu: 1, gpu: 1, queue: train}
  - plan: {placed: train, evicted: sweep*1}

A queue that lists only CPU deserves none of the cards that others list:
  - nodes: {n1: {plain: 2}}
  - queues: {etl: {deserved: {cpu: 32}}, train: {deserved: {nvidia.com/gpu: 2}}}
  - pods: {etl*2: {cpu: 1, gpu: 1, queue: etl, runs: n1}, train: {gpu: 1, queue: train}}
  - plan: {placed: train, evicted: etl*1}

A department at its share loses nothing, and its teams settle between themselves:
  - nodes: {n1: {plain: 8}}
  - queues:
      a: {deserved: {nvidia.com/gpu: 4}}
      a1: {parent: a, deserved: {nvidia.com/gpu: 2}}
      a2: {parent: a, deserved: {nvidia.com/gpu: 2}}
      b: {deserved: {nvidia.com/gpu: 2}}
      c: {deserved: {nvidia.com/gpu: 2}}
  - pods:
      lent*4: {gpu: 1, queue: a1, runs: n1}
      c*4: {gpu: 1, queue: c, runs: n1, priority: 9}
      b: {gpu: 1, queue: b}
  - plan: {placed: b, evicted: c*1}
  - delete: b
  - update: {lent*4: {priority: 20}}
  - pods: {sibling: {gpu: 1, queue: a2}}
  - plan: {placed: sibling, evicted: lent*1}

A cordoned node adds nothing to the shares:
  - nodes: {n1: {plain: 4}, n2: {plain: 4, spec: {unschedulable: true}}}
  - queues: {a: {}, b: {}}
  - pods: {b*4: {gpu: 1, queue: b, runs: n1}, a*4: {gpu: 1, queue: a}}
  - plan: {placed: a*2, evicted: b*2}

Elastic members reclaim what their queue is owed, and no more:
  - nodes: {n1: {plain: 4}}
  - queues: {prod: {deserved: {nvidia.com/gpu: 3}}, dev: {deserved: {nvidia.com/gpu: 0}}}
  - groups: {web: {minMember: 1, queue: prod}}
  - pods: {dev*4: {gpu: 1, queue: dev, runs: n1}, web*4: {gpu: 1, group: web}}
  - plan: {placed: web*3, evicted: dev*3}

A pod that cannot be reclaimed does not borrow:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {deserved: {nvidia.com/gpu: 1}}, open: {}}
  - {allocate: {gpu: 1, queue: q, volcano.sh/preemptable: "false"}, node: n1}
  - {allocate: {gpu: 1, queue: q, volcano.sh/preemptable: "false"}, pending: QUEUE_FULL, reason: may not borrow}
  - {allocate: {gpu: 2, queue: open, volcano.sh/preemptable: "false"}, node: n1}
  - pods: {web: {gpu: 1, queue: q, app: web}}
  - budgets: {web: {selector: {matchLabels: {app: web}}, maxUnavailable: 0}}
  - plan: {held: web}
  - budgets: {web: {selector: {matchLabels: {app: web}}, minAvailable: 100%}}
  - plan: {held: web}
  - budgets: {web: {selector: {matchLabels: {app: web}}, maxUnavailable: 10%}}
  - plan: {web nodes: n1}

A gang has its lowest member's priority, as a preemptor and as a victim:
  - nodes: {n1: {plain: 1}}
  - pods:
      middle: {gpu: 1, priority: 50, runs: n1}
      big: {gpu: 8, priority: 100, gang: g, size: 1}
      small: {gpu: 1, priority: 1, gang: g, size: 1}
  - plan: {placed: "", evicted: ""}
  - delete: middle big
  - pods: {top: {gpu: 1, priority: 100, gang: g, size: 1, runs: n1}, claimant: {gpu: 1, priority: 50}}
  - plan: {placed: claimant, evicted: top}

Elastic members go before a whole job:
  - nodes: {n1: {plain: 6}}
  - pods:
      a*2: {gpu: 1, gang: a, size: 1, runs: n1}
      b*2: {gpu: 1, gang: b, size: 1, runs: n1}
      lone: {gpu: 2, runs: n1}
      high: {gpu: 2, priority: 9}
  - plan: {evicted: a*1 b*1}

The young go before the old, on any node:
  - nodes: {n1: {plain: 1}, n2: {plain: 1}}
  - pods:
      old: {gpu: 1, runs: n1, metadata: {creationTimestamp: "1969-01-01T00:00:00Z"}}
      young: {gpu: 1, runs: n2, metadata: {creationTimestamp: "1969-12-01T00:00:00Z"}}
      high: {gpu: 1, priority: 9}
  - plan: {evicted: young}

A worker goes before the pod that owns it, or its head:
  - nodes: {n1: {plain: 1}, n2: {plain: 1}, n3: {plain: 1}}
  - pods:
      driver: {gpu: 1, gang: g, size: 1, runs: n1, uid: d}
      head: {gpu: 1, gang: g, size: 1, runs: n2, labels: {ray.io/node-type: head}}
      worker: {gpu: 1, gang: g, size: 1, runs: n3, metadata: {ownerReferences: [{kind: Pod, uid: d}]}}
      high: {gpu: 1, priority: 9}
  - plan: {evicted: worker}

A victim stays if a later job's victim frees its room anyway:
  - nodes: {n1: {plain: 5}}
  - pods:
      small: {gpu: 1, runs: n1}
      large: {gpu: 4, runs: n1, priority: 1}
      first: {gpu: 1, priority: 9}
      second: {gpu: 2, priority: 8}
  - plan: {placed: first second, evicted: large}
  - await: first second
  - announce: {proposed: first second, evicted: large}
  - {review: {}, proposal: 1, accepted: yes}
  - {review: {}, proposal: 2, accepted: yes}
  - announce: {retry: ""}
  - delete: large
  - announce: {retry: first second}
  - start: first second

A budget protects only what the Eviction API would, and is named:
  - nodes: {n1: {plain: 1}}
  - budgets: {web: &none {spec: {selector: {matchLabels: {app: web}}}, status: {desiredHealthy: 2, currentHealthy: 1}}}
  - pods: {web: {gpu: 1, runs: n1, app: web}, high: {gpu: 1, priority: 9}}
  - plan: {placed: "", high reason: disruption budget default/web protects pod default/web}
  - await: high
  - announce: {retry: high}
  - {filter: high, pending: CARD_IN_USE, reason: disruption budget default/web}
  - update: {web: {phase: Pending}}
  - plan: {evicted: web}
  - update: {web: {phase: Running, status: {conditions: [{type: Ready, status: "False"}]}}}
  - plan: {evicted: ""}
  - budgets: {web: {spec: {selector: {matchLabels: {app: web}}, unhealthyPodEvictionPolicy: AlwaysAllow}}}
  - plan: {evicted: web}
  - budgets: {all: {spec: {selector: {}}, status: {disruptionsAllowed: 5}}}
  - plan: {evicted: "", high reason: both cover pod default/web}

A preemptor takes other room that comes free:
  - nodes: {n1: {plain: 1}, n2: {plain: 1}}
  - pods: &two {low: {gpu: 1, runs: n1}, other: {gpu: 1, runs: n2, priority: 1}, high: {gpu: 1, priority: 9}}
  - await: high
  - announce: {high: n1, evicted: low}
  - review: {}
  - update: {low: {metadata: {deletionTimestamp: "1970-01-01T01:00:00Z"}}}
  - delete: other
  - announce: {retry: high}
  - {allocate: high, node: n2}

A preemptor gives up on a victim that is stuck past its grace:
  - nodes: {n1: {plain: 1}, n2: {plain: 1}}
  - pods: *two
  - await: high
  - announce: {high: n1, evicted: low}
  - review: {}
  - update: {low: {metadata: {deletionTimestamp: "1970-01-01T00:00:30Z"}}}
  - wait: 80s
  - announce: {evicted: ""}
  - wait: 20s
  - announce: {high: n2, evicted: other}

A pod that is tried again does not pass those ahead of it:
  - nodes: {n1: {plain: 1}}
  - pods: {running: {gpu: 1, runs: n1, priority: 9}, first: {gpu: 1, priority: 5}, second: {gpu: 1}}
  - await: first second
  - announce: {proposed: ""}
  - delete: running
  - {filter: second, pending: NOT_ITS_TURN}
  - announce: {}
  - {allocate: first, node: n1}

A queue within its share of cards loses none with a launcher that borrows CPU:
  - nodes: {n1: {plain: 4}}
  - queues: {a: {}, b: {}}
  - pods:
      launcher: {cpu: 40, gang: g, size: 3, queue: a, runs: n1}
      worker*2: {gpu: 1, gang: g, size: 3, queue: a, runs: n1}
      claimant: {cpu: 30, queue: b}
  - plan: {placed: "", evicted: ""}

A gang takes a larger victim where the cheapest would use up the queue's surplus:
  - nodes: {n1: {plain: 3}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - pods:
      small: {gpu: 1, queue: a, runs: n1}
      large: {gpu: 2, queue: a, runs: n1, priority: 5}
      member*2: {gpu: 1, queue: b, gang: g, size: 2}
  - plan: {placed: member*2, evicted: large}

An elastic victim stays too if a later job's victim frees its room:
  - nodes: {n1: {plain: 6}}
  - pods:
      member*2: {gpu: 1, gang: g, size: 1, runs: n1}
      large: {gpu: 4, runs: n1, priority: 1}
      first: {gpu: 1, priority: 9}
      second: {gpu: 3, priority: 8}
  - plan: {placed: first second, evicted: large}

A gang that tries other victims keeps those that it still needs:
  - nodes: {n1: {plain: 3}, n2: {plain: 1}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 3}}, c: {deserved: {nvidia.com/gpu: 0}}}
  - pods:
      small: {gpu: 1, queue: a, runs: n1}
      large: {gpu: 2, queue: a, runs: n1, priority: 5}
      other: {gpu: 1, queue: c, runs: n2}
      member*3: {gpu: 1, queue: b, gang: g, size: 3}
  - plan: {placed: member*3, evicted: large other}

Each sibling's reason names the budget in its way:
  - nodes: {n1: {plain: 2}}
  - queues: {a: {deserved: {nvidia.com/gpu: 1}}, b: {deserved: {nvidia.com/gpu: 1}}, c: {deserved: {nvidia.com/gpu: 0}}}
  - budgets: {web: {selector: {matchLabels: {app: web}}, maxUnavailable: 0}}
  - pods: {c*2: {gpu: 1, queue: c, runs: n1, app: web}, a: {gpu: 1, queue: a}, b: {gpu: 1, queue: b}}
  - plan: {a reason: disruption budget, b reason: disruption budget}

An elastic member that may not evict does not stop the next from reclaiming:
  - nodes: {n1: {plain: 3}}
  - queues: {a: {deserved: {nvidia.com/gpu: 0}}, b: {deserved: {nvidia.com/gpu: 3}}}
  - pods:
      a*2: {gpu: 1, queue: a, runs: n1}
      first: {gpu: 1, queue: b, gang: g, size: 1, runs: n1}
      polite: {gpu: 1, queue: b, gang: g, size: 1, spec: {preemptionPolicy: Never}}
      last: {gpu: 1, queue: b, gang: g, size: 1}
  - plan: {placed: last, evicted: a*1}

A queue loses no running pod for what it has only just been given:
  - nodes: {n1: {plain: 2, zone: a}, n2: {plain: 2, zone: b}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}, priority: 5}, b: {deserved: {nvidia.com/gpu: 2}}}
  - pods:
      old*2: {gpu: 1, queue: a, runs: n1}
      new*2: {gpu: 1, queue: a}
      claimant: {gpu: 1, queue: b, spec: {nodeSelector: {zone: a}}}
  - plan: {placed: new*2, evicted: ""}

A pod that may not borrow starts, though a borrower behind it has started first:
  - nodes: {n1: {plain: 2}}
  - queues: {q: {deserved: {nvidia.com/gpu: 1}}}
  - pods:
      old*2: {gpu: 1, queue: q, runs: n1}
      safe: {gpu: 1, queue: q, priority: 5, spec: {preemptionPolicy: Never}, volcano.sh/preemptable: "false"}
      borrower: {gpu: 1, queue: q}
  - await: safe
  - await: borrower
  - delete: old*2
  - announce: {retry: safe borrower}
  - {allocate: borrower, node: n1}
  - {allocate: safe, node: n1}

Pods on a deleted node do not make their queue a borrower:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - pods: {alive*2: {gpu: 1, queue: a, runs: n1}, dead*2: {gpu: 1, queue: a, runs: n2}}
  - apply: {deletedNodes: [n2]}
  - pods: {claimant: {gpu: 1, queue: b}}
  - plan: {placed: "", evicted: ""}

A victim stays if a later job's victim frees its room and its part of a limit:
  - nodes: {n1: {plain: 6}}
  - queues: {q: {capability: {nvidia.com/gpu: 6}}}
  - pods:
      small0: {gpu: 1, queue: q, runs: n1, gang: a, size: 1}
      small1: {gpu: 1, queue: q, runs: n1, gang: b, size: 1}
      large: {gpu: 4, queue: q, runs: n1, priority: 1}
      first: {gpu: 1, queue: q, priority: 9}
      second: {gpu: 3, queue: q, priority: 8}
  - plan: {placed: first second, evicted: large}

A victim goes if its room is free again, but its part of a limit is not:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {capability: {nvidia.com/gpu: 3}}}
  - pods:
      old*3: {gpu: 1, queue: q, runs: n1}
      new*2: {gpu: 1, queue: q, priority: 9}
  - plan: {placed: new*2, evicted: old*2}

A team takes from its sibling and from another department, so that all end at their shares:
  - nodes: {n1: {plain: 8}}
  - queues:
      x: {deserved: {nvidia.com/gpu: 4}}
      x1: {parent: x, deserved: {nvidia.com/gpu: 2}}
      x2: {parent: x, deserved: {nvidia.com/gpu: 2}}
      y: {deserved: {nvidia.com/gpu: 2}}
  - pods:
      sibling*3: {gpu: 1, queue: x1, runs: n1, priority: 5}
      other*5: {gpu: 1, queue: y, runs: n1}
      member*2: {gpu: 1, queue: x2, gang: g, size: 2}
  - plan: {placed: member*2, evicted: other*1 sibling*1}

A pod preempts in its own queue, and reclaims the rest of its share:
  - nodes: {n1: {plain: 8}}
  - queues: {a: {deserved: {nvidia.com/gpu: 4}}, b: {deserved: {nvidia.com/gpu: 4}}}
  - pods:
      own*2: {gpu: 1, queue: a, runs: n1}
      other*6: {gpu: 1, queue: b, runs: n1}
      urgent: {gpu: 4, queue: a, priority: 9}
  - plan: {placed: urgent, evicted: other*2 own*2}

No pod is evicted only to earn a right to reclaim:
  - nodes: {n1: {plain: 2}, n2: {plain: 1}}
  - queues: {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 0}}}
  - pods:
      own: {gpu: 1, queue: a, runs: n2}
      other*2: {gpu: 1, queue: b, runs: n1}
      urgent: {gpu: 2, queue: a, priority: 9}
  - plan: {placed: "", held: "", evicted: ""}

A pod that may not borrow makes borrowers of the pods that it outranks:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {deserved: {nvidia.com/gpu: 2}}}
  - pods:
      old*6: {gpu: 1, queue: q, runs: n1}
      safe*3: {gpu: 1, queue: q, priority: 9, volcano.sh/preemptable: "false"}
  - plan: {placed: safe*2, held: safe*1, evicted: ""}
  - await: safe0
  - announce: {retry: safe0}
  - {allocate: safe0, node: n1}

An unused guarantee of CPU does not shield borrowed cards:
  - nodes: {n1: {plain: 4}}
  - queues:
      a: {deserved: {nvidia.com/gpu: 2, cpu: 16}, guarantee: {resource: {cpu: 16}}}
      b: {deserved: {nvidia.com/gpu: 2, cpu: 16}}
  - pods: {a*4: {gpu: 1, cpu: 1, queue: a, runs: n1}, b: {gpu: 1, cpu: 1, queue: b}}
  - plan: {placed: b, evicted: a*1}

What other schedulers' pods use, and nodes that are about to go, add nothing to shares or guarantees:
  - nodes:
      n1: {plain: 8}
      n2: {plain: 8, spec: {taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]}}
  - queues: {a: {}, b: {}}
  - pods:
      foreign: {gpu: 4, runs: n1, spec: {schedulerName: default-scheduler}}
      a*4: {gpu: 1, queue: a, runs: n1}
      b*4: {gpu: 1, queue: b}
  - plan: {placed: b*2, evicted: a*2}
  - delete: a*4
  - queues: {a: {guarantee: {resource: {nvidia.com/gpu: 3}}}}
  - plan: {placed: b*1}

A launcher with no requests goes with its gang:
  - nodes: {n1: {plain: 2}}
  - pods:
      launcher: {gang: g, size: 3, runs: n1}
      worker*2: {gpu: 1, gang: g, size: 3, runs: n1}
      urgent: {gpu: 1, priority: 9}
  - plan: {placed: urgent, evicted: launcher worker*2}

A whole gang stays if a later job's victim frees its room, and the preemptor takes other cards:
  - nodes: {n1: 6}
  - pods:
      member0: {gpu: 1, gang: g, size: 2, runs: n1 gpu0}
      member1: {gpu: 1, gang: g, size: 2, runs: n1 gpu1}
      large: {gpu: 4, runs: n1 gpu2 gpu3 gpu4 gpu5, priority: 1}
      first: {gpu: 1, priority: 9}
      second: {gpu: 3, priority: 8}
  - plan: {placed: first second, evicted: large}

A gang breaks one large job, and not several small ones:
  - nodes: {n1: {plain: 4}, n2: {plain: 4}, n3: {plain: 4}}
  - pods:
      small*4: {gpu: 1, runs: n1}
      more*4: {gpu: 1, runs: n2}
      large: {gpu: 4, runs: n3, metadata: {creationTimestamp: "1969-01-01T00:00:00Z"}}
      member*4: {gpu: 1, gang: g, size: 4, priority: 9}
  - plan: {placed: member*4, evicted: large}

A gang is not broken while its members are on their way:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}}
  - pods: {member*2: {gpu: 2, gang: g, size: 2}}
  - await: member*2
  - announce: {proposed: member*2}
  - {review: {}, accepted: yes}
  - announce: {retry: member0 member1}
  - start: member0
  - pods: {urgent: {gpu: 2, priority: 9}}
  - await: urgent
  - announce: {proposed: ""}
  - start: member1
  - announce: {proposed: urgent, evicted: member*2}

A pod that needs victims of its own queue too looks on their nodes:
  - nodes: {n1: {plain: 8}, n2: {plain: 8}}
  - queues: {a: {deserved: {nvidia.com/gpu: 8}}, b: {deserved: {nvidia.com/gpu: 4}}}
  - pods:
      large: {gpu: 8, queue: b, runs: n1}
      other: {gpu: 4, queue: b, runs: n2}
      own: {gpu: 4, queue: a, runs: n2}
      urgent: {gpu: 8, queue: a, priority: 9}
  - plan: {urgent nodes: n2, evicted: other own}

A pod reclaims cards that its queue can pay for, though dearer ones are idle:
  - nodes: {large: {cards: [{devmem: 80000}]}, small: {cards: [{devmem: 16000}]}}
  - queues:
      a: {deserved: {nvidia.com/gpu: 1}, capability: {nvidia.com/gpumem: 20000}}
      b: {deserved: {nvidia.com/gpu: 0}}
  - pods: {borrower: {gpu: 1, queue: b, runs: small gpu0}, owed: {gpu: 1, queue: a}}
  - plan: {owed nodes: small, evicted: borrower}
