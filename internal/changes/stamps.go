package changes

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	stampPollPeriod = 250 * time.Millisecond
	// A save moves the stamps several times. They are read once they have been quiet, or at the latest.
	stampQuiet       = 40 * time.Millisecond
	stampLongestWait = 200 * time.Millisecond

	stampCheckpointPrefix = "stamps "
)

// stampSource marks entries when WordPress's last_changed stamps move.
type stampSource struct {
	config *Config
	report func(Status)
	wake   wake.Signal

	mu      sync.Mutex // guards the fields below
	enabled bool
	groups  map[string]*stampGroup
	groupOf map[string]*stampGroup
	stamps  map[string]*stamp
	// resumed has the digests in Config.Resume, until their keys are first read.
	resumed map[string]string
	// firstHint and lastHint are the calls of moved since the last read.
	firstHint, lastHint time.Time
	readAt              time.Time
	failingSince        time.Time
}

// stamp is a key that has been read.
type stamp struct {
	// digest stands for the value. It is "" while the key is absent.
	digest string
	// version differs after each move, and is the same on all replicas wherever that is possible.
	version string
	movedAt time.Time
	// steadySince is when it last moved, as far as is known.
	steadySince time.Time
}

func newStampSource(config *Config, report func(Status)) *stampSource {
	s := &stampSource{
		config: config, report: report, wake: wake.NewSignal(),
		groups: map[string]*stampGroup{}, groupOf: map[string]*stampGroup{}, stamps: map[string]*stamp{},
	}
	if digests, ok := strings.CutPrefix(config.Resume, stampCheckpointPrefix); ok && json.Unmarshal([]byte(digests), &s.resumed) != nil {
		s.resumed = nil
	}
	return s
}

// enable starts or stops the reading of stamps. What happened while it was stopped is unknown.
func (s *stampSource) enable(enabled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.enabled && !enabled {
		clear(s.stamps)
	}
	if !enabled {
		s.resumed = nil
	}
	if enabled && !s.enabled {
		for _, g := range s.groups {
			for id := range g.ids {
				if _, ok := g.unchecked[id]; !ok {
					g.unchecked[id] = time.Time{}
				}
			}
		}
		s.wake.Raise()
	}
	s.enabled = enabled
}

func (s *stampSource) follow(id string, r request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.groupOf[id]; g != nil {
		delete(s.groupOf, id)
		delete(g.unchecked, id)
		delete(g.ids, id)
	}
	if r.interest == nil || len(r.interest.Stamps) == 0 {
		return
	}
	keys := slices.Compact(slices.Sorted(slices.Values(r.interest.Stamps)))
	name := strings.Join(keys, "\x00")
	g := s.groups[name]
	if g == nil {
		g = &stampGroup{keys: keys, ids: map[string]bool{}, unchecked: map[string]time.Time{}}
		s.groups[name] = g
	}
	s.groupOf[id], g.ids[id], g.unchecked[id] = g, true, r.since
	if s.enabled {
		s.wake.Raise()
	}
}

func (s *stampSource) moved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.enabled {
		s.lastHint = time.Now()
		s.firstHint = earliest(s.firstHint, s.lastHint)
		s.wake.Raise()
	}
}

// checkpoint has the stamps whose moves have had all their looks.
func (s *stampSource) checkpoint() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	settled := map[string]string{}
	for key, st := range s.stamps {
		settled[key] = st.digest
	}
	for _, g := range s.groups {
		for _, key := range g.keys {
			if st := s.stamps[key]; st != nil && (len(g.unchecked) > 0 || st.movedAt.After(g.movedAt) || !g.nextLook().IsZero()) {
				delete(settled, key)
			}
		}
	}
	digests, _ := json.Marshal(settled) // strings always encode
	return stampCheckpointPrefix + string(digests)
}

func (s *stampSource) run(ctx context.Context) {
	for next := time.Now(); s.wake.Wait(ctx, next); {
		keys, hintedAt, readAt := s.toRead(time.Now())
		if keys != nil {
			s.read(ctx, keys, hintedAt)
			readAt = time.Now()
		}
		marks, lookAt := s.due(time.Now())
		for _, m := range marks {
			s.config.Notify(m.ids, m.mark)
		}
		next = earliest(readAt, lookAt)
	}
}

// toRead returns the keys if they are to be read now, and else when they will be.
func (s *stampSource) toRead(now time.Time) (keys []string, hintedAt, later time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.enabled {
		return nil, time.Time{}, time.Time{}
	}
	wanted := map[string]bool{}
	for _, key := range s.config.Stamps {
		wanted[key] = true
	}
	maps.DeleteFunc(s.groups, func(_ string, g *stampGroup) bool { return len(g.ids) == 0 })
	for _, g := range s.groups {
		for _, key := range g.keys {
			wanted[key] = true
		}
	}
	maps.DeleteFunc(s.stamps, func(key string, _ *stamp) bool { return !wanted[key] })

	due := s.readAt.Add(stampPollPeriod)
	switch {
	case !s.failingSince.IsZero():
	case !s.firstHint.IsZero():
		due = earliest(s.lastHint.Add(stampQuiet), s.firstHint.Add(stampLongestWait))
	case len(wanted) > len(s.stamps):
		due = now
	}
	if due.After(now) {
		return nil, time.Time{}, due
	}
	hintedAt, s.firstHint, s.readAt = s.firstHint, time.Time{}, now
	return slices.AppendSeq([]string{}, maps.Keys(wanted)), hintedAt, time.Time{}
}

func (s *stampSource) read(ctx context.Context, keys []string, hintedAt time.Time) {
	var values []string
	var err error
	if len(keys) > 0 {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		if values, err = s.config.ReadStamps(ctx, keys); err == nil && len(values) != len(keys) {
			err = errors.New("the reply is incomplete")
		}
	}
	status := Status{Source: v1alpha1.SourceStamps, Healthy: true, Message: "following WordPress's last_changed stamps"}
	s.mu.Lock()
	if err == nil {
		s.failingSince = time.Time{}
		s.note(keys, values, !hintedAt.IsZero(), time.Now())
	} else if s.failingSince = earliest(s.failingSince, time.Now()); time.Since(s.failingSince) > outageGrace {
		status.Healthy, status.Message = false, "the stamps cannot be read: "+err.Error()
	}
	s.mu.Unlock()
	s.report(status)
}

// note records the values read. An absent stamp counts as a value of its own.
func (s *stampSource) note(keys, values []string, hinted bool, now time.Time) {
	var absent []*stamp
	for i, key := range keys {
		digest := digestOf(values[i])
		switch st := s.stamps[key]; {
		case st == nil:
			st = &stamp{digest: digest, version: digest, steadySince: now}
			if was, ok := s.resumed[key]; ok && was == digest {
				st.steadySince = time.Time{}
			}
			delete(s.resumed, key)
			s.stamps[key], hinted = st, false
		case st.digest != digest:
			*st, hinted = stamp{digest: digest, version: digest, movedAt: now, steadySince: now}, false
		case digest == "":
			absent = append(absent, st)
		}
	}
	if hinted {
		// Redis saw a write, yet all reads the same: WordPress has made a stamp and deleted it again.
		for _, st := range absent {
			*st = stamp{version: rand.Text(), movedAt: now, steadySince: now}
		}
	}
}

func digestOf(value string) string {
	if value == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:8])
}

// due returns the marks to give now, and the time of the next.
func (s *stampSource) due(now time.Time) (marks []markFor, next time.Time) {
	schedule := stampLooks
	if s.config.Replica || s.config.Pool.MayLag() {
		schedule = replicaStampLooks
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.groups {
		if !s.enabled || slices.ContainsFunc(g.keys, func(key string) bool { return s.stamps[key] == nil }) {
			continue
		}
		if m := g.due(s.stamps, schedule, now); len(m.ids) > 0 {
			marks = append(marks, m)
		}
		next = earliest(next, g.nextLook())
	}
	return marks, next
}
