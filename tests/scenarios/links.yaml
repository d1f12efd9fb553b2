Several cards get the best links by default, and one card spares them:
  - nodes:
      n1: &one-good-pair
        cards: 4
        hami.io/node-nvidia-score: >-
          [{"uuid":"gpu0","score":{"gpu1":20,"gpu2":1220,"gpu3":10}},
           {"uuid":"gpu1","score":{"gpu2":20,"gpu3":10}}, {"uuid":"gpu2","score":{"gpu3":10}}]
  - {try: {gpu: 2}, gets: n1 gpu0 gpu2}
  - {try: {gpu: 2, gpumem: 1000}, gets: n1 gpu0 gpu2}
  - {allocate: 4000, gets: n1 gpu3}
  - {allocate: 4000, gets: n1 gpu3}
  - {allocate: {gpu: 1}, gets: n1 gpu1}
  - {allocate: {gpu: 2}, gets: n1 gpu0 gpu2}

A pod that names a card policy keeps its order:
  - nodes: {n1: *one-good-pair}
  - {try: {gpu: 2, hami.io/gpu-scheduler-policy: binpack}, gets: n1 gpu3 gpu2}

Links outweigh a tighter fit in the choice of node:
  - nodes:
      tight: {cards: 2, hami.io/node-nvidia-score: '[{"uuid":"gpu0","score":{"gpu1":10}}]'}
      linked: *one-good-pair
  - {try: {gpu: 2}, gets: linked gpu0 gpu2}
  - {try: {gpu: 2, hami.io/node-scheduler-policy: binpack}, node: linked}

One card comes from the node where it breaks no good link:
  - nodes:
      linked: {cards: 2, hami.io/node-nvidia-score: '[{"uuid":"gpu0","score":{"gpu1":1220}}]'}
      loose: {cards: 2, hami.io/node-nvidia-score: '[{"uuid":"gpu0","score":{"gpu1":10}}]'}
  - {try: {gpu: 1}, node: loose}

The best set stays on one NUMA node where the pod says so:
  - nodes:
      n1:
        cards: [{numa: 0}, {numa: 0}, {numa: 1}, {numa: 1}]
        hami.io/node-nvidia-score: >-
          [{"uuid":"gpu0","score":{"gpu1":20,"gpu2":1220}}, {"uuid":"gpu2","score":{"gpu3":120}}]
  - {try: {gpu: 2}, gets: n1 gpu0 gpu2}
  - {try: {gpu: 2, nvidia.com/numa-bind: "true"}, gets: n1 gpu2 gpu3}

Where all links are alike, packing chooses:
  - nodes:
      n1:
        cards: 3
        hami.io/node-nvidia-score: >-
          [{"uuid":"gpu0","score":{"gpu1":1220,"gpu2":1220}}, {"uuid":"gpu1","score":{"gpu2":1220}}]
  - pods: {a: {gpu: 2, gpumem: 8000, runs: n1 gpu1 gpu2}}
  - {try: {gpu: 2, gpumem: 8000}, gets: n1 gpu1 gpu2}

Malformed links set the cards aside:
  - nodes: {n1: {cards: 2, hami.io/node-nvidia-score: "[{"}}
    problem: node-nvidia-score...not valid JSON
  - {filter: 1000, pending: NODE_SET_ASIDE}
  - {filter: {cpu: 1}, fits: n1}

A MIG card leaves the links of the others in use:
  - nodes: {n1: {<<: *one-good-pair, cards: [{}, {}, {}, {mode: mig, migProfiles: a100}]}}
  - {try: {gpu: 2, nvidia.com/vgpu-mode: hami-core}, gets: n1 gpu0 gpu2}

A node's offers count for their own vendor, and before a node with none:
  - nodes:
      silent: {cards: 1, has: {metax-tech.com/gpu: 2}}
      offers: {cards: 1, has: {metax-tech.com/gpu: 2}, metax-tech.com/gpu.topology.losses: '{"1":0,"2":110}'}
  - {try: {limits: {metax-tech.com/gpu: 2}}, node: offers}
  - {try: {gpu: 1}, node: silent}
