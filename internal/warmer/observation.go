package warmer

import (
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

const (
	// heldBackAfter is how long an entry may be dirty before it counts as held back.
	heldBackAfter = 2 * time.Second
	// UnreadAfter is how long a key may go without a read before users are told.
	UnreadAfter = 15 * time.Minute
)

// Summary is the part of an Observation that changes only on a transition.
type Summary struct {
	// Fingerprint is that of the job which was observed.
	Fingerprint string
	// Rival is the holder of the key, if that is another object.
	Rival   string
	History History
	// Present is true if a value of ours is in Redis, Current if it is this job's, and Stale if it is past its TTL.
	Present, Current, Stale bool
	// Failure is why this job's last rebuild failed. It is the zero value if it did not.
	Failure BuildError
	// Denial is Redis's answer, while its ACL keeps this replica from rebuilding.
	Denial string
	// Answered is the job's Refresh, once its rebuild has ended.
	Answered string
}

// Observation is how an entry stood when this replica last looked.
type Observation struct {
	Summary
	Key string
	// Refusal is Redis's answer, while its ACL keeps this replica from the entry.
	Refusal string
	// For is how long the entry has been as it is.
	For time.Duration
	// Built is when the last value was committed, Age how long ago that is, and ExpiresIn how long it has left.
	Built          time.Time
	Age, ExpiresIn time.Duration
	Took           time.Duration
	Rows, Bytes    int64
	// Quiet is how long the value has gone unread, or negative if Redis will not say.
	Quiet  time.Duration
	Advice string
}

// Unread reports whether the value has gone unread for UnreadAfter, and whether Redis can tell.
func (o *Observation) Unread() (unread, known bool) {
	return o.Quiet >= UnreadAfter, o.Present && o.Quiet >= 0
}

func (e *entry) summarize() Summary {
	seen, job := &e.seen, e.job
	summary := Summary{Fingerprint: job.Fingerprint, History: e.history, Answered: e.answered}
	if compareClaims(job.Claim, seen.Claim) == rival {
		summary.Rival = seen.Claim.Holder
		return summary
	}
	summary.Present = seen.Presence == store.Ours
	summary.Current = summary.Present && seen.Build.Fingerprint == job.Fingerprint
	summary.Stale = summary.Present && seen.Now.Sub(seen.Built) > job.TTL
	if e.troubles > 0 {
		summary.Denial = e.denial
	}
	if failure := seen.Failure; failure.Fingerprint == job.Fingerprint {
		summary.Failure = BuildError{Reason: failure.Reason, Message: failure.Message, Final: failure.Final}
	}
	return summary
}

func (e *entry) observe() Observation {
	now := e.now()
	observation := Observation{Summary: e.summary, Key: e.job.Key, Refusal: e.refusal, For: now.Sub(e.since)}
	if seen := &e.seen; e.summary.Rival == "" && !seen.Built.IsZero() {
		observation.Built, observation.Age = seen.Built, now.Sub(seen.Built)
		observation.Took, observation.Rows, observation.Bytes = seen.Took, seen.Build.Rows, seen.Bytes
		observation.Quiet, observation.Advice = seen.Quiet, seen.Build.Advice
		if e.summary.Present {
			observation.ExpiresIn = max(0, seen.Expires.Sub(now))
		}
	}
	return observation
}

func (e *entry) heldBack() bool {
	return !e.seen.Dirty.IsZero() && e.summary.Current && e.summary.Failure.Reason == "" && !e.job.Suspended &&
		e.seen.LockExpires.IsZero() && e.now().Sub(e.seen.Dirty) > heldBackAfter
}

// Observe returns how the object's first job stands, unless this replica has yet to look.
func (w *Warmer) Observe(object string) (Observation, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entries := w.objects[object]
	if len(entries) == 0 || entries[0].since.IsZero() && entries[0].refusal == "" {
		return Observation{}, false
	}
	return entries[0].observe(), true
}

// Owns reports whether the object falls to this replica.
func (w *Warmer) Owns(object string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.fleet.owns(object)
}

// Health is how the Warmer stands with Redis and the other replicas.
type Health struct {
	// Joined is true once Redis has answered. Redis is its error since Unreachable, if it has stopped.
	Joined      bool
	Redis       error
	Unreachable time.Time
	// Tracking says why Redis does not report lost keys, or is nil.
	Tracking error
	// Able is the number of replicas that can reach both servers.
	Able int
	// Full is true while Redis refuses writes, and Evicting while it keeps evicting entries.
	Full, Evicting bool
}

// Health returns how the Warmer stands.
func (w *Warmer) Health() Health {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.health
}

// Load is the work that is waiting.
type Load struct {
	Queued int
	// HeldBack entries have been dirty for a while. OwnedHeldBack counts those that fall to this replica.
	HeldBack, OwnedHeldBack int
}

// Load counts the work that is waiting.
func (w *Warmer) Load() Load {
	w.mu.Lock()
	defer w.mu.Unlock()
	load := Load{Queued: w.queue.length()}
	for _, e := range w.entries {
		if e.heldBack() {
			load.HeldBack++
			if w.fleet.owns(e.job.Claim.Holder) {
				load.OwnedHeldBack++
			}
		}
	}
	return load
}

// Settled reports whether every entry's interest is known, and Redis has heard of every Mark.
func (w *Warmer) Settled() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.entries {
		if e.seenAt.IsZero() || e.mark != nil {
			return false
		}
	}
	return w.marksInFlight == 0
}

// Now returns the time on Redis's clock or, until Health is Joined, on this replica's.
func (w *Warmer) Now() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.redisTime.Add(time.Since(w.redisTimeAt))
}
