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
  - {admit: {gpu: 2}, edits: "0:nvidia.com/gpucores=100"}
  - {admit: {gpu: 2, gpucores: 100}, edits: ""}
  - {admit: {gpumem-percentage: 100}, edits: "0:nvidia.com/gpu=1 0:nvidia.com/gpucores=100"}
  - {admit: {gpu: 1, gpumem-percentage: 50}, edits: ""}
  - {admit: {init: [{cpu: 1}], apps: [{cpu: 1}, {gpucores: 30}]}, edits: "2:nvidia.com/gpu=1"}
  - {admit: {gpu: 1, gpumem: 1, limits: {nvidia.com/priority: 1}}, edits: "0:CUDA_TASK_PRIORITY=1"}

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
