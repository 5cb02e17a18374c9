package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
	"github.com/keepwarm/keepwarm/internal/wpquery"
)

// misinformed is a server whose estimates are far off, so that a small site gets the plans of large ones.
type misinformed struct {
	database.Querier
	dice *rand.Rand
}

func (m misinformed) Query(ctx context.Context, statement string) (database.Result, error) {
	result, err := m.Querier.Query(ctx, statement)
	if at := slices.IndexFunc(result.Columns, func(c database.Column) bool { return c.Name == "rows" }); at >= 0 {
		size := math.Pow(10, 3+3*m.dice.Float64())
		for _, row := range result.Rows {
			row[at].String = fmt.Sprintf("%.0f", size*math.Pow(10, -1.5*m.dice.Float64()))
		}
	}
	return result, err
}

func TestEveryPlanGivesTheSamePosts(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		b, dice := oddBlog(t, s), rand.New(rand.NewPCG(1, 0))
		var statements strings.Builder
		compare := func(c Case, args php.Value, forPlugin bool) {
			options := wpquery.Options{Now: time.Now(), ForPlugin: forPlugin}
			query, err := wpquery.Compile(args, b.site, c.Ignore)
			if err != nil || query.Random() {
				return // TestRecordedAnswers judges these, and refusals.
			}
			if err := b.read(t, func(ctx context.Context, db database.Querier) error {
				want, err := query.Run(ctx, db, options)
				if errors.Is(err, database.ErrRejected) {
					return nil
				}
				got, gotErr := query.Run(ctx, misinformed{db, dice}, options)
				if err = errors.Join(err, gotErr); err != nil {
					return err
				}
				fmt.Fprintln(&statements, got.SQL)
				if got.Found != want.Found || !slices.Equal(got.IDs, want.IDs) || !bytes.Equal(php.Serialize(got.Posts), php.Serialize(want.Posts)) {
					return fmt.Errorf("got %v of %d, want %v of %d and the same bytes, from\n%s",
						got.IDs, got.Found, want.IDs, want.Found, strings.Join(got.SQL, "\n"))
				}
				return nil
			}); err != nil {
				t.Errorf("%s: %v", c.ID, err)
			}
		}
		for _, c := range append(mustCases(t, "everyday", "variety", "sites", "adverse", "edges"), Generated(1, 150)...) {
			compare(c, c.Args, true)
			compare(c, With(c.Args, "ignore_sticky_posts", true), false)
			compare(c, With(c.Args, "fields", "id=>parent"), false)
		}
		for _, shape := range []string{
			") w JOIN", ") gate", "p.ID = (SELECT", "w.meta_id", ") source", " UNION SELECT", "list0", "USE INDEX ()",
			"FROM `wp_2_postmeta` sort0", ") firsts", "whole.*",
		} {
			if !strings.Contains(statements.String(), shape) {
				t.Errorf("no plan had %q", shape)
			}
		}
	})
}

// enlarged is a server whose estimates are those of a site a hundred times the size.
type enlarged struct{ database.Querier }

func (e enlarged) Query(ctx context.Context, statement string) (database.Result, error) {
	result, err := e.Querier.Query(ctx, statement)
	if at := slices.IndexFunc(result.Columns, func(c database.Column) bool { return c.Name == "rows" }); at >= 0 {
		for _, row := range result.Rows {
			row[at].String += "00"
		}
	}
	return result, err
}

func TestAnImportDoesNotMakeACommonTermsListReadAllItsPosts(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		b := plainBlog(t, s)
		query, err := wpquery.Compile("cat=101", b.site, nil)
		if err != nil {
			t.Fatal(err)
		}
		b.exec(t, "INSERT INTO wp_posts (post_date, post_date_gmt, post_modified, post_modified_gmt, post_title, post_content, post_excerpt, "+
			"to_ping, pinged, post_content_filtered) SELECT '2030-01-01', NOW(), NOW(), NOW(), '', '', '', '', '', '' FROM wp_postmeta LIMIT 300")
		if err := b.read(t, func(ctx context.Context, db database.Querier) error {
			got, err := query.Run(ctx, enlarged{db}, wpquery.Options{})
			if statements := strings.Join(got.SQL, "\n"); len(got.IDs) != 10 || strings.Contains(statements, ") source") {
				t.Errorf("got %v from\n%s", got.IDs, statements)
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	})
}
