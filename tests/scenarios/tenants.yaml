A mutex pod costs its queue the whole card:
  - nodes: {n1: 4}
  - queues: {default: {capability: {nvidia.com/gpu: 2}}}
  - pods: {a*4: &mutex {gpumem: 1, hami.io/gpu-scheduler-policy: mutex}}
  - plan: {placed: a*2, a3 reason: needs 1 nvidia.com/gpu...to 3; its limit is 2}
  - start: a0 a1
  - {allocate: 1000, pending: QUEUE_FULL}
  - restart:
  - {allocate: 1000, pending: QUEUE_FULL}
  - delete: a0
  - {allocate: 1000, node: n1}

A mutex pod costs its quota the whole card:
  - nodes: {n1: {cards: [{devmem: 80000}, {}, {}]}}
  - quotas: {q: {gpumem: 20000}}
  - {allocate: *mutex, gets: n1 gpu2}
  - inventory: {default nvidia.com/gpumem: 16000 of 20000}
  - {filter: *mutex, pending: QUOTA_SHORT, reason: 4000 left}

A selector that keeps everyone off costs whole cards too:
  - nodes: {n1: 4}
  - queues: {default: {capability: {nvidia.com/gpu: 2}}}
  - pods:
      a*2: &loner {gpumem: 1, berth.dev/avoid-sharing-with: ""}
      b*2: {gpumem: 1, berth.dev/share-only-with: nobody}
  - plan: {placed: a*2, held: b*2}

Pods that share a closed card pay for it once, under any policy:
  - nodes: {n1: 2, n2: 2}
  - queues: {default: {capability: {nvidia.com/gpu: 1}}}
  - pods:
      a*5: &team
        gpumem: 4000
        labels: {team: red}
        berth.dev/share-only-with: team=red
        hami.io/node-scheduler-policy: spread
        hami.io/gpu-scheduler-policy: spread
  - plan: {placed: a*4, a nodes: n1, a4 reason: to 2; its limit is 1}
  - start: a0 a1 a2 a3
  - inventory: {n1 gpu1: 16000/0/4}
  - {allocate: a4, pending: QUEUE_FULL}

A gang of such pods keeps to its queue as well:
  - nodes: {n1: 2}
  - queues: {default: {capability: {nvidia.com/gpucores: 100}}}
  - pods: {a*5: {<<: *team, gang: a, size: 5}}
  - plan: {placed: "", a0 reason: nvidia.com/gpucores...to 200; its limit is 100}
  - delete: a*5
  - pods: {b*4: {<<: *team, gang: b, size: 4}}
  - plan: {placed: b*4}

A quota pays for a closed card once, and another namespace pays again:
  - nodes: {n1: 2}
  - quotas: {x/q: &one_card {gpumem: 16000}, y/q: {gpumem: 0}}
  - {allocate: {<<: *team, namespace: x}, gets: n1 gpu1}
  - inventory: {x nvidia.com/gpumem: 16000 of 16000}
  - {admit: {<<: *team, namespace: x}, scheduler: berth}
  - {allocate: {<<: *team, namespace: x}, gets: n1 gpu1}
  - {filter: {<<: *team, namespace: x}, fits: n1}
  - {filter: {<<: *team, namespace: y}, pending: QUOTA_SHORT, reason: needs 16000...0 left}
  - inventory: {x nvidia.com/gpumem: 16000 of 16000}

A closed card's cost follows the card:
  - quotas: {q: {gpumem: 90000}}
  - pods: {a: {<<: *mutex, runs: n1, record: "gpu0,NVIDIA,1,0:;"}}
  - nodes: {n1: 1}
  - inventory: {default nvidia.com/gpumem: 16000 of 90000}
  - nodes: {n1: {cards: [{devmem: 32000}]}}
  - inventory: {default nvidia.com/gpumem: 32000 of 90000}
  - delete: a
  - inventory: {default nvidia.com/gpumem: 0 of 90000}

Closed cards are reclaimed as cards, and no more than were borrowed:
  - nodes: {n1: 4}
  - queues: {a: {deserved: {nvidia.com/gpu: 3}}, b: {deserved: {nvidia.com/gpu: 4}}}
  - pods:
      a0: {<<: *loner, queue: a, runs: n1, record: "gpu0,NVIDIA,1,0:;"}
      a1: {<<: *loner, queue: a, runs: n1, record: "gpu1,NVIDIA,1,0:;"}
      a2: {<<: *loner, queue: a, runs: n1, record: "gpu2,NVIDIA,1,0:;"}
      a3: {<<: *loner, queue: a, runs: n1, record: "gpu3,NVIDIA,1,0:;"}
      b: {gpu: 2, queue: b}
  - plan: {b: PENDING, evicted: ""}
  - update: {b: {gpu: 1}}
  - plan: {placed: b, evicted: a*1}

A pod that its queue can pay for only on some cards is given those:
  - nodes: {n1: 2, n2: 2}
  - queues: &one {default: {capability: {nvidia.com/gpu: 1}}}
  - {try: {<<: *team, gpumem: 1000, init: [{gpumem: 1000, restartPolicy: Always}]}, gets: n1 gpu0 gpu0}
  - pods: {a: {gpumem: 4000, labels: {team: red}, runs: n2 gpu1}}
  - {allocate: *team, gets: n2 gpu1}
  - {filter: &teammate {gpumem: 4000, labels: {team: red}}, fits: n2}
  - {filter: *teammate, at: n1, pending: QUEUE_FULL}
  - {allocate: *teammate, gets: n2 gpu1}

A teammate with no selector joins a closed card at no cost to the quota:
  - nodes: {n1: 2}
  - quotas: {q: *one_card}
  - {allocate: *team, gets: n1 gpu1}
  - {allocate: *teammate, gets: n1 gpu1}
  - {filter: 1000, pending: QUOTA_SHORT}

A pod with a selector is held when its queue is full, and asks for no node:
  - nodes: {n1: 1}
  - queues: *one
  - pods: {a: {gpu: 1, runs: n1 gpu0}, b: *team}
  - plan: {held: b}

One pod makes room on a closed card, and not all:
  - nodes: {n1: 2}
  - queues: *one
  - pods: {a*4: {<<: *team, runs: n1, record: "gpu0,NVIDIA,4000,0:;"}, urgent: {<<: *team, priority: 9}}
  - plan: {urgent: n1 gpu0, evicted: a*1}

No room is held for more closed cards than the queue allows:
  - nodes: {n1: 4}
  - queues: {<<: *one, other: {}}
  - pods:
      resident: {gpu: 1, queue: other, runs: n1 gpu0}
      wide: {<<: *mutex, gpu: 4, metadata: &old {creationTimestamp: "1970-01-01T00:00:00Z"}}
      g*4: {<<: *loner, gang: g, size: 4, metadata: *old}
  - wait: 1h
  - await: wide g*4
  - announce: {proposed: ""}
  - {filter: {gpu: 3, queue: other}, fits: n1}

Closed cards count whole against what a queue deserves:
  - nodes: {n1: 2}
  - queues: {a: {deserved: {nvidia.com/gpu: 1}}, b: {deserved: {nvidia.com/gpu: 0}}}
  - pods:
      b0: {gpu: 1, queue: b, runs: n1 gpu0}
      b1: {gpu: 1, queue: b, runs: n1 gpu1}
      wide: {<<: *mutex, gpu: 2, queue: a}
      g*2: {<<: *loner, queue: a, gang: g, size: 2}
  - plan: {evicted: ""}
  - pods: {narrow: {<<: *loner, queue: a}}
  - plan: {placed: narrow, evicted: b*1}

Keeping off the cards of its own group costs only the share:
  - nodes: {n1: {volcano.sh/node-vgpu-register: "a,10,16000,T4,true,hami-core:b,10,16000,T4,true,hami-core:"}}
  - queues: {default: {capability: {volcano.sh/vgpu-memory: 8000}}}
  - groups: {g: {minMember: 2}}
  - pods: {a*2: {group: g, volcano.sh/vgpu-podgroup-policy: spread, limits: {volcano.sh/vgpu-memory: 4000}}}
  - plan: {placed: a*2}

A running pod stays in the queue that admitted it:
  - nodes: {n1: {plain: 4}}
  - queues: &queues {one: {capability: {nvidia.com/gpu: 1}}, other: {}}
  - groups: {g: {minMember: 1, queue: one}}
  - {allocate: {name: a, gpu: 1, group: g}, berth.dev/admitted-queue: one}
  - groups: {g: {minMember: 1, queue: other}}
  - {allocate: a, berth.dev/admitted-queue: one}
  - bind: a
  - &is_full {filter: {gpu: 1, queue: one}, pending: QUEUE_FULL}
  - apply: {deletedPodGroups: [default/g]}
  - *is_full
  - pods: {b: {gpu: 1, runs: n1, group: h, berth.dev/admitted-queue: one}}
  - delete: a
  - groups: {h: {minMember: 1, queue: other}}
  - *is_full

One that was bound with no record stays where its group is first seen:
  - nodes: {n1: {plain: 4}}
  - queues: *queues
  - pods: {a: {gpu: 1, runs: n1, group: g}}
  - groups: {g: {minMember: 1, queue: one}}
  - groups: {g: {minMember: 1, queue: other}}
  - update: {a: {phase: Running}}
  - *is_full
  - restart:
  - *is_full

A running pod that is given a group stays in its queue:
  - nodes: {n1: {plain: 4}}
  - queues: *queues
  - pods: {a: {gpu: 1, queue: one, runs: n1}}
  - groups: {g: {minMember: 1, queue: other}}
  - update: {a: {group: g}}
  - *is_full

A pod follows its group until it has room, and again once that is released:
  - nodes: {n1: {plain: 4}}
  - queues: *queues
  - groups: {g: {minMember: 1, queue: one}}
  - pods: {a: {gpu: 1, group: g, berth.dev/admitted-queue: other}}
  - {allocate: a, berth.dev/admitted-queue: one}
  - groups: {g: {minMember: 1, queue: other}}
  - release: a
  - {allocate: a, berth.dev/admitted-queue: other}

A faulty root queue keeps its limits:
  - nodes: {n1: {plain: 4}}
  - {queues: {root: {weight: -1, capability: {nvidia.com/gpu: 1}}}, problem: queue root...spec.weight}
  - pods: {a*2: {gpu: 1}, b: {cpu: 1}}
  - plan: {placed: a*1 b, problems: spec.weight}
  - {queues: {root: {capability: {nvidia.com/gpu: few}}}, problem: spec.capability}
  - plan: {placed: b, a0 reason: the cluster to 1; its limit is 0}

The pods of a faulty or deleted queue still count above it:
  - nodes: {n1: {plain: 4}}
  - queues: {team: &two {capability: {nvidia.com/gpu: 2}}, a: {parent: team}, b: {parent: team}}
  - pods: {a: {gpu: 2, queue: a, runs: n1}, b: {gpu: 1, queue: b}}
  - {queues: {a: {parent: team, weight: -1}}, problem: spec.weight}
  - plan: {b reason: queue team to 3; its limit is 2}
  - queues: {middle: {parent: team}, a: {parent: middle}}
  - {queues: {middle: {parent: team, weight: -1}}, problem: spec.weight}
  - plan: {b reason: queue team to 3; its limit is 2}
  - queues: {root: *two, team: {}}
  - apply: {deletedQueues: [a]}
  - plan: {b reason: the cluster to 3; its limit is 2}

A root queue that could not be read lets nobody in:
  - nodes: {n1: {plain: 4}}
  - queues: {root: {metadata: {annotations: {berth.dev/(unreadable): a key is misspelt}}, spec: {}}}
    problem: misspelt
  - {filter: {gpu: 1}, pending: QUEUE_CLOSED, reason: queue root...misspelt}
