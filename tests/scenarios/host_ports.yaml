A host port in use names the port and its pod:
  - nodes: &two {n1: {plain: 4}, n2: {plain: 4}}
  - pods: {first: {port: 8080, runs: n1}}
  - {filter: {gpu: 1, port: 8080}, fits: n2}
  - pods: {second: {port: 8080, runs: n2}}
  - filter: {gpu: 1, port: 8080}
    pending: HOST_PORT_IN_USE
    HOST_PORT_IN_USE count: 2
    departuresHelp: yes
    reason: 8080...default/first

Ports clash only in one protocol, and on addresses that overlap:
  - nodes: &one {n1: {plain: 4}}
  - pods: {dns: {ports: [{containerPort: 53, hostPort: 53, hostIP: 10.0.0.1}], runs: n1}}
  - {filter: {ports: [{containerPort: 53, hostPort: 53, protocol: UDP}]}, fits: n1}
  - {filter: {ports: [{containerPort: 53, hostPort: 53, hostIP: 10.0.0.2}]}, fits: n1}
  - {filter: {ports: [{containerPort: 53}]}, fits: n1}
  - {filter: {port: 53}, pending: HOST_PORT_IN_USE}
  - {filter: {ports: [{containerPort: 53}], spec: {hostNetwork: true}}, pending: HOST_PORT_IN_USE}

A grant has its port until it is released, and across a restart:
  - nodes: *one
  - pods: {a b: {port: 80}}
  - {allocate: a, node: n1}
  - restart:
  - {allocate: b, pending: HOST_PORT_IN_USE}
  - release: a
  - {allocate: b, node: n1}

A pod is woken when its port is free, even by a pod that requested nothing:
  - nodes: *one
  - pods: {old: {port: 80, runs: n1}, new: {gpu: 1, port: 80}}
  - await: new
  - announce: {retry: ""}
  - update: {old: {phase: Succeeded}}
  - announce: {retry: new}
  - {allocate: {port: 80}, pending: HOST_PORT_IN_USE}
  - {allocate: new, node: n1}

Of two pods that wait for one port, one is woken:
  - pods: {a b: {gpu: 1, port: 80}}
  - await: a b
  - nodes: *one
  - announce: {}
  - {allocate: a, node: n1}
  - {allocate: b, pending: HOST_PORT_IN_USE}

A pod preempts only the pod that has its port:
  - nodes: *one
  - pods:
      other: {gpu: 1, runs: n1}
      low: {gpu: 1, port: 80, runs: n1, priority: 1}
      high: &high {gpu: 1, port: 80, priority: 9}
  - plan: {high nodes: n1, evicted: low}
  - update: {low: {priority: 9}}
  - plan: {placed: "", evicted: "", high reason: "80"}

The port is kept for the preemptor while its victim leaves:
  - nodes: *one
  - pods: {low: {gpu: 1, port: 80, runs: n1}, high: *high, filler: {gpu: 1, port: 80}}
  - await: high
  - announce: {high: n1, evicted: low}
  - {review: {}, accepted: yes}
  - delete: low
  - {allocate: filler, pending: RESERVED_FOR_OTHER HOST_PORT_IN_USE}
  - announce: {retry: high}
  - {allocate: high, node: n1}

A port that is free is kept for a pod that preempts for cards:
  - nodes: {n1: {plain: 8}}
  - pods:
      victim: {gpu: 7, runs: n1, priority: 5}
      high: {gpu: 4, port: 80, priority: 9}
      filler: {cpu: 1, port: 80}
  - await: high
  - announce: {evicted: victim}
  - review: {}
  - {allocate: filler, pending: RESERVED_FOR_OTHER HOST_PORT_IN_USE}
  - await: filler
  - delete: victim
  - announce: {}
  - {allocate: filler, pending: HOST_PORT_IN_USE}
  - {allocate: high, node: n1}

Nobody is evicted for cards where a protected pod has the port:
  - nodes: *one
  - pods:
      daemon: {port: 80, runs: n1, volcano.sh/preemptable: "false"}
      low*4: {gpu: 1, runs: n1}
      high: *high
  - plan: {placed: "", evicted: ""}

Two preemptors do not count on one port:
  - nodes: *one
  - pods: {low: {gpu: 1, port: 80, runs: n1}, other*3: {gpu: 1, runs: n1}, high*2: *high}
  - plan: {placed: high*1, evicted: low}

Members with one port take a node each:
  - nodes: *two
  - pods: {a*3: {gpu: 1, port: 29500, gang: a, size: 3}}
  - plan: {placed: "", a0 reason: there is room for 2...29500}
  - nodes: {n3: {plain: 4}}
  - plan: {placed: a*3, a nodes: n1 n2 n3}

A starving gang keeps its port on each node:
  - config: {holdRoomAfter: 1s}
  - nodes: *two
  - pods: {old: {gpu: 1, port: 80, runs: n1}, a*2: {gpu: 1, port: 80, gang: a, size: 2}}
  - await: a*2
  - wait: 2s
  - announce: {proposed: ""}
  - {allocate: {gpu: 1, port: 80}, pending: RESERVED_FOR_OTHER HOST_PORT_IN_USE}
  - delete: old
  - announce: {proposed: a*2}

A malformed port makes its pod invalid:
  - nodes: *one
  - pods: {a: {ports: [{containerPort: 80, hostPort: 70000}]}}
    problem: "spec.containers[0].ports[0].hostPort"
  - pods: {b: {ports: [{containerPort: 80, hostPort: 80, protocol: HTTP}]}}
    problem: "spec.containers[0].ports[0].protocol"
  - pods: {sound: {port: 80}}
  - plan: {a: INVALID, b: INVALID, placed: sound}
