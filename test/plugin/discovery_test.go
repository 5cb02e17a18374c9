//go:build wordpress

package plugin

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/manifest"
)

func newSampledSite(t *testing.T) *testSite {
	s := newSite(t)
	s.wp.Constants["KEEPWARM_DISCOVERY"] = 1
	return s
}

// discovered returns the backend and the queries that discovery prints, which must pass lint.
func (s *testSite) discovered(setup string) (backend v1alpha1.CacheBackendSpec, queries []v1alpha1.CachedQuerySpec) {
	s.Helper()
	text := run[string](s, setup+`; return Keepwarm\Backend::manifest() . Keepwarm\Manifests::queries( 1000 );`)
	set, err := manifest.Read(s.Context(), []string{"-"}, strings.NewReader(text), "default")
	check(s.T, err)
	check(s.T, set.Lint(s.Context(), time.Now()))
	for _, object := range set.Objects {
		switch {
		case len(object.Faults) > 0:
			s.Errorf("%v in\n%s", object.Faults, strings.Join(strings.Split(text, "\n")[object.Line-1:][:min(12, strings.Count(text, "\n")-object.Line)], "\n"))
		case object.IsBackend():
			backend = object.Backend.Spec
		default:
			queries = append(queries, object.Query.Spec)
		}
	}
	return backend, queries
}

func TestDiscoveryIsOffByDefault(t *testing.T) {
	s := newSite(t)
	s.probe(cold, "", latest)
	if keys := redis.Client.Keys(t.Context(), "*keepwarm*").Val(); len(keys) > 0 {
		t.Errorf("the plugin stored %v", keys)
	}
}

func TestWhatDiscoveryPrintsMakesTheQueriesWarm(t *testing.T) {
	const hook = `add_filter( 'posts_where', fn( $w, $q ) => $q->get( 'members' ) ? "$w AND wp_posts.ID % 2 AND post_title NOT LIKE '%#: ?%'" : $w, 10, 2 );
		add_action( 'pre_get_posts', fn( $q ) => is_string( $q->get( 'post__in' ) ) && $q->set( 'post__in', wp_parse_id_list( $q->get( 'post__in' ) ) ) );`
	probes := []string{
		`probe( [ 'numberposts' => 3, 'category' => 101, 'exclude' => [ 1001 ] ], 'get_posts' )`,
		`probe( [ 'post_type' => 'page', 'lang' => 'en', 'posts_per_page' => 2.0 ] )`,
		`probe( [ 'post_type' => 'event', 'members' => true ] )`,
		`probe( [ 'post_type' => 'event', 'paged' => 2, 'marker' => new stdClass() ] )`,
		`probe( [ 'post_type' => 'unregistered' ] )`,
		`probe( [ 'tax_query' => [ 'relation' => 'OR', [ 'taxonomy' => 'gone', 'terms' => 1 ], [ 'taxonomy' => 'category', 'terms' => 101 ] ] ] )`,
		`probe( [ 'meta_key' => 'subtitle', 'meta_compare' => '!=', 'meta_value' => "it's \"\$x\" \\ \n---\n\x1b[0m 日本😀" ] )`,
		`probe( [ 'meta_key' => 'subtitle', 'meta_compare' => 'NOT LIKE', 'meta_value' => "'\\ # 日本😀 " ] )`,
		`probe( 'product_cat=pcat-601&posts_per_page=2' )`,
		`probe( [] )`,
		`probe( [ 'post_type' => 'event', 'post__in' => '41001,41002' ] )`,
	}
	code := hook + "return [ " + strings.Join(probes, ",") + " ];"
	s := newSampledSite(t)
	run[any](s, code)
	backend, queries := s.discovered("")
	s.backend.WordPress = backend.WordPress
	for _, query := range queries {
		s.fill(query)
	}
	for i, got := range s.answers(code) {
		if !got.Warm {
			t.Errorf("%s reached the database", probes[i])
		}
	}
	if _, again := s.discovered(""); len(again) != len(queries) {
		t.Errorf("once they are warm, discovery prints %d of its %d queries", len(again), len(queries))
	}
}

func TestDiscoveryRanksByTimeInTheDatabase(t *testing.T) {
	s := newSampledSite(t)
	run[any](s, `
		add_filter( 'posts_where', fn( $w, $q ) => $q->get( 'nap' ) ? "$w AND ( SELECT SLEEP( {$q->get( 'nap' )} ) FROM wp_users LIMIT 1 ) = 0" : $w, 10, 2 );
		add_filter( 'option_sticky_posts', '__return_empty_array' );
		foreach ( range( 1, 10 ) as $_ ) { probe( [ 'post_type' => 'page' ] ); }
		probe( [ 'post_type' => 'event', 'nap' => 1.4, 'fields' => 'ids', 'no_found_rows' => true ] );
		foreach ( range( 1, 4 ) as $_ ) { probe( [ 'post_type' => 'product', 'nap' => 0.525 ] ); }
		foreach ( range( 1, 9 ) as $_ ) { new WP_Query( [ 'post_type' => 'post', 'nap' => 0.7 ] ); }`)
	s.expect(`return array_values( array_map( fn( $r ) => [ $r['query']['subject'], $r['runs'] ], Keepwarm\Totals::costliest( 9 ) ) );`,
		`[["product",4],["event",1],["post",9],["page",10]]`)
}

func TestDiscoveryKeepsNothingPersonal(t *testing.T) {
	s := newSampledSite(t)
	s.fillArgs(latest)
	for _, code := range []string{
		`new WP_Query( [ 's' => 'secret' ] );`,
		`add_action( 'pre_get_posts', fn( $q ) => $q->set( 's', 'secret' ) ); new WP_Query( [ 'cat' => 101 ] );`,
		`$_GET['s'] = 'secret'; new WP_Query( [ 'title' => 'secret' ] );`,
		`$_POST['form']['q'] = "my secret's"; new WP_Query( [ 'meta_key' => 'a', 'meta_compare' => 'LIKE', 'meta_value' => 'secret' ] );`,
		`$GLOBALS['wp_the_query']->query( [ 's' => 'secret' ] ); new WP_Query( [ 'tag' => 'secret' ] );`,
		`new WP_Query( [ 'post_password' => 'secret' ] );`,
		`wp_set_current_user( 1 ); new WP_Query( [ 'title' => 'secret' ] );`,
	} {
		run[any](s, code+"new WP_Query( "+latest+" );")
	}
	stored := redis.Client.Get(t.Context(), s.key("keepwarm_discovery", "totals_v1")).Val()
	if strings.Contains(stored, "secret") || !strings.Contains(stored, "ignore_sticky_posts") {
		t.Errorf("the totals are %s", stored)
	}
}

func TestDiscoverysTotalsAreBounded(t *testing.T) {
	s := newSampledSite(t)
	for round := range 3 {
		run[any](s, fmt.Sprintf(`new WP_Query( [ 'post_type' => 'page', 'post__not_in' => range( 1, 5000 ) ] );
			foreach ( range( 1, 150 ) as $n ) { new WP_Query( [ 'post_type' => 'page', 'post_parent' => $n + %d ] ); }`, 150*round))
	}
	s.expect(`$all = Keepwarm\Totals::costliest( 9999 ); return [ count( $all ), str_contains( serialize( $all ), 'post__not_in' ) ];`, `[200,false]`)
}

func TestDiscoveryDescribesTheSite(t *testing.T) {
	s := newSampledSite(t)
	s.salt(`on: "é" #`)
	got, _ := s.discovered(`
		register_post_type( 'no', [ 'hierarchical' => true, 'has_archive' => 'all', 'query_var' => 'doc', 'taxonomies' => [ 'category' ] ] );
		add_filter( 'wp_search_stopwords', fn() => [ 'und', 'y' ] );
		register_post_status( 'expired', [ 'public' => true ] )`)
	want := v1alpha1.WordPress{
		TablePrefix: "wp_", DropIn: dropIn(t), KeyPrefix: `on: "é" #`, Serializer: v1alpha1.SerializerPHP,
		PostTypes:       append(s.backend.WordPress.PostTypes, v1alpha1.PostType{Name: "no", Hierarchical: true, HasArchive: true, QueryVar: new("doc")}),
		Taxonomies:      append([]v1alpha1.Taxonomy{{Name: "category", PostTypes: []string{"post", "no"}, Hierarchical: true, QueryVar: new("category_name")}}, s.backend.WordPress.Taxonomies...),
		PostStatuses:    []v1alpha1.PostStatus{{Name: "expired", Public: true}},
		SearchStopwords: []string{"und", "y"},
	}
	if diff := cmp.Diff(want, got.WordPress); diff != "" || string(got.MySQL.Address) != mysql.Addr || string(got.Redis.Addresses[0]) != redis.Addr {
		servers, _ := json.Marshal([]any{got.MySQL, got.Redis})
		t.Errorf("the backend has %s, and (-want +got):\n%s", servers, diff)
	}
}
