package backend

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/plan"
	"github.com/keepwarm/keepwarm/internal/store"
	"github.com/keepwarm/keepwarm/internal/warmer"
)

// nextKeyLead is how early a dated query's next key is warmed. It allows for the clocks of the site's pods.
const nextKeyLead = 10 * time.Minute

// planned is how a session stands with one generation of a query. Like the builders, it does not refer to the object,
// which the next write of its status replaces.
type planned struct {
	uid           types.UID
	generation    int64
	key, readWith string
	hasStamps     bool
	// problem says why the query has no job that builds.
	problem *Problem
}

// runPlanner turns queries into the warmer's jobs, until the queue is shut down.
func (s *session) runPlanner(ctx context.Context) {
	for {
		name, shutDown := s.toPlan.Get()
		if shutDown {
			return
		}
		if query := s.registry.queryAt(s.site, name); query == nil {
			s.unplan(name)
		} else if ctx.Err() == nil {
			s.plan(ctx, name, query)
		}
		s.toPlan.Done(name)
	}
}

func (s *session) unplan(name Name) {
	s.mu.Lock()
	before := s.plans[name]
	delete(s.plans, name)
	s.mu.Unlock()
	s.registry.useKey(keyUser{session: s, name: name}, before.key, "")
	s.setJobs(name)
}

func (s *session) plan(ctx context.Context, name Name, query *v1alpha1.CachedQuery) {
	s.mu.Lock()
	before, siteEntry := s.plans[name], s.siteEntry
	s.mu.Unlock()

	result := planned{uid: query.UID, generation: query.Generation}
	var jobs []warmer.Job
	plans, problem := s.compile(ctx, name, query)
	for i, p := range plans {
		job := s.job(query, p.RedisKey, p.Fingerprint)
		job.Until = p.Until
		if s.pool != nil {
			job.Build = (&builder{s, query.Spec, p.date}).build
		}
		if i > 0 && job.History == warmer.Untried {
			job.History = warmer.Established // No request has a key before its day.
		}
		jobs = append(jobs, job)
	}
	if result.problem = problem; problem == nil {
		result.key, result.readWith, result.hasStamps = plans[0].RedisKey, plans[0].ReadWith, plans[0].HasStamps
	} else if result.key = lastKey(before, query); result.key != "" {
		jobs = append(jobs, s.job(query, result.key, ""))
	}

	if siteEntry.mismatches(s.spec) && query.Spec.Reader != v1alpha1.ReaderJSON {
		result.problem = serializerMismatch(siteEntry)
		for i := range jobs {
			jobs[i].Suspended, jobs[i].Withdrawn = true, true
		}
	}
	if rival, found := s.registry.useKey(keyUser{s, name, query.CreationTimestamp.Time}, before.key, result.key); found {
		result.problem, jobs = KeyConflict(result.key, rival.String()), nil
	}

	s.setJobs(name, jobs...)
	s.mu.Lock()
	s.plans[name] = result
	s.mu.Unlock()
	s.registry.QueryChanged(name)
}

func (s *session) setJobs(name Name, jobs ...warmer.Job) {
	s.warmer.Set(name.String(), jobs...)
	for i, id := range []string{name.String(), name.String() + " next"} {
		if i < len(jobs) && !jobs[i].Suspended {
			s.index.List(id, jobs[i].Key, jobs[i].TTL)
		} else {
			s.index.Unlist(id)
		}
	}
}

// lastKey is the key whose last good value a query that cannot be planned keeps alive.
func lastKey(before planned, query *v1alpha1.CachedQuery) string {
	if before.uid == query.UID {
		return before.key
	}
	return query.Status.RedisKey
}

// datedPlan is a plan and the time for which it was compiled.
type datedPlan struct {
	*plan.Plan
	date time.Time
}

// compile returns the query's plan and, shortly before a dated key changes, the next one.
func (s *session) compile(ctx context.Context, name Name, query *v1alpha1.CachedQuery) ([]datedPlan, *Problem) {
	if wanted := Of(query); wanted != s.site.name {
		return nil, backendNotFound(wanted)
	}
	now := s.warmer.Now().UTC()
	current, err := plan.Compile(&query.Spec, s.spec, now)
	if err == nil && current.NeedsSiteZone {
		location, problem := s.zone(ctx, query.Spec.BlogID)
		if problem != nil {
			s.toPlan.AddAfter(name, zoneRetry)
			return nil, problem
		}
		s.toPlan.AddAfter(name, zoneLife)
		now = now.In(location)
		current, err = plan.Compile(&query.Spec, s.spec, now)
	}
	if err != nil {
		return nil, &Problem{Reason: v1alpha1.ReasonInvalidQuery, Message: err.Error(), Final: true}
	}

	plans := []datedPlan{{current, now}}
	switch left := current.Until.Sub(now); {
	case current.Until.IsZero():
	case left > nextKeyLead:
		s.toPlan.AddAfter(name, left-nextKeyLead)
	default:
		s.toPlan.AddAfter(name, left)
		date := current.Until.In(now.Location())
		if next, err := plan.Compile(&query.Spec, s.spec, date); err == nil && next.RedisKey != current.RedisKey {
			plans = append(plans, datedPlan{next, date})
		}
	}
	return plans, nil
}

// job describes one key of a query to the warmer, all but how to build it.
func (s *session) job(query *v1alpha1.CachedQuery, key, fingerprint string) warmer.Job {
	spec, backend := &query.Spec, s.settings.backend
	job := warmer.Job{
		Key: key,
		Claim: store.Claim{
			Holder: query.Namespace + "/" + query.Name, UID: string(query.UID), Born: time.Unix(query.CreationTimestamp.Unix(), 0),
			Revision: fmt.Sprintf("%010d/%010d/%010d", query.Generation, backend.CreationTimestamp.Unix(), backend.Generation),
		},
		// Any edit to the query takes effect at once, but of the backend's only those that can change the value.
		Fingerprint: fmt.Sprintf("%s %d %s/%s %s", query.UID, query.Generation, s.spec.MySQL.Address, s.spec.MySQL.Database, fingerprint),
		Refresh:     refreshOf(query),

		TTL: spec.TTL.Value(), RefreshEvery: spec.RefreshEvery.Value(), Timeout: spec.Timeout.Value(), StaleIfError: spec.StaleIfError.Value(),
		Suspended: spec.Suspend, History: historyOf(query, key),
	}
	if job.RefreshEvery == 0 {
		job.RefreshEvery = job.TTL / 3 * 2
	}
	return job
}

// historyOf reads from status what must survive both a flush of Redis and a restart of the operator.
func historyOf(query *v1alpha1.CachedQuery, key string) warmer.History {
	status := &query.Status
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	switch {
	case ready == nil:
	case ready.Reason == v1alpha1.ReasonDiffersFromSite && ready.ObservedGeneration == query.Generation:
		return warmer.Conceded
	case ready.Reason == v1alpha1.ReasonDiffersFromSite, ready.Reason == v1alpha1.ReasonComparingWithSite:
		return warmer.Contested
	case ready.Reason == v1alpha1.ReasonKeyConflict:
		return warmer.Yielded
	}
	if status.RedisKey == key && status.LastRefreshTime != nil {
		return warmer.Established
	}
	return warmer.Untried
}
