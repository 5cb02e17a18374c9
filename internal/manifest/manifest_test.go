package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const productsKey = "wp:distributed_queries:wp_q_d38b86790940732a59ac092c77d75d08"

// backendYAML takes up 8 lines with its separator, if rest is one line.
func backendYAML(namespace, redis, rest string) string {
	return fmt.Sprintf(`apiVersion: keepwarm.dev/v1alpha1
kind: CacheBackend
metadata: {name: default, namespace: %s}
spec:
  mysql: {address: "db:3306", database: wordpress, username: keepwarm}
  redis: %s
  %s
---
`, namespace, redis, rest)
}

// queryYAML puts the spec's first line on line 5.
func queryYAML(metadata, spec string) string {
	return "apiVersion: keepwarm.dev/v1alpha1\nkind: CachedQuery\nmetadata: {" + metadata + "}\nspec:\n  " +
		strings.ReplaceAll(spec, "\n", "\n  ") + "\n---\n"
}

var plainBackend = backendYAML("default", "{addresses: ['redis:6379']}", "")

func lint(t *testing.T, stdin string, paths ...string) *Set {
	t.Helper()
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	set, err := Read(t.Context(), paths, strings.NewReader(stdin), "default")
	if err == nil {
		err = set.Lint(t.Context(), time.Now())
	}
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func faultsOf(set *Set) (faults []Finding) {
	for _, object := range set.Objects {
		faults = append(faults, object.Faults...)
	}
	return faults
}

func keysOf(t *testing.T, set *Set) (keys []string) {
	t.Helper()
	for _, object := range set.Objects {
		if len(object.Faults) > 0 {
			t.Error(object.Faults)
		}
		if object.RedisKey != "" {
			keys = append(keys, object.RedisKey)
		}
	}
	return keys
}

func TestFaultsNameTheirLine(t *testing.T) {
	query := func(spec string) string { return queryYAML("name: q", spec) }
	for _, c := range []struct {
		text   string
		line   int
		phrase string
	}{
		{query("args: {p: 1}\nttl: 1d"), 6, "24h for a day"},
		{query("args: {p: 1}\nttl: 3600"), 6, "must be of type string"},
		{query("args: {p: 1}"), 4, "spec.ttl: Required"},
		{query("args: {p: 1}\nphpArgs: '[]'\nttl: 1h"), 4, "exactly one way"},
		{query("args: {p: 1}\nttl: 1h\nrefreshEvery: 2h"), 4, "must be below ttl"},
		{query("args: {p: 1}\nttl: 1h\nreader: json"), 7, `"JSON"`},
		{query("args: {p: 1}\nttl: 1h\nfollowchanges: false"), 7, "spec.followchanges: unknown field"},
		{query("ttl: 1h\nargs:\n  p: 1\n  p: 2"), 8, `"p" is also on line 7`},
		{query("ttl: 1h\nargs:\n  p: 1\n  lang: de"), 8, "lang"},
		{query("ttl: 1h\nargs:\n  meta_query:\n    - key: a\n      value: no"), 9, "boolean false"},
		{query("ttl: 1h\nargs:\n  meta_query:\n    - key: _sku\n      value: [a, 010]"), 9, "does not keep 010"},
		{query("ttl: 1h\nargs:\n  meta_key: version\n  meta_value: 1.10"), 8, "does not keep 1.10"},
		{query("ttl: 1h\nargs:\n  s: # none\n  meta_value: #fff\n  meta_key: color"), 8, "takes #fff for a comment"},
		{query("ttl: 1h\nkey: k\ngroup: g\nsql:\n  query: SELECT ?\n  params: [no]"), 10, "does not keep no"},
		{query("ttl: 1h\nphpArgs: |\n  array(\n    'p' => $id,\n  )"), 8, "line 2, column 10"},
		{query("ttl: 1h\nkey: k\ngroup: g\nsql:\n  query: |\n    SELECT 1\n    FOR UPDATE"), 11, "locking clause"},
		{query("ttl: 1h\nargs: {p: 1}\nkey: alloptions\ngroup: options"), 7, "core's cache group"},
		{queryYAML("name: New_Products", "ttl: 1h\nargs: {p: 1}"), 3, "RFC 1123"},
		{queryYAML("name: q, lables: {}", "ttl: 1h\nargs: {p: 1}"), 3, "metadata.lables: unknown field"},
		{queryYAML("", "ttl: 1h\nargs: {p: 1}"), 3, "metadata.name: Required"},
		{query("ttl: 1h\nargs: {p: 1}") + query("ttl: 1h\nargs: {p: 2}"), 10, "also declared at <stdin>:1"},
		{query("ttl: 1h\nargs: {p: 1}") + "a: b\n\tc: d\n---\n", 9, "indent with spaces"},
		{"a:\u00a0b\nc: d\n---\n", 2, "no-break space"},
		{"```yaml\na: b\n---\n", 1, "Markdown fence"},
		{"kind: Secret\nstringData: {password: *hunter2}\n---\n", 1, "a Secret is not valid YAML: check"},
		{strings.Replace(query("ttl: 1h"), "v1alpha1", "v1", 1), 1, "apiVersion must be"},
		{strings.Replace(query("ttl: 1h"), "CachedQuery", "CacheQuery", 1), 2, "kind must be"},
		{backendYAML("other", "{addresses: ['redis://redis']}", ""), 6, "write host:port"},
		{backendYAML("other", "{addresses: ['r:1']}", "wordpress: {postTypes: [{name: a}, {name: a}]}"), 7, "Duplicate value"},
		{"kind: List\nitems:\n- {}\n- apiVersion: keepwarm.dev/v1alpha1\n  kind: CachedQuery\n  metadata: {name: q}\n  spec: {ttl: 1h, args: {lang: de}}\n---\n", 7, "lang"},
		{"a: &a [x, x, x, x, x, x, x, x, x]\n" + aliasBomb() + "---\n", 1, "excessive aliasing"},
	} {
		faults := faultsOf(lint(t, c.text+plainBackend))
		if len(faults) == 0 || faults[0].Line != c.line || !strings.Contains(faults[0].Message, c.phrase) {
			t.Errorf("%s\ngot %v\nwant line %d and %q", c.text, faults, c.line, c.phrase)
		}
	}
}

func aliasBomb() string {
	var text strings.Builder
	for name := 'b'; name <= 'm'; name++ {
		fmt.Fprintf(&text, "%c: &%[1]c [%s]\n", name, strings.Repeat(fmt.Sprintf("*%c, ", name-1), 9))
	}
	return text.String()
}

func TestEveryWayToSaveAManifestGivesTheSameKey(t *testing.T) {
	sample, err := os.ReadFile("../../config/samples/new-products.yaml")
	if err != nil {
		t.Fatal(err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(sample))
	if err != nil {
		t.Fatal(err)
	}
	const asJSON = `{"apiVersion": "keepwarm.dev\/v1alpha1", "kind": "CachedQuery", "status": {"conditions": 1},
	"metadata": {"name": "q", "annotations": {"a": "\ud83d\ude00"}, "creationTimestamp": null}, "spec": {"ttl": "1h", "group": null, "phpArgs":
	"['post_type'=>'product','posts_per_page'=>20,'no_found_rows'=>true,'update_post_meta_cache'=>false,'update_post_term_cache'=>false]"}}`
	for name, text := range map[string]string{
		"plain":       string(sample),
		"CRLF":        strings.ReplaceAll("a: b\n---\n"+string(sample), "\n", "\r\n"),
		"BOM":         "\ufeff" + string(sample),
		"UTF-16":      utf16,
		"among other": "---\n# nothing\n---\n- op: add\n--- # next\napiVersion: other.example/v1\nkind: CachedQuery\n---\n" + string(sample) + "...\n",
		"JSON stream": `{"kind": "Pod"}` + asJSON,
		"JSON list":   `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + `]}`,
	} {
		if diff := cmp.Diff([]string{productsKey}, keysOf(t, lint(t, text))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAnchorsAndHarmlessSpellingsPass(t *testing.T) {
	text := queryYAML("name: q", `ttl: 1h
args:
  monthnum: 08
  no_found_rows: yes
  meta_query:
    - &price {key: _price, value: 10.00, compare: ">", type: "DECIMAL(10,2)"}
    - {<<: *price, value: 20.50, compare: "<"}`)
	if keys := keysOf(t, lint(t, text+plainBackend)); len(keys) != 1 {
		t.Errorf("got the keys %q", keys)
	}
}

func TestFoldersAreReadAtAnyDepthAndEachFileOnce(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.yaml":         queryYAML("name: a", "{ttl: 1h, args: {p: 1}, key: a, group: g}"),
		"deep/er/b.YML":  queryYAML("name: b", "{ttl: 1h, args: {p: 1}, key: b, group: g}"),
		"README.md":      "not: [yaml",
		".github/c.yaml": "not: [yaml",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff([]string{"wp:g:a", "wp:g:b"}, keysOf(t, lint(t, plainBackend, dir, "-", filepath.Join(dir, "a.yaml")))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if _, err := Read(t.Context(), []string{filepath.Join(dir, "absent")}, nil, "default"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing path gives %v", err)
	}
}

func TestASilentStdinCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stdin, terminal := io.Pipe()
	defer terminal.Close()
	if _, err := Read(ctx, []string{"-"}, stdin, "default"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestKeyConflicts(t *testing.T) {
	const one = "{addresses: ['redis.cache.svc:6379']}"
	for name, c := range map[string]struct {
		redis, rest, key string
		conflict         bool
	}{
		"one key":                {one, "", "key: 'a:b', group: g", true},
		"a colon becomes a dash": {one, "", "key: a-b, group: g", true},
		"another reader":         {one, "", "key: 'wp:g:a-b', reader: JSON", true},
		"the Service's own name": {"{addresses: ['Redis.cache.svc.cluster.local:6379']}", "", "key: a-b, group: g", true},
		"another key":            {one, "", "key: a-c, group: g", false},
		"another prefix":         {one, "wordpress: {keyPrefix: two}", "key: a-b, group: g", false},
		"another database":       {"{addresses: ['redis.cache.svc:6379'], db: 1}", "", "key: a-b, group: g", false},
		"another server":         {"{addresses: ['redis.cache.svc:6380']}", "", "key: a-b, group: g", false},
	} {
		faults := faultsOf(lint(t, backendYAML("one", one, "")+backendYAML("two", c.redis, c.rest)+
			queryYAML("name: q, namespace: one", "{ttl: 1h, args: {p: 1}, key: 'a:b', group: g}")+
			queryYAML("name: q, namespace: two", "{ttl: 1h, args: {p: 2}, "+c.key+"}")))
		if found := len(faults) == 1 && strings.Contains(faults[0].Message, "KeyConflict: one/q at <stdin>:17"); found != c.conflict || !found && faults != nil {
			t.Errorf("%s: got %v", name, faults)
		}
	}
}

func TestQueryWithoutItsBackendIsCheckedAsFarAsItCanBe(t *testing.T) {
	for spec, wantFault := range map[string]bool{
		"args: {p: 1}, blogID: 7":                   false,
		"args: {product_cat: shoes}":                false,
		"args: {post_status: expired}":              false,
		"args: {post_per_page: 5}":                  true,
		"phpArgs: 'array('":                         true,
		"args: {orderby: {title: ASC, date: DESC}}": true,
	} {
		object := lint(t, queryYAML("name: q", "{ttl: 1h, "+spec+"}")).Objects[0]
		if len(object.Faults) > 0 != wantFault || len(object.Notes) == 0 || !strings.Contains(object.Notes[0].Message, `CacheBackend "default"`) {
			t.Errorf("%s: faults %v, notes %v", spec, object.Faults, object.Notes)
		}
	}
	twice := queryYAML("name: a", "{ttl: 1h, args: {p: 1}}") + queryYAML("name: b", "{ttl: 1h, args: {p: 1}}")
	if faults := faultsOf(lint(t, twice)); len(faults) != 1 {
		t.Errorf("two queries with one key on one missing backend give %v", faults)
	}
}
