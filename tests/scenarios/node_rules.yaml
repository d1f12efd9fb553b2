Every resource must have room:
  - nodes: {n1: {has: {cpu: 4, memory: 8Gi, example.com/dongle: 1}}}
  - {filter: {cpu: 4, memory: 8Gi, limits: {example.com/dongle: 1}}, fits: n1}
  - {filter: {cpu: 4001m}, pending: RESOURCE_SHORT, reason: needs 4001m cpu...free is 4}
  - {filter: {memory: 9Gi}, pending: RESOURCE_SHORT, reason: needs 9Gi memory...free is 8Gi}
  - {filter: {limits: {example.com/dongle: 2}}, pending: RESOURCE_SHORT}
  - {filter: {limits: {example.com/other: 1}}, pending: RESOURCE_SHORT, departuresHelp: no}

Only a node with a pods entry limits its pods:
  - nodes: {limited: {has: {pods: 1}}, unlimited: {}}
  - pods: {a: {runs: limited}, b: {runs: unlimited}}
  - {filter: {}, fits: unlimited}

Capacity stands in for a missing allocatable:
  - apply: {nodes: [{metadata: {name: n1}, status: {capacity: {cpu: 2}}}]}
  - {filter: {cpu: 2}, fits: n1}

A node selector needs every label:
  - nodes: &labelled
      a: {labels: {zone: east, size: 8}}
      b: {labels: {zone: west, size: 16}}
      c: {}
  - {filter: {spec: {nodeSelector: {zone: east, size: 8}}}, fits: a}
  - {filter: {spec: {nodeSelector: {zone: east, size: 16}}}, pending: NODE_NOT_SELECTED}
  - {filter: {spec: {nodeSelector: {zone: ""}}}, pending: NODE_NOT_SELECTED}

Affinity needs all of any one term:
  - nodes: *labelled
  - {filter: {requires: [matchExpressions: [{key: zone, operator: In, values: [east]}]]}, fits: a}
  - {filter: {requires: [matchExpressions: [{key: zone, operator: NotIn, values: [east]}]]}, fits: b c}
  - {filter: {requires: [matchExpressions: [{key: zone, operator: DoesNotExist}]]}, fits: c}
  - {filter: {requires: [matchExpressions: [{key: size, operator: Gt, values: [8]}]]}, fits: b}
  - filter:
      requires:
        - matchExpressions: [{key: zone, operator: Exists}, {key: size, operator: Lt, values: [9]}]
        - matchFields: [{key: metadata.name, operator: In, values: [c]}]
    fits: a c
  - {filter: {requires: [{}]}, pending: NODE_NOT_SELECTED}

A taint needs a toleration unless it is only a preference:
  - nodes:
      hard: {spec: {taints: [{key: team, value: ml, effect: NoSchedule}]}}
      evicting: {spec: {taints: [{key: team, value: ml, effect: NoExecute}]}}
      soft: {spec: {taints: [{key: team, effect: PreferNoSchedule}]}}
  - {filter: {}, at: hard, pending: NODE_TAINTED, reason: "team=ml:NoSchedule"}
  - {filter: {spec: {tolerations: [{key: team, value: web}]}}, fits: soft}
  - {filter: {spec: {tolerations: [{key: team, value: ml, effect: NoSchedule}]}}, fits: hard soft}
  - {filter: {spec: {tolerations: [{operator: Exists}]}}, fits: hard evicting soft}

A cordon holds until it is lifted or tolerated:
  - nodes: {n1: {spec: {unschedulable: true}}}
  - {filter: {cpu: 1}, pending: NODE_CORDONED}
  - filter: {spec: {tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]}}
    fits: n1
  - nodes: {n1: {}}
  - {filter: {cpu: 1}, fits: n1}

A named node must exist and fit:
  - nodes: {n1: 1, n2: {}}
  - {allocate: 1000, at: n2, pending: NO_CARDS}
  - {allocate: 1000, at: n3, pending: NODE_UNKNOWN, reason: 1 node is not in Berth's node pool (n3)}

A toleration that compares numbers matches no taint, and is no fault:
  - nodes: {free: {}, tainted: {spec: {taints: [{key: sla, value: "950", effect: NoSchedule}]}}}
  - {filter: {cpu: 1, spec: {tolerations: [{key: sla, operator: Gt, value: "900"}]}}, fits: free}

A term that compares with no whole number is skipped while another is sound:
  - nodes: {a: {labels: {pool: a}}, b: {labels: {cuda: "13"}}}
  - filter:
      requires:
        - &cuda {matchExpressions: [{key: cuda, operator: Gt, values: ["12.4"]}]}
        - matchExpressions: [{key: pool, operator: In, values: [a]}]
    fits: a
  - {filter: {requires: [*cuda]}, error: Gt needs one whole number}
