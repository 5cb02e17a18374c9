# A Prometheus rule file. make generate copies it into prometheus-rule.yaml and the chart.
# An entry's alerts stay quiet while its backend is unreachable, so that one outage raises one alert.
groups:
  - name: keepwarm
    rules:
      - alert: KeepwarmDown
        expr: |
          absent(up{job="keepwarm"} == 1)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No keepwarm replica is alive, so entries are lapsing at their TTLs.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmdown

      - alert: KeepwarmBackendUnreachable
        expr: |
          max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No replica can use {{ $labels.server }} of CacheBackend {{ $labels.namespace }}/{{ $labels.backend }}.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmbackendunreachable

      - alert: KeepwarmEntryMissing
        expr: |
          max by (namespace, backend, name) (keepwarm_entry_ready{job="keepwarm"}) == 0
          unless max by (namespace, backend, name) (keepwarm_entry_suspended{job="keepwarm"}) == 1
          unless on (namespace, backend) max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: CachedQuery {{ $labels.namespace }}/{{ $labels.name }} has no value in Redis for its current spec.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmentrymissing

      - alert: KeepwarmEntryStale
        expr: |
          max by (namespace, backend, name) (keepwarm_entry_stale{job="keepwarm"}) == 1
          unless on (namespace, backend) max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: CachedQuery {{ $labels.namespace }}/{{ $labels.name }} is being served past its TTL.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmentrystale

      - alert: KeepwarmRebuildsFailing
        expr: |
          sum by (namespace, backend, name) (increase(keepwarm_entry_rebuilds_total{job="keepwarm", outcome=~"failed|timeout"}[10m])) > 0
          unless min by (namespace, backend, name) (keepwarm_entry_age_seconds{job="keepwarm"}) < 600
          and max by (namespace, backend, name) (keepwarm_entry_ready{job="keepwarm"}) == 1
          unless max by (namespace, backend, name) (keepwarm_entry_stale{job="keepwarm"}) == 1
          unless on (namespace, backend) max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: CachedQuery {{ $labels.namespace }}/{{ $labels.name }} cannot be rebuilt, and will go stale at its TTL.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmrebuildsfailing

      - alert: KeepwarmChangeSourceDown
        expr: |
          max by (namespace, backend) (keepwarm_backend_change_source{job="keepwarm", source!="None"}) == 0
          unless on (namespace, backend) max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: CacheBackend {{ $labels.namespace }}/{{ $labels.backend }} sees no writes, so only TTLs keep its entries fresh.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmchangesourcedown

      - alert: KeepwarmChangesLagging
        expr: |
          min by (namespace, backend) (keepwarm_backend_change_lag_seconds{job="keepwarm"}) > 30
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: CacheBackend {{ $labels.namespace }}/{{ $labels.backend }} sees writes {{ $value | humanizeDuration }} late.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmchangeslagging

      - alert: KeepwarmChangesHeldBack
        expr: |
          sum by (namespace, backend) (keepwarm_backend_held_back_entries{job="keepwarm"}) > 0
          unless max by (namespace, backend) (keepwarm_backend_memory_pressure{job="keepwarm"}) == 1
        for: 30m
        labels:
          severity: info
        annotations:
          summary: CacheBackend {{ $labels.namespace }}/{{ $labels.backend }} has more change-driven rebuilds than its budget allows.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmchangesheldback

      - alert: KeepwarmRedisMemoryPressure
        expr: |
          max by (namespace, backend) (keepwarm_backend_memory_pressure{job="keepwarm"}) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The Redis of CacheBackend {{ $labels.namespace }}/{{ $labels.backend }} is full, or keeps evicting entries.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmredismemorypressure

      - alert: KeepwarmEntryUnread
        expr: |
          min by (namespace, backend, name) (keepwarm_entry_unread{job="keepwarm"}) == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Nothing reads the key of CachedQuery {{ $labels.namespace }}/{{ $labels.name }}.
          runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmentryunread
