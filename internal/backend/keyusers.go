package backend

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/keepwarm/keepwarm/internal/store"
)

// keyUsers finds the one kind of key conflict that claims in Redis cannot. A claim is kept under its
// backend's keyPrefix, so two backends whose prefixes differ, yet spell the same key, never see each other's.
type keyUsers map[keyPlace][]keyUser

type keyPlace struct{ keyspace, key string }

type keyUser struct {
	session *session
	name    Name
	born    time.Time
}

func (s *session) placeOf(key string) keyPlace { return keyPlace{s.keyspace, key} }

// keyspaceOf is equal for backends that give the same Redis database in the same words.
func keyspaceOf(redis *store.Options) string {
	return fmt.Sprint(slices.Sorted(slices.Values(redis.Addresses)), redis.MasterName, redis.DB)
}

// useKey records that user has moved from one key to another, either of which may be "".
// It returns the older object, under another prefix, that has the new key.
func (r *Registry) useKey(user keyUser, from, to string) (rival Name, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from != to {
		r.keyUsers.change(user.session.placeOf(from), func(users []keyUser) []keyUser {
			return slices.DeleteFunc(users, func(other keyUser) bool { return other.session == user.session && other.name == user.name })
		})
		r.keyUsers.change(user.session.placeOf(to), func(users []keyUser) []keyUser { return append(users, user) })
	}
	users := r.keyUsers[user.session.placeOf(to)]
	if len(users) < 2 {
		return Name{}, false
	}
	oldest := slices.MinFunc(users, func(a, b keyUser) int {
		return cmp.Or(a.born.Compare(b.born), cmp.Compare(a.name.String(), b.name.String()))
	})
	return oldest.name, oldest.name != user.name && oldest.session.settings.redis.Prefix != user.session.settings.redis.Prefix
}

// releaseKeys forgets all the keys of a session that has ended.
func (r *Registry) releaseKeys(ended *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isEnded := func(user keyUser) bool { return user.session == ended }
	for _, place := range slices.Collect(maps.Keys(r.keyUsers)) {
		if slices.ContainsFunc(r.keyUsers[place], isEnded) {
			r.keyUsers.change(place, func(users []keyUser) []keyUser { return slices.DeleteFunc(users, isEnded) })
		}
	}
}

// change edits the users of a key, and has those who stay think again.
func (k keyUsers) change(place keyPlace, edit func([]keyUser) []keyUser) {
	if place.key == "" {
		return
	}
	before := len(k[place])
	if k[place] = edit(k[place]); len(k[place]) == 0 {
		delete(k, place)
	}
	for _, user := range k[place][:min(before, len(k[place]))] {
		user.session.toPlan.Add(user.name)
	}
}
