package faults

import (
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/store"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

func (s *tenant) until(what string, holds func() bool) {
	s.Helper()
	stack.Eventually(s.T, patience, func() error {
		if !holds() {
			return fmt.Errorf("waiting until %s", what)
		}
		return nil
	})
}

func (s *tenant) waitFor(these entries, conditionType, reason string) {
	s.Helper()
	for _, query := range these {
		cluster.WaitForCondition(s.T, query, conditionType, reason)
	}
}

func (s *tenant) waitForBackend(conditionType, reason string) *metav1.Condition {
	s.Helper()
	return cluster.WaitForCondition(s.T, s.backend, conditionType, reason)
}

// waitUntilStale waits until status says that the values are Ready, but kept past their TTL for the reason.
func (s *tenant) waitUntilStale(these entries, reason string) {
	s.Helper()
	for _, query := range these {
		s.until(query.Name+" is past its TTL", func() bool {
			return cluster.WaitForCondition(s.T, query, v1alpha1.ConditionStale, reason).Status == metav1.ConditionTrue
		})
		if !meta.IsStatusConditionTrue(query.Status.Conditions, v1alpha1.ConditionReady) {
			s.Errorf("%s has its value, and is not Ready: %+v", query.Name, query.Status.Conditions)
		}
	}
}

// waitUntilHealed waits until no status tells of a fault.
func (s *tenant) waitUntilHealed(these entries) {
	s.Helper()
	s.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonConnected)
	for _, query := range these {
		s.until(query.Name+" is not Stale", func() bool {
			cluster.WaitForCondition(s.T, query, v1alpha1.ConditionReady, v1alpha1.ReasonWarm)
			return meta.FindStatusCondition(query.Status.Conditions, v1alpha1.ConditionStale) == nil
		})
	}
}

// watchStatus returns a function that fails the test if any condition has turned bad meanwhile.
// A late rebuild is no such turn: at a TTL of seconds, a takeover makes one.
func (s *tenant) watchStatus() (wantNoFlap func()) {
	s.Helper()
	var watches []func()
	for _, list := range []client.ObjectList{&v1alpha1.CacheBackendList{}, &v1alpha1.CachedQueryList{}} {
		changes, err := cluster.Client.Watch(s.Context(), list, client.InNamespace(s.Namespace))
		s.Check(err)
		flaps := make(chan error, 1)
		go func() {
			var all error
			for change := range changes.ResultChan() {
				all = errors.Join(all, flapOf(change.Object))
			}
			flaps <- all
		}()
		watches = append(watches, func() {
			s.Helper()
			changes.Stop()
			if err := <-flaps; err != nil {
				s.Error(err)
			}
		})
	}
	return func() {
		s.Helper()
		for _, end := range watches {
			end()
		}
	}
}

func flapOf(object any) error {
	switch object := object.(type) {
	case *v1alpha1.CacheBackend:
		for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionFollowingChanges, v1alpha1.ConditionWatchingLosses} {
			if found := meta.FindStatusCondition(object.Status.Conditions, kind); found != nil && found.Status != metav1.ConditionTrue {
				return fmt.Errorf("the backend flapped to %+v", *found)
			}
		}
	case *v1alpha1.CachedQuery:
		status := &object.Status
		stale := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStale)
		if !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) || status.Freshness != v1alpha1.FreshnessBinlog ||
			stale != nil && stale.Reason != v1alpha1.ReasonRebuildLate {
			return fmt.Errorf("%s flapped to %s %+v", object.Name, status.Freshness, status.Conditions)
		}
	}
	return nil
}

// lease waits until the replicas have made their Lease, and returns it.
func (s *tenant) lease() coordinationv1.LeaseSpec {
	s.Helper()
	var leases coordinationv1.LeaseList
	s.until("there is a Lease", func() bool {
		s.Check(cluster.Client.List(s.Context(), &leases, client.InNamespace(s.Namespace)))
		return len(leases.Items) > 0
	})
	return leases.Items[0].Spec
}

// metric adds a metric up over the replicas, for this tenant's series that have the labels.
func (s *tenant) metric(replicas []*kube.Replica, name string, labels ...string) (sum int) {
	s.Helper()
	for _, replica := range replicas {
		metrics, err := replica.Scrape(s.Context())
		s.Check(err)
		sum += int(metrics.Sum(name, append(labels, "namespace", s.Namespace)...))
	}
	return sum
}

// waitForMembers waits until each of the replicas counts so many that reach both servers.
func (s *tenant) waitForMembers(count int, replicas ...*kube.Replica) {
	s.Helper()
	for i := range replicas {
		s.until(fmt.Sprintf("there are %d members", count), func() bool {
			time.Sleep(100 * time.Millisecond) // A scrape costs more than most looks.
			return s.metric(replicas[i:i+1], "keepwarm_backend_members") == count
		})
	}
}

// ended returns the tenant's queries that MySQL has finished or stopped.
func (s *tenant) ended() stack.Statements {
	s.Helper()
	statements := stack.Statements{}
	s.Check(statements.Collect(s.Context(), s.MySQL, s.Namespace, "%FROM counter%"))
	return statements
}

// running returns how many slow queries of the tenant are in MySQL's process list, and the age of the oldest in seconds.
func (s *tenant) running() (count, oldest int) {
	s.Helper()
	s.Check(s.MySQL.DB.QueryRowContext(s.Context(),
		"SELECT COUNT(*), COALESCE(MAX(time), 0) FROM information_schema.processlist WHERE db = ? AND info = ?", s.Namespace, slowQuery,
	).Scan(&count, &oldest))
	return count, oldest
}

func (s *tenant) waitUntilRunning(want int) {
	s.Helper()
	s.until(fmt.Sprintf("MySQL runs %d slow queries", want), func() bool { count, _ := s.running(); return count == want })
}

// lockOn returns the token in the entry's lock, or "".
func (s *tenant) lockOn(server *stack.Redis, query *v1alpha1.CachedQuery) string {
	return server.Client.Get(s.Context(), store.KeysFor("", query.Status.RedisKey).Lock).Val()
}
