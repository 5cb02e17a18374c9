package topology

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/stack"
)

// A naive lock:{KEY} would fall into another slot than these keys.
var bracedNames = []string{"{a}x", "{}", "}{", "a}b", "{{b}}", "x{c}{d}", "{open", "plain"}

type clusterTenant struct {
	*tenant
	*stack.RedisCluster
}

func onCluster(t *testing.T, args ...string) clusterTenant {
	servers := stack.ForTest(stack.StartRedisCluster(t.Context(), args...))(t)
	s := clusterTenant{newTenant(t, servers.Client), servers}
	s.createBackend(func(spec *v1alpha1.CacheBackendSpec) {
		spec.Redis = v1alpha1.Redis{
			Mode: v1alpha1.RedisCluster, Addresses: addresses(s.Addrs[:2]...),
			Login: s.redisAccount("keepwarm", s.aclRules(anyRedis, forCluster), clientsOf(s.Nodes)...),
		}
	})
	return s
}

// holderOf returns the position among Nodes of the primary that has the key.
func (s clusterTenant) holderOf(key string) int {
	s.Helper()
	var answers []*redis.IntCmd
	for at, node := range s.Nodes {
		if answers = append(answers, node.Client.Exists(s.Context(), key)); answers[at].Val() == 1 {
			return at
		}
	}
	s.Fatalf("no node has the key: %v", answers)
	return -1
}

// waitForOneEpoch lets every node hear of the last move. A node that imports a slot before then takes
// too low an epoch, and may lose the slot, with its keys, to the old owner's gossip.
func (s clusterTenant) waitForOneEpoch() {
	s.Helper()
	stack.Eventually(s.T, patience, func() error {
		var epochs []string
		for _, node := range s.Nodes {
			_, rest, _ := strings.Cut(node.Client.ClusterInfo(s.Context()).Val(), "cluster_current_epoch:")
			epoch, _, _ := strings.Cut(rest, "\r\n")
			epochs = append(epochs, epoch)
		}
		if len(slices.Compact(slices.Clone(epochs))) > 1 {
			return fmt.Errorf("the nodes are at the epochs %q", epochs)
		}
		return nil
	})
}

// moveSlot migrates the key's slot to the next node, one key at a time, in the steps of redis-cli --cluster reshard.
func (s clusterTenant) moveSlot(key string) {
	s.Helper()
	s.waitForOneEpoch()
	ctx, at := s.Context(), s.holderOf(key)
	from, to := s.Nodes[at].Client, s.Nodes[(at+1)%len(s.Nodes)].Client
	slot, target := from.ClusterKeySlot(ctx, key).Val(), to.ClusterMyID(ctx).Val()
	s.Check(to.Do(ctx, "CLUSTER", "SETSLOT", slot, "IMPORTING", from.ClusterMyID(ctx).Val()).Err())
	s.Check(from.Do(ctx, "CLUSTER", "SETSLOT", slot, "MIGRATING", target).Err())
	for {
		left, err := from.ClusterGetKeysInSlot(ctx, int(slot), 1).Result()
		if s.Check(err); len(left) == 0 {
			break
		}
		s.Check(from.Do(ctx, "MIGRATE", "127.0.0.1", stack.Port(to.Options().Addr), left[0], 0, patience.Milliseconds()).Err())
	}
	for _, node := range append([]*redis.Client{to, from}, clientsOf(s.Nodes)...) {
		s.Check(node.Do(ctx, "CLUSTER", "SETSLOT", slot, "NODE", target).Err())
	}
}

func TestClusterWithBracesAndResharding(t *testing.T) {
	t.Parallel()
	s := onCluster(t)
	s.warmBoth(slices.Concat(bracedNames, []string{"{b}", "{c}"})...)
	primaries := map[int]bool{}
	for _, key := range s.long {
		primaries[s.holderOf(key)] = true
	}
	if len(primaries) != len(s.Nodes) {
		t.Fatalf("the keys are on the primaries %v only", primaries)
	}
	s.waitForBackend(v1alpha1.ConditionWatchingLosses, v1alpha1.ReasonTracking)
	s.withoutMiss(s.short, s.wantChangesAndLossesNoticed)

	all := slices.Concat(s.short, s.long)
	s.withoutMiss(all, func() {
		for _, key := range all {
			s.write()
			s.moveSlot(key)
		}
		s.wantFresh(promptly)
	})
	s.wantChangesAndLossesNoticed()
	s.wantNoDenial(clientsOf(s.Nodes)...)
	s.wantEachGrantUsed(s.aclRules(forCluster), clientsOf(s.Nodes)...)
}
