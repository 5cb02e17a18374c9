package warmer

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/keepwarm/keepwarm/internal/store"
)

const (
	// Lease is how long a lock lasts unless it is renewed.
	Lease = 10 * time.Second
	// No extension is longer than longestExtension, and one under leastExtension is not worth a write.
	longestExtension = time.Minute
	leastExtension   = 100 * time.Millisecond
	// takeoverAfter is the head start that a key's owner has over the other replicas.
	takeoverAfter = time.Second
	// reclaimWithin is the head start that a key's holder has over another object, once the claim is gone.
	reclaimWithin = 5 * time.Second

	// A burst of changes ends after mergeQuiet without one, or mergeLongest after its first.
	mergeQuiet   = 5 * time.Millisecond
	mergeLongest = 25 * time.Millisecond
	// recheckAfter lets a write that purged the key, before it committed, commit.
	recheckAfter = 500 * time.Millisecond

	// A rebuild that takes over slowAfter is followed by slowPause times its length without a change-driven one.
	slowAfter = time.Second
	slowPause = 10

	// After futileStreak change-driven rebuilds in a row that find nothing, their spacing doubles up to futileLongest.
	futileStreak  = 10
	futileLongest = 5 * time.Second
)

// standing is what this replica knows of an entry beyond what Redis holds.
type standing struct {
	history History
	// owner is true if the key falls to this replica, and able if the replica can reach the database.
	owner, able bool
	// stranded is true if no rebuild can succeed just now, for reasons that are not the query's.
	stranded bool
	// requested is true while the job's Refresh awaits its rebuild.
	requested bool
	// since is when this replica first saw the entry as it is, and notBefore ends its own back-off.
	since, notBefore time.Time
}

// decision is what to do about an entry now, and when to look again.
type decision struct {
	stake, withdraw bool
	// extendAt, unless zero, is when to extend the value, if it has not been replaced or extended by then.
	extendAt, extendUntil time.Time
	// rebuild, unless empty, has been due since due.
	rebuild Cause
	due     time.Time
	wake    time.Time
}

func (d *decision) wakeBy(t time.Time) {
	if d.wake.IsZero() || t.Before(d.wake) {
		d.wake = t
	}
}

// decide is the whole policy for one entry. It reads no clock but Redis's, in entry.Now.
func decide(job *Job, entry *store.Entry, s standing) decision {
	var d decision
	renewClaim := entry.StateExpires.Add(-store.Linger / 3)
	switch compareClaims(job.Claim, entry.Claim) {
	case unclaimed:
		if turn := s.since.Add(reclaimWithin); s.history == Yielded && entry.Now.Before(turn) {
			return decision{wake: turn}
		}
		d.stake = true
	case outdated:
		d.stake = true
	case rival:
		return decision{wake: entry.StateExpires}
	case ahead:
		// This replica's spec is old. It builds nothing, and bridges the time until it catches up.
		d.wakeBy(entry.StateExpires)
		d.keepAlive(job, entry, Lease, true)
		return d
	case ours:
		d.stake = !entry.Now.Before(renewClaim)
	}

	if job.Withdrawn && entry.Presence == store.Ours && !d.stake {
		return decision{withdraw: true}
	}
	// Were keeping a value alive more work than refreshing it, replicas that fell behind would never catch up.
	d.keepAlive(job, entry, min(max(job.TTL, Lease), longestExtension), isFailing(job, entry, s.stranded))
	if d.stake {
		return d
	}
	d.wakeBy(renewClaim)
	if over := !job.Until.IsZero() && !entry.Now.Before(job.Until); over || job.Build == nil || job.Suspended || !s.able {
		return d
	}
	if !entry.LockExpires.IsZero() {
		d.wakeBy(entry.LockExpires)
		return d
	}

	cause, due := nextRebuild(job, entry, s)
	if cause == "" {
		return d
	}
	due = later(due, s.notBefore)
	if !s.owner {
		due = due.Add(takeoverAfter)
	}
	if entry.Now.Before(due) {
		d.wakeBy(due)
	} else {
		d.rebuild, d.due = cause, due
		if timed := timedRefresh(job, entry); entry.Now.Before(timed) {
			d.wakeBy(timed)
		}
	}
	return d
}

func isFailing(job *Job, entry *store.Entry, stranded bool) bool {
	return job.Build == nil || stranded || entry.Failure.Count > 0
}

// keepAlive plans the extension of a value for when it is about to lapse.
func (d *decision) keepAlive(job *Job, entry *store.Entry, span time.Duration, failing bool) {
	if entry.Presence != store.Ours {
		return
	}
	if stale := entry.Built.Add(job.TTL); !entry.Now.After(stale) {
		d.wakeBy(stale)
	}
	at := later(entry.Now, entry.Expires.Add(-lapseMargin(job)))
	if until := extension(job, entry, at, span, failing); until.After(entry.Expires.Add(leastExtension)) {
		d.extendAt, d.extendUntil = at, until
	} else {
		d.wakeBy(entry.Expires)
	}
}

// lapseMargin is how much life a value has left when it is extended.
func lapseMargin(job *Job) time.Duration { return min(job.TTL/3, Lease/2) }

// extension is the time to which the value may be extended at now: by span within StaleIfError,
// and past that by a lease, while its rebuild is only late.
func extension(job *Job, entry *store.Entry, now time.Time, span time.Duration, failing bool) time.Time {
	if job.Suspended {
		return time.Time{}
	}
	until := earlier(now.Add(span), entry.Built.Add(job.TTL+job.StaleIfError))
	if failing {
		return until
	}
	return later(until, now.Add(Lease))
}

// nextRebuild returns the earliest rebuild that the entry needs, or no cause if it must wait for the site.
func nextRebuild(job *Job, entry *store.Entry, s standing) (Cause, time.Time) {
	failedAsItIs := entry.Failure.Count > 0 && entry.Failure.Fingerprint == job.Fingerprint
	if s.history == Conceded && !s.requested {
		return "", time.Time{}
	}
	if (s.history == Contested || s.history == Conceded) && entry.Presence != store.Foreign {
		return "", time.Time{}
	}

	cause, due := wanted(job, entry, s)
	if failedAsItIs && !s.requested {
		due = entry.Failure.RetryAt
	}
	return cause, due
}

func wanted(job *Job, entry *store.Entry, s standing) (Cause, time.Time) {
	switch {
	case entry.Presence != store.Ours && s.history != Established:
		return Created, s.since
	case entry.Presence == store.Absent:
		return Lost, s.since
	case entry.Presence == store.Foreign:
		return Replaced, s.since
	case entry.Build.Fingerprint != job.Fingerprint:
		return Edited, s.since
	case s.requested:
		return Request, s.since
	}

	timed := timedRefresh(job, entry)
	cause, due := Timed, timed
	rested := entry.Built.Add(rest(entry))
	if !entry.Dirty.IsZero() {
		cause, due = Change, later(rested, earlier(entry.Changed.Add(mergeQuiet), entry.Dirty.Add(mergeLongest)))
		// The last rebuild began after this write, and has it unless it was yet to be committed.
		if entry.Dirty.Before(entry.Started) {
			cause = Recheck
		}
	} else if entry.Recheck {
		cause, due = Recheck, later(rested, entry.Built.Add(recheckAfter))
	}
	// Once the timed refresh is due, it must not wait for the budget for changes.
	if !entry.Now.Before(timed) || timed.Before(due) {
		return Timed, timed
	}
	return cause, due
}

func timedRefresh(job *Job, entry *store.Entry) time.Time {
	return entry.Built.Add(job.RefreshEvery - jitter(job.Key, job.RefreshEvery/10))
}

// rest is the least time between a rebuild and a change-driven one after it.
func rest(entry *store.Entry) time.Duration {
	if entry.Took > slowAfter {
		return slowPause * entry.Took
	}
	if over := entry.Build.Unchanged - futileStreak; over >= 0 {
		return doubled(100*time.Millisecond, over, futileLongest)
	}
	return 0
}

// futility counts a change-driven rebuild that found nothing. A calm spell starts the count again,
// so that occasional saves always show at once.
func futility(before *store.Entry) int64 {
	if before.Dirty.Sub(before.Built) > rest(before)+500*time.Millisecond {
		return 1
	}
	return before.Build.Unchanged + 1
}

// retryAfter is the back-off after the given number of failures in a row. A failure that was costly,
// such as a timeout, waits in proportion.
func retryAfter(key string, failures int64, took time.Duration) time.Duration {
	wait := max(doubled(time.Second, failures-1, 20*time.Second), took*time.Duration(min(failures, slowPause)))
	return wait + jitter(key, wait/4)
}

// relation says how the claim in Redis stands to a job's.
type relation int

const (
	unclaimed relation = iota
	ours
	// outdated claims are of an older spec or an earlier incarnation of the same object.
	outdated
	// ahead claims are of a newer spec than this replica has seen.
	ahead
	rival
)

func compareClaims(mine, held store.Claim) relation {
	switch {
	case held.UID == "":
		return unclaimed
	case held.UID == mine.UID && held.Revision == mine.Revision:
		return ours
	case held.UID == mine.UID && held.Revision > mine.Revision:
		return ahead
	case held.UID == mine.UID, held.Holder == mine.Holder && !held.Born.After(mine.Born):
		return outdated
	}
	return rival
}

// jitter is a share of span that is stable per key, so that a rebuild cannot be put off for ever.
func jitter(key string, span time.Duration) time.Duration {
	return span / 1024 * time.Duration(xxhash.Sum64String(key)%1024)
}

func doubled(first time.Duration, times int64, longest time.Duration) time.Duration {
	return min(first<<min(max(times, 0), 20), longest)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
