# Jobs that are alike wait in one line, which must change no outcome.

All the jobs of a line that have room start in one cycle, ahead of a lower priority:
  - nodes: {n1: {plain: 3}}
  - pods: {running: {gpu: 3, runs: n1, priority: 9}, low: {gpu: 1}, high*4: {gpu: 1, priority: 5}}
  - await: low high*4
  - announce: {retry: ""}
  - delete: running
  - announce: {retry: high0 high1 high2}

A pod that has gone leaves its line:
  - nodes: {n1: {plain: 1}}
  - pods: {running: {gpu: 1, runs: n1}, a*3: {gpu: 1}}
  - await: a*3
  - announce: {retry: ""}
  - delete: a0 running
  - announce: {retry: a1}

A pod's own rules do not hold back those behind it:
  - nodes: {n1: {plain: 1}}
  - pods:
      web: {cpu: 1, port: 80, runs: n1}
      running: {gpu: 1, runs: n1}
      clashes: {gpu: 1, port: 80}
      vetoed: {gpu: 1}
      plain: {gpu: 1}
  - await: clashes
  - {await: vetoed, except: n1}
  - await: plain
  - announce: {retry: ""}
  - delete: running
  - announce: {retry: plain}

Held pods hear at once when their queue's limit rises:
  - nodes: {n1: {}}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - pods: {a*4: {gpu: 1, queue: q}}
  - await: a*4
  - announce: {retry: a1 a2 a3}
  - announce: {retry: ""}
  - queues: {q: {capability: {nvidia.com/gpu: 3}}}
  - announce: {retry: a1 a2}

A pod that its budget held starts once the budget has gone:
  - nodes: {n1: {plain: 4}}
  - queues: {q: {deserved: {nvidia.com/gpu: 0}}}
  - budgets:
      x: {selector: {matchLabels: {app: x}}, maxUnavailable: 0}
      y: {selector: {matchLabels: {app: y}}, maxUnavailable: 0}
  - pods: {x: {gpu: 1, queue: q, app: x}, y: {gpu: 1, queue: q, app: y}}
  - await: x y
  - announce: {retry: x y}
  - apply: {deletedDisruptionBudgets: [default/y]}
  - announce: {retry: y}

Pods in a line are held when their queue's limit falls:
  - nodes: {n1: {}}
  - queues: {q: {capability: {nvidia.com/gpu: 5}}}
  - pods: {a*5: {gpu: 1, queue: q}}
  - await: a*5
  - announce: {retry: ""}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - announce: {retry: a2 a3 a4}

A gang in a line starts with its smaller members as soon as its queue has room for those:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {capability: {nvidia.com/gpu: 4}}}
  - groups: {g: {minMember: 2, queue: q}}
  - pods: {running: {gpu: 2, queue: q, runs: n1}, large: {gpu: 3, group: g}, small*2: {gpu: 2, group: g}}
  - await: large small*2
  - announce: {proposed: ""}
  - delete: running
  - announce: {proposed: small*2}

The elastic members of running gangs wait in a line, behind jobs that have not started:
  - nodes: {n1: {plain: 6}}
  - pods:
      running*4: {gpu: 1, runs: n1}
      first: {gpu: 1, gang: a, size: 1, runs: n1}
      second: {gpu: 1, gang: b, size: 1, runs: n1}
      a*2: {gpu: 1, gang: a, size: 1}
      b*2: {gpu: 1, gang: b, size: 1}
      lone: {gpu: 1}
  - await: a*2 b*2 lone
  - announce: {retry: ""}
  - delete: running0 running1 running2
  - announce: {retry: lone a0 b0}

Gangs of one line each get room in their own domain:
  - nodes: {n1: {plain: 2, zone: a}, n2: {plain: 2, zone: b}}
  - pods:
      filler0: {gpu: 1, runs: n1}
      filler1: {gpu: 1, runs: n2}
      first: {gpu: 1, gang: a, size: 1, runs: n1, kueue.x-k8s.io/podset-required-topology: zone}
      second: {gpu: 1, gang: b, size: 1, runs: n2, kueue.x-k8s.io/podset-required-topology: zone}
      a: {gpu: 1, gang: a, size: 1, kueue.x-k8s.io/podset-required-topology: zone}
      b: {gpu: 1, gang: b, size: 1, kueue.x-k8s.io/podset-required-topology: zone}
  - await: a b
  - announce: {proposed: ""}
  - delete: filler1
  - announce: {proposed: b}
