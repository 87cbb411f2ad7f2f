# Prometheus alert rules for deschedule. docs/monitoring.md says how to load them.
groups:
  - name: deschedule
    rules:
      # Two hours suit a schedule of up to 30 minutes. For a slower one, raise both 7200 and 2h.
      - alert: DeschedulerNoRecentSuccess
        expr: >-
          time() - max without (instance) (descheduler_last_run_timestamp_seconds) > 7200
          or max without (instance) (max_over_time(descheduler_last_run_success[2h])) == 0
          or absent(descheduler_last_run_timestamp_seconds)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: No run of deschedule has succeeded lately.
          description: Its runs fail, find the lease held, or do not start. Read the log of the last Job.

      - alert: DeschedulerBackedOff
        expr: sum without (rule, strategy, profile) (descheduler_pods_held{rule="back-off"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: deschedule holds {{ $value }} pods because earlier evictions did not end as predicted.
          description: The report says which. If the scheduler is not configured as by default, pass --scheduler-config.

      - alert: DeschedulerEvictionsFailed
        expr: sum without (result, strategy, profile, node) (descheduler_last_run_evictions{result="error"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} evictions failed in the namespace {{ $labels.namespace }}.'
          description: A webhook, a missing right or the API server refused them. The report gives each cause.

      - alert: DeschedulerLeftovers
        expr: sum without (outcome) (descheduler_last_run_leftovers{outcome=~"found|failed"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An interrupted run left {{ $value }} changes of the kind {{ $labels.kind }}, and they are still there.
          description: Run deschedule cleanup, which finishes or undoes them.

      - alert: DeschedulerWorkloadsStalled
        expr: descheduler_last_run_stalled_workloads > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The replacements of {{ $value }} workloads did not get Ready ({{ $labels.cause }}).
          description: The report names the workloads. deschedule took no more of their pods.
