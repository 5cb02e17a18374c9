package warmer

import (
	"context"
	"errors"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

// dispatch starts the rebuilds that may run, under work, and returns how long the next must wait for the budget.
// It starts none once running has ended.
func (w *Warmer) dispatch(running, work context.Context) time.Duration {
	for running.Err() == nil {
		e, wait := w.queue.take(time.Now())
		if e == nil {
			return wait
		}
		ctx, cancel := context.WithCancel(work)
		e.cancel = cancel
		r := &rebuild{
			store: w.Store, keys: e.keys, job: e.job, seen: e.seen, ticket: e.ticket,
			history: e.history, requested: e.requested(),
		}
		began := e.now()
		w.rebuilds.Go(func() {
			defer cancel()
			err := r.run(ctx)
			w.mu.Lock()
			defer w.mu.Unlock()
			w.finish(e, r, began, err)
			// The loop may be busy keeping late values alive. Were the worker to wait for it, ever more would be late.
			w.dispatch(running, work)
		})
	}
	return 0
}

// finish accounts for a rebuild that began at the given time on Redis's clock.
func (w *Warmer) finish(e *entry, r *rebuild, began time.Time, err error) {
	now, object := time.Now(), r.job.Claim.Holder
	w.queue.done(r.ticket, r.result.Took, now)
	w.poke.Raise()
	if w.queue.budget.hasNews() {
		w.beat.Raise()
	}
	e.cancel, e.outOfDate = nil, true
	if w.entries[e.id] == e {
		w.wakeBy(e, now)
	}

	if r.outcome != "" {
		w.Meter.Rebuilt(object, r.ticket.cause, r.outcome, r.result.Took)
	}
	w.Log.V(1).Info("rebuild ended", "object", object, "cause", r.ticket.cause, "outcome", r.outcome, "took", r.result.Took, "error", err)
	switch {
	case r.outcome == Changed || r.outcome == Unchanged:
		e.history, e.present, e.troubles = Established, true, 0
		e.seen.Expires, e.seen.Failure = e.now().Add(r.job.TTL), store.Failure{}
		if !e.retired {
			// The next visit plans the extension, unless visits are so overdue that it would come too late.
			w.guard(e, now.Add(r.job.TTL-lapseMargin(r.job)), store.Step{})
		}
		if r.outcome == Changed && !r.seen.Dirty.IsZero() {
			w.Meter.Freshened(e.now().Sub(r.seen.Dirty))
		}
		if r.outcome == Changed && r.ticket.cause == Timed && r.seen.Dirty.IsZero() && r.result.Signalled && e.unexplained.IsZero() {
			e.unexplained = began
		}
	case errors.Is(err, store.ErrTaken):
		w.Meter.Contended()
	case errors.Is(err, store.ErrFenced):
		// Making room for a large value can evict the lock that its commit needs.
		w.noteLoss(e)
	case errors.Is(err, ErrPostponed), errors.Is(err, context.Canceled):
		e.notBefore = e.now().Add(retryVisit)
	case err != nil:
		e.troubles, e.denial = e.troubles+1, refusalOf(err)
		e.notBefore = e.now().Add(doubled(retryVisit, e.troubles, Lease) + r.result.Took)
		if store.IsFull(err) {
			w.pressure.noteRefusal(r.result.Took, now)
		}
	}
}
