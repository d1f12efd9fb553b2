Binpack fills one card and spread takes one each:
  - config: {cardPolicy: binpack}
  - nodes: {n1: 4}
  - pods: &three {a: 4000, b: 4000, c: 4000}
  - plan: {a: n1 gpu3, b: n1 gpu3, c: n1 gpu3}
  - config: {cardPolicy: spread}
  - nodes: {n1: 4}
  - pods: *three
  - plan: {a: n1 gpu3, b: n1 gpu2, c: n1 gpu1}

A pod's card policy beats the configuration:
  - config: {cardPolicy: spread}
  - nodes: {n1: 3}
  - pods: {a: {gpumem: 8000, runs: n1 gpu0}, b: {gpumem: 2000, runs: n1 gpu2}}
  - {try: 4000, gets: n1 gpu1}
  - {try: {gpumem: 4000, hami.io/gpu-scheduler-policy: binpack}, gets: n1 gpu0}
  - {try: {gpumem: 4000, hami.io/gpu-scheduler-policy: best-fit}, gets: n1 gpu0}
  - {try: {gpumem: 9000, hami.io/gpu-scheduler-policy: best-fit}, gets: n1 gpu2}

A list sorts by its words in turn:
  - nodes: {n1: {cards: [{numa: 1}, {numa: 1}, {numa: 0}, {numa: 0}]}}
  - pods: {a: {gpumem: 2000, runs: n1 gpu0}, b: {gpumem: 8000, runs: n1 gpu2}}
  - {try: {gpumem: 1000, hami.io/gpu-scheduler-policy: numa}, gets: n1 gpu1}
  - {try: {gpumem: 1000, hami.io/gpu-scheduler-policy: "numa, binpack"}, gets: n1 gpu0}
  - {try: {gpumem: 1000, hami.io/gpu-scheduler-policy: "binpack,numa"}, gets: n1 gpu2}
  - {try: {gpumem: 1000, hami.io/gpu-scheduler-policy: "spread,numa"}, gets: n1 gpu1}
  - {try: {gpumem: 1000, hami.io/gpu-scheduler-policy: spread}, gets: n1 gpu1}
  - {try: {gpumem: 1000, hami.io/gpu-scheduler-policy: "spread,mutex"}, gets: n1 gpu3}

Under NUMA binding binpack starts from the lowest node and spread from the highest:
  - nodes: {n1: {cards: [{numa: 0}, {numa: 1}]}}
  - pods: {a: {gpumem: 8000, runs: n1 gpu1}}
  - try: {gpumem: 1000, nvidia.com/numa-bind: "true", hami.io/gpu-scheduler-policy: binpack}
    gets: n1 gpu0
  - try: {gpumem: 1000, nvidia.com/numa-bind: "true", hami.io/gpu-scheduler-policy: spread}
    gets: n1 gpu1

Mutex holds in both directions:
  - nodes: {n1: 2}
  - pods: {old: {gpumem: 15000, runs: n1 gpu1}}
  - {allocate: {name: a, gpumem: 1000, hami.io/gpu-scheduler-policy: mutex}, gets: n1 gpu0}
  - bind: a
  - restart:
  - {filter: 2000, pending: CARD_MEMORY_SHORT CARD_EXCLUSIVE, reason: default/a}
  - {filter: {gpumem: 500, hami.io/gpu-scheduler-policy: mutex}, pending: CARD_IN_USE CARD_EXCLUSIVE}
  - delete: a
  - {allocate: 2000, gets: n1 gpu0}

Topology gives several cards the best links and a lone card the worst:
  - config: {cardPolicy: topology-aware}
  - nodes:
      n1:
        cards: 4
        hami.io/node-nvidia-score: >
          [{"uuid":"gpu0","score":{"gpu1":20,"gpu2":1220,"gpu3":50}},
           {"uuid":"gpu1","score":{"gpu0":20,"gpu2":10,"gpu3":10}},
           {"uuid":"gpu2","score":{"gpu0":1220,"gpu1":10,"gpu3":50}},
           {"uuid":"gpu3","score":{"gpu0":50,"gpu1":10,"gpu2":50}}]
  - {try: {gpu: 1}, gets: n1 gpu1}
  - allocate: {gpu: 2}
  - inventory: {n1 gpu0: 16000/100/1, n1 gpu2: 16000/100/1}

Scoring weights say what makes a card full:
  - config: {cardPolicy: binpack}
  - nodes: {n1: 2}
  - allocate: {gpumem: 8000, nvidia.com/use-gpuuuid: gpu0}
  - allocate: {gpumem: 1600, gpucores: 60, nvidia.com/use-gpuuuid: gpu1}
  - {try: 1000, gets: n1 gpu1}
  - {try: {gpumem: 1000, hami.io/device-scoring-weights: "slot=1,core=1,memory=3"}, gets: n1 gpu0}

Binpack takes the fullest node and spread the emptiest:
  - nodes: {idle: 2, busy: 2, light: 2}
  - pods: {a: {gpumem: 12000, runs: busy gpu0}, b: {gpumem: 2000, cpu: 8, runs: light gpu0}}
  - {filter: {gpumem: 1000, hami.io/node-scheduler-policy: binpack}, fits: busy light idle}
  - {filter: {gpumem: 1000, hami.io/node-scheduler-policy: spread}, fits: idle light busy}
  - {allocate: {cpu: 1, hami.io/node-scheduler-policy: binpack}, node: light}

Best fit takes the node with the least left over:
  - config: {nodePolicy: best-fit}
  - nodes: {large: 8, small: 2, medium: 4}
  - {filter: {gpu: 2}, fits: small medium large}

Ties go to the node that came first:
  - nodes: {c: 1, a: 1, b: 1}
  - {filter: 1000, fits: c a b}
  - restart:
  - {filter: 1000, fits: c a b}

The default policy keeps whole cards for the pods that need them:
  - nodes: {n1: 1, n2: 1}
  - pods: {a: 4000, b: 4000, whole: {gpu: 1}}
  - plan: {a: n1 gpu0, b: n1 gpu0, whole: n2 gpu0}

A pod's strategy beats its HAMi policy, which beats the configuration:
  - {score: 1000, policy: lookahead}
  - config: {resourceStrategyFit: {resourceStrategyFitWeight: 0}}
  - {score: 1000, policy: lookahead}
  - config: {nodePolicy: binpack, resourceStrategyFit: {resourceStrategyFitWeight: 5}}
  - {score: 1000, policy: binpack}
  - {score: &spread {gpumem: 1000, hami.io/node-scheduler-policy: spread}, policy: spread}
  - {score: {<<: *spread, volcano.sh/resource-strategy-weight: '{"cpu":1}'}, policy: spread}
  - score: {<<: *spread, volcano.sh/resource-strategy-scoring-type: MostAllocated}
    policy: resource-strategy

Lookahead fills a gap exactly before it opens an idle card, whatever the mix:
  - nodes: {n1: 2}
  - pods: {old: {gpumem: 12000, runs: n1 gpu0}, small*20: 6000, large*20: 12000}
  - {allocate: 4000, gets: n1 gpu0}

Lookahead leaves nodes to the pods that select them:
  - nodes: {a1: {plain: 4, zone: a}, b1: {plain: 4, zone: b}}
  - pods: {any*4: {gpu: 1}, tied*4: {gpu: 1, spec: {nodeSelector: {zone: a}}}}
  - plan: {placed: any*4 tied*4, any nodes: b1}
