package e2e

import (
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/site"
)

func TestDatedEntriesGoOnWhenMidnightMovesEarlier(t *testing.T) {
	t.Parallel()
	s := newTenant(t, 0, func(spec *v1alpha1.CacheBackendSpec) { spec.WordPress.TablePrefix = "dated_" })
	s.Check(site.Load(t.Context(), world.MySQL.DB, site.Options{Prefix: "dated_", Scale: 0.001}))
	setLocalHour := func(hour int) {
		s.SQL("REPLACE INTO wordpress.dated_options (option_name, option_value) VALUES ('timezone_string', ''), ('gmt_offset', '%d')", hour-time.Now().UTC().Hour())
	}
	setLocalHour(11)
	s.addReplica("--namespace", s.Namespace)
	s.apply("k", `phpArgs: "['date_query' => [['before' => current_time('Y-m-d')]]]", key: k, group: g, ttl: 1h`)
	key := s.untilReady("k").Status.RedisKey

	setLocalHour(12)
	s.Check(s.replicas[0].Restart(t.Context())) // A running replica would take a minute to read the zone again.
	s.Check(world.Redis.Client.Del(t.Context(), key).Err())
	s.until("the entry is back", func() bool { return world.Redis.Client.Exists(t.Context(), key).Val() == 1 })
}
