package backend

import (
	"slices"
	"time"

	"github.com/keepwarm/keepwarm/internal/warmer"
)

// FreshnessBuckets are the upper bounds, in seconds, by which Tally counts write-to-fresh times.
var FreshnessBuckets = [...]float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60, 600}

// QueryTally counts what this replica has done for one query. It goes when the query does.
type QueryTally struct {
	Rebuilds            []RebuildCount
	Losses, Unsignalled uint64
}

// RebuildCount counts the rebuilds with one cause and outcome.
type RebuildCount struct {
	Cause   warmer.Cause
	Outcome warmer.Outcome
	Count   uint64
}

// Tally counts what this replica has done for one backend.
type Tally struct {
	DatabaseTime time.Duration
	Contention   uint64
	// Freshened counts all write-to-fresh times, and FreshenedWithin those up to each of FreshnessBuckets.
	Freshened       uint64
	FreshenedSum    time.Duration
	FreshenedWithin [len(FreshnessBuckets)]uint64
}

// Tally returns the backend's counts.
func (r *Registry) Tally(name Name) Tally {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.sites[name]; s != nil {
		return s.tally
	}
	return Tally{}
}

func (r *Registry) countFor(object string, count func(*QueryTally)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if rec := r.records[parseName(object)]; rec != nil {
		count(&rec.tally)
	}
}

// meter is a site's warmer.Meter.
type meter struct {
	registry *Registry
	site     *site
}

func (m meter) count(count func(*Tally)) {
	m.registry.mu.Lock()
	defer m.registry.mu.Unlock()
	count(&m.site.tally)
}

func (m meter) Rebuilt(object string, cause warmer.Cause, outcome warmer.Outcome, took time.Duration) {
	m.count(func(tally *Tally) { tally.DatabaseTime += took })
	m.registry.countFor(object, func(tally *QueryTally) {
		at := slices.IndexFunc(tally.Rebuilds, func(c RebuildCount) bool { return c.Cause == cause && c.Outcome == outcome })
		if at < 0 {
			at, tally.Rebuilds = len(tally.Rebuilds), append(tally.Rebuilds, RebuildCount{Cause: cause, Outcome: outcome})
		}
		tally.Rebuilds[at].Count++
	})
}

func (m meter) Freshened(after time.Duration) {
	m.count(func(tally *Tally) {
		tally.Freshened++
		tally.FreshenedSum += after
		for i, bound := range FreshnessBuckets {
			if after.Seconds() <= bound {
				tally.FreshenedWithin[i]++
			}
		}
	})
}

func (m meter) Lost(object string) {
	m.registry.countFor(object, func(tally *QueryTally) { tally.Losses++ })
}

func (m meter) Unsignalled(object string) {
	m.registry.countFor(object, func(tally *QueryTally) { tally.Unsignalled++ })
}

func (m meter) Contended() { m.count(func(tally *Tally) { tally.Contention++ }) }
