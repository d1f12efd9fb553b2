A small pod leaves an empty rack to the gangs that ask for one:
  - nodes: &racks
      a0: &a {plain: 8, labels: {rack: a}}
      a1: *a
      b0: &b {plain: 8, labels: {rack: b}}
      b1: *b
  - pods: {old: {gpu: 8, runs: b0}}
  - {try: {gpu: 1}, node: a0}
  - pods: {w*2: &worker {gpu: 8, gang: w, size: 2, kueue.x-k8s.io/podset-required-topology: rack}}
  - {try: {gpu: 1}, node: b1}
  - restart:
  - {allocate: {gpu: 1}, node: b1}
  - plan: {w nodes: a0 a1}

A small pod leaves an empty HyperNode to the gangs that ask for one:
  - nodes: *racks
  - hyperNodes:
      a: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: ^a}}}]}
      b: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: ^b}}}]}
  - groups: {g: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}}
  - pods: {old: {gpu: 8, runs: b0}, w*2: {gpu: 8, group: g}}
  - {try: {gpu: 1}, node: b1}

A rack gang that loses a node preempts in its rack:
  - nodes: *racks
  - nodes: {a2: *a}
  - pods:
      low: {gpu: 8, runs: a2}
      w0: {gpu: 8, gang: w, size: 2, priority: 5, kueue.x-k8s.io/podset-required-topology: rack, runs: a0}
      w1: {gpu: 8, gang: w, size: 2, priority: 5, kueue.x-k8s.io/podset-required-topology: rack}
  - apply: {deletedNodes: [a1]}
  - plan: {w nodes: a2, evicted: low}

A rack gang that cannot replace a node is released, to start in another rack:
  - nodes: *racks
  - pods: {w*2: *worker}
  - await: w*2
  - announce: {w0: a0, w1: a1}
  - review: {}
  - announce: {retry: w0 w1}
  - start: w*2
  - wait: 1h
  - announce: {evicted: ""}
  - delete: w1
  - apply: {deletedNodes: [a1]}
  - pods: {again: *worker}
  - await: again
  - announce: {proposed: "", evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 4m
  - announce: {evicted: ""}
  - wait: 2m
  - announce: {evicted: w*1}
  - review: {}
  - delete: w0
  - pods: {other: *worker}
  - await: other
  - announce: {again: b0, other: b1}

A rack gang that grows keeps the members that run:
  - nodes: *racks
  - pods: {w*2: *worker}
  - await: w*2
  - announce: {proposed: w*2}
  - review: {}
  - announce: {retry: w0 w1}
  - start: w*2
  - wait: 1h
  - announce: {evicted: ""}
  - pods: {more: {<<: *worker, size: 3}}
  - await: more
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: ""}
