package e2e

import (
	"strings"
	"testing"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/php"
)

func TestKeyConflictsAreFoundAcrossNamespacesAndOperators(t *testing.T) {
	t.Parallel()
	first := newTenant(t, 1, nil)
	second := newTenant(t, 1, func(spec *v1alpha1.CacheBackendSpec) { spec.WordPress.KeyPrefix = first.Namespace + ":" })
	second.setNumber(2)
	applyFirst := func() {
		first.apply("holder", strings.Replace(first.number("k", 0), "key: k", `key: "a:b"`, 1)+", ttl: 1h")
		first.untilReady("holder")
	}
	applyFirst()
	second.apply("rival", second.number("a-b", 0)+", ttl: 1h")
	second.untilCondition("rival", v1alpha1.ConditionStalled, v1alpha1.ReasonKeyConflict, first.Namespace+"/holder")

	first.kubectl("delete", "cq", "holder")
	applyFirst()
	first.untilValue("a-b", "1")
	if runs := second.runs(); len(runs) > 0 {
		t.Errorf("the rival ran %v", runs)
	}
	first.kubectl("delete", "cq", "holder")
	second.untilReady("rival")
	second.untilValue("a-b", "2")
}

func TestPrefixesThatSpellOneKeyConflict(t *testing.T) {
	t.Parallel()
	first := newTenant(t, 0, nil)
	second := newTenant(t, 0, func(spec *v1alpha1.CacheBackendSpec) { spec.WordPress.KeyPrefix = first.Namespace + ":feeds:" })
	first.addReplica("--selector", "team="+first.Namespace)
	first.apply("k", "reader: JSON, key: 'feeds:k', sql: {query: SELECT 1}, ttl: 1h")
	second.apply("k", "reader: JSON, key: k, sql: {query: SELECT 2}, ttl: 1h")
	first.apply("unselected", first.number("unselected", 0)+", ttl: 1h")
	for _, s := range []*tenant{first, second} {
		s.kubectl("label", "cachebackend/default", "cq/k", "team="+first.Namespace)
	}
	second.untilCondition("k", v1alpha1.ConditionStalled, v1alpha1.ReasonKeyConflict, first.Namespace+"/k")
	first.untilReady("k")
	first.kubectl("delete", "cq", "k")
	second.untilReady("k")
	if got := first.kubectl("get", "cq", "unselected", "-o=jsonpath={.status.observedGeneration}"); got != "-1" || first.value("unselected") != "" {
		t.Errorf("an object outside the selector has the observedGeneration %s", got)
	}
}

func TestAWrongSerializerWritesNothing(t *testing.T) {
	t.Parallel()
	s := newTenant(t, 1, nil)
	s.apply("before", s.number("before", 0)+", ttl: 1h")
	s.untilReady("before")
	s.WantPhrases(world.WaitForCondition(t, s.backend, v1alpha1.ConditionSiteFound, v1alpha1.ReasonNotFound).Message, "keyPrefix")

	s.Check(world.Redis.Client.Set(t.Context(), s.Namespace+":wp:options:alloptions", php.Igbinary(php.List("siteurl")), 0).Err())
	world.WaitForCondition(t, s.backend, v1alpha1.ConditionStalled, v1alpha1.ReasonSerializerMismatch)
	s.apply("after", s.number("after", 0)+", ttl: 1h")
	s.apply("json", "reader: JSON, key: json, sql: {query: SELECT 1}, ttl: 1h")
	s.untilReady("json")
	for _, name := range []string{"before", "after"} {
		s.untilCondition(name, v1alpha1.ConditionStalled, v1alpha1.ReasonSerializerMismatch, "Igbinary")
		s.untilValue(name, "")
	}

	s.kubectl("patch", "cachebackend", "default", "--type=merge", `-p={"spec":{"wordpress":{"serializer":"Igbinary"}}}`)
	world.WaitForCondition(t, s.backend, v1alpha1.ConditionSiteFound, v1alpha1.ReasonFound)
	s.untilValue("after", string(php.Igbinary("1")))
}

func TestTablesNotInUTF8WaitForTheSitesCharset(t *testing.T) {
	t.Parallel()
	s := newTenant(t, 1, func(spec *v1alpha1.CacheBackendSpec) { spec.WordPress.TablePrefix = "old_" })
	s.SQL("DROP TABLE IF EXISTS wordpress.old_posts")
	s.apply("early", "key: early, group: g, ttl: 1h, sql: {shape: Value, query: SELECT 'no posts yet'}")
	s.untilValue("early", "no posts yet")

	s.SQL("CREATE TABLE wordpress.old_posts (post_content TEXT) CHARSET latin1; "+
		"INSERT INTO wordpress.old_posts VALUES (x'%x')", "café")
	s.apply("text", "key: text, group: g, ttl: 1h, sql: {shape: Value, query: SELECT post_content FROM old_posts}")
	s.untilCondition("text", v1alpha1.ConditionStalled, v1alpha1.ReasonQueryFailed, "old_posts is stored in latin1", "spec.mysql.charset")
	s.untilValue("text", "")

	for _, step := range [][2]string{{"latin1", "café"}, {"utf8", "cafÃ©"}} {
		s.kubectl("patch", "cachebackend", "default", "--type=merge", `-p={"spec":{"mysql":{"charset":"`+step[0]+`"}}}`)
		s.untilValue("text", step[1])
	}
}

func TestAListThatTheSiteFiltersIsLeftToTheSite(t *testing.T) {
	t.Parallel()
	s := newTenant(t, 2, nil)
	const spec = "args: {post_type: product, fields: ids, posts_per_page: 3}, key: k, group: g, ttl: 1h"
	filtered := string(php.Serialize(php.List(int64(21001))))
	siteBuilds := func() { s.Check(world.Redis.Client.Set(t.Context(), s.key("k"), filtered, 0).Err()) }

	siteBuilds()
	s.apply("k", spec)
	s.untilCondition("k", v1alpha1.ConditionReconciling, v1alpha1.ReasonComparingWithSite)
	s.untilValue("k", "")
	siteBuilds()
	s.untilCondition("k", v1alpha1.ConditionStalled, v1alpha1.ReasonDiffersFromSite, "plugin")
	s.untilValue("k", filtered)

	// Status remembers what Redis and the replicas forget.
	for _, replica := range s.replicas {
		replica.Kill()
	}
	s.Check(world.Redis.Client.Del(t.Context(), world.Redis.Client.Keys(t.Context(), s.Namespace+":*").Val()...).Err())
	s.apply("witness", s.number("witness", 1)+", ttl: 1h")
	s.Check(s.replicas[0].Restart(t.Context()))
	s.untilValue("witness", "1")
	if got := s.value("k"); got != "" {
		t.Errorf("the operator wrote %q", got)
	}
}
