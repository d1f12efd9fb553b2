A namespace names the queue of its pods:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}, r: {capability: {nvidia.com/gpu: 0}}}
  - apply:
      namespaces:
        - metadata: {name: ml, annotations: {berth.dev/queue: q}}
        - metadata: {name: web, annotations: {scheduling.volcano.sh/queue-name: r}}
  - pods:
      ml*2: {gpu: 1, namespace: ml}
      named: {gpu: 1, namespace: ml, queue: default}
      web: {gpu: 1, namespace: web}
  - plan: {placed: ml*1 named, held: ml*1 web, web reason: queue r}

Pods follow a change to the queue of their namespace:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - pods: {first: {gpu: 1}, second: {gpu: 1}}
  - start: first
  - apply: {namespaces: [metadata: {name: default, annotations: {berth.dev/queue: q}}]}
  - await: second
  - announce: {retry: second}
  - {allocate: second, pending: QUEUE_FULL}
  - await: second
  - announce: {retry: ""}
  - apply: {namespaces: [metadata: {name: default}]}
  - announce: {retry: second}

A default queue that nobody has defined takes nothing from a stated share:
  - nodes: {n1: {plain: 4}}
  - queues: {team: {deserved: {nvidia.com/gpu: 2}}}
  - pods: {team*4: {gpu: 1, queue: team}}
  - start: team*4
  - pods: {stray: {gpu: 1}}
  - plan: {stray: PENDING, evicted: ""}
  - queues: {default: {}}
  - plan: {placed: stray, evicted: team*1}

A queue keeps to its node groups, and so do those under it:
  - nodes: &groups
      a: {plain: 1, labels: {volcano.sh/nodegroup-name: a}}
      b: {plain: 1, labels: {volcano.sh/nodegroup-name: b}}
      none: {plain: 1}
  - queues:
      lab: {affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [b]}}}
      team: {parent: lab}
  - pods: {p*2: {gpu: 1, queue: team}}
  - plan: {p nodes: b, p1: PENDING, p1 reason: the node groups of its queue}
  - start: p0
  - await: p1
  - announce: {retry: ""}
  - queues: {lab: {}}
  - announce: {retry: p1}

A queue stays off the node groups that it refuses:
  - nodes: *groups
  - queues: {q: {affinity: {nodeGroupAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [a, b]}}}}
  - pods: {p*2: {gpu: 1, queue: q}}
  - plan: {p nodes: none, p1: PENDING}

A queue takes the node group that it would avoid last:
  - nodes: *groups
  - queues:
      q:
        affinity:
          nodeGroupAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [b]}
          nodeGroupAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [a]}
  - pods: {p*3: {gpu: 1, queue: q}}
  - {allocate: p0, node: b}
  - {allocate: p1, node: a}
  - plan: {p2: PENDING}

A mistyped queue on a namespace does not hide its running pods from reclaim:
  - nodes: {n1: {plain: 4}}
  - queues: {team: {deserved: {nvidia.com/gpu: 4}}}
  - pods: {old*4: {gpu: 1, runs: n1}, owed: {gpu: 1, queue: team}}
  - apply: {namespaces: [metadata: {name: default, annotations: {berth.dev/queue: typo}}]}
  - plan: {placed: owed, evicted: old*1}
  - queues: {typo: {reclaimable: false}}
  - plan: {owed: PENDING}

A nominee gives up its node when its queue moves to another node group:
  - nodes: *groups
  - queues: {q: {affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [a]}}}}
  - pods: {low: {gpu: 1, queue: q, runs: a}, high: {gpu: 1, queue: q, priority: 9}}
  - await: high
  - announce: {high: a, evicted: low}
  - queues: {q: {affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [b]}}}}
  - announce: {retry: high}
  - {allocate: high, node: b}
