# Scores are Volcano's, in thousandths.

Each requested resource that has a rule is one term:
  - config: &config
      resourceStrategyFit:
        resourceStrategyFitWeight: 10
        resources:
          nvidia.com/gpu: {type: MostAllocated, weight: 2}
          example.com/*: {type: MostAllocated, weight: 1}
          cpu: {type: LeastAllocated, weight: 1}
  - nodes: &nodes {a: {plain: 8}, b: {plain: 8}}
  - pods: &half_of_a {old: {gpu: 4, cpu: 28, runs: a}}
  - {score: &pod {gpu: 2, cpu: 4, memory: 8Gi}, a: 666667, b: 479167, policy: resource-strategy}
  - {score: {cpu: 4, memory: 8Gi}, a: 500000, b: 937500, a normalized: 1, b normalized: 100}
  - {score: {memory: 8Gi}, a: 0, b: 0}

A pod's type and weights replace the global rules:
  - config: *config
  - nodes: *nodes
  - pods: *half_of_a
  - score:
      <<: *pod
      volcano.sh/resource-strategy-scoring-type: LeastAllocated
      volcano.sh/resource-strategy-weight: '{"nvidia.com/gpu":1}'
    a: 250000
    b: 750000
  - score:
      <<: *pod
      volcano.sh/resource-strategy-scoring-type: MostAllocated
      volcano.sh/resource-strategy-weight: '{"nvidia.com/gpu":3,"cpu":1,"memory":0,"mem*":9}'
    a: 687500
    b: 203125

A type alone takes the global weights and weights alone are ignored:
  - config: *config
  - nodes: *nodes
  - pods: *half_of_a
  - {score: {<<: *pod, volcano.sh/resource-strategy-scoring-type: MostAllocated}, a: 666667, b: 187500}
  - {score: {<<: *pod, volcano.sh/resource-strategy-weight: '{"cpu":1}'}, a: 666667, b: 479167}

A node that the pod does not fit gets no score:
  - config: *config
  - nodes: {busy: {plain: 8}, bare: {}}
  - pods: {old: {gpu: 7, runs: busy}}
  - {score: *pod, busy: unfit, bare: unfit}

A count of shared cards is measured in cards and not in replicas:
  - config: *config
  - nodes: {a: 8, b: 8}
  - pods: {old: {gpu: 4, cpu: 28, runs: a gpu0 gpu1 gpu2 gpu3}}
  - {score: *pod, a: 666667, b: 479167}
  - {score: 8000, a: 562500, b: 62500}

Card memory and cores can have rules:
  - config:
      resourceStrategyFit:
        resources: {nvidia.com/gpumem: {type: MostAllocated}, nvidia.com/gpucores: {weight: 3}}
  - nodes: {n1: 2}
  - {score: {gpumem: 8000, gpucores: 100}, n1: 437500}

An exact name wins, then the longest prefix, and each match is its own term:
  - config:
      resourceStrategyFit:
        resources:
          example.com/*: {type: MostAllocated}
          example.com/fpga*: {type: LeastAllocated, weight: 2}
          example.com/fpga-a: {type: MostAllocated}
  - nodes:
      n1: {has: {example.com/nic: 4, example.com/ssd: 2, example.com/fpga-a: 4, example.com/fpga-b: 4}}
  - {score: {limits: {example.com/fpga-a: 1}}, n1: 250000}
  - {score: {limits: {example.com/fpga-b: 1}}, n1: 750000}
  - {score: {limits: {example.com/nic: 1, example.com/ssd: 1, example.com/fpga-b: 1}}, n1: 562500}

Missing and negative settings take Volcano's defaults:
  - config: {resourceStrategyFit: {resourceStrategyFitWeight: -1}}
  - nodes: {n1: {}}
  - {score: {cpu: 32, memory: 64Gi}, n1: 625000}

The score uses the launch size:
  - config: *config
  - nodes: {n1: {}}
  - {score: {init: [{cpu: 32}], cpu: 1}, n1: 500000}

Pods are steered away from scarce resources:
  - config:
      resourceStrategyFit:
        resourceStrategyFitWeight: 0
        sra:
          enable: true
          resources: nvidia.com/t4, nvidia.com/a10
          weight: 10
          resourceWeight: {nvidia.com/t4: 1, nvidia.com/a10: 3}
  - nodes:
      neither: {}
      t4: {has: {nvidia.com/t4: 2}}
      a10: {has: {nvidia.com/a10: 2}}
      both: {has: {nvidia.com/t4: 2, nvidia.com/a10: 2}}
  - {score: {cpu: 1}, neither: 1000000, t4: 750000, a10: 250000, both: 0}
  - {score: {limits: {nvidia.com/t4: 1}}, neither: unfit, t4: 750000, a10: unfit, both: 0}

Avoidance adds to the score:
  - config: {resourceStrategyFit: {sra: {enable: true, resources: nvidia.com/gpu, weight: 5}}}
  - nodes: {bare: {}, cards: 1}
  - {score: {cpu: 32}, bare: 1000000, cards: 500000}

CPU and memory are kept for idle accelerators:
  - config: &proportional
      resourceStrategyFit:
        proportional:
          enable: true
          resources: nvidia.com/gpu
          resourceProportion: {nvidia.com/gpu.cpu: 4, nvidia.com/gpu.memory: 8}
  - nodes: {n1: {plain: 4, has: {cpu: 20, memory: 40G}}}
  - {filter: {cpu: 4, memory: 8G}, fits: n1}
  - {filter: {cpu: 4001m, memory: 8G}, pending: RESOURCE_KEPT, reason: 4001m cpu, departuresHelp: no}
  - {filter: {cpu: 4, memory: 8Gi}, pending: RESOURCE_KEPT, reason: 8Gi memory}
  - {filter: {gpu: 1, cpu: 19}, fits: n1}

The reserve counts idle cards and holds under any policy:
  - config: {<<: *proportional, nodePolicy: lookahead}
  - nodes: {n1: {cards: 4, has: {cpu: 20, memory: 40G}}}
  - {filter: {cpu: 4}, fits: n1}
  - {filter: {cpu: 5}, pending: RESOURCE_KEPT}
  - allocate: {gpu: 1}
  - {filter: {cpu: 8}, fits: n1}
