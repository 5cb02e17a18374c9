package warmer

import (
	"context"
	"fmt"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

const (
	// sweepEvery paces the look at every entry that backs up Redis's reports of lost keys.
	sweepEvery = time.Minute
	// Without those reports, a sweep comes after sweepBlind, and sweepPerEntry more for each entry.
	sweepBlind    = time.Second
	sweepPerEntry = time.Millisecond
	sweepBatches  = 20 * time.Millisecond
	// finishWithin is how long a shutdown waits for running rebuilds before it gives up their locks.
	finishWithin = time.Second
)

// keepTime does what is periodic: the heartbeat, the sweep and the count of evictions.
func (w *Warmer) keepTime(ctx context.Context) {
	tick := time.NewTicker(heartbeatEvery)
	defer tick.Stop()
	for swept := time.Now(); ctx.Err() == nil; {
		w.heartbeat(ctx)
		w.countEvictions(ctx)

		w.mu.Lock()
		every := sweepEvery
		if w.health.Tracking != nil {
			every = min(every, sweepBlind+sweepPerEntry*time.Duration(len(w.entries)))
		}
		if time.Since(swept) >= every {
			swept = time.Now()
			w.wakeAll(sweepBatches)
		}
		w.mu.Unlock()

		select {
		case <-ctx.Done():
		case <-tick.C:
		case <-w.beat:
		}
	}
}

func (w *Warmer) heartbeat(ctx context.Context) {
	w.mu.Lock()
	self := store.Member{Name: w.fleet.self, Able: w.able, Spent: w.queue.budget.announce()}
	w.mu.Unlock()
	now, members, err := w.Store.Heartbeat(ctx, w.Fleet, self, memberLife)
	if ctx.Err() != nil {
		return
	}

	w.mu.Lock()
	before := w.health
	health := Health{
		Joined: before.Joined || err == nil, Redis: err, Tracking: w.watcher.Err(),
		Full: w.pressure.full(time.Now()), Evicting: w.pressure.evicting(),
	}
	if err == nil {
		w.redisTime, w.redisTimeAt = now, time.Now()
		w.queue.budget.charge(w.fleet.spentSince(members), time.Now())
		if w.fleet.update(now, members) {
			w.wakeAll(sweepBatches / 4)
		}
	} else if health.Unreachable = before.Unreachable; before.Redis == nil {
		health.Unreachable = time.Now()
	}
	health.Able = w.fleet.able
	w.health = health
	w.mu.Unlock()

	if health.outline() != before.outline() {
		w.Listener.HealthChanged()
	}
}

// outline leaves out the errors' texts, which vary with ports and timing.
func (h Health) outline() string {
	return fmt.Sprint(h.Joined, h.Redis == nil, store.IsDenied(h.Redis), h.Tracking == nil, store.IsRefusal(h.Tracking), h.Able, h.Full, h.Evicting)
}

// handOver leaves the fleet and ends the running rebuilds.
func (w *Warmer) handOver(work context.Context, abandon context.CancelFunc) {
	reached := w.leave(work)
	patience := time.AfterFunc(finishWithin, abandon)
	defer patience.Stop()
	if w.rebuilds.Wait(); reached {
		// A commit meanwhile has put its value's life back to the TTL, which may be under a lease.
		w.leave(work)
	}
}

// leave gives up this replica's share, and extends the values that are about to lapse, in case no other replica is there yet.
func (w *Warmer) leave(ctx context.Context) (reached bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*finishWithin)
	defer cancel()
	now, _, err := w.Store.Heartbeat(ctx, w.Fleet, store.Member{Name: w.fleet.self}, 0)
	if err == nil {
		w.Store.Visit(ctx, w.lastVisits(now)...)
	}
	return err == nil
}

func (w *Warmer) lastVisits(now time.Time) []*store.Visit {
	w.mu.Lock()
	defer w.mu.Unlock()
	var visits []*store.Visit
	for _, e := range w.entries {
		add := func(step store.Step) {
			visits = append(visits, &store.Visit{Keys: e.keys, Step: step, InterestTag: e.interestTag})
		}
		if e.retired {
			add(store.Disown(e.job.Claim))
			continue
		}
		if e.mark != nil {
			add(store.Mark(e.mark.log, e.mark.sequence, time.Since(e.mark.at)))
		}
		if until := extension(e.job, &e.seen, now, Lease, isFailing(e.job, &e.seen, w.stranded(e))); e.present && until.After(e.seen.Expires) {
			add(store.Extend(until, until))
		}
	}
	return visits
}
