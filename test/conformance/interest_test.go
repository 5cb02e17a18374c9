package conformance

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
	"github.com/keepwarm/keepwarm/internal/wpquery"
)

// row is a row by column, and tables holds rows by table and primary key.
type (
	row    map[string]string
	tables map[string]map[string]row
)

var primaryKeys = map[string]string{
	"wp_2_posts": "ID", "wp_2_postmeta": "meta_id", "wp_2_term_relationships": "CONCAT(object_id, '/', term_taxonomy_id)",
	"wp_2_terms": "term_id", "wp_2_term_taxonomy": "term_taxonomy_id", "wp_2_options": "option_id", "wp_users": "ID", "wp_sitemeta": "meta_id",
}

var tableName = regexp.MustCompile(`wp_2_\w+`)

// postColumns name the post that a row belongs to.
var postColumns = map[string]string{"wp_2_posts": "ID", "wp_2_postmeta": "post_id", "wp_2_term_relationships": "object_id"}

// snapshot reads the rows of the post or, for post 0, the tables that belong to none.
func (b blog) snapshot(t *testing.T, post int64) tables {
	t.Helper()
	all := tables{}
	for table, key := range primaryKeys {
		statement := fmt.Sprintf("SELECT %s pk, t.* FROM %s t", key, table)
		if column := postColumns[table]; column != "" {
			statement += fmt.Sprintf(" WHERE %s = %d", column, post)
		} else if post != 0 {
			continue
		}
		all[table] = map[string]row{}
		if err := b.read(t, func(ctx context.Context, db database.Querier) error {
			result, err := db.Query(ctx, statement)
			for _, cells := range result.Rows {
				all[table][cells[0].String] = row{}
				for at, cell := range cells {
					all[table][cells[0].String][result.Columns[at].Name] = cell.String
				}
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func (r row) matches(where map[string][]string) bool {
	for column, values := range where {
		if !slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(value, r[column]) }) {
			return false
		}
	}
	return r != nil
}

// meets reports whether the one post of the snapshot meets the interest's conditions.
func (s tables) meets(interest changes.Interest) bool {
	has := func(table string, test func(row) bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(s[table])), test)
	}
	for _, fact := range interest.Requires {
		if !has(fact.Table, func(r row) bool { return r.matches(fact.Where) }) {
			return false
		}
	}
	return !slices.ContainsFunc(interest.Bounds, func(bound changes.Bound) bool {
		return !has(bound.Table, func(r row) bool {
			order := strings.Compare(r[bound.Column], bound.Value)
			if bound.Numeric {
				order = int(php.ToInt(r[bound.Column]) - php.ToInt(bound.Value))
			}
			return order == 0 || order > 0 == bound.Descending
		})
	})
}

// signals is the narrowest reading of what changes.Interest promises for a write to one post.
func signals(interest changes.Interest, post int64, before, after tables) bool {
	for _, watch := range interest.Watches {
		if watch.Post != "" && !slices.Contains(interest.Held, post) && (watch.HeldOnly || !before.meets(interest) && !after.meets(interest)) {
			continue
		}
		for _, rows := range []map[string]row{before[watch.Table], after[watch.Table]} {
			for key, either := range rows {
				old, current := before[watch.Table][key], after[watch.Table][key]
				differs := func(column string) bool { return old[column] != current[column] }
				changed := old == nil || current == nil || slices.ContainsFunc(watch.Columns, differs) || watch.Columns == nil && !maps.Equal(old, current)
				if changed && either.matches(watch.Where) {
					return true
				}
			}
		}
	}
	return false
}

// write runs a statement about the post, whose ID stands for each "#".
func (b blog) write(t *testing.T, statement string, post int64) (before, after tables) {
	t.Helper()
	before = b.snapshot(t, post)
	b.exec(t, strings.ReplaceAll(statement, "#", fmt.Sprint(post)))
	return before, b.snapshot(t, post)
}

var postWrites = strings.Split(`UPDATE wp_2_posts SET post_status = IF(post_status = 'publish', 'draft', 'publish') WHERE ID = #
UPDATE wp_2_posts SET post_date = '2026-12-30 00:00:00' + INTERVAL ID SECOND WHERE ID = #
UPDATE wp_2_posts SET post_date = '2019-01-01 00:00:00' WHERE ID = #
UPDATE wp_2_posts SET post_modified = '2029-01-01 00:00:00' WHERE ID = #
UPDATE wp_2_posts SET post_title = 'A coffee tokyo' WHERE ID = #
UPDATE wp_2_posts SET post_content = '' WHERE ID = #
UPDATE wp_2_posts SET post_author = 3 + (post_author = 3) WHERE ID = #
UPDATE wp_2_posts SET post_parent = IF(post_parent = 0, 1007, 0) WHERE ID = #
UPDATE wp_2_posts SET post_name = CONCAT(post_name, '-2') WHERE ID = #
UPDATE wp_2_posts SET post_type = IF(post_type = 'post', 'product', 'post') WHERE ID = #
UPDATE wp_2_posts SET menu_order = 9 - menu_order, comment_count = 40 - comment_count WHERE ID = #
UPDATE wp_2_posts SET plugin_rank = 99 WHERE ID = #
DELETE FROM wp_2_posts WHERE ID = #
DELETE FROM wp_2_postmeta WHERE post_id = # ORDER BY meta_id LIMIT 1
DELETE FROM wp_2_postmeta WHERE post_id = #
UPDATE wp_2_postmeta SET meta_value = '99999' WHERE post_id = # AND meta_key IN ('views', '_price', 'color', 'featured')
INSERT INTO wp_2_postmeta (post_id, meta_key, meta_value) VALUES (#, 'featured', '1'), (#, 'color', 'red')
DELETE FROM wp_2_term_relationships WHERE object_id = #
INSERT IGNORE INTO wp_2_term_relationships (object_id, term_taxonomy_id) VALUES (#, 5101), (#, 5201), (#, 5902)`, "\n")

// aimedWrites each change a result in a way that no row of a post in it shows.
var aimedWrites = []struct {
	args, statement string
	post            int64
}{
	{"post_type=event", "UPDATE wp_2_options SET option_value = '3' WHERE option_name = 'posts_per_page'", 0},
	{"w=10&nopaging=1", "UPDATE wp_2_options SET option_value = '1' WHERE option_name = 'start_of_week'", 0},
	{"p=1001", "DELETE FROM wp_2_options WHERE option_name = 'close_comments_for_old_posts'", 0},
	{"paged=1", "UPDATE wp_2_options SET option_value = 'posts' WHERE option_name = 'show_on_front'", 0},
	{"post__in[]=1010", "UPDATE wp_2_posts SET post_status = 'publish' WHERE ID = #", 1007},
	{"post_type=post", "UPDATE wp_2_options SET option_value = 'a:0:{}' WHERE option_name = 'sticky_posts'", 0},
	{"product_cat=pcat-601", "DELETE FROM wp_2_options WHERE option_name = 'product_cat_children'", 0},
	{"cat=101", "UPDATE wp_2_term_taxonomy SET parent = 101 WHERE term_id = 103", 0},
	{"category_name=R%26D+Küche", "UPDATE wp_sitemeta SET meta_value = 'fr_FR'", 0},
	{"tag=news", "UPDATE wp_2_terms SET slug = 'news' WHERE term_id = 204", 0},
	{"tag=tag-205", "DELETE FROM wp_2_term_taxonomy WHERE term_id = 205", 0},
	{"tag=tag-205", "INSERT INTO wp_2_term_taxonomy VALUES (5205, 205, 'post_tag', '', 0, 0)", 0},
	{"tag_id=206", "UPDATE wp_2_term_taxonomy SET taxonomy = 'category' WHERE term_id = 206", 0},
	{"author_name=ann", "UPDATE wp_users SET user_nicename = 'ann' WHERE ID = 3", 0},
	{"pagename=page-44001/page-44021", "UPDATE wp_2_posts SET post_name = 'moved' WHERE ID = #", 44001},
	{"attachment_id=44501", "DELETE FROM wp_2_postmeta WHERE post_id = #", 1004},
	{"attachment_id=44503", "UPDATE wp_2_posts SET post_status = 'publish' WHERE ID = #", 1006},
	{"post_type=attachment&product_cat=pcat-601&post_status=publish&nopaging=1", "UPDATE wp_2_posts SET post_status = 'draft' WHERE ID = #", 1001},
}

func (b blog) mustRun(t *testing.T, c Case, options wpquery.Options) (value string, result wpquery.Result) {
	t.Helper()
	result, err := b.run(t, c, options)
	if err != nil {
		t.Fatal(c.ID, err)
	}
	return fmt.Sprint(Digest(php.Serialize(result.Posts)), result.IDs, result.Found), result
}

func TestInterestMissesNoWriteAroundThePosts(t *testing.T) {
	b, now := oddBlog(t, servers[1]), time.Now()
	for _, aimed := range aimedWrites {
		old, built := b.mustRun(t, Case{Args: aimed.args}, wpquery.Options{Now: now})
		before, after := b.write(t, aimed.statement, aimed.post)
		if current, _ := b.mustRun(t, Case{Args: aimed.args}, wpquery.Options{Now: now}); current == old {
			t.Errorf("%s: %s changes nothing", aimed.args, aimed.statement)
		} else if !signals(built.Interest, aimed.post, before, after) {
			t.Errorf("%s: %s is missed by %+v", aimed.args, aimed.statement, built.Interest)
		}
	}
}

// The writes go to posts on the page and to matches behind it. Each is then undone, which brings posts in.
func TestInterestMissesNoWriteToAPost(t *testing.T) {
	b, now := oddBlog(t, servers[1]), time.Now()
	for table := range postColumns {
		b.exec(t, "CREATE TABLE kept_"+table+" LIKE "+table)
	}
	dice, changed := rand.New(rand.NewPCG(1, 0)), 0
	for _, c := range append(mustCases(t, "everyday", "variety", "edges"), Generated(1, 100)...) {
		options := wpquery.Options{Now: now, ForPlugin: dice.IntN(4) == 0}
		matches, err := b.run(t, Case{Args: With(c.Args, "posts_per_page", int64(15), "fields", "ids")}, options)
		if _, refusal := b.run(t, c, options); err != nil || refusal != nil || len(matches.IDs) == 0 {
			continue
		}
		for range 2 {
			post := matches.IDs[dice.IntN(len(matches.IDs))]
			write := postWrites[dice.IntN(len(postWrites))]
			table := tableName.FindString(write)
			rows := table + " WHERE " + postColumns[table] + " = #"
			old, built := b.mustRun(t, c, options)
			for _, statement := range []string{
				"DELETE FROM kept_" + table + "; INSERT INTO kept_" + table + " SELECT * FROM " + rows + "; " + write,
				"DELETE FROM " + rows + "; INSERT INTO " + table + " SELECT * FROM kept_" + table,
			} {
				before, after := b.write(t, statement, post)
				current, rebuilt := b.mustRun(t, c, options)
				if current != old {
					changed++
					if !signals(built.Interest, post, before, after) {
						t.Errorf("%s: %s on post %d is missed by %+v", c.ID, statement, post, built.Interest)
					}
				}
				old, built = current, rebuilt
			}
		}
	}
	if changed < 100 {
		t.Errorf("only %d writes changed a result", changed)
	}
}

func TestInterestIgnoresUnrelatedWrites(t *testing.T) {
	b := oddBlog(t, servers[1])
	c := caseOf(t, `{"cat":101,"author__not_in":[5],"meta_key":"views","meta_value":0,"meta_compare":">=","posts_per_page":5}`)
	_, built := b.mustRun(t, c, wpquery.Options{})
	_, all := b.mustRun(t, Case{Args: With(c.Args, "nopaging", true)}, wpquery.Options{})
	_, outside := b.mustRun(t, Case{Args: "cat=-101&ignore_sticky_posts=1"}, wpquery.Options{})
	held, behind := built.IDs[0], all.IDs[len(all.IDs)-1]

	for statement, post := range map[string]int64{
		"INSERT INTO wp_2_postmeta (post_id, meta_key, meta_value) VALUES (#, '_edit_lock', '1')":      held,
		"INSERT INTO wp_2_term_relationships (object_id, term_taxonomy_id) VALUES (#, 5499)":           held,
		"INSERT IGNORE INTO wp_2_posts (ID, post_type, post_status) VALUES (#, 'revision', 'inherit')": 90001,
		"INSERT INTO wp_2_options (option_name, option_value) VALUES ('_transient_x', '1')":            0,
		"UPDATE wp_2_term_taxonomy SET count = count + 1":                                              0,
		"UPDATE wp_users SET display_name = 'x'":                                                       0,
		"UPDATE wp_2_posts SET post_date = '2030-01-01 00:00:00' WHERE ID = #":                         21002,
		"UPDATE wp_2_posts SET post_date = '2031-01-01 00:00:00' WHERE ID = #":                         outside.IDs[0],
		"UPDATE wp_2_postmeta SET meta_value = 7 WHERE post_id = #":                                    behind,
	} {
		if before, after := b.write(t, statement, post); signals(built.Interest, post, before, after) {
			t.Errorf("%s on post %d counts for %+v", statement, post, built.Interest)
		}
	}
}

func TestInterestOfAnArchiveKeepsToItsDates(t *testing.T) {
	b := oddBlog(t, servers[1])
	for _, args := range []string{"year=2021&monthnum=3&nopaging=1", "m=202103&nopaging=1"} {
		for date, counts := range map[string]bool{
			"2021-02-27 00:00:00": false, "2021-03-01 00:00:00": true, "2021-03-31 23:59:59": true, "2021-04-01 00:00:01": false,
		} {
			b.exec(t, "DELETE FROM wp_2_posts WHERE ID = 90002")
			_, built := b.mustRun(t, Case{Args: args}, wpquery.Options{})
			before, after := b.write(t, "INSERT IGNORE INTO wp_2_posts (ID, post_type, post_status, post_date) VALUES (#, 'post', 'publish', '"+date+"')", 90002)
			if signals(built.Interest, 90002, before, after) != counts {
				t.Errorf("%s: a new post of %s should count: %v", args, date, counts)
			}
		}
	}
}
