package warmer

import (
	"context"
	"errors"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

// Job is one key to keep warm.
type Job struct {
	Key   string
	Claim store.Claim
	// Fingerprint differs whenever the value must be built anew.
	Fingerprint string
	// Refresh asks for one rebuild each time that it changes.
	Refresh string

	TTL, RefreshEvery, Timeout, StaleIfError time.Duration

	// Until, unless zero, is when the job's date is over. No rebuild starts from then on, so a replica
	// that is late with the next date's job cannot put an older value back.
	Until time.Time

	// Build makes the value. Without it, the last good value is kept as though rebuilds were failing.
	Build func(context.Context, Attempt) (Result, error)
	// Suspended keeps only the claim on the key, and lets the value lapse. Withdrawn deletes the value too.
	Suspended, Withdrawn bool
	// History is what is known of the job from before this process saw it, since Redis may forget.
	History History
}

// History is how a job last stood with its key.
type History int

// The histories.
const (
	// Untried jobs compare their first value with one that the site has put under the key.
	Untried History = iota
	// Established jobs have had their value in Redis.
	Established
	// Yielded jobs found the key held by another, which gets time to claim it again after a flush.
	Yielded
	// Contested jobs differed from the site once, and may replace only a value that agrees with theirs.
	Contested
	// Conceded jobs differed twice, and leave the key to the site until they are edited or refreshed.
	Conceded
)

// Attempt tells Build how to go about it.
type Attempt struct {
	// Slow is true if the last rebuild was, so that this one should leave room for quick ones.
	Slow bool
	// Advise asks for Result.Advice.
	Advise bool
}

// Result is a built value. Took counts even when Build fails.
type Result struct {
	Value []byte
	// Content is equal whenever the data in Value is.
	Content string
	Rows    int64
	Took    time.Duration
	// Interest is handed to the Follower of every replica.
	Interest string
	// Signalled is true if every change to the content should come with a Mark.
	Signalled bool
	Advice    string
	// DiffersFrom reports whether a value that the site wrote gives another answer.
	DiffersFrom func(existing []byte) bool
}

// ErrPostponed is how Build says that the query is not at fault, and that any replica may try again.
var ErrPostponed = errors.New("the rebuild was postponed")

// BuildError is a failure of Build that all replicas back off from.
type BuildError struct {
	Reason, Message string
	// Final is true if the job must change for a rebuild to succeed.
	Final    bool
	TimedOut bool
}

func (e *BuildError) Error() string { return e.Message }

// Cause says why an entry is rebuilt.
type Cause string

// The causes.
const (
	Created  Cause = "created"
	Lost     Cause = "lost"
	Replaced Cause = "replaced"
	Edited   Cause = "spec"
	Request  Cause = "request"
	Timed    Cause = "timed"
	Change   Cause = "change"
	Recheck  Cause = "recheck"
)

func (c Cause) fillsGap() bool { return c == Created || c == Lost || c == Replaced }

// Outcome says how a rebuild ended.
type Outcome string

// The outcomes.
const (
	Changed   Outcome = "changed"
	Unchanged Outcome = "unchanged"
	Failed    Outcome = "failed"
	TimedOut  Outcome = "timeout"
	// Abandoned rebuilds lost their lock, their job or a server, and wrote nothing.
	Abandoned Outcome = "abandoned"
)
