package database

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

// A session can wait for one lock only, so a waiter turns to the next slot after a while.
const (
	firstSlotWait   = 4 * time.Millisecond
	longestSlotWait = 250 * time.Millisecond
)

type gateKey struct {
	database string
	slots    int
}

// gate caps the reads of one database. The slots are named locks in the server, which all replicas
// share and no Redis flush can lose. Reads beyond the cap queue here, without a connection.
type gate struct {
	// names are the slots as SQL literals. Slow reads leave the first to the quick ones.
	names []string
	all   *semaphore.Weighted
	slow  *semaphore.Weighted
}

func (p *Pool) gate(limits Limits) *gate {
	key := gateKey{limits.Database, limits.Slots}
	p.mu.Lock()
	defer p.mu.Unlock()
	if g := p.gates[key]; g != nil {
		return g
	}
	g := &gate{all: semaphore.NewWeighted(int64(key.slots)), slow: semaphore.NewWeighted(int64(max(1, key.slots-1)))}
	digest := sha256.Sum256([]byte(key.database)) // a lock's name has at most 64 characters
	for i := range key.slots {
		g.names = append(g.names, fmt.Sprintf("'keepwarm:slot:%x:%d'", digest[:12], i))
	}
	p.gates[key] = g
	return g
}

// enter waits for this process's turn.
func (g *gate) enter(ctx context.Context, slow bool) (leave func(), err error) {
	if !slow {
		return func() { g.all.Release(1) }, g.all.Acquire(ctx, 1)
	}
	if err := g.slow.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := g.all.Acquire(ctx, 1); err != nil {
		g.slow.Release(1)
		return nil, err
	}
	return func() { g.all.Release(1); g.slow.Release(1) }, nil
}

// take gets a slot for the session and returns its name.
func (g *gate) take(ctx context.Context, s *session, slow bool, deadline time.Time) (string, error) {
	names := g.names
	if slow && len(names) > 1 {
		names = names[1:]
	}
	var tryAll strings.Builder
	tryAll.WriteString("SELECT CASE")
	for _, name := range names {
		tryAll.WriteString(" WHEN GET_LOCK(" + name + ", 0) THEN " + name)
	}
	tryAll.WriteString(" END AS slot")

	// Waiters begin at different slots, so that each slot has one to be handed to.
	for turn, wait := rand.IntN(len(names)), firstSlotWait; ; turn, wait = turn+1, min(2*wait, longestSlotWait) {
		free, err := s.cell(ctx, tryAll.String())
		if err != nil {
			return "", err
		}
		if free != "" {
			return Quote(free), nil
		}
		left := time.Until(deadline)
		if left <= 0 {
			return "", ErrBusy
		}
		name := names[turn%len(names)]
		if got, err := s.awaitLock(ctx, name, min(wait, left)); got || err != nil {
			return name, err
		}
	}
}

// awaitLock waits in the server, which hands the lock over the moment that it is released.
func (s *session) awaitLock(ctx context.Context, name string, wait time.Duration) (bool, error) {
	statement := fmt.Sprintf("SELECT GET_LOCK(%s, %.3f)", name, wait.Seconds())
	if s.flavor == MySQL { // whose GET_LOCK counts in whole seconds
		statement = fmt.Sprintf("SELECT /*+ MAX_EXECUTION_TIME(%d) */ GET_LOCK(%s, 1)", wait.Milliseconds()+1, name)
	}
	got, err := s.cell(ctx, statement)
	if errors.Is(err, ErrTimeout) && !s.broken {
		// The time may have run out just after the lock was granted.
		got, err = s.cell(ctx, "SELECT IS_USED_LOCK("+name+") = CONNECTION_ID()")
	}
	return got == "1", err
}
