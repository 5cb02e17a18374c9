package conformance

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/wpquery"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
)

type server struct {
	*stack.MySQL
	name string
	pool *database.Pool
}

var servers = []*server{{name: "mysql"}, {name: "mariadb"}}

func TestMain(m *testing.M) {
	os.Exit(func() int {
		var starting errgroup.Group
		for at, flavor := range []database.Flavor{database.MySQL, database.MariaDB} {
			starting.Go(func() error { return servers[at].start(flavor) })
			defer servers[at].stop()
		}
		if err := starting.Wait(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return m.Run()
	}())
}

func (s *server) start(flavor database.Flavor) (err error) {
	if s.MySQL, err = stack.StartMySQL(context.Background(), flavor, "--skip-log-bin"); err != nil {
		return err
	}
	s.pool, err = database.Open(database.Server{Address: s.Addr, Username: "root"})
	return err
}

func (s *server) stop() {
	if s.pool != nil {
		s.pool.Close()
	}
	if s.MySQL != nil {
		s.Stop()
	}
}

// blog is a loaded site on one server.
type blog struct {
	*server
	database string
	site     wpquery.Site
	// charset is DB_CHARSET, by default utf8mb4.
	charset string
}

// blogs make the sites that the cases run on, by name.
var blogs = map[string]func(*testing.T, *server) blog{"plain": plainBlog, "odd": oddBlog}

func (s *server) load(t *testing.T, options site.Options) blog {
	t.Helper()
	if err := site.Load(t.Context(), s.DB, options); err != nil {
		t.Fatal(err)
	}
	b := blog{server: s, database: options.Database, site: wpquery.Site{WordPress: site.WordPress(), BlogID: 1}}
	// testdata/registrations.php tells WordPress the same.
	b.site.PostTypes = append(b.site.PostTypes, v1alpha1.PostType{Name: "doc", Hierarchical: true, HasArchive: true, QueryVar: new("document")})
	b.site.Taxonomies = append(b.site.Taxonomies, v1alpha1.Taxonomy{Name: "media_tag", PostTypes: []string{"attachment:image", "doc"}})
	b.site.PostStatuses = []v1alpha1.PostStatus{{Name: "archived", Public: true}, {Name: "spam", ExcludeFromSearch: true}}
	t.Cleanup(func() {
		if _, err := s.DB.Exec("DROP DATABASE IF EXISTS " + b.database); err != nil {
			t.Error(err)
		}
	})
	return b
}

func plainBlog(t *testing.T, s *server) blog {
	t.Helper()
	return s.load(t, site.Options{Database: "plain", Scale: 0.04})
}

func oddBlog(t *testing.T, s *server) blog {
	t.Helper()
	s.load(t, site.Options{Database: "odd", Scale: 0.001})
	b := s.load(t, site.Options{Database: "odd", Prefix: "wp_2_", Seed: 2, Scale: 0.02})
	script, err := os.ReadFile("testdata/odd.sql")
	if err != nil {
		t.Fatal(err)
	}
	b.exec(t, string(script))
	b.site.Multisite, b.site.BlogID = true, 2
	// The site is German, but WordPress has no translation at hand.
	b.site.SearchStopwords = []string{"is", "the", "this"}
	return b
}

// onEachServer runs the test on both servers at once.
func onEachServer(t *testing.T, test func(*testing.T, *server)) {
	t.Helper()
	for _, s := range servers {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func (b blog) exec(t *testing.T, statements string) {
	t.Helper()
	if _, err := b.DB.ExecContext(t.Context(), "USE "+b.database+"; "+statements); err != nil {
		t.Fatal(err)
	}
}

func (b blog) read(t *testing.T, read func(context.Context, database.Querier) error) error {
	t.Helper()
	return b.pool.Read(t.Context(), database.Limits{Database: b.database, Timeout: time.Minute}, read)
}

func (b blog) run(t *testing.T, c Case, options wpquery.Options) (result wpquery.Result, err error) {
	t.Helper()
	query, err := wpquery.Compile(c.Args, b.site, c.Ignore)
	if err != nil {
		return result, err
	}
	err = b.read(t, func(ctx context.Context, db database.Querier) error {
		result, err = query.Run(ctx, db, options)
		return err
	})
	return result, err
}

func mustCases(t *testing.T, names ...string) []Case {
	t.Helper()
	cases, err := Cases(names...)
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func caseOf(t *testing.T, args string) Case {
	t.Helper()
	value, err := FromJSON(args)
	if err != nil {
		t.Fatal(args, err)
	}
	return Case{ID: args, Args: value}
}
