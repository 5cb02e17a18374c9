package plan

import (
	"cmp"
	"context"
	"errors"
	"log"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
)

const (
	secretText     = "for members only"
	secretPassword = "open-sesame"
)

// fixtures adds a protected and an open post of the type note, ways round the posts table, and a column of each kind.
const fixtures = `USE wordpress;
INSERT INTO wp_posts (ID, post_author, post_date, post_date_gmt, post_modified, post_modified_gmt, post_type, post_status,
	post_title, post_content, post_excerpt, post_content_filtered, post_password, to_ping, pinged) VALUES
	(900001, 2, '2020-01-01', '2020-01-01', '2020-01-01', '2020-01-01', 'note', 'publish',
		'Closed', '` + secretText + `', '` + secretText + `', '` + secretText + `', '` + secretPassword + `', '', ''),
	(900002, 2, '2020-01-02', '2020-01-02', '2020-01-02', '2020-01-02', 'note', 'publish', 'Open', 'for <all>', '', '', '', '', '');
CREATE VIEW notes AS SELECT ID, post_content, post_password FROM wp_posts WHERE post_type = 'note';
CREATE TABLE old_notes AS SELECT * FROM notes;
CREATE FUNCTION body_of(post BIGINT) RETURNS TEXT READS SQL DATA RETURN (SELECT post_content FROM wp_posts WHERE ID = post);
CREATE TABLE kinds (id INT PRIMARY KEY, big BIGINT UNSIGNED, padded INT(5) ZEROFILL, price DECIMAL(10,2), ratio DOUBLE,
	day DATE, label VARCHAR(20), raw VARBINARY(8), flags BIT(10), born YEAR) CHARSET utf8mb4;
INSERT INTO kinds VALUES
	(1, 18446744073709551615, 42, 1.50, 1e20, '2020-02-29', '日本😀 "q"', x'00ff', b'1000000001', 1999),
	(2, NULL, 0, NULL, 0.5, NULL, '', NULL, NULL, NULL);
CREATE VIEW labels AS SELECT label FROM kinds`

type server struct {
	*stack.MySQL
	pool *database.Pool
}

// servers are by flavor.
var servers [2]*server

func TestMain(m *testing.M) {
	ctx := context.Background()
	both, err := stack.StartBothFlavors(ctx, "--skip-log-bin")
	if err != nil {
		log.Fatal(err)
	}
	defer both.Stop()
	for flavor, mysql := range both {
		servers[flavor] = &server{MySQL: mysql}
		if err := servers[flavor].load(ctx); err != nil {
			log.Panic(err)
		}
	}
	m.Run()
}

func (s *server) load(ctx context.Context) (err error) {
	if err := site.Load(ctx, s.DB, site.Options{Scale: 0.02}); err != nil {
		return err
	}
	if _, err := s.DB.ExecContext(ctx, fixtures); err != nil {
		return err
	}
	s.pool, err = database.Open(database.Server{Address: s.Addr, Username: "root"})
	return err
}

func onEachServer(t *testing.T, test func(t *testing.T, s *server)) {
	for name, flavor := range stack.Flavors {
		t.Run(name, func(t *testing.T) { test(t, servers[flavor]) })
	}
}

var limits = database.Limits{Database: "wordpress", Timeout: time.Minute}

func (s *server) read(t *testing.T, do func(context.Context, database.Querier) error) {
	t.Helper()
	if err := s.pool.Read(t.Context(), limits, do); err != nil {
		t.Fatal(err)
	}
}

func (s *server) build(t *testing.T, p *Plan) (built Built) {
	t.Helper()
	s.read(t, func(ctx context.Context, db database.Querier) (err error) {
		built, err = p.Build(ctx, db)
		return err
	})
	return built
}

type backendEdit func(*v1alpha1.WordPress)

func igbinary(w *v1alpha1.WordPress)  { w.Serializer = v1alpha1.SerializerIgbinary }
func wpRedis(w *v1alpha1.WordPress)   { w.DropIn = v1alpha1.DropInWPRedis }
func multisite(w *v1alpha1.WordPress) { w.Multisite = true }
func salted(w *v1alpha1.WordPress)    { w.KeyPrefix = "salt_" }

var noon = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)

// specOf reads a spec from YAML as kubectl does, and fills in the defaults that a plan heeds.
func specOf(t *testing.T, text string) *v1alpha1.CachedQuerySpec {
	t.Helper()
	spec := &v1alpha1.CachedQuerySpec{BlogID: 1, Reader: v1alpha1.ReaderObjectCache}
	if err := yaml.UnmarshalStrict([]byte(text), spec); err != nil {
		t.Fatal(err)
	}
	if spec.SQL != nil {
		spec.SQL.Shape = cmp.Or(spec.SQL.Shape, v1alpha1.ShapeRows)
	}
	return spec
}

func compileAt(spec *v1alpha1.CachedQuerySpec, now time.Time, edits ...backendEdit) (*Plan, error) {
	backend := &v1alpha1.CacheBackendSpec{MySQL: v1alpha1.MySQL{Database: "wordpress"}, WordPress: site.WordPress()}
	backend.WordPress.PostTypes = append(backend.WordPress.PostTypes, v1alpha1.PostType{Name: "note"})
	for _, edit := range edits {
		edit(&backend.WordPress)
	}
	return Compile(spec, backend, now)
}

func mustCompile(t *testing.T, text string, edits ...backendEdit) *Plan {
	t.Helper()
	return mustCompileAt(t, specOf(t, text), noon, edits...)
}

func mustCompileAt(t *testing.T, spec *v1alpha1.CachedQuerySpec, now time.Time, edits ...backendEdit) *Plan {
	t.Helper()
	compiled, err := compileAt(spec, now, edits...)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func wantRefusal(t *testing.T, text, field, phrase string, edits ...backendEdit) {
	t.Helper()
	_, err := compileAt(specOf(t, text), noon, edits...)
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Field != field || !strings.Contains(err.Error(), phrase) {
		t.Errorf("%s\ngot the error %v\nwant one about %s with %q", text, err, field, phrase)
	}
}
