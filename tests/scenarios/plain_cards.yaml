Plain cards go whole, with no record and no lock:
  - nodes: {n1: {plain: 2, labels: {nvidia.com/gpu.memory: 24576}}}
  - {allocate: {name: a, gpu: 2}, node: n1, shares: 24576/100 24576/100, annotations: 0, lock: no}
  - restart:
  - bind: a
  - {filter: {gpu: 1}, pending: CARD_IN_USE}

Plain cards cannot be shared or picked:
  - nodes: {n1: {plain: 2}}
  - {filter: 1000, pending: CARD_PLAIN}
  - {filter: {gpu: 1, gpucores: 50}, pending: CARD_PLAIN}
  - {filter: {gpu: 1, nvidia.com/nouse-gpuuuid: GPU-a}, pending: CARD_PLAIN}
  - {filter: {gpu: 2, nvidia.com/numa-bind: "true"}, pending: CARD_PLAIN}
  - {filter: {gpu: 1, gpumem-percentage: 100}, fits: n1}

Another scheduler's pod takes only the plain cards that it asks for:
  - nodes: {n1: {plain: 2}}
  - pods: {foreign: {gpu: 1, runs: n1}, a: {gpu: 1}, b: {gpu: 1}}
  - plan: {a: n1, b: PENDING}

A label gives the model of plain cards:
  - nodes: {n1: {plain: 1, labels: {nvidia.com/gpu.product: NVIDIA-A10}}, n2: {plain: 1}}
  - {filter: {gpu: 1, berth.dev/device-model: NVIDIA A10}, fits: n1}
  - {filter: {gpu: 1, nvidia.com/use-gputype: a10}, fits: n1}

A node with any HAMi key is never plain:
  - nodes:
      greeted: {plain: 10, hami.io/node-handshake: Requesting_2026-03-01 08:00:00}
      locked: {plain: 10, hami.io/mutex.lock: "2026-03-01T08:00:00Z,ml,a"}
      blank: {plain: 10, hami.io/node-nvidia-register: ""}
      disabled: {plain: 10, nvidia.com/nouse-gpuuuid: GPU-a}
  - {filter: {gpu: 1}, pending: CARDS_UNREGISTERED, reason: 4 nodes}
  - inventory: {greeted problems: hami.io/node-nvidia-register...is missing}

A node with a HAMi grant is never plain:
  - nodes: {n1: 1}
  - allocate: {name: a, gpumem: 1000}
  - nodes: {n1: {plain: 10}}
  - {filter: {gpu: 1}, pending: CARD_UNACCOUNTED}
  - bind: a
  - {filter: {gpu: 1}, pending: CARD_UNACCOUNTED, reason: default/a}

A grant of plain cards blocks a node that turns to HAMi:
  - nodes: {n1: {plain: 1}}
  - allocate: {gpu: 1}
  - nodes: {n1: 1}
  - {filter: 1000, pending: CARD_UNACCOUNTED}

A leftover handshake hides no cards whose count the labels confirm:
  - nodes:
      n1: &stamped
        plain: 4
        labels: {nvidia.com/gpu.count: "4"}
        hami.io/node-handshake: Deleted_2025-02-10 08:00:00
        hami.io/node-handshake-dcu: Deleted_2025-02-10 08:00:00
  - {filter: {gpu: 4}, fits: n1}
  - nodes: {n1: {<<: *stamped, plain: 40}}
  - {filter: {gpu: 1}, pending: CARDS_UNREGISTERED}
  - nodes: {n1: {<<: *stamped, hami.io/mutex.lock: "2025-02-10T08:00:00Z"}}
  - {filter: {gpu: 1}, pending: CARDS_UNREGISTERED}
