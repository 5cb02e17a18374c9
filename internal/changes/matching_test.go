package changes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
)

func TestOnlyWritesThatCanMatterMark(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		f := s.follow()
		for _, statement := range []string{
			"INSERT INTO meta VALUES (NULL, 1, '_edit_lock', '1')",
			"INSERT INTO meta VALUES (NULL, 1, NULL, '1')",
			"INSERT INTO posts VALUES (20, 'revision', 'inherit', NOW(), '')",
			"INSERT INTO options VALUES (CONCAT('_transient_', REPEAT('x', 150)), REPEAT('é', 9000))",
			"UPDATE posts SET title = 'not held' WHERE ID = 2",
			"UPDATE meta SET meta_value = 'behind the page' WHERE post_id = 3",
			"UPDATE meta SET meta_value = 'a draft' WHERE post_id = 4",
			"UPDATE meta SET meta_value = 'in another term' WHERE post_id = 5",
			"UPDATE meta SET meta_value = 'of another type' WHERE post_id = 6",
			"UPDATE posts SET status = 'private' WHERE ID = 5",
			"INSERT INTO links VALUES (2, 9)",
			"BEGIN; UPDATE options SET value = 'undone'; ROLLBACK",
			"CREATE TABLE wp_posts_old (a INT); ANALYZE TABLE posts; GRANT SELECT ON $site.posts TO read_$site",
			"CREATE DATABASE $site_2; USE $site_2; CREATE TABLE options (name TEXT); INSERT INTO options VALUES ('sticky')",
		} {
			f.expect(statement)
		}
		for _, statement := range []string{
			"UPDATE meta SET meta_value = '6' WHERE post_id = 2",
			"UPDATE posts SET title = REPEAT('x', 9000) WHERE ID = 1",
			"UPDATE posts SET title = CONCAT(title, 'y') WHERE ID = 1",
			"UPDATE posts SET status = 'PUBLISH  ' WHERE ID = 4",
			"UPDATE posts SET date = '2020-01-05' WHERE ID = 3",
			"INSERT INTO meta VALUES (NULL, 2, 'Price ', '1')",
			"INSERT INTO meta VALUES (NULL, 2, 'prïce', '1')",
			"UPDATE meta SET meta_key = 'was_price' WHERE id = 3",
			"UPDATE options SET value = '1' WHERE name = 'sticky'",
			"DELETE FROM links WHERE post_id = 4",
			// No look-up can show that the post ever passed.
			"BEGIN; DELETE FROM links WHERE post_id = 2; DELETE FROM meta WHERE post_id = 2; DELETE FROM posts WHERE ID = 2; COMMIT",
		} {
			f.expect(statement, "products")
		}
		f.Forget("products")
		f.expect("DELETE FROM posts")
	})
}

func TestReplicasGiveAWriteOneAndTheSameMark(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		a, b := s.follow(), s.follow()
		var last Mark
		for i := range 3 {
			s.exec(fmt.Sprintf("UPDATE options SET value = %d", i))
			first, second := a.drain()["products"], b.drain()["products"]
			if len(first) != 1 || len(second) != 1 || first[0].Log != second[0].Log || first[0].Seq != second[0].Seq || first[0].Seq <= last.Seq {
				s.Fatalf("got %v and %v after %v", first, second, last)
			}
			last = first[0]
		}
	})
}

func TestANewInterestIsMatchedAgainstWhatItsBuildMissed(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		beforeStart := time.Now()
		f := s.follow()
		began := time.Now()
		f.expect("UPDATE posts SET title = 'edited in mid-build' WHERE ID = 2")

		holding := func(post int64) Interest { interest := products; interest.Held = []int64{post}; return interest }
		f.Follow("missed it", holding(2), began)
		f.Follow("saw it", holding(2), time.Now())
		f.Follow("does not care", holding(3), began)
		f.Follow("older than the stream", holding(3), beforeStart)
		f.expect("", "missed it", "older than the stream")
	})
}

func TestIndirectWrites(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		s.exec(`CREATE VIEW titles AS SELECT title FROM posts;
			CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1);
			CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
			CREATE TABLE grandchild (id INT, FOREIGN KEY (id) REFERENCES child (id) ON DELETE CASCADE);
			CREATE DATABASE $site_2; CREATE TABLE $site_2.rates (a INT)`)
		f := s.follow()
		f.Follow("cascade", wholeTable("grandchild"), time.Now())
		f.Follow("abroad", wholeTable(s.name+"_2.rates"), time.Now())
		f.drain()
		f.expect("INSERT INTO parent VALUES (2)")
		f.expect("DELETE FROM parent", "cascade")
		f.expect("INSERT INTO $site_2.rates VALUES (1)", "abroad")

		f.Follow("view", wholeTable("titles"), time.Now())
		f.Follow("any", wholeTable(AnyTable), time.Now())
		s.exec("UPDATE posts SET title = '' WHERE ID = 6")
		f.awaitMarks("view", 1)
		f.awaitMarks("any", 1)
	})
}

func TestMinimalRowImages(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		f := s.follow()
		const minimal = "SET binlog_row_image = MINIMAL; "
		f.expect(minimal + "UPDATE posts SET title = 'not held' WHERE ID = 2")
		f.expect(minimal + "INSERT INTO meta VALUES (NULL, 1, '_edit_lock', '1')")
		f.expect(minimal+"UPDATE posts SET status = 'draft' WHERE ID = 2", "products")
		f.expect(minimal+"UPDATE meta SET meta_value = '9' WHERE id = 1", "products")
		f.expect(minimal+"DELETE FROM meta WHERE id = 1", "products")
		f.expect("SET binlog_row_image = NOBLOB; UPDATE posts SET title = 'new' WHERE ID = 1", "products")
	})
}

func TestPartialJSONUpdates(t *testing.T) {
	t.Parallel()
	s := newSite(t, shared[database.MySQL])
	s.exec(`INSERT INTO options VALUES ('other', ''); ALTER TABLE options ADD j JSON; UPDATE options SET j = JSON_ARRAY(REPEAT('x', 500), 1)`)
	f := s.follow()
	const partial = "SET binlog_row_value_options = PARTIAL_JSON; UPDATE options SET j = JSON_SET(j, '$[1]', 2) "
	f.expect(partial + "WHERE name = 'other'")
	f.expect(partial+"WHERE name = 'sticky'", "products")
}

func TestColumnsAreFollowedAcrossDDL(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		f := s.follow()
		f.expect("INSERT INTO options VALUES ('other', 'sticky')")
		f.expect("/* migration */ ALTER TABLE options MODIFY value LONGTEXT FIRST", "products")
		f.expect("UPDATE options SET value = 'Sticky' WHERE name = 'other'")
		f.expect("UPDATE options SET value = '1' WHERE name = 'sticky'", "products")
		f.expect("CREATE TABLE _new (extra ENUM('a'), j JSON, name VARCHAR(191), value TEXT)")
		f.expect("RENAME TABLE options TO _old, _new TO `options`", "products")
		f.expect("INSERT INTO options VALUES ('a', '{}', 'other', '')")
		f.expect("INSERT INTO options VALUES ('a', '{}', 'sticky', '')", "products")
		f.expect("ALTER TABLE options CHANGE name renamed TEXT", "products")
		f.expect("INSERT INTO options VALUES ('a', '{}', 'other', '')", "products")
		f.expect("USE mysql; TRUNCATE $site.links", "products")
		f.expect("DROP TABLE meta", "products")
	})
}

func TestStatementsMarkTheirWholeDatabase(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		s.exec("CREATE TABLE inbox (a INT); CREATE TRIGGER pass AFTER INSERT ON inbox FOR EACH ROW UPDATE options SET value = NEW.a")
		f, neighbour := s.follow(), newSite(s.T, s.server).follow()
		f.expect("SET binlog_format = STATEMENT; INSERT INTO inbox VALUES (1)", "products")
		f.expect("SET binlog_format = STATEMENT; USE mysql; UPDATE $site.options SET value = 2", "products")
		neighbour.expect("")
	})
}

func TestPreparedAndNonTransactionalWrites(t *testing.T) {
	onSharedServers(t, func(s *site) {
		s.exec("CREATE TABLE plain (a INT) ENGINE = MyISAM")
		f := s.follow()
		f.Follow("plain", wholeTable("plain"), time.Now())
		f.expect("INSERT INTO plain VALUES (1)", "plain")
		f.Forget("plain")
		s.exec("XA START 'x'; UPDATE options SET value = 1; XA END 'x'; XA PREPARE 'x'")
		f.drain()
		f.expect("XA COMMIT 'x'", "products")
	})
}

// bulkInsert adds 16,384 rows of a type, with IDs from first.
func bulkInsert(first int, postType, title string) string {
	const digit = "(SELECT 0 AS n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3)"
	var tables, sum []string
	for i := range 7 {
		tables, sum = append(tables, fmt.Sprintf("%s d%d", digit, i)), append(sum, fmt.Sprintf("d%d.n * %d", i, 1<<(2*i)))
	}
	return fmt.Sprintf("INSERT INTO posts SELECT %d + %s, '%s', 'publish', '2019-01-01', %s FROM %s",
		first, strings.Join(sum, " + "), postType, title, strings.Join(tables, ", "))
}

func TestHugeTransactionsAreMergedYetJudged(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		f := s.follow()
		f.Follow("pages", Interest{Watches: []Watch{{Table: "posts", Where: map[string][]string{"type": {"page"}}}}}, time.Now())
		f.Follow("options", wholeTable("options"), time.Now())
		began := time.Now()
		s.exec(bulkInsert(100, "revision", "''"))
		if marks := f.drain(); marks["pages"] != nil || marks["options"] != nil {
			s.Errorf("revisions marked %v", marks)
		}
		f.expect("BEGIN; UPDATE posts SET title = 'bulk' WHERE ID >= 100; UPDATE posts SET type = 'page' WHERE ID = 9000; COMMIT", "pages", "products")

		// Memory for the past is bounded, and a build that is older than what is kept runs again.
		for i := range 4 {
			s.exec(fmt.Sprintf("UPDATE posts SET title = %d WHERE ID BETWEEN 100 AND 2600", i))
		}
		f.drain()
		f.Follow("options", wholeTable("options"), began)
		f.expect("", "options")
	})
}

func TestCompressedEvents(t *testing.T) {
	onOwnServers(t, []string{"--loose-binlog-transaction-compression=ON", "--loose-log-bin-compress=ON", "--loose-log-bin-compress-min-len=10"},
		func(s *site) {
			f := s.follow()
			f.expect("INSERT INTO options VALUES ('other', REPEAT('x', 5000))")
			f.expect("UPDATE options SET value = REPEAT('x', 5000) WHERE name = 'sticky'", "products")
			f.expect("ALTER TABLE links ADD COLUMN compressed_statement INT", "products")
			// This inflates to more than is ever held in memory.
			f.expect("BEGIN; "+bulkInsert(100, "post", "REPEAT('x', 2200)")+"; DELETE FROM options; COMMIT", "products")
			f.expect("INSERT INTO options VALUES ('other', '')")
		})
}
