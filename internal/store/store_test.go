package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/keepwarm/keepwarm/internal/store"
	"github.com/keepwarm/keepwarm/test/stack"
)

const patience = 10 * time.Second

var claim = store.Claim{Holder: "shop/products", UID: "uid-1", Born: time.Unix(1_800_000_000, 0), Revision: "1"}

// fixture is one claimed entry in a Redis of its own, reached through a proxy.
type fixture struct {
	*testing.T
	redis *stack.Redis
	proxy *stack.Proxy
	store *store.Store
	keys  store.Keys
}

func setUp(t *testing.T, redisArgs ...string) *fixture {
	t.Parallel()
	f := &fixture{T: t, redis: stack.ForTest(stack.StartRedis(t.Context(), redisArgs...))(t)}
	f.proxy = stack.ForTest(stack.StartProxy(f.redis.Addr))(t)
	f.store = store.Open(store.Options{Addresses: []string{f.proxy.Addr}, Prefix: "shop:"})
	t.Cleanup(func() { _ = f.store.Close() })
	f.keys = f.store.Keys("shop:wp:lists:products")
	f.do(store.Stake(store.Claim{}, claim))
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) visit(visit store.Visit) store.Entry {
	f.Helper()
	visit.Keys = f.keys
	f.store.Visit(f.Context(), &visit)
	f.must(visit.Err)
	return visit.Entry
}

func (f *fixture) do(step store.Step) store.Entry { return f.visit(store.Visit{Step: step}) }

func (f *fixture) look() store.Entry { return f.do(store.Step{}) }

func (f *fixture) acquire(lease time.Duration) *store.Lock {
	f.Helper()
	lock, err := f.store.Acquire(f.Context(), f.keys, new(f.look()), lease)
	f.must(err)
	return lock
}

func (f *fixture) commit(lock *store.Lock, value string) error {
	return lock.Commit(f.Context(), store.Commit{Value: []byte(value), TTL: time.Minute, Refill: true})
}

func (f *fixture) write(value string) { f.must(f.commit(f.acquire(time.Minute), value)) }

func (f *fixture) wantValue(want string) {
	f.Helper()
	if got := f.redis.Client.Get(f.Context(), f.keys.Value).Val(); got != want {
		f.Fatalf("the value is %q, want %q", got, want)
	}
}

func TestOnlyOneOfManyGetsTheLockAndOnlyOncePerRefresh(t *testing.T) {
	f := setUp(t)
	seen := f.look()
	locks := make([]*store.Lock, 16)
	var racing sync.WaitGroup
	for i := range locks {
		racing.Go(func() { locks[i], _ = f.store.Acquire(t.Context(), f.keys, &seen, time.Minute) })
	}
	racing.Wait()
	if locks = slices.DeleteFunc(locks, func(lock *store.Lock) bool { return lock == nil }); len(locks) != 1 {
		t.Fatalf("%d got the lock", len(locks))
	}
	f.must(f.commit(locks[0], "new"))
	if _, err := f.store.Acquire(t.Context(), f.keys, &seen, time.Minute); !errors.Is(err, store.ErrTaken) {
		t.Fatalf("a replica that looked before the commit got %v", err)
	}
}

func TestARebuildThatLostItsRightIsFenced(t *testing.T) {
	newer := claim
	newer.Revision = "2"
	for name, interfere := range map[string]func(*fixture){
		"its lock vanished":  func(f *fixture) { f.redis.Client.Del(f.Context(), f.keys.Lock) },
		"a newer spec came":  func(f *fixture) { f.do(store.Stake(claim, newer)) },
		"its object is gone": func(f *fixture) { f.do(store.Disown(claim)) },
		"its state was evicted, with any marks": func(f *fixture) {
			f.redis.Client.Del(f.Context(), f.keys.State)
			f.do(store.Stake(store.Claim{}, claim))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.write("good")
			lock := f.acquire(time.Minute)
			interfere(f)
			if renew, commit := lock.Renew(t.Context()), f.commit(lock, "late"); !errors.Is(renew, store.ErrFenced) || !errors.Is(commit, store.ErrFenced) {
				t.Errorf("Renew gave %v and Commit %v", renew, commit)
			}
			f.wantValue("good")
		})
	}
}

func TestALapsedLockCannotTouchItsSuccessors(t *testing.T) {
	f := setUp(t)
	lapsed := f.acquire(time.Millisecond)
	stack.Eventually(t, patience, func() error {
		if !f.look().LockExpires.IsZero() {
			return errors.New("still locked")
		}
		return nil
	})
	successor := f.acquire(time.Minute)
	f.must(lapsed.Fail(t.Context(), store.Ending{}, store.Failure{Count: 1}, time.Hour))
	f.must(lapsed.Release(t.Context()))
	if err := f.commit(lapsed, "old"); !errors.Is(err, store.ErrFenced) || f.look().Failure.Count != 0 {
		t.Errorf("Commit gave %v, with the failure %+v", err, f.look().Failure)
	}
	f.must(f.commit(successor, "new"))
	f.wantValue("new")
}

func TestALostReplyChangesNothing(t *testing.T) {
	f := setUp(t)
	f.write("loads the scripts")
	seen := f.look()

	lost := f.proxy.LoseReply(seen.Last)
	lock, err := f.store.Acquire(t.Context(), f.keys, &seen, time.Minute)
	f.must(err)
	<-lost
	lost = f.proxy.LoseReply("the second value")
	f.must(f.commit(lock, "the second value"))
	<-lost
	f.wantValue("the second value")
}

func TestStakeYieldsToAClaimThatCameFirst(t *testing.T) {
	f := setUp(t)
	other := store.Claim{Holder: "blog/products", UID: "uid-2", Revision: "9"}
	if got := f.do(store.Stake(store.Claim{}, other)).Claim; got != claim {
		t.Fatalf("the claim is %+v", got)
	}
	if got := f.do(store.Disown(other)).Claim; got != claim {
		t.Fatalf("another object gave up the claim: %+v", got)
	}
}

func TestMarks(t *testing.T) {
	f := setUp(t)
	f.write("v")
	dirty := func(want bool, when string) {
		t.Helper()
		if got := !f.look().Dirty.IsZero(); got != want {
			t.Fatalf("%s: dirty is %v", when, got)
		}
	}
	f.do(store.Mark("log", 1<<62+1, 0))
	dirty(true, "after a mark")
	f.write("v")
	f.do(store.Mark("log", 1<<62+1, 0))
	f.do(store.Mark("log", 9, 0))
	dirty(false, "after slower replicas sent the same marks")

	lock := f.acquire(time.Minute)
	f.do(store.Mark("log", 1<<62+2, 0))
	f.must(f.commit(lock, "w"))
	f.wantValue("w")
	dirty(true, "after a mark during the rebuild")

	f.write("x")
	f.do(store.Mark("another log", 1, 0))
	dirty(true, "after a mark of another log")

	f.write("y")
	looked := f.do(store.Mark("another log", 2, time.Minute))
	changed := f.do(store.Mark("another log", 3, 0))
	again := f.do(store.Mark("another log", 4, time.Minute))
	if !looked.Dirty.Before(looked.Started) || changed.Dirty.Before(changed.Started) || again.Dirty != changed.Dirty {
		t.Errorf("after a rebuild at %v, an old write, a new one and the old again gave %v, %v, %v", looked.Started, looked.Dirty, changed.Dirty, again.Dirty)
	}
}

func TestARefillAsksForARecheck(t *testing.T) {
	f := setUp(t)
	f.write("fills a gap")
	first := f.look().Recheck
	f.write("replaces our own")
	second := f.look().Recheck
	lock := f.acquire(time.Minute)
	f.redis.Client.Del(t.Context(), f.keys.Value)
	f.must(f.commit(lock, "purged meanwhile"))
	if third := f.look().Recheck; !first || second || !third {
		t.Fatalf("the rechecks are %v, %v, %v", first, second, third)
	}
}

func TestPresence(t *testing.T) {
	for _, c := range []struct {
		commands []string
		verify   bool
		want     store.Presence
	}{
		{[]string{"GET %s"}, true, store.Ours},
		{[]string{"EXPIRE %s 5"}, false, store.Ours},
		{[]string{"DEL %s"}, false, store.Absent},
		{[]string{"SET %s them EX 3600"}, false, store.Foreign},
		{[]string{"SET %s them KEEPTTL"}, true, store.Foreign},
		{[]string{"PERSIST %s"}, false, store.Foreign},
		{[]string{"DEL %s", "LPUSH %s x", "EXPIRE %s 99"}, false, store.Foreign},
	} {
		t.Run(strings.Join(c.commands, ","), func(t *testing.T) {
			f := setUp(t)
			f.write("ours")
			for _, command := range c.commands {
				var args []any
				for word := range strings.FieldsSeq(fmt.Sprintf(command, f.keys.Value)) {
					args = append(args, word)
				}
				f.must(f.redis.Client.Do(t.Context(), args...).Err())
			}
			if got, again := f.visit(store.Visit{Verify: c.verify}).Presence, f.look().Presence; got != c.want || again != c.want {
				t.Fatalf("the presence is %v, then %v; want %v", got, again, c.want)
			}
			until := f.look().Now.Add(2 * time.Hour)
			if extended := f.do(store.Extend(until, until)).Expires.After(until.Add(-time.Second)); extended != (c.want == store.Ours) {
				t.Errorf("extended: %v", extended)
			}
			f.write("again")
			f.wantValue("again")
		})
	}
}

// extension gives any value of ours an hour.
func (f *fixture) extension() store.Step {
	until := f.look().Now.Add(time.Hour)
	return store.Extend(until, until)
}

func TestAnExtensionThatCameSecondChangesNothing(t *testing.T) {
	f := setUp(t)
	f.write("v")
	seen := f.look()
	for _, span := range []time.Duration{time.Hour, 2 * time.Hour} {
		got := f.do(store.Extend(seen.Expires.Add(time.Second), seen.Expires.Add(span)))
		if gain := got.Expires.Sub(seen.Expires).Round(time.Minute); gain != time.Hour {
			t.Errorf("after an extension by %v, the value has gained %v", span, gain)
		}
	}
}

func TestACommandThatTheACLKeepsFromAScriptIsADenial(t *testing.T) {
	f := setUp(t)
	f.must(f.redis.Client.Do(t.Context(), "ACL", "SETUSER", "default", "-set").Err())
	if _, err := f.store.Acquire(t.Context(), f.keys, new(f.look()), time.Minute); !store.IsDenied(err) {
		t.Errorf("Acquire gave %v", err)
	}
}

// A drop-in stores null as no bytes.
func TestAnEmptyValueIsPresent(t *testing.T) {
	f := setUp(t)
	f.write("")
	if got := f.visit(store.Visit{Verify: true}).Presence; got != store.Ours {
		t.Errorf("the presence is %v", got)
	}
}

func TestAFullRedisRefusesRebuildsButKeepsValuesAlive(t *testing.T) {
	f := setUp(t)
	f.write("good")
	f.must(f.redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())

	seen := f.do(store.Mark("log", 1, 0))
	if _, err := f.store.Acquire(t.Context(), f.keys, &seen, time.Minute); !store.IsFull(err) {
		t.Errorf("Acquire gave %v", err)
	}
	if got := f.do(f.extension()); !got.Expires.After(seen.Expires) || got.Dirty.IsZero() {
		t.Errorf("the entry is %+v", got)
	}
	_, _, err := f.store.Heartbeat(t.Context(), "fleet", store.Member{Name: "me"}, time.Second)
	f.must(err)
}

func TestOnlyOthersReadsCountAsReads(t *testing.T) {
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu"} {
		t.Run(policy, func(t *testing.T) {
			f := setUp(t, "--maxmemory-policy", policy, "--lfu-log-factor", "0")
			f.write("v")
			f.must(f.redis.Client.HSet(t.Context(), f.keys.State, "quiet", time.Hour.Microseconds()).Err())
			f.visit(store.Visit{Verify: true})
			f.do(f.extension())
			f.write("w")
			if quiet := f.look().Quiet; quiet < time.Hour {
				t.Fatalf("after our own touches, the value has been unread for %v", quiet)
			}
			stack.Eventually(t, patience, func() error {
				f.wantValue("w")
				if quiet := f.look().Quiet; quiet > time.Minute {
					return fmt.Errorf("unread for %v", quiet)
				}
				return nil
			})
		})
	}
	t.Run("refused", func(t *testing.T) {
		f := setUp(t)
		f.must(f.redis.Client.Do(t.Context(), "ACL", "SETUSER", "default", "-object").Err())
		f.write("v")
		if quiet := f.look().Quiet; quiet >= 0 {
			t.Fatalf("unread for %v", quiet)
		}
	})
}

func TestRoutineWorkCountsNoErrorInRedis(t *testing.T) {
	f := setUp(t)
	work := func() {
		f.write("v")
		f.visit(store.Visit{Verify: true, Step: f.extension()})
	}
	work() // loads the scripts
	f.must(f.redis.Client.ConfigResetStat(t.Context()).Err())
	work()
	if stats := f.redis.Client.Info(t.Context(), "errorstats").Val(); strings.Contains(stats, "errorstat_") {
		t.Error(stats)
	}
}

// A drop-in's flush of a group is one long script.
func TestABusyRedisHasNotRefusedTracking(t *testing.T) {
	f := setUp(t, "--lua-time-limit", "1")
	busy := func(err error) error {
		if !redis.HasErrorPrefix(err, "BUSY ") {
			return errors.Join(errors.New("not busy yet"), err)
		}
		return nil
	}
	go f.redis.Client.Eval(t.Context(), "while true do end", nil)
	stack.Eventually(t, patience, func() error { return busy(f.redis.Client.Get(t.Context(), "k").Err()) })
	watcher := f.store.NewWatcher(func([]string) {})
	go watcher.Run(t.Context())
	stack.Eventually(t, patience, func() error { return busy(watcher.Err()) })
	f.must(f.redis.Client.ScriptKill(t.Context()).Err())
	stack.Eventually(t, patience, watcher.Err)
}

// What is in Redis outlives an upgrade, so these names and units are fixed.
func TestStateFormat1Opens(t *testing.T) {
	f := setUp(t)
	if want := "shop:keepwarm:state:{" + strings.Split(strings.Split(f.keys.State, "{")[1], "}")[0] + "}:shop:wp:lists:products"; f.keys.State != want {
		t.Errorf("the state is under %q", f.keys.State)
	}
	f.must(f.redis.Client.HSet(t.Context(), f.keys.State,
		"format", "1", "last", "T", "took", "1500", "refresh", "r", "bytes", "6", "started", "1000000", "built", "2000000",
		"dirty", "3000000", "changed", "4000000", "recheck", "1", "fingerprint", "f", "content", "c", "rows", "20", "unchanged", "2",
		"interest", "{}", "interestTag", "i", "advice", "a", "advised", "5000000", "failedFingerprint", "g", "reason", "R",
		"message", "m", "failures", "3", "final", "1", "retry", "6000000", "objections", "1").Err())
	got := f.look()
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	want := store.Entry{
		Now: got.Now, StateExpires: got.StateExpires, Claim: claim, Last: "T", Took: 1500 * time.Microsecond, Refresh: "r", Bytes: 6,
		Started: at(1), Built: at(2), Dirty: at(3), Changed: at(4), Recheck: true,
		Build:   store.Build{Fingerprint: "f", Content: "c", Rows: 20, Unchanged: 2, Interest: "{}", InterestTag: "i", Advice: "a", AdvisedAt: at(5)},
		Failure: store.Failure{Fingerprint: "g", Reason: "R", Message: "m", Count: 3, Final: true, RetryAt: at(6), Objections: 1},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWatcherReportsWritesFlushesAndItsOwnGaps(t *testing.T) {
	f := setUp(t)
	heard := make(chan []string, 100)
	watcher := f.store.NewWatcher(func(keys []string) { heard <- keys })
	watcher.Add(f.keys.Value)
	go watcher.Run(t.Context())
	expect := func(want ...string) {
		t.Helper()
		select {
		case got := <-heard:
			if !slices.Equal(got, want) {
				t.Fatalf("heard %q, want %q", got, want)
			}
		case <-time.After(patience):
			t.Fatalf("heard nothing, want %q: %v", want, watcher.Err())
		}
	}
	expect()
	f.redis.Client.Set(t.Context(), "shop:wp:posts:1", "noise", 0)
	f.redis.Client.Set(t.Context(), f.keys.Value, "x", 0)
	expect(f.keys.Value)
	f.redis.Client.FlushAll(t.Context())
	expect()
	f.proxy.Cut()
	expect()
	watcher.Add("shop:other")
	expect()
	f.redis.Client.Set(t.Context(), "shop:other", "x", 0)
	expect("shop:other")
}
