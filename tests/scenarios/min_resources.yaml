# What a PodGroup's minResources holds back and keeps, and the statuses that Volcano reads.

A second driver waits, so that the first one's executors have room:
  - nodes: {n1: {}}
  - queues: {q: {capability: {cpu: 3}}}
  - groups: &jobs {one: {queue: q, minResources: {cpu: 3}}, two: {queue: q, minResources: {cpu: 3}}}
  - pods: {first: {cpu: 1, group: one}, second: {cpu: 1, group: two}}
  - plan: {placed: first, second reason: minResources...2 promised to running jobs}
  - start: first
  - {allocate: {cpu: 1, queue: q}, pending: QUEUE_FULL}
  - pods: {executor*2: {cpu: 1, group: one}}
  - start: executor*2
  - delete: executor*2
  - {allocate: {cpu: 2, queue: q}, node: n1}

The cluster keeps minResources too, with no queues:
  - nodes: {n1: {plain: 4}}
  - groups:
      one: {apiVersion: scheduling.x-k8s.io/v1alpha1, spec: {minMember: 1, minResources: {nvidia.com/gpu: 3}}}
      huge: {minResources: {nvidia.com/gpu: 5}}
  - pods: {driver: {cpu: 1, group: one, runs: n1}, other*2: {gpu: 1}, large: {cpu: 1, group: huge}}
  - plan: {placed: other*1, held: large other*1}
  - announce: {huge phase: Pending, huge reason: have 4 in all}

A group waits for what is promised to a running driver:
  - nodes: {n1: {}}
  - queues: {q: {capability: {cpu: 4}}}
  - groups: *jobs
  - pods: {first: {cpu: 1, group: one, runs: n1}}
  - announce: {two phase: Pending}
  - delete: first
  - apply: {deletedPodGroups: [default/one]}
  - announce: {two phase: Inqueue}

Shares count as shares at admission:
  - nodes: {n1: 4}
  - queues: {q: {capability: {nvidia.com/gpu: 1}}}
  - groups:
      fits: {minMember: 4, queue: q, minResources: {nvidia.com/gpu: 4, nvidia.com/gpumem: 16000, requests.nvidia.com/gpu: 4}}
      more: {queue: q, minResources: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}}
  - announce: {fits phase: Inqueue, more phase: Pending}

A group that could preempt is admitted to a full queue:
  - nodes: {n1: {plain: 4}}
  - classes: {high: {value: 9}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - pods: {low: {gpu: 2, queue: q, runs: n1}}
  - groups:
      urgent: {queue: q, priorityClassName: high, minResources: {nvidia.com/gpu: 2}}
      second: {queue: q, priorityClassName: high, minResources: {nvidia.com/gpu: 2}}
      plain: {queue: q, minResources: {nvidia.com/gpu: 2}}
  - announce: {urgent phase: Inqueue, second phase: Pending, plain phase: Pending}

A group that could reclaim is admitted under a full parent:
  - nodes: {n1: {plain: 8}}
  - queues:
      team: {capability: {nvidia.com/gpu: 4}}
      a: {parent: team, deserved: {nvidia.com/gpu: 2}}
      b: {parent: team, deserved: {nvidia.com/gpu: 2}}
  - pods: {a*4: {gpu: 1, queue: a, runs: n1}}
  - groups:
      owed: {queue: b, minResources: {nvidia.com/gpu: 2}}
      beyond: {queue: b, minResources: {nvidia.com/gpu: 1}}
  - announce: {owed phase: Inqueue, beyond phase: Pending}

A class that comes late counts, and is reported until then:
  - nodes: {n1: {plain: 1}}
  - {groups: {g: {priorityClassName: late}}, problem: spec.priorityClassName...late}
  - pods: {low: {gpu: 1, runs: n1}, member: {gpu: 1, group: g}}
  - plan: {placed: "", problems: is unknown}
  - classes: {late: {value: 9}}
  - plan: {placed: member, evicted: low}

A Queue's status says what it and its children use:
  - nodes: {n1: 2}
  - queues: {team: {}, a: {parent: team}}
  - pods: {half: {cpu: 1500m, gpu: 1, gpumem: 8000, queue: a}}
  - announce: {queues: ""}
  - start: half
  - wait: 1s
  - announce: {queues: a team, team uses: cpu=1500m nvidia.com/gpu=500m nvidia.com/gpumem=8000 pods=1}
  - queues: {a: {spec: {parent: team}, status: {allocated: {cpu: "1.5", nvidia.com/gpu: 500m, nvidia.com/gpumem: 8k, pods: 1}}}}
  - wait: 10s
  - announce: {queues: team}
  - delete: half
  - wait: 1s
  - announce: {queues: a, a uses: ""}

Raising minResources lifts no limit, and holds back no other queue:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}, other: {}}
  - pods: {a*2: {gpu: 1, group: g, queue: q, runs: n1}, more*6: {gpu: 1, group: g}, other*6: {gpu: 1, queue: other}}
  - groups: {g: {minMember: 2, queue: q, minResources: {nvidia.com/gpu: 20}}}
  - plan: {placed: other*6}

A promise beyond its queue's share leaves other queues theirs:
  - nodes: {n1: {plain: 4}}
  - queues: &halves {a: {deserved: {nvidia.com/gpu: 2}}, b: {deserved: {nvidia.com/gpu: 2}}}
  - groups: {g: {queue: a, minResources: {nvidia.com/gpu: 4}}}
  - pods: {driver: {cpu: 1, group: g, runs: n1}, b*3: {gpu: 1, queue: b}}
  - plan: {placed: b*2}

A promise lets no protected pod borrow:
  - nodes: {n1: {plain: 4}}
  - queues: *halves
  - groups: {g: {queue: a, minResources: {nvidia.com/gpu: 4}}}
  - pods: {driver: {cpu: 1, group: g, runs: n1}, executor*4: {gpu: 1, group: g, volcano.sh/preemptable: "false"}}
  - plan: {placed: executor*2}

A driver reclaims the cards that its group will need:
  - nodes: {n1: {plain: 4}}
  - queues: {a: {}, b: {}}
  - groups: {g: {queue: b, minResources: {cpu: 3, nvidia.com/gpu: 2}}}
  - pods: {a*4: {gpu: 1, queue: a, runs: n1}, driver: {cpu: 1, group: g}}
  - plan: {placed: driver, evicted: a*2}

What another scheduler's pods use cannot be promised:
  - nodes: {n1: {}}
  - groups: {one: {minResources: {cpu: 32}}, two: {minResources: {cpu: 32}}}
  - pods:
      foreign: {cpu: 32, runs: n1, spec: {schedulerName: default-scheduler}}
      first: {cpu: 16, group: one}
      second: {cpu: 16, group: two}
  - plan: {placed: first}

A group is admitted as soon as it has a pod to preempt:
  - nodes: {n1: {plain: 4}}
  - classes: {high: {value: 9}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - pods: {low: {gpu: 2, queue: q}}
  - {allocate: low, node: n1}
  - groups: {urgent: {queue: q, priorityClassName: high, minResources: {nvidia.com/gpu: 2}}}
  - announce: {urgent phase: Pending}
  - bind: low
  - announce: {urgent phase: Inqueue}

Nothing stays promised for an init container, a finished group or the rounding of shares:
  - nodes: {n1: 1}
  - queues: {q: {capability: {cpu: 4}}}
  - groups:
      one: {queue: q, minResources: {cpu: 4}}
      done: {spec: {queue: q, minResources: {cpu: 3}}, status: {phase: Completed}}
      next: {queue: q, minResources: {cpu: 2}}
      shares: {minMember: 3, minResources: {nvidia.com/gpu: 3, nvidia.com/gpumem: 15000}}
  - pods:
      first: {init: [{cpu: 4}], apps: [{cpu: 1}], group: one, runs: n1, initExits: [0]}
      whole: {gpu: 1, runs: n1 gpu0}
      share*3: {gpu: 1, gpumem: 5000, group: shares}
  - announce: {next phase: Inqueue}
  - plan: {placed: "", held: ""}

A promise leaves a sibling its share by weight, under a department's limit:
  - nodes: {n1: {plain: 16}}
  - queues: {d: {capability: {nvidia.com/gpu: 4}}, a: {parent: d}, b: {parent: d}}
  - groups: {g: {queue: a, minResources: {nvidia.com/gpu: 4}}}
  - pods: {driver: {cpu: 1, group: g, runs: n1}, b*3: {gpu: 1, queue: b}}
  - plan: {placed: b*2}

A preemptor is not promised what another queue is guaranteed:
  - nodes: {n1: {plain: 4}}
  - queues: {a: {guarantee: {resource: {nvidia.com/gpu: 1}}}, b: {guarantee: {resource: {nvidia.com/gpu: 2}}}}
  - groups: {g: {queue: a, minResources: {nvidia.com/gpu: 4}}}
  - pods: {low: {cpu: 1, queue: a, runs: n1}, driver: {cpu: 1, group: g, priority: 5}}
  - plan: {placed: ""}

A promise in one queue lifts no limit of another:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {capability: {nvidia.com/gpu: 2}}}
  - groups: {g: {minResources: {nvidia.com/gpu: 2}}}
  - pods: {executor: {gpu: 3, group: g, queue: q}, driver: {cpu: 1, group: g, runs: n1}}
  - {allocate: executor, pending: QUEUE_FULL}

A group waits for cards of a vendor that the cluster lacks:
  - nodes: {n1: {plain: 4}}
  - groups: {g: {minResources: {cambricon.com/vmlu: 4}}}
  - announce: {g phase: Pending}

A sibling that finds no victim hides none from a driver of its shape:
  - nodes: {n1: {plain: 4}}
  - queues:
      a: {deserved: {cpu: 8, nvidia.com/gpu: 1}}
      b: {deserved: {cpu: 8, nvidia.com/gpu: 2}}
      c: {deserved: {cpu: 64, nvidia.com/gpu: 1}}
  - groups: {g: {queue: b, minResources: {cpu: 1, nvidia.com/gpu: 2}}}
  - pods: {c*4: {gpu: 1, cpu: 16, queue: c, runs: n1}, other: {cpu: 1, queue: a}, driver: {cpu: 1, group: g}}
  - plan: {driver nodes: n1, evicted: c*2}

A group's status records that it has used its minResources:
  - nodes: {n1: {plain: 4}}
  - groups: {g: {minResources: {nvidia.com/gpu: 2}}}
  - pods: {driver: {cpu: 1, group: g, runs: n1}}
  - announce: {g phase: Running, g cause: GangStarted}
  - pods: {executor: {gpu: 2, group: g, runs: n1}}
  - wait: 1s
  - announce: {g cause: MinResourcesUsed}

A new engine promises nothing to a group that has once used its minResources:
  - nodes: {n1: {plain: 4}}
  - groups:
      g:
        spec: {minResources: {nvidia.com/gpu: 2}}
        status: {phase: Running, conditions: [{type: Scheduled, reason: MinResourcesUsed}]}
  - pods: {driver: {cpu: 1, group: g, runs: n1}, other*4: {gpu: 1}}
  - plan: {placed: other*4}

A promise does not hold back a pod that could preempt its gang:
  - nodes: {n1: {plain: 8}}
  - groups: {spark: {minResources: {nvidia.com/gpu: 8}}}
  - pods: {driver: {cpu: 1, group: spark, runs: n1}, peer: {gpu: 1}, urgent: {gpu: 1, priority: 9}}
  - plan: {placed: urgent, held: peer, evicted: ""}
  - await: urgent
  - announce: {retry: urgent}
  - {allocate: urgent, node: n1}

A pod that a promise holds back is told so once, whoever else waits:
  - nodes: {n1: {plain: 2}, n2: {plain: 2}}
  - groups: {spark: {minResources: {nvidia.com/gpu: 2}}}
  - pods:
      executor: {gpu: 1, group: spark, runs: n1}
      other: {gpu: 1, runs: n2}
      wide: {gpu: 4}
      pair: {gpu: 2}
  - plan: {placed: "", held: pair}

A group is admitted ahead of a lower one that has not started:
  - nodes: {n1: {plain: 8}}
  - classes: {high: {value: 9}}
  - queues: {q: {capability: {nvidia.com/gpu: 4}}}
  - groups: {low: {spec: {queue: q, minResources: {nvidia.com/gpu: 4}}, status: {phase: Inqueue}}}
  - groups:
      peer: {queue: q, minResources: {nvidia.com/gpu: 4}}
      urgent: {queue: q, priorityClassName: high, minResources: {nvidia.com/gpu: 4}}
  - announce: {peer phase: Pending, urgent phase: Inqueue}

A group says why it waits if its pods are gated, or its only pod has no room:
  - nodes: {n1: {plain: 1}}
  - groups: {gated: {minMember: 2}, lone: {minMember: 1}}
  - pods: {a*2: {group: gated, spec: {schedulingGates: [{name: example.com/wait}]}}, b: {gpu: 2, group: lone}}
  - await: b
  - announce: {gated reason: example.com/wait, lone reason: no node has room for pod default/b}

A promise holds against a pod that could preempt only other pods:
  - nodes: {n1: {plain: 8}}
  - queues: {q: {deserved: {nvidia.com/gpu: 8}}}
  - groups: {spark: {queue: q, minResources: {nvidia.com/gpu: 4}}}
  - pods:
      driver: {cpu: 1, group: spark, runs: n1, priority: 100}
      low: {gpu: 4, queue: q, runs: n1}
      middle: {gpu: 4, queue: q, priority: 10, volcano.sh/preemptable: "false"}
  - plan: {placed: middle, evicted: low}

A member that is only nominated does not use up the promise:
  - nodes: {n1: {plain: 2}}
  - groups: {g: {minMember: 1, minResources: {nvidia.com/gpu: 2}, networkTopology: {highestTierAllowed: 1}}}
  - pods: {g*2: {gpu: 1, group: g}, other: {gpu: 1}}
  - await: g*2 other
  - announce: {proposed: g*1}
  - {review: {}, accepted: yes}
  - announce: {retry: g0}
  - start: g0
  - announce: {g cause: GangStarted, proposed: g*1}

Other schedulers' pods keep a group's pods out of a guarantee, but do not keep the group out:
  - nodes: {n1: {plain: 4}}
  - queues: {a: {guarantee: {resource: {nvidia.com/gpu: 2}}}, b: {}}
  - pods: {foreign: {gpu: 2, runs: n1, spec: {schedulerName: default-scheduler}}}
  - groups: {g: {queue: b, minResources: {nvidia.com/gpu: 1}}}
  - announce: {g phase: Inqueue}
  - pods: {member: {gpu: 1, group: g}}
  - plan: {held: member}
