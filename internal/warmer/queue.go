package warmer

import (
	"cmp"
	"time"
)

// ticket is an entry's place in the queue.
type ticket struct {
	cause Cause
	// due is on this replica's clock, and took is the length of the last rebuild.
	due  time.Time
	took time.Duration
	// borrowed is true if the rebuild falls to another replica, and so comes after this one's own of the same rank.
	// Otherwise replicas that are all behind would all go for the same lock.
	borrowed bool
	lane
}

// turn puts a slow rebuild for a change behind quicker ones, when the budget or the workers cannot serve all.
func (t ticket) turn() time.Time {
	if t.cause == Change {
		return turnOf(t.due, t.took)
	}
	return t.due
}

// lane groups the rebuilds that wait for the same things.
type lane struct {
	// slow rebuilds may not take the last worker.
	slow bool
	// budgeted rebuilds spend the budget for changes, and come after all others.
	budgeted bool
	// deferrable ones spend only what it can spare.
	deferrable bool
}

// compare puts missing entries first, cheapest first since readers are missing all of them,
// then what a user is waiting for, then the rest in turn.
func (t ticket) compare(other ticket) int {
	if by := cmp.Compare(t.rank(), other.rank()); by != 0 {
		return by
	}
	if t.borrowed != other.borrowed {
		if t.borrowed {
			return 1
		}
		return -1
	}
	if t.cause.fillsGap() && other.cause.fillsGap() && t.took != other.took {
		return cmp.Compare(t.took, other.took)
	}
	return t.turn().Compare(other.turn())
}

func (t ticket) rank() int {
	switch {
	case t.cause == Recheck:
		return 5
	case t.cause == Change:
		return 4
	case t.budgeted:
		return 3
	case t.cause == Timed:
		return 2
	case t.cause.fillsGap():
		return 0
	}
	return 1
}

// queue decides which due rebuild runs next, within the workers and the budget.
type queue struct {
	lanes          map[lane]*entryHeap
	workers        int
	busy, busySlow int
	budget         budget
}

func newQueue(workers int, share float64) *queue {
	q := &queue{workers: workers, budget: budget{share: share}, lanes: map[lane]*entryHeap{}}
	for _, slow := range []bool{false, true} {
		for _, l := range []lane{{slow, false, false}, {slow, true, false}, {slow, true, true}} {
			q.lanes[l] = newHeap(func(a, b *entry) bool { return a.ticket.compare(b.ticket) < 0 })
		}
	}
	return q
}

func (q *queue) put(e *entry, t ticket) {
	q.remove(e)
	e.ticket = t
	q.lanes[t.lane].put(e)
}

func (q *queue) remove(e *entry) { q.lanes[e.ticket.lane].remove(e) }

func (q *queue) length() (n int) {
	for _, waiting := range q.lanes {
		n += waiting.Len()
	}
	return n
}

// take gives a worker to the most urgent entry that may run. If only the budget
// stands in the way, it returns how long to wait.
func (q *queue) take(now time.Time) (next *entry, wait time.Duration) {
	if q.busy == q.workers {
		return nil, 0
	}
	for l, waiting := range q.lanes {
		first := waiting.first()
		if first == nil || l.slow && q.busySlow >= max(1, q.workers-1) {
			continue
		}
		if held := q.heldFor(first.ticket, now); held > 0 {
			wait = min(cmp.Or(wait, held), held)
			continue
		}
		if next == nil || first.ticket.compare(next.ticket) < 0 {
			next = first
		}
	}
	if next == nil {
		return nil, wait
	}
	q.remove(next)
	q.busy++
	if next.ticket.slow {
		q.busySlow++
	}
	if next.ticket.budgeted {
		q.budget.charge(next.ticket.took, now)
	}
	return next, 0
}

func (q *queue) heldFor(t ticket, now time.Time) time.Duration {
	switch {
	case t.deferrable:
		return q.budget.waitToSpare(now)
	case t.budgeted:
		return q.budget.waitForTurn(t.turn(), now)
	}
	return 0
}

// done frees the worker that take gave out.
func (q *queue) done(t ticket, took time.Duration, now time.Time) {
	q.busy--
	if t.slow {
		q.busySlow--
	}
	if t.budgeted {
		q.budget.settle(took, t.took, now)
	}
}
