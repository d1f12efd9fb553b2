A registered plugin is asked for a sign of life, in UTC, unless it is being asked:
  - wait: 25h
  - nodes: {n1: 1, plain: {plain: 1}, bare: {}}
    edited: n1
    hami.io/node-handshake: Requesting_1970-01-02 01:00:00
  - {nodes: {n1: {cards: 1, hami.io/node-handshake: "Requesting_1970-01-01 00:00:00"}}, edited: ""}
  - {nodes: {n1: {cards: 1, hami.io/node-handshake: Reported}}, edited: n1}

A node that comes back needs no edit, and its pods keep their cards:
  - nodes: {n1: 2}
  - pods: {a: {gpumem: 12000, runs: n1 gpu0}}
  - nodes: {n1: {cards: 2, has: {nvidia.com/gpu: 0}, hami.io/node-handshake: Deleted_1970}}
  - {filter: 1000, pending: CARD_UNADVERTISED, reason: 2 cards...device plugin is down}
  - inventory: {n1 gpu0: 12000/0/1, n1 gpu0 state: UNADVERTISED}
  - wait: 3m
  - nodes: {n1: {cards: 2, hami.io/node-handshake: Deleted_1970}}
  - {allocate: 16000, gets: n1 gpu1}
  - {allocate: 4000, gets: n1 gpu0}

The advertised count decides, in whatever zone the heartbeat was written:
  - wait: 24h10m
  - nodes:
      utc: {cards: 1, has: &none {nvidia.com/gpu: 0}, hami.io/node-handshake: "Requesting_1970-01-02 00:00:00"}
      east: {cards: 1, has: *none, hami.io/node-handshake: "Requesting_1970-01-02 08:00:00"}
      west: {cards: 1, has: *none, hami.io/node-handshake: "Requesting_1970-01-01 16:00:00"}
      alive: {cards: 1, hami.io/node-handshake: "Requesting_1970-01-01 16:00:00"}
  - {filter: 1000, fits: alive}

A missing count stops only a node that has been asked:
  - nodes:
      written: {hami.io/node-nvidia-register: &card "gpu0,10,16000,100,NVIDIA T4,0,true:"}
      live: {hami.io/node-nvidia-register: *card, hami.io/node-handshake: Requesting}
  - {filter: 1000, fits: written}
