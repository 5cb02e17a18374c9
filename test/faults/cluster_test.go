package faults

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

// statusLease is how long the Lease of the status writer lasts.
const statusLease = 10 * time.Second

// Since the API server is shared, these replicas lose it through a proxy. The soak test kills it.
func TestAPIServerAway(t *testing.T) {
	t.Parallel()
	s := newTenant(t)
	link := s.proxyAPIServer()
	s.start(2).outlastAPIServer(statusLease+shortTTL, link.Refuse, link.Heal)
}

func TestAReplicaThatStartsWithoutTheAPIServerWaits(t *testing.T) {
	t.Parallel()
	s := newTenant(t)
	link := s.proxyAPIServer()
	replica := s.start(1).replicas[0]
	all := s.warm(1, quickQuery, time.Hour)
	s.Check(replica.Terminate())

	link.Refuse()
	earlier := len(replica.Logs())
	ready := make(chan error, 1)
	go func() { ready <- replica.Restart(t.Context()) }()
	s.until("the replica says that it waits", func() bool {
		return len(ready) > 0 || strings.Contains(replica.Logs()[earlier:], "waiting for the objects")
	})
	if _, err := kube.Get(t.Context(), "http://"+replica.HealthAddr+"/healthz"); err != nil || len(ready) > 0 {
		t.Fatalf("it must be alive and not ready: %v", err)
	}
	link.Heal()
	s.Check(<-ready)
	s.write(0)
	s.wantFresh(all, patience)
}

// proxyAPIServer has the replicas that start later reach the API server through the returned proxy.
func (s *tenant) proxyAPIServer() *stack.Proxy {
	server, err := url.Parse(cluster.Config.Host)
	s.Check(err)
	config, err := os.ReadFile(cluster.Kubeconfig)
	s.Check(err)
	link := startProxy(s.T, server.Host)
	s.kubeconfig = filepath.Join(s.TempDir(), "kubeconfig")
	s.Check(os.WriteFile(s.kubeconfig, []byte(strings.ReplaceAll(string(config), server.Host, link.Addr)), 0o600))
	return link
}

func (s *tenant) outlastAPIServer(outage time.Duration, stop, start func()) {
	all := s.warmBoth(4)
	wantNoMiss := s.startReaders(all)
	stop()
	s.keepWriting(all, outage)
	for i, replica := range s.replicas {
		for _, probe := range []string{"/healthz", "/readyz"} {
			if _, err := kube.Get(s.Context(), "http://"+replica.HealthAddr+probe); err != nil {
				s.Errorf("replica %d: %v", i, err)
			}
		}
	}

	start()
	back := time.Now()
	// client-go waits up to a minute before it watches again.
	query := s.create(quickQuery, shortTTL)
	stack.Eventually(s.T, 2*time.Minute, func() error {
		_, err := cluster.Condition(s.Context(), query, v1alpha1.ConditionReady, v1alpha1.ReasonWarm)
		return err
	})
	s.Logf("a new object was Ready %s after the API server's return", time.Since(back).Round(time.Second))
	wantNoMiss()
}

// The cluster has no controllers, so the test does what the namespace controller would, in the worst order.
func TestANamespaceIsDeleted(t *testing.T) {
	t.Parallel()
	neighbour, s := newTenant(t).start(2), newTenant(t)
	s.servedBy(neighbour)
	kept := neighbour.warmBoth(2)
	wantNoMiss := neighbour.startReaders(kept)
	s.warm(3, quickQuery, shortTTL)
	s.warm(1, slowQuery, shortTTL)
	s.write(time.Hour)
	s.waitUntilRunning(1)

	s.Check(cluster.Client.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}))
	s.deleteAll(&corev1.Secret{})
	s.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSecret)
	s.deleteAll(&v1alpha1.CacheBackend{}, &v1alpha1.CachedQuery{})
	var backends v1alpha1.CacheBackendList
	var queries v1alpha1.CachedQueryList
	s.Check(cluster.Client.List(t.Context(), &backends, client.InNamespace(s.Namespace)), cluster.Client.List(t.Context(), &queries, client.InNamespace(s.Namespace)))
	if left := len(backends.Items) + len(queries.Items); left > 0 {
		t.Errorf("%d objects would hold the namespace up", left)
	}

	s.waitUntilRunning(0)
	s.until("the values have lapsed", func() bool { return s.redis.Client.Exists(t.Context(), entries(s.queries).keys()...).Val() == 0 })
	s.until("the replicas have closed their connections", func() bool { return s.mysqlLink.Connections()+s.redisLink.Connections() == 0 })
	for _, replica := range s.replicas {
		metrics, err := kube.Get(t.Context(), "http://"+replica.MetricsAddr+"/metrics")
		if s.Check(err); strings.Contains(string(metrics), s.Namespace) {
			t.Errorf("a replica still has metrics of the namespace")
		}
	}
	neighbour.wantWritesFollowed(kept)
	wantNoMiss()
}

func TestBrokenTenantsDelayNoOther(t *testing.T) {
	t.Parallel()
	s := newTenant(t).start(2)
	all := s.warmBoth(4)
	slow, noMySQL, noRedis := newTenant(t), newTenant(t), newTenant(t)
	for _, broken := range []*tenant{slow, noMySQL, noRedis} {
		broken.servedBy(s)
		broken.warm(2*maxQueries, slowQuery, shortTTL)
	}
	wantNoMiss, wantNoFlap := s.startReaders(all), s.watchStatus()

	slow.write(time.Hour)
	noMySQL.mysqlLink.Hang()
	noRedis.redisLink.Hang()
	slow.waitUntilRunning(maxQueries)
	// Each of the others' waits lasts 3 s or more, so one that this tenant shared would show in every round.
	const rounds = 10
	var slowRounds int
	for range rounds {
		began := time.Now()
		s.wantWritesFollowed(all)
		if time.Since(began) > time.Second {
			slowRounds++
		}
		time.Sleep(time.Until(began.Add(time.Second)))
	}
	if slowRounds > 1 {
		t.Errorf("%d of %d writes took over a second to show", slowRounds, rounds)
	}
	noMySQL.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonMySQLUnavailable)
	noRedis.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonRedisUnavailable)
	wantNoFlap()

	began := time.Now()
	if s.warm(1, quickQuery, shortTTL); time.Since(began) > promptly {
		t.Errorf("a new object took %s to be Ready", time.Since(began))
	}
	wantNoMiss()

	// Nor may they hold up a shutdown until the kubelet kills the pod.
	began = time.Now()
	if s.Check(s.replicas[0].Terminate()); time.Since(began) > 20*time.Second {
		t.Errorf("a shutdown took %s", time.Since(began))
	}
}
