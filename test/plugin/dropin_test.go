//go:build wordpress

package plugin

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/objectcache"
	"github.com/keepwarm/keepwarm/internal/php"
	"github.com/keepwarm/keepwarm/test/site"
)

// checkKeysAndValues requires that the drop-in stores what the operator would, where it would.
func checkKeysAndValues(s *testSite, setup string) {
	s.Helper()
	want := map[string]string{}
	for _, group := range []string{"g", "", "G:x y", "users", "site-transient"} {
		for i, source := range []string{`[ 1, 'a', 'a', [] ]`, `'text'`, `'12'`, `''`, `'i:5;'`, `'1:30'`, `null`} {
			key := fmt.Sprint("A:b ", i)
			setup += fmt.Sprintf("; wp_cache_set( '%s', %s, '%s' )", key, source, group)
			literal, err := php.ParseLiteral(source, time.Now())
			check(s.T, err)
			want[s.key(group, key)] = string(objectcache.Encode(&s.backend.WordPress, literal.Value))
		}
	}
	run[any](s, setup+";")
	for key, value := range want {
		if stored, err := redis.Client.Get(s.Context(), key).Result(); err != nil || stored != value {
			s.Errorf("%s holds %q, %v; want %q", key, stored, err, value)
		}
	}
}

func (s *testSite) salt(prefix string) {
	s.wp.Constants["WP_CACHE_KEY_SALT"], s.wp.Constants["WP_REDIS_PREFIX"], s.backend.WordPress.KeyPrefix = prefix, prefix, prefix
}

func TestPrefixesAndSerializers(t *testing.T) {
	checkKeysAndValues(newSite(t), "")

	s := newSampledSite(t)
	s.salt(" my site: ")
	if dropIn(t) == v1alpha1.DropInRedisObjectCache {
		s.wp.Constants["WP_REDIS_IGBINARY"], s.backend.WordPress.Serializer = true, v1alpha1.SerializerIgbinary
	}
	checkKeysAndValues(s, "")
	backend, _ := s.discovered("")
	s.backend.WordPress = backend.WordPress
	s.fillArgs(latest)
	s.fillYAML(`{args: {post_type: page}}`)
	s.probe(warm, "", latest)
	s.probe(warm, "", `[ 'post_type' => 'page' ], 'posts_of'`)
}

func TestEachBlogOfANetworkHasItsOwnEntries(t *testing.T) {
	s := newSampledSite(t)
	s.salt("net_")
	s.wp.Database, s.backend.MySQL.Database, s.backend.WordPress.Multisite = "network", "network", true
	check(t, site.Load(t.Context(), mysql.DB, site.Options{Database: "network", Scale: 0.02}))
	s.without().expect(`
		define( 'WP_INSTALLING_NETWORK', true );
		require ABSPATH . 'wp-admin/includes/upgrade.php';
		foreach ( $GLOBALS['wpdb']->tables( 'ms_global' ) as $name => $table ) { $GLOBALS['wpdb']->$name = $table; }
		install_network();
		return populate_network( 1, 'site.test', 'admin@site.test', 'Network', '/', false );`, "true")
	maps.Copy(s.wp.Constants, map[string]any{"MULTISITE": true, "SUBDOMAIN_INSTALL": false, "DOMAIN_CURRENT_SITE": "site.test", "PATH_CURRENT_SITE": "/"})
	s.expect(`return wp_insert_site( [ 'domain' => 'site.test', 'path' => '/two/', 'user_id' => 1 ] );`, "2")

	s.fillArgs(latest)
	s.probe(cold, "switch_to_blog( 2 )", latest)
	s.blogID = 2
	s.fillArgs(latest)
	checkKeysAndValues(s, "switch_to_blog( 2 )")
	both := s.answers(`$first = probe( ` + latest + ` ); switch_to_blog( 2 ); $second = probe( ` + latest + ` );
		restore_current_blog(); return [ $first, $second ];`)
	if !both[0].Warm || !both[1].Warm || both[0].Digest == both[1].Digest {
		t.Errorf("the two blogs give %+v", both)
	}
	if backend, queries := s.discovered(""); !backend.WordPress.Multisite || len(queries) != 1 || queries[0].BlogID != 1 {
		t.Errorf("discovery gives %+v and %+v", backend.WordPress, queries)
	}
}

func TestDateCallsGiveWhatWordPresssDo(t *testing.T) {
	const calls = `[ date( 'Y-m-d H' ), gmdate( 'Y-m-d H' ), wp_date( 'Y-m-d H P' ), current_time( 'D j H' ), current_time( 'H', true ),
		date( 'Y-m-d H', current_time( 'timestamp' ) ), date( 'z', current_time( 'timestamp' ) ) ]`
	zone, err := time.LoadLocation("Pacific/Kiritimati")
	check(t, err)
	before, _ := php.ParseLiteral(calls, time.Now().In(zone))
	got := run[string](newSite(t), `add_filter( 'pre_option_timezone_string', fn() => '`+zone.String()+`' ); return serialize( `+calls+` );`)
	after, _ := php.ParseLiteral(calls, time.Now().In(zone))
	if got != string(php.Serialize(before.Value)) && got != string(php.Serialize(after.Value)) {
		t.Errorf("WordPress gives %s, and the parser %s", got, php.Serialize(after.Value))
	}
}
