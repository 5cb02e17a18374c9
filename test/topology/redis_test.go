package topology

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/stack"
)

func TestStandaloneUnderTheLeastACL(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(context.Context, ...string) (*stack.Redis, error){"Redis": stack.StartRedis, "Valkey": stack.StartValkey} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := stack.ForTest(start(t.Context(), "--maxmemory-policy", "allkeys-lfu"))(t) // Only LFU needs both forms of OBJECT.
			database := redis.NewClient(&redis.Options{Addr: server.Addr, DB: 3})
			defer database.Close()

			s := newTenant(t, database)
			rules := s.aclRules(anyRedis)
			s.createBackend(func(spec *v1alpha1.CacheBackendSpec) {
				spec.Redis = v1alpha1.Redis{Addresses: addresses(server.Addr), DB: 3, Login: s.redisAccount("keepwarm", rules, server.Client)}
				spec.MySQL.Login = s.mysqlAccount(s.Namespace, toQuery, toFollowLog)
			})
			s.warmBoth("a", "b")
			s.waitForBackend(v1alpha1.ConditionWatchingLosses, v1alpha1.ReasonTracking)
			s.withoutMiss(s.short, s.wantChangesAndLossesNoticed)

			s.Check(database.Set(t.Context(), s.long[0], "9", time.Hour).Err())
			s.wantFresh(promptly)
			s.Check(database.FlushDB(t.Context()).Err())
			s.wantFresh(promptly)
			s.wantNoDenial(server.Client)
			s.wantEachGrantUsed(rules, server.Client)
		})
	}
}

func TestAnACLThatLacksACommandShowsInStatus(t *testing.T) {
	t.Parallel()
	server := stack.ForTest(stack.StartRedis(t.Context()))(t)
	s := newTenant(t, server.Client)
	s.createBackend(func(spec *v1alpha1.CacheBackendSpec) {
		spec.Redis = v1alpha1.Redis{Addresses: addresses(server.Addr), Login: s.redisAccount("keepwarm", s.aclRules(anyRedis), server.Client)}
	})
	s.warmBoth("a")
	s.Check(server.Client.ACLSetUser(t.Context(), "keepwarm", "-set").Err())
	s.write()
	var queries v1alpha1.CachedQueryList
	s.Check(world.Client.List(t.Context(), &queries, client.InNamespace(s.Namespace)))
	for i := range queries.Items {
		s.WantPhrases(world.WaitForCondition(t, &queries.Items[i], v1alpha1.ConditionStale, v1alpha1.ReasonAccessDenied).Message, "'set'")
	}
	s.Check(server.Client.ACLSetUser(t.Context(), "keepwarm", "+set").Err())
	s.wantFresh(patience)
}

func TestServersThatRefuseCommands(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		removed  []string
		watching string
	}{
		"CONFIG":               {[]string{"CONFIG"}, v1alpha1.ReasonTracking},
		"CLIENT, INFO, OBJECT": {[]string{"CONFIG", "CLIENT", "INFO", "OBJECT"}, v1alpha1.ReasonSweeping},
		"RESP3":                {[]string{"HELLO"}, v1alpha1.ReasonSweeping},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var args []string
			for _, command := range c.removed {
				args = append(args, "--rename-command", command, "")
			}
			server := stack.ForTest(stack.StartRedis(t.Context(), args...))(t)
			s := newTenant(t, server.Client)
			s.createBackend(func(spec *v1alpha1.CacheBackendSpec) { spec.Redis.Addresses = addresses(server.Addr) })
			s.warmBoth("a")
			s.waitForBackend(v1alpha1.ConditionWatchingLosses, c.watching)
			s.withoutMiss(s.short, s.wantChangesAndLossesNoticed)
		})
	}
}
