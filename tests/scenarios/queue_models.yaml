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

A gang does not reclaim one model on the strength of its share of two:
  - nodes: *fleet
  - queues: {a: {}, b: {}, z: {reclaimable: false}}
  - pods:
      z*4: {gpu: 1, queue: z, runs: l}
      a*3: {gpu: 1, queue: a, gang: a, size: 3, runs: h}
      b*3: {gpu: 1, queue: b, gang: b, size: 3}
  - plan: {placed: "", evicted: ""}

A gang reclaims of each model what it is owed, though one is cheaper:
  - nodes: *fleet
  - queues:
      owed: {deserved: &halves {model.berth.dev/H100: 2, model.berth.dev/L4: 2}}
      other: {deserved: {nvidia.com/gpu: 0}}
  - pods:
      cheap*4: {gpu: 1, queue: other, runs: h}
      dear*4: {gpu: 1, queue: other, priority: 5, runs: l}
      w*4: {gpu: 1, queue: owed, gang: w, size: 4}
  - plan: &split {placed: w*4, evicted: cheap*2 dear*2}
  - queues: {owed: {deserved: *halves, capability: *halves}}
  - plan: *split

A share of one card evicts one pod, and none from another model:
  - nodes: *fleet
  - queues: {train: {deserved: {model.berth.dev/H100: 1, cpu: 10}}, apps: {deserved: {nvidia.com/gpu: 2}}}
  - pods:
      dear*4: {gpu: 1, queue: apps, priority: 5, runs: h}
      cheap*4: {gpu: 1, queue: apps, runs: l}
      any*4: {gpu: 1, cpu: 1, queue: train}
  - plan: {placed: any*1, evicted: dear*1}

A queue that lists one model only borrows the others:
  - nodes: *fleet
  - queues: {train: {deserved: {model.berth.dev/H100: 4}}, apps: {}}
  - pods: {h*4: {gpu: 1, queue: train, runs: h}, l*4: {gpu: 1, queue: train, runs: l}, owed: {gpu: 1, queue: apps}}
  - plan: {placed: owed, evicted: l*1}

A stated count of cards gives way to a stated model:
  - nodes: *fleet
  - queues: {train: {deserved: {model.berth.dev/H100: 4}}, apps: {deserved: {nvidia.com/gpu: 4}}}
  - {try: {gpu: 1, queue: apps}, node: l}
  - pods: {h*4: {gpu: 1, queue: apps, runs: h}, owed: {gpu: 1, queue: train, spec: *on-h100}}
  - plan: {placed: owed, evicted: h*1}

Guarantees of a model and of all cards add up:
  - nodes: *fleet
  - queues:
      train: {guarantee: {resource: {model.berth.dev/H100: 4}}}
      apps: {guarantee: {resource: {nvidia.com/gpu: 3}}}
      other: {}
  - pods: {p*4: {gpu: 1, queue: other}}
  - plan: {placed: p*1, held: p*3}

A key that names all the models of a pod holds it:
  - nodes:
      sxm: {plain: 1, labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}}
      pcie: {plain: 1, labels: {nvidia.com/gpu.product: NVIDIA-A100-PCIE-40GB}}
  - queues: {q: {capability: {model.berth.dev/A100: 2}}, z: {reclaimable: false}}
  - pods: {a: {gpu: 1, queue: z, runs: sxm}, b: {gpu: 1, queue: z, runs: pcie}, p*5: {gpu: 1, queue: q}}
  - plan: {placed: "", held: p*3}

Each card of a node with two models is charged to its own:
  - nodes: {n1: {cards: [{type: NVIDIA H100, devmem: 80000}, {type: NVIDIA L4, devmem: 20000}]}}
  - queues: {default: {capability: {model.berth.dev/L4: 700m}}}
  - {allocate: {gpu: 2, gpumem: 20000}, pending: QUEUE_FULL}

A gang takes the rack of the model that its queue deserves:
  - nodes: *fleet
  - queues: *by-model
  - pods: {w*4: {gpu: 1, queue: apps, gang: w, size: 4, kueue.x-k8s.io/podset-required-topology: kubernetes.io/hostname}}
  - plan: {w nodes: l}

What a queue borrows of one model does not put it last for another:
  - nodes: *fleet
  - queues: {apps: {}, train: {}}
  - pods:
      h*4: {gpu: 1, queue: apps, runs: h}
      a*4: {gpu: 1, queue: apps, spec: &on-l4 {nodeSelector: {nvidia.com/gpu.product: NVIDIA-L4}}}
      t*4: {gpu: 1, queue: train, spec: *on-l4}
  - plan: {placed: a*2 t*2, evicted: ""}

A pod that cannot use its guarantee takes an unclaimed model before another queue's:
  - nodes:
      h: {plain: 1, labels: {nvidia.com/gpu.product: NVIDIA-H100}}
      l: {plain: 4, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
      t: {plain: 4, labels: {nvidia.com/gpu.product: Tesla-T4}}
  - queues: {train: {guarantee: {resource: {model.berth.dev/H100: 1}}}, apps: {deserved: {model.berth.dev/L4: 4}}}
  - {allocate: {gpu: 2, queue: train}, node: t}
  - {allocate: {gpu: 1, queue: train}, node: h}

On a node of several models a pod takes the card that its queue deserves:
  - nodes: {m: {cards: [{type: NVIDIA H100}, {type: NVIDIA L4}]}}
  - queues: *by-model
  - {try: {gpu: 1, queue: apps}, gets: m gpu1}
  - {try: {gpu: 1, queue: train}, gets: m gpu0}

Pods past the limits on all their models are held:
  - nodes: *fleet
  - queues: {q: {capability: {model.berth.dev/H100: 1, model.berth.dev/L4: 1}}, z: {reclaimable: false}}
  - pods: {old*8: {gpu: 1, queue: z}}
  - start: old*8
  - pods: {a*5: {gpu: 1, queue: q}}
  - plan: {held: a*3, a4 reason: the limits of queue q on the models that it could get leave 0}
  - {allocate: {gpu: 3, queue: q}, pending: QUEUE_FULL}

Limits on the models that are there hold no pod whose nodes are yet to come:
  - nodes: *fleet
  - queues: {q: {capability: {model.berth.dev/H100: 0, model.berth.dev/L4: 0}}}
  - pods: {a: {gpu: 1, queue: q, spec: {nodeSelector: {nvidia.com/gpu.product: NVIDIA-A100}}}}
  - plan: {a: PENDING, held: ""}

A gang preempts under the caps of two models, if neither holds it alone:
  - nodes: *fleet
  - queues: {q: {capability: {model.berth.dev/H100: 2, model.berth.dev/L4: 2}}}
  - pods: {low*4: {gpu: 1, queue: q}}
  - start: low*4
  - nodes: {more: {plain: 8, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}}
  - pods: {w*4: {gpu: 1, queue: q, gang: w, size: 4, priority: 10}}
  - plan: {placed: w*4, evicted: low*4}

A pod reclaims its model beside a guarantee and a pod of lower priority:
  - nodes:
      h: {plain: 8, labels: {nvidia.com/gpu.product: NVIDIA-H100}}
      l: {plain: 4, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
  - queues:
      train: {deserved: {model.berth.dev/H100: 4}}
      serve: {deserved: {model.berth.dev/L4: 4}}
      prod: {deserved: {model.berth.dev/H100: 2}, guarantee: {resource: {model.berth.dev/H100: 2}}}
  - pods:
      borrowed*6: {gpu: 1, queue: serve, runs: h}
      own*4: {gpu: 1, queue: serve, runs: l}
      p: {gpu: 1, queue: train, priority: 10}
  - plan: {p: h, evicted: borrowed*1}
  - pods: {logs: {cpu: 1, queue: train, runs: l}}
  - plan: {p: h, evicted: borrowed*1}

A pod reclaims from a sibling under a cap on its model, beside a pod of lower priority:
  - nodes:
      h: {plain: 8, labels: {nvidia.com/gpu.product: NVIDIA-H100}}
      l: {plain: 4, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
  - queues:
      dept: {deserved: {model.berth.dev/H100: 8}, capability: {model.berth.dev/H100: 8}}
      train: {parent: dept, deserved: {model.berth.dev/H100: 4}}
      tune: {parent: dept, deserved: {model.berth.dev/H100: 4}}
      serve: {deserved: {model.berth.dev/L4: 4}}
  - pods:
      borrowed*8: {gpu: 1, queue: tune, runs: h}
      own*4: {gpu: 1, queue: serve, runs: l}
      p: {gpu: 1, queue: train, priority: 10}
  - plan: {p: h, evicted: borrowed*1}
  - pods: {logs: {cpu: 1, queue: train, runs: l}}
  - plan: {p: h, evicted: borrowed*1}
