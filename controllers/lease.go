package controllers

import (
	"context"
	"crypto/rand"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	leaseDuration = 10 * time.Second
	renewDeadline = 7 * time.Second
	retryPeriod   = time.Second
	// standAside is longer than the other replicas' jittered retryPeriod.
	standAside    = 3 * time.Second
	successorPoll = retryPeriod / 4
	// passOnWithin is how long a Lease that was given up takes to go round the replicas.
	passOnWithin = 15 * time.Second
)

// lease elects the one replica that writes status. Unlike the manager's own election,
// losing it does not end the process: warming never depends on it.
type lease struct {
	lock   resourcelock.Interface
	gained func()

	mu sync.Mutex
	// term lasts while this replica has the Lease, which it got at since.
	term   context.Context //nolint:containedctx // The elector ends it.
	since  time.Time
	resign context.CancelFunc
	// offered is when it last gave the Lease up for want of a Redis.
	offered time.Time
	// caretaker is true from then until another has the Lease. Meanwhile it still writes for the backends
	// that it reaches, so that one site's Redis cannot stall the status of the others.
	caretaker bool
}

func newLeaseLock(config *rest.Config, namespace, name string) (resourcelock.Interface, error) {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
	}, nil
}

// Start stands for election again and again, until ctx ends.
func (l *lease) Start(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := l.stand(ctx); err != nil {
			return err
		}
		l.awaitSuccessor(ctx)
	}
	return nil
}

// awaitSuccessor gives the others their turn, and ends this replica's time as caretaker.
func (l *lease) awaitSuccessor(ctx context.Context) {
	turn, cancel := context.WithTimeout(ctx, standAside)
	defer cancel()
	for l.held() && wake.Sleep(turn, successorPoll) {
		if record, _, err := l.lock.Get(turn); err != nil || record.HolderIdentity != "" {
			break
		}
	}
	l.mu.Lock()
	l.caretaker = false
	l.mu.Unlock()
	<-turn.Done()
}

func (l *lease) stand(ctx context.Context) error {
	ctx, resign := context.WithCancel(ctx)
	defer resign()
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: l.lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) {
				l.mu.Lock()
				l.term, l.since, l.resign = term, time.Now(), resign
				l.mu.Unlock()
				l.gained()
			},
			OnStoppedLeading: func() {},
		},
	})
	if err == nil {
		elector.Run(ctx)
	}
	return err
}

func (l *lease) held() bool { return l.speaks(time.Time{}, false) }

// speaks reports whether this replica should write the status of a backend whose Redis it lost at the
// given time, if it did. It may be the only one to have lost it, and then it gives the Lease up instead.
func (l *lease) speaks(lostRedis time.Time, shownReady bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.term == nil || l.term.Err() != nil {
		return l.caretaker && lostRedis.IsZero()
	}
	if mayBeAlone(lostRedis, l.since, l.offered, shownReady) {
		l.offered, l.caretaker = time.Now(), true
		l.resign()
		return false
	}
	return true
}

// mayBeAlone reports whether another replica may still reach a Redis that the writer has lost.
// It is not so if the last writer has just left for the same reason, or if the Lease was offered and came back.
func mayBeAlone(lost, elected, offered time.Time, shownReady bool) bool {
	if lost.IsZero() {
		return false
	}
	return lost.After(elected) || shownReady && elected.Sub(lost) > passOnWithin && elected.Sub(offered) > passOnWithin
}
