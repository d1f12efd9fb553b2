# For `promtool test rules`. Replica a leads, and b stands by.
rule_files: [../../../deploy/berth/monitoring/alerts.yaml]
tests:
  - name: a busy, sound cluster raises nothing, whatever its standby believes
    interval: 1m
    input_series:
      - {series: 'berth_ready{instance="a"}', values: 1x90}
      - {series: 'berth_ready{instance="b"}', values: 1x90}
      - {series: 'berth_leader{instance="a"}', values: 1x90}
      - {series: 'berth_leader{instance="b"}', values: 0x90}
      - {series: 'berth_cards{instance="a", model="m"}', values: 100x90}
      - {series: 'berth_out_of_service_cards{instance="a", model="m"}', values: 4x90}
      - {series: 'berth_overbooked_cards{instance="a", model="m"}', values: 0x90}
      - {series: 'berth_overbooked_cards{instance="b", model="m"}', values: 1x90}
      - {series: 'berth_set_aside_nodes{instance="b"}', values: 1x90}
      - {series: 'berth_stranded_cards{instance="a", cause="cpu"}', values: 20x90}
      - {series: 'berth_pending_pods{instance="a", reason="queue_full"}', values: 9x90}
      - {series: 'berth_queue_share_ratio{instance="a", queue="idle"}', values: 0x90}
      - {series: 'berth_queue_pending_pods{instance="a", queue="idle"}', values: 0x90}
      - {series: 'berth_evictions_total{instance="a", rule="priority"}', values: 0+2x90}
      - {series: 'berth_decision_duration_seconds_bucket{instance="a", kind="round", le="0.5"}', values: 0x90}
      - {series: 'berth_decision_duration_seconds_bucket{instance="a", kind="round", le="+Inf"}', values: 0+9x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 80m, exp_samples: []}

  - name: each fault of the cluster raises its alert
    interval: 1m
    input_series:
      - {series: 'berth_ready{instance="a"}', values: 1x90}
      - {series: 'berth_leader{instance="a"}', values: 1x90}
      - {series: 'berth_cards{instance="a", model="m"}', values: 100x90}
      - {series: 'berth_out_of_service_cards{instance="a", model="m"}', values: 6x90}
      - {series: 'berth_overbooked_cards{instance="a", model="m"}', values: 1x90}
      - {series: 'berth_set_aside_nodes{instance="a"}', values: 1x90}
      - {series: 'berth_stranded_cards{instance="a", cause="cpu"}', values: 20x90}
      - {series: 'berth_pending_pods{instance="a", reason="resource_short"}', values: 9x90}
      - {series: 'berth_queue_share_ratio{instance="a", queue="q"}', values: 0.25x90}
      - {series: 'berth_queue_pending_pods{instance="a", queue="q"}', values: 9x90}
      - {series: 'berth_evictions_total{instance="a", rule="priority"}', values: 0+10x90}
      - {series: 'berth_decision_duration_seconds_bucket{instance="a", kind="filter", le="0.5"}', values: 0x90}
      - {series: 'berth_decision_duration_seconds_bucket{instance="a", kind="filter", le="+Inf"}', values: 0+9x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="BerthCardsAreOutOfService"}', value: 1}
          - {labels: '{alertname="BerthCardsAreOverbooked"}', value: 1}
          - {labels: '{alertname="BerthDecisionsAreSlow"}', value: 1}
          - {labels: '{alertname="BerthEvictsManyPods"}', value: 1}
          - {labels: '{alertname="BerthNodesAreSetAside"}', value: 1}
          - {labels: '{alertname="BerthPodsWaitBesideStrandedCards"}', value: 1}
          - {labels: '{alertname="BerthQueueWaitsBelowItsShare"}', value: 1}
    alert_rule_test:
      - alertname: BerthQueueWaitsBelowItsShare
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, queue: q}
            exp_annotations:
              summary: Queue q waits with only 25% of its share.
              description: Run `kubectl berth explain` on one of its pods.

  - name: a failover is quiet, but losing the leader and then every replica is not
    interval: 1m
    input_series:
      - {series: 'berth_ready{instance="a"}', values: 1x19 stale}
      - {series: 'berth_ready{instance="b"}', values: 1x19 stale}
      - {series: 'berth_leader{instance="a"}', values: 1x4 0x14 stale}
      - {series: 'berth_leader{instance="b"}', values: 0x5 1x3 0x9 stale}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[9m])', eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{alertname="BerthHasNoLeader"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="BerthIsNotScraped"}', value: 1}]
