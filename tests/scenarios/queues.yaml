Weights divide what the modest queues leave:
  - nodes: &hundred {n1: {plain: 100}}
  - queues: {a: {weight: 1}, b: {weight: 1}, c: {weight: 2}}
  - pods: &demands {a*10: {gpu: 1, queue: a}, b*60: {gpu: 1, queue: b}, c*100: {gpu: 1, queue: c}}
  - plan: {placed: a*10 b*30 c*60}

What a capability cuts off goes to the others:
  - nodes: *hundred
  - queues: {a: {weight: 1}, b: {weight: 1}, c: {weight: 2, capability: {nvidia.com/gpu: 40}}}
  - pods: *demands
  - plan: {placed: a*10 b*50 c*40}

A guarantee is withheld and the fractions left strand no card:
  - nodes: *hundred
  - queues: {a: {guarantee: {resource: {nvidia.com/gpu: 20}}}, b: {weight: 1}, c: {weight: 2}}
  - pods: *demands
  - plan: {placed: a*10 b*27 c*53}

A deserved amount wins and weights divide the rest:
  - nodes: {n1: 8}
  - queues: {a: {weight: 100, deserved: {nvidia.com/gpu: 2}}, b: {weight: 1}, c: {weight: 2}}
  - pods: {a*8: {gpu: 1, queue: a}, b*8: {gpu: 1, queue: b}, c*8: {gpu: 1, queue: c}}
  - plan: {placed: a*2 b*2 c*4}

A queue borrows what is idle:
  - nodes: &eight {n1: {plain: 8}}
  - queues: &halves {a: &half {deserved: {nvidia.com/gpu: 4}}, b: *half}
  - pods: {a*9: {gpu: 1, queue: a}}
  - plan: {placed: a*8}

A queue takes back what it deserves and no more:
  - nodes: *eight
  - queues: *halves
  - pods: {a*8: {gpu: 1, queue: a, runs: n1, priority: 100}, b*2: &pair {gpu: 2, queue: b, gang: b, size: 2}}
  - pods: {further: {gpu: 1, queue: b}}
  - plan: {placed: b*2, evicted: a*4, eviction reason: reclaimed for pod default/b...queue a}

A gang that cannot spare enough members is reclaimed whole:
  - nodes: *eight
  - queues: *halves
  - pods: {a*8: {gpu: 1, queue: a, runs: n1, gang: a, size: 6}, b*2: *pair}
  - plan: {placed: b*2, evicted: a*8, eviction reason: goes whole}

A queue that is not reclaimable keeps what it borrowed:
  - nodes: *eight
  - queues: {a: {deserved: {nvidia.com/gpu: 4}, reclaimable: false}, b: *half}
  - pods: {a*8: {gpu: 1, queue: a, runs: n1}, b*2: *pair}
  - plan: {placed: "", evicted: ""}

The guarantee of an idle queue is kept:
  - nodes: *eight
  - queues: {a: {deserved: {nvidia.com/gpu: 4}, guarantee: {resource: {nvidia.com/gpu: 2}}}, b: *half}
  - pods: {b*8: {gpu: 1, queue: b}}
  - plan: {placed: b*6, held: b*2, b7 reason: guaranteed to other queues}

Reclaim never takes a queue below its guarantee:
  - nodes: *eight
  - queues: {a: {deserved: {nvidia.com/gpu: 4}, guarantee: {resource: {nvidia.com/gpu: 2}}}, b: *half}
  - pods: {a: {gpu: 8, queue: a, runs: n1}, b: {gpu: 1, queue: b}}
  - plan: {placed: "", evicted: ""}

Priority does not preempt across queues:
  - nodes: *eight
  - queues: *halves
  - pods: {a*4: {gpu: 1, queue: a, runs: n1}, b*4: {gpu: 1, queue: b, runs: n1, priority: 9}}
  - pods: {urgent: {gpu: 1, queue: b, priority: 9}}
  - plan: {placed: "", evicted: ""}

Many lone pods reclaim up to their share:
  - nodes: {n1: {plain: 8}, n2: {plain: 8}}
  - queues: {a: {}, b: {}}
  - pods: {a*8: {gpu: 1, queue: a, runs: n1}, a8 a9 a10 a11 a12 a13 a14 a15: {gpu: 1, queue: a, runs: n2}}
  - pods: {b*16: {gpu: 1, queue: b}}
  - plan: {placed: b*8, evicted: a*8}

A queue of higher priority is served first and reclaimed from last:
  - nodes: {n1: {plain: 4}}
  - queues:
      a: {deserved: {nvidia.com/gpu: 1}}
      b: {deserved: {nvidia.com/gpu: 1}, priority: 1}
      c: {deserved: {nvidia.com/gpu: 2}}
  - pods: {a*2: {gpu: 1, queue: a}, b*4: {gpu: 1, queue: b}}
  - plan: {placed: b*4}
  - delete: b2 b3
  - update: {a*2: {runs: n1, priority: 5}, b*2: {runs: n1}}
  - pods: {c: {gpu: 1, queue: c}}
  - plan: {placed: c, evicted: a*1}

A tenth of a card costs a tenth:
  - nodes: {n1: 4}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - pods: {a*12: {gpumem: 1600, queue: q}}
  - plan: {placed: a*10, held: a*2}

A parent's capability bounds its children together:
  - nodes: *eight
  - queues: {team: {capability: {nvidia.com/gpu: 4}}, a: {parent: team}, b: {parent: team}}
  - pods: {a*4: {gpu: 1, queue: a}, b*4: {gpu: 1, queue: b}, inner: {gpu: 1, queue: team}}
  - plan: {placed: a*2 b*2, inner reason: takes no pods itself}

Only pods within the limit of their queue ask for nodes:
  - nodes: {n1: {plain: 1}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - pods: {other: {gpu: 1, runs: n1, volcano.sh/preemptable: "false"}, a*5: {gpu: 1, queue: q}}
  - plan: {placed: "", held: a*3}
  - await: a*5
  - announce: {retry: a2 a3 a4}
  - {filter: a1, pending: CARD_IN_USE, held: no}
  - {filter: a2, pending: QUEUE_FULL, held: yes}

A backlog does not keep another queue from an idle node:
  - nodes: {n1: {plain: 1, labels: {pool: a}}, n2: {plain: 1, labels: {pool: b}}}
  - queues: {a: {}, b: {}}
  - pods:
      running: {gpu: 1, queue: a, runs: n1}
      a*100: {gpu: 1, queue: a, spec: {nodeSelector: {pool: a}}}
      b: {gpu: 1, queue: b, spec: {nodeSelector: {pool: b}}}
  - plan: {placed: b}

A pod preempts to get under the capability of its queue:
  - nodes: *eight
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - pods: {low*2: {gpu: 1, queue: q, runs: n1}, high: {gpu: 1, queue: q, priority: 9}}
  - plan: {placed: high, evicted: low*1}

Queues come from the configuration unless an object has the name:
  - config: {queues: {q: {capability: {nvidia.com/gpu: 1}}}}
  - nodes: *eight
  - pods: {a*4: {gpu: 1, queue: q}}
  - plan: {placed: a*1}
  - queues: {q: {capability: {nvidia.com/gpu: 3}}}
  - plan: {placed: a*3}

A closed or unknown queue holds its own pods only:
  - nodes: *eight
  - queues: {shut: {spec: {}, status: {state: Closed}}}
  - pods: {a: {gpu: 1, queue: shut}, b: {gpu: 1, queue: missing}, c: {gpu: 1}}
  - plan: {placed: c, held: a b, a reason: Closed, b reason: queue missing is unknown}
  - {allocate: b, pending: QUEUE_CLOSED}

A queue in a cycle is reported and the rest run:
  - nodes: *eight
  - {queues: {a: {parent: a}, b: {}}, problem: queue a...cycle}
  - pods: {a: {gpu: 1, queue: a}, b: {gpu: 1, queue: b}}
  - plan: {placed: b, a reason: cycle, problems: queue a...cycle}

Pods that are leaving no longer count as borrowed:
  - nodes: {n1: {plain: 1}, n2: {plain: 2}, n3: {plain: 1}}
  - queues: {a: &one {deserved: {nvidia.com/gpu: 1}}, b: *one, c: {deserved: {nvidia.com/gpu: 2}}}
  - pods: {a0: {gpu: 1, queue: a, runs: n1}, a1: {gpu: 1, queue: a, runs: n3}}
  - pods: {b*2: {gpu: 1, queue: b, runs: n2, priority: 5}, c*2: {gpu: 1, queue: c}}
  - await: c0
  - announce: {evicted: a*1}
  - review: {}
  - await: c1
  - announce: {evicted: b*1}

A waiting pod starts when the capability of its queue is raised:
  - nodes: *eight
  - queues: {q: {capability: {nvidia.com/gpu: 0}}}
  - pods: {a: {gpu: 1, queue: q}}
  - await: a
  - announce: {}
  - {allocate: a, pending: QUEUE_FULL}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - announce: {retry: a}
  - {allocate: a, node: n1}

Of two claimants under one capability, the first starts once its own victim has gone:
  - nodes: &spacious {n1: 2, n2: 1, n3: 1}
  - queues: &capped {q: {capability: {nvidia.com/gpu: 2}}}
  - pods: &rivals
      a: {gpu: 1, queue: q, runs: n1 gpu0}
      b: {gpu: 1, queue: q, runs: n1 gpu1, priority: 1}
      high*2: {gpu: 1, queue: q, priority: 9}
  - await: high0
  - announce: {evicted: a}
  - review: {}
  - await: high1
  - announce: {evicted: b}
  - review: {}
  - delete: a
  - announce: {retry: high0}
  - {allocate: high0, node: n2}
  - {allocate: high1, pending: ROOM_CLAIMED}

So does the second:
  - nodes: *spacious
  - queues: *capped
  - pods: *rivals
  - await: high0
  - announce: {evicted: a}
  - review: {}
  - await: high1
  - announce: {evicted: b}
  - review: {}
  - delete: b
  - announce: {retry: high1}
  - {allocate: high1, node: n3}
  - {allocate: high0, pending: ROOM_CLAIMED}

Pods that no node could take still count against the limit of their queue:
  - nodes: {n1: {}}
  - queues: *capped
  - pods: {a*5: {gpu: 1, queue: q}}
  - await: a*5
  - announce: {retry: a2 a3 a4}
  - announce: {retry: ""}
  - {filter: a2, pending: QUEUE_FULL, held: yes}

The limit of a parent holds for what its children ask for and are promised together:
  - nodes: {n1: {}}
  - queues: {team: {capability: {nvidia.com/gpu: 2}}, a: {parent: team}, b: {parent: team}}
  - pods: {a*2: {gpu: 1, queue: a}, b*2: {gpu: 1, queue: b}}
  - plan: {held: b*2}
  - nodes: {n2: 4}
  - groups:
      first: {minMember: 2, queue: a, minResources: {nvidia.com/gpu: 2}}
      second: {minMember: 2, queue: b, minResources: {nvidia.com/gpu: 2}}
  - announce: {first phase: Inqueue, second phase: Pending}

A queue that lists namespaces takes no pods of others, and nor do those under it:
  - nodes: *eight
  - queues:
      lab: {namespaces: [ml]}
      a: {parent: lab}
      b: {metadata: {annotations: {berth.dev/namespaces: "web, ml"}}, spec: {}}
  - pods:
      own: {gpu: 1, queue: a, namespace: ml}
      listed: {gpu: 1, queue: b, namespace: web}
      stranger: {gpu: 1, queue: a}
      member*2: {gpu: 1, queue: b, gang: g, size: 2}
  - plan: {placed: listed own, held: member*2 stranger, stranger reason: queue lab is closed to namespace default}
  - {allocate: stranger, pending: QUEUE_CLOSED}

The namespaces of the root queue hold for every queue:
  - nodes: *eight
  - queues: {root: {namespaces: [ml]}, a: {}}
  - {allocate: {gpu: 1, queue: a}, pending: QUEUE_CLOSED, reason: queue root is closed}
  - {allocate: {gpu: 1, queue: a, namespace: ml}, node: n1}

Posing as a system pod escapes no queue's limit:
  - nodes: *eight
  - queues: {default: {capability: {nvidia.com/gpu: 1}}}
  - pods:
      first: {gpu: 1, runs: n1}
      daemon: {gpu: 1, metadata: {ownerReferences: [{kind: DaemonSet}]}}
      system: {gpu: 1, namespace: kube-system}
  - plan: {placed: system, held: daemon}

A pod takes another kind of card if its queue cannot pay for the policy's choice:
  - nodes: {small: {cards: [{devmem: 16000}]}, large: {cards: [{devmem: 80000}]}}
  - queues: {q: {capability: {nvidia.com/gpu: 500m}}, m: {capability: {nvidia.com/gpumem: 20000}}}
  - {try: {gpumem: 12000, gpu: 1, queue: q}, node: large}
  - {try: {gpu: 1, queue: m}, node: small}
  - pods: {share: {gpumem: 12000, gpu: 1, queue: q}, whole: {gpu: 1, queue: m}}
  - plan: {share nodes: large, whole nodes: small}

Each card of a pod costs its queue what that card is worth:
  - nodes: {n1: {cards: [{devmem: 8000}, {devmem: 24000}]}}
  - queues: {q: {capability: {nvidia.com/gpumem: 30000}}}
  - {allocate: {gpu: 2, queue: q}, pending: QUEUE_FULL, reason: needs 32000}

A member that its queue holds back is not retried because a smaller one lacks room:
  - nodes: {n1: {plain: 1}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - pods:
      running: {gpu: 1, queue: q, runs: n1}
      small: {gpu: 1, queue: q, gang: g, size: 1}
      large: {gpu: 2, queue: q, gang: g, size: 1}
  - await: small large
  - announce: {retry: large}
  - {allocate: large, pending: QUEUE_FULL}
  - await: large
  - announce: {retry: ""}
