package warmer

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

func drain(q *queue, now time.Time) (ids []string) {
	for {
		e, _ := q.take(now)
		if e == nil {
			return ids
		}
		ids = append(ids, e.id)
	}
}

func TestTheMostUrgentRebuildRunsFirst(t *testing.T) {
	q := newQueue(10, 1)
	for id, t := range map[string]ticket{
		"8 recheck":         {cause: Recheck, due: at(0), lane: lane{budgeted: true, deferrable: true}},
		"7 change":          {cause: Change, due: at(1), lane: lane{budgeted: true}},
		"6 another's":       {cause: Timed, due: at(0), borrowed: true},
		"5 timed":           {cause: Timed, due: at(3)},
		"4 long due":        {cause: Timed, due: at(2), lane: lane{slow: true}},
		"2 lost, another's": {cause: Lost, due: at(0), borrowed: true},
		"3 edited":          {cause: Edited, due: at(4)},
		"1 lost, dear":      {cause: Lost, due: at(5), took: 9},
		"0 lost":            {cause: Lost, due: at(6), took: 1},
	} {
		q.put(&entry{id: id}, t)
	}
	if order := drain(q, zero); len(order) != 9 || !slices.IsSorted(order) {
		t.Errorf("the order is %q", order)
	}
}

func TestSlowRebuildsLeaveAWorkerFree(t *testing.T) {
	q := newQueue(3, 1)
	for i := range 5 {
		q.put(&entry{id: "slow"}, ticket{cause: Timed, due: at(time.Duration(i)), lane: lane{slow: true}})
	}
	for range 2 {
		q.put(&entry{id: "quick"}, ticket{cause: Timed, due: at(time.Hour)})
	}
	if running := drain(q, zero); !slices.Equal(running, []string{"slow", "slow", "quick"}) {
		t.Errorf("running: %q", running)
	}
}

func TestChangesKeepWithinTheBudget(t *testing.T) {
	const took, span = 10 * time.Millisecond, 100 * time.Second
	q := newQueue(1, 0.25)
	e, change := &entry{}, ticket{cause: Change, lane: lane{budgeted: true}}
	var spent time.Duration
	for now := zero; now.Before(at(span)); {
		q.put(e, change)
		next, wait := q.take(now)
		if now = now.Add(wait); next != nil {
			now, spent = now.Add(took), spent+took
			q.done(change, took, now)
			continue
		}
		timed := &entry{}
		q.put(timed, ticket{cause: Timed})
		if next, _ := q.take(now.Add(-wait)); next != timed {
			t.Fatal("a timed refresh waits for the budget")
		}
		q.done(timed.ticket, 0, now)
	}
	if share := float64(spent) / float64(span+budgetBurst); share < 0.24 || share > 0.26 {
		t.Errorf("changes took %.3f of the time", share)
	}
}

func TestSecondLooksLeaveTheSavingsToChanges(t *testing.T) {
	q := newQueue(2, 0.5)
	q.budget.charge(3*time.Second, zero) // That is 6 s of the 10 s saved.
	q.put(&entry{id: "look"}, ticket{cause: Recheck, lane: lane{budgeted: true, deferrable: true}})
	q.put(&entry{id: "change"}, ticket{cause: Change, lane: lane{budgeted: true}})
	running := drain(q, zero)
	_, wait := q.take(zero)
	if later := drain(q, at(wait)); !slices.Equal(running, []string{"change"}) || wait != time.Second || !slices.Equal(later, []string{"look"}) {
		t.Errorf("%q ran at once, and %q after %v", running, later, wait)
	}
}

// simulate changes each entry again as soon as its period has passed since its rebuild, for ten minutes.
// It returns the longest that each waited, and the share of the time that the rebuilds took.
func simulate(q *queue, took, period []time.Duration) (longest []time.Duration, share float64) {
	const span = 10 * time.Minute
	entries, next := make([]*entry, len(took)), make([]time.Time, len(took))
	for i := range entries {
		entries[i], next[i] = &entry{}, zero
	}
	longest = make([]time.Duration, len(took))
	for now := zero; now.Before(at(span)); now = now.Add(time.Millisecond) {
		for i, e := range entries {
			if !next[i].IsZero() && !next[i].After(now) {
				q.put(e, ticket{cause: Change, due: next[i], took: took[i], lane: lane{budgeted: true}})
				next[i] = time.Time{}
			}
			if next[i].IsZero() {
				longest[i] = max(longest[i], now.Sub(e.ticket.due))
			}
		}
		if e, _ := q.take(now); e != nil {
			i := slices.Index(entries, e)
			q.done(e.ticket, took[i], now)
			next[i], share = now.Add(period[i]), share+float64(took[i])/float64(span)
		}
	}
	return longest, share
}

func TestSlowChangesOverTheBudgetDelayNoQuickOne(t *testing.T) {
	took := append(slices.Repeat([]time.Duration{80 * time.Millisecond}, 20), 5*time.Millisecond)
	period := append(slices.Repeat([]time.Duration{time.Second}, 20), 50*time.Millisecond)
	longest, share := simulate(newQueue(4, 0.5), took, period)
	if quick, slow := longest[20], slices.Max(longest[:20]); quick > 5*time.Millisecond || slow > 5*time.Second || share < 0.49 || share > 0.51 {
		t.Errorf("the quick entry waited up to %v and the slow ones %v, in %.3f of the time", quick, slow, share)
	}
}

func TestQuickChangesOverTheBudgetStarveNoSlowOne(t *testing.T) {
	took := append(slices.Repeat([]time.Duration{5 * time.Millisecond}, 20), 900*time.Millisecond)
	longest, _ := simulate(newQueue(4, 0.5), took, slices.Repeat([]time.Duration{50 * time.Millisecond}, 21))
	if slow := longest[20]; slow > time.Minute {
		t.Errorf("the slow entry waited %v", slow)
	}
}

func TestEveryObjectHasOneOwnerAndFewMove(t *testing.T) {
	owners := func(members ...store.Member) map[string]string {
		owner := map[string]string{}
		for _, self := range members {
			f := fleet{self: self.Name, members: map[string]store.Member{}}
			f.update(zero, members)
			f.update(zero, []store.Member{self}) // Redis was flushed.
			for i := range 900 {
				if object := fmt.Sprint("shop/", i); f.owns(object) {
					owner[object] += self.Name
				}
			}
		}
		return owner
	}
	member := func(name string, able bool) store.Member {
		return store.Member{Name: name, Able: able, Lapses: at(time.Second)}
	}
	before := owners(member("a", true), member("b", true), member("c", true))
	after := owners(member("a", true), member("b", true), member("c", false))
	shares := map[string]int{}
	for object, owner := range before {
		if shares[owner]++; len(after[object]) != 1 || after[object] == "c" || owner != "c" && after[object] != owner {
			t.Fatalf("%s went from %q to %q", object, owner, after[object])
		}
	}
	if len(before) != 900 || len(shares) != 3 || min(shares["a"], shares["b"], shares["c"]) < 240 {
		t.Errorf("the shares are %v", shares)
	}
}
