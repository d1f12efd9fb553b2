# Prometheus rules. Each replica has its own figures, so those of the cluster come from the leader.
groups:
  - name: berth
    rules:
      - alert: BerthIsNotScraped
        expr: absent(berth_ready)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No engine of Berth answers Prometheus.
          description: Check that its pods run, and that the port engine-metrics is scraped.

      - alert: BerthHasNoLeader
        expr: max without (instance, pod) (berth_leader * berth_ready) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Berth is placing pods.
          description: Read the Lease, and the logs of the container scheduler.

      - alert: BerthDecisionsAreSlow
        expr: >-
          histogram_quantile(0.99, sum without (kind)
            (rate(berth_decision_duration_seconds_bucket{kind!="round"}[5m]))) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One decision in a hundred takes over {{ $value | humanizeDuration }}.
          description: Look for CPU throttling of the container engine, and for long rounds.

      - alert: BerthCardsAreOverbooked
        expr: berth_overbooked_cards > 0 and on (job, instance) berth_leader == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} cards of model {{ $labels.model }} are overbooked."
          description: Another scheduler may be handing them out. `kubectl berth capacity` names the pods.

      - alert: BerthCardsAreOutOfService
        expr: berth_out_of_service_cards / berth_cards > 0.05 and on (job, instance) berth_leader == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the cards of model {{ $labels.model }} take no pods."
          description: "`kubectl berth capacity` lists them, each with its cause."

      - alert: BerthNodesAreSetAside
        expr: berth_set_aside_nodes > 0 and on (job, instance) berth_leader == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nodes take no pods because of a fault."
          description: "`kubectl berth capacity` names each node's field and remedy."

      - alert: BerthPodsWaitBesideStrandedCards
        expr: >-
          sum without (cause) (berth_stranded_cards{cause!~"node_closed|out_of_service"})
            / sum without (vendor, model) (berth_cards) > 0.1
          and sum without (reason) (berth_pending_pods{reason!~"none|invalid|quota_short|queue_.*"}) > 0
          and berth_leader == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Pods wait while {{ $value | humanizePercentage }} of the GPU capacity is stranded.
          description: "`kubectl berth capacity` gives the causes, and `kubectl berth defrag` the moves."

      - alert: BerthQueueWaitsBelowItsShare
        expr: >-
          berth_queue_share_ratio < 0.5 and berth_queue_pending_pods > 0
          and on (job, instance) berth_leader == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Queue {{ $labels.queue }} waits with only {{ $value | humanizePercentage }} of its share.
          description: Run `kubectl berth explain` on one of its pods.

      - alert: BerthEvictsManyPods
        expr: sum without (instance, pod) (increase(berth_evictions_total[15m])) > 100
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Berth keeps evicting pods by the rule {{ $labels.rule }}.
          description: Run `kubectl berth explain` on an evicted pod, to see who took its place.
