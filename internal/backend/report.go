package backend

import (
	"maps"
	"slices"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/warmer"
)

// Report is how a backend stands, as far as this replica can tell.
type Report struct {
	// Backend is the object that the report is about.
	Backend *v1alpha1.CacheBackend
	// Problem is nil if some replica can serve the backend, or while Connecting.
	Problem    *Problem
	Connecting bool
	// MySQLUp and RedisUp say whether this replica reaches the servers.
	MySQLUp, RedisUp bool
	Health           warmer.Health
	Site             SiteEntry
	// Changes has no Source while this replica cannot tell.
	Changes changes.Status
}

// neverReached stands for the time at which a replica lost a Redis that it never had.
var neverReached = time.Unix(0, 0)

// view is a site at one instant, which can be examined without the registry's mutex.
type view struct {
	settings      *Settings
	current, next *session
}

func (s *site) view() view { return view{s.settings, s.current, s.next} }

func (v view) report() Report {
	report := Report{Backend: v.settings.backend, Problem: v.settings.problem, Connecting: v.next != nil}
	if v.next != nil && report.Problem == nil {
		v.next.mu.Lock()
		if err := v.next.connectErr; err != nil {
			report.Problem, report.Health.Unreachable = redisProblem(err), neverReached
		}
		v.next.mu.Unlock()
	}
	if s := v.current; s != nil {
		s.mu.Lock()
		mysqlErr, follower, mysqlBack := s.mysqlErr, s.follower, s.mysqlBack
		report.Site = s.siteEntry
		s.mu.Unlock()
		report.Health = s.warmer.Health()
		report.RedisUp, report.MySQLUp = report.Health.Redis == nil, follower != nil && mysqlErr == nil
		if report.MySQLUp && report.RedisUp {
			if status := follower.Status(); status.Healthy && status.Source == v1alpha1.SourceBinlog || time.Since(mysqlBack) >= binlogBackWithin {
				report.Changes = status
			}
		}
		switch {
		case report.Problem != nil || report.Connecting:
		case !report.RedisUp:
			report.Problem = redisProblem(report.Health.Redis)
		case mysqlErr != nil && report.Health.Able == 0:
			report.Problem = mysqlProblem(mysqlErr)
		}
	}
	report.Connecting = report.Connecting && report.Problem == nil
	return report
}

// Mismatch is the problem of a backend whose serializer is not the site's, or nil.
func (r *Report) Mismatch() *Problem {
	if !r.Site.mismatches(&r.Backend.Spec) {
		return nil
	}
	return serializerMismatch(r.Site)
}

// Report returns how the backend stands, and the work that is waiting, if the Registry has it.
func (r *Registry) Report(name Name) (Report, warmer.Load, bool) {
	r.mu.Lock()
	s := r.sites[name]
	if s == nil || s.deleted {
		r.mu.Unlock()
		return Report{}, warmer.Load{}, false
	}
	v := s.view()
	r.mu.Unlock()

	var load warmer.Load
	if v.current != nil {
		load = v.current.warmer.Load()
	}
	return v.report(), load, true
}

// QueryReport is how a query stands, as far as this replica can tell.
type QueryReport struct {
	// Query is the object that the report is about.
	Query *v1alpha1.CachedQuery
	// Problem is the query's own or else its backend's. A failed rebuild is in Entry.
	Problem            *Problem
	RedisKey, ReadWith string
	// Freshness is "" while this replica cannot tell.
	Freshness v1alpha1.Freshness
	// Entry is nil if this replica has yet to look, or cannot.
	Entry *warmer.Observation
	// Unreachable is when this replica lost Redis, if it has.
	Unreachable time.Time
	// RedisFull is true while Redis refuses writes for want of memory.
	RedisFull bool
	// Owned is true if the query falls to this replica, or if there is no telling.
	Owned bool
	Tally QueryTally
}

// QueryReport returns how the query stands, if the Registry has it.
func (r *Registry) QueryReport(name Name) (QueryReport, bool) {
	r.mu.Lock()
	rec := r.records[name]
	if rec == nil {
		r.mu.Unlock()
		return QueryReport{}, false
	}
	report := QueryReport{Query: rec.query, Owned: true, Tally: rec.tally}
	report.Tally.Rebuilds = slices.Clone(rec.tally.Rebuilds)
	var v view
	if rec.site != nil {
		v = rec.site.view()
	}
	if wanted := Of(rec.query); rec.site == nil || rec.site.deleted || rec.site.name != wanted {
		report.Problem = backendNotFound(wanted)
	}
	r.mu.Unlock()

	if v.settings != nil {
		v.fillIn(name, &report)
	}
	return report, true
}

func (v view) fillIn(name Name, report *QueryReport) {
	backend := v.report()
	if report.Problem == nil {
		report.Problem = backend.Problem
	}
	report.Unreachable, report.RedisFull = backend.Health.Unreachable, backend.Health.Full
	s := v.current
	if s == nil {
		return
	}
	report.Owned = !backend.RedisUp || s.warmer.Owns(name.String())
	s.mu.Lock()
	p := s.plans[name]
	s.mu.Unlock()
	if p.uid != report.Query.UID || p.generation != report.Query.Generation {
		return
	}

	report.RedisKey, report.ReadWith = p.key, p.readWith
	if p.problem != nil && (p.problem.Final || report.Problem == nil) {
		report.Problem = p.problem
	}
	if source := backend.Changes.Source; source != "" && p.problem == nil {
		report.Freshness = freshnessOf(&report.Query.Spec, p.hasStamps, source)
	}
	switch entry, seen := s.warmer.Observe(name.String()); {
	case !seen || !backend.RedisUp:
	case entry.Refusal != "":
		report.Problem = redisDenied(entry.Refusal)
	default:
		if report.Entry = &entry; entry.Denial != "" && report.Problem == nil {
			report.Problem = redisDenied(entry.Denial)
		}
	}
}

// Backends lists the backends that the Registry has.
func (r *Registry) Backends() []Name {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.sites))
}

// Queries lists the queries that the Registry has.
func (r *Registry) Queries() []Name {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.records))
}
