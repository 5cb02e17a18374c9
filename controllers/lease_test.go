package controllers

import (
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/kubernetes/typed/coordination/v1/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// elect starts the named replicas on one Lease, which the first gets.
func elect(t *testing.T, names ...string) (replicas []*lease) {
	server := &fake.FakeCoordinationV1{Fake: &clienttesting.Fake{}}
	server.AddReactor("*", "*", clienttesting.ObjectReaction(clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder())))
	for _, name := range names {
		l := &lease{gained: func() {}, lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: "system", Name: "status"}, Client: server,
			LockConfig: resourcelock.ResourceLockConfig{Identity: name},
		}}
		go func() { _ = l.Start(t.Context()) }()
		time.Sleep(retryPeriod)
		replicas = append(replicas, l)
	}
	return replicas
}

func TestOneSitesLostRedisLeavesTheOthersAWriter(t *testing.T) {
	for _, names := range [][]string{{"a"}, {"a", "b"}} {
		synctest.Test(t, func(t *testing.T) {
			replicas := elect(t, names...)
			first, last, lost := replicas[0], replicas[len(replicas)-1], time.Now()
			if !first.held() || first.speaks(lost, true) || first.speaks(lost, true) {
				t.Fatal("the writer must have the Lease, and leave that site to another")
			}
			for range 100 {
				time.Sleep(2 * standAside / 100)
				if synctest.Wait(); !first.held() && !last.held() {
					t.Fatalf("of %q, none writes status after %v", names, time.Since(lost))
				}
			}
			if !last.speaks(lost, true) || first != last && first.held() {
				t.Errorf("of %q, the last is not the one writer", names)
			}
		})
	}
}

func TestAWriterWithoutRedisOffersTheLeaseOnlyWhereAnotherMayHaveIt(t *testing.T) {
	elected := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	var never time.Time
	justBefore, longBefore := elected.Add(-3*time.Second), elected.Add(-time.Hour)
	for name, test := range map[string]struct {
		lost, offered    time.Time
		shownReady, want bool
	}{
		"it has Redis":                           {never, never, true, false},
		"it loses Redis in its term":             {elected.Add(time.Second), justBefore, true, true},
		"the last writer has just lost it too":   {justBefore, never, true, false},
		"the last writer had it all the while":   {longBefore, never, true, true},
		"so too, long after an earlier offer":    {longBefore, longBefore, true, true},
		"no other replica kept the Lease":        {longBefore, justBefore, true, false},
		"the last writer has reported it before": {longBefore, never, false, false},
	} {
		if got := mayBeAlone(test.lost, elected, test.offered, test.shownReady); got != test.want {
			t.Errorf("%s: mayBeAlone = %t", name, got)
		}
	}
}
