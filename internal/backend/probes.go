package backend

import (
	"context"
	"errors"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/objectcache"
	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	probeEvery   = time.Second
	probeTimeout = 3 * time.Second
	// deniedEvery spaces logins that the server refuses. A mended Secret starts a new session, and does not wait.
	deniedEvery = 5 * time.Second
	// binlogBackWithin is how long after MySQL's return a binlog that is still away is no news.
	binlogBackWithin = 10 * time.Second
)

func (s *session) keepProbingMySQL(ctx context.Context) {
	for pause := probeEvery; wake.Sleep(ctx, pause); {
		if pause = probeEvery; errors.Is(s.probeMySQL(ctx), database.ErrAccessDenied) {
			pause = deniedEvery
		}
	}
}

// probeMySQL finds out whether this replica can do rebuilds, and tells the warmer.
// It asks a silent server twice, since a no cancels the rebuilds that are running.
func (s *session) probeMySQL(ctx context.Context) (err error) {
	for range 2 {
		attempt, cancel := context.WithTimeoutCause(ctx, probeTimeout, database.ErrNoAnswer)
		err = s.pool.Ping(attempt, s.spec.MySQL.Database)
		if cancel(); err == nil || errors.Is(err, database.ErrAccessDenied) {
			break
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.noteMySQL(err)
	return err
}

func (s *session) noteMySQL(err error) {
	s.ableMu.Lock()
	defer s.ableMu.Unlock()
	s.mu.Lock()
	before := s.mysqlErr
	if s.mysqlErr = err; before != nil && err == nil {
		s.mysqlBack = time.Now()
	}
	s.mu.Unlock()

	s.warmer.SetAble(err == nil)
	if (before == nil) == (err == nil) && errors.Is(before, database.ErrAccessDenied) == errors.Is(err, database.ErrAccessDenied) {
		return
	}
	if err != nil {
		s.log.Info("cannot use MySQL", "error", err)
	} else {
		s.log.Info("MySQL is back")
		time.AfterFunc(binlogBackWithin, func() { s.registry.healthChanged(s.site) })
	}
	s.registry.healthChanged(s.site)
}

// SiteEntry is what is known of the site's own alloptions entry, which shows whether the backend describes the site.
type SiteEntry struct {
	Key string
	// Serializer is the one that wrote the entry, or "" if it has not been seen.
	Serializer v1alpha1.Serializer
}

// probeSite keeps its last finding while the entry is absent, as it is after each flush.
func (s *session) probeSite(ctx context.Context) {
	found := SiteEntry{Key: objectcache.LayoutOf(&s.spec.WordPress, 1).Key("options", "alloptions")}
	head, err := s.store.Head(ctx, found.Key, 4)

	s.mu.Lock()
	before := s.siteEntry
	if found.Serializer = before.Serializer; err == nil && head != "" {
		found.Serializer = objectcache.SerializerOf([]byte(head))
	}
	s.siteEntry = found
	s.mu.Unlock()

	if found != before {
		s.registry.BackendChanged(s.site.name)
	}
	if found.mismatches(s.spec) != before.mismatches(s.spec) {
		s.registry.load(s)
	}
}

func (e SiteEntry) mismatches(spec *v1alpha1.CacheBackendSpec) bool {
	return e.Serializer != "" && e.Serializer != spec.WordPress.Serializer
}
