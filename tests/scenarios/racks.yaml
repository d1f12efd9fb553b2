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

A rack gang whose leader started first is released too:
  - nodes: {a0: &one-a {plain: 1, labels: {rack: a}}, a1: *one-a, b0: &one-b {plain: 1, labels: {rack: b}}, b1: *one-b}
  - pods: {l: &leader {gpu: 1, kueue.x-k8s.io/podset-required-topology: rack, berth.dev/workload: x, berth.dev/workload-role: leader, berth.dev/workload-minimum: leader=1}}
  - await: l
  - announce: {l: a0}
  - review: {}
  - announce: {}
  - start: l
  - wait: 20s
  - pods: {w0: &follower {<<: *leader, berth.dev/workload-role: worker, berth.dev/workload-minimum: worker=1}}
  - await: w0
  - announce: {w0: a1}
  - review: {}
  - announce: {}
  - start: w0
  - wait: 1h
  - announce: {evicted: ""}
  - delete: w0
  - apply: {deletedNodes: [a1]}
  - pods: {again: *follower}
  - await: again
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: l}

A rack gang that has grown whole is released when it loses a node:
  - nodes: {a0: *one-a, a1: *one-a, a2: *one-a}
  - pods: {w*2: &pair {gpu: 1, gang: w, size: 2, kueue.x-k8s.io/podset-required-topology: rack}}
  - await: w*2
  - announce: {proposed: w*2}
  - review: {}
  - announce: {}
  - start: w*2
  - wait: 1h
  - pods: {more: &third {<<: *pair, size: 3}}
  - await: more
  - announce: {more: a2}
  - review: {}
  - announce: {}
  - start: more
  - wait: 1h
  - announce: {evicted: ""}
  - nodes: {b0: *one-b, b1: *one-b, b2: *one-b}
  - delete: more
  - apply: {deletedNodes: [a2]}
  - pods: {again: *third}
  - await: again
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: w*2}

A PodGroup in a rack keeps the members that run when its minimum is raised:
  - nodes: {a0: *one-a, a1: *one-a, b0: *one-b, b1: *one-b}
  - groups: {g: {minMember: 2}}
  - pods: {w*2: &member {gpu: 1, group: g, kueue.x-k8s.io/podset-required-topology: rack}}
  - await: w*2
  - announce: {proposed: w*2}
  - review: {}
  - announce: {retry: w0 w1}
  - start: w*2
  - wait: 1h
  - announce: {evicted: ""}
  - groups: {g: {minMember: 3}}
  - pods: {more: *member}
  - await: more
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: ""}

A PodGroup in a rack keeps its members if its minimum was raised before a restart:
  - nodes: {a0: *one-a, a1: *one-a, b0: *one-b, b1: *one-b}
  - groups: {g: {minMember: 3}}
  - pods:
      w0: &old {<<: *member, runs: a0, metadata: {creationTimestamp: "1970-01-01T00:00:00Z"}}
      w1: {<<: *old, runs: a1}
  - wait: 1h
  - pods: {more: &late {<<: *member, metadata: {creationTimestamp: "1970-01-01T01:00:00Z"}}}
  - await: more
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: ""}

A PodGroup in a rack is released if it loses a node after a restart:
  - nodes: {a0: *one-a, a1: *one-a, b0: *one-b, b1: *one-b}
  - groups: {g: {minMember: 2}}
  - pods: {w0: *old, w1: {<<: *old, runs: a1}}
  - announce: {evicted: ""}
  - wait: 1h
  - announce: {evicted: ""}
  - delete: w1
  - apply: {deletedNodes: [a1]}
  - pods: {again: *late}
  - await: again
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: w*1}

A leader that starts first takes a rack with room for its workers:
  - nodes: &uneven {a0: *a, a1: *a, b0: *b, b1: *b, b2: *b}
  - admit:
      gpu: 8
      leaderworkerset.sigs.k8s.io/exclusive-topology: rack
      labels: &lws {leaderworkerset.sigs.k8s.io/name: l, leaderworkerset.sigs.k8s.io/group-index: "0", leaderworkerset.sigs.k8s.io/worker-index: "0"}
    of:
      metadata: {annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}
      spec: {leaderWorkerTemplate: {size: 3, workerTemplate: &eight {spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
    creates: leader
    berth.dev/workload-followers: 2x8
  - plan: {leader: b0}

A leader without cards takes such a rack too:
  - nodes: *uneven
  - pods:
      leader: &first {cpu: 1, kueue.x-k8s.io/podset-required-topology: rack, berth.dev/workload: x, berth.dev/workload-role: leader, berth.dev/workload-minimum: leader=1, berth.dev/workload-followers: 3x8}
  - plan: {leader: b0}

A leader takes a busy rack before one that is too small:
  - nodes: *uneven
  - pods: {old0: {gpu: 8, runs: b0}, old1: {gpu: 8, runs: b1}, leader: &of-three {<<: *first, gpu: 8, berth.dev/workload-followers: 2x8}}
  - plan: {leader: b2}

Two leaders do not count on the same room for their workers:
  - nodes: {a0: *a, a1: *a, a2: *a, a3: *a, b0: *b, b1: *b, b2: *b, b3: *b}
  - pods: {x: *of-three, y: {<<: *of-three, berth.dev/workload: y}}
  - plan: {x: a0, y: b0}

The first pod of an exclusive Job takes a rack with room for that Job:
  - nodes: *uneven
  - admit:
      gpu: 8
      alpha.jobset.sigs.k8s.io/exclusive-topology: rack
      labels: {jobset.sigs.k8s.io/jobset-name: js, jobset.sigs.k8s.io/replicatedjob-name: node, jobset.sigs.k8s.io/job-key: k}
    of:
      metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}
      spec: {replicatedJobs: [{name: node, template: {spec: {parallelism: 3, template: *eight}}}]}
    creates: first
    berth.dev/workload-followers: 2x8
  - plan: {first: b0}

A leader is released if its rack fills before its workers come:
  - nodes: {a0: *one-a, a1: *one-a, b0: *one-b, b1: *one-b}
  - pods: {l: {<<: *leader, berth.dev/workload-resources: nvidia.com/gpu=2, berth.dev/workload-followers: 1x1}}
  - await: l
  - announce: {l: a0}
  - review: {}
  - announce: {}
  - start: l
  - wait: 20s
  - announce: {evicted: ""}
  - pods: {other: {gpu: 1, runs: a1}, w0: *follower}
  - await: w0
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: l}

A leader that has had its workers stays when more do not fit:
  - nodes: {a0: *one-a, a1: *one-a, b0: *one-b, b1: *one-b}
  - pods:
      l: {<<: *leader, runs: a0, berth.dev/admitted-queue: default, berth.dev/workload-resources: nvidia.com/gpu=2}
      w0: {<<: *follower, runs: a1}
      more: *follower
  - await: more
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: ""}

A leader preempts in a large rack before it takes a free one that is too small:
  - nodes: *uneven
  - pods: {low0: {gpu: 8, runs: b0}, low1: {gpu: 8, runs: b1}, low2: {gpu: 8, runs: b2}, x: &urgent {<<: *of-three, priority: 100}}
  - plan: {x: b0, evicted: low*1}

A leader waits for a large rack beside a free one that is too small:
  - nodes: *uneven
  - pods: {old0: {gpu: 8, runs: b0}, old1: {gpu: 8, runs: b1}, old2: {gpu: 8, runs: b2}, x: *of-three}
  - plan: {x: PENDING}

A leader does not preempt in a rack that is too small:
  - nodes: *uneven
  - pods:
      low0: {gpu: 8, runs: a0}
      low1: {gpu: 8, runs: a1}
      mid0: {gpu: 8, runs: b0, priority: 1}
      mid1: {gpu: 8, runs: b1, priority: 1}
      mid2: {gpu: 8, runs: b2, priority: 1}
      x: *urgent
  - plan: {x: b0, evicted: mid*1}

A leader that fits no rack evicts nothing, and may take free room:
  - nodes: *racks
  - pods: {v0: {gpu: 8, runs: a0}, v1: {gpu: 8, runs: a1}, v2: {gpu: 8, runs: b0}, v3: {gpu: 8, runs: b1}, x: *urgent}
  - plan: {x: PENDING, evicted: ""}
  - delete: v3
  - plan: {x: b1, evicted: ""}

A leader without cards takes a rack that its workers may use:
  - nodes: {a0: *a, a1: *a, b0: &h100 {plain: 8, labels: {rack: b, pool: h}}, b1: *h100, b2: *h100}
  - admit: {cpu: 1, leaderworkerset.sigs.k8s.io/exclusive-topology: rack, labels: *lws}
    of:
      metadata: {annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}
      spec:
        leaderWorkerTemplate:
          size: 3
          leaderTemplate: {spec: {containers: [{name: a}]}}
          workerTemplate:
            spec:
              affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [g, h]}]}, {matchExpressions: [{key: spare, operator: Exists}]}]}}}
              containers: [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]
    creates: x
    berth.dev/workload-nodes: pool in (g,h);spare
  - plan: {x: b0}

A leader with no promise is released if its workers cannot start in its rack:
  - nodes: *racks
  - pods: {old0: {gpu: 8, runs: a0}, old1: {gpu: 8, runs: a1}, x: {<<: *first, runs: a0, berth.dev/workload-followers: 2x8}}
  - pods: {w*2: {<<: *first, gpu: 8, berth.dev/workload-role: worker, berth.dev/workload-minimum: worker=2, berth.dev/workload-followers: ""}}
  - await: w*2
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: x}

A starving leader reserves no rack that is too small for its followers:
  - nodes: {a0: &ra {plain: 8, labels: {rack: a}}, a1: *ra, b0: &rb {plain: 8, labels: {rack: b}}, b1: *rb, b2: *rb}
  - pods: {old0: {gpu: 8, runs: b0}, old1: {gpu: 8, runs: b1}, old2: {gpu: 8, runs: b2}, x: {gpu: 8, kueue.x-k8s.io/podset-required-topology: rack, berth.dev/workload: x, berth.dev/workload-role: leader, berth.dev/workload-minimum: leader=1, berth.dev/workload-followers: 2x8}}
  - await: x
  - announce: {proposed: ""}
  - wait: 6m
  - announce: {proposed: ""}
  - pods: {t: {cpu: 1, runs: b0}}
  - delete: t
  - wait: 1m
  - announce: {proposed: ""}
  - wait: 1m
  - announce: {proposed: ""}
  - plan: {x: PENDING}

A released gang that starts again at once gets its full time:
  - nodes: *racks
  - pods: {w*2: *worker}
  - await: w*2
  - announce: {w0: a0, w1: a1}
  - review: {}
  - announce: {}
  - start: w*2
  - wait: 1h
  - announce: {}
  - delete: w1
  - apply: {deletedNodes: [a1]}
  - pods: {again: *worker}
  - await: again
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: w*1}
  - review: {}
  - delete: w0
  - pods: {other: *worker}
  - await: other
  - announce: {again: b0, other: b1}
  - review: {}
  - announce: {}
  - start: again
  - wait: 1s
  - announce: {evicted: ""}
  - {allocate: other, node: b1}

A leader evicts nobody in a rack where its workers could not:
  - nodes: *uneven
  - pods:
      low: {gpu: 8, runs: b0}
      high0: {gpu: 8, runs: b1, priority: 1000}
      high1: {gpu: 8, runs: b2, priority: 1000}
      x: *urgent
  - plan: {x: PENDING, evicted: ""}

A leader leaves a free node for a rack that it can clear:
  - nodes: {a0: *a, a1: *a, a2: *a, b0: *b, b1: *b, b2: *b}
  - pods:
      high: {gpu: 8, runs: a0, priority: 1000}
      low0: {gpu: 8, runs: b0}
      low1: {gpu: 8, runs: b1}
      low2: {gpu: 8, runs: b2}
      x: *urgent
  - plan: {x: b0, evicted: low*1}

The cards that a leader's workers are promised are freed in its rack:
  - nodes: *uneven
  - pods:
      low0: {gpu: 8, runs: a0}
      low1: {gpu: 8, runs: a1}
      mid0: {gpu: 8, runs: b0, priority: 1}
      mid1: {gpu: 8, runs: b1, priority: 1}
      mid2: {gpu: 8, runs: b2, priority: 1}
      x: {<<: *urgent, berth.dev/workload-resources: nvidia.com/gpu=24}
  - plan: {evicted: mid*3}

A leader takes a rack whose taints its workers tolerate:
  - nodes:
      a0: &reserved {plain: 8, labels: {rack: a}, spec: {taints: [{key: team, value: a, effect: NoSchedule}]}}
      a1: *reserved
      cpu-a: {cards: 0, labels: {rack: a}}
      b0: &shared {plain: 8, labels: {rack: b}, spec: {taints: [{key: team, value: b, effect: NoSchedule}, {key: nvidia.com/gpu, effect: NoSchedule}]}}
      b1: *shared
      b2: *shared
      cpu-b: {cards: 0, labels: {rack: b}}
  - admit: {cpu: 1, leaderworkerset.sigs.k8s.io/exclusive-topology: rack, labels: *lws}
    of:
      metadata: {annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}
      spec:
        leaderWorkerTemplate:
          size: 3
          leaderTemplate: {spec: {containers: [{name: a}]}}
          workerTemplate:
            spec:
              tolerations: [{key: team, value: b}]
              containers: [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]
    creates: x
    berth.dev/workload-tolerations: "nvidia.com/gpu:NoSchedule,team=b:"
  - plan: {x: cpu-b}

A rack gang is not released while its victim leaves:
  - nodes: {a0: *a, a1: *a, a2: *a}
  - pods: {low: {gpu: 8, runs: a2}, w*2: &above {gpu: 8, gang: w, size: 2, priority: 5, kueue.x-k8s.io/podset-required-topology: rack}}
  - await: w*2
  - announce: {w0: a0, w1: a1}
  - review: {}
  - announce: {}
  - start: w*2
  - wait: 1h
  - announce: {evicted: ""}
  - delete: w1
  - apply: {deletedNodes: [a1]}
  - pods: {again: *above}
  - await: again
  - announce: {again: a2, evicted: low}
  - review: {}
  - update: {low: {metadata: {deletionTimestamp: "1970-01-01T01:10:00Z"}}}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 2m
  - announce: {evicted: ""}
  - wait: 3m
  - announce: {evicted: ""}
