A pod waits for its claim, then for the binding, and is woken by it:
  - nodes: &zones {a1: {plain: 4, zone: a}, b1: {plain: 4, zone: b}}
  - pods: {p: {gpu: 1, claims: data}}
  - {filter: p, pending: VOLUME_CLAIM_NOT_READY, departuresHelp: no, reason: data...does not exist}
  - await: p
  - announce: {retry: p}
  - await: p
  - announce: {retry: ""}
  - claims: {data: {}}
  - {filter: p, pending: VOLUME_CLAIM_NOT_READY, reason: data...bound}
  - announce: {}
  - await: p
  - volumes: {data: {bound: yes, in: zone b}}
  - claims: {data: {bound: yes}}
  - announce: {retry: p}
  - {allocate: p, node: b1}

Nobody is evicted for a pod whose claim is missing:
  - nodes: &one {n1: {plain: 4}}
  - pods: {low: {gpu: 4, runs: n1}, high: {gpu: 1, claims: data, priority: 9}}
  - plan: {placed: "", evicted: "", high reason: data}

A volume that no node reaches is named, and a new node wakes its pod:
  - nodes: *zones
  - volumes: {data: {bound: yes, in: zone c}}
  - claims: {data: {bound: yes}}
  - pods: {p: {gpu: 1, claims: data}}
  - {filter: p, pending: VOLUME_UNREACHABLE, VOLUME_UNREACHABLE count: 2, departuresHelp: no, reason: data}
  - await: p
  - announce: {retry: ""}
  - nodes: {c1: {plain: 1, zone: c}}
  - announce: {retry: p}
  - start: p
  - restart:
  - {filter: {claims: data}, fits: c1}

A pod preempts where its volume is, though other nodes are free:
  - nodes: *zones
  - volumes: {data: {bound: yes, in: zone b}}
  - claims: {data: {bound: yes}}
  - pods: {low: {gpu: 4, runs: b1}, high: {gpu: 1, claims: data, priority: 9}}
  - plan: {high nodes: b1, evicted: low}

A ReadWriteOncePod claim names its user, whose end wakes the next:
  - nodes: *zones
  - volumes: {data: {bound: yes}}
  - claims: &exclusive {data: {bound: yes, mode: ReadWriteOncePod}}
  - pods: {old: {claims: data, runs: a1}, next*2: {gpu: 1, claims: data}}
  - {filter: next0, pending: VOLUME_CLAIM_IN_USE, departuresHelp: yes, reason: default/old}
  - await: next*2
  - announce: {retry: ""}
  - delete: old
  - announce: {}
  - {allocate: next1, pending: VOLUME_CLAIM_IN_USE}
  - {allocate: next0, node: a1}

A pod preempts for a ReadWriteOncePod claim, which is then kept for it:
  - nodes: *zones
  - volumes: {data: {bound: yes}}
  - claims: *exclusive
  - pods:
      other: {gpu: 1, runs: a1}
      low: {gpu: 1, claims: data, runs: b1}
      high: {gpu: 1, claims: data, priority: 9}
  - await: high
  - announce: {high: b1, evicted: low}
  - review: {}
  - delete: low
  - {allocate: {gpu: 1, claims: data}, pending: RESERVED_FOR_OTHER VOLUME_CLAIM_IN_USE}
  - announce: {retry: high}
  - {allocate: high, node: b1}

Two members cannot share a ReadWriteOncePod claim:
  - nodes: *zones
  - volumes: {data: {bound: yes}}
  - claims: *exclusive
  - pods: {a*2: {gpu: 1, gang: a, size: 2, claims: data}}
  - plan: {placed: "", a0 reason: there is room for 1...data}

An attach limit counts each volume once, and raising it wakes a pod:
  - nodes: *one
  - apply: &limit {csiNodes: [{metadata: {name: n1}, spec: {drivers: [{name: disk.csi, allocatable: {count: 2}}]}}]}
  - volumes: &disks {d*4: {bound: yes, driver: disk.csi}}
  - claims: &disk_claims {d*4: {bound: yes}}
  - pods: {old: {claims: d0, runs: n1}, p: {gpu: 1, claims: d1 d2}}
  - {filter: {claims: d0 d1}, fits: n1}
  - {filter: p, pending: ATTACH_LIMIT, ATTACH_LIMIT amounts: 2/1, departuresHelp: yes, reason: disk.csi}
  - await: p
  - announce: {retry: ""}
  - apply: {csiNodes: [{metadata: {name: n1}, spec: {drivers: [{name: disk.csi, allocatable: {count: 3}}]}}]}
  - announce: {retry: p}
  - {allocate: p, node: n1}

A pod preempts for an attachment, which is then kept for it:
  - nodes: *one
  - apply: *limit
  - volumes: *disks
  - claims: *disk_claims
  - pods:
      other: {gpu: 1, runs: n1}
      low: {gpu: 1, claims: d0, runs: n1, priority: 1}
      dear: {gpu: 1, claims: d1, runs: n1, priority: 2}
      high: {gpu: 1, claims: d2, priority: 9}
  - await: high
  - announce: {high: n1, evicted: low}
  - review: {}
  - delete: low
  - {allocate: {cpu: 1, claims: d3}, pending: RESERVED_FOR_OTHER ATTACH_LIMIT}
  - announce: {retry: high}
  - {allocate: high, node: n1}

An attachment is freed only by evicting all who share it:
  - nodes: *one
  - apply: *limit
  - volumes: *disks
  - claims: *disk_claims
  - pods:
      low*2: {gpu: 1, claims: d0, runs: n1}
      kept: {gpu: 1, claims: d1, runs: n1, priority: 9}
      high: {gpu: 1, claims: d2, priority: 9}
  - plan: {placed: high, evicted: low*2}

Members count each other's attachments:
  - nodes: *one
  - apply: *limit
  - volumes: *disks
  - claims: *disk_claims
  - pods:
      a0: {gpu: 1, gang: a, size: 3, claims: d0}
      a1: {gpu: 1, gang: a, size: 3, claims: d1}
      a2: {gpu: 1, gang: a, size: 3, claims: d2}
  - plan: {placed: "", a0 reason: there is room for 2...disk.csi}

A pod is woken when its driver comes to a node:
  - nodes: *one
  - apply:
      csiDrivers: [{metadata: {name: disk.csi}, spec: {preventPodSchedulingIfMissing: true}}]
      csiNodes: [{metadata: {name: n1}}]
  - volumes: *disks
  - claims: *disk_claims
  - pods: {p: {gpu: 1, claims: d0}}
  - {filter: p, pending: CSI_DRIVER_MISSING, reason: disk.csi}
  - await: p
  - announce: {retry: ""}
  - apply: *limit
  - announce: {retry: p}

A pod is woken when its class comes, and when it has the capacity:
  - nodes: *zones
  - claims: {data: {class: fast, size: 100Gi}}
  - pods: {p: {gpu: 1, claims: data}}
  - {filter: p, pending: VOLUME_CLAIM_NOT_READY, reason: fast}
  - await: p
  - announce: {retry: p}
  - await: p
  - announce: {retry: ""}
  - apply:
      storageClasses: [{metadata: {name: fast}, provisioner: disk.csi, volumeBindingMode: WaitForFirstConsumer}]
      csiDrivers: [{metadata: {name: disk.csi}, spec: {storageCapacity: true}}]
      csiStorageCapacities: [{metadata: {name: b}, storageClassName: fast, nodeTopology: {matchLabels: {zone: b}}, capacity: 40Gi}]
  - {filter: p, pending: STORAGE_SHORT, STORAGE_SHORT amounts: 107374182400/42949672960, reason: 100Gi...40Gi}
  - announce: {}
  - await: p
  - apply:
      csiStorageCapacities: [{metadata: {name: b}, storageClassName: fast, nodeTopology: {matchLabels: {zone: b}}, capacity: 1Ti}]
  - announce: {retry: p}
  - {allocate: p, node: b1}

A pod is woken by a free local volume that is large enough:
  - nodes: *zones
  - apply: &local
      storageClasses: [{metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}]
  - volumes: {small: {class: local, size: 1Gi, in: host a1}}
  - claims: {data: {class: local}}
  - pods: {p: {gpu: 1, claims: data}}
  - {filter: p, pending: NO_VOLUME, NO_VOLUME count: 2, reason: data}
  - await: p
  - announce: {retry: ""}
  - volumes: {large: {class: local, in: host b1}}
  - announce: {retry: p}
  - {allocate: p, node: b1}

A grant takes its local volume until it is released:
  - nodes: *zones
  - apply: *local
  - volumes: {disk: {class: local, in: host b1}}
  - claims: &local_claims {c*3: {class: local}}
  - pods: {first: {gpu: 1, claims: c0}, second: {gpu: 1, claims: c1}}
  - {allocate: first, node: b1}
  - {allocate: second, pending: NO_VOLUME}
  - restart:
  - await: second
  - announce: {retry: ""}
  - release: first
  - announce: {retry: second}

Pods that share an unbound claim follow the first to its volume:
  - nodes: *zones
  - apply: *local
  - volumes: {x: {class: local, in: host a1}, y: {class: local, in: host b1}}
  - claims: *local_claims
  - pods: {p*2: {gpu: 3, claims: c0}}
  - plan: {placed: p*1}

Members compete for local volumes:
  - nodes: *zones
  - apply: *local
  - volumes: {x: {class: local, in: host a1}, y: {class: local, in: host b1}}
  - claims: *local_claims
  - pods: &members
      a0: {gpu: 1, gang: a, size: 3, claims: c0}
      a1: {gpu: 1, gang: a, size: 3, claims: c1}
      a2: {gpu: 1, gang: a, size: 3, claims: c2}
  - plan: {placed: "", a0 reason: there is room for 2}
  - volumes: {z: {class: local, in: host b1}}
  - await: a*3
  - announce: {a0: a1, a1: b1, a2: b1}
  - review: {}
  - announce: {retry: a0 a1 a2}
  - {allocate: a2, node: b1}
  - {allocate: a1, node: b1}
  - {allocate: a0, node: a1}

A member with a large claim gets the only large volume:
  - nodes: *zones
  - apply: *local
  - volumes: {x: {class: local, size: 100Gi, in: host a1}, y: {class: local, in: host b1}}
  - claims: {small: {class: local}, large: {class: local, size: 100Gi}}
  - pods:
      a: {gpu: 1, gang: g, size: 2, claims: small}
      b: {gpu: 1, gang: g, size: 2, claims: large}
  - plan: {a nodes: b1, b nodes: a1}

A starving gang keeps the local volumes that it will need:
  - config: {holdRoomAfter: 1s}
  - nodes: *one
  - apply: *local
  - volumes: {x*3: {class: local, in: host n1}}
  - claims: {c*4: {class: local}}
  - pods: {old: {gpu: 2, runs: n1}}
  - pods: *members
  - await: a*3
  - wait: 2s
  - announce: {proposed: ""}
  - {allocate: {cpu: 1, claims: c3}, pending: NO_VOLUME}
  - delete: old
  - announce: {proposed: a*3}

Members go to the zones of their own volumes:
  - nodes: *zones
  - volumes: {left: {bound: yes, in: zone a}, right: {bound: yes, in: zone b}}
  - claims: {left right: {bound: yes}}
  - pods:
      a0: {gpu: 1, gang: a, size: 2, claims: right}
      a1: {gpu: 1, gang: a, size: 2, claims: left}
  - await: a*2
  - announce: {a0: b1, a1: a1}

A gang waits for one member's claim, and starts when it comes:
  - nodes: *zones
  - pods: {a0: {gpu: 1, gang: a, size: 2}, a1: {gpu: 1, gang: a, size: 2, claims: data}}
  - await: a*2
  - announce: {proposed: ""}
  - plan: {placed: "", a0 reason: data}
  - volumes: {data: {bound: yes}}
  - claims: {data: {bound: yes}}
  - announce: {proposed: a*2}

An ephemeral volume uses its template until the pod exists, and then its claim:
  - nodes: *zones
  - apply: *local
  - volumes: {x: {class: local, in: host b1}}
  - pods:
      p*2:
        gpu: 1
        spec:
          volumes:
            - name: scratch
              ephemeral:
                volumeClaimTemplate:
                  spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - plan: {placed: p*1, p nodes: b1}
  - update: {p0: {uid: made}}
  - {filter: p0, pending: VOLUME_CLAIM_NOT_READY, reason: p0-scratch}

A malformed volume or claim stops only its own pod:
  - nodes: *one
  - pods: {a: {spec: {volumes: [{name: data, persistentVolumeClaim: {}}]}}}
    problem: "spec.volumes[0].persistentVolumeClaim.claimName"
  - apply: *local
  - volumes: {x: {class: local}}
  - {claims: {data: {class: local, size: plenty}}, problem: data...storage}
  - pods: {b: {claims: data}, sound: {gpu: 1}}
  - plan: {a: INVALID, b: PENDING, b reason: plenty, placed: sound}

Pods that wait for claims take none of their queue, and are told once:
  - nodes: *one
  - queues: {default: {capability: {nvidia.com/gpu: 1}}}
  - pods: {a*2: {gpu: 1, claims: data}}
  - await: a*2
  - announce: {retry: a0 a1}
  - {filter: a1, pending: VOLUME_CLAIM_NOT_READY}
  - announce: {retry: ""}

A gang with a bound volume is told when it can never fit:
  - nodes: *one
  - volumes: {data: {bound: yes}}
  - claims: {data: {bound: yes}}
  - pods: {a*9: {gpu: 1, gang: a, size: 9, claims: data}}
  - plan: {a0 reason: can never fit}

A starving gang holds no room without enough volumes:
  - config: {holdRoomAfter: 1s}
  - nodes: *one
  - apply: *local
  - volumes: {x: {class: local, in: host n1}}
  - claims: {c*3: {class: local}}
  - pods: *members
  - await: a*3
  - wait: 2s
  - announce: {proposed: ""}
  - {allocate: {gpu: 4}, node: n1}

An old in-tree volume reaches nodes that have only the current zone label:
  - nodes:
      n1: {plain: 1, labels: {topology.kubernetes.io/zone: a}}
      n2: {plain: 1, labels: {topology.kubernetes.io/zone: b}}
  - apply:
      persistentVolumes:
        - metadata: {name: data}
          spec:
            awsElasticBlockStore: {}
            nodeAffinity:
              required:
                nodeSelectorTerms:
                  - matchExpressions: [{key: failure-domain.beta.kubernetes.io/zone, operator: In, values: [b]}]
  - claims: {data: {bound: yes}}
  - {filter: {gpu: 1, claims: data}, fits: n2}

Lookahead leaves a zone to the pods whose volumes are there:
  - nodes: {a1: {plain: 4, zone: a}, b1: {plain: 4, zone: b}}
  - volumes: {data: {bound: yes, in: zone a}}
  - claims: {data: {bound: yes}}
  - pods: {any*4: {gpu: 1}, tied*4: {gpu: 1, claims: data}}
  - plan: {placed: any*4 tied*4, any nodes: b1}
  - restart:
  - plan: {placed: any*4 tied*4}

Members that share an unbound claim go to a volume with room for all:
  - nodes: {small: {plain: 1}, large: {plain: 4}, diskless: {plain: 3}}
  - apply: *local
  - volumes: {x: {class: local, in: host small}, y: {class: local, in: host large}}
  - claims: {shared: {class: local}}
  - pods: {a*3: {gpu: 1, gang: a, size: 3, claims: shared}}
  - plan: {placed: a*3, a nodes: large}

The member whose volume ties it to a node chooses first:
  - nodes: *zones
  - volumes: {data: {bound: yes, in: host a1}}
  - claims: {data: {bound: yes}}
  - pods:
      a: {gpu: 4, gang: g, size: 2, hami.io/node-scheduler-policy: best-fit}
      b: {gpu: 4, gang: g, size: 2, claims: data}
  - plan: {a nodes: b1, b nodes: a1}

A snapshot opens after a pod has named a malformed volume:
  - nodes: *one
  - apply:
      persistentVolumes:
        - metadata: {name: data}
          spec: {nodeAffinity: {required: {nodeSelectorTerms: [matchExpressions: [{key: zone, operator: In}]]}}}
    problem: needs at least one value
  - claims: {data: {bound: yes}}
  - pods: {p: {gpu: 1, claims: data}}
  - restart:
  - plan: {p: PENDING}

A pod on a node that has gone keeps no ReadWriteOncePod claim:
  - nodes: *one
  - volumes: {data: {bound: yes}}
  - claims: {data: {bound: yes, mode: ReadWriteOncePod}}
  - pods: {old: {cpu: 1, claims: data, runs: gone}}
  - {filter: {gpu: 1, claims: data}, fits: n1}
