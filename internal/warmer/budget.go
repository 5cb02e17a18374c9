package warmer

import "time"

const (
	// budgetBurst is how much unspent time the budget saves up: editors write in spurts.
	budgetBurst = 10 * time.Second
	// announceAfter is the spending that brings a heartbeat forward. What replicas spend unheard
	// becomes a debt, during which all changes wait.
	announceAfter = 100 * time.Millisecond

	// A change's rebuild waits for savings of reserveFactor times its own length, up to mostReserved, which keeps them for quicker ones.
	// So that it is not put off for ever, the reserve wears off, at 1/reserveWear of the time that it waits.
	reserveFactor = 25
	mostReserved  = budgetBurst / 4
	reserveWear   = 24
)

// budget paces the fleet's rebuilds to a share of one connection's time. A rebuild is charged what the last one took,
// and the difference afterwards, so the budget can go into debt and then waits that off.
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

// settle accounts for a rebuild of this replica's, for which an advance was charged.
func (b *budget) settle(took, advance time.Duration, now time.Time) {
	b.spent += took
	b.charge(took-advance, now)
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

// turnOf returns when the reserve of a change's rebuild has worn off.
func turnOf(due time.Time, took time.Duration) time.Time {
	return due.Add(reserveWear * min(reserveFactor*took, mostReserved))
}

// waitForTurn is the time until the growing savings cover what is left of the reserve.
func (b *budget) waitForTurn(turn, now time.Time) time.Duration {
	reserve := max(0, turn.Sub(b.paidUp)) / (reserveWear + 1)
	return b.wait(now.Add(-reserve))
}

// waitToSpare leaves half of the savings alone, so that rebuilds which seldom find anything do not hold up the next change.
func (b *budget) waitToSpare(now time.Time) time.Duration { return b.wait(now.Add(-budgetBurst / 2)) }
