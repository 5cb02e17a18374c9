package faults

import (
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

func TestRedisRestartsEmpty(t *testing.T) {
	t.Parallel()
	s := newTenant(t).start(2)
	s.write(50 * time.Millisecond)
	all := s.warm(12, slowQuery, time.Hour)
	stop := stack.StartReaders(s.redis.Client, all.keys()...)
	defer stop()

	s.redis.Kill()
	s.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonRedisUnavailable)
	s.waitFor(all, v1alpha1.ConditionReady, v1alpha1.ReasonRedisUnavailable)
	before := len(s.ended())
	s.write(50 * time.Millisecond)
	s.Check(s.redis.Restart(t.Context()))
	s.wantFresh(all, promptly)

	wantNoMiss := s.startReaders(all)
	s.waitUntilHealed(all)
	// A refill is checked once more, and the write may be signalled after it.
	if ran := s.ended(); len(ran)-before > 3*len(all) || ran.MostAtOnce() > maxQueries {
		t.Errorf("refilling %d entries took %d queries, %d at once", len(all), len(ran)-before, ran.MostAtOnce())
	}
	s.wantWritesFollowed(all)
	wantNoMiss()
}

func TestRedisFailsOverWithTheLock(t *testing.T) {
	t.Parallel()
	s := newTenant(t).start(2)
	short, slow := s.warm(4, quickQuery, shortTTL), s.warm(1, slowQuery, time.Hour)
	servers := addStandby(t, s.redis, s.redisLink)
	wantNoMiss := kube.KeepReading(t, servers.standby.Client, entries(s.queries).keys()...)

	s.write(3 * time.Second)
	s.waitUntilRunning(1)
	servers.catchUp()
	if s.lockOn(servers.standby, slow[0]) == "" {
		t.Fatal("the standby lacks the lock")
	}
	servers.failOver()
	s.redis = servers.standby

	s.wantFresh(s.queries, patience)
	if lost := s.metric(s.replicas, "keepwarm_entry_rebuilds_total", "name", slow[0].Name, "outcome", "abandoned"); lost != 0 {
		t.Errorf("%d rebuilds were abandoned, though their lock had survived", lost)
	}
	s.keepWriting(short, shortTTL)
	s.waitUntilHealed(s.queries)
	wantNoMiss()
}

func TestRedisFailsOverWithoutTheLock(t *testing.T) {
	t.Parallel()
	s := newTenant(t).start(2)
	// These must outlive the standby's lag by themselves.
	quick, slow := s.warm(4, quickQuery, time.Hour), s.warm(1, slowQuery, time.Hour)
	servers := addStandby(t, s.redis, s.redisLink)
	wantNoMiss := kube.KeepReading(t, servers.standby.Client, entries(s.queries).keys()...)

	// The standby hears of neither the write's mark, nor the quick entries' commits, nor the slow one's lock.
	servers.stopReplicating()
	s.write(4 * time.Second)
	s.waitUntilRunning(1)
	s.wantFresh(quick, promptly)
	if s.lockOn(servers.primary, slow[0]) == "" || s.lockOn(servers.standby, slow[0]) != "" {
		t.Fatal("the lock is not on the primary alone")
	}
	servers.failOver()
	s.redis = servers.standby

	s.wantFresh(s.queries, patience)
	if lost := s.metric(s.replicas, "keepwarm_entry_rebuilds_total", "name", slow[0].Name, "outcome", "abandoned"); lost != 1 {
		t.Errorf("%d rebuilds were abandoned, want the one whose lock was lost", lost)
	}
	s.waitUntilHealed(s.queries)
	wantNoMiss()
}

func TestRedisRunsOutOfMemory(t *testing.T) {
	t.Parallel()
	s := newTenant(t).start(2)
	short, long := s.warm(4, quickQuery, shortTTL), s.warm(4, quickQuery, time.Hour)
	wantNoMiss := s.startReaders(s.queries)

	s.Check(s.redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	over := time.After(outlastLease)
	s.waitForBackend(v1alpha1.ConditionMemoryPressure, v1alpha1.ReasonRedisFull)
	s.waitUntilStale(short, v1alpha1.ReasonRedisFull)
	before := len(s.ended())
	s.write(0)
	<-over
	if wasted := len(s.ended()) - before; wasted > 0 {
		t.Errorf("%d queries ran for values that Redis could not take", wasted)
	}

	s.Check(s.redis.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	s.wantFresh(append(short, long...), patience)
	s.waitUntilHealed(s.queries)
	wantNoMiss()
}

func TestRedisRepliesGetLost(t *testing.T) {
	t.Parallel()
	s := newTenant(t).start(2)
	one := s.warm(1, quickQuery, time.Hour)
	wantNoMiss, wantNoFlap := s.startReaders(one), s.watchStatus()

	// Each text is an argument that only one script has.
	for script, text := range map[string]string{"mark": "binlog", "acquire": "\r\n10000\r\n", "commit": "\r\ndigest\r\n"} {
		before := len(s.ended())
		lost := s.redisLink.LoseReply(text)
		s.wantWritesFollowed(one)
		select {
		case <-lost:
		case <-time.After(promptly):
			t.Fatalf("no request to %s had %q", script, strings.TrimSpace(text))
		}
		s.until("the lock is free", func() bool { return s.lockOn(s.redis, one[0]) == "" })
		if ran := len(s.ended()) - before; ran != 1 {
			t.Errorf("with the reply to %s lost, a write cost %d queries", script, ran)
		}
	}
	wantNoMiss()
	wantNoFlap()
}

// Go reads the clock without libc, so it is Redis's clock that is shifted: the replicas are then hours off from
// the one clock that they share.
func TestReplicasClocksAreOffFromRediss(t *testing.T) {
	t.Parallel()
	host := newTenant(t)
	host.addReplicas(2)
	for _, skew := range []time.Duration{3 * time.Hour, -3 * time.Hour} {
		s := newTenantOn(t, sharedMySQL, stack.ForTest(stack.StartRedisSkewed(t.Context(), skew))(t))
		if got := time.Until(s.redis.Client.Time(t.Context()).Val()).Round(time.Minute); got != skew {
			t.Fatalf("Redis's clock is off by %s, want %s", got, skew)
		}
		s.servedBy(host)
		const each = 3
		all := s.warmBoth(each)
		wantNoMiss, wantNoFlap := s.startReaders(all), s.watchStatus()

		began, before := time.Now(), len(s.ended())
		s.until("each short-lived entry is refreshed twice", func() bool { return len(s.ended()) >= before+2*each })
		if took := time.Since(began); took < shortTTL/2 {
			t.Errorf("with Redis off by %s, two refreshes took only %s", skew, took)
		}
		s.wantWritesFollowed(all)
		wantNoMiss()
		wantNoFlap()
	}
}
