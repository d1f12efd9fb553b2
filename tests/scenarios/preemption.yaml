Pods are evicted only where the claimant then fits:
  - nodes: {n1: {plain: 4}}
  - pods:
      a*2: {gpu: 1, runs: n1}
      kept: {gpu: 2, runs: n1, priority: 9}
      high: {gpu: 4, priority: 9}
  - plan: {placed: "", evicted: ""}
  - nodes: {n2: {plain: 4}}
  - pods: {b*4: {gpu: 1, runs: n2}}
  - plan: {high nodes: n2, evicted: b*4, eviction reason: preempted by pod default/high...9}

An elastic job loses only what is needed:
  - nodes: {n1: {plain: 11}}
  - pods: {a*11: {gpu: 1, runs: n1, gang: a, size: 1}, high: &high {gpu: 1, priority: 9}}
  - plan: {placed: high, evicted: a*1}

A gang at its minimum goes whole, from every node:
  - nodes: {n1: {plain: 1}, n2: {plain: 1}}
  - pods: {a0: {gpu: 1, runs: n1, gang: a, size: 2}, a1: {gpu: 1, runs: n2, gang: a, size: 2}, high: *high}
  - plan: {placed: high, evicted: a*2}
  - update: {a1: {volcano.sh/preemptable: "false"}}
  - plan: {placed: "", evicted: ""}

Victims must clear one card:
  - nodes: {n1: 2}
  - pods:
      low0: {gpumem: 8000, runs: n1 gpu0, priority: 2}
      low1: {gpumem: 8000, runs: n1 gpu1, priority: 1}
      kept0: {gpumem: 8000, runs: n1 gpu0, volcano.sh/preemptable: "false"}
      kept1: {gpumem: 8000, runs: n1 gpu1, volcano.sh/preemptable: "false"}
      large: {gpumem: 12000, priority: 9}
      small: {gpumem: 8000, priority: 9}
  - plan: {large: PENDING, small: n1 gpu1, evicted: low*1}

The lowest priority goes first and then the fewest:
  - nodes: {n1: 1, n2: 1, n3: 1}
  - pods:
      dear: {gpu: 1, runs: n1 gpu0, priority: 5}
      many*4: {gpumem: 4000, runs: n2 gpu0, priority: 1}
      few*2: {gpumem: 8000, runs: n3 gpu0, priority: 1}
      high: *high
  - plan: {high: n3 gpu0, evicted: few*2}

Equal jobs evict nobody:
  - nodes: {n1: {plain: 12}}
  - queues: {q: {}}
  - pods: {a*12: {gpu: 1, queue: q, runs: n1}, b*12: {gpu: 1, queue: q}}
  - plan: {placed: "", evicted: ""}

A gang evicts only if all of it then starts:
  - nodes: {n1: {plain: 3}}
  - pods: {low*2: {gpu: 1, runs: n1}, kept: {gpu: 1, runs: n1, priority: 9}}
  - pods: {a*3: {gpu: 1, priority: 9, gang: a, size: 3}}
  - plan: {placed: "", evicted: ""}
  - update: {a*3: {size: 2}}
  - plan: {placed: a*2, evicted: low*2}

A claimant is fitted by its launch size:
  - nodes: {n1: 1}
  - pods: {low*4: {gpumem: 4000, runs: n1 gpu0}, high: {init: [12000], apps: [4000], priority: 9}}
  - plan: {placed: high, evicted: low*3}

System pods, DaemonSet pods and marked pods are never evicted:
  - nodes: {n1: {plain: 7}}
  - pods:
      system: {gpu: 1, runs: n1, namespace: kube-system}
      cluster: {gpu: 1, runs: n1, spec: {priorityClassName: system-cluster-critical, priority: 0}}
      node: {gpu: 1, runs: n1, spec: {priorityClassName: system-node-critical, priority: 0}}
      daemon: {gpu: 1, runs: n1, metadata: {ownerReferences: [{kind: DaemonSet}]}}
      labelled: {gpu: 1, runs: n1, labels: {volcano.sh/preemptable: "false"}}
      garbled: {gpu: 1, runs: n1, volcano.sh/preemptable: perhaps}
      ordinary: {gpu: 1, runs: n1, priority: 5}
      high*2: *high
  - plan: {placed: high*1, evicted: ordinary}

No eviction goes past a disruption budget:
  - nodes: {n1: {plain: 3}}
  - budgets: {web: {spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 1}}}
  - pods: {web*3: {gpu: 1, runs: n1, labels: {app: web}}, high*3: *high}
  - plan: {placed: high*1, evicted: web*1}
  - await: high*3
  - announce: {proposed: high*1, evicted: web*1}
  - review: {}
  - announce: {proposed: "", evicted: ""}

A gated pod and one that may never preempt evict nobody:
  - nodes: {n1: {plain: 1}}
  - classes: {polite: {value: 9, preemptionPolicy: Never}}
  - pods:
      low: {gpu: 1, runs: n1}
      gated: {gpu: 1, spec: {priority: 9, schedulingGates: [{name: kueue}]}}
      never: {gpu: 1, spec: {priority: 9, preemptionPolicy: Never}}
      polite: {gpu: 1, spec: {priorityClassName: polite}}
  - plan: {placed: "", evicted: ""}

Preemption can be turned off:
  - config: {preemption: false}
  - nodes: {n1: {plain: 1}}
  - pods: {low: {gpu: 1, runs: n1}, high: *high}
  - plan: {placed: "", evicted: ""}

Empty pods are neither preemptors nor victims:
  - nodes: &slots {n1: {has: {pods: 2}}}
  - pods: &residents {empty: {runs: n1}, busy: {cpu: 1, runs: n1, priority: 5}}
  - pods: {p: {priority: 9}, q: {cpu: 1, priority: 1}}
  - plan: {placed: "", evicted: ""}

With the switch an empty pod is a victim and evicts only its like:
  - config: {evictEmptyRequests: true}
  - nodes: *slots
  - pods: *residents
  - pods: {p*2: {priority: 9}}
  - plan: {placed: p*1, evicted: empty}
  - pods: {q: {cpu: 1, priority: 1}}
  - plan: {placed: q, evicted: empty}

Room is kept for the claimant, which evicts nobody else meanwhile:
  - nodes: {n1: 2}
  - pods: {low: {gpu: 1, runs: n1 gpu0}, other: {gpu: 1, runs: n1 gpu1, priority: 1}, high: *high}
  - await: high
  - announce: {high: n1, evicted: low}
  - {review: {}, accepted: yes}
  - update: {low: &leaving {metadata: {deletionTimestamp: "1970-01-01T00:00:00Z"}}}
  - wait: 50s
  - announce: {proposed: "", evicted: ""}
  - {filter: high, pending: ROOM_CLAIMED, held: yes, nominated: n1}
  - delete: low
  - pods: {small: 1000}
  - await: small
  - announce: {retry: high}
  - {allocate: small, pending: CARD_MEMORY_SHORT}
  - {allocate: high, gets: n1 gpu0}

A claim on a node that has gone moves to another:
  - nodes: &two {n1: {plain: 1}, n2: {plain: 1}}
  - pods: &lows {a: {gpu: 1, runs: n1}, b: {gpu: 1, runs: n2, priority: 1}, high: *high}
  - await: high
  - announce: {high: n1, evicted: a}
  - review: {}
  - update: {a: *leaving}
  - apply: {deletedNodes: [n1]}
  - announce: {high: n2, evicted: b}

A claim ends with its pod:
  - nodes: *two
  - pods: *lows
  - await: high
  - announce: {evicted: a}
  - review: {}
  - delete: high a
  - announce: {proposed: ""}
  - {allocate: {gpu: 1}, node: n1}

A veto spares the victim and another is chosen:
  - nodes: *two
  - pods: *lows
  - await: high
  - announce: {evicted: a}
  - {review: {high: n1}, accepted: no}
  - announce: {high: n2, evicted: b}

A pod that is leaving anyway is awaited in place of a victim:
  - nodes: *two
  - pods: *lows
  - update: {b: *leaving}
  - await: high
  - announce: {high: n2, evicted: ""}

Pods that can never fit do not hold up one that can:
  - nodes: *two
  - pods: {low: {gpu: 1, runs: n1}, huge*30: {gpu: 2, priority: 9}}
  - await: huge*30
  - announce: {retry: "", evicted: ""}
  - delete: low
  - {allocate: {gpu: 1}, node: n1}
  - nodes: {n3: {plain: 2}}
  - announce: {retry: huge0}

Two claimants do not count on the same victim:
  - nodes: {n1: {plain: 2}}
  - pods: {a: {gpu: 1, runs: n1}, b: {gpu: 1, runs: n1, priority: 1}, high*2: *high}
  - await: high0
  - announce: {evicted: a}
  - review: {}
  - await: high1
  - announce: {evicted: b}
  - review: {}
  - delete: a
  - announce: {retry: high0}
  - {allocate: high0, node: n1}
  - {allocate: high1, pending: ROOM_CLAIMED}
  - delete: b
  - announce: {retry: high1}
  - {allocate: high1, node: n1}

A gang is never left below its minimum by two claimants:
  - nodes: {n1: {plain: 3}}
  - pods: {a*3: {gpu: 1, runs: n1, gang: a, size: 2}, high*2: *high}
  - await: high0
  - announce: {evicted: a*1}
  - review: {}
  - await: high1
  - announce: {evicted: a*2}

A gang that needs one domain evicts in the cheapest:
  - nodes: {n1: {plain: 2, labels: {rack: left}}, n2: {plain: 2, labels: {rack: right}}}
  - pods:
      dear: {gpu: 1, runs: n1, priority: 5}
      cheap*2: {gpu: 1, runs: n2}
      a*2: {gpu: 1, priority: 9, gang: a, size: 2, kueue.x-k8s.io/podset-required-topology: rack}
  - plan: {a nodes: n2, evicted: cheap*2}

A claim on a node that stops answering moves to another:
  - nodes: *two
  - pods: *lows
  - await: high
  - announce: {high: n1, evicted: a}
  - review: {}
  - update: {a: *leaving}
  - nodes: {n1: {plain: 1, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}}}
  - announce: {high: n2, evicted: b}

Nobody is evicted for a pod that is deleted during its review:
  - nodes: *two
  - pods: *lows
  - await: high
  - announce: {evicted: a}
  - delete: high
  - {review: {}, accepted: no}

A plan falls with the vetoed one whose victim it counted on:
  - nodes: {n1: {plain: 3}}
  - pods: {large: {gpu: 2, runs: n1}, small: {gpu: 1, runs: n1, priority: 1}}
  - pods: {first: {gpu: 1, priority: 9}, second: {gpu: 2, priority: 8}}
  - await: first second
  - announce: {proposed: first second, evicted: large small}
  - {review: {first: n1}, proposal: 1, accepted: no}
  - {review: {}, accepted: no}

A claimant does not wait for the victim of another on the same node:
  - nodes: {n1: 2}
  - pods: {a: {gpu: 1, runs: n1 gpu0}, b: {gpu: 1, runs: n1 gpu1, priority: 1}, high*2: *high}
  - await: high*2
  - announce: {evicted: a b}
  - {review: {}, proposal: 1}
  - review: {}
  - delete: b
  - announce: {retry: high1}
  - {allocate: high1, gets: n1 gpu1}

A pod takes its own card, and not one that is being cleared for another:
  - nodes: {n1: 2}
  - pods:
      kept: {gpumem: 4000, runs: n1 gpu1, volcano.sh/preemptable: "false"}
      low*2: {gpumem: 8000, runs: n1 gpu0}
      high: {gpumem: 16000, priority: 9}
      small: 8000
  - await: high
  - announce: {evicted: low*2}
  - review: {}
  - delete: low0
  - await: small
  - announce: {retry: small}
  - {allocate: small, gets: n1 gpu1}

A new pod with the name of a victim is not taken to be leaving:
  - nodes: {n1: {plain: 2}}
  - pods: {low*2: {gpu: 1, runs: n1}, high: {gpu: 2, priority: 9}}
  - await: high
  - announce: {evicted: low*2}
  - review: {}
  - delete: low0
  - announce: {}
  - nodes: {n2: {plain: 1}}
  - pods: {low0: {gpu: 1, runs: n2}, next: *high}
  - await: next
  - announce: {next: n2, evicted: low*1}

A gang whose running member is replaced while it awaits a victim is planned again as a whole:
  - nodes: {n1: {plain: 1}, n2: {plain: 1}}
  - pods:
      low: {gpu: 1, runs: n1}
      old: {gpu: 1, gang: g, size: 2, priority: 5, runs: n2}
      first: &of_two {gpu: 1, gang: g, size: 2, priority: 5}
  - await: first
  - announce: {proposed: first, evicted: low}
  - {review: {}, accepted: yes}
  - delete: old
  - pods: {second: *of_two}
  - await: second
  - announce: {retry: second}
  - {allocate: second, pending: NOT_ITS_TURN}
  - await: second
  - announce: {proposed: first second, evicted: low}
