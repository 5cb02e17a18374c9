package backend

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/keepwarm/keepwarm/internal/changes"
)

// listener passes what the warmer learns on to the follower and the registry.
type listener struct{ *session }

func (l listener) Transitioned(object string) { l.registry.QueryChanged(parseName(object)) }

func (l listener) HealthChanged() { l.registry.healthChanged(l.site) }

func (l listener) Follow(id, encoded string, since time.Time) {
	if l.follower == nil || encoded == "" {
		l.Forget(id)
		return
	}
	var interest changes.Interest
	if err := json.Unmarshal([]byte(encoded), &interest); err != nil {
		interest = changes.Interest{Watches: []changes.Watch{{Table: changes.AnyTable}}}
	}
	l.follower.Follow(id, interest, since)
}

func (l listener) Forget(id string) {
	if l.follower != nil {
		l.follower.Forget(id)
	}
}

func (l listener) Written(keys []string) {
	l.mu.Lock()
	moved := len(l.stamps) > 0 && keys == nil || slices.ContainsFunc(keys, func(key string) bool { return l.stamps[key] })
	l.mu.Unlock()
	if moved {
		l.follower.StampsMoved()
	}
}

func parseName(object string) Name {
	namespace, name, _ := strings.Cut(object, "/")
	return Name{Namespace: namespace, Name: name}
}
