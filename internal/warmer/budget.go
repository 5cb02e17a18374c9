package warmer

import "time"

const (
	// budgetBurst is how much unspent time the budget saves up: editors write in spurts.
	budgetBurst = 10 * time.Second
	// announceAfter is the spending that brings a heartbeat forward. What replicas spend unheard
	// becomes a debt, during which all changes wait.
	announceAfter = 100 * time.Millisecond
)

// budget paces the fleet's rebuilds to a share of one connection's time. Their cost is known only afterwards,
// so it goes into debt and then waits that off.
//
// Each replica keeps the whole account, and hears with each heartbeat what the others have spent. An even split
// would starve the replica that owns the entries which change most, while the others' shares went unused.
type budget struct {
	share float64
	// paidUp is when all that has been spent will have been earned.
	paidUp time.Time
	// spent is this replica's own total, and announced what the others have been told of it.
	spent, announced time.Duration
}

// spend accounts for a rebuild of this replica's.
func (b *budget) spend(took time.Duration, now time.Time) {
	b.spent += took
	b.charge(took, now)
}

func (b *budget) charge(took time.Duration, now time.Time) {
	b.paidUp = later(b.paidUp, now.Add(-budgetBurst)).Add(time.Duration(float64(took) / b.share))
}

func (b *budget) announce() time.Duration {
	b.announced = b.spent
	return b.spent
}

func (b *budget) hasNews() bool { return b.spent-b.announced >= announceAfter }

func (b *budget) wait(now time.Time) time.Duration { return max(0, b.paidUp.Sub(now)) }

// waitToSpare leaves half of the savings alone, so that rebuilds which seldom find anything do not hold up the next change.
func (b *budget) waitToSpare(now time.Time) time.Duration { return b.wait(now.Add(-budgetBurst / 2)) }
