A lone count takes the whole card:
  - nodes: {n1: 1}
  - {allocate: {gpu: 1}, shares: 16000/100}
  - inventory: {n1 gpu0: 16000/100/1}
  - {allocate: 1000, pending: CARD_MEMORY_SHORT}

Amounts default as HAMi's webhook would set them:
  - nodes: {n1: {cards: [{devmem: 16001}]}}
  - {try: {gpumem: 3k}, shares: 3000/0}
  - {try: {gpucores: 30}, shares: 16001/30}
  - {try: {gpu: 1, gpumem-percentage: 50}, shares: 8000/0}
  - {try: {gpu: 1, gpumem-percentage: 100}, shares: 16001/100}
  - {try: {gpu: 1, gpumem-percentage: 50, gpumem: 1000}, shares: 1000/0}
  - {try: {gpu: 1, gpumem: 0, gpucores: 10}, shares: 16001/10}
  - {try: {gpu: 1, gpumem: 1000, gpucores: 150}, shares: 1000/100}
  - {try: {requests: {nvidia.com/gpu: 1, nvidia.com/gpumem: 500}}, shares: 500/0}
  - {try: {gpu: 0, gpumem: 1000}, gets: n1}

A percentage is taken of each card:
  - config: {cardPolicy: binpack}
  - nodes: {n1: {cards: [{devmem: 32000}, {numa: 1}]}}
  - allocate: {gpu: 2, gpumem-percentage: 25}
  - inventory: {n1 gpu0: 8000/0/1, n1 gpu1: 4000/0/1}

Cores add up and a card with none left refuses even a pod that reserves none:
  - nodes: {n1: 1}
  - allocate: {gpumem: 1000, gpucores: 60}
  - {filter: {gpumem: 1000, gpucores: 41}, pending: CARD_CORES_SHORT, reason: 41%...40%}
  - {allocate: {gpumem: 1000, gpucores: 40}, gets: n1 gpu0}
  - {filter: 1000, pending: CARD_CORES_SHORT}

All of the cores need an idle card:
  - nodes: {n1: 1}
  - allocate: 1000
  - {filter: {gpumem: 1000, gpucores: 100}, pending: CARD_IN_USE}

Each container takes a slot:
  - nodes: {n1: {cards: [{count: 2}]}}
  - {allocate: {apps: [1000, 2000]}, gets: n1 gpu0 gpu0}
  - {filter: 1000, pending: CARD_SLOTS_FULL}

A count means distinct cards:
  - nodes: {n1: 1}
  - filter: {gpu: 2, gpumem: 1000}
    pending: TOO_FEW_CARDS
    reason: needs 2 distinct cards...1 node has 1

Containers must fit together:
  - nodes: {n1: 1}
  - {filter: {apps: [9000, 9000]}, pending: CONTAINERS_CONFLICT}

A pod that fits one way is placed whatever the policy would try first:
  - config: {cardPolicy: spread}
  - nodes: {n1: {cards: [{}, {devmem: 6000}]}}
  - {allocate: {apps: [5000, 14000]}, gets: n1 gpu1 gpu0}

An unhealthy card takes no pods and the reason counts it:
  - nodes: {n1: {cards: [{health: false}, {}]}}
  - pods: {old: {gpumem: 12000, runs: n1 gpu1}}
  - {allocate: 3000, gets: n1 gpu1}
  - allocate: 8000
    pending: CARD_MEMORY_SHORT CARD_UNHEALTHY
    reason: needs 8000 MiB...1 card is short of memory...1 card is unhealthy

A node that advertises none of its cards offers none:
  - nodes: {n1: {cards: 1, has: {nvidia.com/gpu: 0}}}
  - {filter: 1000, pending: CARD_UNADVERTISED, reason: device plugin is down}

Many containers may fill the cards exactly, but not by one MiB more:
  - nodes: {n1: 2}
  - {filter: {init: [16000], apps: [4000, 4000, 8000, 5000, 5000, 6000]}, fits: n1}
  - {filter: {apps: [5333, 5334, 5334, 5334, 5334]}, pending: CONTAINERS_CONFLICT}
