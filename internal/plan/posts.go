package plan

import (
	"context"
	"crypto/md5" //nolint:gosec // The sites' own code names its keys by MD5.
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
	"github.com/keepwarm/keepwarm/internal/wpquery"
)

// postsSource answers args and phpArgs.
type postsSource struct {
	reader v1alpha1.Reader
	site   wpquery.Site
	// queryAt gives the query for a build at that time.
	queryAt func(now time.Time) (*wpquery.Query, error)
	// notBefore lets the next day's plan be built a little early.
	notBefore time.Time
	// timed says that the args depend on the time of the build.
	timed bool
}

func compileArgs(spec *v1alpha1.CachedQuerySpec, backend *v1alpha1.CacheBackendSpec, now time.Time) (compiled, error) {
	field, args, err := statedArgs(spec, &backend.WordPress, now)
	if err != nil {
		return compiled{}, &Error{field, err}
	}
	site := wpquery.Site{WordPress: backend.WordPress, BlogID: spec.BlogID}
	query, err := wpquery.Compile(args.Value, site, spec.IgnoreArgs)
	if err != nil {
		return compiled{}, &Error{field, err}
	}
	posts := &postsSource{reader: spec.Reader, site: site, queryAt: func(time.Time) (*wpquery.Query, error) { return query, nil }}
	posts.timed = args.Clock == php.Fine || query.ReadsClock()
	form := compiled{source: posts, identity: args.Value, needsSiteZone: args.UsesSiteZone, hasStamps: true}

	switch args.Clock {
	case php.NoClock:
	case php.Daily:
		form.until, posts.notBefore = args.Until, now
	case php.Fine:
		if spec.Key == "" {
			return compiled{}, &Error{field, errors.New("a date in the args changes more often than daily, and the derived key with it: " +
				"use a format such as 'Y-m-d', or give key and group")}
		}
		form.identity = php.List(spec.PHPArgs, zoneName(args, now))
		posts.queryAt = reevaluated(spec.PHPArgs, spec.IgnoreArgs, site, now.Location())
	}

	switch {
	case spec.Reader == v1alpha1.ReaderWPQuery:
		form.group, form.key = pluginQueryKey(args.Value)
	case spec.Args != nil:
		form.group, form.key = derivedGroup, argsKey(args.Value)
	default:
		digest := md5.Sum(php.Serialize(args.Value)) //nolint:gosec // See the import.
		form.group, form.key = derivedGroup, "wp_q_"+hex.EncodeToString(digest[:])
	}
	return form, nil
}

// statedArgs returns the args and the field that holds them.
func statedArgs(spec *v1alpha1.CachedQuerySpec, site *v1alpha1.WordPress, now time.Time) (field string, args php.Literal, err error) {
	if spec.Args != nil {
		args.Value, err = argsFromYAML(spec.Args.Raw, site)
		return "spec.args", args, err
	}
	args, err = php.ParseLiteral(spec.PHPArgs, now)
	switch args.Value.(type) {
	case *php.Array, string:
	default:
		if err == nil {
			err = errors.New("write array( ... ), [ ... ] or a quoted query string")
		}
	}
	return "spec.phpArgs", args, err
}

func zoneName(args php.Literal, now time.Time) string {
	if args.UsesSiteZone {
		return now.Location().String()
	}
	return ""
}

// reevaluated reads the clock afresh for each build, as PHP does for each request.
func reevaluated(phpArgs string, ignoreArgs []string, site wpquery.Site, zone *time.Location) func(time.Time) (*wpquery.Query, error) {
	return func(now time.Time) (*wpquery.Query, error) {
		var query *wpquery.Query
		args, err := php.ParseLiteral(phpArgs, now.In(zone))
		if err == nil {
			query, err = wpquery.Compile(args.Value, site, ignoreArgs)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", database.ErrRejected, err)
		}
		return query, nil
	}
}

func (s *postsSource) read(ctx context.Context, db database.Querier) (answer, error) {
	now := time.Now()
	if now.Before(s.notBefore) {
		now = s.notBefore
	}
	query, err := s.queryAt(now)
	if err != nil {
		return answer{}, err
	}
	result, err := query.Run(ctx, db, wpquery.Options{Now: now, ForPlugin: s.reader == v1alpha1.ReaderWPQuery})
	if err != nil {
		return answer{sql: result.SQL}, err
	}
	got := answer{rows: len(result.IDs), sql: result.SQL, interest: result.Interest, volatile: s.timed || query.Random()}
	got.interest.Stamps = postsStamps(s.site, result.Interest)
	switch s.reader {
	case v1alpha1.ReaderWPQuery:
		got.value = pluginValue(result.IDs, result.Found)
	case v1alpha1.ReaderJSON:
		got.value = postsForJSON(result.Posts)
	case v1alpha1.ReaderObjectCache:
		got.value = result.Posts
		if !query.Random() {
			got.list = postListOf(result.Posts, query.SortColumns())
		}
	}
	return got, nil
}
