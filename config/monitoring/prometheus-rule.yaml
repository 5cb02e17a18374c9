# Written by make generate. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: keepwarm
spec:
  groups:
  - name: keepwarm
    rules:
    - alert: KeepwarmDown
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmdown
        summary: No keepwarm replica is alive, so entries are lapsing at their TTLs.
      expr: |
        absent(up{job="keepwarm"} == 1)
      for: 1m
      labels:
        severity: critical
    - alert: KeepwarmBackendUnreachable
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmbackendunreachable
        summary: No replica can use {{ $labels.server }} of CacheBackend {{ $labels.namespace
          }}/{{ $labels.backend }}.
      expr: |
        max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
      for: 2m
      labels:
        severity: critical
    - alert: KeepwarmEntryMissing
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmentrymissing
        summary: CachedQuery {{ $labels.namespace }}/{{ $labels.name }} has no value
          in Redis for its current spec.
      expr: |
        max by (namespace, backend, name) (keepwarm_entry_ready{job="keepwarm"}) == 0
        unless max by (namespace, backend, name) (keepwarm_entry_suspended{job="keepwarm"}) == 1
        unless on (namespace, backend) max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
      for: 5m
      labels:
        severity: warning
    - alert: KeepwarmEntryStale
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmentrystale
        summary: CachedQuery {{ $labels.namespace }}/{{ $labels.name }} is being served
          past its TTL.
      expr: |
        max by (namespace, backend, name) (keepwarm_entry_stale{job="keepwarm"}) == 1
        unless on (namespace, backend) max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
      for: 5m
      labels:
        severity: warning
    - alert: KeepwarmRebuildsFailing
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmrebuildsfailing
        summary: CachedQuery {{ $labels.namespace }}/{{ $labels.name }} cannot be
          rebuilt, and will go stale at its TTL.
      expr: |
        sum by (namespace, backend, name) (increase(keepwarm_entry_rebuilds_total{job="keepwarm", outcome=~"failed|timeout"}[10m])) > 0
        unless min by (namespace, backend, name) (keepwarm_entry_age_seconds{job="keepwarm"}) < 600
        and max by (namespace, backend, name) (keepwarm_entry_ready{job="keepwarm"}) == 1
        unless max by (namespace, backend, name) (keepwarm_entry_stale{job="keepwarm"}) == 1
        unless on (namespace, backend) max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
      for: 10m
      labels:
        severity: warning
    - alert: KeepwarmChangeSourceDown
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmchangesourcedown
        summary: CacheBackend {{ $labels.namespace }}/{{ $labels.backend }} sees no
          writes, so only TTLs keep its entries fresh.
      expr: |
        max by (namespace, backend) (keepwarm_backend_change_source{job="keepwarm", source!="None"}) == 0
        unless on (namespace, backend) max by (namespace, backend, server) (keepwarm_backend_up{job="keepwarm"}) == 0
      for: 10m
      labels:
        severity: warning
    - alert: KeepwarmChangesLagging
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmchangeslagging
        summary: CacheBackend {{ $labels.namespace }}/{{ $labels.backend }} sees writes
          {{ $value | humanizeDuration }} late.
      expr: |
        min by (namespace, backend) (keepwarm_backend_change_lag_seconds{job="keepwarm"}) > 30
      for: 10m
      labels:
        severity: warning
    - alert: KeepwarmChangesHeldBack
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmchangesheldback
        summary: CacheBackend {{ $labels.namespace }}/{{ $labels.backend }} has more
          change-driven rebuilds than its budget allows.
      expr: |
        sum by (namespace, backend) (keepwarm_backend_held_back_entries{job="keepwarm"}) > 0
        unless max by (namespace, backend) (keepwarm_backend_memory_pressure{job="keepwarm"}) == 1
      for: 30m
      labels:
        severity: info
    - alert: KeepwarmRedisMemoryPressure
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmredismemorypressure
        summary: The Redis of CacheBackend {{ $labels.namespace }}/{{ $labels.backend
          }} is full, or keeps evicting entries.
      expr: |
        max by (namespace, backend) (keepwarm_backend_memory_pressure{job="keepwarm"}) == 1
      for: 5m
      labels:
        severity: warning
    - alert: KeepwarmEntryUnread
      annotations:
        runbook_url: https://github.com/keepwarm/keepwarm/blob/main/docs/monitoring.md#keepwarmentryunread
        summary: Nothing reads the key of CachedQuery {{ $labels.namespace }}/{{ $labels.name
          }}.
      expr: |
        min by (namespace, backend, name) (keepwarm_entry_unread{job="keepwarm"}) == 1
      for: 1h
      labels:
        severity: info
