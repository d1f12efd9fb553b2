# What an eviction destroys, and how long a pod is safe from one.

The victim is the pod that has least work to lose:
  - nodes: {n1: {plain: 2}}
  - pods:
      week: {gpu: 1, runs: n1, started: -168h}
      day: {gpu: 1, runs: n1, started: -24h}
      high: &high {gpu: 1, priority: 9}
  - plan: {evicted: day}
  - update: {week: {saves: 5h}}
  - plan: {evicted: week}
  - update: {day: {movable: "true"}}
  - plan: {evicted: day}

Several pods that have just saved go before one that has not:
  - nodes: {n1: {plain: 4}, n2: {plain: 4}}
  - pods:
      long: {gpu: 4, runs: n1, started: -48h}
      saved*4: {gpu: 1, runs: n2, started: -48h5m, saves: 1h}
      high: {gpu: 4, priority: 9}
  - plan: {evicted: saved*4}

A save is not trusted at once:
  - nodes: {n1: {plain: 2}}
  - pods:
      saving: {gpu: 1, runs: n1, started: -48h1m, saves: 1h}
      saved: {gpu: 1, runs: n1, started: -48h30m, saves: 1h}
      high: *high
  - plan: {evicted: saved}
  - wait: 2m
  - plan: {evicted: saving}

A gang loses the work of every member:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}, n3: {plain: 2}}
  - pods:
      a: {gpu: 2, runs: n1, started: -10h, gang: g, size: 2}
      b: {gpu: 2, runs: n2, started: -10h, gang: g, size: 2}
      lone: {gpu: 2, runs: n3, started: -15h}
      high: {gpu: 2, priority: 9}
  - plan: {evicted: lone}

A share loses its part of a card's time:
  - nodes: {n1: 1, n2: 1}
  - pods:
      quarter: {gpumem: 4000, gpu: 1, runs: n1 gpu0, started: -60h}
      whole: {gpumem: 16000, gpu: 1, runs: n2 gpu0, started: -20h}
      high: *high
  - plan: {evicted: quarter}

A job that has only just started is spared for an older one that has just saved:
  - nodes: {n1: {plain: 2}}
  - pods:
      young: {gpu: 1, runs: n1, started: -1m, saves: 1h}
      old: {gpu: 1, runs: n1, started: -9h10m, saves: 1h}
      high: *high
  - plan: {evicted: old}

Priority comes before work:
  - nodes: {n1: {plain: 2}}
  - pods:
      low: {gpu: 1, runs: n1, started: -168h}
      middle: {gpu: 1, runs: n1, started: -3h, priority: 5}
      high: *high
  - plan: {evicted: low}

A queue's least run time holds for the queues under it:
  - nodes: {n1: {plain: 1}}
  - queues:
      lab: {minRuntime: 30m, deserved: {nvidia.com/gpu: 0}}
      team: {parent: lab, deserved: {nvidia.com/gpu: 0}}
      prod: {deserved: {nvidia.com/gpu: 1}}
  - pods: {lent: {gpu: 1, queue: team, runs: n1, started: -10m}, owed: {gpu: 1, queue: prod}}
  - await: owed
  - announce: {evicted: ""}
  - {filter: owed, pending: CARD_IN_USE, reason: pod default/lent is not evicted until it has run for 30m}
  - wait: 5m
  - plan: {evicted: ""}
  - wait: 15m
  - plan: {evicted: lent}

A Volcano Queue gives its least run time by an annotation:
  - nodes: {n1: {plain: 1}}
  - queues: {q: {metadata: {annotations: {berth.dev/min-runtime: 1h}}, spec: {weight: 1}}}
  - pods: {low: {gpu: 1, queue: q, runs: n1, started: -59m}, high: {gpu: 1, queue: q, priority: 9}}
  - plan: {evicted: ""}
  - wait: 1m
  - plan: {evicted: low}
  - {queues: {q: {minRuntime: soon}}, problem: 'spec.minRuntime: "soon" is not a duration'}

Volcano's cooldown is read from a label or an annotation:
  - nodes: {n1: {plain: 2}}
  - pods:
      a: {gpu: 1, runs: n1, started: -5m, labels: {volcano.sh/cooldown-time: 600s}}
      b: {gpu: 1, runs: n1, started: -5m, volcano.sh/cooldown-time: 20m}
      high*2: *high
  - plan: {evicted: ""}
  - wait: 5m
  - plan: {evicted: a}
  - wait: 10m
  - plan: {evicted: a b}

A cooldown keeps borrowed cards for an hour at most:
  - nodes: {n1: {plain: 1}}
  - queues: {guest: {deserved: {nvidia.com/gpu: 0}}, prod: {deserved: {nvidia.com/gpu: 1}}}
  - pods:
      lent: {gpu: 1, queue: guest, runs: n1, started: -59m, volcano.sh/cooldown-time: 1000h}
      owed: {gpu: 1, queue: prod}
  - plan: {evicted: ""}
  - wait: 1m
  - plan: {evicted: lent}

Marks that cannot be read are named:
  - {pods: {a: {gpu: 1, saves: hourly}}, problem: 'berth.dev/checkpoint-interval..."hourly" is not a duration'}
  - {pods: {b: {gpu: 1, movable: perhaps}}, problem: berth.dev/movable...write true or false}
  - {pods: {c: {gpu: 1, volcano.sh/cooldown-time: "600"}}, note: cooldown-time...has no effect; write a duration}
  - {config: {movesPerMinute: -1}, error: movesPerMinute}

One new member does not protect an old gang again:
  - nodes: {n1: {plain: 8}}
  - queues: {guest: {deserved: {nvidia.com/gpu: 0}}, prod: {deserved: {nvidia.com/gpu: 8}}}
  - pods:
      big: {gpu: 8, queue: guest, runs: n1, started: -900h, gang: g, size: 2}
      tiny: {cpu: 1, queue: guest, runs: n1, started: -50m, gang: g, size: 2, volcano.sh/cooldown-time: 1h}
      owed: {gpu: 8, queue: prod}
  - plan: {evicted: big tiny}

A long cooldown does not keep out a system pod:
  - nodes: {n1: {plain: 1}}
  - pods:
      tenant: {gpu: 1, cpu: 64, runs: n1, started: -2h, volcano.sh/cooldown-time: 1000h}
      system: {cpu: 1, namespace: kube-system, priority: 2000001000}
  - plan: {evicted: tenant}
