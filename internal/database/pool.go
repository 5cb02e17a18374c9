package database

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// answerTimeout is how long a server may take over a step that does no work before it counts as hung.
	answerTimeout = 5 * time.Second
	// silenceLimit is how long the server bears a silent client. It frees a frozen replica's slot.
	silenceLimit = 15 * time.Second
	// idleLimit retires a pooled connection before the server would.
	idleLimit = silenceLimit - answerTimeout
)

// Server is an address, and how to connect to it.
type Server struct {
	Address  string
	Username string
	Password string
	TLS      *tls.Config
	// Latin1 makes the connections use that character set in place of utf8mb4.
	Latin1 bool
}

// Pool holds the connections to one server under one account, whatever database they read.
type Pool struct {
	server     Server
	sawReplica atomic.Bool

	mu     sync.Mutex // guards the fields below
	idle   []*session // the most recently used is last
	gates  map[gateKey]*gate
	closed bool
}

// Open returns a pool, which connects on first use.
func Open(server Server) (*Pool, error) {
	if _, _, err := net.SplitHostPort(server.Address); err != nil {
		return nil, fmt.Errorf("the MySQL address must be host:port: %w", err)
	}
	return &Pool{server: server, gates: map[gateKey]*gate{}}, nil
}

// Close closes the idle connections, and the others as their reads end.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.dropIdle()
}

// Ping checks that the server answers and lets the account use the database. It takes no slot.
func (p *Pool) Ping(ctx context.Context, databaseName string) error {
	s, err := p.get(ctx, Limits{Database: databaseName})
	if err != nil {
		return err
	}
	defer p.put(s)
	return s.use(ctx, databaseName)
}

// MayLag tells whether the address has ever led to a read replica.
func (p *Pool) MayLag() bool { return p.sawReplica.Load() }

// get returns a live session, by choice one that is already set up for limits.
func (p *Pool) get(ctx context.Context, limits Limits) (*session, error) {
	for {
		s, err := p.takeIdle(limits)
		if err != nil {
			return nil, err
		}
		if s == nil {
			if s, err = connect(ctx, p.server); err == nil && s.onReplica {
				p.sawReplica.Store(true)
			}
			return s, err
		}
		if s.retire.Stop() && s.conn.ResetSession(ctx) == nil {
			return s, nil
		}
		s.close()
	}
}

func (p *Pool) takeIdle(limits Limits) (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, fmt.Errorf("%w: the connection pool is closed", ErrUnavailable)
	}
	if len(p.idle) == 0 {
		return nil, nil
	}
	pick := 0
	for i, s := range p.idle {
		if s.fit(limits) >= p.idle[pick].fit(limits) {
			pick = i
		}
	}
	s := p.idle[pick]
	p.idle = slices.Delete(p.idle, pick, pick+1)
	return s, nil
}

// put takes back a session that holds no slot and no snapshot, or a broken one.
func (p *Pool) put(s *session) {
	if s.unanswered {
		// After a failover the idle ones lead nowhere too, and each would cost a read to find out.
		p.dropIdle()
	}
	p.mu.Lock()
	keep := !s.broken && !p.closed
	if keep {
		s.retire = time.AfterFunc(idleLimit, func() { p.drop(func(idle *session) bool { return idle == s }) })
		p.idle = append(p.idle, s)
	}
	p.mu.Unlock()
	if !keep {
		s.close()
	}
}

func (p *Pool) dropIdle() {
	p.drop(func(*session) bool { return true })
}

func (p *Pool) drop(unwanted func(*session) bool) {
	var dropped []*session
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(s *session) bool {
		if !unwanted(s) {
			return false
		}
		dropped = append(dropped, s)
		return true
	})
	p.mu.Unlock()
	for _, s := range dropped {
		s.retire.Stop()
		s.close()
	}
}
