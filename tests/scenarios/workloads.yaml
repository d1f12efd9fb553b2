# Gangs that are read from the objects that operators make pods of. The labels are each operator's own.

A pod of an operator names the workload to fetch:
  - admit: {gpu: 1, labels: &worker {training.kubeflow.org/job-name: pt, training.kubeflow.org/operator-name: pytorchjob-controller, training.kubeflow.org/replica-type: worker}}
    needs: kubeflow.org/v1 pytorchjobs pt
    scheduler: berth
  - admit: {cpu: 1, labels: {jobset.sigs.k8s.io/jobset-name: js, batch.kubernetes.io/job-name: js-a-0}}
    needs: jobset.x-k8s.io/v1alpha2 jobsets js
    scheduler: ""
  - admit: {gpu: 1, metadata: {ownerReferences: [{kind: ReplicaSet, name: web-5f, controller: true}]}}
    needs: apps/v1 replicasets web-5f
  - {admit: {cpu: 1, labels: {batch.kubernetes.io/job-name: j}}, needs: ""}
  - {admit: {gpu: 1, labels: *worker, gang: mine, size: 2}, needs: ""}
  - {admit: {gpu: 1, labels: *worker, spec: {schedulerName: other}}, needs: ""}

A PyTorchJob starts whole, with its master that has no card:
  - nodes: {n1: {plain: 1}}
  - admit: {cpu: 1, labels: &master {<<: *worker, training.kubeflow.org/replica-type: master}}
    of: &pytorch
      spec:
        pytorchReplicaSpecs: &roles
          Master: {template: &cpu {spec: {containers: [{name: a, resources: {limits: {cpu: 1}}}]}}}
          Worker: {replicas: 2, template: &gpu {spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
    creates: master
    scheduler: berth
    berth.dev/workload: pytorchjob/pt
    berth.dev/workload-role: master
    berth.dev/workload-minimum: master=1,worker=2
    berth.dev/workload-resources: ""
  - plan: {placed: ""}
  - {admit: {gpu: 1, labels: *worker}, of: *pytorch, creates: w*2}
  - await: master w*2
  - announce: {proposed: ""}
  - nodes: {n2: {plain: 1}}
  - announce: {proposed: master w*2}

A workload with no cards is left alone, and so is one that opts out:
  - admit: {cpu: 1, labels: *master}
    of: {spec: {pytorchReplicaSpecs: {Master: {template: *cpu}, Worker: {template: *cpu}}}}
    scheduler: ""
    berth.dev/workload: ""
  - admit: {gpu: 1, labels: *worker}
    of: {<<: *pytorch, metadata: {annotations: {berth.dev/auto-gang: "false"}}}
    scheduler: berth
    berth.dev/workload: ""

The gang does not wait for pods that will not join it:
  - admit: {gpu: 1, labels: *worker}
    of: {spec: {pytorchReplicaSpecs: {<<: *roles, Master: {template: {spec: {schedulerName: other}}}}}}
    berth.dev/workload-minimum: worker=2
  - admit: {gpu: 1, labels: *worker}
    of: {spec: {pytorchReplicaSpecs: {<<: *roles, Master: {template: {metadata: {annotations: {berth.dev/gang: g}}}}}}}
    berth.dev/workload-minimum: worker=2
  - admit: {gpu: 1, labels: *worker}
    of: {spec: {pytorchReplicaSpecs: {<<: *roles, Master: {template: {metadata: {labels: {hami.io/webhook: ignore}}}}}}}
    berth.dev/workload-minimum: worker=2

A master for nodes outside the pool stays with its own scheduler:
  - apply: {nodes: [{metadata: {name: cpus, labels: {kind: cpu}}, outsidePool: true}]}
  - nodes: {n1: {plain: 2}}
  - admit: {cpu: 1, labels: *master, spec: {nodeSelector: {kind: cpu}}}
    of: &split {spec: {pytorchReplicaSpecs: {<<: *roles, Master: {template: {spec: {nodeSelector: {kind: cpu}}}}}}}
    scheduler: ""
    berth.dev/workload: ""
  - {admit: {gpu: 1, labels: *worker}, of: *split, berth.dev/workload-minimum: worker=2}

A job that started without a gang can replace a pod:
  - nodes: {n1: {plain: 2}}
  - pods: {master: {cpu: 1, labels: *master, runs: n1}, old: {gpu: 1, labels: *worker, runs: n1}}
  - {admit: {gpu: 1, labels: *worker}, of: *pytorch, creates: new, berth.dev/workload-minimum: worker=1}
  - plan: {placed: new}

A replacement waits only for its own role, as others may have finished and been deleted:
  - nodes: {n1: {plain: 2}}
  - {admit: {cpu: 1, labels: *master}, of: *pytorch, creates: master}
  - {admit: {gpu: 1, labels: *worker}, of: *pytorch, creates: w*2}
  - await: master w*2
  - announce: {proposed: master w*2}
  - review: {}
  - announce: {retry: master w0 w1}
  - start: master w*2
  - delete: master w1
  - {admit: {gpu: 1, labels: *worker}, of: *pytorch, creates: new, berth.dev/workload-minimum: worker=2}
  - plan: {placed: new}

A workload that has shrunk can replace a pod:
  - nodes: {n1: {plain: 2}}
  - pods:
      old: {gpu: 1, runs: n1, berth.dev/workload: a/b, berth.dev/workload-role: w, berth.dev/workload-minimum: w=8}
      new: {gpu: 1, berth.dev/workload: a/b, berth.dev/workload-role: w, berth.dev/workload-minimum: w=2}
  - plan: {placed: new}

An elastic job needs only its minimum:
  - admit: {gpu: 1, labels: *worker}
    of: {spec: {elasticPolicy: {minReplicas: 1}, pytorchReplicaSpecs: *roles}}
    berth.dev/workload-minimum: master=1,worker=1
  - admit: {gpu: 1, labels: *worker}
    of: {spec: {runPolicy: {schedulingPolicy: {minAvailable: 2}}, pytorchReplicaSpecs: *roles}}
    berth.dev/workload-minimum: master=1,worker=1

Members share the queue that one of them or the workload names:
  - admit: {cpu: 1, labels: *master}
    of: {<<: *pytorch, metadata: {annotations: {berth.dev/queue: ml}}}
    berth.dev/queue: ml
  - admit: {cpu: 1, labels: *master}
    of: {spec: {pytorchReplicaSpecs: {<<: *roles, Worker: {template: {<<: *gpu, metadata: {annotations: {berth.dev/queue: ads}}}}}}}
    berth.dev/queue: ads

A PodGroup that a pod gains later wins:
  - nodes: {n1: {plain: 1}}
  - groups: {g: {minMember: 1}}
  - pods: {a: {gpu: 1, group: g, berth.dev/workload: a/b, berth.dev/workload-minimum: w=2}}
  - plan: {placed: a}

A launcher that waits for its workers is not in their minimum:
  - admit: {gpu: 1, labels: &mpi {training.kubeflow.org/job-name: m, training.kubeflow.org/operator-name: mpi-operator, training.kubeflow.org/job-role: worker}}
    of: {spec: {mpiReplicaSpecs: &ranks {Launcher: {template: *cpu}, Worker: {replicas: 2, template: *gpu}}}}
    berth.dev/workload-minimum: launcher=1,worker=2
  - admit: {gpu: 1, labels: *mpi}
    of: &patient {spec: {launcherCreationPolicy: WaitForWorkersReady, mpiReplicaSpecs: *ranks}}
    berth.dev/workload-minimum: worker=2
    berth.dev/workload-resources: ""
  - admit: {cpu: 1, labels: {<<: *mpi, training.kubeflow.org/job-role: launcher, batch.kubernetes.io/job-name: m-launcher}}
    of: *patient
    scheduler: berth
    berth.dev/workload: mpijob/m
    berth.dev/workload-minimum: launcher=1

Each replica of a LeaderWorkerSet is a gang:
  - admit: {gpu: 1, labels: &follower {leaderworkerset.sigs.k8s.io/name: l, leaderworkerset.sigs.k8s.io/group-index: "0"}}
    of: &lws {spec: {replicas: 2, leaderWorkerTemplate: &group {size: 3, workerTemplate: *gpu}}}
    berth.dev/workload: leaderworkerset/l/0
    berth.dev/workload-role: worker
    berth.dev/workload-minimum: leader=1,worker=2
  - admit: {gpu: 1, labels: &second {<<: &leader {<<: *follower, leaderworkerset.sigs.k8s.io/worker-index: "0"}, leaderworkerset.sigs.k8s.io/group-index: "1"}}
    of: *lws
    berth.dev/workload: leaderworkerset/l/1
    berth.dev/workload-role: leader
  - admit: {gpu: 1, labels: {leaderworkerset.sigs.k8s.io/name: l, leaderworkerset.sigs.k8s.io/worker-index: "0"}}
    needs: ""

Leaders that start first do not take the cards of each other's workers:
  - nodes: {n1: {plain: 4}}
  - admit: {gpu: 1, labels: *leader}
    of: &staged {spec: {replicas: 2, startupPolicy: LeaderReady, leaderWorkerTemplate: *group}}
    creates: first
    berth.dev/workload-minimum: leader=1
    berth.dev/workload-resources: nvidia.com/gpu=3
  - {admit: {gpu: 1, labels: *second}, of: *staged, creates: second}
  - await: first second
  - announce: {evicted: ""}
  - {allocate: second, pending: QUEUE_FULL}
  - start: first
  - {allocate: second, pending: QUEUE_FULL}
  - {admit: {gpu: 1, labels: *follower}, of: *staged, creates: w*2, berth.dev/workload-minimum: worker=2}
  - plan: {placed: w*2}

A promise ends with the pod that carries it:
  - nodes: {n1: {plain: 3}}
  - pods:
      leader: {gpu: 1, runs: n1, berth.dev/admitted-queue: default, berth.dev/workload: a/b, berth.dev/workload-resources: nvidia.com/gpu=3}
      other: {gpu: 1}
  - plan: {placed: ""}
  - restart: {}
  - plan: {placed: ""}
  - delete: leader
  - plan: {placed: other}

A Ray cluster needs its replicas, or its minimum if it scales itself:
  - admit: {cpu: 1, labels: &head {ray.io/cluster: r, ray.io/node-type: head, ray.io/group: headgroup}}
    of:
      spec: &ray
        headGroupSpec: {template: *cpu}
        workerGroupSpecs:
          - {groupName: big, replicas: 9, minReplicas: 1, maxReplicas: 3, numOfHosts: 2, template: *gpu}
          - {groupName: small, replicas: 2, template: *cpu}
          - {groupName: paused, replicas: 2, suspend: true, template: *gpu}
    scheduler: berth
    berth.dev/workload-minimum: big=6,head=1,small=2
  - admit: {cpu: 1, labels: {ray.io/cluster: r, ray.io/node-type: worker, ray.io/group: small}}
    of: {spec: {<<: *ray, enableInTreeAutoscaling: true}}
    berth.dev/workload-minimum: big=2,head=1,small=0
  - admit: {cpu: 1, labels: {<<: *head, ray.io/node-type: redis-cleanup}}
    of: {spec: *ray}
    berth.dev/workload: ""

A Spark driver starts alone, with the cards of its executors promised:
  - admit: {cpu: 1, labels: &driver {sparkoperator.k8s.io/app-name: s, spark-role: driver}}
    of: {spec: &spark {driver: {cores: 1}, executor: {instances: 4, gpu: {name: nvidia.com/gpu, quantity: 2}}}}
    scheduler: berth
    berth.dev/workload-minimum: driver=1
    berth.dev/workload-resources: nvidia.com/gpu=8
  - {admit: {gpu: 2, labels: &executor {<<: *driver, spark-role: executor}}, of: {spec: *spark}, berth.dev/workload-minimum: executor=4}
  - admit: {gpu: 2, labels: *executor}
    of: {spec: {<<: *spark, dynamicAllocation: {enabled: true, minExecutors: 1}}}
    berth.dev/workload-minimum: executor=1
  - admit: {cpu: 1, labels: *driver}
    of: {spec: {<<: *spark, sparkConf: {spark.dynamicAllocation.enabled: "true"}}}
    berth.dev/workload-resources: ""

The Jobs of a JobSet start together, unless they wait for each other:
  - admit: {gpu: 1, labels: &node {jobset.sigs.k8s.io/jobset-name: js, jobset.sigs.k8s.io/replicatedjob-name: node}}
    of:
      spec:
        replicatedJobs: &jobs
          - &setup {name: setup, template: {spec: {template: *cpu}}}
          - &nodes {name: node, replicas: 2, template: {spec: {parallelism: 4, completions: 3, template: *gpu}}}
    berth.dev/workload-minimum: node=6,setup=1
  - admit: {cpu: 1, labels: &initializer {<<: *node, jobset.sigs.k8s.io/replicatedjob-name: setup}}
    of: {spec: {startupPolicy: {startupPolicyOrder: InOrder}, replicatedJobs: *jobs}}
    berth.dev/workload-minimum: setup=1
    berth.dev/workload-resources: nvidia.com/gpu=6
  - admit: {cpu: 1, labels: *initializer}
    of: &pipeline {spec: {replicatedJobs: [*setup, {<<: *nodes, dependsOn: [{name: setup, status: Complete}]}]}}
    berth.dev/workload: jobset/js
    berth.dev/workload-minimum: setup=1
    berth.dev/workload-resources: ""
  - {admit: {gpu: 1, labels: *node}, of: *pipeline, berth.dev/workload: jobset/js/node, berth.dev/workload-minimum: node=6}

Under exclusive placement only each Job's first pod is waited for:
  - admit: {gpu: 1, labels: *node}
    of: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {replicatedJobs: [*nodes]}}
    berth.dev/workload-minimum: node=2
    berth.dev/workload-resources: nvidia.com/gpu=6

A plain Job is a gang only if it asks to be:
  - {admit: &pod {gpu: 1, labels: {batch.kubernetes.io/job-name: j}}, of: {spec: &job {parallelism: 3, template: *gpu}}, berth.dev/workload: ""}
  - {admit: *pod, of: {metadata: {annotations: {berth.dev/auto-gang: "true"}}, spec: *job}, berth.dev/workload-minimum: pods=3}
  - admit: *pod
    of: {metadata: {annotations: {scheduling.volcano.sh/group-min-member: "2"}}, spec: *job}
    berth.dev/workload-minimum: pods=2
  - admit: *pod
    of: {spec: {<<: *job, completions: 4, template: {<<: *gpu, metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}}}, status: {succeeded: 2}}
    berth.dev/workload-minimum: pods=2
  - admit: *pod
    of: {spec: {<<: *job, template: {<<: *gpu, metadata: {annotations: {kueue.x-k8s.io/podset-preferred-topology: rack}}}}}
    berth.dev/workload-minimum: pods=0

A StatefulSet that creates its pods in order starts with one:
  - admit: {gpu: 1, metadata: {ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}}
    of: {metadata: {annotations: {berth.dev/auto-gang: "true"}}, spec: {replicas: 3, template: *gpu}}
    berth.dev/workload-minimum: pods=1
    berth.dev/workload-resources: nvidia.com/gpu=3

A malformed workload is named, and its pod is admitted alone:
  - admit: {gpu: 1, labels: *worker}
    of: {spec: {pytorchReplicaSpecs: {Worker: {replicas: many, template: *gpu}}}}
    warning: 'PyTorchJob default/pt: spec.pytorchReplicaSpecs.Worker.replicas: "many" is not a count'
    scheduler: berth
    berth.dev/workload: ""
  - admit: {gpu: 1, labels: *worker}
    of: {<<: *pytorch, metadata: {annotations: {berth.dev/auto-gang: maybe}}}
    warning: berth.dev/auto-gang...write true or false
  - pods: {a: {gpu: 1, berth.dev/workload: a/b, berth.dev/workload-minimum: w=x}}
    problem: workload-minimum...is not as Berth writes it

The configuration adds a kind, or turns one off:
  - config:
      workloadKinds:
        - {apiVersion: example.com/v1, kind: Sweep, podSets: [{role: "'trial'", replicas: "times(.rows, .columns)"}]}
        - {apiVersion: kubeflow.org/v1, kind: PyTorchJob}
  - {admit: &trial {gpu: 1, metadata: {ownerReferences: [{kind: Sweep, name: s, controller: true}]}}, needs: example.com/v1 sweeps s}
  - {admit: *trial, of: {spec: {rows: 2, columns: 3, template: *gpu}}, berth.dev/workload-minimum: trial=6}
  - {admit: {gpu: 1, labels: *worker}, needs: ""}

A malformed kind is refused:
  - {config: {workloadKinds: [{kind: Sweep}]}, error: "workloadKinds[0]: apiVersion"}
  - {config: {workloadKinds: [{apiVersion: a/v1, kind: A, gangs: "sum(1, 2)"}]}, error: no function "sum"}
  - {config: {workloadKinds: [{apiVersion: a/v1, kind: A, podSets: [{replicas: "min(.a, 1"}]}]}, error: add the missing )}
  - {config: {workloadKinds: [{apiVersion: a/v1, kind: A, podSets: [{each: spec..a}]}]}, error: is malformed}

Koordinator's annotations and older coscheduling's labels name a gang:
  - nodes: {n1: {plain: 1}}
  - pods:
      a*2: {gpu: 1, gang.scheduling.koordinator.sh/name: a, gang.scheduling.koordinator.sh/min-available: 2}
      b*2: {gpu: 1, labels: {pod-group.scheduling.sigs.k8s.io/name: b, pod-group.scheduling.sigs.k8s.io/min-available: "2"}}
      c*2: {gpu: 1, labels: {pod-group.scheduling.sigs.k8s.io: c}}
  - groups: {c: {apiVersion: scheduling.sigs.k8s.io/v1alpha1, spec: {minMember: 2}}}
  - plan: {placed: ""}
  - nodes: {n1: {plain: 6}}
  - plan: {placed: a*2 b*2 c*2}
  - pods: {d: {gpu: 1, labels: {pod-group.scheduling.sigs.k8s.io/name: d, pod-group.scheduling.sigs.k8s.io/min-available: x}}}
    problem: metadata.labels[pod-group.scheduling.sigs.k8s.io/min-available]

Kubernetes' own PodGroup gives a minimum and a domain, and gets a condition that stays true:
  - nodes: {a1: {plain: 1, zone: a}, b1: {plain: 1, zone: b}}
  - groups:
      g:
        apiVersion: scheduling.k8s.io/v1beta1
        spec: {schedulingPolicy: {gang: {minCount: 2}}, schedulingConstraints: {topology: [{key: zone}]}}
  - pods: {p*2: {gpu: 1, spec: {schedulingGroup: {podGroupName: g}}}}
  - await: p*2
  - announce: {proposed: "", g phase: "", g cause: Unschedulable, g reason: "PodGroupInitiallyScheduled: ...needs room for 2"}
  - nodes: {b2: {plain: 1, zone: b}}
  - plan: {p nodes: b1 b2}
  - announce: {proposed: p*2}
  - review: {}
  - announce: {}
  - start: p*2
  - announce: {g cause: Scheduled}
  - groups:
      g:
        apiVersion: scheduling.k8s.io/v1beta1
        spec: {schedulingPolicy: {gang: {minCount: 3}}}
        status: {conditions: [{type: PodGroupInitiallyScheduled, status: "True"}]}
  - wait: 1m
  - announce: {updated: ""}

Kubernetes' own PodGroup gets no status if its pods are another scheduler's:
  - apply: {schedulerNames: [berth]}
  - groups: {g: {apiVersion: scheduling.k8s.io/v1beta1, spec: {schedulingPolicy: {gang: {minCount: 2}}}}}
  - pods: {p*2: {gpu: 1, spec: {schedulerName: other, schedulingGroup: {podGroupName: g}}}}
  - announce: {updated: ""}

Members go where Kueue has put them, once it has opened every gate:
  - nodes: {a1: {plain: 1, zone: a}, b1: {plain: 1, zone: b}}
  - pods:
      master: &placed {gpu: 1, gang: g, size: 2, kueue.x-k8s.io/podset-required-topology: zone, kueue.x-k8s.io/workload: w, spec: {nodeSelector: {zone: a}}}
      worker: {<<: *placed, spec: {schedulingGates: [{name: kueue.x-k8s.io/topology}]}}
  - plan: {placed: ""}
  - pods: {worker: {<<: *placed, spec: {nodeSelector: {zone: b}}}}
  - plan: {master nodes: a1, worker nodes: b1}

A gang stops waiting for members that its operator will not make:
  - nodes: {n1: {plain: 8}}
  - admit: &last {name: last, gpu: 1, labels: {jobset.sigs.k8s.io/jobset-name: js, jobset.sigs.k8s.io/replicatedjob-name: node}, metadata: {creationTimestamp: "1970-01-01T00:00:00Z"}}
    of: &five {spec: {replicatedJobs: [{name: node, template: {spec: {parallelism: 4, completions: 5, template: *gpu}}}]}}
    creates: last
  - wait: 4m
  - {admit: *last, of: *five, berth.dev/workload-minimum: node=4}
  - wait: 2m
  - {admit: *last, of: *five, berth.dev/workload-minimum: node=1}
  - {admit: {<<: *last, name: new}, of: *five, berth.dev/workload-minimum: node=4}

A driver starts if the cluster must grow for its executors:
  - nodes: {cpus: {}}
  - admit: {cpu: 1, labels: {sparkoperator.k8s.io/app-name: s, spark-role: driver}}
    of: {spec: {driver: {cores: 1}, executor: {instances: 2, gpu: {name: nvidia.com/gpu, quantity: 1}}}}
    creates: driver
  - plan: {placed: driver}

A workload has the priority of its members with cards:
  - nodes: {n1: {plain: 2}}
  - {admit: {cpu: 1, labels: *master}, of: *pytorch, creates: master}
  - {admit: {gpu: 1, priority: 1000, labels: *worker}, of: *pytorch, creates: w*2}
  - pods: {low: {gpu: 1, runs: n1, priority: 10}}
  - plan: {placed: master w*2, evicted: low}

A member beyond the minimum of a workload preempts:
  - nodes: {n1: {plain: 2}}
  - pods:
      low: {gpu: 1, runs: n1}
      first: &elastic {gpu: 1, priority: 9, berth.dev/workload: x, berth.dev/workload-role: w, berth.dev/workload-minimum: w=1}
  - start: first
  - pods: {second: *elastic}
  - plan: {placed: second, evicted: low}

A role in another queue stays out of the gang:
  - admit: {gpu: 1, queue: gpus, labels: *worker}
    of:
      spec:
        pytorchReplicaSpecs:
          Master: {template: {<<: *cpu, metadata: {annotations: {berth.dev/queue: cpus}}}}
          Worker: {template: {<<: *gpu, metadata: {annotations: {berth.dev/queue: gpus}}}}
    berth.dev/workload-minimum: worker=1

A master for nodes that are yet to come stays with its own scheduler:
  - nodes: {n1: {plain: 2}}
  - admit: {cpu: 1, labels: *master, spec: {nodeSelector: {kind: cpu}}}
    of: {spec: {pytorchReplicaSpecs: {<<: *roles, Master: {template: {spec: {nodeSelector: {kind: cpu}}}}}}}
    scheduler: ""

A promise that no queue has admitted holds nobody back:
  - nodes: {n1: {plain: 8}}
  - pods:
      tiny: {cpu: 1, runs: n1, berth.dev/workload: x, berth.dev/workload-resources: nvidia.com/gpu=8}
      other: {gpu: 1}
  - plan: {placed: other}

A master that the pool's taints keep out stays with its own scheduler:
  - nodes: {cpus: {outsidePool: true}}
  - apply: {nodes: [{metadata: {name: gpu}, spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}, status: {allocatable: {cpu: "32", nvidia.com/gpu: "2"}}}]}
  - {admit: {cpu: 1, labels: *master}, of: *pytorch, scheduler: ""}

A worker whose slices are outside the pool stays with its own scheduler:
  - nodes: {n1: 1, outside: {outsidePool: true}}
  - admit: {limits: &slice {nvidia.com/mig-1g.10gb: 1}, labels: *worker}
    of: {spec: {pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: {containers: [{name: a, resources: {limits: *slice}}]}}}}}}
    scheduler: ""

A gang waits for the replacement of a member that is leaving:
  - nodes: {n1: {plain: 1}}
  - admit: &old {gpu: 1, labels: *worker, metadata: {creationTimestamp: "1970-01-01T00:00:00Z"}}
    of: &two {spec: {pytorchReplicaSpecs: {Worker: {replicas: 2, template: *gpu}}}}
    creates: waiting
  - wait: 6m
  - pods:
      leaving: {gpu: 1, runs: n1, berth.dev/workload: pytorchjob/pt, berth.dev/workload-role: worker, berth.dev/workload-minimum: worker=2, metadata: {deletionTimestamp: "1970-01-01T00:07:00Z"}}
  - {admit: {<<: *old, name: waiting}, of: *two, berth.dev/workload-minimum: worker=2}
  - wait: 7m
  - {admit: {<<: *old, name: waiting}, of: *two, berth.dev/workload-minimum: worker=1}

A promise follows the size of the cluster:
  - nodes: {n1: {plain: 2}}
  - pods:
      first: &promising {gpu: 1, berth.dev/workload: x, berth.dev/workload-role: leader, berth.dev/workload-minimum: leader=1, berth.dev/workload-resources: nvidia.com/gpu=4}
      second: {<<: *promising, berth.dev/workload: y}
  - nodes: {n2: {plain: 2}}
  - plan: {placed: first}
  - apply: {deletedNodes: [n2]}
  - plan: {placed: first second}

A gang waits for the replacement of a member that has just gone:
  - nodes: {n1: {plain: 1}}
  - {admit: *old, of: *two, creates: waiting gone}
  - wait: 6m
  - delete: gone
  - wait: 4m
  - {admit: {<<: *old, name: waiting}, of: *two, berth.dev/workload-minimum: worker=2}
  - wait: 2m
  - {admit: {<<: *old, name: waiting}, of: *two, berth.dev/workload-minimum: worker=1}

A pod past the parallelism of its Job waits for no other:
  - admit: &fourth {gpu: 1, labels: *node, jobset.sigs.k8s.io/replicatedjob-name: node, batch.kubernetes.io/job-completion-index: 3}
    of: &waves {spec: {replicatedJobs: [*setup, {name: node, template: {spec: {parallelism: 4, completions: 5, template: *gpu}}}]}}
    berth.dev/workload-minimum: node=4,setup=1
  - {admit: {<<: *fourth, batch.kubernetes.io/job-completion-index: 4}, of: *waves, berth.dev/workload-minimum: node=0}

Executors wait for no more than Spark keeps pending:
  - admit: {gpu: 2, labels: *executor}
    of: &few {spec: {<<: *spark, sparkConf: {spark.kubernetes.allocation.maxPendingPods: "2"}}}
    berth.dev/workload-minimum: executor=2
  - {admit: {cpu: 1, labels: *driver}, of: *few, berth.dev/workload-resources: nvidia.com/gpu=8}

A replica of a LeaderWorkerSet keeps the size of its own revision:
  - {admit: {gpu: 1, labels: *leader, leaderworkerset.sigs.k8s.io/size: 2}, of: *lws, berth.dev/workload-minimum: "leader=1,worker=1"}

A master does not wait for workers whose slices are outside the pool:
  - nodes: {n1: 1, outside: {outsidePool: true}}
  - admit: {cpu: 1, labels: *master}
    of: {spec: {pytorchReplicaSpecs: {<<: *roles, Worker: &sliced {template: {spec: {containers: [{name: a, resources: {limits: *slice}}]}}}}}}
    scheduler: ""
    berth.dev/workload: ""
  - admit: {gpu: 1, labels: *master}
    of: {spec: {pytorchReplicaSpecs: {Master: {template: *gpu}, Worker: *sliced}}}
    berth.dev/workload-minimum: master=1

Idle cards of another model do not cover a promise:
  - nodes: &mixed
      h0: &h100 {plain: 8, labels: {nvidia.com/gpu.product: NVIDIA-H100}}
      h1: *h100
      l0: &l4 {plain: 8, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
      l1: *l4
  - admit: &pinned0 {gpu: 8, spec: &on-h100 {nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100}}, labels: &group0 {leaderworkerset.sigs.k8s.io/name: l, leaderworkerset.sigs.k8s.io/group-index: "0", leaderworkerset.sigs.k8s.io/worker-index: "0"}}
    of: &pinned
      spec: {replicas: 2, startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 2, workerTemplate: &eight-h100s {spec: {<<: *on-h100, containers: &eight [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
    creates: x
    berth.dev/workload-nodes: nvidia.com/gpu.product=NVIDIA-H100
  - {admit: &pinned1 {<<: *pinned0, labels: {<<: *group0, leaderworkerset.sigs.k8s.io/group-index: "1"}}, of: *pinned, creates: y}
  - plan: {placed: x, held: y}
  - await: x
  - announce: {retry: x}
  - start: x
  - {allocate: {gpu: 8, spec: *on-h100}, pending: QUEUE_FULL}
  - {allocate: {gpu: 8}, node: l0}

A promise counts against a cap on its model:
  - nodes: {<<: *mixed, h2: *h100, h3: *h100}
  - queues: {default: {capability: {model.berth.dev/H100: 16}}}
  - {admit: *pinned0, of: *pinned, creates: x}
  - {admit: *pinned1, of: *pinned, creates: y}
  - plan: {placed: x, held: y}

A leader without cards is promised the model that its workers name:
  - nodes: *mixed
  - pods: {old: {gpu: 8, runs: h0}}
  - admit: {cpu: 1, labels: *group0}
    of: {spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, leaderTemplate: *cpu, workerTemplate: {metadata: {annotations: {berth.dev/device-model: H100}}, spec: {containers: *eight}}}}}
    creates: x
    berth.dev/workload-models: H100
  - admit: {cpu: 1, labels: {<<: *group0, leaderworkerset.sigs.k8s.io/name: m}}
    of: {spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, leaderTemplate: *cpu, workerTemplate: {metadata: {annotations: {nvidia.com/use-gputype: H1}}, spec: {containers: *eight}}}}}
    creates: y
    berth.dev/workload-models: "*H1*"
  - plan: {held: x y}

No model is promised to workers that may take any:
  - nodes: *mixed
  - pods: {old: {gpu: 8, runs: h0}}
  - admit: *pinned0
    of: {spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 2, leaderTemplate: *eight-h100s, workerTemplate: {spec: {containers: *eight}}}}}
    creates: x
  - plan: {placed: x}

The first pod of an exclusive Job waits for enough of its model:
  - nodes: *mixed
  - pods: {old: {gpu: 8, runs: h0}}
  - admit: {gpu: 8, spec: *on-h100, labels: {jobset.sigs.k8s.io/jobset-name: js, jobset.sigs.k8s.io/replicatedjob-name: node}}
    of: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {replicatedJobs: [{name: node, template: {spec: {parallelism: 2, template: *eight-h100s}}}]}}
    creates: x
  - plan: {held: x}

A PodGroup is promised a model that no queue names:
  - nodes: *mixed
  - groups: {g: &sixteen {minMember: 1, minResources: {model.berth.dev/H100: 16}}, k: *sixteen}
  - pods: {x: {gpu: 8, group: g, spec: *on-h100}, y: {gpu: 8, group: k, spec: *on-h100}}
  - plan: {placed: x, held: y}

A leader with no domain is released if its workers find no room:
  - nodes: *mixed
  - {admit: *pinned0, of: *pinned, creates: x}
  - await: x
  - announce: {retry: x}
  - start: x
  - pods: {other: {gpu: 1, runs: h1}}
  - {admit: {<<: *pinned0, labels: {<<: *group0, leaderworkerset.sigs.k8s.io/worker-index: "1"}}, of: *pinned, creates: w}
  - await: w
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: x}

A promise that has been used does not come back when its workload shrinks:
  - nodes: {n1: {plain: 8}}
  - admit: &of-set {gpu: 2, metadata: {creationTimestamp: "1970-01-01T00:00:00Z", ownerReferences: &by-set [{kind: StatefulSet, name: s, controller: true}]}}
    of: &set {metadata: {annotations: {berth.dev/auto-gang: "true"}}, spec: {replicas: 4, template: {spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 2}}}]}}}}
    creates: s0
  - await: s0
  - announce: {retry: s0}
  - start: s0
  - {admit: *of-set, of: *set, creates: s1 s2 s3}
  - start: s1
  - {allocate: {gpu: 1}, pending: QUEUE_FULL}
  - start: s2 s3
  - delete: s2 s3
  - {try: {gpu: 4}, node: n1}
  - wait: 1h
  - restart:
  - pods: {other: {gpu: 4}}
  - start: other
  - {admit: {<<: *of-set, metadata: {creationTimestamp: "1970-01-01T01:00:00Z", ownerReferences: *by-set}}, of: *set, creates: more}
  - await: more
  - announce: {evicted: ""}
  - wait: 10s
  - announce: {evicted: ""}
  - wait: 6m
  - announce: {evicted: ""}

A used promise does not come back after a restart if its pods have no creation times:
  - nodes: {n1: {plain: 8}}
  - pods:
      s0: &undated {gpu: 2, runs: n1, berth.dev/admitted-queue: default, berth.dev/workload: s, berth.dev/workload-role: pod, berth.dev/workload-minimum: pod=1, berth.dev/workload-resources: nvidia.com/gpu=8}
      s1: {<<: *undated, berth.dev/workload-resources: ""}
  - restart:
  - {try: {gpu: 4}, node: n1}

A restart renews the promise of a workload that is still starting:
  - nodes: {n1: {plain: 8}}
  - {admit: *of-set, of: *set, creates: s0}
  - await: s0
  - announce: {retry: s0}
  - start: s0
  - {admit: *of-set, of: *set, creates: s1}
  - start: s1
  - restart:
  - {allocate: {gpu: 1}, pending: QUEUE_FULL}

A malformed selector of later pods is reported:
  - pods: {x: {gpu: 1, berth.dev/workload: x, berth.dev/workload-nodes: "a in"}}
    problem: workload-nodes...is not as Berth writes it
