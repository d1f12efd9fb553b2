A pod that asks for a GPU by KAI's annotation waits until it is mended:
  - nodes: {cpu: 0, n1: 1}
  - {pods: {a: &fraction {cpu: 1, metadata: {annotations: {gpu-fraction: "0.5"}}}, b: 1000}, problem: gpu-fraction}
  - plan: {a: INVALID, a reason: "annotations[gpu-fraction]...write the limit nvidia.com/gpumem-percentage", b: n1 gpu0}
  - {pods: {c: {metadata: {annotations: {gpu-memory: "2000"}}}}, problem: "write the limit nvidia.com/gpumem, in MiB"}
  - pods: {a: {cpu: 1}}
  - {filter: a, fits: cpu n1}

The default scheduler does not get such a pod:
  - {admit: *fraction, scheduler: berth}
  - {admit: {<<: *fraction, spec: {schedulerName: kai-scheduler}}, scheduler: ""}
  - {admit: {cpu: 1, metadata: {annotations: {gpu-memory: large}}}, scheduler: ""}

The annotation is only noted on a pod that has a card or a node:
  - nodes: {n1: 1}
  - {pods: {a: {<<: *fraction, gpumem: 1000}}, note: 'a: the annotation "gpu-fraction" has no effect'}
  - pods: {b: {<<: *fraction, runs: n1}}
  - plan: {a: n1 gpu0, problems: ""}

A resource that needs another scheduler's choice of card is not served:
  - nodes: {n1: {has: {aliyun.com/gpu-mem: 16, example.com/fpga: 1}}}
  - {pods: {a: {limits: {aliyun.com/gpu-mem: 4}}}, problem: "limits[aliyun.com/gpu-mem]...write the limit nvidia.com/gpumem"}
  - {pods: {b: {limits: {volcano.sh/gpu-number: 1}}}, problem: write the limit volcano.sh/vgpu-number}
  - pods: {c: {limits: {example.com/fpga: 1}}}
  - plan: {a: INVALID, b: INVALID, c: n1}

A key that has no effect gets a note, and the pod runs:
  - nodes: {n1: 1}
  - {pods: {a: {gpumem: 1000, berth.dev/gang-sise: "2"}}, note: berth.dev/gang-sise...Berth reads...berth.dev/gang-size}
  - {pods: {b: {gpumem: 1000, nvidia.com/use-gpu-type: T4}}, note: "did you mean nvidia.com/use-gputype?"}
  - {pods: {c: {gpumem: 1000, volcano.sh/preemptible: "false"}}, note: "did you mean volcano.sh/preemptable?"}
  - {pods: {d: {gpumem: 1000, labels: {kai.scheduler/queue: ml}}}, note: write the annotation berth.dev/queue}
  - {pods: {e: {gpumem: 1000, labels: {berth.dev/queue: ml}}}, note: write it as an annotation}
  - {pods: {f: {gpu: 1, gpucores: 0, gpumem: 1000, nvidia.com/gpucores: "50"}}, note: write the limit nvidia.com/gpucores}
  - plan: {placed: a b c d e f}
  - {nodes: {n2: {berth.dev/pool: x}}, note: "n2: the annotation"}

Keys that are read, or are not about scheduling, get no note:
  - pods: {a: {gpu: 1, queue: default, nvidia.com/use-gputype: T4, hami.io/bind-phase: x, example.com/queue: x}}
    note: ""

Running pods and those of other schedulers get no note:
  - nodes: {n1: 0}
  - {pods: {a: {cpu: 1, runs: n1, phase: Running, berth.dev/qeue: x}}, note: ""}
  - apply: {schedulerNames: [berth]}
  - {pods: {b: {<<: *fraction, uid: b, spec: {schedulerName: kai-scheduler}}}, note: ""}

A quota key that nothing enforces gets a note:
  - {quotas: {a: {limits.nvidia.com/gpu: 1}}, note: write requests.nvidia.com/gpu}
  - {quotas: {b: {nvidia.com/gpumem: 1000}}, note: limits.nvidia.com/gpumem}
  - quotas: {c: {gpumem: 1000, requests.nvidia.com/gpu: 1, count/pods: 3, gold.storageclass.storage.k8s.io/requests.storage: 1Ti}}
    note: ""
