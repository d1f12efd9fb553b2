A skew gives the label and the numbers:
  - nodes: &uneven {a1: {plain: 4, zone: a}, b1: {zone: b}}
  - pods: {web0: {gpu: 1, app: web, runs: a1}}
  - filter: &web {gpu: 1, app: web, spread: web zone}
    at: a1
    pending: SPREAD_SKEW
    SPREAD_SKEW amounts: 2/1
    reason: zone
  - {filter: {gpu: 1, app: web, spread: web rack}, pending: TOPOLOGY_LABEL_MISSING, reason: rack}

A pod is woken when the emptiest zone gains a pod:
  - nodes: *uneven
  - pods: {old: {gpu: 1, app: web, runs: a1}, new: *web}
  - await: new
  - announce: {retry: ""}
  - pods: {other: {app: web, runs: b1}}
  - announce: {retry: new}
  - {allocate: new, node: a1}

A pod is woken when the emptiest zone goes:
  - nodes: *uneven
  - pods: {old: {gpu: 1, app: web, runs: a1}, new: *web}
  - await: new
  - announce: {retry: ""}
  - apply: {deletedNodes: [b1]}
  - announce: {retry: new}
  - {allocate: new, node: a1}

A pod is woken when one that counts against it starts to terminate:
  - nodes: *uneven
  - pods: {old: {gpu: 1, app: web, runs: a1}, new: *web}
  - await: new
  - announce: {retry: ""}
  - update: {old: {metadata: {deletionTimestamp: "1970-01-01T00:00:00Z"}}}
  - announce: {retry: new}
  - {allocate: new, node: a1}

A zone outside the pool counts, as do its pods:
  - nodes: {a1: {plain: 4, zone: a}, outside: {zone: b, outsidePool: true}}
  - pods: {new*3: *web}
  - plan: {placed: new*1}
  - pods: {far: {app: web, runs: outside}}
  - plan: {placed: new*2}

A plan places a pod once a later one has evened the zones:
  - nodes: *uneven
  - pods: {old: {gpu: 1, app: web, runs: a1}, new: *web, small: {cpu: 1, app: web, spread: web zone}}
  - plan: {placed: new small}

A pod preempts to lower a skew, and no other fills the gap:
  - nodes: *uneven
  - pods:
      other: {gpu: 1, runs: a1}
      low*2: {gpu: 1, app: web, runs: a1, priority: 1}
      far: {cpu: 1, app: web, runs: b1}
      high: {<<: *web, priority: 9}
  - await: high
  - announce: {high: a1, evicted: low*1}
  - review: {}
  - delete: low1
  - {allocate: *web, at: a1, pending: SPREAD_SKEW}
  - announce: {retry: high}
  - {allocate: high, node: a1}

A pod with no spread of its own does not undo what a preemption gained:
  - nodes: *uneven
  - pods:
      low: {gpu: 1, app: web, runs: a1}
      high: {<<: *web, priority: 9}
      filler: {gpu: 1, app: web}
  - await: high
  - announce: {high: a1, evicted: low}
  - review: {}
  - delete: low
  - await: filler
  - announce: {}
  - {allocate: high, node: a1}

Members share a zone only once each has one:
  - nodes: &zones {n1: {cards: 4, zone: x}, n2: {cards: 4, zone: x}, n3: {cards: 4, zone: y}}
  - pods: {a*4: &member {gpu: 1, gang: a, size: 4, app: a, spread: a zone}}
  - await: a*4
  - announce: {a0: n1, a1: n3, a2: n1, a3: n3}

Members are granted their nodes in an order that passes through a skew:
  - nodes: *zones
  - pods: {a*4: *member}
  - await: a*4
  - announce: {proposed: a*4}
  - review: {}
  - announce: {retry: a0 a1 a2 a3}
  - {allocate: a0, node: n1}
  - {allocate: a2, node: n1}
  - {allocate: a3, node: n3}
  - {allocate: a1, node: n3}

A gang does not start while one zone is too small for its share:
  - nodes: {n1: {plain: 8, zone: x}, n2: {plain: 1, zone: y}}
  - pods: {a*4: *member}
  - plan: {placed: "", a0 reason: there is room for 3}

A gang evicts in the zone that its spread needs:
  - nodes: {n1: {plain: 8, zone: x}, n2: {plain: 2, zone: y}}
  - pods: {near: {gpu: 1, runs: n1}, far*2: {gpu: 1, runs: n2}, a*4: {<<: *member, priority: 9}}
  - plan: {placed: a*4, evicted: far*2}

A starving gang keeps room in each zone:
  - config: {holdRoomAfter: 1s}
  - nodes: {n1: {plain: 8, zone: x}, n2: {plain: 2, zone: y}}
  - pods: {old*2: {gpu: 1, runs: n2}, a*4: *member}
  - await: a*4
  - wait: 2s
  - announce: {proposed: ""}
  - delete: old0
  - announce: {proposed: ""}
  - {allocate: {gpu: 1}, at: n2, pending: CARD_IN_USE}
  - delete: old1
  - announce: {proposed: a*4}

A malformed constraint makes its pod invalid, with the field:
  - nodes: *uneven
  - pods: {a: {spec: {topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}}
    problem: "spec.topologySpreadConstraints[0].maxSkew"
  - pods: {b: {spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: Never}]}}}
    problem: "spec.topologySpreadConstraints[0].whenUnsatisfiable"
  - pods: {c: {spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 0}]}}}
    problem: "spec.topologySpreadConstraints[0].minDomains"
  - pods: {d: {spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honour}]}}}
    problem: "spec.topologySpreadConstraints[0].nodeTaintsPolicy"
  - {pods: {e: {spread: web}}, problem: "spec.topologySpreadConstraints[0].topologyKey"}
  - plan: {a: INVALID, b: INVALID, c: INVALID, d: INVALID, e: INVALID, a reason: maxSkew}

A gang finds the order in which its spread holds:
  - nodes: {a1: {plain: 4, zone: a}, b1: {plain: 4, zone: b}}
  - pods:
      a*2: {gpu: 1, gang: g, size: 4, app: g, spread: g zone, claims: left}
      b*2: {gpu: 1, gang: g, size: 4, app: g, spread: g zone, claims: right}
  - volumes: {left: {bound: yes, in: zone a}, right: {bound: yes, in: zone b}}
  - claims: {left right: {bound: yes}}
  - await: a*2 b*2
  - announce: {proposed: a*2 b*2}
  - review: {}
  - announce: {retry: a0 a1 b0 b1}
  - start: a0 a1 b0 b1
  - plan: {placed: ""}

A preemptor keeps its room while the replica that balances it awaits a victim:
  - nodes: {a1: {plain: 2, zone: a}, b1: {plain: 1, zone: b}}
  - pods:
      running: {gpu: 1, app: web, priority: 9, runs: a1}
      quick: {gpu: 1, runs: a1}
      slow: {gpu: 1, runs: b1}
      w*2: {gpu: 1, app: web, priority: 9, spread: web zone}
  - await: w*2
  - announce: {w0: b1, w1: a1, evicted: quick slow}
  - {review: {}, proposal: 1}
  - {review: {}, proposal: 2}
  - delete: quick
  - announce: {proposed: ""}
  - {allocate: {gpu: 1}, pending: CARD_IN_USE}
  - delete: slow
  - announce: {retry: w0}
  - start: w0
  - announce: {retry: w1}
  - {allocate: w1, node: a1}
