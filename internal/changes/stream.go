package changes

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	firstRetry   = 50 * time.Millisecond
	longestRetry = 2 * time.Second
	// refusedRetry is how often a server that has refused its binlog is asked again.
	refusedRetry = 10 * time.Second
	// deniedLoginRetry is longer, since servers count failed logins against the account.
	deniedLoginRetry = time.Minute
)

// Streams shares one binlog stream among the followers with equal Config.Source and Config.Binlog, TLS pointer included.
// The zero value is ready for use.
type Streams struct {
	mu      sync.Mutex
	streams map[origin]*stream
}

// subscribe follows a database until the returned function is called.
func (all *Streams) subscribe(log origin, databaseName string, wake wake.Signal) (*subscription, func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.streams[log]
	if s == nil {
		ctx, stop := context.WithCancel(context.Background())
		s = &stream{log: log, stop: stop, subscribers: map[*subscription]bool{}, wanted: map[string]int{}}
		if all.streams == nil {
			all.streams = map[origin]*stream{}
		}
		all.streams[log] = s
		go s.run(ctx)
	}
	sub := s.add(strings.ToLower(databaseName), wake)
	return sub, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if s.remove(sub) == 0 {
			s.stop()
			delete(all.streams, log)
		}
	}
}

// streamState is how a stream is doing. Before its first attempt ends, it is neither up nor has an error.
type streamState struct {
	up     bool
	err    error
	downAt time.Time
	info   serverInfo
	// head has no changes. It says how far the stream has read.
	head transaction
}

// stream reads one server's log and queues each transaction for those whom it concerns. It never waits for them.
type stream struct {
	log  origin
	stop context.CancelFunc

	mu          sync.Mutex // guards the fields below, and those of the subscriptions
	state       streamState
	subscribers map[*subscription]bool
	wanted      map[string]int // subscribers by database
}

func (s *stream) run(ctx context.Context) {
	var from position
	for retry := firstRetry; ; retry = min(2*retry, longestRetry) {
		began := time.Now()
		err := dump(ctx, s.log, from, s)
		if at, wasUp := s.fail(err); wasUp {
			from = at
		}
		if errors.Is(err, errUnreadable) || errors.Is(err, errLogOff) || errors.Is(err, errNotRelayed) || errors.Is(err, errStatements) {
			from = position{}
		}
		if time.Since(began) > longestRetry {
			retry = firstRetry
		}
		wait := retry
		if reason, refused := errors.AsType[refusal](err); reason == errLogin {
			wait = deniedLoginRetry
		} else if refused {
			wait = refusedRetry
		}
		if !wake.Sleep(ctx, wait) {
			return
		}
	}
}

func (s *stream) fail(err error) (at position, wasUp bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wasUp = s.state.up
	if wasUp {
		s.state.downAt = time.Now()
	}
	s.state.up, s.state.err = false, err
	for sub := range s.subscribers {
		sub.wake.Raise()
	}
	return s.state.head.end, wasUp
}

func (s *stream) wants(databaseName string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wanted[databaseName] > 0
}

func (s *stream) opened(info serverInfo, at position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.up, s.state.err, s.state.info = true, nil, info
	skipped := at != s.state.head.end
	if skipped {
		s.state.head = transaction{end: at, ordinal: s.state.head.ordinal, gtid: info.gtid}
	}
	for sub := range s.subscribers {
		if skipped {
			sub.push(s.unread(broadChange{}))
		}
		sub.wake.Raise()
	}
}

func (s *stream) advanced(at position, t *transaction) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	head := &s.state.head
	head.end = at
	if t == nil {
		return true
	}
	head.ordinal++
	head.gtid, t.ordinal = t.gtid, head.ordinal
	touched := databasesOf(t)
	for sub := range s.subscribers {
		if concerns(t, touched, sub.databases) {
			sub.push(t)
			sub.wake.Raise()
		}
	}
	return true
}

// unread stands for the changes up to now that a subscriber has not been given.
func (s *stream) unread(change broadChange) *transaction {
	t := s.state.head
	t.broad, t.seen = []broadChange{change}, time.Now()
	return &t
}

func (s *stream) add(databaseName string, wake wake.Signal) *subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	sub := &subscription{stream: s, wake: wake, databases: []string{databaseName}}
	s.subscribers[sub] = true
	s.wanted[databaseName]++
	if s.state.head.end != (position{}) {
		sub.push(s.unread(broadChange{}))
	}
	return sub
}

// remove returns the number of subscribers left.
func (s *stream) remove(sub *subscription) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.subscribers, sub)
	for _, name := range sub.databases {
		if s.wanted[name]--; s.wanted[name] == 0 {
			delete(s.wanted, name)
		}
	}
	return len(s.subscribers)
}
