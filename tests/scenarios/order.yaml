A pod that asks for nothing but its slot is empty:
  - nodes: {n1: {}}
  - {filter: {}, backfill: yes}
  - {filter: {requests: {pods: 1}}, backfill: yes}
  - {filter: {cpu: 0, gpu: 0}, backfill: yes}

Any other request makes an ordinary pod:
  - nodes: {n1: {cards: 1, has: {ephemeral-storage: 1Gi, example.com/dongle: 1}}}
  - {filter: {gpu: 1}, backfill: no}
  - {filter: {cpu: 1m}, backfill: no}
  - {filter: {requests: {ephemeral-storage: 1Mi}}, backfill: no}
  - {filter: {limits: {example.com/dongle: 1}}, backfill: no}
  - {filter: {init: [{memory: 1}]}, backfill: no}
  - {filter: {spec: {overhead: {cpu: 1m}}}, backfill: no}
  - apply: {resourceClaims: [metadata: {name: none}]}
  - {filter: {spec: {resourceClaims: [{name: gpu, resourceClaimName: none}]}}, backfill: no}

Empty pods go last at any priority and still need a slot:
  - nodes: {n1: {cards: 1, has: {pods: 3}}}
  - pods: {idle: {}, urgent: {spec: {priority: 1000}}, gpu: {gpu: 1}, cpu: {cpu: 1m}}
  - plan: {gpu: n1 gpu0, cpu: n1, urgent: n1, urgent backfill: yes, idle: PENDING, idle reason: slot}

Empty pods obey node filters:
  - nodes: {n1: {spec: {unschedulable: true}}}
  - {filter: {}, pending: NODE_CORDONED}

Priority goes first, then age, then the order of arrival:
  - classes: {high: {value: 100}}
  - nodes: {n1: {has: {cpu: 3}}}
  - pods:
      first: {cpu: 1}
      second: {cpu: 1}
      old: {cpu: 1, metadata: {creationTimestamp: "2020-01-01T00:00:00Z"}}
      high: {cpu: 1, spec: {priorityClassName: high}}
  - plan: {pods: first second old high, first: n1, second: PENDING, old: n1, high: n1}
  - nodes: {n1: {has: {cpu: 1}}}
  - plan: {old: PENDING, high: n1}

A priority comes from the pod, else its class, else the default class:
  - classes: {high: {value: 100}, usual: {value: 10, globalDefault: true}}
  - nodes: {n1: 1}
  - allocate: {name: a, gpumem: 1, spec: {priorityClassName: high, priority: 0}}
  - allocate: {name: b, gpumem: 1, spec: {priorityClassName: system-node-critical}}
  - allocate: {name: c, gpumem: 1}
  - inventory:
      n1 gpu0 a.app0 priority: 0
      n1 gpu0 b.app0 priority: 2000001000
      n1 gpu0 c.app0 priority: 10

A pod keeps its priority when its class changes or goes:
  - classes: {high: {value: 100}}
  - nodes: {n1: 1}
  - allocate: {name: a, gpumem: 1, spec: {priorityClassName: high}}
  - allocate: {name: b, gpumem: 1}
  - classes: {usual: {value: 10, globalDefault: true}}
  - apply: {deletedPriorityClasses: [high]}
  - restart:
  - inventory: {n1 gpu0 a.app0 priority: 100, n1 gpu0 b.app0 priority: 0}

Gated and deleted pods are not placed:
  - nodes: {n1: {}}
  - pods:
      gated: {spec: {schedulingGates: [{name: quota}]}}
      deleted: {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}}
      finished: {status: {phase: Failed}}
  - plan: {pods: gated deleted, gated: PENDING, gated reason: quota, deleted: PENDING}
  - {filter: gated, pending: POD_HELD}
  - {allocate: deleted, pending: POD_HELD}

Past use is weighed against a queue's share of all its models:
  - nodes:
      h: {plain: 4, labels: {nvidia.com/gpu.product: NVIDIA-H100}}
      l: {plain: 2, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
  - queues: {a: {deserved: {model.berth.dev/H100: 1, model.berth.dev/L4: 1}}, b: {deserved: {model.berth.dev/H100: 1}}}
  - pods: {a*2: {gpu: 1, queue: a, runs: h}, al: {gpu: 1, queue: a, runs: l}, b*2: {gpu: 1, queue: b, runs: h}}
  - announce: {}
  - wait: 10h
  - announce: {}
  - pods: {nextA: {gpu: 1, queue: a}, nextB: {gpu: 1, queue: b}}
  - plan: {placed: nextA, nextB: PENDING}

Of two queues that would borrow, the one that has used less of late goes first:
  - config: {usageHalfLife: 24h}
  - nodes: {n1: {plain: 3}}
  - queues: {a: {deserved: {nvidia.com/gpu: 1}}, b: {deserved: {nvidia.com/gpu: 1}}}
  - pods: {a*2: {gpu: 1, queue: a, runs: n1}, b0: {gpu: 1, queue: b, runs: n1}}
  - announce: {}
  - wait: 10h
  - announce: {}
  - delete: a1
  - pods: {nextA: {gpu: 1, queue: a}, nextB: {gpu: 1, queue: b}}
  - plan: {nextA: PENDING, placed: nextB}
  # Past use takes nothing from what a queue deserves.
  - delete: a0
  - pods: {more: {gpu: 1, queue: b, runs: n1}}
  - plan: {placed: nextA, evicted: ""}
