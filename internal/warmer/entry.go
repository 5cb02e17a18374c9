package warmer

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

const (
	// After lossStreak losses of one entry, each soon after the last, its refills are paced.
	lossStreak  = 3
	lossWindow  = 10 * time.Second
	lossLongest = time.Minute
	// auditAfter is how long a change that a timed refresh found has to be signalled after all.
	auditAfter = 2 * time.Second
)

// entry is this replica's record of one job. The Warmer's mutex guards it.
type entry struct {
	id   string
	keys store.Keys
	job  *Job
	// retired entries only have their claim left to give up.
	retired bool

	// seen is what Redis held at the last visit, which began at seenAt on this replica's clock.
	seen   store.Entry
	seenAt time.Time
	// summary is the last that the Listener was told of.
	summary Summary

	// The next visit: when, and what it has to do.
	wake   time.Time
	step   *store.Step
	verify bool
	mark   *mark
	// The visit that keeps the value from lapsing: when, and its extension. With none, it looks in order to plan one.
	guardAt   time.Time
	guardStep store.Step
	// refusal is Redis's answer, while its ACL refuses the visits.
	refusal string

	ticket ticket
	// cancel is set while this replica is rebuilding the entry.
	cancel context.CancelFunc
	// outOfDate is true from the end of a rebuild here until a visit begins, which will show its result.
	outOfDate bool

	memory
}

// memory is what a replica keeps of an entry in case Redis does not.
type memory struct {
	history History
	// answered is the job's Refresh, once a rebuild has answered it.
	answered string
	took     time.Duration
	since    time.Time
	// present is true from a commit, or a sight of our value, until its loss is counted.
	present  bool
	losses   int64
	lastLoss time.Time
	// troubles counts this replica's rebuilds in a row that Redis would not take.
	// denial is its answer to the last, if that came from its ACL.
	troubles  int64
	denial    string
	notBefore time.Time
	// unexplained is when a timed refresh began which found a change that nobody had signalled.
	unexplained time.Time
	interestTag string
}

// mark is a change that Redis has yet to hear of.
type mark struct {
	log      string
	sequence uint64
	at       time.Time
}

// addMark merges m into the entry's pending mark.
func (e *entry) addMark(m mark) {
	switch {
	case e.mark == nil:
		e.mark = &m
	case e.mark.log == m.log:
		e.mark.sequence = max(e.mark.sequence, m.sequence)
	default:
		// Neither mark can stand for the other, but one that no replica has sent always counts.
		e.mark.log = rand.Text()
	}
}

// setJob replaces the job, and keeps what still applies of the memory.
func (e *entry) setJob(job *Job) {
	old := e.job
	e.job, e.retired, e.step, e.guardStep = job, false, nil, store.Step{}
	if old == nil || old.Claim.UID != job.Claim.UID {
		e.memory = memory{history: job.History}
	}
	if old == nil {
		return
	}
	if old.Fingerprint != job.Fingerprint && e.history == Conceded {
		e.history = Contested
	}
	if old.Fingerprint != job.Fingerprint || old.Refresh != job.Refresh {
		e.since, e.notBefore, e.summary = time.Time{}, time.Time{}, Summary{}
	}
	if e.cancel != nil && (old.Claim != job.Claim || job.Build == nil || job.Suspended) {
		e.cancel()
	}
}

func (e *entry) requested() bool { return e.job.Refresh != "" && e.job.Refresh != e.answered }

// now estimates Redis's time.
func (e *entry) now() time.Time { return e.seen.Now.Add(time.Since(e.seenAt)) }

// local turns a time on Redis's clock into one on this replica's, erring early.
func (e *entry) local(t time.Time) time.Time { return e.seenAt.Add(t.Sub(e.seen.Now)) }

// remember takes in a visit's result, and reports whether the value has been lost since the last one.
func (e *entry) remember(seen store.Entry, at time.Time) (lost bool) {
	before := e.seen
	e.seen, e.seenAt = seen, at
	if e.since.IsZero() || e.since.After(seen.Now) ||
		seen.Last != before.Last || seen.Presence != before.Presence || seen.Claim != before.Claim {
		e.since = seen.Now
	}

	switch compareClaims(e.job.Claim, seen.Claim) {
	case rival:
		e.history, e.present = Yielded, false
		return false
	case ours, ahead:
		e.rememberOurs(&before)
	case unclaimed, outdated:
	}

	lost = e.present && seen.Presence != store.Ours && before.Expires.After(seen.Now)
	e.present = seen.Presence == store.Ours
	return lost
}

func (e *entry) rememberOurs(before *store.Entry) {
	seen := &e.seen
	if seen.Refresh == e.job.Refresh {
		e.answered = seen.Refresh
	}
	if seen.Last != "" {
		e.took = seen.Took
	}
	switch {
	case seen.Failure.Objections > 1 && seen.Failure.Fingerprint == e.job.Fingerprint:
		e.history = Conceded
	case seen.Failure.Objections > 0:
		e.history = Contested
	case !seen.Built.IsZero():
		e.history = Established
	case e.history == Yielded:
		e.history = Untried
	}
	if seen.Built.After(before.Built) {
		e.troubles = 0
	}
	// A failover, or a restart from a snapshot, has taken Redis back, and marks may be gone.
	if !seen.Built.IsZero() && (seen.Built.Before(before.Built) || seen.Changed.Before(before.Changed) && seen.Last == before.Last) {
		e.addMark(mark{log: "rollback " + seen.Last, at: time.Now()})
	}
}

// lossPause is how long a refill waits while Redis is evicting.
func (e *entry) lossPause() time.Duration {
	if e.losses < lossStreak {
		return 0
	}
	return doubled(time.Second, e.losses-lossStreak, lossLongest)
}

// audit reports, once, that a timed refresh found a change for which no mark has come since.
func (e *entry) audit() (unsignalled bool) {
	if e.unexplained.IsZero() || e.seen.Now.Before(e.unexplained.Add(auditAfter)) {
		return false
	}
	unsignalled = e.seen.Changed.Before(e.unexplained)
	e.unexplained = time.Time{}
	return unsignalled
}
