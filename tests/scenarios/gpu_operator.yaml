Slices of the strategy mixed are parts of real cards:
  - nodes:
      n1: &halves
        has: {nvidia.com/gpu: 0, nvidia.com/mig-3g.40gb: 4}
        labels: &a100
          nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB
          nvidia.com/gpu.memory: "81920"
          nvidia.com/gpu.count: "2"
  - {allocate: &half {name: a, limits: {nvidia.com/mig-3g.40gb: 1}}, gets: n1, cuts: 3g.40gb, shares: 40960/50, annotations: 0, lock: no}
  - bind: a
  - restart:
  - inventory: {n1 cards: 2, n1 card0 parts: 2 x 3g.40gb, n1 card0: 40960/50/1, n1 card0 residents: a.app0, n1 card1: 0/0/0}
  - {filter: {limits: {nvidia.com/mig-3g.40gb: 3}}, fits: n1}
  - {filter: {limits: {nvidia.com/mig-3g.40gb: 4}}, pending: RESOURCE_SHORT, reason: needs 4 nvidia.com/mig-3g.40gb; the most free is 3}
  - {filter: {limits: {nvidia.com/mig-1g.10gb: 1}}, pending: RESOURCE_SHORT, departuresHelp: no}
  - {filter: {gpu: 1}, pending: RESOURCE_SHORT, reason: needs 1 nvidia.com/gpu}

A pod that asks for a slice is sent to Berth:
  - {admit: {limits: {nvidia.com/mig-1g.10gb: 1}}, scheduler: berth, edits: ""}
  - {admit: {limits: {nvidia.com/mig-1g.10gb.me.shared: 1}}, scheduler: berth}
  - {admit: {limits: {nvidia.com/gpu.shared: 1}}, scheduler: berth}
  - {admit: {limits: {nvidia.com/mig-1g.10gb: 0}}, scheduler: ""}
  - {admit: {limits: {nvidia.com/mig-other: 1}}, scheduler: ""}

A queue may cap slices by name or as cards:
  - nodes: {n1: *halves}
  - queues: {named: {capability: {nvidia.com/mig-3g.40gb: 1}}, cards: {capability: {nvidia.com/gpu: 1}}}
  - pods:
      a*3: {queue: named, limits: {nvidia.com/mig-3g.40gb: 1}}
      b*3: {queue: cards, limits: {nvidia.com/mig-3g.40gb: 1}}
  - plan: {placed: a*1 b*2, held: a*2 b*1}

Weights divide slices:
  - nodes: {n1: {has: {nvidia.com/mig-1g.10gb: 6}, labels: {<<: *a100, nvidia.com/gpu.count: "1"}}}
  - queues: {a: {weight: 1}, b: {weight: 1}}
  - pods:
      b*6: {queue: b, limits: {nvidia.com/mig-1g.10gb: 1}}
      a*6: {queue: a, limits: {nvidia.com/mig-1g.10gb: 1}}
  - plan: {placed: a*3 b*3}

A slice is taken back from a pod that has one of that size:
  - nodes:
      n1: &balanced
        has: {nvidia.com/gpu: 1, nvidia.com/mig-1g.10gb: 4, nvidia.com/mig-2g.20gb: 2, nvidia.com/mig-3g.40gb: 2}
        labels: {<<: *a100, nvidia.com/gpu.count: "3"}
  - pods:
      small*4: {runs: n1, limits: {nvidia.com/mig-1g.10gb: 1}}
      whole: {runs: n1, gpu: 1}
      large*2: {runs: n1, priority: 5, limits: {nvidia.com/mig-3g.40gb: 1}}
      urgent: {priority: 10, limits: {nvidia.com/mig-3g.40gb: 1}}
  - plan: {urgent: n1, evicted: large*1}

Sliced and whole cards share a node, and a full card costs no more than one:
  - nodes: {n1: *balanced}
  - inventory:
      n1 cards: 3
      n1 card0 parts: 2 x 1g.10gb, 1 x 2g.20gb, 1 x 3g.40gb
      n1 card1 parts: 2 x 1g.10gb, 1 x 2g.20gb, 1 x 3g.40gb
      n1 card2 parts: ""
  - queues: {q: {capability: {nvidia.com/gpu: 3}}}
  - pods:
      all: {queue: q, gpu: 1, limits: {nvidia.com/mig-1g.10gb: 4, nvidia.com/mig-2g.20gb: 2, nvidia.com/mig-3g.40gb: 2}}
  - plan: {all: n1}
  - update: {all: {runs: n1}}
  - inventory: {n1 card0: 81920/98/4, n1 card1: 81920/98/4, n1 card2: 81920/100/1, n1 problems: ""}

An init container's slice is handed on:
  - nodes: {n1: *halves}
  - {allocate: {init: [&four {limits: {nvidia.com/mig-3g.40gb: 4}}], apps: [*four]}, node: n1}

With the strategy single the count resource counts slices:
  - nodes:
      n1:
        plain: 14
        labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-40GB-MIG-1g.5gb, nvidia.com/gpu.count: "14", nvidia.com/gpu.memory: "4864"}
      n2:
        plain: 8
        labels: {nvidia.com/gpu.product: NVIDIA-H100-PCIe-MIG-1g.20gb}
      n3:
        plain: 4
        labels: {nvidia.com/gpu.product: NVIDIA-A30-MIG-1g.6gb}
  - inventory: {n1 cards: 2, n1 card1 parts: 7 x 1g.5gb, n2 cards: 2, n3 cards: 1}
  - {try: {gpu: 2, berth.dev/device-model: A100-SXM4-40GB}, node: n1, shares: 4864/14 4864/14}
  - {filter: {gpu: 1, nvidia.com/use-gputype: MIG-1g.20gb}, fits: n2}
  - {filter: {gpu: 1, berth.dev/device-model: L4}, pending: CARD_TYPE_MISMATCH, CARD_TYPE_MISMATCH count: 5}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - pods: {a*9: {gpu: 1, queue: q, nvidia.com/use-gputype: A100}}
  - plan: {placed: a*7}

A pod that asks for two cards gets no replicas:
  - nodes:
      sliced: &sliced
        plain: 8
        labels: &t4
          nvidia.com/gpu.product: Tesla-T4-SHARED
          nvidia.com/gpu.memory: "15360"
          nvidia.com/gpu.count: "2"
          nvidia.com/gpu.replicas: "4"
          nvidia.com/gpu.sharing-strategy: time-slicing
  - {filter: {gpu: 2}, pending: CARD_REPLICATED, reason: 2 cards are offered as time-sliced or MPS replicas}
  - nodes: {real: {plain: 2}}
  - {filter: {gpu: 2}, fits: real}

A replica is its part of a card:
  - nodes: {n1: *sliced}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - pods: {a*5: {gpu: 1, queue: q}}
  - plan: {placed: a*4}
  - pods: {b*8: {gpu: 1, runs: n1}}
  - inventory: {n1 cards: 2, n1 card1 parts: 4 x time-sliced replica, n1 card1: 15360/100/4}
  - {filter: {gpu: 1}, pending: RESOURCE_SHORT, reason: needs 1 nvidia.com/gpu; the most free is 0}

A group's minimum of cards may be met in replicas:
  - nodes: {n1: *sliced}
  - queues: {default: {}}
  - groups: {g: {minMember: 8, minResources: {nvidia.com/gpu: 8}}}
  - pods: {a*8: {gpu: 1, group: g}}
  - plan: {placed: a*8}

A queue takes back the slices that it deserves by name:
  - nodes: {n1: *halves}
  - queues: {a: &two {deserved: {nvidia.com/mig-3g.40gb: 2}}, b: *two}
  - pods:
      a*4: {queue: a, runs: n1, limits: {nvidia.com/mig-3g.40gb: 1}}
      b*3: {queue: b, limits: {nvidia.com/mig-3g.40gb: 1}}
  - plan: {placed: b*2, evicted: a*2}

Replicas elsewhere do not shrink a queue's share of whole cards:
  - nodes: {n1: {plain: 8}, n2: *sliced}
  - queues: {a: {weight: 1}, b: {weight: 1}}
  - pods: {a*8: {gpu: 1, queue: a, runs: n1}, c*8: {gpu: 1, queue: a, runs: n2, volcano.sh/preemptable: "false"}, b*6: {gpu: 1, queue: b}}
  - plan: {placed: b*4, evicted: a*4}

A queue that cannot pay for a whole card gets replicas:
  - nodes: {n1: {plain: 8}, n2: *sliced}
  - queues: {q: {capability: {nvidia.com/gpu: 500m}}}
  - pods: {a*3: {gpu: 1, queue: q}}
  - plan: {placed: a*2, a nodes: n2}

A pod that chooses its neighbours gets no replica:
  - nodes: {n1: *sliced}
  - {filter: {gpu: 1, hami.io/gpu-scheduler-policy: mutex}, pending: CARD_REPLICATED}
  - {filter: {gpu: 1, berth.dev/avoid-sharing-with: team=a}, pending: CARD_REPLICATED}

Renamed replicas are asked for by their name:
  - nodes:
      n1:
        has: {nvidia.com/gpu: 0, nvidia.com/gpu.shared: 8}
        labels: {<<: *t4, nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.sharing-strategy: mps}
  - inventory: {n1 cards: 2, n1 card0 parts: 4 x MPS replica}
  - {allocate: {limits: {nvidia.com/gpu.shared: 2}}, node: n1, shares: 3840/25 3840/25}
  - {filter: {gpu: 1}, pending: RESOURCE_SHORT}

Slices may have replicas too:
  - nodes:
      n1:
        has: {nvidia.com/mig-3g.40gb: 8}
        labels: {<<: *a100, nvidia.com/mig-3g.40gb.count: "4", nvidia.com/mig-3g.40gb.replicas: "2"}
  - inventory: {n1 cards: 2, n1 card0 parts: 4 x 3g.40gb replica}

Replicas are recognised without their label:
  - nodes:
      counted: {plain: 8, labels: {nvidia.com/gpu.count: "2"}}
      marked: {plain: 4, labels: {nvidia.com/gpu.product: Tesla-T4-SHARED}}
      two-models: {plain: 3, labels: {nvidia.com/gpu.count: "2", nvidia.com/gpu.replicas: "1"}}
      garbled: {plain: 2, labels: {nvidia.com/gpu.count: "-1", nvidia.com/gpu.replicas: many}}
  - inventory: {counted cards: 2, marked cards: 1, two-models cards: 3, garbled cards: 2}

A model is named as on a HAMi node, or as in its label:
  - nodes: {n1: *sliced, n2: {plain: 1, labels: {nvidia.com/gpu.product: NVIDIA-L4}}}
  - {filter: {gpu: 1, berth.dev/device-model: T4}, fits: n1}
  - {filter: {gpu: 1, berth.dev/device-model: Tesla-T4-SHARED}, fits: n1}
  - {filter: {gpu: 1, nvidia.com/use-gputype: Tesla T4}, fits: n1}
  - {filter: {gpu: 1, nvidia.com/nouse-gputype: SHARED}, fits: n2}

Cards that the allocatable lacks are out of service:
  - nodes: {n1: {plain: 2}}
  - pods: {a: {gpu: 1, runs: n1}, b: {gpu: 1, runs: n1}}
  - nodes: {n1: {plain: 1, status: {capacity: {nvidia.com/gpu: 2}}}}
  - inventory: {n1 card0 state: IN_SERVICE, n1 card1 state: UNHEALTHY, n1 card1 residents: b.app0}
  - delete: a
  - inventory: {n1 card0 residents: b.app0, n1 card1 residents: ""}
  - {filter: {gpu: 1}, pending: CARD_IN_USE CARD_UNHEALTHY}
  - delete: b
  - {filter: {gpu: 1}, fits: n1}

The labels count the cards of a device plugin that is down:
  - nodes:
      n1: {has: {nvidia.com/gpu: 0}, labels: *t4}
      n2: {has: {nvidia.com/mig-3g.40gb: 0}, labels: {<<: *a100, nvidia.com/mig-3g.40gb.count: "4"}}
  - inventory: {n1 cards: 2, n1 card1 state: UNADVERTISED, n2 cards: 2, n2 card1 state: UNADVERTISED}
  - nodes: {n2: {has: {nvidia.com/mig-3g.40gb: 1}, labels: {<<: *a100, nvidia.com/mig-3g.40gb.count: "4"}}}
  - inventory: {n2 card0 state: IN_SERVICE, n2 card1 state: UNHEALTHY}
  - {filter: {limits: {nvidia.com/mig-3g.40gb: 2}}, pending: RESOURCE_SHORT, departuresHelp: no}

Cards that have moved to DRA are not missing:
  - nodes: {n1: {has: {nvidia.com/gpu: 0}, labels: *a100}}
  - slices: {n1: {devices: {gpu-0: {memory: 80Gi}, gpu-1: {memory: 80Gi}}}}
  - deviceClasses: {gpu: {extendedResourceName: nvidia.com/gpu}}
  - inventory: {n1 cards: 2, n1 problems: ""}
  - {filter: {gpu: 2}, fits: n1}

A DeviceClass may serve the name of a slice:
  - nodes: {n1: 0}
  - slices: {n1: {devices: {gpu-0: {memory: 10Gi}}}}
  - deviceClasses: {gpu: {extendedResourceName: nvidia.com/mig-1g.10gb}}
  - {allocate: {limits: {nvidia.com/mig-1g.10gb: 1}}, devices: gpu-0}

The cards of a node that is not Ready are out of service:
  - nodes:
      n1: {cards: 1, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}}
      n2: {plain: 1, status: {conditions: [{type: Ready, status: "False"}]}}
  - inventory: {n1 gpu0 state: NODE_NOT_READY, n2 card0 state: NODE_NOT_READY}
  - {filter: {gpu: 1, spec: {tolerations: [{operator: Exists}]}}, pending: CARD_NODE_NOT_READY}
  - nodes: {n2: {plain: 1, status: {conditions: [{type: Ready, status: "True"}]}}}
  - {filter: {gpu: 1}, fits: n2}

A slice beside HAMi's cards neither blocks them nor stands in for one:
  - nodes: {n1: {cards: 1, has: {nvidia.com/mig-3g.40gb: 2}}}
  - pods: {a: {runs: n1, limits: {nvidia.com/mig-3g.40gb: 1}}}
  - {try: 1000, gets: n1 gpu0}
  - pods: {unrecorded: {gpu: 1, spec: {nodeName: n1}}}
  - inventory: {n1 gpu0 state: UNACCOUNTED}

Too many replicas set aside only that node's cards:
  - {nodes: {n1: {plain: 2000, labels: *t4}, n2: *sliced}, problem: "status.allocatable[nvidia.com/gpu]...over the limit"}
  - {filter: {gpu: 1}, fits: n2}

A node of replicas does not shrink a promise of whole cards:
  - nodes:
      big: {plain: 24}
      sliced: {plain: 8, labels: {nvidia.com/gpu.count: "1", nvidia.com/gpu.replicas: "8"}}
  - groups: {g: &all {minMember: 1, minResources: {nvidia.com/gpu: "24"}}, h: *all}
  - pods: {p0: {gpu: 8, group: g}, p1: {gpu: 8, group: h}}
  - plan: {placed: p*1}

The webhook leaves a pod alone if only nodes outside the pool could have its slice:
  - nodes: {n1: 1, outside: {outsidePool: true}}
  - {admit: &slice {limits: {nvidia.com/mig-1g.10gb: 1}}, scheduler: ""}
  - nodes: {mig: {has: {nvidia.com/mig-1g.10gb: 7}}}
  - {admit: *slice, scheduler: berth}

A running pod is charged anew when its cards become replicas:
  - nodes: {n1: {plain: 2}}
  - pods: {r: {gpu: 2, runs: n1}}
  - nodes: {n1: {plain: 8, labels: {nvidia.com/gpu.count: "2", nvidia.com/gpu.replicas: "4"}}}
  - pods: {p*8: {gpu: 1}}
  - plan: {placed: p*6}
  - restart:

A stale count of cards makes no replicas:
  - nodes: {n1: {plain: 8, labels: {nvidia.com/gpu.count: "7"}}}
  - {allocate: {gpu: 8}, node: n1}

The resources of an earlier layout add no cards:
  - nodes:
      whole: {plain: 2, has: {nvidia.com/mig-1g.10gb: 0}, status: {capacity: {nvidia.com/mig-1g.10gb: 14}}, labels: *a100}
      cut: {<<: *halves, status: {capacity: {nvidia.com/gpu: 2}}}
  - inventory: {whole cards: 2, whole card0 state: IN_SERVICE, cut cards: 2, cut card1 state: IN_SERVICE}

Cards that offer neither slices nor themselves are out of service:
  - nodes: {n1: {has: {nvidia.com/mig-1g.10gb: 2}, labels: {<<: *a100, nvidia.com/gpu.count: "4"}}}
  - inventory: {n1 cards: 4, n1 card1 state: IN_SERVICE, n1 card2 state: UNADVERTISED}

A queue that lists only slices deserves the cards that they come to:
  - nodes: {n1: *halves}
  - queues: {a: {deserved: {nvidia.com/gpu: 1}}, b: *two}
  - pods:
      a*4: {queue: a, runs: n1, limits: {nvidia.com/mig-3g.40gb: 1}}
      b*3: {queue: b, limits: {nvidia.com/mig-3g.40gb: 1}}
  - plan: {placed: b*2, evicted: a*2}

The memory of a card comes from its model:
  - nodes: {n1: {plain: 8, labels: {nvidia.com/gpu.product: NVIDIA-B300-SXM6-AC-MIG-1g.67gb}}}
  - inventory: {n1 cards: 2}

A share of slices reclaims no cards of another model:
  - nodes: &beside-h100s
      n1: {has: {nvidia.com/gpu: 0, nvidia.com/mig-1g.10gb: 14}, labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB, nvidia.com/gpu.memory: "81920", nvidia.com/gpu.count: "2"}}
      h0: {plain: 8, labels: {nvidia.com/gpu.product: NVIDIA-H100}}
  - queues: {a: {deserved: {nvidia.com/gpu: 4}}, b: &of-slices {deserved: {nvidia.com/mig-1g.10gb: 14}}}
  - pods: {a*8: {queue: a, runs: h0, gpu: 1}, b*3: {queue: b, gpu: 1}}
  - plan: {placed: "", evicted: ""}
  - pods: {c*14: {queue: a, runs: n1, limits: {nvidia.com/mig-1g.10gb: 1}}, slice: {queue: b, limits: {nvidia.com/mig-1g.10gb: 1}}}
  - plan: {placed: slice, evicted: c*1}

A share of slices keeps no cards of another model:
  - nodes: *beside-h100s
  - queues: {a: {deserved: {nvidia.com/gpu: 8}}, b: *of-slices}
  - pods: {b*2: {queue: b, runs: h0, gpu: 1}, a: {queue: a, gpu: 8}}
  - plan: {placed: a, evicted: b*2}
