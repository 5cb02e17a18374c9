package changes

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/stack"
)

const (
	postsStamp = "wp:posts:last_changed"
	termsStamp = "wp:terms:last_changed"
)

func readingStamps(redis *stack.Redis) func(*Config) {
	return func(c *Config) {
		c.Stamps = []string{postsStamp, termsStamp}
		c.ReadStamps = func(ctx context.Context, keys []string) ([]string, error) {
			replies, err := redis.Client.MGet(ctx, keys...).Result()
			values := make([]string, len(replies))
			for i, reply := range replies {
				values[i], _ = reply.(string)
			}
			return values, err
		}
	}
}

// stampedSite has stamps in memory, for tests of timing on a fake clock.
type stampedSite struct {
	t         *testing.T
	onReplica bool

	mu     sync.Mutex
	values map[string]string
}

func onFakeClock(t *testing.T, test func(t *testing.T, s *stampedSite)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &stampedSite{t: t, values: map[string]string{postsStamp: "p", termsStamp: "t"}})
	})
}

func (s *stampedSite) set(key, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[key] = value
}

// follow starts a follower with the entries "posts" and "both", built at the given time or else now.
func (s *stampedSite) follow(resume string, built time.Time) *follower {
	f := startFollower(s.t, Config{
		Pool: new(database.Pool), Replica: s.onReplica,
		Source: v1alpha1.SourceStamps, Stamps: []string{postsStamp, termsStamp}, Resume: resume,
		ReadStamps: func(_ context.Context, keys []string) (values []string, _ error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, key := range keys {
				values = append(values, s.values[key])
			}
			return values, nil
		},
	})
	built = earliest(built, time.Now())
	f.Follow("posts", Interest{Stamps: []string{postsStamp}}, built)
	f.Follow("both", Interest{Stamps: []string{termsStamp, postsStamp}}, built)
	return f
}

// after waits, and checks how many marks each entry has that Redis would not drop.
func (f *follower) after(wait time.Duration, want map[string]int) {
	f.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	got := map[string]int{}
	for _, id := range []string{"posts", "both", "late"} {
		var last Mark
		for _, mark := range f.marksOf(id) {
			if mark.Log != last.Log || mark.Seq > last.Seq {
				got[id], last = got[id]+1, mark
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("after %s more: %s", wait, diff)
	}
}

func TestASaveIsOneMarkAndTwoLaterLooks(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stampedSite) {
		f, other := s.follow("", time.Time{}), s.follow("", time.Time{})
		f.after(time.Minute, map[string]int{})
		for i := range 5 {
			s.set(termsStamp, strconv.Itoa(i))
			f.StampsMoved()
			other.StampsMoved()
			f.after(20*time.Millisecond, map[string]int{})
		}
		f.after(stampQuiet, map[string]int{"both": 1})
		f.after(time.Second, map[string]int{"both": 2})
		f.after(8*time.Second, map[string]int{"both": 2})
		f.after(time.Second, map[string]int{"both": 3})
		f.after(time.Hour, map[string]int{"both": 3})
		if diff := cmp.Diff(f.marksOf("both"), other.marksOf("both")); diff != "" {
			t.Errorf("two replicas differ: %s", diff)
		}
	})
}

func TestOnAReplicaAMoveIsMarkedAgainAfterAnyLag(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stampedSite) {
		s.onReplica = true
		f := s.follow("", time.Time{})
		for lag := 11 * time.Second; lag < 45*time.Minute; lag *= 2 {
			s.set(termsStamp, lag.String())
			time.Sleep(lag)
			had := len(f.marksOf("both"))
			time.Sleep(3 * lag)
			if len(f.marksOf("both")) == had {
				t.Errorf("a write that shows after %s is not rebuilt within three times as long again", lag)
			}
		}
	})
}

func TestEndlessMovesStillMark(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *stampedSite) {
		f := s.follow("", time.Time{})
		for i := range 35 {
			s.set(termsStamp, strconv.Itoa(i))
			f.StampsMoved()
			time.Sleep(30 * time.Millisecond)
		}
		f.after(0, map[string]int{"both": 5})
	})
}

func TestAbsenceIsAChangeAndPollingFindsIt(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *stampedSite) {
		f := s.follow("", time.Time{})
		s.set(termsStamp, "")
		f.after(stampPollPeriod, map[string]int{"both": 1})
		f.after(time.Minute, map[string]int{"both": 3})
		// WordPress makes the stamp and deletes it again between two reads.
		f.StampsMoved()
		f.after(stampQuiet, map[string]int{"both": 4})
	})
}

func TestABuildThatOverlapsAMoveIsMarked(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *stampedSite) {
		f := s.follow("", time.Time{})
		began := time.Now()
		s.set(postsStamp, "moved")
		f.after(time.Minute, map[string]int{"posts": 3, "both": 3})
		f.Follow("posts", Interest{Stamps: []string{postsStamp}}, time.Now())
		f.Follow("both", Interest{Stamps: []string{postsStamp, "a set of its own"}}, time.Now().Add(time.Millisecond))
		f.Follow("late", Interest{Stamps: []string{postsStamp}}, began)
		f.after(0, map[string]int{"posts": 3, "both": 3, "late": 1})
	})
}

func TestStampsResume(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *stampedSite) {
		built := time.Now().Add(-time.Hour)
		first := s.follow("", built)
		first.after(time.Second, map[string]int{"posts": 1, "both": 1})
		settled := first.Checkpoint()
		s.follow(settled, built).after(time.Second, map[string]int{})

		s.set(termsStamp, "moved")
		s.follow(settled, built).after(time.Second, map[string]int{"both": 1})
		// The last look has not been given, so the checkpoint does not vouch for the move.
		s.follow(first.Checkpoint(), built).after(time.Second, map[string]int{"posts": 1, "both": 1})
	})
}
