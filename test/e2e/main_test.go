// Package e2e runs the operator as users do: objects through a real API server, and values read from Redis.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

const patience = 30 * time.Second

// The tests share the servers. Each has a namespace, a key prefix and replicas of its own.
var world *kube.World

func TestMain(m *testing.M) {
	_, err := kube.Binary()
	if err == nil {
		world, err = kube.Up(context.Background(), kube.Options{
			Flavor: stack.InstalledFlavor(), Site: site.Options{Scale: 0.02},
			// The server's own record of every statement and its times is the witness of what was rebuilt when.
			MySQLFlags: []string{"--slow-query-log=1", "--long-query-time=0", "--log-output=TABLE"},
		})
	}
	if err != nil {
		log.Fatal(err)
	}
	defer world.Stop()
	m.Run()
}

// tenant is a namespace with a backend, and a table of the same name with one number.
type tenant struct {
	kube.Tenant
	backend  *v1alpha1.CacheBackend
	replicas []*kube.Replica
}

// newTenant starts replicas that serve only the new namespace. edit may be nil.
func newTenant(t *testing.T, replicas int, edit func(*v1alpha1.CacheBackendSpec)) *tenant {
	s := &tenant{Tenant: kube.NewTenant(t, world.MySQL)}
	s.SQL("CREATE TABLE wordpress.%[1]s (n INT PRIMARY KEY); INSERT INTO wordpress.%[1]s VALUES (1)", s.Namespace)
	var err error
	s.backend, err = world.CreateBackend(t.Context(), s.Namespace, func(spec *v1alpha1.CacheBackendSpec) {
		if spec.WordPress.KeyPrefix = s.Namespace + ":"; edit != nil {
			edit(spec)
		}
	})
	s.Check(err)
	t.Cleanup(func() {
		s.Check(world.Client.DeleteAllOf(context.Background(), &v1alpha1.CachedQuery{}, client.InNamespace(s.Namespace)),
			client.IgnoreNotFound(world.Client.Delete(context.Background(), s.backend)))
	})
	for range replicas {
		s.addReplica("--namespace", s.Namespace)
	}
	return s
}

func withoutChanges(spec *v1alpha1.CacheBackendSpec) { spec.Changes.Source = v1alpha1.SourceNone }

func (s *tenant) addReplica(flags ...string) {
	replica := stack.ForTest(world.StartReplica(s.Context(), flags...))(s.T)
	s.Cleanup(func() { kube.CheckLogs(s.T, replica) })
	s.replicas = append(s.replicas, replica)
}

func (s *tenant) kubectl(args ...string) string {
	s.Helper()
	out, err := world.Kubectl(s.Context(), append([]string{"-n", s.Namespace}, args...)...)
	s.Check(err)
	return out
}

// manifest is a CachedQuery whose spec is a YAML flow map's content.
func manifest(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: keepwarm.dev/v1alpha1\nkind: CachedQuery\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}

func (s *tenant) apply(name, spec string) {
	s.Helper()
	s.Check(world.Apply(s.Context(), manifest(name, spec), "-n", s.Namespace))
}

// number is the spec, all but the TTL, of an entry that holds the tenant's number, read after the given seconds.
func (s *tenant) number(name string, seconds float64) string {
	return fmt.Sprintf(`key: %[2]s, group: g, sql: {shape: Value, query: "SELECT n + SLEEP(%[3]v) AS '%[1]s/%[2]s' FROM %[1]s"}`, s.Namespace, name, seconds)
}

func (s *tenant) key(name string) string {
	wordpress := &s.backend.Spec.WordPress
	return wordpress.KeyPrefix + strings.TrimSuffix(wordpress.TablePrefix, "_") + ":g:" + name
}

func (s *tenant) setNumber(n int) { s.SQL("UPDATE wordpress.%s SET n = %d", s.Namespace, n) }

func (s *tenant) value(name string) string {
	return world.Redis.Client.Get(s.Context(), s.key(name)).Val()
}

func (s *tenant) until(what string, holds func() bool) {
	s.Helper()
	stack.Eventually(s.T, patience, func() error {
		if !holds() {
			return errors.New("still waiting until " + what)
		}
		return nil
	})
}

func (s *tenant) untilValue(name, want string) {
	s.Helper()
	s.until(fmt.Sprintf("%s holds %q", name, want), func() bool { return s.value(name) == want })
}

// untilCondition waits for a query's condition, whose message must hold the phrases.
func (s *tenant) untilCondition(name, conditionType, reason string, phrases ...string) *v1alpha1.CachedQuery {
	s.Helper()
	query := &v1alpha1.CachedQuery{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}}
	s.WantPhrases(world.WaitForCondition(s.T, query, conditionType, reason).Message, phrases...)
	return query
}

func (s *tenant) untilReady(name string) *v1alpha1.CachedQuery {
	s.Helper()
	return s.untilCondition(name, v1alpha1.ConditionReady, v1alpha1.ReasonWarm)
}

// read has readers on the entries until the returned function is called, which fails the test on a miss.
func (s *tenant) read(names ...string) (wantNoMiss func()) {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = s.key(name)
	}
	stop := kube.KeepReading(s.T, world.Redis.Client, keys...)
	return func() {
		s.Helper()
		if reads := stop(); reads.Errors > 0 {
			s.Errorf("readers met %+v", reads)
		}
	}
}

// run is one execution of a number's statement, in seconds on MySQL's clock.
type run struct{ began, ended float64 }

// runs returns the statements that have ended, by entry and in order.
func (s *tenant) runs() map[string][]run {
	s.Helper()
	// MySQL logs the end of a statement as its start_time, and MariaDB does too.
	rows, err := world.MySQL.DB.QueryContext(s.Context(), `SELECT sql_text, UNIX_TIMESTAMP(start_time),
		TIME_TO_SEC(query_time) DIV 1 + MICROSECOND(query_time) / 1e6
		FROM mysql.slow_log WHERE sql_text LIKE ? AND sql_text NOT LIKE 'EXPLAIN%' AND user_host LIKE 'keepwarm%' ORDER BY start_time`, "%AS '"+s.Namespace+"/%")
	s.Check(err)
	defer rows.Close()
	runs := map[string][]run{}
	for rows.Next() {
		var text string
		var ended, took float64
		s.Check(rows.Scan(&text, &ended, &took))
		_, name, _ := strings.Cut(text, s.Namespace+"/")
		name, _, _ = strings.Cut(name, "'")
		runs[name] = append(runs[name], run{ended - took, ended})
	}
	s.Check(rows.Err())
	return runs
}

// running counts the entry's statements that are in the server now.
func (s *tenant) running(name string) (count int) {
	s.Helper()
	s.Check(world.MySQL.DB.QueryRowContext(s.Context(), "SELECT COUNT(*) FROM information_schema.processlist WHERE user = ? AND info LIKE ?",
		kube.Username, "%"+s.Namespace+"/"+name+"'%").Scan(&count))
	return count
}
