A pod is announced once, when it fits, and its room is kept:
  - nodes: {n1: 1}
  - pods: {p: {gpu: 1, runs: n1 gpu0}, q: 8000}
  - await: q
  - announce: {retry: ""}
  - delete: p
  - announce: {retry: q}
  - announce: {retry: ""}
  - {try: 9000, pending: CARD_MEMORY_SHORT}
  - {allocate: q, gets: n1 gpu0}

Room that appeared before the wait is not missed:
  - nodes: {n1: 1}
  - await: {name: unsent, gpumem: 8000}
  - announce: {retry: unsent}

Only as many are announced as fit together, by priority and then by arrival:
  - pods: {first: 8000, second: 8000, urgent: {gpumem: 8000, spec: {priority: 5}}, huge: 20000}
  - await: huge
  - await: first
  - await: second
  - await: urgent
  - nodes: {n1: 1}
  - announce: {retry: urgent first}
  - allocate: urgent
  - announce: {retry: ""}
  - wait: 11s
  - announce: {retry: second}

A node that the caller has ruled out wakes nobody:
  - nodes: {n1: 1}
  - {await: {name: a, gpumem: 1000}, except: n1}
  - announce: {retry: ""}
  - nodes: {n2: 1}
  - announce: {retry: a}

A refusal that names no obstacle reaches a pod that has had none:
  - nodes: {n1: 1}
  - pods: {a: {gpumem: 1000, gang: g, size: 2}, b: {gpumem: 1000, gang: g, size: 2, runs: n1 gpu0}}
  - {await: a, except: n1}
  - announce: {retry: a}

A wait follows the pod's latest version, and the quota:
  - nodes: {n1: 1}
  - quotas: {q: {gpumem: 0}}
  - pods: {a: {gpumem: 1000, nvidia.com/use-gputype: A100}}
  - await: a
  - update: {a: {nvidia.com/use-gputype: T4}}
  - announce: {retry: ""}
  - quotas: {q: {gpumem: 1000}}
  - announce: {retry: a}

A wait ends with a grant, a deletion or ten minutes:
  - pods: {old: 1000, granted: 1000, deleted: 1000, left: 1000}
  - await: old
  - wait: 11m
  - await: granted
  - await: deleted
  - await: left
  - nodes: {n1: 1}
  - allocate: granted
  - delete: deleted
  - announce: {retry: left}

Nobody is announced from half a snapshot:
  - nodes: {n1: 1}
  - await: {name: a, gpumem: 1000}
  - snapshot: begin
  - nodes: {n1: 1}
  - announce: {retry: ""}
  - snapshot: end
  - announce: {retry: a}

A malformed or unknown pod cannot wait:
  - {await: {gpumem-percentage: 150}, error: INVALID_ARGUMENT}
  - {await: nobody, error: NOT_FOUND}

A pod is announced when the pod that blocked a node has gone:
  - nodes: {n1: 2}
  - {pods: {broken: {gpu: 1, runs: n1, record: garbled}}, problem: broken}
  - await: {name: a, gpumem: 1000}
  - announce: {retry: ""}
  - delete: broken
  - announce: {retry: a}
