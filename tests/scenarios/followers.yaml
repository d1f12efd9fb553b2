# A leader is placed together with stand-ins for the workers that are created after it.

A driver evicts nobody if its executors could not start:
  - nodes: {n0: {plain: 8}, n1: {plain: 8}, n2: {plain: 8}, n3: {plain: 8}}
  - pods:
      high0: {gpu: 4, runs: n0, priority: 1000}
      high1: {gpu: 4, runs: n1, priority: 1000}
      high2: {gpu: 4, runs: n2, priority: 1000}
      high3: {gpu: 4, runs: n3, priority: 1000}
      low0: {gpu: 4, runs: n0}
      low1: {gpu: 4, runs: n1}
      low2: {gpu: 4, runs: n2}
      low3: {gpu: 4, runs: n3}
  - admit: &driver {cpu: 1, priority: 100, labels: &dl {sparkoperator.k8s.io/app-name: s, spark-role: driver}}
    of: &spark {spec: {driver: {cores: 1}, executor: {instances: 2, gpu: {name: nvidia.com/gpu, quantity: 8}}}}
    creates: x
  - plan: {evicted: ""}

A driver evicts where its executors will go:
  - nodes: {n0: {plain: 8}, n1: {plain: 8}, n2: {plain: 8}, n3: {plain: 8}}
  - pods:
      old0: {gpu: 4, runs: n0, started: -5h}
      old1: {gpu: 4, runs: n1, started: -5h}
      old2: {gpu: 4, runs: n2, started: -5h}
      old3: {gpu: 4, runs: n3, started: -5h}
      young0: {gpu: 4, runs: n0, started: -1h}
      young1: {gpu: 4, runs: n1, started: -1h}
      young2: {gpu: 4, runs: n2, started: -1h}
      young3: {gpu: 4, runs: n3, started: -1h}
  - {admit: *driver, of: *spark, creates: x}
  - plan: {evicted: old*2 young*2}

A leader evicts only in the pool that its workers select:
  - nodes: {a0: &pa {plain: 8, labels: {pool: a}}, a1: *pa, b0: &pb {plain: 8, labels: {pool: b}}, b1: *pb}
  - pods: {mine0: {gpu: 8, runs: a0, started: -5h}, mine1: {gpu: 8, runs: a1, started: -5h}, other0: {gpu: 8, runs: b0, started: -1h}, other1: {gpu: 8, runs: b1, started: -1h}}
  - admit: {gpu: 8, priority: 100, spec: {nodeSelector: {pool: a}}, labels: &lws {leaderworkerset.sigs.k8s.io/name: l, leaderworkerset.sigs.k8s.io/group-index: "0", leaderworkerset.sigs.k8s.io/worker-index: "0"}}
    of: {spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 2, workerTemplate: {spec: {nodeSelector: {pool: a}, containers: &c8 [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}}
    creates: x
  - plan: {evicted: mine*2}

A leader leaves a rack with a failed card:
  - nodes:
      a0: &a {plain: 8, labels: {rack: a}}
      a1: {plain: 7, labels: {rack: a, nvidia.com/gpu.count: "8"}, status: {capacity: {nvidia.com/gpu: 8}}}
      b0: &b {plain: 8, labels: {rack: b}}
      b1: *b
      c0: {plain: 8, labels: {rack: c}}
  - pods: {low0: {gpu: 8, runs: b0}, low1: {gpu: 8, runs: b1}}
  - admit: &xl {gpu: 8, priority: 100, leaderworkerset.sigs.k8s.io/exclusive-topology: rack, labels: *lws}
    of: &x2 {metadata: &xm {annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}, spec: {leaderWorkerTemplate: {size: 2, workerTemplate: &eight {spec: {containers: *c8}}}}}
    creates: x
  - plan: {evicted: low*1}

A leader leaves a rack of MIG slices:
  - nodes:
      a0: *a
      a1: {has: {nvidia.com/gpu: 0, nvidia.com/mig-1g.10gb: 56}, labels: {rack: a, nvidia.com/gpu.count: "8", nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB, nvidia.com/gpu.memory: "81920"}}
      b0: *b
      b1: *b
  - {admit: *xl, of: *x2, creates: x}
  - plan: {x: b0}

A leader leaves a rack that is partly outside its node group:
  - nodes: {a0: {plain: 8, labels: {rack: a, volcano.sh/nodegroup-name: g}}, a1: *a, b0: &g {plain: 8, labels: {rack: b, volcano.sh/nodegroup-name: g}}, b1: *g}
  - queues: {mine: {affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [g]}}}}
  - {admit: {<<: *xl, priority: 0, queue: mine}, of: *x2, creates: x}
  - plan: {x: b0}

Two leaders that preempt do not take one rack:
  - nodes: {a0: *a, a1: *a, a2: *a, a3: *a, b0: *b, b1: *b, b2: *b, b3: *b}
  - pods: {la0: {gpu: 8, runs: a0}, la1: {gpu: 8, runs: a1}, la2: {gpu: 8, runs: a2}, la3: {gpu: 8, runs: a3}, lb0: {gpu: 8, runs: b0}, lb1: {gpu: 8, runs: b1}, lb2: {gpu: 8, runs: b2}, lb3: {gpu: 8, runs: b3}}
  - admit: &kl {gpu: 8, priority: 100, kueue.x-k8s.io/podset-required-topology: rack, labels: *lws}
    of: &k3 {spec: {replicas: 2, startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}, spec: {containers: *c8}}}}}
    creates: x
  - {admit: {<<: *kl, labels: {<<: *lws, leaderworkerset.sigs.k8s.io/group-index: "1"}}, of: *k3, creates: y}
  - plan: {evicted: la*3 lb*3}

A leader reclaims only where its workers can too:
  - nodes: {a0: *a, a1: *a, b0: *b, b1: *b, b2: *b}
  - queues: {mine: {deserved: {nvidia.com/gpu: 24}}, p: {deserved: {nvidia.com/gpu: 16}}, q: {deserved: {nvidia.com/gpu: 0}}}
  - pods: {q0: {gpu: 8, runs: a0, queue: q}, q1: {gpu: 8, runs: a1, queue: q}, p0: {gpu: 8, runs: b0, queue: p}, p1: {gpu: 8, runs: b1, queue: p}, p2: {gpu: 8, runs: b2, queue: p}}
  - admit: {<<: *xl, priority: 0, queue: mine}
    of: &x3 {metadata: *xm, spec: {leaderWorkerTemplate: {size: 3, workerTemplate: *eight}}}
    creates: x
  - plan: {evicted: ""}

Exclusive Jobs evict only in their racks:
  - nodes: {a0: *a, a1: *a, b0: *b, b1: *b, c0: {plain: 8, labels: {rack: c}}, d0: {plain: 8, labels: {rack: d}}}
  - pods: {old0: {gpu: 8, runs: a0, started: -5h}, old1: {gpu: 8, runs: a1, started: -5h}, old2: {gpu: 8, runs: b0, started: -5h}, old3: {gpu: 8, runs: b1, started: -5h}, young0: {gpu: 8, runs: c0, started: -1h}, young1: {gpu: 8, runs: d0, started: -1h}}
  - admit: &js {gpu: 8, priority: 100, alpha.jobset.sigs.k8s.io/exclusive-topology: rack, labels: &jl {jobset.sigs.k8s.io/jobset-name: js, jobset.sigs.k8s.io/replicatedjob-name: node, jobset.sigs.k8s.io/job-key: k}}
    of: &jso {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {replicatedJobs: [{name: node, replicas: 2, template: {spec: {parallelism: 2, template: *eight}}}]}}
    creates: x
  - {admit: {<<: *js, labels: {<<: *jl, jobset.sigs.k8s.io/job-key: m}}, of: *jso, creates: y}
  - plan: {evicted: old*4}

A small leader takes the rack that holds it and its worker:
  - nodes: {a0: *a, a1: *a, b0: *b, b1: *b}
  - pods: {olda: {gpu: 8, runs: a0}, oldb: {gpu: 4, runs: b0}}
  - admit: {<<: *xl, gpu: 1, priority: 0}
    of: {metadata: *xm, spec: {leaderWorkerTemplate: {size: 2, leaderTemplate: {spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 1}}}]}}, workerTemplate: *eight}}}
    creates: x
  - plan: {x: b0}

A leader does not evict more important pods in its rack for a cap:
  - nodes: {a0: *a, b0: *b, b1: *b, b2: *b}
  - queues: {default: {capability: {nvidia.com/gpu: 24}}}
  - pods: {low: {gpu: 8, runs: a0}, mid: {gpu: 8, runs: b2, priority: 50}}
  - {admit: *xl, of: *x2, creates: x}
  - plan: {evicted: low}

A driver evicts nobody that its executors could not:
  - nodes: {n0: {plain: 8}, n1: {plain: 8}}
  - pods: {mid0: {gpu: 8, runs: n0, priority: 50}, mid1: {gpu: 8, runs: n1, priority: 50}}
  - admit: *driver
    of: {spec: {driver: {cores: 1, priorityClassName: high}, executor: {instances: 2, priorityClassName: low, gpu: {name: nvidia.com/gpu, quantity: 8}}}}
    creates: x
  - plan: {evicted: ""}

A leader that preempts leaves the rack of one that waits for its victims:
  - nodes: {a0: *a, a1: *a, a2: *a, a3: *a, b0: *b, b1: *b, b2: *b, b3: *b}
  - pods: {la0: {gpu: 8, runs: a0}, la1: {gpu: 8, runs: a1}, la2: {gpu: 8, runs: a2}, la3: {gpu: 8, runs: a3}, lb0: {gpu: 8, runs: b0}, lb1: {gpu: 8, runs: b1}, lb2: {gpu: 8, runs: b2}, lb3: {gpu: 8, runs: b3}}
  - {admit: *kl, of: *k3, creates: x}
  - await: x
  - announce: {evicted: lb*3}
  - review: {}
  - {admit: {<<: *kl, labels: {<<: *lws, leaderworkerset.sigs.k8s.io/group-index: "1"}}, of: *k3, creates: y}
  - await: y
  - announce: {evicted: la*3}

A leader starts once the victims for its workers have gone:
  - nodes: {a0: *a, a1: *a}
  - pods: {low0: {gpu: 8, runs: a0}, low1: {gpu: 8, runs: a1}}
  - {admit: *xl, of: *x2, creates: x}
  - await: x
  - announce: {evicted: low*2}
  - review: {}
  - delete: low*2
  - announce: {retry: x}
  - start: x
  - {allocate: {gpu: 1}, pending: QUEUE_FULL}

A JobSet with workers of two sizes preempts:
  - nodes: {n0: &plain {plain: 8}, n1: *plain}
  - pods: {l0: {gpu: 8, runs: n0}, l1: {gpu: 8, runs: n1}}
  - admit: &head {cpu: 1, priority: 100, labels: {jobset.sigs.k8s.io/jobset-name: js, jobset.sigs.k8s.io/replicatedjob-name: head}}
    of: {spec: {startupPolicy: {startupPolicyOrder: InOrder}, replicatedJobs: [{name: head, replicas: 1, template: {spec: {template: &none {spec: {containers: [{name: a}]}}}}}, {name: train, replicas: 1, template: {spec: {template: *eight}}}, {name: roll, replicas: 1, template: {spec: {parallelism: 4, template: &one {spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}}]}}
    creates: x
  - plan: {evicted: l*2}

A JobSet with workers of two sizes evicts nobody if they fit:
  - nodes: {n0: *plain, n1: *plain, n2: *plain, n3: *plain, n4: *plain}
  - pods: {l2: {gpu: 8, runs: n2}, l3: {gpu: 8, runs: n3}, l4: {gpu: 8, runs: n4}}
  - admit: {cpu: 1, priority: 100, labels: {jobset.sigs.k8s.io/jobset-name: js, jobset.sigs.k8s.io/replicatedjob-name: head}}
    of: {spec: {startupPolicy: {startupPolicyOrder: InOrder}, replicatedJobs: [{name: head, replicas: 1, template: {spec: {template: {spec: {containers: [{name: a}]}}}}}, {name: train, replicas: 1, template: {spec: {template: *eight}}}, {name: roll, replicas: 1, template: {spec: {parallelism: 4, template: {spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}}]}}
    creates: x
  - plan: {evicted: ""}

Four first pods do not evict for four workers when one follows:
  - nodes: {n0: *plain, n1: *plain, n2: *plain, n3: *plain}
  - pods: {l1: {gpu: 8, runs: n1}, l2: {gpu: 8, runs: n2}, l3: {gpu: 8, runs: n3}}
  - admit: *head
    of: &r {spec: {startupPolicy: {startupPolicyOrder: InOrder}, replicatedJobs: [{name: head, replicas: 1, template: {spec: {parallelism: 4, template: *none}}}, {name: train, replicas: 1, template: {spec: {template: *eight}}}]}}
    creates: x*4
  - plan: {evicted: ""}

A driver evicts in one rack if its executors require one:
  - nodes: {a0: *a, a1: *a, c0: {plain: 8, labels: {rack: c}}, d0: {plain: 8, labels: {rack: d}}}
  - pods: {old0: {gpu: 8, runs: a0, started: -5h}, old1: {gpu: 8, runs: a1, started: -5h}, young0: {gpu: 8, runs: c0, started: -1h}, young1: {gpu: 8, runs: d0, started: -1h}}
  - admit: *driver
    of: {spec: {driver: {cores: 1}, executor: {instances: 2, annotations: {kueue.x-k8s.io/podset-required-topology: rack}, gpu: {name: nvidia.com/gpu, quantity: 8}}}}
    creates: x
  - plan: {evicted: old*2}

Exclusive Jobs of two roles evict only in their racks:
  - nodes: {a0: *a, a1: *a, b0: *b, b1: *b, c0: {plain: 8, labels: {rack: c}}, d0: {plain: 8, labels: {rack: d}}}
  - pods: {old0: {gpu: 8, runs: a0, started: -5h}, old1: {gpu: 8, runs: a1, started: -5h}, old2: {gpu: 8, runs: b0, started: -5h}, old3: {gpu: 8, runs: b1, started: -5h}, young0: {gpu: 8, runs: c0, started: -1h}, young1: {gpu: 8, runs: d0, started: -1h}}
  - admit: &prefill {gpu: 8, priority: 100, alpha.jobset.sigs.k8s.io/exclusive-topology: rack, labels: &prefills {jobset.sigs.k8s.io/jobset-name: js, jobset.sigs.k8s.io/replicatedjob-name: prefill, jobset.sigs.k8s.io/job-key: k}}
    of: &roles {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {replicatedJobs: [{name: prefill, replicas: 1, template: {spec: {parallelism: 2, template: *eight}}}, {name: decode, replicas: 1, template: {spec: {parallelism: 2, template: *eight}}}]}}
    creates: x
  - {admit: {<<: *prefill, labels: {<<: *prefills, jobset.sigs.k8s.io/replicatedjob-name: decode, jobset.sigs.k8s.io/job-key: m}}, of: *roles, creates: y}
  - plan: {evicted: old*4}

A worker that exists gets no stand-in:
  - nodes: {n0: *plain, n1: *plain, n2: *plain}
  - pods: {low: {gpu: 8, runs: n2}}
  - admit: {gpu: 8, priority: 100, labels: *lws}
    of: &ready {spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 2, workerTemplate: *eight}}}
    creates: x
  - {admit: {gpu: 8, priority: 100, labels: {<<: *lws, leaderworkerset.sigs.k8s.io/worker-index: "1"}}, of: *ready, creates: w}
  - plan: {placed: w x, evicted: ""}

A driver leaves to its executors the evictions that its promise does not need:
  - nodes: {n0: *plain, n1: *plain, s0: &small {plain: 4}, s1: *small, s2: *small, s3: *small}
  - pods: {low0: {gpu: 8, runs: n0}, low1: {gpu: 8, runs: n1}}
  - {admit: *driver, of: *spark, creates: x}
  - await: x
  - announce: {retry: x, evicted: ""}
  - start: x
  - {admit: {gpu: 8, priority: 100, labels: {<<: *dl, spark-role: executor}}, of: *spark, creates: e*2}
  - await: e*2
  - announce: {evicted: low*2}

A driver does not preempt for executors that never would:
  - classes: {polite: {value: 100, preemptionPolicy: Never}}
  - nodes: {n0: *plain, n1: *plain}
  - pods: {l0: {gpu: 8, runs: n0}, l1: {gpu: 8, runs: n1}}
  - admit: *driver
    of: {spec: {driver: {cores: 1, priorityClassName: high}, executor: {instances: 2, priorityClassName: polite, gpu: {name: nvidia.com/gpu, quantity: 8}}}}
    creates: x
  - plan: {evicted: ""}
