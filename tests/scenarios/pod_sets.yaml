# Roles, sub-groups and topologies within one gang, and the search that places them.

Unlike members that fit only one way are placed:
  - nodes: {n1: {plain: 8}, n2: {plain: 8}}
  - pods:
      four: {gpu: 4, gang: g, size: 6}
      three*2: {gpu: 3, gang: g, size: 6}
      two*3: {gpu: 2, gang: g, size: 6}
  - plan: {placed: four three*2 two*3}

A member that any node takes leaves the pinned one its node:
  - nodes: {n1: {plain: 1, labels: {model: a100}}, n2: {plain: 1}}
  - pods:
      actor: {gpu: 1, cpu: 2, gang: g, size: 2}
      learner: {gpu: 1, gang: g, size: 2, spec: {nodeSelector: {model: a100}}}
  - plan: {actor nodes: n2, learner nodes: n1}

Members that each take half of two cards share three:
  - nodes: {n1: 3}
  - pods: {a*3: {gpu: 2, gpumem: 8000, gang: g, size: 3}}
  - plan: {placed: a*3}

A gang that fits free room in one way evicts nobody:
  - nodes: {n1: {plain: 8}, n2: {plain: 8}, n3: {plain: 2}}
  - pods:
      low: {gpu: 2, runs: n3}
      four: {gpu: 4, gang: g, size: 6, priority: 9}
      three*2: {gpu: 3, gang: g, size: 6, priority: 9}
      two*3: {gpu: 2, gang: g, size: 6, priority: 9}
  - plan: {placed: four three*2 two*3, evicted: ""}

A gang that fits in one way once its victims leave evicts them:
  - nodes: {n1: {plain: 8}, n2: {plain: 8}}
  - pods:
      low: {gpu: 1, runs: n2}
      four: {gpu: 4, gang: g, size: 6, priority: 9}
      three*2: {gpu: 3, gang: g, size: 6, priority: 9}
      two*3: {gpu: 2, gang: g, size: 6, priority: 9}
  - plan: {placed: four three*2 two*3, evicted: low}

A gang is said never to fit only if no arrangement does:
  - nodes: {n1: {plain: 8}, n2: {plain: 8}}
  - pods:
      busy: {gpu: 1, runs: n2}
      four: {gpu: 4, gang: g, size: 6}
      three*2: {gpu: 3, gang: g, size: 6}
      two*3: {gpu: 2, gang: g, size: 6}
  - await: four three*2 two*3
  - announce: {proposed: ""}
  - {filter: four, pending: GANG_SHORT TOO_FEW_SUITABLE_CARDS CARD_IN_USE}
  - {gang: {five*3: {gpu: 5}, one: {gpu: 1}}, pending: GANG_NEVER_FITS GANG_SHORT TOO_FEW_SUITABLE_CARDS CARD_IN_USE}

A head goes anywhere while its workers share a rack:
  - nodes: &racks
      head: {cards: 0, labels: {pool: cpu}}
      l1: {plain: 1, labels: {rack: left}}
      r1: {plain: 1, labels: {rack: right}}
      r2: {plain: 1, labels: {rack: right}}
  - pods:
      launcher: {cpu: 1, gang: g, size: 3, spec: {nodeSelector: {pool: cpu}}}
      worker*2: {gpu: 1, gang: g, size: 3, kueue.x-k8s.io/podset-required-topology: rack}
  - plan: {launcher nodes: head, worker nodes: r1 r2}
  - pods: {busy: {gpu: 1, runs: r2}}
  - plan: {placed: "", launcher reason: some of them within one value of the node label rack}

Each of Kueue's slices has a domain of its own:
  - nodes:
      a1: {plain: 3, labels: {rack: a}}
      b1: {plain: 1, labels: {rack: b}}
      c1: {plain: 2, labels: {rack: c}}
  - pods:
      x0: &slice {gpu: 1, gang: g, size: 4, volcano.sh/task-index: "0", kueue.x-k8s.io/podset-slice-required-topology: rack, kueue.x-k8s.io/podset-slice-size: "2"}
      y0: {<<: *slice, volcano.sh/task-index: "2"}
      x1: {<<: *slice, volcano.sh/task-index: "1"}
      y1: {<<: *slice, volcano.sh/task-index: "3"}
  - plan: {x nodes: c1, y nodes: a1}
  - {pods: {z: {<<: *slice, volcano.sh/task-index: ""}}, problem: needs the pod's index}

Sub-groups start whole, and each within its HyperNode:
  - nodes: {n1: {plain: 3}, n2: {plain: 2}}
  - hyperNodes:
      s1: {tier: 1, members: [{type: Node, selector: {exactMatch: {name: n1}}}]}
      s2: {tier: 1, members: [{type: Node, selector: {exactMatch: {name: n2}}}]}
  - groups:
      g:
        minMember: 2
        subGroupPolicy: [{name: w, subGroupSize: 2, minSubGroups: 1, matchLabelKeys: [part], networkTopology: {highestTierAllowed: 1}}]
  - pods:
      a*2: {gpu: 1, group: g, labels: {part: a}}
      b*2: {gpu: 1, group: g, labels: {part: b}}
      c*2: {gpu: 1, group: g, labels: {part: c}}
  - plan: {placed: a*2 b*2, a nodes: n2, b nodes: n1}

A sub-group waits for its members, and is evicted whole:
  - nodes: {n1: {plain: 5}}
  - groups: {g: {minMember: 2, subGroupPolicy: [{subGroupSize: 2, minSubGroups: 1, matchLabelKeys: [part]}]}}
  - pods:
      a*2: {gpu: 1, group: g, labels: {part: a}, runs: n1}
      b*2: {gpu: 1, group: g, labels: {part: b}, runs: n1}
      c: {gpu: 1, group: g, labels: {part: c}}
  - plan: {placed: "", c reason: needs 2 members...1 more must arrive}
  - pods: {high: {gpu: 2, priority: 9}}
  - plan: {placed: high, evicted: b*2}

A gang spans the fewest racks:
  - nodes:
      n1: {plain: 1, labels: {rack: a}}
      n2: {plain: 1, labels: {rack: b}}
      n3: {plain: 1, labels: {rack: c}}
      n4: {plain: 1, labels: {rack: d}}
      n5: {plain: 1, labels: {rack: c}}
      n6: {plain: 1, labels: {rack: d}}
  - pods: {a*4: {gpu: 1, gang: g, size: 4, kueue.x-k8s.io/podset-preferred-topology: rack}}
  - plan: {a nodes: n3 n4 n5 n6}

The cluster is one tier above the highest HyperNode:
  - nodes: {n1: 1, n2: 1}
  - groups: {g: {minMember: 2, networkTopology: {highestTierAllowed: 1}}}
  - pods: {a*2: {gpu: 1, group: g}}
  - plan: {placed: a*2}
  - hyperNodes: {s1: {tier: 1, members: [{type: Node, selector: {exactMatch: {name: n1}}}]}}
  - plan: {placed: ""}
  - groups: {g: {minMember: 2, networkTopology: {highestTierAllowed: 2}}}
  - plan: {placed: a*2}

Members start by their own priority, then the head, then by index:
  - nodes: {n1: {plain: 3}}
  - classes: {job: {value: 5}}
  - groups: {g: {minMember: 3, priorityClassName: job}}
  - pods:
      late: {gpu: 1, group: g, volcano.sh/task-index: "2"}
      early: {gpu: 1, group: g, volcano.sh/task-index: "1"}
      master: {gpu: 1, group: g, role: master}
      urgent: {gpu: 1, group: g, priority: 7}
  - plan: {placed: early master urgent}

A PodGroup needs no minMember:
  - nodes: {n1: 1}
  - groups: {g: {queue: default}}
  - pods: {a: {gpu: 1, group: g}}
  - plan: {placed: a}

A sub-group keeps to its domain when its members name different topologies:
  - nodes: {n1: {plain: 1, zone: a}, n2: {plain: 1, zone: a}}
  - hyperNodes:
      s1: {tier: 1, members: [{type: Node, selector: {exactMatch: {name: n1}}}]}
      s2: {tier: 1, members: [{type: Node, selector: {exactMatch: {name: n2}}}]}
  - groups: {g: {minMember: 2, subGroupPolicy: [{subGroupSize: 2, networkTopology: {highestTierAllowed: 1}}]}}
  - pods:
      leader: {gpu: 1, group: g}
      worker: {gpu: 1, group: g, kueue.x-k8s.io/podset-required-topology: zone}
  - plan: {placed: ""}
  - nodes: {n2: {plain: 2, zone: a}}
  - plan: {leader nodes: n2, worker nodes: n2}

A victim of one pod set stays if another set's victim frees its room:
  - nodes: {n1: {plain: 8, labels: {rack: a}}}
  - pods:
      small: {gpu: 1, runs: n1}
      large: {gpu: 7, runs: n1, priority: 1}
      worker: {gpu: 1, gang: g, size: 2, priority: 9, kueue.x-k8s.io/podset-required-topology: rack}
      head: {gpu: 2, gang: g, size: 2, priority: 9}
  - plan: {placed: head worker, evicted: large}

A gang that must search evicts the lowest priorities that will do:
  - nodes: {n1: {plain: 1, labels: {pool: a}}, n2: {plain: 1}, n3: {plain: 1}}
  - pods:
      lowest: {gpu: 1, runs: n1}
      dear: {gpu: 1, runs: n2, priority: 8}
      cheap: {gpu: 1, cpu: 8, runs: n3, priority: 1}
      free: {gpu: 1, cpu: 2, gang: g, size: 2, priority: 9}
      pinned: {gpu: 1, gang: g, size: 2, priority: 9, spec: {nodeSelector: {pool: a}}}
  - plan: {placed: free pinned, evicted: cheap lowest}

Smaller members stand in for one that the queue has no room for:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {capability: {nvidia.com/gpu: 4}}}
  - groups: {g: {minMember: 2, queue: q}}
  - pods: {large: {gpu: 3, group: g}, small*2: {gpu: 2, group: g}}
  - plan: {placed: small*2}

An elastic gang takes a domain that holds all its members:
  - nodes: {a1: {plain: 2}, b1: {plain: 4}, c1: {plain: 8}}
  - hyperNodes: &racks
      r0: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "^a"}}}]}
      r1: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "^b"}}}]}
      r2: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "^c"}}}]}
  - groups: {g: {minMember: 2, networkTopology: {highestTierAllowed: 1}}}
  - pods: {m*4: {gpu: 1, group: g}}
  - plan: {placed: m*4, m nodes: b1}

Elastic members use the fewest lower domains:
  - nodes: {a1: {plain: 1}, b1: {plain: 2}, c1: {plain: 3}}
  - hyperNodes: *racks
  - groups: {g: {minMember: 1, networkTopology: {highestTierAllowed: 2}}}
  - pods: {m*5: {gpu: 1, group: g}}
  - plan: {placed: m*5, m nodes: b1 c1}

A gang that evicts uses the fewest lower domains that cost no more:
  - nodes: {a1: {plain: 1}, b1: {plain: 1}, a2: {plain: 1}, b2: {plain: 1}}
  - hyperNodes: *racks
  - groups: {g: {minMember: 2, networkTopology: {highestTierAllowed: 2}}}
  - pods:
      young0: {gpu: 1, runs: a1}
      young1: {gpu: 1, runs: b1}
      old0: {gpu: 1, runs: a2, metadata: {creationTimestamp: "1969-01-01T00:00:00Z"}}
      old1: {gpu: 1, runs: b2, priority: 1}
      m*2: {gpu: 1, group: g, priority: 9}
  - plan: {m nodes: a1 a2, evicted: old*1 young*1}

A tight gang is searched for in a rack before it takes two:
  - nodes: {a1: {plain: 8}, b1: {plain: 8}, a2: {plain: 8}}
  - hyperNodes: *racks
  - groups: {g: {minMember: 6, networkTopology: {highestTierAllowed: 2}}}
  - pods: {m0: {gpu: 4, group: g}, m1: &three {gpu: 3, group: g}, m2: *three, m3: &two {gpu: 2, group: g}, m4: *two, m5: *two}
  - plan: {m nodes: a1 a2}

Without cards, the domain with the least free CPU is the fullest:
  - nodes: {a1: {plain: 0}, b1: {plain: 0}}
  - hyperNodes: *racks
  - groups: {g: {minMember: 2, networkTopology: {highestTierAllowed: 1}}}
  - pods: {running: {cpu: 1, runs: b1}, m*2: {cpu: 2, group: g}}
  - plan: {m nodes: b1}

Members that ask first wait a moment for one that starts before them:
  - nodes: {n1: {plain: 2}}
  - groups: {g: {minMember: 2}}
  - pods: {worker*2: {gpu: 1, group: g}, master: {gpu: 1, group: g, role: master}}
  - await: worker*2
  - announce: {proposed: ""}
  - await: master
  - announce: {proposed: master worker*1}

They start without it if it does not ask:
  - nodes: {n1: {plain: 2}}
  - groups: {g: {minMember: 2}}
  - pods: {worker*2: {gpu: 1, group: g}, master: {gpu: 1, group: g, role: master}}
  - await: worker*2
  - wait: 1s
  - announce: {proposed: worker*2}

A gang does not start again elsewhere until its members' eviction has begun:
  - nodes: {n1: {plain: 1, zone: a}, n2: {plain: 1, zone: b}}
  - pods:
      first: {gpu: 1, gang: g, size: 1, runs: n1, kueue.x-k8s.io/podset-required-topology: zone}
      second: {gpu: 1, gang: g, size: 1, kueue.x-k8s.io/podset-required-topology: zone}
      urgent: {gpu: 1, priority: 9, spec: {nodeSelector: {zone: a}}}
  - await: urgent second
  - announce: {proposed: urgent, evicted: first}
  - announce: {proposed: ""}
  - delete: first
  - announce: {proposed: second}

A gang that has waited keeps its turn while new members ask out of order:
  - nodes: {n1: {plain: 2}}
  - groups: {g: {minMember: 2}}
  - pods: {running: {gpu: 2, runs: n1, priority: 9}, worker*3: {gpu: 1, group: g}}
  - await: worker0 worker1
  - wait: 1s
  - pods: {master: {gpu: 1, group: g, role: master}}
  - await: worker2
  - delete: running
  - announce: {proposed: worker*2}
