package topology

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/stack"
)

func TestTLSIsVerifiedAndTakesAClientCertificate(t *testing.T) {
	t.Parallel()
	server := stack.ForTest(stack.StartRedisTLS(t.Context(), certificates, "--tls-auth-clients", "yes"))(t)
	s := newTenant(t, server.Client)
	s.Check(world.Client.Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "roots"}, Data: map[string]string{"bundle.pem": string(certificates.CAPEM)},
	}))
	identity := s.secret("identity", "ca.crt", string(certificates.CAPEM), "tls.crt", string(certificates.CertPEM), "tls.key", string(certificates.KeyPEM)).LocalReference
	fromSecret := &v1alpha1.CAReference{LocalReference: identity}
	fromConfigMap := &v1alpha1.CAReference{LocalReference: v1alpha1.LocalReference{Name: "roots"}, Kind: "ConfigMap", Key: "bundle.pem"}
	s.createBackend(func(spec *v1alpha1.CacheBackendSpec) {
		spec.MySQL.Login = s.mysqlAccount(s.Namespace, toQuery, toFollowLog)
		s.SQL("ALTER USER '%s'@'%%' REQUIRE X509", s.Namespace)
		spec.Redis.Addresses = addresses(server.TLSAddr)
	})

	forMySQL, forRedis := &v1alpha1.TLS{CARef: fromSecret, ClientCertRef: &identity}, &v1alpha1.TLS{CARef: fromConfigMap, ClientCertRef: &identity}
	for _, c := range []struct {
		mysql, redis   *v1alpha1.TLS
		reason, phrase string
	}{
		{&v1alpha1.TLS{ClientCertRef: &identity}, forRedis, v1alpha1.ReasonMySQLUnavailable, "unknown authority"},
		{forMySQL, &v1alpha1.TLS{ClientCertRef: &identity}, v1alpha1.ReasonRedisUnavailable, "unknown authority"},
		{&v1alpha1.TLS{CARef: fromSecret, ClientCertRef: &identity, ServerName: "db.example"}, forRedis, v1alpha1.ReasonMySQLUnavailable, "db.example"},
		{forMySQL, &v1alpha1.TLS{CARef: fromConfigMap, ClientCertRef: &identity, ServerName: "cache.example"}, v1alpha1.ReasonRedisUnavailable, "cache.example"},
		{&v1alpha1.TLS{CARef: fromSecret}, forRedis, v1alpha1.ReasonAccessDenied, "MySQL"},
		{forMySQL, nil, v1alpha1.ReasonRedisUnavailable, "set redis.tls"},
		{forMySQL, forRedis, v1alpha1.ReasonConnected, ""},
	} {
		s.editBackend(func(spec *v1alpha1.CacheBackendSpec) { spec.MySQL.TLS, spec.Redis.TLS = c.mysql, c.redis })
		s.WantPhrases(s.waitForBackend(v1alpha1.ConditionReady, c.reason).Message, c.phrase)
	}

	// The binlog and the watch for losses have connections of their own.
	s.warmBoth("a")
	s.waitForBackend(v1alpha1.ConditionFollowingChanges, string(v1alpha1.SourceBinlog))
	s.waitForBackend(v1alpha1.ConditionWatchingLosses, v1alpha1.ReasonTracking)
	s.withoutMiss(s.short, s.wantChangesAndLossesNoticed)
}

// sessionsOf returns the IDs of the user's connections to MySQL that run such a command.
func (s *tenant) sessionsOf(user, commandLike string) []string {
	s.Helper()
	var ids string
	s.Check(world.MySQL.DB.QueryRowContext(s.Context(),
		"SELECT COALESCE(GROUP_CONCAT(id SEPARATOR ' '), '') FROM information_schema.processlist WHERE user = ? AND command LIKE ?", user, commandLike).Scan(&ids))
	return strings.Fields(ids)
}

func TestRotatedSecretsCauseNoMiss(t *testing.T) {
	t.Parallel()
	server := stack.ForTest(stack.StartRedis(t.Context()))(t)
	s := newTenant(t, server.Client)
	s.createBackend(func(spec *v1alpha1.CacheBackendSpec) {
		spec.MySQL.Login = s.mysqlAccount(s.Namespace, toQuery, toFollowLog)
		spec.Redis = v1alpha1.Redis{Addresses: addresses(server.Addr), Login: s.redisAccount("before", s.aclRules(anyRedis), server.Client)}
	})
	s.warmBoth("a", "b")

	s.withoutMiss(s.short, func() {
		// Redis's accounts overlap, and the operator lets go of the old one by itself.
		s.redisAccount("after", s.aclRules(anyRedis), server.Client)
		stack.Eventually(t, promptly, func() error {
			if clients := server.Client.ClientList(t.Context()).Val(); strings.Contains(clients, "user=before") {
				return fmt.Errorf("Redis has the clients\n%s", clients)
			}
			return nil
		})
		s.Check(server.Client.ACLDelUser(t.Context(), "before").Err())
		s.wantChangesAndLossesNoticed()

		// MySQL's password changes before the Secret does, and a write falls between the two.
		s.SQL("ALTER USER '%s'@'%%' IDENTIFIED BY 'rotated'", s.Namespace)
		for _, id := range s.sessionsOf(s.Namespace, "%") {
			_, _ = world.MySQL.DB.ExecContext(t.Context(), "KILL "+id) // It may have ended by itself.
		}
		s.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonAccessDenied)
		s.write()
		s.secret(s.Namespace, "username", s.Namespace, "password", "rotated")
		s.wantFresh(promptly)
	})
	s.waitForBackend(v1alpha1.ConditionReady, v1alpha1.ReasonConnected)
	s.withoutMiss(s.short, s.wantChangesAndLossesNoticed)
}
