package changes

import (
	"maps"
	"time"
)

var (
	// stampLooks are the times after a move at which entries are marked again: a stamp moves before COMMIT.
	stampLooks = []time.Duration{time.Second, 10 * time.Second}
	// replicaStampLooks are for a read replica, whose lag the stamps cannot show. Each is about three times the last.
	replicaStampLooks = []time.Duration{
		time.Second, 10 * time.Second, 30 * time.Second, 90 * time.Second, 5 * time.Minute, 15 * time.Minute, 45 * time.Minute,
	}
)

// stampGroup is the entries that depend on one set of stamps.
type stampGroup struct {
	keys []string
	ids  map[string]bool
	// unchecked has the new entries, with the times at which their builds began.
	unchecked map[string]time.Time
	movedAt   time.Time
	// schedule has the times after movedAt of the later looks.
	schedule []time.Duration
	// looks counts the marks given since movedAt, the last of which was due at lookedAt.
	looks    int
	lookedAt time.Time
}

type markFor struct {
	ids  []string
	mark Mark
}

func (g *stampGroup) due(stamps map[string]*stamp, schedule []time.Duration, now time.Time) markFor {
	log, steadySince := "stamps", time.Time{}
	for _, key := range g.keys {
		st := stamps[key]
		log += "/" + st.version
		if st.steadySince.After(steadySince) {
			steadySince = st.steadySince
		}
		if st.movedAt.After(g.movedAt) {
			g.movedAt, g.schedule, g.looks = st.movedAt, schedule, 0
		}
	}
	candidates := maps.Keys(g.unchecked)
	for at := g.nextLook(); !at.IsZero() && !at.After(now); at = g.nextLook() {
		g.looks, g.lookedAt, candidates = g.looks+1, at, maps.Keys(g.ids)
	}
	var ids []string
	for id := range candidates {
		if began := g.unchecked[id]; began.Before(steadySince) || began.Before(g.lookedAt) {
			ids = append(ids, id)
		}
	}
	clear(g.unchecked)
	return markFor{ids, Mark{Log: log, Seq: uint64(max(1, g.looks)), At: steadySince}}
}

// nextLook is zero if none is owed.
func (g *stampGroup) nextLook() time.Time {
	switch {
	case g.movedAt.IsZero() || g.looks > len(g.schedule):
		return time.Time{}
	case g.looks == 0:
		return g.movedAt
	}
	return g.movedAt.Add(g.schedule[g.looks-1])
}
