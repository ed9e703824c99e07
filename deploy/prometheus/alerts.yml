# `critical`: Conditions have stopped for some or all notes. `warning`: look during working hours.
groups:
  - name: snolink-flow
    rules:
      - alert: SnolinkAbsent
        expr: absent(up{job="snolink"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No agent is running.
          runbook: docs/runbook.md#snolinkabsent

      - alert: SnolinkAgentDown
        expr: up{job="snolink"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          runbook: docs/runbook.md#snolinkagentdown

      - alert: SnolinkRestarting
        expr: changes(process_start_time_seconds{job="snolink"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
          runbook: docs/runbook.md#snolinkrestarting

      - alert: SnolinkStuck
        expr: snolink_stuck{job="snolink"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} makes no progress and needs a restart."
          runbook: docs/runbook.md#snolinkstuck

      - alert: SnolinkDependencyDown
        expr: count by (dependency) (snolink_dependency_up{job="snolink"} == 0)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Agents are waiting for {{ $labels.dependency }}."
          runbook: docs/runbook.md#snolinkdependencydown

      - alert: SnolinkNotReady
        expr: |
          snolink_ready{job="snolink"} == 0
          unless on (instance) (snolink_dependency_up{job="snolink"} == 0 or snolink_stuck{job="snolink"} == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot join its group, restore the ledger or commit."
          runbook: docs/runbook.md#snolinknotready

      - alert: SnolinkFallingBehind
        # A backlog that shrinks, as after an outage, needs nobody.
        expr: |
          sum(snolink_lag_records{job="snolink"}) > 1000
          and sum(snolink_lag_records{job="snolink"}) >= sum(snolink_lag_records{job="snolink"} offset 15m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The backlog is over 1,000 records and not shrinking.
          runbook: docs/runbook.md#snolinkfallingbehind

      - alert: SnolinkNoInput
        expr: sum(increase(snolink_records_total{job="snolink"}[1h])) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: No record has been consumed for two hours.
          runbook: docs/runbook.md#snolinknoinput

      - alert: SnolinkNotesLost
        # An agent counts a gap as it starts, so its first sample may hold the gap already.
        expr: |
          increase(snolink_gaps_total{job="snolink"}[1h]) > 0
          or (snolink_gaps_total{job="snolink"} > 0 unless snolink_gaps_total{job="snolink"} offset 1h > 0)
        labels: {severity: critical}
        annotations:
          summary: "Records may have gone before they were read ({{ $labels.cause }})."
          runbook: docs/runbook.md#snolinknoteslost

      - alert: SnolinkDeadLetters
        expr: sum by (reason) (increase(snolink_dead_letters_total{job="snolink"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Records went to the dead-letter topic as {{ $labels.reason }}."
          runbook: docs/runbook.md#snolinkdeadletters

  - name: snolink-results
    interval: 5m
    rules:
      - alert: SnolinkRetractionBurst
        expr: |
          sum(increase(snolink_retractions_total{job="snolink"}[1h]))
          > 100 + 0.25 * sum(increase(snolink_conditions_total{job="snolink"}[1h]))
        labels: {severity: warning}
        annotations:
          summary: Unusually many resources are being withdrawn.
          runbook: docs/runbook.md#snolinkretractionburst

      - alert: SnolinkUnlinkedDrift
        expr: |
          sum(rate(snolink_spans_total{job="snolink", outcome="unlinked"}[6h]))
            / sum(rate(snolink_spans_total{job="snolink"}[6h]))
          > 0.1 + sum(rate(snolink_spans_total{job="snolink", outcome="unlinked"}[7d] offset 6h))
            / sum(rate(snolink_spans_total{job="snolink"}[7d] offset 6h))
          and sum(increase(snolink_spans_total{job="snolink"}[6h])) > 1000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The share of spans without a code is 10 points above the last week's.
          runbook: docs/runbook.md#snolinkunlinkeddrift

      - alert: SnolinkMixedModels
        expr: count(count by (fingerprint) (snolink_model_info{job="snolink"})) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Agents have run different models for an hour.
          runbook: docs/runbook.md#snolinkmixedmodels

  # These stay quiet at a site that runs neither `listen` nor `deliver`.
  - name: snolink-listen-and-deliver
    rules:
      - alert: SnolinkServiceDown
        expr: |
          count by (job) (count_over_time(up{job=~"snolink-listen|snolink-deliver"}[1d]))
          unless on (job) snolink_ready{job=~"snolink-listen|snolink-deliver"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No instance of {{ $labels.job }} is ready."
          runbook: docs/runbook.md#snolinkservicedown

      - alert: SnolinkMessagesRefused
        expr: |
          sum by (outcome) (
            increase(snolink_listen_messages_total{job="snolink-listen", outcome=~"malformed|too-large"}[1h])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "The listener refused messages as {{ $labels.outcome }}."
          runbook: docs/runbook.md#snolinkmessagesrefused

      - alert: SnolinkDeliveryBehind
        expr: |
          sum(snolink_deliver_lag_records{job="snolink-deliver"}) > 1000
          and sum(snolink_deliver_lag_records{job="snolink-deliver"})
            >= sum(snolink_deliver_lag_records{job="snolink-deliver"} offset 15m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1,000 records wait for the FHIR server, and the backlog is not shrinking.
          runbook: docs/runbook.md#snolinkdeliverybehind

      - alert: SnolinkUndelivered
        expr: sum(increase(snolink_deliver_resources_total{job="snolink-deliver", outcome="undelivered"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Resources went to the undelivered topic.
          runbook: docs/runbook.md#snolinkundelivered

      - alert: SnolinkDeliveryGap
        expr: |
          increase(snolink_deliver_gaps_total{job="snolink-deliver"}[1h]) > 0
          or (
            snolink_deliver_gaps_total{job="snolink-deliver"} > 0
            unless snolink_deliver_gaps_total{job="snolink-deliver"} offset 1h > 0
          )
        labels: {severity: critical}
        annotations:
          summary: "Resources may have gone before they were delivered ({{ $labels.cause }})."
          runbook: docs/runbook.md#snolinkdeliverygap
