package warmer_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/keepwarm/keepwarm/internal/store"
	"github.com/keepwarm/keepwarm/internal/warmer"
	"github.com/keepwarm/keepwarm/test/stack"
)

const patience = 20 * time.Second

// fixture is three warmers on a Redis of their own.
type fixture struct {
	*testing.T
	redis       *stack.Redis
	warmers     []*warmer.Warmer
	stops       []func()
	unsignalled atomic.Int64
}

func setUp(t *testing.T, redisArgs ...string) *fixture {
	t.Parallel()
	f := &fixture{T: t, redis: stack.ForTest(stack.StartRedis(t.Context(), redisArgs...))(t)}
	for range 3 {
		s := store.Open(store.Options{Addresses: []string{f.redis.Addr}})
		w := warmer.New(warmer.Config{Store: s, Fleet: "f", Workers: 2, Budget: 0.5, Listener: f, Meter: f, Log: logr.Discard()})
		w.SetAble(true)
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { w.Run(ctx) })
		stop := sync.OnceFunc(func() { cancel(); running.Wait(); _ = s.Close() })
		t.Cleanup(stop)
		f.warmers, f.stops = append(f.warmers, w), append(f.stops, stop)
	}
	for _, w := range f.warmers {
		f.until("all have met", func() bool { return w.Health().Able == 3 })
	}
	return f
}

func (f *fixture) Transitioned(string)                                         {}
func (f *fixture) HealthChanged()                                              {}
func (f *fixture) Follow(string, string, time.Time)                            {}
func (f *fixture) Forget(string)                                               {}
func (f *fixture) Written([]string)                                            {}
func (f *fixture) Rebuilt(string, warmer.Cause, warmer.Outcome, time.Duration) {}
func (f *fixture) Freshened(time.Duration)                                     {}
func (f *fixture) Lost(string)                                                 {}
func (f *fixture) Contended()                                                  {}
func (f *fixture) Unsignalled(string)                                          { f.unsignalled.Add(1) }

func (f *fixture) until(what string, holds func() bool) {
	f.Helper()
	stack.Eventually(f, patience, func() error {
		if !holds() {
			return fmt.Errorf("still waiting until %s", what)
		}
		return nil
	})
}

func (f *fixture) value() string { return f.redis.Client.Get(f.Context(), key).Val() }

func (f *fixture) untilValue(want string) {
	f.Helper()
	f.until("the value is "+want, func() bool { return f.value() == want })
}

// untilAllSee waits for every warmer's observation of the object to satisfy holds.
func (f *fixture) untilAllSee(object, what string, holds func(warmer.Observation) bool) {
	f.Helper()
	for _, w := range f.warmers {
		f.until(what, func() bool { seen, ok := w.Observe(object); return ok && holds(seen) })
	}
}

func (f *fixture) set(job warmer.Job) {
	for _, w := range f.warmers {
		w.Set(job.Claim.Holder, job)
	}
}

// mark signals a change to the object "a".
func (f *fixture) mark(sequence uint64) {
	for _, w := range f.warmers {
		w.Mark([]string{"a " + key}, "log", sequence, time.Now())
	}
}

const key = "wp:lists:products"

// source stands for a query. Each build reads data, and then calls during.
type source struct {
	data   atomic.Value
	builds atomic.Int64
	during func(ctx context.Context, build int64) error
}

func newSource(data string) *source {
	s := &source{during: func(context.Context, int64) error { return nil }}
	s.data.Store(data)
	return s
}

// busyJob is refreshed often, and has a TTL that no stall of the machine can outlast.
func (s *source) busyJob(object string) warmer.Job {
	job := s.job(object, time.Hour)
	job.RefreshEvery = 600 * time.Millisecond
	return job
}

func (s *source) job(object string, ttl time.Duration) warmer.Job {
	return warmer.Job{
		Key: key, Claim: store.Claim{Holder: object, UID: object, Revision: "1"}, Fingerprint: object,
		TTL: ttl, RefreshEvery: ttl * 2 / 3, Timeout: time.Minute, StaleIfError: time.Hour,
		Build: func(ctx context.Context, _ warmer.Attempt) (warmer.Result, error) {
			data, _ := s.data.Load().(string)
			result := warmer.Result{
				Value: []byte(data), Content: data, Signalled: true,
				DiffersFrom: func(existing []byte) bool { return string(existing) != data },
			}
			return result, s.during(ctx, s.builds.Add(1))
		},
	}
}
