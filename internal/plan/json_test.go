package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
)

const forJSON = "reader: JSON\nkey: k\n"

func jsonSQL(query string) string { return fmt.Sprintf("%ssql: {query: %q}", forJSON, query) }

func TestJSONHasNativeTypes(t *testing.T) {
	const first = `{"big":18446744073709551615,"born":1999,"day":"2020-02-29","flags":513,"id":1,"label":"日本😀 \"q\"",` +
		`"padded":42,"price":"1.50","ratio":1e20,"raw":"AP8="}`
	onEachServer(t, func(t *testing.T, s *server) {
		for spec, want := range map[string]string{
			"sql: {query: SELECT * FROM kinds ORDER BY id, shape: Row}":            first,
			"sql: {query: 'SELECT padded, price, label FROM kinds WHERE id = 2'}":  `[{"label":"","padded":0,"price":null}]`,
			"sql: {query: SELECT ratio FROM kinds ORDER BY id, shape: Column}":     `[1e20,0.5]`,
			"sql: {query: SELECT COUNT(*) FROM kinds, shape: Value}":               `2`,
			"sql: {query: SELECT id FROM kinds WHERE id < 0}":                      `[]`,
			"sql: {query: SELECT id FROM kinds WHERE id < 0, shape: Row}":          `null`,
			"sql: {query: 'SELECT ?, ?', params: [null, true], shape: Column}":     `[null]`,
			"sql: {query: SELECT post_content FROM wp_posts WHERE ID = 900002}":    `[{"post_content":"for <all>"}]`,
			"args: {post_type: note, fields: ids}":                                 `[900002,900001]`,
			"args: {post_type: note, fields: 'id=>parent', posts_per_page: 1}":     `[{"ID":900002,"post_parent":0}]`,
			"args: {post_type: note, post_name__in: [nothing-has-this-name-here]}": `[]`,
		} {
			if got := string(s.build(t, mustCompile(t, forJSON+spec)).Content); got != want {
				t.Errorf("%s\ngot  %s\nwant %s", spec, got, want)
			}
		}
	})
	if got := string(servers[0].build(t, mustCompile(t, jsonSQL("SELECT JSON_OBJECT('a', 1) AS o"))).Content); got != `[{"o":{"a":1}}]` {
		t.Errorf("a JSON column gives %s", got)
	}
}

func TestJSONRefusesTextThatIsNotUTF8(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		pool, err := database.Open(database.Server{Address: s.Addr, Username: "root", Latin1: true})
		if err != nil {
			t.Fatal(err)
		}
		defer pool.Close()
		for text, want := range map[string]error{"caf\xe9": database.ErrRejected, "café": nil} {
			p := mustCompile(t, jsonSQL(fmt.Sprintf("SELECT _latin1 x'%x' AS word", text)))
			err := pool.Read(t.Context(), limits, func(ctx context.Context, db database.Querier) error {
				_, err := p.Build(ctx, db)
				return err
			})
			if !errors.Is(err, want) {
				t.Errorf("%q gives the error %v", text, err)
			}
		}
	})
}

func TestJSONDocumentDiffersOnlyInItsTime(t *testing.T) {
	p := mustCompile(t, forJSON+"args: {post_type: note}")
	began := time.Now().Truncate(time.Millisecond)
	built := servers[0].build(t, p)
	var document struct {
		GeneratedAt time.Time
		Data        []struct {
			ID           int64
			Author       int64  `json:"post_author"`
			CommentCount int64  `json:"comment_count"`
			Content      string `json:"post_content"`
			Protected    bool
		}
	}
	if err := json.Unmarshal(built.Value, &document); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(document.Data), "[{900002 2 0 for <all> false} {900001 2 0  true}]"; got != want || built.Rows != 2 {
		t.Errorf("got %d rows, %s; want %s", built.Rows, got, want)
	}
	if document.GeneratedAt.Before(began) || document.GeneratedAt.After(time.Now()) {
		t.Errorf("generatedAt is %v, and the build began at %v", document.GeneratedAt, began)
	}
	again := built
	for bytes.Equal(again.Value, built.Value) {
		again = servers[0].build(t, p)
	}
	if !bytes.Equal(again.Content, built.Content) {
		t.Error("Content changed, although the data did not")
	}
}

func TestJSONNeverHoldsAPasswordOrTheTextThatItGuards(t *testing.T) {
	const notes = " FROM wp_posts WHERE post_type = 'note'"
	onEachServer(t, func(t *testing.T, s *server) {
		for _, spec := range []string{
			forJSON + "args: {post_type: note}",
			jsonSQL("SELECT *" + notes),
			jsonSQL("SELECT post_content" + notes),
			jsonSQL("SELECT LEFT(post_content, 50) AS teaser, CONCAT(post_password, post_excerpt) AS more" + notes),
			jsonSQL("SELECT GROUP_CONCAT(p.post_content) FROM (SELECT *" + notes + ") AS p"),
			jsonSQL("/* first */ WITH n AS (SELECT post_content AS body" + notes + ") SELECT body FROM n"),
			jsonSQL("WITH RECURSIVE c (i) AS (SELECT 1 UNION SELECT i + 1 FROM c WHERE i < 2) SELECT post_content FROM c JOIN wp_posts ON ID = 900000 + i"),
			jsonSQL("(SELECT post_content AS a" + notes + ") UNION (SELECT post_content_filtered" + notes + ")"),
			jsonSQL("SELECT post_content FROM wordpress.wp_posts USE INDEX (type_status_date) WHERE post_type = 'note' AND post_password = ''"),
			jsonSQL("SELECT `p`.post_content FROM wordpress.`wp_posts` p WHERE (p.post_title = 'a or b' OR post_type = 'note') AND (`p`.`post_password` = '') ORDER BY ID"),
			jsonSQL("SELECT * FROM old_notes"),
		} {
			value := string(s.build(t, mustCompile(t, spec)).Value)
			if strings.Contains(value, secretText) || strings.Contains(value, secretPassword) || strings.Contains(value, `"post_password"`) ||
				!strings.Contains(value, "for <all>") {
				t.Errorf("%s\ngives %s", spec, value)
			}
		}
	})
	for _, query := range []string{
		"SELECT post_content FROM wordpress.wp_posts",
		"SELECT post_content FROM wp_posts FORCE INDEX (PRIMARY)",
		"SELECT post_content, post_password = '' AS is_open FROM wp_posts WHERE MATCH (post_title) AGAINST ('a')",
		"SELECT post_content FROM wordpress.wp_posts WHERE post_type = 'note' OR post_type = 'page' AND post_password = ''",
		"SELECT post_content FROM wordpress.wp_posts WHERE ID > 0 AND (post_password = '' OR post_type = 'note')",
		"SELECT post_content FROM wordpress.wp_posts WHERE post_title <> \"AND post_password = '' AND\"",
		"SELECT b.post_content FROM wordpress.wp_posts a JOIN wordpress.wp_posts b ON b.ID = a.post_parent WHERE a.post_password = ''",
		"SELECT post_content FROM wordpress.wp_posts p LEFT JOIN wp_postmeta ON post_id = ID AND p.post_password = ''",
		"SELECT post_title FROM wordpress.wp_posts WHERE post_password = '' UNION SELECT post_content FROM wordpress.wp_posts",
	} {
		wantRefusal(t, jsonSQL(query), "spec.sql.query", "add AND post_password = ''")
	}
}

func TestJSONTakesNoTextFromAViewOrFunctionThatMayReadPosts(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		for sql, culprit := range map[string]string{
			"query: SELECT post_content AS body FROM notes":                                  "notes",
			"query: 'SELECT label, n.* FROM kinds, `wordpress`.`notes` n'":                   "notes",
			"query: SELECT post_content FROM notes, tables: [wp_posts]":                      "notes",
			"query: SELECT label FROM labels, tables: [notes]":                               "notes",
			"query: SELECT BODY_OF(900001) FROM kinds":                                       "body_of",
			"query: 'SELECT wordpress.`body_of` (900001)', tables: ['`wordpress`.wp_posts']": "body_of",
			"query: SELECT COUNT(*) FROM notes":                                              "",
			"query: SELECT label FROM labels, tables: [kinds]":                               "",
			"query: SELECT COLLATION(label) FROM kinds":                                      "",
		} {
			p := mustCompile(t, forJSON+"sql: {"+sql+"}")
			err := s.pool.Read(t.Context(), limits, func(ctx context.Context, db database.Querier) error {
				_, err := p.Build(ctx, db)
				return err
			})
			refused := errors.Is(err, database.ErrRejected) && strings.Contains(err.Error(), "view or function "+culprit)
			if culprit == "" && err != nil || culprit != "" && !refused {
				t.Errorf("%s: got %v, want a refusal of %q", sql, err, culprit)
			}
		}
	})
}

func TestMaskedPostsKeepTheirIndexes(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		p := mustCompile(t, jsonSQL("SELECT post_content FROM wp_posts WHERE post_type = 'note' AND post_status = 'publish' ORDER BY post_date DESC LIMIT 1"))
		built := s.build(t, p)
		s.read(t, func(ctx context.Context, db database.Querier) error {
			advice, err := p.Advise(ctx, db, built)
			if explain := strings.Join(advice.Explain, "\n"); !strings.Contains(explain, "type_status_date") || strings.Contains(explain, "derived") {
				t.Errorf("the server's plan is\n%s", explain)
			}
			return err
		})
	})
}
