A repeat returns the same grant and renews its lease:
  - nodes: {n1: 1}
  - {allocate: &a {name: a, gpumem: 12000}, grant: 1, leaseEnd: 5m}
  - wait: 1m
  - {allocate: *a, grant: 1, leaseEnd: 6m, hami.io/vgpu-time: 0}
  - inventory: {n1 gpu0: 12000/0/1}

A pod that holds room cannot ask for other room:
  - nodes: {n1: 1, n2: 1}
  - {allocate: {name: a, uid: one, gpumem: 1000}, at: n2}
  - {filter: a, fits: n2}
  - {allocate: a, at: n1, error: ALREADY_EXISTS...node n2}
  - {allocate: {name: a, uid: one, gpumem: 2000}, error: ALREADY_EXISTS...another request}
  - {allocate: {name: a, uid: two, gpumem: 1000}, error: ALREADY_EXISTS...another uid}
  - inventory: {n1 gpu0: 0/0/0, n2 gpu0: 1000/0/1}

A late release cannot free a newer grant:
  - nodes: {n1: 1}
  - {allocate: *a, grant: 1}
  - {release: a, ifGrant: 1, released: yes}
  - {release: a, ifGrant: 1, released: no}
  - {allocate: *a, grant: 2}
  - {release: a, ifGrant: 1, released: no}
  - inventory: {n1 gpu0: 12000/0/1}
  - {release: a, released: yes}
  - inventory: {n1 gpu0: 0/0/0}

A bound pod is neither released nor expired:
  - nodes: {n1: 1}
  - allocate: *a
  - bind: a
  - {release: a, released: no, bound: yes}
  - {wait: 24h, expired: ""}
  - {allocate: a, gets: n1 gpu0, annotations: 0}

A grant expires only after its lease and the bind grace:
  - config: {grantLease: 30s, bindGrace: 10s}
  - nodes: {n1: 1}
  - pods: {a: 12000}
  - allocate: a
  - wait: 20s
  - allocate: a
  - {wait: 39s, expired: ""}
  - {wait: 2s, expired: a}
  - inventory: {n1 gpu0: 0/0/0}
  - plan: {a: n1 gpu0}

A grant outlives a snapshot that lacks it and never expires during one:
  - nodes: {n1: 1}
  - allocate: *a
  - snapshot: begin
  - {wait: 1h, expired: ""}
  - nodes: {n1: 1}
  - snapshot: end
  - {filter: 8000, pending: CARD_MEMORY_SHORT}
  - {wait: 1s, expired: a}

A grant is restored after a restart, with a new lease:
  - nodes: {n1: 1}
  - allocate: *a
  - wait: 6m
  - restart:
  - {wait: 6m, expired: ""}
  - {allocate: a, grant: 1, gets: n1 gpu0, hami.io/vgpu-time: 0}
  - {allocate: 1000, grant: 2}

A grant cannot be restored without its pod:
  - {apply: {grants: [{pod: {name: a}, node: n1}]}, problem: default/a...send the pod}

A grant stands through updates and ends with its pod:
  - nodes: {n1: 1}
  - allocate: *a
  - update: {a: {labels: {team: ml}}}
  - inventory: {n1 gpu0: 12000/0/1, n1 gpu0 a.app0 team: ml}
  - delete: a
  - inventory: {n1 gpu0: 0/0/0}

A pod that is bound elsewhere gives up its grant:
  - nodes: {n1: 1, n2: 1}
  - {allocate: *a, at: n1}
  - update: {a: {runs: n2 gpu0}}
  - inventory: {n1 gpu0: 0/0/0, n2 gpu0: 12000/0/1}

A pod that is bound without its annotations keeps its cards:
  - nodes: {n1: 1}
  - allocate: *a
  - update: {a: {runs: n1}}
  - update: {a: {status: {phase: Running}}}
  - restart:
  - {filter: 4000, fits: n1}
  - {filter: 4001, pending: CARD_MEMORY_SHORT}

A late pending version does not unbind a pod:
  - nodes: {n1: 1}
  - pods: {a: {uid: one, gpumem: 12000, runs: n1 gpu0}}
  - pods: {a: {uid: one, gpumem: 12000}}
  - inventory: {n1 gpu0: 12000/0/1}

An unknown pod is not found:
  - {allocate: nobody, error: NOT_FOUND}

A late version of a pod that is gone displaces no namesake:
  - nodes: {n1: 1}
  - pods: {a: &old {name: a, uid: one, gpumem: 1000, runs: n1 gpu0}}
  - apply: {deletedPods: [{name: a, uid: one}]}
  - {allocate: {name: a, uid: one, gpumem: 1000}, pending: POD_HELD, reason: deleted}
  - allocate: {name: a, uid: two, gpumem: 12000}
  - {pods: {a: *old}, problem: default/a...ignored}
  - inventory: {n1 gpu0: 12000/0/1}

A finished pod stays so, unless a snapshot says otherwise:
  - nodes: {n1: 1}
  - pods: {a: {uid: one, status: {phase: Succeeded}}}
  - {pods: {a: *old}, problem: ignored}
  - inventory: {n1 gpu0: 0/0/0}
  - snapshot: begin
  - nodes: {n1: 1}
  - pods: {a: *old}
  - snapshot: end
  - inventory: {n1 gpu0: 1000/0/1}

One batch may delete a pod and send it again:
  - apply: &again
      deletedPods: [{name: a, uid: one}]
      pods: [{metadata: {name: a, uid: one}, spec: {containers: [{name: main}]}}]
  - apply: *again
  - plan: {pods: a}
