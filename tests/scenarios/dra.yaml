A pod waits for its claim and its class:
  - nodes: {n1: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - pods: {p: {uses: c}}
  - {allocate: p, pending: RESOURCE_CLAIM_NOT_READY, reason: ResourceClaim default/c does not exist}
  - await: p
  - resourceClaims: {c: {}}
  - {allocate: p, pending: RESOURCE_CLAIM_NOT_READY, reason: DeviceClass gpu does not exist}
  - await: p
  - announce: {retry: ""}
  - deviceClasses: {gpu: {}}
  - announce: {retry: p}
  - {allocate: p, devices: g0}

A template stands in only for a pod that does not exist yet:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - templates: {t: {}}
  - pods: {draft*3: {from: t}, real: {from: t, uid: u}, lost: {from: other}}
  - plan:
      placed: draft*2
      draft0 devices: g0
      draft1 devices: g1
      real reason: has not been made into a claim
      lost reason: ResourceClaimTemplate default/other does not exist

A pod is announced when its selector has been evaluated:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {is: {model: x}}}}}
  - selectors: "off"
  - pods: {p: {asks: {where: model=x}}}
  - announce: {retry: ""}
  - {allocate: p, pending: RESOURCE_CLAIM_NOT_READY, reason: is still being evaluated}
  - await: p
  - announce: {retry: ""}
  - {allocate: {asks: {}}, devices: g0}
  - selectors: "on"
  - announce: {retry: p}
  - {allocate: p, devices: g1}

A pod is announced when a new device has been evaluated:
  - nodes: {n1: {}, n2: {}}
  - deviceClasses: {gpu: {where: model=x}}
  - slices: {n1: {devices: {g0: {is: {model: y}}}}}
  - pods: {p: {asks: {}}}
  - await: p
  - announce: {retry: ""}
  - selectors: "off"
  - slices: {n2: {devices: {g0: {is: {model: x}}}}}
  - announce: {retry: ""}
  - selectors: "on"
  - announce: {retry: p}
  - {allocate: p, node: n2}

A device that changes is evaluated again:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {where: model=x}}
  - slices: {n1: {devices: {g0: {is: {model: x}}}}}
  - {try: {asks: {}}, devices: g0}
  - slices: {n1: {devices: {g0: {is: {model: y}}}}}
  - {try: {asks: {}}, pending: TOO_FEW_DEVICES}

A selector that does not compile stops only its own pods:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - pods: {bad: {asks: {where: nonsense}}, good: {asks: {}}}
  - plan: {placed: good, bad reason: selector "nonsense" does not compile}

A claim that uses an unsupported field waits with its name:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - {resourceClaims: {c: {derivedAttributes: [{}]}, d: {allocationMode: Some}}, problem: derivedAttributes...allocationMode}
  - {allocate: {uses: c}, pending: RESOURCE_CLAIM_NOT_READY, reason: "spec.devices.requests[0].exactly.derivedAttributes"}
  - {allocate: {uses: d}, pending: RESOURCE_CLAIM_NOT_READY, reason: write ExactCount or All}

An invalid pool gives nothing and the others go on:
  - nodes: {n1: {}, n2: {}, n3: {}}
  - deviceClasses: {gpu: {}}
  - slices:
      n1-a n1-b: {of: 2, devices: {g0: {}}}
      n2: {devices: {g0: {draws: {absent: {s: 1}}}}}
      n3: {devices: {g0: {}}}
  - {filter: {asks: {}}, fits: n3}
  - inventory: {n1 problems: g0, n2 problems: absent}

A taint rule bars devices until it is deleted:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - apply: {deviceTaintRules: [{metadata: {name: r}, spec: {deviceSelector: {device: g0}, taint: {key: k, effect: NoExecute}}}]}
  - {allocate: {asks: {count: 2}}, pending: DEVICE_TAINTED, reason: k}
  - apply: {deletedDeviceTaintRules: [r]}
  - {allocate: {asks: {count: 2}}, devices: g0 g1}

A device that vanishes is still taken when it comes back:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: &one {n1: {devices: {g0: {}}}}
  - pods: {p: {asks: {}}}
  - start: p
  - apply: {deletedResourceSlices: [n1]}
  - slices: *one
  - {allocate: {asks: {}}, pending: DEVICES_IN_USE}

A claim that was written for a bind that failed keeps its devices for its pod:
  - nodes: {n1: {}, n2: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1 n2: {devices: {g*2: {}}}}
  - pods: {p: {asks: {count: 2}}}
  - {allocate: p, at: n2, devices: g0 g1}
  - reserve: p
  - {release: p, released: "yes"}
  - {filter: {asks: {}}, fits: n1}
  - restart:
  - {try: p, node: n2, devices: g0 g1}
  - unreserve: p
  - {filter: {asks: {}}, fits: n1 n2}

Shares pack onto one card:
  - nodes: {n1: {}, n2: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1 n2: &hami {driver: hami-core-gpu.project-hami.io, devices: {g*2: {shared: yes, memory: 16Gi, cores: 100}}}}
  - pods: {a*4: {asks: &quarter {memory: 4Gi, cores: 25}}}
  - start: a*4
  - inventory: {n1 n1/g0: 16384/100/4}

A sharing rule and a disabled card hold for DRA cards:
  - nodes: {n1: {nvidia.com/nouse-gpuuuid: A}}
  - deviceClasses: {gpu: {}}
  - slices:
      n1:
        devices:
          g0: {shared: yes, memory: 16Gi, is: {uuid: A}}
          g1: {shared: yes, memory: 16Gi, is: {uuid: B}}
          g2: {shared: yes, memory: 16Gi, is: {uuid: C}}
  - {allocate: {asks: {memory: 1Gi}, labels: {team: x}}, devices: g1}
  - {allocate: {asks: {memory: 1Gi}, berth.dev/avoid-sharing-with: team=x}, devices: g2}
  - {allocate: {asks: {memory: 1Gi}, nvidia.com/nouse-gpuuuid: "B,C"}, pending: CARD_DISABLED CARD_ID_MISMATCH}

Limits take DRA cards on a node whose device plugin offers none:
  - nodes: {dra: {}, plugin: {plain: 1}}
  - deviceClasses: {gpu: {extendedResourceName: nvidia.com/gpu}}
  - slices: {dra plugin: {devices: {g*2: {}}}}
  - {try: {gpu: 1}, at: plugin, devices: ""}
  - pods: {p: {gpu: 2, uid: p}}
  - {allocate: p, node: dra, devices: g0 g1, requests: container-0-request-0 container-0-request-0}
  - bind: p
  - restart:
  - inventory: {dra dra/g0: 0/100/1, dra dra/g1: 0/100/1}
  - {filter: {gpu: 1}, fits: plugin}

Limits on a part of a card get no DRA device:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {extendedResourceName: nvidia.com/gpu}}
  - slices: {n1: {devices: {g0: {memory: 16Gi}}}}
  - {filter: {gpu: 1}, fits: n1}
  - {filter: 4000, pending: POOL_UNUSABLE, reason: only on whole cards}

Every class answers to its own resource name:
  - nodes: {n1: {}}
  - deviceClasses: {nic: {}}
  - slices: {n1: {driver: dra.net, devices: {nic*2: {}}}}
  - {allocate: {limits: {deviceclass.resource.kubernetes.io/nic: 2}}, devices: nic0 nic1}

The webhook routes a pod that has only a claim:
  - nodes: {n1: {}}
  - deviceClasses: {nic: {extendedResourceName: example.com/nic}}
  - slices: {n1: {driver: dra.net, devices: {nic0: {}}}}
  - templates: {t: {class: nic}}
  - {admit: {from: t}, scheduler: berth}
  - {admit: {uses: not-made-yet}, scheduler: berth}
  - {admit: {limits: {example.com/nic: 1}}, scheduler: berth}
  - {admit: {limits: {example.com/other: 1}}, scheduler: ""}

A queue counts DRA cards with the others:
  - nodes: {n1: {}, n2: {plain: 4}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*4: {}}}}
  - queues: {q: {capability: {nvidia.com/gpu: 3}}}
  - pods: {old: {gpu: 1, runs: n2, queue: q}, a*4: {asks: {}, queue: q}}
  - plan: {placed: a*2, a3 reason: its limit is 3}

A queue limits a class and its capacities by the keys of Volcano:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {where: driver=gpu.nvidia.com}, nic: {where: driver=dra.net}}
  - slices: {n1: {devices: {g0: {shared: yes, memory: 16Gi}}}, n1-net: {driver: dra.net, devices: {nic*4: {}}}}
  - queues: {q: {capability: {deviceclass/nic: 1, memory.deviceclass/gpu: 6Gi}}}
  - pods: {a*3: {asks: {class: nic}, queue: q}, b*3: {asks: {memory: 3Gi}, queue: q}}
  - plan: {placed: a*1 b*2, b2 reason: its limit is 6}

A queue pays once for a shared claim:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - resourceClaims: {c: {}, d: {}}
  - pods: {a*3: {uses: c, queue: q}, b: {uses: d, queue: q}}
  - plan: {placed: a*3, a0 devices: g0, a2 devices: g0}

A preemptor waits until the claim of its victim is cleared:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - pods: {low: {asks: {}}}
  - start: low
  - pods: {high: {asks: {}, priority: 9}, other: {asks: {}}}
  - await: high other
  - announce: {high: n1, evicted: low}
  - {review: {}, accepted: "yes"}
  - delete: low
  - announce: {retry: "", proposed: ""}
  - {allocate: high, pending: ROOM_CLAIMED, reason: has cleared the ResourceClaims of default/low}
  - await: high
  - unreserve: low
  - announce: {retry: high}
  - {allocate: other, pending: DEVICES_IN_USE}
  - {allocate: high, devices: g0}

All the pods of a shared claim are evicted or none:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - resourceClaims: {c: {}}
  - pods: {a0: {uses: c, uid: a0}, a1: {uses: c, uid: a1}}
  - start: a*2
  - pods: {high: {asks: {}, priority: 9}}
  - plan: {high devices: g0, evicted: a*2}
  - update: {a1: {volcano.sh/preemptable: "false"}}
  - plan: {placed: "", evicted: ""}

A pod is evicted for its NIC:
  - nodes: {n1: {}}
  - deviceClasses: {nic: {}}
  - slices: {n1: {driver: dra.net, devices: {nic0: {}}}}
  - pods: {low: {asks: {class: nic}}, idle: {cpu: 1}}
  - start: low idle
  - pods: {high: {asks: {class: nic}, priority: 9}}
  - plan: {high devices: nic0, evicted: low}

A queue takes back the DRA cards that it deserves:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*4: {}}}}
  - queues: {x: {deserved: {nvidia.com/gpu: 2}}, y: {deserved: {nvidia.com/gpu: 2}}}
  - pods: {a*4: {asks: {}, queue: x}}
  - start: a*4
  - pods: {b*3: {asks: {}, queue: y}}
  - plan: {placed: b*2, evicted: a*2}

A gang with a ComputeDomain takes one node each in one clique:
  - nodes: {a0: &a {labels: {clique: a}}, a1: *a, b0: &b {labels: {clique: b}}, b1: *b, b2: *b}
  - deviceClasses: {gpu: {where: driver=gpu.nvidia.com}, channel: {where: driver=compute-domain.nvidia.com}}
  - slices:
      a*2 b*3: {devices: {g*4: {}}}
      a0-imex a1-imex b0-imex b1-imex b2-imex: {driver: compute-domain.nvidia.com, devices: {channel: {}}}
  - pods:
      w*3: &worker
        asks: {requests: {gpu: {count: 2}, channel: {class: channel}}}
        gang: w
        size: 3
        kueue.x-k8s.io/podset-required-topology: clique
      x*3: {<<: *worker, gang: x}
  - plan: {placed: w*3, w nodes: b0 b1 b2}

A gang that shares a claim on local devices needs one node:
  - nodes: {n1: {has: {cpu: 3}}, n2: {has: {cpu: 4}}}
  - deviceClasses: {gpu: {}}
  - slices: {n1 n2: {devices: {g0: {}}}}
  - resourceClaims: {c: {}}
  - pods: {w*2: {uses: c, cpu: 2, gang: w, size: 2}}
  - plan: {placed: w*2, w nodes: n2}

A gang does not count a device that two nodes reach twice:
  - nodes: {n1: {}, n2: {}}
  - deviceClasses: {gpu: {}}
  - slices: {fabric: {driver: fpga.example.com, allNodes: true, devices: {f*2: {}}}}
  - pods: {w*3: {asks: {}, gang: w, size: 3}, x*2: {asks: {}, gang: x, size: 2}}
  - plan: {placed: x*2, x0 devices: f0, x1 devices: f1}

Too many requests are refused by counting:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*10: {}}}}
  - {allocate: {asks: {requests: {r*11: {}}}}, pending: REQUESTS_CONFLICT}
  - {allocate: {asks: {requests: {r*10: {}}}}, node: n1}

A pod whose status names a claim for its limits keeps to DRA:
  - nodes: {dra: {}, plugin: {plain: 1}}
  - deviceClasses: {gpu: {extendedResourceName: nvidia.com/gpu}}
  - slices: {dra: {devices: {g0: {}}}}
  - pods: {p: {gpu: 1, uid: p, status: {extendedResourceClaimStatus: {resourceClaimName: gone}}}}
  - {filter: p, fits: dra}
  - {filter: p, at: plugin, pending: POOL_UNUSABLE, reason: status.extendedResourceClaimStatus}
  - apply: {deletedDeviceClasses: [gpu]}
  - {filter: p, pending: RESOURCE_CLAIM_NOT_READY, reason: no DeviceClass serves its limits}

Pods that were bound before their selectors were evaluated can be reclaimed:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {where: driver=gpu.nvidia.com}}
  - slices: {n1: {devices: {g*4: {}}}}
  - queues: {x: {deserved: {nvidia.com/gpu: 2}}, y: {deserved: {nvidia.com/gpu: 2}}}
  - pods: {a*4: {asks: {}, queue: x}}
  - start: a*4
  - restart:
  - pods: {b*3: {asks: {}, queue: y}}
  - plan: {placed: b*2, evicted: a*2}

A bound pod keeps its devices if its claim is seen to go first:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - pods: {p: {asks: {}}}
  - start: p
  - apply: {deletedResourceClaims: [default/p]}
  - {allocate: {asks: {}}, pending: DEVICES_IN_USE}
  - delete: p
  - {allocate: {asks: {}}, devices: g0}

Nobody is evicted for the devices of a claim that is about to be cleared:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*3: {}}}}
  - pods: {done a b: {asks: {}}}
  - start: done a b
  - delete: done
  - pods: {high: {asks: {count: 2}, priority: 9}}
  - await: high
  - announce: {proposed: ""}
  - unreserve: done
  - announce: {high: n1, evicted: b}

A queue keeps paying for a shared claim until its last pod has gone:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - resourceClaims: {c: {}}
  - pods: {a: {uses: c, uid: a, queue: q}, b: {uses: c, uid: b, queue: q, priority: 100}}
  - start: a b
  - pods: {high: {asks: {}, queue: q, priority: 9}}
  - plan: {placed: "", evicted: ""}
  - delete: a
  - unreserve: a
  - plan: {placed: "", evicted: ""}

Cards that are borrowed through shared claims are taken back:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - queues: {x: {deserved: {nvidia.com/gpu: 1}}, y: {deserved: {nvidia.com/gpu: 1}}}
  - resourceClaims: {c d e: {}}
  - pods: {a*2: {uses: c, queue: x}, b*2: {uses: d, queue: x}}
  - start: a*2 b*2
  - pods: {w*2: {uses: e, queue: y, gang: w, size: 2}, late: {asks: {}, queue: y}}
  - plan: {placed: w*2, evicted: b*2}

A pod on another node is evicted for a device that both reach:
  - nodes: {n1: {zone: a}, n2: {zone: b}}
  - deviceClasses: {gpu: {}}
  - slices: {fabric: {driver: fpga.example.com, allNodes: true, devices: {f0: {}}}}
  - pods: {low: {asks: {}, spec: {nodeSelector: {zone: b}}}}
  - start: low
  - pods: {high: {asks: {}, priority: 9, spec: {nodeSelector: {zone: a}}}}
  - await: high
  - announce: {high: n1, evicted: low}
  - review: {}
  - delete: low
  - unreserve: low
  - announce: {retry: high}
  - {allocate: high, node: n1, devices: f0}

A request takes the alternative that its queue can pay for:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*4: {}}}}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - pods: {p: {queue: q, asks: &either {requests: {a: [{name: two, count: 2}, {name: one}]}}}}
  - plan: {p requests: a/one}
  - {allocate: p, requests: a/one}

A queue reclaims for the alternative that it deserves:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - queues: {x: {deserved: {nvidia.com/gpu: 1}}, y: {deserved: {nvidia.com/gpu: 1}}}
  - pods: {a*2: {asks: {}, queue: x}}
  - start: a*2
  - pods: {p: {asks: *either, queue: y}}
  - plan: {p requests: a/one, evicted: a*1}

A gang takes later alternatives if only those fit:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - pods: {w*2: {asks: *either, gang: w, size: 2}}
  - await: w*2
  - announce: {proposed: w*2}
  - review: {}
  - announce: {retry: w0 w1}
  - {allocate: w0, requests: a/one}
  - {allocate: w1, requests: a/one}

A gang of shares is searched for:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {shared: yes, memory: 24Gi}}}}
  - pods:
      a: {asks: {memory: 12Gi}, gang: w, size: 6}
      b*2: {asks: {memory: 9Gi}, gang: w, size: 6}
      c*3: {asks: {memory: 6Gi}, gang: w, size: 6}
  - plan: {placed: a b*2 c*3}

A pod of several small claims gets room kept for it:
  - config: {holdRoomAfter: 1s}
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {driver: dra.net, devices: {nic*2: {}}}}
  - pods: {a: {asks: {}}}
  - start: a
  - pods: {large: {asks: {requests: {x y: {}}}}}
  - await: large
  - announce: {retry: ""}
  - wait: 2s
  - announce: {proposed: ""}
  - {allocate: {asks: {}}, pending: RESERVED_FOR_OTHER DEVICES_IN_USE}

A claim takes at most 256 pods:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - resourceClaims: {c: {}}
  - pods: {a*257: {uses: c}}
  - plan: {placed: a*256}

Small shares leave the only card that a later request can use:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices:
      n1:
        devices:
          large: {shared: yes, memory: 80Gi, cores: 100}
          a*3: {shared: yes, memory: 16Gi, cores: 100}
          b*4: {shared: yes, memory: 24Gi, cores: 100}
  - allocate:
      asks:
        requests:
          a*3: {memory: 1Gi, cores: 10}
          b*3: {memory: 2Gi, cores: 15}
          c*3: {memory: 3Gi, cores: 7}
          last: {memory: 30Gi, cores: 100}
    node: n1

A manifest that runs without an allocated claim is reported:
  - nodes: {n1: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - pods: {p: {from: t, runs: n1}}
  - plan: {problems: default/p...has no allocated claim}

A claim whose pods end one by one costs no other pod its place:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - resourceClaims: {c: {}}
  - pods: {a: {uses: c, uid: a}, b: {uses: c, uid: b}, other: {asks: {}, priority: 5}}
  - start: a b other
  - delete: a
  - pods: {high: {asks: {}, priority: 9}}
  - plan: {placed: high, evicted: b}

A claim that is about to be cleared delays only those who could use its devices:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {where: driver=gpu.nvidia.com}, nic: {where: driver=dra.net}}
  - slices: {n1: {devices: {g0: {}}}, n1-net: {driver: dra.net, devices: {nic0: {}}}}
  - pods: {done: {asks: {class: nic}}, low: {asks: {}}}
  - start: done low
  - delete: done
  - pods: {high: {asks: {}, priority: 9}}
  - plan: {placed: high, evicted: low}

The cheapest holder of a device that several nodes reach goes:
  - nodes: {n1: {zone: a}, n2: {zone: b}}
  - deviceClasses: {gpu: {}}
  - slices: {fabric: {driver: fpga.example.com, allNodes: true, devices: {f*2: {}}}}
  - pods:
      far: {asks: {}, spec: {nodeSelector: {zone: b}}}
      near: {asks: {}, priority: 5, spec: {nodeSelector: {zone: a}}}
  - start: far near
  - pods: {high: {asks: {}, priority: 9, spec: {nodeSelector: {zone: a}}}}
  - plan: {placed: high, evicted: far}

Both pods of a claim are evicted for the limit of their queue:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - resourceClaims: {c: {}}
  - pods: {a*2: {uses: c, queue: q}}
  - start: a*2
  - pods: {high: {asks: {}, queue: q, priority: 9}}
  - plan: {placed: high, evicted: a*2}

A gang takes the alternatives that its queue can pay for:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*4: {}}}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - pods: {w*2: {asks: *either, queue: q, gang: w, size: 2}}
  - plan: {w0 requests: a/one, w1 requests: a/one}

The webhook leaves a claim alone only for devices outside the pool:
  - nodes: {inside: {}, outside: {outsidePool: true}}
  - deviceClasses: {gpu: {}}
  - templates: {t: {}}
  - {admit: {from: t}, scheduler: berth}
  - slices: {outside: {devices: {g0: {}}}}
  - {admit: {from: t}, scheduler: ""}
  - slices: {inside: {devices: {g0: {}}}}
  - {admit: {from: t}, scheduler: berth}

A borrowed claim is taken back from the pods of other queues too:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - queues: {x: &none {deserved: {nvidia.com/gpu: 0}}, y: *none, z: {deserved: {nvidia.com/gpu: 1}}}
  - resourceClaims: {c: {}}
  - pods: {a: {uses: c, queue: x}, b: {uses: c, queue: y}}
  - start: a b
  - pods: {owed: {asks: {}, queue: z}}
  - plan: {placed: owed, evicted: a b}

A card that a device plugin and a driver both list takes no pod:
  - nodes: {n1: 2}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {is: {uuid: gpu0}}}}}
  - pods: {claim: {asks: {}}, limit*2: {gpu: 1}}
  - plan: {placed: limit*1, limit0: n1 gpu1, problems: besides gpu.nvidia.com...gpu0}

A pod does not join a claim on a card that it may not use:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {is: {uuid: A}}}}}
  - resourceClaims: {c: {}}
  - pods: {first: {uses: c, berth.dev/avoid-sharing-with: team=x}}
  - start: first
  - {try: {uses: c}, devices: g0}
  - {try: {uses: c, labels: {team: x}}, pending: CARD_SHARING_REFUSED}
  - nodes: {n1: {nvidia.com/nouse-gpuuuid: A}}
  - {try: {uses: c}, pending: CARD_DISABLED}

Members whose class is missing are not retried again and again:
  - nodes: {n1: {}}
  - queues: {q: {deserved: {nvidia.com/gpu: 1}}}
  - pods: {w*2: {asks: {}, queue: q, gang: w, size: 1}}
  - await: w*2
  - announce: {proposed: ""}
  - {allocate: w0, pending: RESOURCE_CLAIM_NOT_READY}
  - {allocate: w1, pending: RESOURCE_CLAIM_NOT_READY}
  - await: w*2
  - announce: {retry: ""}

Each request takes its own alternative to suit a queue:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*8: {}}}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - pods:
      p:
        queue: q
        asks: {requests: {a: [{name: one}, {name: three, count: 3}], b: [{name: two, count: 2}, {name: one}]}}
  - plan: {p requests: a/one b/one}
  - {allocate: p, requests: a/one b/one}

A preemptor waits for a claim to be cleared if it can then evict a cheaper pod:
  - nodes: {n1: {zone: a}, n2: {zone: b}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}, n2: {devices: {g*2: {}}}}
  - pods:
      done cheap: {asks: {}, spec: {nodeSelector: {zone: a}}}
      dear: {asks: {count: 2}, priority: 1}
  - start: done cheap dear
  - delete: done
  - pods: {high: {asks: {count: 2}, priority: 9}}
  - await: high
  - announce: {proposed: ""}
  - unreserve: done
  - announce: {high: n1, evicted: cheap}

Cheap holders of other devices do not hide the victim on another node:
  - nodes: {n1: {zone: a}, n2: {zone: b}}
  - deviceClasses: {gpu: {}}
  - slices:
      plain: {driver: fpga.example.com, allNodes: true, of: 3, devices: {a*100: {}}}
      plain-2: {driver: fpga.example.com, allNodes: true, of: 3, devices: {b*100: {}}}
      plain-3: {driver: fpga.example.com, allNodes: true, of: 3, devices: {c*100: {}}}
      rare: {driver: rare.example.com, allNodes: true, devices: {r0: {}}}
  - pods:
      cheap*300: {asks: {where: driver=fpga.example.com}, spec: {nodeSelector: {zone: b}}}
      holder: {asks: {where: driver=rare.example.com}, priority: 1, spec: {nodeSelector: {zone: b}}}
  - start: cheap*300 holder
  - pods: {high: {asks: {where: driver=rare.example.com}, priority: 9, spec: {nodeSelector: {zone: a}}}}
  - plan: {placed: high, evicted: holder}

No pod of a shared claim is reclaimed for CPU from a queue within its share of cards:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {}}}}
  - queues: {x: {deserved: {nvidia.com/gpu: 1, cpu: 1}}, y: {deserved: {cpu: 63}}}
  - resourceClaims: {c: {}}
  - pods: {a b: {uses: c, cpu: 30, queue: x}}
  - start: a b
  - pods: {owed: {cpu: 20, queue: y}}
  - plan: {owed: PENDING, evicted: ""}

A shared claim adds to the demand of a queue once:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*4: {}}}}
  - queues: {x: {deserved: {nvidia.com/gpu: 0}}, y: {}, z: {}}
  - resourceClaims: {c: {}}
  - pods: {old*4: {asks: {}, queue: x}}
  - start: old*4
  - pods: {sharer*4: {uses: c, queue: y}, own*3: {asks: {}, queue: z}}
  - plan: {placed: own*3 sharer*4, evicted: old*4}

A mistyped capacity is named:
  - nodes: {n1: {}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g0: {memory: 80Gi}}}}
  - allocate: {asks: {capacity: {requests: {memroy: 1Gi}}}}
    pending: TOO_FEW_DEVICES
    reason: none has the capacity memroy; did you mean memory?

The partitions of a disabled card count as one card:
  - nodes: {n1: {nvidia.com/nouse-gpuuuid: A}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {part*3: {is: {parentUUID: A}}}}}
  - {filter: {asks: {}}, pending: CARD_DISABLED, CARD_DISABLED count: 1}

Plain cards and those of a driver are never in use at once:
  - nodes: {n1: {plain: 2}}
  - deviceClasses: {gpu: {}}
  - slices: {n1: {devices: {g*2: {}}}}
  - {try: {gpu: 1, asks: {}}, pending: POOL_UNUSABLE}
  - {allocate: {name: limit, gpu: 1}, node: n1}
  - {try: {asks: {}}, pending: POOL_UNUSABLE, reason: both offer its cards}
  - release: limit
  - {allocate: {asks: {}}, node: n1}
  - {try: {gpu: 1}, pending: POOL_UNUSABLE}
