Each kind of preference outweighs packing:
  - nodes: &nodes {full: {plain: 4, zone: a}, empty: {plain: 4, zone: b}}
  - pods: &running {web: {gpu: 3, app: web, runs: full}, db: {app: db, runs: empty}}
  - {try: {gpu: 1}, node: full}
  - {try: {gpu: 1, prefers: zone b}, node: empty}
  - {try: {gpu: 1, prefersNear: db zone}, node: empty}
  - {try: {gpu: 1, prefersApart: web host}, node: empty}
  - {try: {gpu: 1, app: web, prefersSpread: web zone}, node: empty}
  - {score: {gpu: 1, prefers: zone b}, empty preference: 0, full preference: -200}
  - nodes: {full: {plain: 4, zone: a, spec: {taints: [{key: spot, effect: PreferNoSchedule}]}}}
  - {try: {gpu: 1}, node: empty}
  - {try: {gpu: 1, spec: {tolerations: [{key: spot, operator: Exists}]}}, node: full}
  - {try: {gpu: 1, prefers: zone a}, node: empty}

A running pod's preference counts for the pod that it names:
  - nodes: *nodes
  - pods: {web: {gpu: 3, prefersApart: batch host, runs: full}}
  - {try: {gpu: 1, app: batch}, node: empty}
  - {try: {gpu: 1, app: other}, node: full}

Packing chooses among the preferred nodes:
  - nodes: {a1: {plain: 4, zone: a}, b1: {plain: 4, zone: b}, b2: {plain: 4, zone: b}}
  - pods: {x: {gpu: 3, runs: a1}, y: {gpu: 3, runs: b2}}
  - {try: {gpu: 1, prefers: zone b}, node: b2}

A preference refuses no node and evicts no pod:
  - nodes: *nodes
  - pods: {low: {gpu: 4, runs: empty}, high: {gpu: 1, prefers: zone b, priority: 9}}
  - plan: {high nodes: full, evicted: ""}

A woken pod goes to the node that it prefers:
  - pods: {a: {gpu: 1, prefers: zone b}}
  - await: a
  - nodes: *nodes
  - announce: {retry: a}
  - {allocate: a, node: empty}

A gang goes to the zone that it prefers:
  - nodes: {a1: {plain: 2, zone: a}, b1: {plain: 8, zone: b}}
  - pods: {a*2: {gpu: 1, gang: a, size: 2, prefers: zone b}}
  - plan: {a nodes: b1}

Members that prefer to be apart are, while there are nodes:
  - nodes: {n1: {plain: 4}, n2: {plain: 4}, n3: {plain: 4}}
  - pods: {a*4: {gpu: 1, gang: a, size: 4, app: a, prefersApart: a host}}
  - await: a*4
  - announce: {proposed: a*4, a0: n1, a1: n2, a2: n3}

Members that prefer a spread use both zones:
  - nodes: {a1: {plain: 4, zone: a}, b1: {plain: 4, zone: b}}
  - pods: {a*2: {gpu: 1, gang: a, size: 2, app: a, prefersSpread: a zone}}
  - plan: {a nodes: a1 b1}

A gang that needs one rack takes the rack that it prefers:
  - nodes: {n1: {plain: 2, labels: {rack: left}}, n2: {plain: 8, labels: {rack: right}}}
  - pods: {a*2: {gpu: 1, gang: a, size: 2, prefers: rack right, kueue.x-k8s.io/podset-required-topology: rack}}
  - plan: {a nodes: n2}

A gang starts even if its preference would leave a member no room:
  - nodes: {n1: {plain: 4, zone: a}, n2: {plain: 1, zone: b}}
  - pods:
      small: {gpu: 1, gang: g, size: 2, prefers: zone a}
      large: {gpu: 4, gang: g, size: 2}
  - plan: {small nodes: n2, large nodes: n1}

A gang in one domain takes the one that it prefers:
  - nodes: {a1: {plain: 2, zone: a}, b1: {plain: 4, zone: b}}
  - pods: {w*2: {gpu: 1, gang: g, size: 2, prefers: zone b, kueue.x-k8s.io/podset-required-topology: zone}}
  - plan: {w nodes: b1}
