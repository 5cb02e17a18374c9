package warmer

import (
	"context"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

// situation is the input of decide. It starts as an entry that its owner built at time zero.
type situation struct {
	job   Job
	entry store.Entry
	standing
}

var zero = time.Unix(1_800_000_000, 0)

func at(d time.Duration) time.Time { return zero.Add(d) }

func healthy(now time.Duration) *situation {
	claim := store.Claim{Holder: "shop/a", UID: "1", Born: zero, Revision: "2"}
	return &situation{
		job: Job{
			Key: "k", Claim: claim, Fingerprint: "f", TTL: time.Minute, RefreshEvery: 40 * time.Second, StaleIfError: time.Hour,
			Build: func(context.Context, Attempt) (Result, error) { return Result{}, nil },
		},
		entry: store.Entry{
			Now: at(now), Presence: store.Ours, Claim: claim, Built: zero, Build: store.Build{Fingerprint: "f"},
			Expires: at(time.Minute), StateExpires: at(now + 90*time.Second),
		},
		standing: standing{history: Established, owner: true, able: true, since: at(now)},
	}
}

func TestDecide(t *testing.T) {
	const s, ms, hour = time.Second, time.Millisecond, time.Hour
	timed := 40*s - jitter("k", 4*s)
	dirty := func(x *situation, first, last time.Duration) { x.entry.Dirty, x.entry.Changed = at(first), at(last) }
	failed := func(x *situation, retry time.Duration) {
		x.entry.Failure = store.Failure{Fingerprint: "f", Count: 1, RetryAt: at(retry)}
	}
	absent := func(x *situation) { x.entry.Presence, x.entry.Expires = store.Absent, time.Time{} }
	type want struct {
		stake, withdraw bool
		rebuild         Cause
		extend, wake    time.Duration
	}
	for _, c := range []struct {
		name string
		now  time.Duration
		edit func(*situation)
		want want
	}{
		{"a fresh entry waits for its refresh", s, func(*situation) {}, want{wake: timed}},
		{"the owner refreshes ahead of expiry", timed, func(*situation) {}, want{rebuild: Timed}},
		{"another replica gives the owner a head start", timed, func(x *situation) { x.owner = false }, want{wake: timed + s}},
		{"and then takes over", timed + s, func(x *situation) { x.owner = false }, want{rebuild: Timed}},
		{"a locked entry waits for the lease", 45 * s, func(x *situation) { x.entry.LockExpires = at(50 * s) }, want{wake: 50 * s}},
		{"a late value is extended, lock or no lock", 56 * s, func(x *situation) { x.entry.LockExpires = at(60 * s) }, want{extend: 116 * s}},
		{"also by a replica without a database", 56 * s, func(x *situation) { x.able = false }, want{extend: 116 * s}},
		{"by its TTL", 31 * s, func(x *situation) { x.job.TTL, x.entry.Expires, x.able = 30*s, at(35*s), false }, want{extend: 61 * s}},
		{"but by a lease at least", 9 * s, func(x *situation) { x.job.TTL, x.entry.Expires, x.able = 3*s, at(10*s), false }, want{extend: 19 * s}},
		{"and a minute at most", hour, func(x *situation) { x.job.TTL, x.entry.Expires, x.able = hour, at(hour+5*s), false }, want{extend: hour + 60*s}},
		{"and within staleIfError, should the rebuild fail", 61 * s, func(x *situation) { x.job.StaleIfError, x.entry.Expires, x.able = 20*s, at(65*s), false }, want{extend: 80 * s}},
		{"an extended value is looked at when it turns stale", 56 * s, func(x *situation) { x.entry.Expires, x.able = at(115*s), false }, want{wake: 60 * s}},
		{"a replica with an old spec extends by a lease", 56 * s, func(x *situation) { x.job.Claim.Revision = "1" }, want{extend: 66 * s}},
		{"a value is kept while a newer spec claims it", 56 * s, func(x *situation) { x.job.Claim.Revision = "3" }, want{stake: true, extend: 116 * s}},
		{"lateness alone has no limit", 2 * hour, func(x *situation) { x.entry.Expires = at(2*hour + s) }, want{rebuild: Timed, extend: 2*hour + 10*s}},
		{"failure has one", hour + 55*s, func(x *situation) { x.entry.Expires, x.stranded, x.able = at(hour+56*s), true, false }, want{extend: hour + 60*s}},
		{"at which the value lapses", 56 * s, func(x *situation) { x.job.StaleIfError = 0; failed(x, 70*s) }, want{wake: 60 * s}},
		{"a broken spec keeps the last good value", 56 * s, func(x *situation) { x.job.Build = nil }, want{extend: 116 * s}},
		{"a job whose date is over builds nothing", 50 * s, func(x *situation) { x.job.Until, x.job.Fingerprint = at(50*s), "old" }, want{wake: 55 * s}},
		{"a suspended entry lapses", 56 * s, func(x *situation) { x.job.Suspended = true }, want{wake: 60 * s}},
		{"a withdrawn one is deleted", s, func(x *situation) { x.job.Withdrawn = true }, want{withdraw: true}},

		{"a lost value is rebuilt at once", s, absent, want{rebuild: Lost}},
		{"a foreign value is replaced", s, func(x *situation) { x.entry.Presence = store.Foreign }, want{rebuild: Replaced}},
		{"an edit takes effect at once", s, func(x *situation) { x.job.Fingerprint = "g" }, want{rebuild: Edited}},
		{"so does a request", s, func(x *situation) { x.requested = true }, want{rebuild: Request}},
		{"a failure holds back even a lost value", s, func(x *situation) { absent(x); failed(x, 9*s) }, want{wake: 9 * s}},
		{"but not an edit", s, func(x *situation) { x.job.Fingerprint = "g"; failed(x, 9*s) }, want{rebuild: Edited}},
		{"nor a request", s, func(x *situation) { x.requested = true; failed(x, 9*s) }, want{rebuild: Request}},
		{"this replica's own back-off holds", s, func(x *situation) { absent(x); x.notBefore = at(3 * s) }, want{wake: 3 * s}},

		{"a change waits for its burst to end", s, func(x *situation) { dirty(x, s, s) }, want{wake: s + 5*ms}},
		{"but not for long", s + 25*ms, func(x *situation) { dirty(x, s, s+24*ms) }, want{rebuild: Change}},
		{"a write from before the last rebuild gets only a second look", s, func(x *situation) { dirty(x, -s, s/2); x.entry.Started = at(-s / 2) }, want{rebuild: Recheck}},
		{"a slow rebuild rests ten times its length", s, func(x *situation) { dirty(x, s, s); x.entry.Took = 2 * s }, want{wake: 20 * s}},
		{"which never delays the timed refresh", s, func(x *situation) { dirty(x, s, s); x.entry.Took = 9 * s }, want{wake: timed}},
		{"nor does the budget", timed, func(x *situation) { dirty(x, s, s) }, want{rebuild: Timed}},
		{"futile rebuilds back off", s, func(x *situation) { dirty(x, s/2, s/2); x.entry.Build.Unchanged = 15 }, want{wake: 3200 * ms}},
		{"a refill is checked once more", s, func(x *situation) { x.entry.Recheck = true }, want{rebuild: Recheck}},

		{"a free key is claimed", s, func(x *situation) { x.entry.Claim = store.Claim{} }, want{stake: true}},
		{"but its last holder goes first", s, func(x *situation) { x.entry.Claim, x.history = store.Claim{}, Yielded }, want{wake: 6 * s}},
		{"a newer spec claims the key", s, func(x *situation) { x.job.Claim.Revision = "3" }, want{stake: true}},
		{"an older one never builds", 50 * s, func(x *situation) { x.job.Claim.Revision, x.job.Fingerprint = "1", "old" }, want{wake: 55 * s}},
		{"a recreated object gets its key back", s, func(x *situation) { x.job.Claim.UID, x.job.Claim.Revision = "2", "1" }, want{stake: true}},
		{"which its predecessor cannot take", s, func(x *situation) { x.entry.Claim.UID, x.entry.Claim.Born = "2", at(s) }, want{wake: 91 * s}},
		{"another object's key is left alone", 59 * s, func(x *situation) { x.entry.Claim = store.Claim{Holder: "b/b", UID: "2"} }, want{wake: 149 * s}},
		{"a claim is renewed before it lapses", s, func(x *situation) { x.entry.StateExpires = at(5 * s) }, want{stake: true}},

		{"a contested key waits for the site", s, func(x *situation) { absent(x); x.history = Contested }, want{wake: 81 * s}},
		{"and is then compared", s, func(x *situation) { x.entry.Presence, x.history = store.Foreign, Contested }, want{rebuild: Created}},
		{"a conceded key is the site's", s, func(x *situation) { x.entry.Presence, x.history = store.Foreign, Conceded }, want{wake: 81 * s}},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := healthy(c.now)
			c.edit(x)
			d := decide(&x.job, &x.entry, x.standing)
			got := want{stake: d.stake, withdraw: d.withdraw, rebuild: d.rebuild}
			if d.extendAt.Equal(x.entry.Now) {
				got.extend = d.extendUntil.Sub(zero)
			} else if !d.extendAt.IsZero() {
				d.wakeBy(d.extendAt)
			}
			if got == (want{}) {
				got.wake = d.wake.Sub(zero)
			}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestAnExtensionIsPlannedAhead(t *testing.T) {
	x := healthy(time.Second)
	if d := decide(&x.job, &x.entry, x.standing); d.extendAt != at(55*time.Second) || d.extendUntil != at(115*time.Second) {
		t.Errorf("at %v, until %v", d.extendAt.Sub(zero), d.extendUntil.Sub(zero))
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		failures   int64
		took, want time.Duration
	}{
		{1, 0, time.Second}, {3, 0, 4 * time.Second}, {1000, 0, 20 * time.Second},
		{2, 30 * time.Second, time.Minute}, {1000, 30 * time.Second, 5 * time.Minute},
	} {
		if got := retryAfter("k", c.failures, c.took); got < c.want || got > c.want*5/4 {
			t.Errorf("after %d failures of %v: %v, want %v and up to a quarter more", c.failures, c.took, got, c.want)
		}
	}
}

func TestACalmSpellEndsTheBackOff(t *testing.T) {
	entry := store.Entry{Built: zero, Dirty: at(time.Second), Build: store.Build{Unchanged: 14}}
	if got := futility(&entry); got != 15 {
		t.Errorf("a change within the back-off counts %d", got)
	}
	if entry.Dirty = at(time.Minute); futility(&entry) != 1 {
		t.Errorf("a change a minute later counts %d", futility(&entry))
	}
}
