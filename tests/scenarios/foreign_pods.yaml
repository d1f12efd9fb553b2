Another scheduler's pod is not reclaimed, whatever a queue deserves:
  - config: {preemption: false}
  - nodes: &small {n1: {has: {cpu: 8}}}
  - queues: {batch: {deserved: {cpu: 8}}}
  - pods:
      database: {cpu: 4, runs: n1, priority: 1000000, spec: &default {schedulerName: default-scheduler}}
      job: {cpu: 6, queue: batch}
  - plan: {job: PENDING, job reason: needs 6 cpu...free is 4, evicted: ""}

Reclaim passes over another scheduler's pod, and takes from the borrower:
  - nodes: {n1: {has: {cpu: 10}}}
  - queues: {a: &five {deserved: {cpu: 5}}, b: *five}
  - pods:
      ingress: {cpu: 2, runs: n1, spec: *default}
      b*4: {cpu: 2, runs: n1, queue: b, priority: 100}
      a: {cpu: 2, queue: a}
  - plan: {placed: a, evicted: b*1}

It counts in no queue, and a higher priority does not preempt it:
  - nodes: *small
  - queues: {default: {capability: {cpu: 4}}}
  - pods: {web: {cpu: 4, runs: n1, spec: *default}, job: {cpu: 4}}
  - plan: {job: n1}
  - queues: {default: {}}
  - pods: {job: {cpu: 6, priority: 1000}}
  - plan: {job: PENDING, evicted: ""}

One setting lets a strictly higher priority preempt it, from any queue:
  - config: {preemptForeignPods: true}
  - nodes: *small
  - queues: {batch: {deserved: {cpu: 8}}}
  - pods: {web: {cpu: 4, runs: n1, priority: 5, spec: *default}, job: {cpu: 6, queue: batch, priority: 5}}
  - plan: {job: PENDING, evicted: ""}
  - update: {job: {priority: 6}}
  - plan: {job: n1, evicted: web, eviction reason: priority 6 is above its 5}
  - update: {web: {volcano.sh/preemptable: "false"}}
  - plan: {job: PENDING, evicted: ""}

Running past its limit is no ground against it:
  - config: {preemptForeignPods: true, holdRoomAfter: 1s}
  - nodes: {n1: {plain: 2}}
  - pods:
      old: {gpu: 1, runs: n1, maxRuntime: 1s, spec: *default, status: {startTime: "1970-01-01T00:00:00Z"}}
      big: {gpu: 2, metadata: {creationTimestamp: "1970-01-01T00:00:00Z"}}
  - wait: 1h
  - plan: {big: PENDING, evicted: ""}

With no names known, a queue or a gang makes a pod of default-scheduler Berth's:
  - nodes: *small
  - pods:
      queued: {cpu: 4, runs: n1, queue: default, spec: *default}
      member: {cpu: 4, runs: n1, gang: g, size: 1, spec: *default}
      job: {cpu: 8, priority: 1}
  - plan: {job: n1, evicted: member queued}

The names that Berth answers to decide, also for pods that came before them:
  - nodes: *small
  - pods:
      theirs: {cpu: 8, runs: n1, queue: default, spec: {schedulerName: volcano}}
      job: {cpu: 8, priority: 1, spec: {schedulerName: berth}}
  - plan: {job: n1, evicted: theirs}
  - apply: {schedulerNames: [berth]}
  - plan: {job: PENDING, evicted: ""}
  - restart:
  - plan: {job: PENDING, evicted: ""}
  - apply: {schedulerNames: [berth, volcano]}
  - plan: {job: n1, evicted: theirs}

A snapshot without names forgets them:
  - apply: {schedulerNames: [berth]}
  - snapshot: begin
  - nodes: *small
  - pods: {a: {cpu: 8, runs: n1, spec: {schedulerName: volcano}}, job: {cpu: 8, priority: 1}}
  - snapshot: end
  - plan: {job: n1, evicted: a}

Another scheduler's pending pod is left to it:
  - apply: {schedulerNames: [berth]}
  - nodes: {n1: {plain: 1}}
  - pods:
      own: {gpu: 1, runs: n1, spec: {schedulerName: berth}}
      theirs: {gpu: 1, uid: u1, priority: 9, spec: *default}
  - plan: {theirs: PENDING, theirs reason: names the scheduler "default-scheduler", evicted: ""}
  # Not created yet, so the webhook would give it to Berth.
  - pods: {manifest: {gpu: 1, priority: 9, spec: *default}}
  - plan: {placed: manifest, evicted: own}

A pod outside the pool is in no queue, and is never evicted:
  - config: {preemptForeignPods: true}
  - nodes: {n1: {plain: 1}}
  - queues: {default: {capability: {nvidia.com/gpu: 1}}}
  - pods: {away: {gpu: 1, runs: n2}, mine: {gpu: 1}}
  - plan: {placed: mine, evicted: ""}
  - update: {mine: {priority: 9}}
  - plan: {placed: mine, evicted: ""}

Its pods join and leave their queue with a node:
  - nodes: {n1: {plain: 1}}
  - queues: {default: {capability: {nvidia.com/gpu: 1}}}
  - pods: {away: {gpu: 1, runs: n2}, mine: {gpu: 1}}
  - nodes: {n2: {plain: 1}}
  - plan: {mine: PENDING, mine reason: queue default to 2; its limit is 1}
  - apply: {deletedNodes: [n2]}
  - plan: {placed: mine}

A member outside the pool counts towards its gang, and protects it:
  - nodes: {n1: {plain: 1}}
  - pods: {away: {gpu: 1, runs: n2, gang: g, size: 2}, here: {gpu: 1, gang: g, size: 2}}
  - plan: {placed: here}
  - pods: {here: {gpu: 1, runs: n1, gang: g, size: 2}, urgent: {gpu: 1, priority: 9}}
  - plan: {urgent: PENDING, evicted: ""}
