A decision books its card at once:
  - nodes: {n1: {cards: [&card {devmem: 24576}, *card, *card, *card, *card, *card, *card, *card]}}
  - pods: {old: {gpu: 7, gpumem: 24576, runs: n1 gpu0 gpu1 gpu2 gpu3 gpu4 gpu5 gpu6}}
  - pods: {a: 12288, b: 12288, c: 12288}
  - plan: {a: n1 gpu7, b: n1 gpu7, c: PENDING}
  - {allocate: a, gets: n1 gpu7}
  - {allocate: b, gets: n1 gpu7}
  - {allocate: c, pending: CARD_MEMORY_SHORT}

A plan changes nothing:
  - nodes: {n1: 1}
  - pods: {a: {gpumem: 12000, cpu: 1}}
  - plan: {a: n1 gpu0}
  - inventory: {n1 gpu0: 0/0/0, n1 cpu: 0/0}

A pod that the next snapshot lacks frees its cards:
  - nodes: {n1: 8}
  - pods: {old: {gpu: 8, runs: n1 gpu0 gpu1 gpu2 gpu3 gpu4 gpu5 gpu6 gpu7}}
  - {filter: {gpu: 1}, pending: CARD_IN_USE}
  - snapshot: begin
  - nodes: {n1: 8}
  - {allocate: {gpu: 8}, error: FAILED_PRECONDITION}
  - snapshot: end
  - {allocate: {gpu: 8}, node: n1}

A pod is charged once however often it is seen:
  - nodes: {n1: 1}
  - allocate: {name: a, gpu: 1, gpumem: 6000}
  - bind: a
  - update: {a: {status: {phase: Running}}}
  - update: {a: {labels: {step: two}}}
  - update: {a: {}}
  - inventory: {n1 gpu0: 6000/0/1}
  - {allocate: 10000, gets: n1 gpu0}

A terminating pod keeps its share until it has finished or gone:
  - nodes: {n1: 1}
  - pods: &leaving
      old: {gpumem: 12000, runs: n1 gpu0, metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}}
  - {filter: 8000, pending: CARD_MEMORY_SHORT, departuresHelp: yes}
  - update: {old: {status: {phase: Succeeded}}}
  - {filter: 8000, fits: n1}
  - pods: *leaving
  - update: {old: {status: {phase: Failed}}}
  - {filter: 8000, fits: n1}
  - pods: *leaving
  - delete: old
  - {filter: 8000, fits: n1}

A foreign pod blocks every card of its node but not its CPUs:
  - nodes: {n1: 2}
  - pods: {foreign: {gpu: 1, runs: n1}}
  - {filter: 8000, pending: CARD_UNACCOUNTED, reason: 2 cards...default/foreign}
  - {filter: {cpu: 1}, fits: n1}
  - inventory: {n1 gpu1 state: UNACCOUNTED, n1 problems: default/foreign}
  - nodes: {n2: 1}
  - {filter: 8000, fits: n2}
  - delete: foreign
  - {try: 8000, at: n1, node: n1}

Records on unbound pods prove nothing:
  - nodes: {n1: 4}
  - pods:
      a: &stale {gpu: 1, record: "gpu0,NVIDIA,16000,100:;", hami.io/vgpu-node: n1}
      b: *stale
      c: *stale
  - inventory: {n1 gpu0: 0/0/0}
  - allocate: a
  - allocate: b
  - allocate: c
  - {filter: {gpu: 1}, fits: n1}
  - {filter: {gpu: 2}, pending: TOO_FEW_SUITABLE_CARDS CARD_IN_USE, reason: 3 cards are in use}

A changed inventory applies at once:
  - nodes: {n1: 2}
  - {filter: 20000, pending: CARD_MEMORY_SHORT, departuresHelp: no}
  - nodes: {n1: {cards: [{devmem: 32000}, {devmem: 32000}]}}
  - {filter: 20000, fits: n1}
  - nodes: {n1: {cards: [], has: {nvidia.com/gpu: 20}}}
  - {filter: 1, pending: NO_CARDS}

A pod stays charged while its node is away:
  - pods: {early: {gpumem: 12000, cpu: 2, runs: n1 gpu0}}
  - nodes: {n1: 1}
  - inventory: &charged {n1 gpu0: 12000/0/1, n1 cpu: 2000/2000}
  - apply: {deletedNodes: [n1]}
  - {filter: 1000, pending: "", reason: 0 nodes}
  - nodes: {n1: 1}
  - inventory: *charged

A card that shrinks below its use takes nobody:
  - nodes: {n1: 1}
  - pods: {old: {gpumem: 12000, runs: n1 gpu0}}
  - nodes: {n1: {cards: [{devmem: 8000}]}}
  - inventory: {n1 gpu0: 12000/0/1}
  - {filter: 1, pending: CARD_MEMORY_SHORT, reason: the most free is 0}

A new pod of the same name replaces the old one:
  - nodes: {n1: 1}
  - pods: {a: {uid: old, gpumem: 12000, runs: n1 gpu0}}
  - pods: {a: {uid: new, gpumem: 4000, runs: n1 gpu0}}
  - apply: {deletedPods: [{name: a, uid: old}]}
  - pods: {a: {uid: old, status: {phase: Failed}}}
  - inventory: {n1 gpu0: 4000/0/1}
