# promtool test rules deploy/prometheus/alerts.test.yml
# Each case asks for every alert that fires, so it also shows that the others stay quiet.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one agent stops answering, then the other
    interval: 1m
    input_series:
      - {series: 'up{job="snolink", instance="a"}', values: 1x9 0x30}
      - {series: 'up{job="snolink", instance="b"}', values: 1x19 0x20}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="SnolinkAgentDown"}', value: 1}]
      - expr: *firing
        eval_time: 26m
        exp_samples:
          - {labels: '{alertname="SnolinkAgentDown"}', value: 2}
          - {labels: '{alertname="SnolinkAbsent"}', value: 1}

  - name: the last agent leaves service discovery
    interval: 1m
    input_series:
      - {series: 'up{job="snolink", instance="a"}', values: 1x9 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="SnolinkAbsent"}', value: 1}]

  - name: one restart is no loop
    interval: 1m
    input_series:
      - &up {series: 'up{job="snolink", instance="a"}', values: 1x200}
      - {series: 'process_start_time_seconds{job="snolink", instance="a"}', values: 0x9 600x39 3000+60x9}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - expr: *firing
        eval_time: 55m
        exp_samples: [{labels: '{alertname="SnolinkRestarting"}', value: 1}]

  - name: a blip of Triton is quiet, and an outage is one alert for all agents
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_dependency_up{job="snolink", instance="a", dependency="triton"}', values: &away 1 0 0 1 0x30}
      - {series: 'snolink_dependency_up{job="snolink", instance="b", dependency="triton"}', values: *away}
      - {series: 'snolink_dependency_up{job="snolink", instance="a", dependency="kafka"}', values: 1x34}
      - {series: 'snolink_ready{job="snolink", instance="a"}', values: *away}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="SnolinkDependencyDown"}', value: 1}]
    alert_rule_test:
      - alertname: SnolinkDependencyDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, dependency: triton}
            exp_annotations:
              summary: Agents are waiting for triton.
              runbook: docs/runbook.md#snolinkdependencydown

  - name: a stuck loop is told from a long restore
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_stuck{job="snolink", instance="a"}', values: 1x20}
      - {series: 'snolink_ready{job="snolink", instance="a"}', values: 0x20}
      - {series: 'snolink_stuck{job="snolink", instance="b"}', values: 0x20}
      - {series: 'snolink_ready{job="snolink", instance="b"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="SnolinkStuck"}', value: 1}
          - {labels: '{alertname="SnolinkNotReady"}', value: 1}

  - name: a backlog grows, then drains
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_lag_records{job="snolink", instance="a", topic="input"}', values: 0+200x49 10000-200x49}
    promql_expr_test:
      - expr: *firing
        eval_time: 35m
        exp_samples: [{labels: '{alertname="SnolinkFallingBehind"}', value: 1}]
      - {expr: *firing, eval_time: 65m, exp_samples: []}

  - name: the feed goes silent
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_records_total{job="snolink", instance="a"}', values: 0+10x29 300x170}
    promql_expr_test:
      - {expr: *firing, eval_time: 140m, exp_samples: []}
      - expr: *firing
        eval_time: 155m
        exp_samples: [{labels: '{alertname="SnolinkNoInput"}', value: 1}]

  - name: a single dead letter
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_dead_letters_total{job="snolink", instance="a", reason="malformed"}', values: 0x9 1x90}
      - {series: 'snolink_dead_letters_total{job="snolink", instance="a", reason="too-large"}', values: 0x100}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples: [{labels: '{alertname="SnolinkDeadLetters"}', value: 1}]
      - {expr: *firing, eval_time: 75m, exp_samples: []}

  - name: everyday corrections, then a burst
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_conditions_total{job="snolink", instance="a", assertion="present"}', values: 0+100x120}
      - {series: 'snolink_retractions_total{job="snolink", instance="a"}', values: 0+5x59 300+100x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 60m, exp_samples: []}
      - expr: *firing
        eval_time: 90m
        exp_samples: [{labels: '{alertname="SnolinkRetractionBurst"}', value: 1}]

  - name: unlinked spans rise from a fifth to a half after a day
    interval: 5m
    input_series:
      - {series: 'up{job="snolink", instance="a"}', values: 1x400}
      - {series: 'snolink_spans_total{job="snolink", instance="a", outcome="linked"}', values: 0+80x299 24000+50x100}
      - {series: 'snolink_spans_total{job="snolink", instance="a", outcome="unlinked"}', values: 0+20x299 6000+50x100}
    promql_expr_test:
      - {expr: *firing, eval_time: 25h, exp_samples: []}
      - expr: *firing
        eval_time: 29h
        exp_samples: [{labels: '{alertname="SnolinkUnlinkedDrift"}', value: 1}]

  - name: an upgrade that is left half done
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_model_info{job="snolink", instance="a", fingerprint="0a"}', values: 1x120}
      - {series: 'snolink_model_info{job="snolink", instance="b", fingerprint="0a"}', values: 1x29 stale}
      - {series: 'snolink_model_info{job="snolink", instance="b", fingerprint="0b"}', values: _x30 1x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 80m, exp_samples: []}
      - expr: *firing
        eval_time: 100m
        exp_samples: [{labels: '{alertname="SnolinkMixedModels"}', value: 1}]

  - name: one agent starts with a gap, and another meets one later
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_gaps_total{job="snolink", instance="a", cause="expired"}', values: 1x200}
      - {series: 'snolink_gaps_total{job="snolink", instance="b", cause="recreated"}', values: 0x99 1x100}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: &lost [{labels: '{alertname="SnolinkNotesLost"}', value: 1}]
      - {expr: *firing, eval_time: 90m, exp_samples: []}
      - {expr: *firing, eval_time: 102m, exp_samples: *lost}

  - name: one listener of two is not ready, and later the deliverer leaves service discovery
    interval: 1m
    input_series:
      - *up
      - {series: 'up{job="snolink-listen", instance="l1"}', values: 1x60}
      - {series: 'snolink_ready{job="snolink-listen", instance="l1"}', values: 0x60}
      - {series: 'snolink_ready{job="snolink-listen", instance="l2"}', values: 1x39 0x20}
      - {series: 'up{job="snolink-deliver", instance="d"}', values: 1x19 stale}
      - {series: 'snolink_ready{job="snolink-deliver", instance="d"}', values: 1x19 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 19m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="SnolinkServiceDown"}', value: 1}]
      - expr: *firing
        eval_time: 50m
        exp_samples: [{labels: '{alertname="SnolinkServiceDown"}', value: 2}]

  - name: a message that is sent again is no refusal, and one that is too large is
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_listen_messages_total{job="snolink-listen", outcome="kafka-away"}', values: 0+1x30}
      - {series: 'snolink_listen_messages_total{job="snolink-listen", outcome="too-large"}', values: 0x19 1x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: []}
      - expr: *firing
        eval_time: 25m
        exp_samples: [{labels: '{alertname="SnolinkMessagesRefused"}', value: 1}]

  - name: the deliverer's backlog shrinks and then grows, with an undelivered resource and a gap at the end
    interval: 1m
    input_series:
      - *up
      - {series: 'snolink_deliver_lag_records{job="snolink-deliver"}', values: 9000-100x40 5000+100x80}
      - {series: 'snolink_deliver_resources_total{job="snolink-deliver", outcome="undelivered"}', values: 0x99 1x20}
      - {series: 'snolink_deliver_gaps_total{job="snolink-deliver", cause="expired"}', values: 0x99 1x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 40m, exp_samples: []}
      - expr: *firing
        eval_time: 90m
        exp_samples: [{labels: '{alertname="SnolinkDeliveryBehind"}', value: 1}]
      - expr: *firing
        eval_time: 105m
        exp_samples:
          - {labels: '{alertname="SnolinkDeliveryBehind"}', value: 1}
          - {labels: '{alertname="SnolinkUndelivered"}', value: 1}
          - {labels: '{alertname="SnolinkDeliveryGap"}', value: 1}
