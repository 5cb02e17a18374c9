package warmer

import (
	"context"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

const (
	batchSize = 128
	// onlookerTick spaces the visits of a replica to entries that are not its own.
	onlookerTick = 100 * time.Millisecond
	// retryVisit spaces the visits to an entry while they fail.
	retryVisit = 100 * time.Millisecond
)

// visit is a store.Visit on its way, with what its result applies to.
type visit struct {
	store.Visit
	entry *entry
	job   *Job
	mark  *mark
	// farewell is true if the visit gives up a retired entry's claim, and guard if it keeps a value from lapsing.
	farewell, guard bool
}

// loop visits entries as their timers fire and starts the rebuilds, which run under work.
func (w *Warmer) loop(ctx, work context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		w.mu.Lock()
		wait := w.dispatch(ctx, work)
		visits := w.dueVisits()
		if next, at, _ := w.nextVisit(time.Now()); next != nil && (wait == 0 || time.Until(at) < wait) {
			wait = max(time.Until(at), 1)
		}
		w.mu.Unlock()

		if len(visits) > 0 {
			if w.visit(ctx, visits) {
				continue
			}
			// Redis is away, and asking for every entry in turn would only burn the CPU.
			time.Sleep(retryVisit / 4)
			continue
		}
		if timer.Stop(); wait > 0 {
			timer.Reset(wait)
		}
		select {
		case <-ctx.Done():
		case <-w.poke:
		case <-timer.C:
		}
	}
}

// nextVisit returns the entry to visit next, and when. A guard that is due goes before all
// other visits, however overdue: they can wait, and the value cannot.
func (w *Warmer) nextVisit(now time.Time) (e *entry, at time.Time, guard bool) {
	if e = w.timers.first(); e != nil {
		at = e.wake
	}
	if lapsing := w.guards.first(); lapsing != nil && (e == nil || !lapsing.guardAt.After(later(now, at))) {
		return lapsing, lapsing.guardAt, true
	}
	return e, at, false
}

func (w *Warmer) dueVisits() []*visit {
	var visits []*visit
	for now := time.Now(); len(visits) < batchSize; {
		e, at, guard := w.nextVisit(now)
		if e == nil || at.After(now) {
			break
		}
		w.timers.remove(e)
		v := &visit{entry: e, job: e.job, Visit: store.Visit{Keys: e.keys, Verify: e.verify, InterestTag: e.interestTag}}
		switch {
		case guard:
			v.Step, v.guard = e.guardStep, true
			w.guards.remove(e)
		case e.retired:
			v.Step, v.farewell = store.Disown(e.job.Claim), true
		case e.step != nil:
			v.Step = *e.step
		case e.mark != nil:
			v.Step, v.mark = store.Mark(e.mark.log, e.mark.sequence, now.Sub(e.mark.at)), e.mark
			e.mark = nil
			w.marksInFlight++
		}
		e.step, e.verify, e.outOfDate = nil, false, false
		visits = append(visits, v)
	}
	return visits
}

// visit makes the visits and acts on what they find. It reports whether any succeeded.
func (w *Warmer) visit(ctx context.Context, visits []*visit) (answered bool) {
	batch := make([]*store.Visit, len(visits))
	for i, v := range visits {
		batch[i] = &v.Visit
	}
	began := time.Now()
	w.Store.Visit(ctx, batch...)

	var news []func()
	w.mu.Lock()
	for _, v := range visits {
		answered = answered || v.Err == nil
		news = w.absorb(v, began, news)
	}
	w.mu.Unlock()
	for _, tell := range news {
		tell()
	}
	return answered
}

// absorb acts on one visit's result, and adds to news what the Listener must hear once the mutex is free.
func (w *Warmer) absorb(v *visit, began time.Time, news []func()) []func() {
	e := v.entry
	if v.mark != nil {
		w.marksInFlight--
	}
	if v.guard && !e.retired && !w.guards.has(e) && e.now().Before(e.seen.Expires) {
		// This stands only if the visit has failed or been overtaken.
		w.guard(e, time.Now().Add(retryVisit), store.Step{})
	}
	switch {
	case v.farewell && e.retired:
		// Should the visit have failed, the claim lapses by itself.
		w.drop(e)
		return append(news, func() { w.Listener.Forget(e.id) })
	case v.Err != nil:
		w.Log.V(1).Info("could not visit an entry", "object", v.job.Claim.Holder, "error", v.Err)
		if e.verify = e.verify || v.Verify; v.mark != nil {
			e.addMark(*v.mark)
		}
		w.wakeBy(e, time.Now().Add(retryVisit))
		if refusal := refusalOf(v.Err); refusal != e.refusal {
			e.refusal = refusal
			news = append(news, func() { w.Listener.Transitioned(v.job.Claim.Holder) })
		}
		return news
	case e.retired || e.job != v.job || e.outOfDate:
		return news // Set, or the end of a rebuild, has overtaken the visit and asked for another.
	}

	object, interest := e.job.Claim.Holder, v.Entry.Build.Interest
	v.Entry.Build.Interest, e.refusal = "", ""
	if e.remember(v.Entry, began) {
		if w.noteLoss(e); w.fleet.owns(object) {
			w.Meter.Lost(object)
		}
	}
	if e.audit() {
		w.Meter.Unsignalled(object)
	}
	if tag := e.seen.Build.InterestTag; tag != "" && tag != e.interestTag {
		e.interestTag = tag
		since := e.local(e.seen.Started)
		news = append(news, func() { w.Listener.Follow(e.id, interest, since) })
	}
	if summary := e.summarize(); summary != e.summary {
		e.summary = summary
		news = append(news, func() { w.Listener.Transitioned(object) })
	}
	w.act(e, decide(e.job, &e.seen, w.standing(e)))
	return news
}

func refusalOf(err error) string {
	if store.IsDenied(err) {
		return err.Error()
	}
	return ""
}

func (w *Warmer) standing(e *entry) standing {
	return standing{
		history: e.history, requested: e.requested(), since: e.since, notBefore: e.notBefore,
		owner: w.fleet.owns(e.job.Claim.Holder), able: w.able, stranded: w.stranded(e),
	}
}

func (w *Warmer) stranded(e *entry) bool { return e.troubles > 0 || !w.able && w.fleet.able == 0 }

func (w *Warmer) act(e *entry, d decision) {
	now := time.Now()
	switch {
	case d.stake:
		e.step = new(store.Stake(e.seen.Claim, e.job.Claim))
	case d.withdraw:
		e.step = new(store.Withdraw())
	}
	if d.extendAt.IsZero() {
		w.guards.remove(e)
	} else {
		w.guard(e, e.local(d.extendAt), store.Extend(e.seen.Expires.Add(leastExtension), d.extendUntil))
	}
	if e.step != nil {
		w.wakeBy(e, now)
	}
	if e.mark != nil {
		// A guard has taken its turn, which it must not lose each time.
		w.wakeBy(e, earlier(now, e.mark.at))
	}
	if !e.unexplained.IsZero() {
		d.wakeBy(e.unexplained.Add(auditAfter))
	}
	if !d.wake.IsZero() {
		// The extra millisecond is the resolution of Redis's expiry times.
		w.wakeBy(e, now.Add(d.wake.Sub(e.seen.Now)+time.Millisecond))
	}

	if d.rebuild == "" || e.cancel != nil {
		w.queue.remove(e)
		return
	}
	// A key that is purged again and again is a stream of changes by another name.
	budgeted := d.rebuild == Change || d.rebuild == Recheck || d.rebuild.fillsGap() && e.losses >= lossStreak
	w.queue.put(e, ticket{
		cause: d.rebuild, due: e.local(d.due), took: e.took,
		// The budget is the whole fleet's, so those that wait for it keep their turn, whoever owns them.
		borrowed: !budgeted && !w.fleet.owns(e.job.Claim.Holder),
		lane:     lane{slow: e.took > slowAfter, budgeted: budgeted, deferrable: d.rebuild == Recheck},
	})
}
