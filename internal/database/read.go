package database

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	// limitSlack is how far the server's limit may reach past a read's deadline before it is set anew.
	limitSlack = 100 * time.Millisecond
	// killTimeout bounds the wait for the server to stop an abandoned statement.
	killTimeout = 2 * time.Second
)

// Limits say where a read runs and what it may take.
type Limits struct {
	Database string
	// Timeout bounds the wait for a slot and then, afresh, all the statements together.
	Timeout time.Duration
	// Slots caps the reads of Database that run at once, across all processes. With 0 the read takes none.
	Slots int
	// Slow keeps the read off one of the slots, if there are several, so that quick reads always get a turn.
	Slow bool
}

// Read calls read with a Querier whose statements see one read-only snapshot, taken at the first of them
// that reads a table. The Querier is for one goroutine, and only until read returns.
func (p *Pool) Read(ctx context.Context, limits Limits, read func(context.Context, Querier) error) error {
	s, release, err := p.admit(ctx, limits)
	if err != nil {
		return err
	}
	defer func() { go release() }() // the caller need not wait for these round trips

	deadline := time.Now().Add(limits.Timeout)
	timeout := fmt.Errorf("%w of %s", ErrTimeout, limits.Timeout)
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, timeout)
	defer cancel()
	ctx, stopWatching := p.whileAnswering(ctx, limits.Database)
	defer stopWatching()

	err = read(ctx, &snapshot{read: ctx, session: s, deadline: deadline, timeout: timeout, allowance: MaxBytes})
	if s.abandoned && !s.unanswered {
		if killErr := p.kill(context.WithoutCancel(ctx), s); errors.Is(killErr, ErrNoAnswer) && errors.Is(err, ErrTimeout) {
			return killErr // the query was not to blame
		}
	}
	return err
}

// admit returns a session that is set up for limits and holds a slot.
func (p *Pool) admit(ctx context.Context, limits Limits) (s *session, release func(), err error) {
	deadline := time.Now().Add(limits.Timeout)
	var g *gate
	leave := func() {}
	if limits.Slots > 0 {
		g = p.gate(limits)
		queueCtx, cancel := context.WithDeadlineCause(ctx, deadline, ErrBusy)
		defer cancel()
		if leave, err = g.enter(queueCtx, limits.Slow); err != nil {
			return nil, nil, context.Cause(queueCtx)
		}
	}
	if s, err = p.get(ctx, limits); err != nil {
		leave()
		return nil, nil, err
	}

	var slot string
	if limits.Database != s.database {
		err = s.use(ctx, limits.Database)
	}
	if err == nil && limits.Timeout != s.timeLimit {
		err = s.limitTime(ctx, limits.Timeout)
	}
	if err == nil && g != nil {
		slot, err = g.take(ctx, s, limits.Slow, deadline)
		// After any other failure, only the session's end makes sure that it holds no slot.
		s.broken = s.broken || err != nil && !errors.Is(err, ErrBusy)
	}
	release = func() {
		s.finish(context.WithoutCancel(ctx), slot, limits.Timeout)
		p.put(s)
		leave()
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return s, release, nil
}

// finish gives up the slot and the snapshot, and leaves no remnant of a timeout for the next statement.
func (s *session) finish(ctx context.Context, slot string, timeout time.Duration) {
	run := func(statement string) bool {
		_, err := s.command(ctx, statement)
		return err == nil
	}
	s.broken = s.broken ||
		slot != "" && !run("DO RELEASE_LOCK("+slot+")") ||
		!run("ROLLBACK") ||
		s.timeLimit < timeout && s.limitTime(ctx, timeout) != nil
}

// whileAnswering returns a context that ends if the server hangs. A long statement is as silent
// as a hung server, so it asks on another connection.
func (p *Pool) whileAnswering(ctx context.Context, databaseName string) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(answerTimeout, func() {
		for !errors.Is(p.Ping(ctx, databaseName), ErrNoAnswer) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(answerTimeout):
			}
		}
		cancel(ErrNoAnswer)
	})
	return ctx, func() { timer.Stop(); cancel(nil) }
}

// kill ends a session in the server, which does not notice a closed socket while a statement runs.
func (p *Pool) kill(ctx context.Context, victim *session) error {
	ctx, cancel := context.WithTimeoutCause(ctx, killTimeout, ErrNoAnswer)
	defer cancel()
	s, err := p.get(ctx, Limits{})
	if err != nil {
		return err
	}
	defer p.put(s)
	holder, err := s.cell(ctx, "SELECT IS_USED_LOCK("+Quote(victim.name)+")")
	if id, notHeld := strconv.ParseUint(holder, 10, 64); notHeld == nil {
		_, err = s.command(ctx, fmt.Sprintf("KILL %d", id))
	}
	return err
}

// snapshot is the Querier of one Read.
type snapshot struct {
	read      context.Context
	session   *session
	deadline  time.Time
	timeout   error
	allowance int
}

func (q *snapshot) Flavor() Flavor { return q.session.flavor }

func (q *snapshot) Query(ctx context.Context, statement string) (Result, error) {
	if q.read.Err() != nil {
		return Result{}, context.Cause(q.read)
	}
	if ctx != q.read {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(q.read, func() { cancel(context.Cause(q.read)) })()
	}
	if left := time.Until(q.deadline); left > 0 && q.session.timeLimit > left+limitSlack {
		if err := q.session.limitTime(ctx, left); err != nil {
			return Result{}, err
		}
	}
	result, err := q.session.query(ctx, statement, &q.allowance)
	// The clock decides, since a stopped SLEEP() or BENCHMARK() returns a value and no error.
	// The server's limit never falls before the deadline.
	if errors.Is(err, ErrTimeout) || err == nil && !time.Now().Before(q.deadline) {
		return Result{}, q.timeout
	}
	return result, err
}
