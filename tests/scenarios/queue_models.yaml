A model key matches whole words, however a node spells them:
  - nodes:
      a10: {plain: 2, labels: {nvidia.com/gpu.product: NVIDIA-A10}}
      a100: {plain: 2, labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}}
      hami: {cards: [{type: NVIDIA A100-PCIE-40GB}]}
  - queues: {q: {capability: {model.berth.dev/a10: 1, model.berth.dev/A100: 2}}}
  - pods: {p*5: {gpu: 1, queue: q}}
  - plan: {placed: p*3, held: p*2}

A share costs its part of the model:
  - nodes: {n1: {cards: [{type: NVIDIA L4}]}, n2: {cards: [{type: NVIDIA A10}]}}
  - queues: {q: {capability: {model.berth.dev/L4: 500m, model.berth.dev/A10: 0}}}
  - pods: {p*3: {gpumem: 4000, queue: q}}
  - plan: {placed: p*2, p0: n1 gpu0, p1: n1 gpu0, held: p*1}

A guarantee of one model is not met by another:
  - nodes: &fleet
      h: {plain: 4, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
      l: {plain: 4, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
  - queues: {train: {guarantee: {resource: {model.berth.dev/H100: 3}}}, apps: {}}
  - pods: {p*2: &h100 {gpu: 1, queue: apps, spec: &on-h100 {nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}}}
  - plan: {placed: p*1, held: p*1, p1 reason: model.berth.dev/H100...3 is guaranteed to other queues}
  - start: p0
  - {allocate: {gpu: 1, queue: apps}, node: l}
  - {allocate: {gpu: 3, queue: train}, node: h}

A queue reclaims its model from one that has no more cards than it deserves:
  - nodes: *fleet
  - queues: &by-model
      train: {deserved: {model.berth.dev/H100: 4}}
      apps: {deserved: {model.berth.dev/L4: 4}}
  - pods: {borrower*4: *h100}
  - start: borrower*4
  - pods: {owed: {gpu: 1, queue: train, spec: *on-h100}}
  - plan: {placed: owed, evicted: borrower*1}

A share of one model evicts nobody from another:
  - nodes: *fleet
  - queues: {train: {deserved: {model.berth.dev/H100: 1, cpu: 1}}, apps: {deserved: {model.berth.dev/L4: 8, cpu: 64}}}
  - pods: {own*4: {gpu: 1, cpu: 1, queue: apps}, borrower*4: {gpu: 1, cpu: 1, queue: train}}
  - start: own*4 borrower*4
  - pods: {any: {gpu: 1, cpu: 1, queue: apps}, pinned: *h100}
  - plan: {placed: "", evicted: ""}

A pod takes the model that its queue deserves, and then borrows:
  - nodes: *fleet
  - queues: *by-model
  - {allocate: {gpu: 1, queue: train}, node: h}
  - {allocate: {gpu: 3, queue: apps}, node: l}
  - {allocate: {gpu: 1, queue: train}, node: h}
  - {allocate: {gpu: 1, queue: apps}, node: l}
  - {allocate: {gpu: 1, queue: apps}, node: h}

A gang takes the model that its queue deserves:
  - nodes: *fleet
  - queues: *by-model
  - pods: {a*2: {gpu: 1, queue: apps, gang: a, size: 2}, t*2: {gpu: 1, queue: train, gang: t, size: 2}}
  - plan: {a nodes: l, t nodes: h}

A pod borrows an idle card before it evicts for its own:
  - nodes: *fleet
  - queues: *by-model
  - pods: {borrower*4: *h100}
  - start: borrower*4
  - pods: {any: {gpu: 1, queue: train}}
  - plan: {any nodes: l, evicted: ""}

A pod that could take any model reclaims the one that it is owed:
  - nodes: *fleet
  - queues: {train: {deserved: {model.berth.dev/H100: 4}}, apps: {deserved: {model.berth.dev/L4: 1}}}
  - pods:
      far*4: {gpu: 1, queue: apps, priority: 5, spec: *on-h100}
      cheap*4: {gpu: 1, queue: apps}
  - start: far*4 cheap*4
  - pods: {any: {gpu: 1, queue: train}}
  - plan: {any nodes: h, evicted: far*1}

Weights divide each model on its own:
  - nodes: *fleet
  - queues: {apps: {}, train: {}}
  - pods: {h*4: *h100, l*4: {gpu: 1, queue: train}}
  - start: h*4 l*4
  - pods: {owed*4: {gpu: 1, queue: train, spec: *on-h100}}
  - plan: {placed: owed*2, evicted: h*2}

A gang reclaims its share of two models at once:
  - nodes: *fleet
  - queues: {apps: {}, train: {}}
  - pods: {old*8: {gpu: 1, queue: apps}}
  - start: old*8
  - pods: {w*4: {gpu: 1, queue: train, gang: w, size: 4}}
  - plan: {placed: w*4, evicted: old*4}

A stated count of all cards still binds the queues that have weights:
  - nodes: *fleet
  - queues: {apps: {}, train: {deserved: {nvidia.com/gpu: 7}}}
  - pods: {old*8: {gpu: 1, queue: apps}}
  - start: old*8
  - pods: {owed*8: {gpu: 1, queue: train}}
  - plan: {placed: owed*7, evicted: old*7}

A queue with a weight gets what a stated count leaves of each model:
  - nodes: *fleet
  - queues: {apps: {deserved: {nvidia.com/gpu: 1}}, train: {}}
  - pods: {old*4: *h100}
  - start: old*4
  - pods: {owed*4: {gpu: 1, queue: train, spec: *on-h100}}
  - plan: {placed: owed*3, evicted: old*3}

Weights divide a parent's limit on all cards:
  - nodes: *fleet
  - queues: {lab: {capability: {nvidia.com/gpu: 4}}, apps: {parent: lab}, train: {parent: lab}}
  - pods: {old*4: *h100}
  - start: old*4
  - pods: {owed*2: {gpu: 1, queue: train, spec: {nodeSelector: {nvidia.com/gpu.product: NVIDIA-L4}}}}
  - plan: {placed: owed*2, evicted: old*2}

Weights divide any other device resource:
  - nodes: {n1: {has: {google.com/tpu: 4}}}
  - queues: {a: {}, b: {}}
  - pods: {a*4: {limits: {google.com/tpu: 1}, queue: a}, b*4: {limits: {google.com/tpu: 1}, queue: b}}
  - plan: {placed: a*2 b*2}

A pod whose nodes are yet to come is not held for the model that is there:
  - nodes: {l: {plain: 4, labels: {nvidia.com/gpu.product: NVIDIA-L4}}}
  - queues: {apps: {capability: {model.berth.dev/L4: 0}}}
  - pods: {p: *h100}
  - plan: {p: PENDING, held: ""}

The status of a queue has only keys that were written:
  - nodes: *fleet
  - queues: {apps: {capability: {model.berth.dev/H100: 2}}}
  - pods: {h: *h100, l: {gpu: 1, queue: apps, spec: {nodeSelector: {nvidia.com/gpu.product: NVIDIA-L4}}}}
  - start: h l
  - announce: {apps uses: model.berth.dev/H100=1 nvidia.com/gpu=2 nvidia.com/gpucores=200 pods=2}

A key that names no model is reported:
  - nodes: *fleet
  - {queues: {bad: {capability: {model.berth.dev/: 1}}}, problem: names no model}
  - queues: {bad: {capability: {model.berth.dev/H10: 1}}}
  - plan: {problems: "queue bad: model.berth.dev/H10...H100 80GB HBM3, L4"}

A limit on Volcano's vGPUs counts vGPUs:
  - nodes: {n1: {volcano.sh/node-vgpu-register: "a,10,16000,T4,true,hami-core:"}}
  - queues: {default: {capability: {volcano.sh/vgpu-number: 2}}}
  - pods: {p*3: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 1000}}}
  - plan: {placed: p*2, held: p*1}
