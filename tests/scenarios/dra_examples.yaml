A small claim leaves the large card to a large one:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {memory: 80Gi}, g1: {memory: 24Gi}}}}
  - {allocate: {asks: {memory: 16Gi}}, devices: g1, consumes: "", reach: metadata.name=n1}
  - {allocate: {asks: {memory: 40Gi}}, devices: g0}
  - {allocate: {asks: {}}, pending: DEVICES_IN_USE, reason: request a of class gpu}

A share is rounded up to its step:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: &stepped
      n1:
        devices:
          g0:
            shared: yes
            memory: 16Gi
            cores: 100
            policies: {memory: {default: 2Gi, validRange: {min: 2Gi, step: 2Gi}}}
  - {allocate: {asks: {memory: 1Gi, cores: 10}}, consumes: "cores=10,memory=2Gi"}
  - {allocate: {asks: {memory: 5Gi, cores: 10}}, consumes: "cores=10,memory=6Gi"}
  - {allocate: {asks: {memory: 9Gi, cores: 10}}, pending: CARD_MEMORY_SHORT, CARD_MEMORY_SHORT amounts: 10240/8192}

A capacity with no default goes whole to a share that does not name it:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: *stepped
  - {allocate: {asks: {memory: 4Gi}}, consumes: "cores=100,memory=4Gi"}
  - {allocate: {asks: {memory: 4Gi, cores: 10}}, pending: CARD_CORES_SHORT}
  - {allocate: {asks: {memory: 4Gi, cores: 0}}, consumes: "cores=0,memory=4Gi"}

A share takes the next valid value:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices:
      n1: {devices: {g0: {shared: yes, memory: 80Gi, policies: {memory: {default: 10Gi, validValues: [10Gi, 20Gi, 40Gi]}}}}}
  - {allocate: {asks: {memory: 11Gi}}, consumes: memory=20Gi}
  - {allocate: {asks: {memory: 41Gi}}, pending: TOO_FEW_DEVICES}
  - {allocate: {asks: {}}, consumes: memory=10Gi}

A count takes different devices and two requests may share one:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: &g0 {shared: yes, memory: 16Gi, is: {uuid: A}}, g1: {shared: yes, memory: 16Gi, is: {uuid: B}}}}}
  - {try: {asks: {count: 2, memory: 1Gi}}, devices: g0 g1}
  - {try: {asks: {requests: {a b: {memory: 1Gi}}}}, devices: g0 g0, requests: a b}
  - try: {asks: {requests: {a b: {memory: 1Gi}}, constraints: [{distinctAttribute: gpu.nvidia.com/uuid}]}}
    devices: g0 g1
  - slices: {n1: {devices: {g0: *g0}}}
  - {try: {asks: {count: 2, memory: 1Gi}}, pending: TOO_FEW_DEVICES, TOO_FEW_DEVICES amounts: 2/1}

Partitions draw on the same counters:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices:
      n1-counters: {of: 2, counters: {card: {s*2: 1}}}
      n1-devices:
        of: 2
        devices:
          whole: {is: {size: whole}, draws: {card: {s*2: 1}}}
          left: {is: {size: half}, draws: {card: {s0: 1}}}
          right: {is: {size: half}, draws: {card: {s1: 1}}}
  - {allocate: {asks: {where: size=half}}, devices: left}
  - {allocate: {asks: {where: size=whole}}, pending: DEVICES_IN_USE}
  - {allocate: {asks: {where: size=half}}, devices: right}

A card and a NIC are found under one PCIe root:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {where: driver=gpu.nvidia.com}, nic: {where: driver=dra.net}}
  - slices:
      n1: {devices: {g0: {}, g1: {is: {resource.kubernetes.io/pcieRoot: A}}, g2: {is: {resource.kubernetes.io/pcieRoot: B}}}}
      n1-net: {driver: dra.net, devices: {nic*2: {is: {resource.kubernetes.io/pcieRoot: B}}}}
  - allocate: &pair
      asks: {requests: {gpu: {}, nic: {class: nic}}, constraints: [{matchAttribute: resource.kubernetes.io/pcieRoot}]}
    devices: g2 nic0
  - {allocate: *pair, pending: REQUESTS_CONFLICT, reason: the same resource.kubernetes.io/pcieRoot}
  - inventory: {n1 dra.net: 1 of 2}

A request falls back to its next alternative:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {memory: 40Gi}}}}
  - try: &either {asks: {requests: {a: [{name: big, memory: 80Gi}, {name: small, count: 2}]}}}
    devices: g0 g1
    requests: a/small a/small
  - nodes: {n2: {}}
  - slices: {n2: {devices: {g*8: {memory: 80Gi}}}}
  - {try: *either, node: n2, requests: a/big}

All needs every device free unless it has admin access:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - {allocate: {asks: {}}, devices: g0}
  - {allocate: {asks: {allocationMode: All}}, pending: DEVICES_IN_USE}
  - {allocate: {asks: {allocationMode: All, adminAccess: true}}, devices: g0 g1}
  - {allocate: {asks: {}}, devices: g1}

An incomplete pool gives nothing and the older generation is no fallback:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1-old: {generation: 1, devices: {g0: {}}}, n1-a: {generation: 2, of: 2, devices: {g1: {}}}}
  - {allocate: {asks: {}}, pending: POOL_UNUSABLE, reason: gpu.nvidia.com/n1...resourceSliceCount is 2}
  - {allocate: {asks: {allocationMode: All}}, pending: POOL_UNUSABLE}
  - inventory: {n1 problems: gpu.nvidia.com/n1...resourceSliceCount is 2}
  - slices: {n1-b: {generation: 2, of: 2, devices: {g2: {}}}}
  - {allocate: {asks: {allocationMode: All}}, devices: g1 g2}

A tainted device needs a toleration:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {taints: [{key: xid, effect: NoSchedule}]}, g1: {taints: [{key: xid, effect: None}]}}}}
  - {allocate: {asks: {}}, devices: g1}
  - {allocate: {asks: {}}, pending: DEVICES_IN_USE}
  - {allocate: {asks: {tolerations: [{key: xid, operator: Exists}]}}, devices: g0}

A selector that fails on a device refuses that node:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}, g1: {is: {model: x}}}}}
  - {try: {asks: {where: model=x}}, pending: SELECTOR_FAILED, reason: "gpu.nvidia.com/n1/g0: no such key: model"}
  - {try: {asks: {where: "model?=x"}}, devices: g1}
  - slices: {n1: {devices: {g1: {is: {model: x}}, g0: {}}}}
  - {try: {asks: {where: model=x}}, devices: g1}

A device that several nodes reach says which:
  - nodes: {n1: {labels: {rack: a}}, n2: {labels: {rack: a}}, n3: {labels: {rack: b}}}
  - deviceClasses: {gpu: {}}
  - slices:
      fabric:
        driver: fpga.example.com
        nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [a]}]}]}
        devices: {f0: {}, f1: {bindsToNode: true}}
  - {filter: {asks: {}}, fits: n1 n2}
  - {allocate: {asks: {}}, at: n2, devices: f0, reach: rack=a}
  - {allocate: {asks: {}}, at: n1, devices: f1, reach: metadata.name=n1}
  - {filter: {asks: {}}, pending: DEVICES_IN_USE TOO_FEW_DEVICES}

A shared claim keeps its device until it is cleared:
  - nodes: {n1: {}, n2: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - resourceClaims: {both: {}}
  - pods: {p: {uses: both, uid: p}, q: {uses: both, uid: q}, new: {asks: {}}}
  - start: p
  - {filter: q, fits: n1}
  - start: q
  - restart:
  - inventory: {n1 n1/g0 claims: default/both, n1 n1/g0: 0/100/1}
  - delete: p
  - unreserve: p
  - {allocate: new, at: n1, pending: DEVICES_IN_USE}
  - delete: q
  - {allocate: new, at: n1, pending: DEVICES_IN_USE}
  - unreserve: q
  - {allocate: new, devices: g0}
