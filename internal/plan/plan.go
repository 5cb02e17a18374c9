// Package plan is the one path from a spec to bytes. It turns a CachedQuery and its CacheBackend
// into a Redis key and a way to build the value, for the operator, the CLI and the benchmarks alike.
package plan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/objectcache"
	"github.com/keepwarm/keepwarm/internal/php"
)

// Plan says where an entry goes and how to build it. It never changes, so goroutines may share it.
type Plan struct {
	// RedisKey is the entry's final key.
	RedisKey string
	// Fingerprint is a digest of all that decides the bytes, but for the data.
	Fingerprint string
	// ReadWith is the call that reads the entry.
	ReadWith string
	// NeedsSiteZone says that the plan is right only if Compile's time was in the site's zone.
	NeedsSiteZone bool
	// Until is when the dated args change, or zero. Compiling at that time gives the next plan.
	Until time.Time
	// HasStamps says that WordPress's last_changed stamps move when the result may have changed.
	HasStamps bool

	reader v1alpha1.Reader
	site   v1alpha1.WordPress
	source source
}

// source is one way to state a query, ready to run.
type source interface {
	read(ctx context.Context, db database.Querier) (answer, error)
	advise(ctx context.Context, db database.Querier, built Built) (Advice, error)
}

// answer is a result before it is encoded.
type answer struct {
	// value is a php.Value or, for the JSON reader, what encoding/json takes.
	value    any
	rows     int
	sql      []string
	interest changes.Interest
	volatile bool
	// list is not nil if value is a list of posts that the site, left alone, would build too.
	list *postList
}

// Built is the outcome of one rebuild.
type Built struct {
	// Value is what goes under the key.
	Value []byte
	// Content is the part of Value that is equal whenever the data is: all of it, but for JSON's generatedAt.
	Content []byte
	// Rows counts the posts or rows.
	Rows int
	// SQL holds the statements that ran.
	SQL []string
	// Interest describes the writes that can change Value.
	Interest changes.Interest
	// Volatile says that Value may change with no write, by chance or with the time.
	Volatile bool

	list *postList
}

// Error is a refusal of one field of a CachedQuery.
type Error struct {
	// Field is the field's path, such as spec.phpArgs.
	Field string
	Err   error
}

func (e *Error) Error() string { return e.Field + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// compiled is what a way to state a query contributes to the plan.
type compiled struct {
	source source
	// identity is all of the query that decides its result.
	identity php.Value
	// group and key are those of wp_cache_get(), if they can be derived.
	group, key    string
	needsSiteZone bool
	until         time.Time
	hasStamps     bool
}

// Compile needs no server. Both specs must have their defaults, and now must be in the site's zone
// if the plan turns out to need it. Every error is an *Error.
func Compile(query *v1alpha1.CachedQuerySpec, backend *v1alpha1.CacheBackendSpec, now time.Time) (*Plan, error) {
	site := &backend.WordPress
	if query.BlogID != 1 && !site.Multisite {
		return nil, &Error{"spec.blogID", errors.New("the backend is not a network: remove blogID, or set its wordpress.multisite to true")}
	}
	compile := compileArgs
	if query.SQL != nil {
		compile = compileStatement
	}
	form, err := compile(query, backend, now)
	if err != nil {
		return nil, err
	}
	redisKey, readWith, err := placeEntry(query, site, form)
	if err != nil {
		return nil, err
	}
	return &Plan{
		RedisKey:      redisKey,
		Fingerprint:   fingerprint(query, backend, form.identity),
		ReadWith:      readWith,
		NeedsSiteZone: form.needsSiteZone,
		Until:         form.until,
		HasStamps:     form.hasStamps,
		reader:        query.Reader,
		site:          *site,
		source:        form.source,
	}, nil
}

func fingerprint(query *v1alpha1.CachedQuerySpec, backend *v1alpha1.CacheBackendSpec, identity php.Value) string {
	digest := sha256.New()
	digest.Write(php.Serialize(php.List(
		identity, string(query.Reader), query.BlogID, string(backend.MySQL.Address), backend.MySQL.Database,
		backend.MySQL.Charset == v1alpha1.CharsetLatin1,
	)))
	digest.Write(mustJSON(&backend.WordPress))
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// Build runs the query and encodes its result. If a statement fails, Built has only the SQL up to there.
func (p *Plan) Build(ctx context.Context, db database.Querier) (Built, error) {
	began := time.Now()
	result, err := p.source.read(ctx, db)
	if err != nil {
		return Built{SQL: result.sql}, err
	}
	built := Built{Rows: result.rows, SQL: result.sql, Interest: result.interest, Volatile: result.volatile, list: result.list}
	if p.reader == v1alpha1.ReaderJSON {
		built.Value, built.Content, err = jsonDocument(result.value, began)
		return built, err
	}
	built.Value = objectcache.Encode(&p.site, result.value)
	built.Content = built.Value
	return built, nil
}

// DiffersFrom says whether existing is a list of posts, in the site's serializer, that WordPress core would not
// have given in place of built's.
func (p *Plan) DiffersFrom(built Built, existing []byte) bool {
	if built.list == nil {
		return false
	}
	value, err := objectcache.Decode(&p.site, existing)
	if err != nil {
		return false
	}
	theirs := postListOf(value, nil)
	return theirs != nil && !built.list.agreesWith(theirs.ids)
}
