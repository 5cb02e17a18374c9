package warmer_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
	"github.com/keepwarm/keepwarm/internal/warmer"
	"github.com/keepwarm/keepwarm/test/stack"
)

func TestAChangeOrARequestCostsOneRebuildHoweverManyHearOfIt(t *testing.T) {
	f, s := setUp(t), newSource("0")
	job := s.job("a", time.Hour)
	f.set(job)
	f.untilValue("0")
	for n := range uint64(10) {
		data := fmt.Sprint(n + 1)
		if s.data.Store(data); n%2 == 0 {
			f.mark(n + 1)
		} else {
			job.Refresh = data
			f.set(job)
			f.untilAllSee("a", "the request is answered", func(o warmer.Observation) bool { return o.Answered == data })
		}
		f.untilValue(data)
	}
	if got := s.builds.Load(); got != 11 {
		t.Errorf("%d builds, want 11", got)
	}
}

func TestWhatOneReplicaSpendsHoldsTheOthersBack(t *testing.T) {
	f, s := setUp(t), newSource("first")
	f.set(s.job("a", time.Hour))
	f.untilValue("first")
	other := store.Open(store.Options{Addresses: []string{f.redis.Addr}})
	defer other.Close()
	for _, spent := range []time.Duration{0, time.Hour} {
		// Its being able shows that each warmer has heard it.
		member := store.Member{Name: "spender", Able: spent == 0, Spent: spent}
		if _, _, err := other.Heartbeat(t.Context(), "f", member, time.Minute); err != nil {
			t.Fatal(err)
		}
		for _, w := range f.warmers {
			f.until("all have heard", func() bool { return w.Health().Able > 3 == member.Able })
		}
	}
	f.mark(1)
	f.until("the change is held back", func() bool { return f.warmers[0].Load().HeldBack == 1 })
	if got := s.builds.Load(); got != 1 {
		t.Errorf("%d builds", got)
	}
}

func TestAWriteDuringARebuildIsNotLost(t *testing.T) {
	for name, signal := range map[string]func(*fixture){
		"with a mark":  func(f *fixture) { f.mark(2) },
		"with a purge": func(f *fixture) { f.redis.Client.Del(f.Context(), key) },
	} {
		t.Run(name, func(t *testing.T) {
			f, s := setUp(t), newSource("old")
			s.during = func(_ context.Context, build int64) error {
				if build == 2 {
					s.data.Store("new")
					signal(f)
				}
				return nil
			}
			f.set(s.job("a", time.Hour))
			f.untilValue("old")
			// The purge of an absent key leaves no trace.
			f.redis.Client.Del(t.Context(), key)
			f.untilValue("new")
		})
	}
}

func TestALostOrForeignValueIsReplaced(t *testing.T) {
	f, s := setUp(t), newSource("first")
	f.set(s.job("a", time.Hour))
	f.untilValue("first")
	for i, command := range [][]any{{"DEL", key}, {"FLUSHDB"}, {"SET", key, "theirs"}, {"SET", key, "other", "KEEPTTL"}, {"FLUSHALL"}} {
		f.untilAllSee("a", "all know the value", func(o warmer.Observation) bool { return o.Current })
		s.data.Store(fmt.Sprint("new ", i))
		if err := f.redis.Client.Do(t.Context(), command...).Err(); err != nil {
			t.Fatal(err)
		}
		f.untilValue(fmt.Sprint("new ", i))
	}
	s.data.Store("after a restart")
	if err := f.redis.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	f.untilValue("after a restart")
}

func TestTheLastGoodValueIsKeptForStaleIfErrorUnderOneBackOff(t *testing.T) {
	f, s := setUp(t), newSource("good")
	var mended atomic.Bool
	s.during = func(_ context.Context, build int64) error {
		if build > 1 && !mended.Load() {
			return &warmer.BuildError{Reason: "Broken"}
		}
		return nil
	}
	job := s.job("a", 3*time.Second)
	job.StaleIfError = 3 * time.Second
	f.set(job)
	f.untilValue("good")
	s.data.Store("partial")

	f.untilAllSee("a", "it is stale", func(o warmer.Observation) bool { return o.Stale && o.Current && o.Failure.Reason == "Broken" })
	f.untilValue("")
	if seen, _ := f.warmers[0].Observe("a"); seen.Age < 5900*time.Millisecond || s.builds.Load() > 5 {
		t.Errorf("it lapsed after %v and %d builds", seen.Age, s.builds.Load())
	}
	s.data.Store("mended")
	mended.Store(true)
	f.untilValue("mended")
}

func TestAShutdownHandsARunningRebuildOver(t *testing.T) {
	f, s := setUp(t), newSource("first")
	var hung atomic.Int64
	for i, w := range f.warmers {
		job := s.job("a", 3*time.Second)
		build := job.Build
		job.Build = func(ctx context.Context, attempt warmer.Attempt) (warmer.Result, error) {
			if s.builds.Load() == 1 && hung.CompareAndSwap(0, int64(i+1)) {
				<-ctx.Done()
			}
			return build(ctx, attempt)
		}
		w.Set("a", job)
	}
	f.untilValue("first")
	stopReaders := stack.StartReaders(f.redis.Client, key)
	f.until("a rebuild hangs", func() bool { return hung.Load() > 0 })
	s.data.Store("second")

	f.stops[hung.Load()-1]()
	began := time.Now()
	f.untilValue("second")
	if reads := stopReaders(); len(reads.Misses) > 0 || time.Since(began) > warmer.Lease*3/4 {
		t.Errorf("the takeover came after %v, with %+v", time.Since(began), reads)
	}
}

func TestACommitDuringTheLastShutdownKeepsItsLease(t *testing.T) {
	const ttl = 6 * time.Second
	f, s := setUp(t), newSource("first")
	f.stops[1]()
	f.stops[2]()
	life := func() time.Duration { return f.redis.Client.PTTL(f.Context(), key).Val() }
	s.during = func(ctx context.Context, build int64) error {
		for build > 1 && life() <= ttl && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		return nil
	}
	job := s.job("a", ttl)
	f.warmers[0].Set("a", job)
	f.untilValue("first")
	s.data.Store("second")
	job.Refresh = "now"
	f.warmers[0].Set("a", job)
	f.until("a rebuild waits for the shutdown's extension", func() bool { return s.builds.Load() > 1 })

	if f.stops[0](); f.value() != "second" || life() <= ttl {
		t.Errorf("the value is %q, with %v left", f.value(), life())
	}
}

func TestAReplicaWithAnOldSpecNeverWritesIt(t *testing.T) {
	f, old, edited := setUp(t), newSource("old"), newSource("new")
	f.set(old.busyJob("a"))
	f.untilValue("old")
	job := edited.busyJob("a")
	job.Claim.Revision, job.Fingerprint = "2", "edited"
	f.warmers[slices.IndexFunc(f.warmers, func(w *warmer.Warmer) bool { return !w.Owns("a") })].Set("a", job)

	f.untilValue("new")
	f.until("it has been refreshed", func() bool {
		if f.value() == "old" {
			t.Fatal("the entry went back to the old spec")
		}
		return edited.builds.Load() > 3
	})
}

func TestTheHolderOfAKeyKeepsItThroughAFlush(t *testing.T) {
	f, a, b := setUp(t), newSource("a's"), newSource("b's")
	f.set(a.job("a", time.Hour))
	f.untilValue("a's")
	rival := b.job("b", time.Hour)
	rival.Build = func(context.Context, warmer.Attempt) (warmer.Result, error) {
		b.builds.Add(1)
		return warmer.Result{Value: []byte("b's"), DiffersFrom: func([]byte) bool { return false }}, nil
	}
	f.set(rival)
	for range 3 {
		f.untilAllSee("b", "b has yielded", func(o warmer.Observation) bool { return o.Rival == "a" })
		f.redis.Client.FlushAll(t.Context())
		f.untilValue("a's")
	}
	if b.builds.Load() > 0 {
		t.Fatal("b built a value")
	}
	for _, w := range f.warmers {
		w.Set("a")
	}
	f.untilValue("b's")
}

func TestANewJobComparesWithTheSite(t *testing.T) {
	contest := func(t *testing.T) (*fixture, warmer.Job) {
		f, job := setUp(t), newSource("all posts").job("a", time.Hour)
		f.redis.Client.Set(t.Context(), key, "public posts", 0)
		f.set(job)
		f.untilAllSee("a", "it is contested", func(o warmer.Observation) bool { return o.History == warmer.Contested })
		f.untilValue("")
		return f, job
	}
	t.Run("whose list was only old", func(t *testing.T) {
		f, _ := contest(t)
		f.redis.Client.Set(t.Context(), key, "all posts", 0)
		f.untilAllSee("a", "it has the key", func(o warmer.Observation) bool { return o.Current })
	})
	for name, command := range map[string][]any{"which stores nothing": {"SET", key, ""}, "which stores a hash": {"HSET", key, "a", "b"}} {
		t.Run(name, func(t *testing.T) {
			f, _ := contest(t)
			f.redis.Client.Do(t.Context(), command...)
			f.untilValue("all posts")
		})
	}
	t.Run("which filters its list", func(t *testing.T) {
		f, job := contest(t)
		f.redis.Client.Set(t.Context(), key, "public posts", 0)
		f.untilAllSee("a", "it is conceded", func(o warmer.Observation) bool { return o.History == warmer.Conceded })
		f.untilValue("public posts")

		f.redis.Client.FlushAll(t.Context())
		f.untilAllSee("a", "a takeover is overdue", func(o warmer.Observation) bool { return o.History == warmer.Conceded && o.For > 3*time.Second })
		f.untilValue("")

		f.redis.Client.Set(t.Context(), key, "all posts", 0)
		job.Refresh = "compare again"
		f.set(job)
		f.untilAllSee("a", "it has the key", func(o warmer.Observation) bool { return o.Current })
	})
}

func TestAFullRedisIsReportedAndCostsNoQueries(t *testing.T) {
	f, s := setUp(t), newSource("good")
	f.set(s.job("a", 3*time.Second))
	f.untilValue("good")
	f.redis.Client.ConfigSet(t.Context(), "maxmemory", "1")
	stopReaders := stack.StartReaders(f.redis.Client, key)
	f.untilAllSee("a", "it is stale", func(o warmer.Observation) bool { return o.Stale })
	for _, w := range f.warmers {
		f.until("it says so", func() bool { return w.Health().Full })
	}
	if reads := stopReaders(); len(reads.Misses) > 0 || s.builds.Load() > 2 {
		t.Errorf("%d builds, with %+v", s.builds.Load(), reads)
	}
	s.data.Store("new")
	f.redis.Client.ConfigSet(t.Context(), "maxmemory", "0")
	f.untilValue("new")
}

func TestAValueThatIsAlwaysEvictedBacksOff(t *testing.T) {
	f, s := setUp(t, "--maxmemory", "4mb", "--maxmemory-policy", "allkeys-lru"), newSource(string(make([]byte, 6<<20)))
	f.set(s.job("a", time.Hour))
	// Each finds out for itself, when it takes over from one that has backed off.
	for _, w := range f.warmers {
		f.until("it says so", func() bool { return w.Health().Evicting || w.Health().Full })
	}
	before, began := s.builds.Load(), time.Now()
	f.until("it has tried again and again", func() bool { return s.builds.Load() > before+8 || time.Since(began) > 4*time.Second })
	if more := s.builds.Load() - before; more > 8 {
		t.Errorf("%d more builds in %v", more, time.Since(began))
	}
}

func TestOnlyAChangeWithoutAMarkIsCountedAsUnsignalled(t *testing.T) {
	f, s := setUp(t), newSource("first")
	s.during = func(_ context.Context, build int64) error {
		switch build {
		case 1:
			s.data.Store("signalled")
		case 2:
			f.mark(1) // The mark for what this timed refresh has just found.
		}
		return nil
	}
	f.set(s.busyJob("a"))
	f.until("the audit is over", func() bool { return s.builds.Load() > 8 })
	if got := f.unsignalled.Load(); got != 0 {
		t.Fatalf("%d unsignalled", got)
	}
	s.data.Store("silent")
	f.until("it is counted", func() bool { return f.unsignalled.Load() == 1 })
}
