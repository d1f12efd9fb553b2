A pod with cards is claimed, unless it names another scheduler:
  - {admit: 1000, scheduler: berth, edits: ""}
  - {admit: &default {gpumem: 1000, spec: {schedulerName: default-scheduler}}, scheduler: berth}
  - {admit: *default, keepDefault: yes, scheduler: "", edits: ""}
  - {admit: {gpumem: 1000, spec: {schedulerName: hami-scheduler}}, scheduler: "", edits: "0:nvidia.com/gpu=1"}
  - {admit: {gpu: 1, privileged: true, spec: {schedulerName: other}}, scheduler: "", edits: ""}

A pod without cards is left alone:
  - {admit: {cpu: 1, privileged: true, runs: n1}, scheduler: "", edits: ""}
  - {admit: {gpu: 0}, scheduler: "", edits: ""}

HAMi's defaults are written, and only once:
  - {admit: {apps: [{gpu: 2}, 1000]}, edits: "0:nvidia.com/gpucores=100"}
  - {admit: {apps: [{gpu: 2, gpucores: 100}, 1000]}, edits: ""}
  - {admit: {gpu: 1, gpumem-percentage: 50}, edits: ""}
  - {admit: {init: [{cpu: 1}], apps: [{cpu: 1}, {gpucores: 30}]}, edits: "2:nvidia.com/gpu=1"}
  - {admit: {gpu: 1, gpumem: 1, limits: {nvidia.com/priority: 1}}, edits: "0:CUDA_TASK_PRIORITY=1"}

A pod that could run on a plain node gains nothing that such a node lacks:
  - nodes: {n1: 2}
  - {admit: {gpu: 2}, scheduler: berth, edits: ""}
  - {admit: {gpumem-percentage: 100}, edits: "0:nvidia.com/gpu=1"}
  - {admit: {limits: {huawei.com/Ascend910B3: 2}}, scheduler: berth, edits: ""}
  - {allocate: {gpu: 2}, shares: 16000/100 16000/100}

A count of zero beside an amount of memory is routed, and starts with no card:
  - nodes: {n1: 1}
  - {admit: &none {gpu: 0, gpumem: 3000}, scheduler: berth, edits: ""}
  - {allocate: *none, gets: n1}

A privileged pod gets whole cards, and only where none are shared:
  - nodes: {shared: 8}
  - {admit: &rdma {gpu: 8, privileged: true}, scheduler: berth}
  - {admit: &tuner {init: [{privileged: true}], gpu: 8}, scheduler: berth}
  - {admit: {apps: [{gpu: 8}, {privileged: true}]}, scheduler: berth}
  - {filter: *rdma, pending: CARD_PRIVILEGED, reason: 8 cards are set up for sharing...privileged}
  - nodes: {plain: {plain: 8}}
  - {filter: *rdma, fits: plain}
  - {filter: *tuner, fits: plain}
  - {filter: {cpu: 1, privileged: true}, at: shared, fits: shared}

A pod with whole cards may name its node, unless that needs a grant:
  - nodes: {shared: 1, plain: {plain: 1}, starting: {plain: 10, hami.io/node-handshake: Requesting}}
  - {admit: {gpu: 1, runs: plain}, scheduler: berth, edits: ""}
  - {admit: {gpu: 1, runs: elsewhere}, scheduler: "", edits: ""}
  - {admit: {gpu: 1, runs: shared}, denial: pod has node assigned}
  - {admit: {gpu: 1, runs: starting}, denial: pod has node assigned}
  - {admit: {gpumem: 1000, runs: plain}, denial: pod has node assigned}

A plan gives the same denials:
  - nodes: {shared: 1, plain: {plain: 2}}
  - pods: {part: {gpumem: 1000, privileged: true}}
    problem: privileged
  - pods: {pinned: {gpu: 1, runs: shared, status: {}}, burn: {gpu: 1, runs: plain}, rdma: {gpu: 1, privileged: true}}
  - plan:
      part: INVALID
      part reason: container app0 is privileged
      pinned: INVALID
      pinned reason: pod has node assigned
      placed: rdma

A quota on shared cards denies no pod that plain cards could serve:
  - nodes: {shared: 2}
  - quotas: {q: {gpucores: 100}}
  - {admit: {gpu: 2}, denial: exceeding resource quota}
  - {admit: {gpu: 2, runs: elsewhere}, scheduler: ""}
  - nodes: {plain: {plain: 2}}
  - {admit: {gpu: 2}, scheduler: berth}

HAMi's device configuration adds variables and a runtime class:
  - config:
      hamiDeviceConfig: {nvidia: {overwriteEnv: true, gpuCorePolicy: force, runtimeClassName: nvidia}}
  - admit: {apps: [1000, {cpu: 1}]}
    runtimeClass: nvidia
    edits: 0:GPU_CORE_UTILIZATION_POLICY=force 1:GPU_CORE_UTILIZATION_POLICY=force 1:NVIDIA_VISIBLE_DEVICES=none
  - {admit: {gpu: 1, spec: {runtimeClassName: kata}}, runtimeClass: ""}
  - {admit: {cpu: 1}, runtimeClass: ""}

A default count of zero leaves a pod with no count without cards:
  - config: {hamiDeviceConfig: {nvidia: {defaultGPUNum: 0}}}
  - {admit: {gpumem: 1000}, scheduler: "", edits: ""}

A pod that could never get its share is denied:
  - {admit: {apps: []}, denial: pod has no containers}
  - {admit: {init: [{privileged: true}], apps: [1000]}, denial: container init0 is privileged}
  - {admit: {gpumem: 4000, runs: n1}, denial: pod has node assigned...nodeSelector}
  - {admit: {gpumem-percentage: 101}, denial: 101 is out of range}
  - {admit: {gpumem: 16Gi}, denial: write 16384}

A fault in an annotation can be mended, so the pod is let in:
  - {admit: {gpumem: 1000, hami.io/gpu-scheduler-policy: pack}, scheduler: berth}

A pod over what its quota has left is denied, once the quota is known:
  - nodes: {n1: 1}
  - quotas: {q: {gpumem: 10000}}
  - allocate: 2000
  - {admit: {gpu: 2, gpumem: 6000}, denial: exceeding resource quota...12000...8000 left}
  - {admit: {init: [8000], apps: [4000, 4000]}, scheduler: berth}
  - {admit: {gpumem-percentage: 90}, scheduler: berth}
  - {admit: {namespace: free, gpumem: 12000}, scheduler: berth}
  - snapshot: begin
  - {admit: 12000, scheduler: berth}
