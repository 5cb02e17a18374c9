package backend

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/objectcache"
	"github.com/keepwarm/keepwarm/internal/store"
	"github.com/keepwarm/keepwarm/internal/warmer"
)

const (
	connectEvery = 500 * time.Millisecond
	// startWithin bounds each wait of a starting session for something that only saves work.
	startWithin = 2 * time.Second
	startPoll   = 5 * time.Millisecond
	// checkpointEvery is also how long a new session has to learn of its queries before it vouches for them.
	checkpointEvery = 3 * time.Second
)

// session serves one backend with one set of settings.
type session struct {
	registry *Registry
	site     *site
	settings *Settings
	spec     *v1alpha1.CacheBackendSpec
	fleet    string
	keyspace string
	log      logr.Logger
	ctx      context.Context //nolint:containedctx // end may come before run.
	cancel   context.CancelFunc

	store  *store.Store
	warmer *warmer.Warmer
	index  *objectcache.Index
	// pool and follower are nil if the settings have a problem. They are set before the warmer runs.
	pool     *sharedPool
	follower *changes.Follower
	// toPlan holds the queries whose jobs must be worked out again.
	toPlan workqueue.TypedDelayingInterface[Name]
	// zones, by blog, is the planner's own.
	zones map[int64]zone
	// charsetKnown is set once a rebuild has found the backend's character set to fit the site.
	charsetKnown atomic.Bool

	mu         sync.Mutex // guards what follows
	connectErr error
	mysqlErr   error
	mysqlBack  time.Time
	siteEntry  SiteEntry
	plans      map[Name]planned
	stamps     map[string]bool
	// ableMu orders the verdicts of probes that overlap.
	ableMu sync.Mutex
}

func newSession(r *Registry, at *site, settings *Settings) *session {
	spec := &settings.backend.Spec
	s := &session{
		registry: r, site: at, settings: settings, spec: spec, keyspace: keyspaceOf(settings.redis),
		fleet: string(settings.backend.UID) + r.scope, log: r.log.WithValues("backend", at.name.String()),
		store: store.Open(*settings.redis), toPlan: workqueue.NewTypedDelayingQueue[Name](),
		zones: map[int64]zone{}, plans: map[Name]planned{}, stamps: map[string]bool{},
	}
	s.ctx, s.cancel = context.WithCancel(r.ctx)
	s.index = objectcache.NewIndex(s.store, &spec.WordPress)
	s.warmer = warmer.New(warmer.Config{
		Store: s.store, Fleet: s.fleet, Listener: listener{s}, Meter: meter{r, at}, Log: s.log,
		Workers: int(spec.MySQL.MaxConcurrentQueries), Budget: float64(spec.Changes.BudgetPercent) / 100,
	})
	return s
}

// end stops the session, which may be nil, without waiting.
func (s *session) end() {
	if s != nil {
		s.cancel()
	}
}

func (s *session) run() {
	ctx := s.ctx
	defer s.store.Close()
	defer s.registry.releaseKeys(s)
	context.AfterFunc(ctx, s.toPlan.ShutDown)

	resume, err := s.connect(ctx)
	if err != nil {
		return
	}
	if s.settings.problem == nil {
		release, err := s.openMySQL(resume)
		if err != nil {
			s.noteMySQL(err)
		} else {
			defer release()
		}
	}

	var running sync.WaitGroup
	defer running.Wait()
	// The warmer outlasts the planner, so that it gives up the keys of queries that went with the backend.
	warming, stopWarming := context.WithCancel(context.WithoutCancel(ctx))
	running.Go(func() { s.warmer.Run(warming) })
	await(ctx, func() bool { return s.warmer.Health().Joined })
	s.registry.load(s)
	running.Go(func() {
		defer stopWarming()
		s.runPlanner(ctx)
	})
	running.Go(func() { s.index.Run(ctx, s.log) })

	if s.follower != nil {
		running.Go(func() { s.follower.Run(ctx) })
		running.Go(func() { s.keepCheckpoint(ctx) })
		running.Go(func() { wait.UntilWithContext(ctx, s.probeSite, probeEvery) })
		// A rebuild that began before changes are followed would have to be done again.
		await(ctx, func() bool { return s.follower.Status().Source != "" })
		_ = s.probeMySQL(ctx)
		running.Go(func() { s.keepProbingMySQL(ctx) })
	}
	await(ctx, func() bool { return s.toPlan.Len() == 0 })
	s.registry.promote(s)
}

func await(ctx context.Context, done func() bool) {
	_ = wait.PollUntilContextTimeout(ctx, startPoll, startWithin, true, func(context.Context) (bool, error) { return done(), nil })
}

// connect waits until Redis answers, and returns the checkpoint from which to follow changes.
func (s *session) connect(ctx context.Context) (resume string, err error) {
	err = wait.PollUntilContextCancel(ctx, connectEvery, true, func(ctx context.Context) (bool, error) {
		var failure error
		resume, failure = s.store.Checkpoint(ctx, s.fleet)
		if store.IsHangUp(failure) && s.settings.redis.TLS == nil {
			failure = fmt.Errorf("the server closed the connection (%w): if it takes only TLS, set redis.tls", failure)
		}
		s.mu.Lock()
		news := s.connectErr == nil || store.IsDenied(s.connectErr) != store.IsDenied(failure)
		s.connectErr = failure
		s.mu.Unlock()
		if failure != nil && news && ctx.Err() == nil {
			s.log.Info("cannot use Redis", "error", failure)
			s.registry.healthChanged(s.site)
		}
		return failure == nil, nil
	})
	if err == nil {
		s.probeSite(ctx)
	}
	return resume, err
}

func (s *session) openMySQL(resume string) (release func(), err error) {
	pools := &s.registry.pools
	pool, releasePool, err := pools.acquire(s.settings.mysql)
	if err != nil {
		return nil, err
	}
	writer, releaseWriter, err := pools.acquire(s.settings.writer)
	if err != nil {
		releasePool()
		return nil, err
	}
	layout := objectcache.LayoutOf(&s.spec.WordPress, 1)
	follower := changes.NewFollower(changes.Config{
		Source: s.spec.Changes.Source, Database: s.spec.MySQL.Database, Resume: resume, Log: s.log,
		Pool: pool.Pool, Streams: &pools.streams, Binlog: writer.server, Replica: s.spec.Changes.Writer != nil,
		Stamps:     []string{layout.Key("posts", "last_changed"), layout.Key("terms", "last_changed")},
		ReadStamps: s.readStamps,
		Notify:     func(ids []string, mark changes.Mark) { s.warmer.Mark(ids, mark.Log, mark.Seq, mark.At) },
		OnStatus:   listener{s}.HealthChanged,
	})
	s.mu.Lock()
	s.pool, s.follower = pool, follower
	s.mu.Unlock()
	return func() { releasePool(); releaseWriter() }, nil
}

// readStamps also has Redis report writes to the stamps, from the first time that they are needed.
func (s *session) readStamps(ctx context.Context, keys []string) ([]string, error) {
	s.mu.Lock()
	for _, key := range keys {
		if !s.stamps[key] {
			s.stamps[key] = true
			s.warmer.Watch(key)
		}
	}
	s.mu.Unlock()
	return s.store.Read(ctx, keys...)
}

// keepCheckpoint lets a replica that starts later resume from here, rather than rebuild everything.
func (s *session) keepCheckpoint(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, checkpointEvery, false, func(ctx context.Context) (bool, error) {
		if checkpoint := s.follower.Checkpoint(); checkpoint != "" && s.toPlan.Len() == 0 && s.warmer.Settled() {
			if err := s.store.SaveCheckpoint(ctx, s.fleet, checkpoint); err != nil {
				s.log.V(1).Info("could not save the checkpoint", "error", err)
			}
		}
		return false, nil
	})
}
