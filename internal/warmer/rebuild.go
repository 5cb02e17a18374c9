package warmer

import (
	"context"
	"errors"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

const (
	renewEvery = Lease / 5
	// adviseEvery is how often advice is worked out again, in case it has been taken.
	adviseEvery = 10 * time.Minute
	// releaseWithin bounds the wait to give a lock up. Should that fail, its lease ends it.
	releaseWithin = time.Second
)

// rebuild is one attempt to replace an entry's value. It shares nothing with the loop.
type rebuild struct {
	store     *store.Store
	keys      store.Keys
	job       *Job
	seen      store.Entry
	ticket    ticket
	history   History
	requested bool

	result Result
	// outcome is empty if the query never ran.
	outcome Outcome
}

func (r *rebuild) run(ctx context.Context) error {
	// Once asked for, the lock must be either known or given up, so the asking is not cancelled.
	lock, err := r.store.Acquire(context.WithoutCancel(ctx), r.keys, &r.seen, Lease)
	if err != nil {
		return err
	}
	r.outcome = Abandoned
	if err = r.underLock(ctx, lock); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseWithin)
		defer cancel()
		_ = lock.Release(ctx)
	}
	return err
}

func (r *rebuild) underLock(ctx context.Context, lock *store.Lock) error {
	attempt := Attempt{
		Slow:   r.ticket.slow,
		Advise: r.seen.Build.Fingerprint != r.job.Fingerprint || r.seen.Now.Sub(r.seen.Build.AdvisedAt) > adviseEvery || r.requested,
	}
	err := r.build(ctx, lock, attempt)
	if failure, ok := errors.AsType[*BuildError](err); ok {
		return r.fail(ctx, lock, failure)
	}
	if err != nil {
		return err
	}
	if r.history != Established {
		if conceded, err := r.compareWithSite(ctx, lock); conceded || err != nil {
			return err
		}
	}
	return r.commit(ctx, lock, attempt)
}

// build runs the query while it renews the lease. It returns when the lease is lost or time is up,
// whether or not Build has, so that a hung rebuild keeps neither the lock nor the worker.
func (r *rebuild) build(ctx context.Context, lock *store.Lock, attempt Attempt) error {
	// Build may wait as long for its turn at the database as it may then run.
	ctx, cancel := context.WithTimeoutCause(ctx, 2*r.job.Timeout+Lease, ErrPostponed)
	defer cancel()
	type answer struct {
		result Result
		err    error
	}
	done := make(chan answer, 1)
	go func() {
		result, err := r.job.Build(ctx, attempt)
		done <- answer{result, err}
	}()

	renew := time.NewTicker(renewEvery)
	defer renew.Stop()
	for renewed := time.Now(); ; {
		select {
		case built := <-done:
			if r.result = built.result; ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return built.err
		case <-ctx.Done():
			// Give Build a moment to stop its query in the server.
			select {
			case <-done:
			case <-time.After(releaseWithin):
			}
			return context.Cause(ctx)
		case asked := <-renew.C:
			if err := lock.Renew(ctx); err == nil {
				renewed = asked
			} else if errors.Is(err, store.ErrFenced) || time.Since(renewed) > Lease-renewEvery {
				return err
			}
		}
	}
}

// compareWithSite keeps a first value from replacing a list that the site's plugins have filtered.
// A list that differs may only be old, so it is deleted, and the one that the site builds next decides.
func (r *rebuild) compareWithSite(ctx context.Context, lock *store.Lock) (conceded bool, err error) {
	existing, exists, err := r.store.Find(ctx, r.keys.Value)
	if err != nil {
		return false, err
	}
	if !exists && (r.history == Contested || r.history == Conceded) {
		return false, ErrPostponed
	}
	if existing == "" || !r.result.DiffersFrom([]byte(existing)) {
		return false, nil
	}

	failure := store.Failure{Fingerprint: r.job.Fingerprint, Count: 1, Objections: 1}
	if r.seen.Failure.Objections == 1 && r.seen.Failure.Fingerprint == r.job.Fingerprint {
		failure.Objections = 2
	} else {
		evict := &store.Visit{Keys: r.keys, Step: store.Evict(existing)}
		if r.store.Visit(ctx, evict); evict.Err != nil {
			return false, evict.Err
		}
	}
	return true, lock.Fail(ctx, r.ending(), failure, 0)
}

func (r *rebuild) commit(ctx context.Context, lock *store.Lock, attempt Attempt) error {
	before := r.seen.Build
	build := store.Build{
		Fingerprint: r.job.Fingerprint, Content: r.result.Content, Rows: r.result.Rows, Interest: r.result.Interest,
		Advice: before.Advice, AdvisedAt: before.AdvisedAt,
	}
	if attempt.Advise {
		build.Advice, build.AdvisedAt = r.result.Advice, r.seen.Now
	}
	outcome := Changed
	if build.Content == before.Content {
		if outcome = Unchanged; r.ticket.cause == Change {
			build.Unchanged = futility(&r.seen)
		}
	}
	err := lock.Commit(ctx, store.Commit{
		Ending: r.ending(), Value: r.result.Value, TTL: r.job.TTL, Build: build, Refill: r.history == Established,
	})
	if err == nil {
		r.outcome = outcome
	}
	return err
}

func (r *rebuild) fail(ctx context.Context, lock *store.Lock, cause *BuildError) error {
	if r.outcome = Failed; cause.TimedOut {
		r.outcome = TimedOut
	}
	failure := store.Failure{
		Fingerprint: r.job.Fingerprint, Reason: cause.Reason, Message: cause.Message, Final: cause.Final,
		Count: 1, Objections: min(r.seen.Failure.Objections, 1),
	}
	if r.seen.Failure.Fingerprint == r.job.Fingerprint {
		failure.Count += r.seen.Failure.Count
	}
	return lock.Fail(ctx, r.ending(), failure, retryAfter(r.job.Key, failure.Count, r.result.Took))
}

// ending keeps the request that the state has answered, unless this rebuild answers a new one:
// a replica that has yet to see the latest request must not put an older one back.
func (r *rebuild) ending() store.Ending {
	if r.requested || r.seen.Refresh == "" {
		return store.Ending{Took: r.result.Took, Refresh: r.job.Refresh}
	}
	return store.Ending{Took: r.result.Took, Refresh: r.seen.Refresh}
}
