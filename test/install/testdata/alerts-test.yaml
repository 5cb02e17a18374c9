# For promtool test rules. Each case lists every alert that fires at a moment, so it also shows which stay quiet.
rule_files: [../../../config/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: one replica is enough, and none is not
    interval: 1m
    input_series:
      - {series: 'up{job="keepwarm", instance="a"}', values: 1 0x5 stale}
      - {series: 'up{job="keepwarm", instance="b"}', values: 1x4 0 0 0 stale}
    promql_expr_test:
      - expr: &firing count without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="KeepwarmDown"}', value: 1}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="KeepwarmDown"}', value: 1}

  - name: an outage raises one alert, and only once no replica gets through
    interval: 1m
    input_series:
      - {series: 'up{job="keepwarm", instance="a"}', values: 1x90}
      - {series: 'keepwarm_backend_up{job="keepwarm", instance="a", namespace="shop", backend="default", server="mysql"}', values: 0x30}
      - {series: 'keepwarm_backend_up{job="keepwarm", instance="b", namespace="shop", backend="default", server="mysql"}', values: 1x3 0x30}
      - {series: 'keepwarm_backend_up{job="keepwarm", instance="a", namespace="shop", backend="default", server="redis"}', values: 1x30}
      - {series: 'keepwarm_entry_ready{job="keepwarm", instance="a", namespace="shop", backend="default", name="lost"}', values: 1x3 0x30}
      - {series: 'keepwarm_entry_stale{job="keepwarm", instance="a", namespace="shop", backend="default", name="old"}', values: 0x3 1x30}
      - {series: 'keepwarm_backend_change_source{job="keepwarm", instance="a", namespace="shop", backend="default", source="Binlog"}', values: 1x3 0x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="KeepwarmBackendUnreachable", namespace="shop", backend="default", server="mysql"}', value: 1}

  - name: a missing entry, unless it is suspended or new
    interval: 1m
    input_series:
      - {series: 'up{job="keepwarm", instance="a"}', values: 1x90}
      - {series: 'keepwarm_entry_ready{job="keepwarm", instance="a", namespace="shop", backend="default", name="broken"}', values: 0x10}
      - {series: 'keepwarm_entry_suspended{job="keepwarm", instance="a", namespace="shop", backend="default", name="broken"}', values: 0x10}
      - {series: 'keepwarm_entry_ready{job="keepwarm", instance="a", namespace="shop", backend="default", name="paused"}', values: 0x10}
      - {series: 'keepwarm_entry_suspended{job="keepwarm", instance="a", namespace="shop", backend="default", name="paused"}', values: 1x10}
      - {series: 'keepwarm_entry_ready{job="keepwarm", instance="a", namespace="shop", backend="default", name="new"}', values: 0 0 1x8}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="KeepwarmEntryMissing", namespace="shop", backend="default", name="broken"}', value: 1}

  - name: a stale entry, though it moves between replicas
    interval: 1m
    input_series:
      - {series: 'up{job="keepwarm", instance="a"}', values: 1x90}
      - {series: 'keepwarm_entry_stale{job="keepwarm", instance="a", namespace="shop", backend="default", name="q"}', values: 1 1 1 stale}
      - {series: 'keepwarm_entry_stale{job="keepwarm", instance="b", namespace="shop", backend="default", name="q"}', values: _ _ _ 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="KeepwarmEntryStale", namespace="shop", backend="default", name="q"}', value: 1}

  - name: rebuilds that only fail warn before the entry is stale
    interval: 1m
    input_series:
      - {series: 'up{job="keepwarm", instance="a"}', values: 1x90}
      - {series: 'keepwarm_entry_ready{job="keepwarm", instance="a", namespace="shop", backend="default", name="q"}', values: 1x60}
      - {series: 'keepwarm_entry_stale{job="keepwarm", instance="a", namespace="shop", backend="default", name="q"}', values: 0x20 1x40}
      - {series: 'keepwarm_entry_rebuilds_total{job="keepwarm", instance="a", namespace="shop", backend="default", name="q", outcome="timeout"}', values: 0+1x60}
      - {series: 'keepwarm_entry_ready{job="keepwarm", instance="a", namespace="shop", backend="default", name="flaky"}', values: 1x60}
      - {series: 'keepwarm_entry_rebuilds_total{job="keepwarm", instance="a", namespace="shop", backend="default", name="flaky", outcome="failed"}', values: 0+1x60}
      - {series: 'keepwarm_entry_rebuilds_total{job="keepwarm", instance="b", namespace="shop", backend="default", name="flaky", outcome="unchanged"}', values: 0+1x60}
      - {series: 'keepwarm_entry_age_seconds{job="keepwarm", instance="a", namespace="shop", backend="default", name="q"}', values: 600+60x60}
      - {series: 'keepwarm_entry_age_seconds{job="keepwarm", instance="a", namespace="shop", backend="default", name="flaky"}', values: 30x60}
      # The counter of its one success starts at 1, so it never increases.
      - {series: 'keepwarm_entry_ready{job="keepwarm", instance="a", namespace="shop", backend="default", name="healed"}', values: 1x60}
      - {series: 'keepwarm_entry_rebuilds_total{job="keepwarm", instance="a", namespace="shop", backend="default", name="healed", outcome="failed"}', values: 0+1x8 8x50}
      - {series: 'keepwarm_entry_rebuilds_total{job="keepwarm", instance="a", namespace="shop", backend="default", name="healed", outcome="changed"}', values: _x9 1x50}
      - {series: 'keepwarm_entry_age_seconds{job="keepwarm", instance="a", namespace="shop", backend="default", name="healed"}', values: 600+60x8 0+60x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="KeepwarmRebuildsFailing", namespace="shop", backend="default", name="q"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="KeepwarmEntryStale", namespace="shop", backend="default", name="q"}', value: 1}

  - name: a change source that no replica can follow
    interval: 1m
    input_series:
      - {series: 'up{job="keepwarm", instance="a"}', values: 1x90}
      - {series: 'keepwarm_backend_change_source{job="keepwarm", instance="a", namespace="shop", backend="default", source="Binlog"}', values: 0x30}
      - {series: 'keepwarm_backend_change_source{job="keepwarm", instance="b", namespace="shop", backend="default", source="Binlog"}', values: 1x9 0x30}
      - {series: 'keepwarm_backend_change_source{job="keepwarm", instance="a", namespace="shop", backend="ttl-only", source="None"}', values: 0x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="KeepwarmChangeSourceDown", namespace="shop", backend="default"}', value: 1}

  - name: lag counts when every replica has it
    interval: 1m
    input_series:
      - {series: 'up{job="keepwarm", instance="a"}', values: 1x90}
      - {series: 'keepwarm_backend_change_lag_seconds{job="keepwarm", instance="a", namespace="shop", backend="default"}', values: 90x30}
      - {series: 'keepwarm_backend_change_lag_seconds{job="keepwarm", instance="b", namespace="shop", backend="default"}', values: 0x9 60x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="KeepwarmChangesLagging", namespace="shop", backend="default"}', value: 1}

  - name: slow troubles
    interval: 1m
    input_series:
      - {series: 'up{job="keepwarm", instance="a"}', values: 1x90}
      - {series: 'keepwarm_backend_memory_pressure{job="keepwarm", instance="a", namespace="shop", backend="default"}', values: 1x90}
      - {series: 'keepwarm_backend_held_back_entries{job="keepwarm", instance="a", namespace="shop", backend="default"}', values: 2x90}
      - {series: 'keepwarm_backend_held_back_entries{job="keepwarm", instance="a", namespace="shop", backend="busy"}', values: 2x90}
      - {series: 'keepwarm_entry_unread{job="keepwarm", instance="a", namespace="shop", backend="default", name="q"}', values: 1x90}
      - {series: 'keepwarm_entry_unread{job="keepwarm", instance="a", namespace="shop", backend="default", name="read"}', values: 0x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="KeepwarmRedisMemoryPressure", namespace="shop", backend="default"}', value: 1}
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="KeepwarmRedisMemoryPressure", namespace="shop", backend="default"}', value: 1}
          - {labels: '{alertname="KeepwarmChangesHeldBack", namespace="shop", backend="busy"}', value: 1}
          - {labels: '{alertname="KeepwarmEntryUnread", namespace="shop", backend="default", name="q"}', value: 1}
