package database_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/stack"
)

// endless keeps the server busy without ever looking at its socket.
const endless = "SELECT BENCHMARK(100000000000, SLEEP(0.01) + id) FROM items"

func TestTimeoutIsNeverAResult(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		for _, statements := range [][]string{
			{"SELECT SLEEP(30)"},
			{endless},
			{"SELECT SLEEP(0.2)", "SELECT SLEEP(0.2)"},
		} {
			if _, err := run(s.Context(), s.pool, s.limits(300*time.Millisecond, 0), statements...); !errors.Is(err, database.ErrTimeout) {
				s.Errorf("%q: got %v", statements, err)
			}
			s.awaitRunning("SLEEP", 0, patience)
		}
	})
}

func TestServerStopsTheQueryOfAVanishedClient(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		proxy, pool := s.proxied()
		go func() { _, _ = run(s.Context(), pool, s.limits(10*time.Second, 1), "SELECT SLEEP(6)", endless) }()
		s.awaitRunning("BENCHMARK", 1, 2*patience)
		proxy.Hang()
		// What is left of the timeout applies, not all of it again.
		s.awaitRunning("BENCHMARK", 0, 7*time.Second)
	})
}

func TestCancellingKillsTheQueryAndFreesItsSlot(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		ctx, cancel := context.WithCancel(s.Context())
		done := make(chan error)
		go func() { _, err := run(ctx, s.pool, s.limits(time.Hour, 1), endless); done <- err }()
		s.awaitRunning("BENCHMARK", 1, patience)
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			s.Errorf("got %v", err)
		}
		s.awaitRunning("BENCHMARK", 0, patience)
		if _, err := run(s.Context(), s.pool, s.limits(patience, 1), "SELECT 1"); err != nil {
			s.Error(err)
		}
	})
}

func TestSlotsCapReadsAcrossPools(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		var running atomic.Int32
		var full atomic.Bool
		var readers sync.WaitGroup
		for range 3 {
			pool := s.open(s.server.Addr)
			for range 5 {
				readers.Go(func() {
					for range 10 {
						if err := pool.Read(s.Context(), s.limits(time.Minute, 2), func(ctx context.Context, q database.Querier) error {
							defer running.Add(-1)
							if now := running.Add(1); now > 2 {
								return fmt.Errorf("%d reads at once", now)
							} else if now == 2 {
								full.Store(true)
							}
							_, err := q.Query(ctx, "SELECT SLEEP(0.004)")
							return err
						}); err != nil {
							s.Error(err)
						}
					}
				})
			}
		}
		readers.Wait()
		if !full.Load() {
			s.Error("the second slot was never used")
		}
		// No slot has leaked.
		defer s.hold(s.pool, s.limits(patience, 2))()
		defer s.hold(s.pool, s.limits(patience, 2))()
	})
}

func TestSlowReadsLeaveASlot(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		slow, other := s.limits(time.Minute, 2), s.open(s.server.Addr)
		slow.Slow = true
		defer s.hold(s.pool, slow)()
		slow.Timeout = 200 * time.Millisecond
		for _, pool := range []*database.Pool{s.pool, other} {
			if _, err := run(s.Context(), pool, slow, "SELECT 1"); !errors.Is(err, database.ErrBusy) {
				s.Errorf("a second slow read: got %v", err)
			}
			if _, err := run(s.Context(), pool, s.limits(patience, 2), "SELECT 1"); err != nil {
				s.Errorf("a quick read: got %v", err)
			}
		}
	})
}

func TestAWaiterAsksRarelyAndStartsItsTimeoutAfresh(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		time.AfterFunc(4*time.Second, s.hold(s.pool, s.limits(time.Minute, 1)))
		result, err := run(s.Context(), s.open(s.server.Addr), s.limits(7*time.Second, 1), "SELECT SLEEP(3.5)", "SHOW SESSION STATUS LIKE 'Questions'")
		if err != nil {
			s.Fatal(err)
		}
		var questions int
		if _, err := fmt.Sscan(result.Rows[0][1].String, &questions); err != nil || questions > 90 {
			s.Errorf("waiting for 4 s took %d commands (%v)", questions, err)
		}
	})
}

func TestAHangIsNoticedOnBothSides(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		proxy, pool := s.proxied()
		err := pool.Read(s.Context(), s.limits(time.Hour, 1), func(ctx context.Context, q database.Querier) error {
			proxy.Hang()
			_, err := q.Query(ctx, "SELECT 1")
			return err
		})
		if !errors.Is(err, database.ErrUnavailable) {
			s.Errorf("got %v", err)
		}
		// To the server it is the client that froze, slot in hand.
		if _, err := run(s.Context(), s.pool, s.limits(20*time.Second, 1), "SELECT 1"); err != nil {
			s.Errorf("the frozen client's slot: %v", err)
		}
	})
}

func TestADroppedConnectionIsNoResult(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		proxy, pool := s.proxied()
		limits := s.limits(time.Minute, 1)
		proxy.DropAfter(150_000)
		result, err := run(s.Context(), pool, limits, "SELECT REPEAT('x', 100000) FROM items")
		if !errors.Is(err, database.ErrUnavailable) || result.Rows != nil {
			s.Errorf("got %d rows and %v", len(result.Rows), err)
		}
		proxy.Heal()

		// A connection that was closed while idle costs no failed read.
		if err := pool.Ping(s.Context(), s.name); err != nil {
			s.Fatal(err)
		}
		proxy.Cut()
		stack.Eventually(s, patience, func() error {
			var id int
			if s.server.DB.QueryRowContext(s.Context(), "SELECT ID FROM information_schema.PROCESSLIST WHERE USER = 'user_"+s.name+"'").Scan(&id) == nil {
				return errors.New("still connected")
			}
			return nil
		})
		if _, err := run(s.Context(), pool, limits, "SELECT 1"); err != nil {
			s.Error(err)
		}
	})
}
