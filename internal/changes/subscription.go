package changes

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	// queueWeight bounds the transactions that wait for one follower.
	queueWeight = 20_000
	// catchUpTimeout bounds the reading of the log since a checkpoint, which delays newer changes.
	catchUpTimeout = 3 * time.Second
)

// subscription is one follower's queue of transactions. Its first is the unread log up to its beginning.
type subscription struct {
	stream    *stream
	wake      wake.Signal
	databases []string // in lower case
	queue     []*transaction
	weight    int
}

func databasesOf(t *transaction) []string {
	var names []string
	for i, change := range t.rows {
		if i == 0 || change.table.database != t.rows[i-1].table.database {
			names = append(names, strings.ToLower(change.table.database))
		}
	}
	return names
}

func concerns(t *transaction, touched, databases []string) bool {
	return slices.ContainsFunc(databases, func(name string) bool {
		return slices.Contains(touched, name) || slices.ContainsFunc(t.broad, func(c broadChange) bool { return c.affectsDatabase(name) })
	})
}

// push needs the stream's lock.
func (sub *subscription) push(t *transaction) {
	sub.queue = append(sub.queue, t)
	if sub.weight += t.weight(); sub.weight > queueWeight && len(sub.queue) > 2 {
		// The oldest stays, or a replica that always lags would never be seen to reach anything.
		oldest, rest := sub.queue[0], *t
		rest.start, rest.seen = sub.queue[1].start, sub.queue[1].seen
		rest.rows, rest.broad = nil, []broadChange{{}}
		sub.queue, sub.weight = []*transaction{oldest, &rest}, oldest.weight()+rest.weight()
	}
}

// peek returns the waiting transactions, which stay queued, and the stream's state at that moment.
func (sub *subscription) peek() ([]*transaction, streamState) {
	sub.stream.mu.Lock()
	defer sub.stream.mu.Unlock()
	return slices.Clip(sub.queue), sub.stream.state
}

// done takes transactions off the front of the queue, as far as they have not been merged meanwhile.
func (sub *subscription) done(handled []*transaction) {
	sub.stream.mu.Lock()
	defer sub.stream.mu.Unlock()
	for _, t := range handled {
		if len(sub.queue) > 0 && sub.queue[0] == t {
			sub.queue, sub.weight = sub.queue[1:], sub.weight-t.weight()
		}
	}
	if len(sub.queue) == 0 {
		sub.queue = nil
	}
}

// include follows one more database.
func (sub *subscription) include(databaseName string) {
	s := sub.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(sub.databases, databaseName) {
		return
	}
	sub.databases = append(sub.databases, databaseName)
	s.wanted[databaseName]++
	if s.state.head.end != (position{}) {
		sub.push(s.unread(broadChange{database: databaseName}))
	}
}

// resume replaces the subscription's first transaction with those that really came since a checkpoint.
// It reads them in a dump of its own, so that nobody else waits. If it cannot, the queue stays as it is.
func (sub *subscription) resume(ctx context.Context, checkpoint position) {
	sub.stream.mu.Lock()
	past := &catchUp{until: sub.queue[0], databases: slices.Clone(sub.databases)}
	sub.stream.mu.Unlock()

	if end := past.until.end; !end.reachedBy(checkpoint.file.name, checkpoint.offset) {
		ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
		defer cancel()
		if dump(ctx, sub.stream.log, checkpoint, past) != nil || !past.complete {
			return
		}
	} else if end.file != checkpoint.file {
		return
	}
	reached := *past.until
	reached.start, reached.broad = checkpoint, nil
	if len(past.found) > 0 {
		reached.start = past.found[len(past.found)-1].end
	}

	sub.stream.mu.Lock()
	defer sub.stream.mu.Unlock()
	sub.queue = slices.Concat(past.found, []*transaction{&reached}, sub.queue[1:])
	sub.weight += past.weight + reached.weight() - past.until.weight()
}

// catchUp collects the transactions before a subscription's beginning.
type catchUp struct {
	until     *transaction
	databases []string
	found     []*transaction
	weight    int
	complete  bool
}

func (c *catchUp) wants(databaseName string) bool { return slices.Contains(c.databases, databaseName) }

func (c *catchUp) opened(serverInfo, position) {}

func (c *catchUp) advanced(at position, t *transaction) bool {
	if t != nil && concerns(t, databasesOf(t), c.databases) {
		t.ordinal = c.until.ordinal
		c.found, c.weight = append(c.found, t), c.weight+t.weight()
	}
	c.complete = at.file == c.until.end.file && at.offset >= c.until.end.offset
	return !c.complete && c.weight < historyWeight/2
}
