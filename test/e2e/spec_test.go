package e2e

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/warmer"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

func TestApplyRefusesWithTheMend(t *testing.T) {
	t.Parallel()
	for spec, mend := range map[string]string{
		`args: {p: 1}, ttl: 1d`:                                     "24h for a day",
		`args: {p: 1}, ttl: 1 hour`:                                 "1h for an hour",
		`args: {p: 1}, ttl: 9999999999h`:                            "up to 8760h",
		`args: {p: 1}, ttl: 10ms`:                                   "at least 1s",
		`args: {p: 1}, ttl: 1h, timeout: 2 min`:                     "with no space",
		`args: {p: 1}, phpArgs: "[]", ttl: 1h`:                      "keep one of args, phpArgs and sql",
		`ttl: 1h`:                                                   "keep one of args, phpArgs and sql",
		`args: {p: 1}, ttl: 1h, refreshEvery: 60m`:                  "refreshEvery must be below ttl: lower it",
		`args: {p: 1}, ttl: 1h, key: k`:                             "key and group together",
		`sql: {query: SELECT 1}, ttl: 1h`:                           "add the key and group",
		`sql: {query: SELECT 1}, ttl: 1h, reader: JSON`:             "needs a key",
		`args: {p: 1}, ttl: 1h, reader: WPQuery, key: k, group: gg`: "remove key and group",
	} {
		if err := world.Apply(t.Context(), manifest("refused", spec)); err == nil || !strings.Contains(err.Error(), mend) {
			t.Errorf("%s: got %v, want %q", spec, err, mend)
		}
	}
}

func TestAClusterRefusesAPrefixThatWouldScatterAnEntrysKeys(t *testing.T) {
	t.Parallel()
	for prefix, refused := range map[string]bool{"": false, "shop}:": false, "a{shop}:{": false, "sa{lt": true, "{}{shop}": true} {
		err := world.Apply(t.Context(), "---\n"+`{apiVersion: keepwarm.dev/v1alpha1, kind: CacheBackend, metadata: {name: cluster}, spec: {
			mysql: {address: "db:3306", database: d, username: u}, redis: {mode: Cluster, addresses: ["redis:6379"]},
			wordpress: {keyPrefix: "`+prefix+`"}}}`, "--dry-run=server")
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "hash tag") {
			t.Errorf("%q: got %v", prefix, err)
		}
	}
}

func TestTheSamplesBecomeReadyAndThenStayQuiet(t *testing.T) {
	t.Parallel()
	s := newTenant(t, 2, nil)
	samples, err := kube.SampleQueries()
	s.Check(err, world.Apply(t.Context(), samples, "-n", s.Namespace))
	s.apply("empty", "args: {post_type: product, post__in: [1]}, key: empty, group: g, ttl: 3s")
	s.apply("busy", s.number("busy", 0)+", ttl: 1h, refreshEvery: 500ms")
	s.kubectl("wait", "--for=condition=Ready", "--timeout=30s", "cachebackends,cachedqueries", "--all")

	products := s.untilCondition("new-products", v1alpha1.ConditionReady, v1alpha1.ReasonWarm, "wp_cache_get").Status
	if want := s.Namespace + ":wp:distributed_queries:wp_q_d38b86790940732a59ac092c77d75d08"; products.RedisKey != want || *products.Rows != 20 ||
		products.Bytes != world.Redis.Client.StrLen(t.Context(), want).Val() || products.Freshness != v1alpha1.FreshnessBinlog {
		t.Errorf("the status is %+v", products)
	}
	if got := s.value("empty"); got != "a:0:{}" {
		t.Errorf("an empty result is cached as %q", got)
	}

	events := func() string {
		return s.kubectl("get", "events", "--field-selector=involvedObject.name=busy", "-o=jsonpath={.items[*].reason}{.items[*].series}")
	}
	s.until("the transition has its Event", func() bool { return events() == v1alpha1.ReasonWarm })
	before, runs := s.untilReady("busy"), len(s.runs()["busy"])
	s.until("it has been refreshed often", func() bool { return len(s.runs()["busy"]) > runs+5 })
	if after := s.untilReady("busy"); after.ResourceVersion != before.ResourceVersion || after.Generation != 1 || events() != v1alpha1.ReasonWarm {
		t.Errorf("routine refreshes took it from %+v to %+v, with the Events %q", before, after, events())
	}
}

func TestEditsTakeEffectAtOnce(t *testing.T) {
	t.Parallel()
	s := newTenant(t, 2, withoutChanges)
	life := func() time.Duration { return world.Redis.Client.PTTL(t.Context(), s.key("k")).Val() }
	s.apply("k", s.number("k", 0)+", ttl: 1h")
	s.untilValue("k", "1")

	s.setNumber(2)
	s.kubectl("annotate", "cq", "k", v1alpha1.RefreshAnnotation+"=now")
	s.kubectl("wait", "cq", "k", "--for=jsonpath={.status.lastHandledRefresh}=now")
	if s.value("k") != "2" || len(s.runs()["k"]) != 2 {
		t.Errorf("after one request, it holds %q after %d rebuilds", s.value("k"), len(s.runs()["k"]))
	}

	s.setNumber(3)
	s.Check(world.Redis.Client.Del(t.Context(), s.key("k")).Err())
	s.untilValue("k", "3")

	s.apply("k", s.number("k", 0)+", ttl: 3s")
	s.until("the lower TTL holds", func() bool { return life() <= 3*time.Second })

	s.apply("k", s.number("k", 0)+", ttl: 3s, suspend: true")
	if suspended := s.untilCondition("k", v1alpha1.ConditionSuspended, v1alpha1.ReasonSuspended); len(suspended.Status.Conditions) != 1 {
		t.Errorf("the conditions are %+v", suspended.Status.Conditions)
	}
	s.untilValue("k", "")
	s.apply("k", s.number("k", 0)+", ttl: 3s")
	s.untilValue("k", "3")

	s.kubectl("delete", "cq", "k")
	if left := life(); left > warmer.Lease {
		t.Errorf("a deleted object's entry has %v left", left)
	}
	s.untilValue("k", "")
}

func TestABrokenQueryKeepsItsValueHarmsNoOtherAndHeals(t *testing.T) {
	t.Parallel()
	s := newTenant(t, 2, withoutChanges)
	cases := []struct {
		name, spec, condition, reason string
		phrases                       []string
	}{
		{"php", `key: php, group: g, phpArgs: "array(\n  'p' => $id )"`, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidQuery, []string{"line 2, column 10"}},
		{"arg", `key: arg, group: g, args: {lang: de}`, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidQuery, []string{"lang", "ignoreArgs"}},
		{"core", `key: alloptions, group: options, args: {p: 1}`, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidQuery, []string{"options"}},
		{"sql", `key: sql, group: g, sql: {query: SELECT n FROM nowhere}`, v1alpha1.ConditionStalled, v1alpha1.ReasonQueryFailed, []string{"nowhere"}},
		{"late", s.number("late", 5) + ", timeout: 100ms", v1alpha1.ConditionReconciling, v1alpha1.ReasonQueryTimedOut, []string{"spec.timeout"}},
		{"ref", s.number("ref", 0) + ", backendRef: {name: typo}", v1alpha1.ConditionReconciling, v1alpha1.ReasonBackendNotFound, []string{"typo"}},
	}
	names := []string{"bystander"}
	for _, c := range cases {
		names = append(names, c.name)
	}
	mend := func() {
		for _, name := range names {
			s.apply(name, s.number(name, 0)+", ttl: 3s")
		}
		for _, name := range names {
			s.untilReady(name)
		}
	}
	mend()
	wantNoMiss := s.read(names...)
	for _, c := range cases {
		s.apply(c.name, c.spec+", ttl: 3s")
	}
	s.setNumber(2)
	for _, c := range cases {
		s.untilCondition(c.name, c.condition, c.reason, c.phrases...)
		s.untilStale(c.name)
		s.untilValue(c.name, "1")
	}
	s.untilValue("bystander", "2")

	mend()
	for _, name := range names {
		s.untilValue(name, "2")
	}
	wantNoMiss()
}

func (s *tenant) untilStale(name string) {
	s.Helper()
	s.kubectl("wait", "cq", name, "--for=condition="+v1alpha1.ConditionStale)
}

func TestABrokenBackendKeepsItsValuesAndHeals(t *testing.T) {
	t.Parallel()
	s := newTenant(t, 2, nil)
	s.apply("k", s.number("k", 0)+", ttl: 3s")
	s.untilReady("k")
	wantNoMiss := s.read("k")
	putPassword := func(password string) {
		s.Check(world.PutSecret(t.Context(), s.Namespace, kube.SecretName, map[string]string{"password": password}))
	}
	for n, c := range []struct {
		reason, phrase string
		breakIt, mend  func()
	}{
		{v1alpha1.ReasonAccessDenied, "denied", func() { putPassword("wrong") }, func() { putPassword(kube.Password + "\n") }},
		{v1alpha1.ReasonInvalidSecret, kube.SecretName, func() { s.kubectl("delete", "secret", kube.SecretName) }, func() { putPassword(kube.Password) }},
		{
			v1alpha1.ReasonInvalidSecret, "kubectl label secret " + kube.SecretName,
			func() { s.kubectl("label", "secret", kube.SecretName, v1alpha1.CredentialsLabel+"-") },
			func() { s.kubectl("label", "secret", kube.SecretName, v1alpha1.CredentialsLabel+"=true") },
		},
		{
			v1alpha1.ReasonBackendNotFound, "default", func() { s.kubectl("delete", "cachebackend", "default") },
			func() {
				_, err := world.CreateBackend(t.Context(), s.Namespace, func(spec *v1alpha1.CacheBackendSpec) { *spec = s.backend.Spec })
				s.Check(err)
			},
		},
	} {
		c.breakIt()
		s.untilCondition("k", v1alpha1.ConditionStale, c.reason, c.phrase)
		s.untilStale("k")
		s.untilReady("k")
		s.setNumber(n + 2)
		c.mend()
		s.untilValue("k", string(rune('2'+n)))
		s.until("status has healed", func() bool {
			return meta.FindStatusCondition(s.untilReady("k").Status.Conditions, v1alpha1.ConditionStale) == nil
		})
	}
	wantNoMiss()
}
