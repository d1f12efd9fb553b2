A card knows its residents:
  - classes: {serving: {value: 900}}
  - nodes: {n1: 1}
  - allocate:
      {name: a, gpumem: 4000, gpucores: 30, labels: {team: ml}, example.com/owner: ann,
       spec: {priorityClassName: serving}}
  - inventory:
      n1 gpu0 residents: a.app0
      n1 gpu0 a.app0 share: 4000/30
      n1 gpu0 a.app0 priority: 900
      n1 gpu0 a.app0 class: serving
      n1 gpu0 a.app0 team: ml
      n1 gpu0 a.app0 example.com/owner: ann
      n1 gpu0 a.app0 bound: no
  - bind: a
  - inventory: {n1 gpu0 a.app0 bound: yes}
  - restart:
  - delete: a
  - inventory: {n1 gpu0 residents: ""}

Residents are listed by name, whatever their history:
  - nodes: {n1: 1}
  - allocate: {name: b, gpumem: 1000}
  - pods: {a: {gpumem: 1000, runs: n1 gpu0}}
  - inventory: {n1 gpu0 residents: a.app0 b.app0}

Avoiding holds in both directions:
  - nodes: {n1: 1}
  - allocate: {name: a, gpumem: 1000, labels: {team: ml}, berth.dev/avoid-sharing-with: tier=batch}
  - {filter: {gpumem: 1000, labels: {tier: batch}}, pending: CARD_SHARING_REFUSED, reason: default/a}
  - {filter: {gpumem: 1000, labels: {tier: web}}, fits: n1}
  - {filter: {gpumem: 1000, berth.dev/avoid-sharing-with: team=ml}, pending: CARD_SHARING_REFUSED}
  - {filter: {gpumem: 1000, berth.dev/avoid-sharing-with: team=web}, fits: n1}

Sharing only with some holds in both directions:
  - nodes: {n1: 1}
  - allocate: {gpumem: 1000, labels: {team: ml}, berth.dev/share-only-with: "team in (ml, cv)"}
  - {filter: 1000, pending: CARD_SHARING_REFUSED}
  - {filter: {gpumem: 1000, labels: {team: cv}}, fits: n1}
  - filter: {gpumem: 1000, labels: {team: cv}, berth.dev/share-only-with: team=cv}
    pending: CARD_SHARING_REFUSED

Every resident must match:
  - nodes: {n1: 1}
  - allocate: {gpumem: 1000, labels: {team: ml}}
  - {filter: &picky {gpumem: 1000, berth.dev/share-only-with: team=ml}, fits: n1}
  - allocate: {name: stranger, gpumem: 1000}
  - {filter: *picky, pending: CARD_SHARING_REFUSED, reason: default/stranger}

A selector sees labels, then annotations, and the priority class:
  - classes: {low: {value: 1, globalDefault: true}}
  - nodes: {n1: 1}
  - allocate: {gpumem: 1000, labels: {a.io/team: ml}, a.io/team: web, a.io/noisy: "true"}
  - {filter: {gpumem: 1000, berth.dev/avoid-sharing-with: a.io/team=web}, fits: n1}
  - {filter: {gpumem: 1000, berth.dev/avoid-sharing-with: a.io/noisy}, pending: CARD_SHARING_REFUSED}
  - filter: {gpumem: 1000, berth.dev/avoid-sharing-with: priorityClassName=low}
    pending: CARD_SHARING_REFUSED

Replicas that avoid each other take different cards but a pod's own containers may share:
  - nodes: {n1: 2}
  - pods:
      a: &replica {apps: [1000, 1000], labels: {app: web}, berth.dev/avoid-sharing-with: app=web,
                   hami.io/gpu-scheduler-policy: binpack}
      b: *replica
      c: *replica
  - plan: {a: n1 gpu1 gpu1, b: n1 gpu0 gpu0, c: PENDING}

Nodes that differ only in their residents' labels are told apart:
  - nodes: {n1: 1, n2: 1}
  - pods:
      a: {gpumem: 1000, runs: n1 gpu0, labels: {team: ml}}
      b: {gpumem: 1000, runs: n2 gpu0, labels: {team: web}}
  - {filter: &shy {gpumem: 1000, berth.dev/avoid-sharing-with: team=ml}, fits: n2}
  - update: {a: {labels: {team: web}}, b: {labels: {team: ml}}}
  - {filter: *shy, fits: n1}

Pods that differ only in their labels are told apart:
  - nodes: {n1: 1}
  - pods: {host: {gpumem: 1000, runs: n1 gpu0, berth.dev/avoid-sharing-with: team=ml}}
  - pods: {a: {gpumem: 1000, labels: {team: ml}}, b: {gpumem: 1000, labels: {team: web}}}
  - plan: {a: PENDING, b: n1 gpu0}

A running pod with a broken selector shares with nobody:
  - nodes: {n1: 1}
  - pods: {a: {gpumem: 1000, runs: n1 gpu0, berth.dev/share-only-with: team in}}
    problem: berth.dev/share-only-with
  - {filter: 1000, pending: CARD_SHARING_REFUSED}

Pods of one shape are told apart by all that a resident's selector reads:
  - nodes: {n1: 1}
  - pods: {a: {gpumem: 1000, runs: n1 gpu0, berth.dev/share-only-with: "job in (x, y),rank>5,!debug"}}
  - {filter: {gpumem: 1000, labels: {job: x, rank: "6"}}, fits: n1}
  - {filter: {gpumem: 1000, labels: {job: x, rank: "5"}}, pending: CARD_SHARING_REFUSED}
  - {filter: {gpumem: 1000, labels: {job: z, rank: "6"}}, pending: CARD_SHARING_REFUSED}
  - {filter: {gpumem: 1000, labels: {job: x, rank: "6", debug: ""}}, pending: CARD_SHARING_REFUSED}
  - update: {a: {berth.dev/share-only-with: job=z}}
  - {filter: {gpumem: 1000, labels: {job: z, rank: "6"}}, fits: n1}
  - {filter: {gpumem: 1000, labels: {job: x, rank: "6"}}, pending: CARD_SHARING_REFUSED}
