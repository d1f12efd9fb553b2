A deferred resize preempts on its own node, and no more than it needs:
  - nodes: {n1: {has: {cpu: 8}}, n2: {has: {cpu: 8}}}
  - pods:
      low*3: {cpu: 2, runs: n1}
      elsewhere: {cpu: 8, priority: -1, runs: n2}
      grows: {cpu: 4, priority: 5, runs: n1, status: &deferred {conditions: [{type: PodResizePending, reason: Deferred}]}}
  - plan: {evicted: low*1, eviction reason: preempted by the resize of pod default/grows}
  - announce: {evicted: low*1}
  - {review: {}, accepted: yes}
  - announce: {evicted: ""}

A resize keeps its card, and a cordon does not stop it:
  - nodes: {n1: {cards: 1, has: {cpu: 8}, spec: {unschedulable: true}}}
  - pods:
      low: {cpu: 4, runs: n1}
      grows: {cpu: 6, gpu: 1, priority: 5, runs: n1 gpu0, status: *deferred}
  - plan: {evicted: low}

A resize evicts nobody if that would not make its room:
  - nodes: {n1: {has: {cpu: 8}}}
  - pods:
      low: {cpu: 1, runs: n1}
      equal: {cpu: 3, priority: 5, runs: n1}
      grows: {cpu: 6, priority: 5, runs: n1, status: *deferred}
  - plan: {evicted: ""}

A resize waits for a pod that is leaving, whatever its priority:
  - nodes: {n1: {has: {cpu: 8}}}
  - pods:
      low: {cpu: 2, runs: n1}
      high: {cpu: 2, priority: 9, runs: n1, metadata: {deletionTimestamp: "1970-01-01T00:00:30Z"}}
      grows: {cpu: 6, priority: 5, runs: n1, status: *deferred}
  - plan: {evicted: ""}
  - wait: 2m
  - plan: {evicted: low}

A resize takes nothing from another queue:
  - nodes: {n1: {has: {cpu: 8}}}
  - queues: {a: {}, b: {}}
  - pods:
      low: {cpu: 4, queue: a, runs: n1}
      grows: {cpu: 6, queue: b, priority: 5, runs: n1, status: *deferred}
  - plan: {evicted: ""}

A node or the pod itself can forbid preempting for a resize:
  - nodes:
      n1: {has: {cpu: 8}, spec: {podPreemptionPolicy: {disableResizePreemption: [autoscaler]}}}
      n2: {has: {cpu: 8}}
  - pods:
      a: {cpu: 4, runs: n1}
      b: {cpu: 4, runs: n2}
      grows: {cpu: 6, priority: 5, runs: n1, status: *deferred}
      polite: {cpu: 6, priority: 5, runs: n2, status: *deferred, spec: {preemptionPolicy: Never}}
  - plan: {evicted: ""}

A node that is only overcommitted loses no pod:
  - nodes: {n1: {has: {cpu: 8}}}
  - pods: {low: {cpu: 4, runs: n1}, high: {cpu: 6, priority: 5, runs: n1}}
  - plan: {evicted: ""}
