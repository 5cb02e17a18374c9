// Package metrics exports the backends and entries to Prometheus.
// Series are made at each scrape from what exists then, so a deleted object's go with it.
package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/keepwarm/keepwarm/internal/backend"
)

func entryDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("keepwarm_entry_"+name, help, append([]string{"namespace", "name", "backend"}, labels...), nil)
}

func backendDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("keepwarm_backend_"+name, help, append([]string{"namespace", "backend"}, labels...), nil)
}

// An entry's gauges come from the one replica that owns it, and its counters from whichever did the work.
var (
	entryReady       = entryDesc("ready", "1 if the value of the entry's present spec is in Redis.")
	entryStale       = entryDesc("stale", "1 if the value is being kept past its TTL.")
	entrySuspended   = entryDesc("suspended", "1 if the entry is suspended.")
	entryUnread      = entryDesc("unread", "1 if nothing reads the key. Absent if Redis will not say.")
	entryTTL         = entryDesc("ttl_seconds", "The entry's TTL.")
	entryAge         = entryDesc("age_seconds", "Time since the value was written.")
	entryExpiresIn   = entryDesc("expires_in_seconds", "Time until the value lapses, or 0 if it is absent.")
	entryDuration    = entryDesc("duration_seconds", "Length of the last rebuild.")
	entrySize        = entryDesc("size_bytes", "Size of the value.")
	entryRebuilds    = entryDesc("rebuilds_total", "Rebuilds by this replica.", "cause", "outcome")
	entryLosses      = entryDesc("losses_total", "Times that the value was purged, evicted, flushed or overwritten.")
	entryUnsignalled = entryDesc("unsignalled_changes_total", "Timed refreshes that found a change which the change source had not signalled.")
)

// Every replica reports on every backend.
var (
	backendUp         = backendDesc("up", "1 if this replica reaches the server.", "server")
	backendMembers    = backendDesc("members", "Replicas that reach both servers.")
	backendSource     = backendDesc("change_source", "1 if the change source in use is working, else 0.", "source")
	backendLag        = backendDesc("change_lag_seconds", "How long the oldest change in the binlog has waited to become visible.")
	backendQueue      = backendDesc("queue_length", "Rebuilds that are due and wait on this replica.")
	backendHeldBack   = backendDesc("held_back_entries", "This replica's entries whose change-driven rebuild has waited over 2 s.")
	backendPressure   = backendDesc("memory_pressure", "1 while Redis is full or keeps evicting entries.")
	backendDatabase   = backendDesc("database_seconds_total", "Time that this replica's rebuilds have held a database connection.")
	backendContention = backendDesc("lock_contention_total", "Rebuilds that another replica took first.")
	backendFreshness  = backendDesc("write_to_fresh_seconds", "Time from seeing a write to committing a value that shows it.")
)

// Collector is a prometheus.Collector of all that a Registry serves.
type Collector struct{ Registry *backend.Registry }

// Describe sends nothing, which spares every scrape a check of each series against its description.
func (Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c Collector) Collect(out chan<- prometheus.Metric) {
	for _, name := range c.Registry.Backends() {
		c.collectBackend(out, name)
	}
	// Each family gets sorted by its labels, which is quick if it nearly is already.
	names := c.Registry.Queries()
	slices.SortFunc(names, func(a, b backend.Name) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Namespace, b.Namespace))
	})
	for _, name := range names {
		c.collectEntry(out, name)
	}
}

func (c Collector) collectBackend(out chan<- prometheus.Metric, name backend.Name) {
	report, load, ok := c.Registry.Report(name)
	if !ok {
		return
	}
	s := series{out, labels("backend", name.Name, "namespace", name.Namespace)}
	s.flag(backendUp, report.MySQLUp, "server", "mysql")
	s.flag(backendUp, report.RedisUp, "server", "redis")
	s.gauge(backendMembers, float64(report.Health.Able))
	if report.Changes.Source != "" {
		s.flag(backendSource, report.Changes.Healthy, "source", string(report.Changes.Source))
		s.gauge(backendLag, report.Changes.Lag.Seconds())
	}
	s.gauge(backendQueue, float64(load.Queued))
	s.gauge(backendHeldBack, float64(load.OwnedHeldBack))
	s.flag(backendPressure, report.Health.Full || report.Health.Evicting)

	tally := c.Registry.Tally(name)
	s.counter(backendDatabase, tally.DatabaseTime.Seconds())
	s.counter(backendContention, float64(tally.Contention))
	buckets := map[float64]uint64{}
	for i, bound := range backend.FreshnessBuckets {
		buckets[bound] = tally.FreshenedWithin[i]
	}
	out <- prometheus.MustNewConstHistogram(backendFreshness, tally.Freshened, tally.FreshenedSum.Seconds(), buckets, name.Namespace, name.Name)
}

func (c Collector) collectEntry(out chan<- prometheus.Metric, name backend.Name) {
	report, ok := c.Registry.QueryReport(name)
	if !ok {
		return
	}
	spec := &report.Query.Spec
	s := series{out, labels("backend", spec.BackendRef.Name, "name", name.Name, "namespace", name.Namespace)}

	tally := &report.Tally
	for _, rebuilds := range tally.Rebuilds {
		s.counter(entryRebuilds, float64(rebuilds.Count), "cause", string(rebuilds.Cause), "outcome", string(rebuilds.Outcome))
	}
	// The owner exports zeros, so that increase() sees the first event.
	if report.Owned || tally.Losses > 0 {
		s.counter(entryLosses, float64(tally.Losses))
	}
	if report.Owned || tally.Unsignalled > 0 {
		s.counter(entryUnsignalled, float64(tally.Unsignalled))
	}
	if !report.Owned {
		return
	}

	entry := report.Entry
	s.flag(entryReady, entry != nil && entry.Current)
	s.flag(entrySuspended, spec.Suspend)
	s.gauge(entryTTL, spec.TTL.Value().Seconds())
	if entry == nil {
		return
	}
	s.flag(entryStale, entry.Stale)
	s.gauge(entryExpiresIn, entry.ExpiresIn.Seconds())
	if !entry.Built.IsZero() {
		s.gauge(entryAge, entry.Age.Seconds())
		s.gauge(entryDuration, entry.Took.Seconds())
		s.gauge(entrySize, float64(entry.Bytes))
	}
	if unread, known := entry.Unread(); known {
		s.flag(entryUnread, unread)
	}
}
