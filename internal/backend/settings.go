package backend

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/store"
)

// Settings are a CacheBackend with all that it refers to read.
type Settings struct {
	backend *v1alpha1.CacheBackend
	// problem, if any, rules out MySQL. Values are still kept alive if redis is known.
	problem       *Problem
	redis         *store.Options
	mysql, writer mysqlServer
	// digest covers what the backend refers to.
	digest string
}

// Resolve reads the backend's Secrets and certificates. A fault in them is part of the Settings,
// and an error only means that the API server could not be asked. The backend must not change afterwards.
func Resolve(ctx context.Context, reader client.Reader, backend *v1alpha1.CacheBackend) (*Settings, error) {
	settings := &Settings{backend: backend}
	var err error
	if settings.problem, err = asProblem(settings.resolve(ctx, reader)); settings.problem != nil {
		settings.digest += settings.problem.Message
	}
	return settings, err
}

func (s *Settings) resolve(ctx context.Context, reader client.Reader) (err error) {
	spec, namespace := &s.backend.Spec, s.backend.Namespace
	from := newCredentials(reader, namespace)
	if s.redis, err = resolveRedis(ctx, from, spec); err != nil {
		return err
	}
	s.digest = from.digest()
	if s.mysql, err = resolveMySQL(ctx, reader, namespace, spec.MySQL.MySQLServer, spec.MySQL.Charset); err != nil {
		return err
	}
	if s.writer = s.mysql; spec.Changes.Writer != nil {
		s.writer, err = resolveMySQL(ctx, reader, namespace, *spec.Changes.Writer, "")
	}
	s.digest += s.mysql.digest + s.writer.digest
	return err
}

func resolveRedis(ctx context.Context, from *credentials, backend *v1alpha1.CacheBackendSpec) (_ *store.Options, err error) {
	spec := &backend.Redis
	options := &store.Options{
		MasterName: spec.MasterName, Cluster: spec.Mode == v1alpha1.RedisCluster, DB: int(spec.DB),
		Prefix: backend.WordPress.KeyPrefix,
	}
	for _, address := range spec.Addresses {
		options.Addresses = append(options.Addresses, string(address))
	}
	if options.Login.Username, options.Login.Password, err = from.login(ctx, spec.Username, spec.SecretRef); err != nil {
		return nil, err
	}
	if options.SentinelLogin.Username, options.SentinelLogin.Password, err = from.login(ctx, "", spec.SentinelSecretRef); err != nil {
		return nil, err
	}
	if options.TLS, err = from.tls(ctx, spec.TLS); err != nil {
		return nil, err
	}
	return options, nil
}

func (s *Settings) same(other *Settings) bool {
	return other != nil && s.backend.UID == other.backend.UID && s.backend.Generation == other.backend.Generation && s.digest == other.digest
}

// keepOnly returns settings that keep the values in s's Redis alive, and query nothing.
func (s *Settings) keepOnly(problem *Problem) *Settings {
	return &Settings{backend: s.backend, redis: s.redis, problem: problem, digest: problem.Message}
}
