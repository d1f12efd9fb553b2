A malformed node is set aside with the field named and pods go elsewhere:
  - nodes: {a: {hami.io/node-nvidia-register: "GPU-a,10,abc,100,NVIDIA-T4,0,true:"}, b: 1}
    problem: node a...hami.io/node-nvidia-register...devmem...abc
  - {filter: 1000, fits: b}
  - {filter: 1000, at: a, pending: NODE_SET_ASIDE, reason: devmem}
  - {nodes: {a: {has: {memory: lots}}}, problem: allocatable}
  - {filter: {cpu: 1}, at: a, pending: NODE_SET_ASIDE, reason: lots}
  - nodes: {a: 1}
  - {filter: 1000, at: a, fits: a}

Each fault of a node names its field:
  - {nodes: {a: {hami.io/node-nvidia-register: "GPU-a,10,16000:"}}, problem: has 3 fields}
  - {nodes: {a: {hami.io/node-nvidia-register: '[{"id":'}}, problem: not valid JSON}
  - {nodes: {a: {cards: [{devmem: '"abc"'}]}}, problem: device 0...devmem}
  - {nodes: {a: {cards: [{}, {devmem: -1}]}}, problem: device 1...devmem}
  - {nodes: {a: {cards: [{id: x}, {id: x}]}}, problem: listed twice}
  - {nodes: {a: {cards: 1, hami.io/node-nvidia-score: x}}, problem: hami.io/node-nvidia-score}
  - {nodes: {a: {has: {cpu: lots}}}, problem: "status.allocatable[cpu]"}
  - {nodes: {a: {plain: 1025}}, problem: "status.allocatable[nvidia.com/gpu]"}
  - {nodes: {a: {spec: {taints: [{key: k, effect: Never}]}}}, problem: "spec.taints[0].effect"}
  - {apply: {nodes: [{}]}, problem: metadata.name}

Card memory in bytes is invalid, with the number to write:
  - nodes: {n1: 1}
  - pods: {old: {gpu: 1, runs: n1 gpu0}}
  - {pods: {a: {gpu: 1, gpumem: 16Gi}, b: {cpu: 1}}, problem: default/a...nvidia.com/gpumem}
  - plan: {a: INVALID, a reason: write 16384, b: n1}
  - {allocate: a, error: INVALID_ARGUMENT}

A percentage over 100 is out of range:
  - nodes: {n1: 1}
  - {filter: {gpu: 1, gpumem-percentage: 101}, error: gpumem-percentage...101 is out of range}
  - {filter: {gpu: 1, gpumem-percentage: 150}, error: 150 is out of range}
  - {filter: {gpu: 1, gpumem-percentage: 4294967346}, error: 4294967346 is out of range}

A misspelt policy lists the valid names:
  - {filter: {gpu: 1, hami.io/gpu-scheduler-policy: pack}, error: pack...binpack...spread...mutex}
  - {filter: {gpu: 1, hami.io/gpu-scheduler-policy: ","}, error: gpu-scheduler-policy...binpack}
  - {filter: {gpu: 1, hami.io/node-scheduler-policy: Spread}, error: node-scheduler...spread}
  - {config: {cardPolicy: pack}, error: cardPolicy...pack...binpack...spread}
  - {config: {nodePolicy: pack}, error: nodePolicy...pack...binpack...spread}

A bad strategy annotation is invalid, with the remedy:
  - {filter: {volcano.sh/resource-strategy-scoring-type: most}, error: scoring-type...MostAllocated}
  - filter: {volcano.sh/resource-strategy-scoring-type: MostAllocated, volcano.sh/resource-strategy-weight: "{"}
    error: resource-strategy-weight...write weights
  - {filter: {volcano.sh/resource-strategy-weight: '{"cpu":1.5}'}, error: cpu...whole number}
  - {filter: {volcano.sh/resource-strategy-weight: '{"cpu":-1}'}, error: cpu...out of range}

Each fault of a pod names its field:
  - {filter: {apps: [{}, {cpu: -1}]}, error: "spec.containers[1].resources.limits[cpu]"}
  - {filter: {init: [{requests: {memory: 1GB}}]}, error: "spec.initContainers[0].resources.requests[memory]"}
  - {filter: {gpu: 1, requests: {nvidia.com/gpumem: 16Gi}}, error: "requests[nvidia.com/gpumem]"}
  - {filter: {gpu: 0.5}, error: nvidia.com/gpu...whole number}
  - {filter: {gpu: 4294967297}, error: nvidia.com/gpu}
  - {filter: {memory: 1e30}, error: memory...limit}
  - {filter: {apps: []}, error: spec.containers}
  - {filter: {spec: {priorityClassName: gold}}, error: spec.priorityClassName...gold}
  - {filter: {spec: {tolerations: [{key: k, operator: In}]}}, error: "spec.tolerations[0].operator"}
  - {filter: {requires: [matchExpressions: [{key: k, operator: In}]]}, error: "matchExpressions[0].values"}
  - {filter: {gpu: 1, berth.dev/avoid-sharing-with: "team: ml"}, error: avoid-sharing-with...selector}
  - {filter: {gpu: 1, nvidia.com/vgpu-mode: MIG}, error: vgpu-mode}
  - {filter: {gpu: 1, nvidia.com/numa-bind: "yes"}, error: numa-bind...true or false}
  - {filter: {gpu: 1, hami.io/device-scoring-weights: "slot=1,core=1"}, error: scoring-weights}
  - {filter: {gpu: 1, hami.io/device-scoring-weights: "slot=0,core=0,memory=0"}, error: not all 0}

A malformed running pod is still charged:
  - nodes: {n1: 1}
  - pods: {a: {gpumem: 12000, runs: n1 gpu0, hami.io/gpu-scheduler-policy: pack}}
    problem: gpu-scheduler-policy
  - {filter: 4001, pending: CARD_MEMORY_SHORT}

A running pod is charged what can be read of it, and its node stays in use:
  - nodes: {n1: {plain: 2}}
  - {pods: {a: {cpu: lots, memory: 255Gi, gpu: 1, runs: n1}}, problem: default/a...cpu}
  - {filter: {cpu: 1, gpu: 1}, fits: n1}
  - {filter: {memory: 2Gi}, pending: RESOURCE_SHORT}
  - plan: {problems: default/a...lots...node n1 may be fuller}
  - {pods: {a: {requests: {ephemeral-storage: 9Ei}, runs: n1}}, problem: above the limit}
  - {filter: {cpu: 1, gpu: 2}, fits: n1}

A running pod whose cards cannot be read may be on any of them:
  - nodes: {n1: {plain: 2}, n2: 2}
  - {pods: {a: {gpu: some, runs: n1}}, problem: nvidia.com/gpu}
  - {pods: {b: {runs: n2, berth.dev/(unreadable): a key is misspelt}}, problem: misspelt}
  - {filter: {gpu: 1}, pending: CARD_IN_USE CARD_UNACCOUNTED}
  - {filter: {cpu: 1}, fits: n1 n2}

Kubernetes' own resources may be fractions:
  - nodes: {n1: {has: {kubernetes.io/batch-cpu: 1500m}}}
  - {filter: {limits: {kubernetes.io/batch-cpu: 500m}}, fits: n1}

A bound pod's huge limit, or its many requests for nothing, sets no node aside:
  - nodes: {n1: 1}
  - pods:
      vast: {limits: {memory: 2Pi}, requests: {memory: 1Mi}, runs: n1}
      idle:
        runs: n1
        limits: {
          x/0: 0, x/1: 0, x/2: 0, x/3: 0, x/4: 0, x/5: 0, x/6: 0, x/7: 0, x/8: 0, x/9: 0, x/10: 0, x/11: 0, x/12: 0,
          x/13: 0, x/14: 0, x/15: 0, x/16: 0, x/17: 0, x/18: 0, x/19: 0, x/20: 0, x/21: 0, x/22: 0, x/23: 0, x/24: 0,
          x/25: 0, x/26: 0, x/27: 0, x/28: 0, x/29: 0, x/30: 0, x/31: 0, x/32: 0, x/33: 0, x/34: 0, x/35: 0, x/36: 0,
          x/37: 0, x/38: 0, x/39: 0, x/40: 0, x/41: 0, x/42: 0, x/43: 0, x/44: 0, x/45: 0, x/46: 0, x/47: 0, x/48: 0,
          x/49: 0, x/50: 0, x/51: 0, x/52: 0, x/53: 0, x/54: 0, x/55: 0, x/56: 0, x/57: 0, x/58: 0, x/59: 0, x/60: 0,
          x/61: 0, x/62: 0, x/63: 0, x/64: 0, x/65: 0, x/66: 0, x/67: 0, x/68: 0, x/69: 0, x/70: 0, x/71: 0, x/72: 0,
          x/73: 0, x/74: 0, x/75: 0, x/76: 0, x/77: 0, x/78: 0, x/79: 0, x/80: 0, x/81: 0, x/82: 0, x/83: 0, x/84: 0,
          x/85: 0, x/86: 0, x/87: 0, x/88: 0, x/89: 0, x/90: 0, x/91: 0, x/92: 0, x/93: 0, x/94: 0, x/95: 0, x/96: 0,
          x/97: 0, x/98: 0, x/99: 0, x/100: 0, x/101: 0, x/102: 0, x/103: 0, x/104: 0, x/105: 0, x/106: 0, x/107: 0,
          x/108: 0, x/109: 0, x/110: 0, x/111: 0, x/112: 0, x/113: 0, x/114: 0, x/115: 0, x/116: 0, x/117: 0, x/118: 0
          , x/119: 0, x/120: 0, x/121: 0, x/122: 0, x/123: 0, x/124: 0, x/125: 0, x/126: 0, x/127: 0, x/128: 0}
  - {filter: {cpu: 1}, fits: n1}
  - {pods: {b: {limits: {memory: 2Pi}}}, problem: above the limit}

Each fault of the configuration names its key:
  - {config: {nodePolcy: spread}, error: unknown key...nodePolcy}
  - {config: {grantLease: 0s}, error: grantLease}
  - {config: {resourceStrategyFit: {resources: {"*": {}}}}, error: "resources[*]"}
  - {config: {resourceStrategyFit: {resources: {"*/gpu": {}}}}, error: "resources[*/gpu]"}
  - {config: {resourceStrategyFit: {resources: {a/**: {}}}}, error: "resources[a/**]"}
  - {config: {resourceStrategyFit: {resources: {cpu: {type: Most}}}}, error: "resources[cpu].type"}
  - {config: {vendors: [{name: X}]}, error: "vendors[X].countResource"}
  - {config: {vendors: [{name: X, countResource: nvidia.com/gpu}]}, error: already has a meaning}
  - {config: {vendors: [{name: NVIDIA, otherResources: [cpu]}]}, error: otherResources...cpu}
  - {config: {vendors: [{name: NVIDIA, memoryFactor: 0}]}, error: memoryFactor}

A message keeps a user's letters, and cuts between them:
  - {filter: {hami.io/node-scheduler-policy: "紧凑\e"}, error: '"紧凑\x1b" is unknown'}
  - filter: {hami.io/node-scheduler-policy: 紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧紧}
    error: '紧..." is unknown'

A pod may ask for only so many cards over all its containers:
  - filter: {init: [{gpu: 1024}, {gpu: 1024}], apps: [{gpu: 1}]}
    error: 2049 cards in all...at most 2048
