package faults

import (
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/warmer"
	"github.com/keepwarm/keepwarm/test/stack"
)

// outlastLease is long enough that one extension of a value, or one lock, would not bridge it.
const outlastLease = warmer.Lease + shortTTL

func TestMySQLDown(t *testing.T) { mysqlDown(t, outlastLease) }

func mysqlDown(t *testing.T, outage time.Duration) {
	t.Parallel()
	s := newTenantOn(t, stack.ForTest(startMySQL(t.Context()))(t), startRedis(t)).start(2)
	s.write(50 * time.Millisecond) // Long enough for queries to overlap, if they may.
	short, long := s.warm(6, slowQuery, shortTTL), s.warm(6, slowQuery, time.Hour)
	brief := s.warm(1, quickQuery, shortTTL, func(spec *v1alpha1.CachedQuerySpec) { spec.StaleIfError = "4s" })
	wantNoMiss := s.startReaders(append(short, long...))

	s.MySQL.Kill()
	died, over := time.Now(), time.After(outage)
	s.until("the value lapses after staleIfError", func() bool { return s.redis.Client.Exists(t.Context(), brief.keys()...).Val() == 0 })
	if kept := time.Since(died); kept < 4*time.Second || kept > 9*time.Second {
		t.Errorf("a value with ttl 3s and staleIfError 4s was kept for %s", kept)
	}
	s.waitFor(brief, v1alpha1.ConditionReady, v1alpha1.ReasonMySQLUnavailable)
	s.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonMySQLUnavailable)
	s.waitUntilStale(short, v1alpha1.ReasonMySQLUnavailable)
	<-over

	// The write comes while the operator cannot see it.
	s.mysqlLink.Refuse()
	s.Check(s.MySQL.Restart(t.Context()))
	s.write(50 * time.Millisecond)
	s.mysqlLink.Heal()
	healed := time.Now()
	s.wantFresh(s.queries, patience)
	s.waitUntilHealed(s.queries)
	wantNoMiss()

	// Each entry may run once for being overdue and once for the write, beside its routine refreshes.
	ran := s.ended()
	routine := (len(short) + len(brief)) * int(time.Since(healed)/(shortTTL*3/5))
	if most := 2*len(s.queries) + routine; len(ran) < len(s.queries) || len(ran) > most || ran.MostAtOnce() > maxQueries {
		t.Errorf("recovery took %d queries, %d at once; want at most %d, %d at once", len(ran), ran.MostAtOnce(), most, maxQueries)
	}
}

func TestMySQLHangs(t *testing.T) {
	t.Parallel()
	s := newTenant(t).start(2)
	short, hung := s.warm(4, quickQuery, shortTTL), s.warm(1, slowQuery, time.Hour)
	wantNoMiss := s.startReaders(s.queries)

	s.write(2 * time.Second)
	s.waitUntilRunning(1)
	s.mysqlLink.Hang()
	if s.lockOn(s.redis, hung[0]) == "" {
		t.Fatal("the rebuild ended before the hang")
	}
	over := time.After(outlastLease)
	s.until("the hung rebuild gives up its lock", func() bool { return s.lockOn(s.redis, hung[0]) == "" })
	s.WantPhrases(s.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonMySQLUnavailable).Message, "does not answer")
	s.waitUntilStale(short, v1alpha1.ReasonMySQLUnavailable)
	s.write(0)
	<-over

	s.mysqlLink.Heal()
	s.wantFresh(s.queries, patience)
	s.waitUntilHealed(s.queries)
	wantNoMiss()
}

func TestMySQLDropsTheConnectionInMidResult(t *testing.T) {
	t.Parallel()
	s := newTenant(t).start(2)
	const rows, width = 200, 1000
	s.SQL("CREATE TABLE %[1]s.wide (PRIMARY KEY (id)) WITH RECURSIVE ids (id) AS (SELECT 1 UNION SELECT id + 1 FROM ids WHERE id < %d) SELECT id FROM ids",
		s.Namespace, rows)
	list := s.warm(1, "SELECT REPEAT(n, 1000) FROM counter JOIN wide", shortTTL, func(spec *v1alpha1.CachedQuerySpec) { spec.SQL.Shape = v1alpha1.ShapeColumn })
	wantNoMiss := s.startReaders(list)
	rowsOf := func(digit string) int {
		return strings.Count(s.redis.Client.Get(t.Context(), list.keys()[0]).Val(), strings.Repeat(digit, width))
	}

	dropped := s.mysqlLink.DropAfter(rows * width / 2)
	s.write(0)
	for drops := 0; drops < 3; {
		select {
		case <-dropped:
			drops++
			dropped = s.mysqlLink.DropAfter(rows * width / 2)
		case <-time.After(10 * time.Millisecond):
		}
		if got := rowsOf("0"); got != rows {
			t.Fatalf("after %d broken results the value has %d of its %d rows", drops, got, rows)
		}
	}
	s.waitUntilStale(list, v1alpha1.ReasonQueryFailed)

	s.mysqlLink.Heal()
	s.until("the new value is whole", func() bool { return rowsOf("1") == rows })
	s.waitUntilHealed(list)
	wantNoMiss()
}

func TestAQueryEndsAtItsTimeoutEvenIfItsReplicaIsKilled(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	s := newTenant(t).start(1)
	slow := s.warm(1, slowQuery, shortTTL, func(spec *v1alpha1.CachedQuerySpec) { spec.Timeout = v1alpha1.Duration(timeout.String()) })
	wantNoMiss := s.startReaders(slow)
	wantStopped := func() {
		t.Helper()
		s.until("the query is gone", func() bool {
			count, oldest := s.running()
			if oldest > int(timeout.Seconds())+1 {
				t.Fatalf("a query with a timeout of %s has run for %d s", timeout, oldest)
			}
			return count == 0
		})
	}

	s.write(time.Hour)
	s.waitUntilRunning(1)
	wantStopped()
	s.waitUntilStale(slow, v1alpha1.ReasonQueryTimedOut)

	// The second replica stands by, paused, so that the next try is surely the first's.
	s.addReplicas(1)
	s.waitForMembers(2, s.replicas...)
	s.waitUntilRunning(0)
	resume := s.pause(s.replicas[1])
	s.waitUntilRunning(1)
	s.replicas[0].Kill()
	resume()
	orphan := s.lockOn(s.redis, slow[0])
	wantStopped()
	if got := s.redis.Client.Get(t.Context(), slow.keys()[0]).Val(); orphan == "" || got != "0" {
		t.Errorf("the dead replica left the lock %q and the value %q, want a lock and the last good value", orphan, got)
	}

	s.write(0)
	s.wantFresh(slow, warmer.Lease+promptly)
	wantNoMiss()
}
