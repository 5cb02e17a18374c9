package store

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Presence says what is under an entry's key.
type Presence int

// The values match those of presence() in the scripts.
const (
	Absent Presence = iota
	// Ours is the value of the last commit.
	Ours
	// Foreign is anything else.
	Foreign
)

// Claim says which object has a key, and the newest revision of its spec that any replica has seen.
type Claim struct {
	// Holder names the object, and UID and Born tell its incarnations apart.
	Holder, UID string
	Born        time.Time
	// Revision sorts as text in the order in which one incarnation's specs were written.
	Revision string
}

// Build describes a committed value.
type Build struct {
	// Fingerprint identifies the spec that it was built from, and Content its data.
	Fingerprint, Content string
	Rows                 int64
	// Unchanged counts the change-driven rebuilds in quick succession that found the same content.
	Unchanged int64
	// Interest says which writes can change it. Entry has it only when InterestTag is news to the caller.
	Interest, InterestTag string
	Advice                string
	AdvisedAt             time.Time
}

// Failure describes the rebuilds that have failed since the last commit.
type Failure struct {
	Fingerprint, Reason, Message string
	Count                        int64
	// Final is true if the spec must change for a rebuild to succeed.
	Final   bool
	RetryAt time.Time
	// Objections counts the values that the site wrote under the key which differed from ours.
	Objections int64
}

// Entry is what Redis held for one key at the instant Now.
type Entry struct {
	Now      time.Time
	Presence Presence
	// Expires, StateExpires and LockExpires are zero for a key that is absent.
	Expires, StateExpires, LockExpires time.Time

	Claim Claim
	// Last is the token of the last rebuild that ended, Took its length, and Refresh the request it answered.
	Last    string
	Took    time.Duration
	Refresh string

	Build          Build
	Bytes          int64
	Started, Built time.Time
	Failure        Failure

	// Dirty is when the first change that the value may lack was seen, and Changed when the latest was.
	Dirty, Changed time.Time
	// Recheck is true if the value filled a gap, in which a purge would have left no trace.
	Recheck bool
	// Quiet is how long the value is known to have gone unread. It is negative if Redis will not say.
	Quiet time.Duration
}

// formatVersion numbers the layout of the state hash.
const formatVersion = "1"

// field ties a name in the state hash to a pointer into an Entry.
type field struct {
	name   string
	target any
}

// observed are the values that a script computes, in the order in which it returns them.
func (e *Entry) observed() []field {
	return []field{
		{"now", &e.Now}, {"presence", &e.Presence}, {"value ttl", &e.Expires}, {"state ttl", &e.StateExpires},
		{"lock ttl", &e.LockExpires}, {"quiet", &e.Quiet}, {"interest", &e.Build.Interest},
	}
}

// stored are the fields that a script returns as they are, after the observed ones.
func (e *Entry) stored() []field {
	fields := []field{
		{"last", &e.Last}, {"took", &e.Took}, {"refresh", &e.Refresh}, {"bytes", &e.Bytes},
		{"started", &e.Started}, {"built", &e.Built}, {"dirty", &e.Dirty}, {"changed", &e.Changed}, {"recheck", &e.Recheck},
	}
	return slices.Concat(fields, e.Claim.fields(), e.Build.fields(), e.Failure.fields())
}

func (c *Claim) fields() []field {
	return []field{{"holder", &c.Holder}, {"uid", &c.UID}, {"born", &c.Born}, {"revision", &c.Revision}}
}

func (b *Build) fields() []field {
	return []field{
		{"fingerprint", &b.Fingerprint}, {"content", &b.Content}, {"rows", &b.Rows}, {"unchanged", &b.Unchanged},
		{"interestTag", &b.InterestTag}, {"advice", &b.Advice}, {"advised", &b.AdvisedAt},
	}
}

func (f *Failure) fields() []field {
	return []field{
		{"failedFingerprint", &f.Fingerprint}, {"reason", &f.Reason}, {"message", &f.Message},
		{"failures", &f.Count}, {"final", &f.Final}, {"retry", &f.RetryAt}, {"objections", &f.Objections},
	}
}

// pairs lists names and values as HSET takes them. Times and durations are in microseconds.
func pairs(fields ...field) []any {
	list := make([]any, 0, 2*len(fields))
	for _, f := range fields {
		var value any
		switch target := f.target.(type) {
		case *time.Time:
			value = microseconds(*target)
		case *time.Duration:
			value = target.Microseconds()
		default:
			value = target
		}
		list = append(list, f.name, value)
	}
	return list
}

func microseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

var errShortReply = errors.New("a script's reply has the wrong length")

func parseEntry(reply []any) (Entry, error) {
	var entry Entry
	fields := append(entry.observed(), entry.stored()...)
	if len(reply) != len(fields) {
		return Entry{}, errShortReply
	}
	for i, f := range fields {
		if text, _ := reply[i].(string); text != "" {
			if err := f.set(text); err != nil {
				return Entry{}, fmt.Errorf("the state's field %s: %w", f.name, err)
			}
		}
	}
	return entry, nil
}

func (f field) set(text string) error {
	if target, ok := f.target.(*string); ok {
		*target = text
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n == 0 {
		return err
	}
	switch target := f.target.(type) {
	case *int64:
		*target = n
	case *bool:
		*target = true
	case *Presence:
		*target = Presence(n)
	case *time.Time:
		*target = time.UnixMicro(n)
	case *time.Duration:
		*target = time.Duration(n) * time.Microsecond
	}
	return nil
}
