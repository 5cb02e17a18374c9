// Package store keeps entries in Redis: the lock, the fenced write, each entry's state,
// the replicas' membership, and the watch for lost keys. All its times are on Redis's clock.
package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	dialTimeout = 2 * time.Second
	ioTimeout   = 3 * time.Second
)

// Login is a Redis account. The zero value is the default user with no password.
type Login struct {
	Username, Password string
}

// Options say how to reach a Redis.
type Options struct {
	Addresses []string
	// MasterName, if set, makes Addresses the sentinels'.
	MasterName    string
	Cluster       bool
	DB            int
	Login         Login
	SentinelLogin Login
	TLS           *tls.Config
	// Prefix starts the operator's own keys.
	Prefix string
}

// Store is a connection to one Redis, of any topology.
type Store struct {
	client redis.UniversalClient
	prefix string
	// primary, under Sentinel, is where the client last connected.
	primary lastDialled
	// shards holds a *shard for the address of each primary of a cluster.
	shards sync.Map
}

// Open returns a Store, which connects on first use.
func Open(options Options) *Store {
	s := &Store{prefix: options.Prefix, client: redis.NewUniversalClient(&redis.UniversalOptions{
		Addrs:            options.Addresses,
		MasterName:       options.MasterName,
		IsClusterMode:    options.Cluster,
		DB:               options.DB,
		Username:         options.Login.Username,
		Password:         options.Login.Password,
		SentinelUsername: options.SentinelLogin.Username,
		SentinelPassword: options.SentinelLogin.Password,
		TLSConfig:        options.TLS,

		// Every script is safe to run twice, so a lost reply is simply retried. Callers retry too:
		// short waits here keep one dead node from holding up a batch that is mostly for others.
		MaxRetries:            2,
		MinRetryBackoff:       5 * time.Millisecond,
		MaxRetryBackoff:       20 * time.Millisecond,
		DialerRetries:         1,
		DialTimeout:           dialTimeout,
		ReadTimeout:           ioTimeout,
		ContextTimeoutEnabled: true,

		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})}
	if options.MasterName != "" {
		s.client.AddHook(&s.primary)
	}
	return s
}

// Close ends the connections.
func (s *Store) Close() error { return s.client.Close() }

// Keys returns the keys of the entry whose value is under key.
func (s *Store) Keys(key string) Keys { return KeysFor(s.prefix, key) }

// Read returns the strings under keys, with "" for each that is absent or of another type.
func (s *Store) Read(ctx context.Context, keys ...string) ([]string, error) {
	return s.strings(ctx, keys, func(pipe redis.Pipeliner, key string) *redis.StringCmd { return pipe.Get(ctx, key) })
}

// Find is Read for one key, and tells one that is absent from one that is empty or of another type.
func (s *Store) Find(ctx context.Context, key string) (value string, exists bool, err error) {
	reply := s.client.Get(ctx, key)
	return reply.Val(), !errors.Is(reply.Err(), redis.Nil), readError(key, reply)
}

// readError is nil for a key that is absent or of another type.
func readError(key string, reply *redis.StringCmd) error {
	switch err := reply.Err(); {
	case errors.Is(err, redis.Nil), redis.HasErrorPrefix(err, "WRONGTYPE"):
		return nil
	case IsRefusal(err):
		return fmt.Errorf("reading %q: %w", key, err)
	default:
		return err
	}
}

// Write sets key with no lock or fence, for a value that is only a hint.
func (s *Store) Write(ctx context.Context, key string, value []byte, ttl time.Duration) error {
	return s.client.Set(ctx, key, value, ttl).Err()
}

// Head returns the first n bytes of what Read would.
func (s *Store) Head(ctx context.Context, key string, n int64) (string, error) {
	heads, err := s.strings(ctx, []string{key}, func(pipe redis.Pipeliner, key string) *redis.StringCmd {
		return pipe.GetRange(ctx, key, 0, n-1)
	})
	if err != nil {
		return "", err
	}
	return heads[0], nil
}

// strings pipelines one read for each key, since MGET cannot cross cluster slots.
func (s *Store) strings(ctx context.Context, keys []string, read func(redis.Pipeliner, string) *redis.StringCmd) ([]string, error) {
	pipe := s.client.Pipeline()
	replies := make([]*redis.StringCmd, len(keys))
	for i, key := range keys {
		replies[i] = read(pipe, key)
	}
	execute(ctx, pipe)
	values := make([]string, len(keys))
	for i, reply := range replies {
		if err := readError(keys[i], reply); err != nil {
			return nil, err
		}
		values[i] = reply.Val()
	}
	return values, nil
}

// execute runs a pipeline and leaves every command with a reply or an error of its own.
func execute(ctx context.Context, pipe redis.Pipeliner) {
	commands, err := pipe.Exec(ctx)
	if err == nil {
		return
	}
	for _, command := range commands {
		if command.Err() != nil {
			return
		}
	}
	// The connection failed before any command was sent.
	for _, command := range commands {
		command.SetErr(err)
	}
}

// IsFull reports whether Redis refused a write for want of memory.
func IsFull(err error) bool { return redis.IsOOMError(err) }

// IsHangUp reports whether the server closed the connection without a word.
func IsHangUp(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) }

// IsDenied reports whether Redis refused the login, or a command or key under its ACL.
func IsDenied(err error) bool {
	// Inside a script a denial is a plain ERR, which Redis words in one way since 7.2 and in another before.
	return redis.IsAuthError(err) || redis.IsPermissionError(err) ||
		redis.HasErrorPrefix(err, "ACL failure in script") || redis.HasErrorPrefix(err, "The user executing the script")
}
