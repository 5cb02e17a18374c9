package store

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// Linger is how long an entry's state, and so its claim, outlives its value and its last use.
const Linger = 30 * time.Second

// Step is something done to an entry that needs no lock. The zero value only looks.
type Step struct {
	script *redis.Script
	args   []any
}

// Stake records claim, unless the claim seen has been replaced meanwhile. A new claim fences any running rebuild.
func Stake(seen, claim Claim) Step {
	return Step{claimScript, append([]any{seen.UID, seen.Revision, claim.UID, claim.Revision}, pairs(claim.fields()...)...)}
}

// Disown gives up claim, so that another object may have the key.
func Disown(claim Claim) Step { return Step{disownScript, []any{claim.UID}} }

// Mark makes the entry dirty for a change seen age ago, unless it has had a mark of this log as late as sequence.
func Mark(log string, sequence uint64, age time.Duration) Step {
	// Lua's numbers are too short for a sequence, so it is compared as text.
	return Step{markScript, []any{log, fmt.Sprintf("%020d", sequence), age.Microseconds()}}
}

// Extend keeps our own value alive until the given time, if it would lapse before ifBefore. It never shortens its life.
func Extend(ifBefore, until time.Time) Step {
	return Step{extendScript, []any{ifBefore.UnixMicro(), until.UnixMicro()}}
}

// Evict deletes the value under the key if it is still the given one.
func Evict(value string) Step { return Step{evictScript, []any{digest([]byte(value))}} }

// Withdraw deletes the value under the key if it is our own.
func Withdraw() Step { return Step{evictScript, nil} }

// Visit is one step on one entry, and a look at the entry afterwards.
type Visit struct {
	Keys Keys
	Step Step
	// Verify compares the value with its digest even if its expiry is the expected one.
	Verify bool
	// InterestTag is that of the interest which the caller has, and need not be sent again.
	InterestTag string

	// Entry and Err are the outcome.
	Entry Entry
	Err   error
}

// Visit makes the visits in one round trip to each node, and fills in their outcomes.
func (s *Store) Visit(ctx context.Context, visits ...*Visit) {
	if cluster, ok := s.client.(*redis.ClusterClient); ok {
		s.visitShards(ctx, cluster, visits)
	} else {
		s.visitAll(ctx, visits)
	}
}

func (s *Store) visitAll(ctx context.Context, visits []*Visit) {
	if unknown := s.visit(ctx, visits, (*redis.Script).EvalSha); len(unknown) > 0 {
		s.visit(ctx, unknown, (*redis.Script).Eval)
	}
}

type evaluator func(*redis.Script, context.Context, redis.Scripter, []string, ...any) *redis.Cmd

// visit returns the visits whose script the server did not have.
func (s *Store) visit(ctx context.Context, visits []*Visit, eval evaluator) (unknown []*Visit) {
	pipe := s.client.Pipeline()
	replies := make([]*redis.Cmd, len(visits))
	for i, visit := range visits {
		script := visit.Step.script
		if script == nil {
			script = inspectScript
		}
		args := append([]any{visit.Verify, visit.InterestTag}, visit.Step.args...)
		replies[i] = eval(script, ctx, pipe, visit.Keys.list(), args...)
	}
	execute(ctx, pipe)
	for i, visit := range visits {
		var reply []any
		if reply, visit.Err = replies[i].Slice(); visit.Err == nil {
			visit.Entry, visit.Err = parseEntry(reply)
		} else if redis.HasErrorPrefix(visit.Err, "NOSCRIPT") {
			unknown = append(unknown, visit)
		}
	}
	return unknown
}

func (k Keys) list() []string { return []string{k.Value, k.State, k.Lock} }
