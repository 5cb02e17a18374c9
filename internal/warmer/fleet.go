package warmer

import (
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/keepwarm/keepwarm/internal/store"
)

const (
	heartbeatEvery = 500 * time.Millisecond
	memberLife     = 2 * time.Second
)

// fleet is this replica's view of who shares the work. It only saves effort: the lock gives the safety.
type fleet struct {
	self    string
	members map[string]store.Member
	// owners share the objects: the members that can reach the database or, if none can, all of them.
	owners []string
	able   int
}

// spentSince returns what the others have spent on changes since they were last heard. Call it before update.
func (f *fleet) spentSince(heard []store.Member) (spent time.Duration) {
	for _, member := range heard {
		if before, known := f.members[member.Name]; known && member.Name != f.self {
			spent += max(0, member.Spent-before.Spent)
		}
	}
	return spent
}

// update takes in a heartbeat's answer, and reports whether ownership has moved.
// A member that Redis has forgotten, as in a flush, stays until it would have lapsed.
func (f *fleet) update(now time.Time, heard []store.Member) bool {
	for _, member := range heard {
		f.members[member.Name] = member
	}
	maps.DeleteFunc(f.members, func(_ string, member store.Member) bool { return !member.Lapses.After(now) })

	all := slices.Sorted(maps.Keys(f.members))
	owners := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !f.members[name].Able })
	able := len(owners)
	if able == 0 {
		owners = all
	}
	moved := able != f.able || !slices.Equal(owners, f.owners)
	f.owners, f.able = owners, able
	return moved
}

// owns picks by rendezvous hashing, so that a member's coming or going moves only its own share.
func (f *fleet) owns(object string) bool {
	owner, best := f.self, uint64(0)
	for _, name := range f.owners {
		if score := xxhash.Sum64String(name + object); score >= best {
			owner, best = name, score
		}
	}
	return owner == f.self
}
