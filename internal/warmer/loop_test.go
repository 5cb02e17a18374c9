package warmer

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/keepwarm/keepwarm/internal/store"
)

// lossCount is a Meter that counts only losses.
type lossCount struct {
	Meter
	losses int
}

func (*lossCount) Rebuilt(string, Cause, Outcome, time.Duration) {}
func (c *lossCount) Lost(string)                                 { c.losses++ }

// withoutLoop returns a Warmer with one worker that is not running, and whose Redis takes no connection.
func withoutLoop(t *testing.T, meter Meter) *Warmer {
	t.Helper()
	absent := store.Open(store.Options{Addresses: []string{"127.0.0.1:0"}})
	t.Cleanup(func() { _ = absent.Close() })
	return New(Config{Store: absent, Workers: 1, Meter: meter, Log: logr.Discard()})
}

func setLists(w *Warmer, count int) {
	for n := range count {
		name := fmt.Sprint("list-", n)
		w.Set(name, Job{Key: name, Claim: store.Claim{Holder: name, UID: name}, TTL: time.Minute, StaleIfError: time.Hour})
	}
}

func aboutToLapse(v *visit) *visit {
	now := time.Now()
	v.Entry = store.Entry{
		Now: now, Claim: v.job.Claim, StateExpires: now.Add(store.Linger),
		Presence: store.Ours, Built: now.Add(-time.Minute), Expires: now.Add(time.Second),
	}
	return v
}

func TestWorkersDoNotWaitForTheLoopUntilItStops(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for running, wantLeft := range map[context.Context]int{t.Context(): 0, stopped: 3} {
		w := withoutLoop(t, &lossCount{})
		setLists(w, 3)
		w.mu.Lock()
		for _, e := range w.entries {
			w.queue.put(e, ticket{cause: Timed})
		}
		w.dispatch(running, t.Context())
		w.mu.Unlock()
		if w.rebuilds.Wait(); w.queue.length() != wantLeft {
			t.Errorf("%d rebuilds still wait, want %d", w.queue.length(), wantLeft)
		}
	}
}

func TestAValueThatIsAboutToLapseGoesBeforeOverdueVisits(t *testing.T) {
	for name, c := range map[string]struct {
		then    func(*Warmer, *entry)
		extends bool
	}{
		"with its extension":         {func(*Warmer, *entry) {}, true},
		"after an edit, with a look": {func(w *Warmer, e *entry) { w.Set(e.job.Claim.Holder, *e.job) }, false},
		"after a failed extension": {func(w *Warmer, _ *entry) {
			v := w.dueVisits()[0]
			v.Err = context.DeadlineExceeded
			w.absorb(v, time.Now(), nil)
		}, false},
		"after a commit that shortened its life": {func(w *Warmer, e *entry) {
			w.guard(e, time.Now().Add(time.Hour), e.guardStep)
			w.finish(e, &rebuild{job: &Job{TTL: time.Second}, outcome: Changed}, time.Now(), nil)
		}, false},
	} {
		w := withoutLoop(t, &lossCount{})
		setLists(w, 3*batchSize)
		v := w.dueVisits()[0]
		w.absorb(aboutToLapse(v), time.Now(), nil)
		c.then(w, v.entry)
		next, _, guard := w.nextVisit(time.Now().Add(time.Second))
		if extends := !reflect.ValueOf(v.entry.guardStep).IsZero(); next != v.entry || !guard || extends != c.extends {
			t.Errorf("%s: %s is next, guard = %t, extends = %t", name, next.id, guard, extends)
		}
	}
}

func TestARetiredEntryIsNotKeptAlive(t *testing.T) {
	w := withoutLoop(t, &lossCount{})
	setLists(w, 1)
	v := w.dueVisits()[0]
	w.absorb(aboutToLapse(v), time.Now(), nil)
	w.Set(v.job.Claim.Holder)
	if next := w.dueVisits()[0]; !next.farewell || w.guards.Len() > 0 {
		t.Errorf("the next visit is %+v", next)
	}
}

func TestAReplicaThatIsBehindRebuildsItsOwnFirst(t *testing.T) {
	w := withoutLoop(t, &lossCount{})
	w.able, w.fleet.owners, w.queue.workers = true, []string{w.fleet.self, "other"}, batchSize
	setLists(w, batchSize)
	for n, v := range w.dueVisits() {
		v.job.Build = func(context.Context, Attempt) (Result, error) { return Result{}, nil }
		aboutToLapse(v).Entry.Built = time.Now().Add(-time.Duration(n+1) * time.Minute)
		w.absorb(v, time.Now(), nil)
	}
	var owned []bool
	for _, id := range drain(w.queue, time.Now()) {
		owned = append(owned, w.fleet.owns(w.entries[id].job.Claim.Holder))
	}
	if !slices.Equal(slices.Compact(owned), []bool{true, false}) {
		t.Error("its own rebuilds and the other's are mixed")
	}
}

func TestAVisitThatACommitOvertookShowsNoLoss(t *testing.T) {
	count := &lossCount{}
	w := withoutLoop(t, count)
	claim := store.Claim{Holder: "site/list", UID: "uid", Revision: "1"}
	w.Set(claim.Holder, Job{Key: "list", Claim: claim, TTL: time.Hour})
	findsNothing := func(meanwhile func(*entry)) {
		v := w.dueVisits()[0]
		v.Entry = store.Entry{Now: time.Now(), Claim: claim, StateExpires: time.Now().Add(store.Linger)}
		meanwhile(v.entry)
		w.absorb(v, time.Now(), nil)
	}

	findsNothing(func(*entry) {})
	w.wakeAll(0)
	findsNothing(func(e *entry) { w.finish(e, &rebuild{job: e.job, outcome: Changed}, time.Now(), nil) })
	if count.losses != 0 {
		t.Fatal("a look from before the first commit counted as a loss")
	}
	if findsNothing(func(*entry) {}); count.losses != 1 {
		t.Errorf("a look from after the commit counted %d losses, want 1", count.losses)
	}
}
