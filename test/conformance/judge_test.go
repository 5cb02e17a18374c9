//go:build wordpress || soak

package conformance

import (
	"bytes"
	"cmp"
	"go/version"
	"maps"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/php"
	"github.com/keepwarm/keepwarm/test/stack"
)

func (b blog) judge(t *testing.T) *Judge {
	t.Helper()
	wordpress := stack.WordPress{MySQL: b.Addr, Database: b.database, MustUsePlugins: []string{stack.Root("test", "conformance", "testdata", "registrations.php")}}
	wordpress.Constants = map[string]any{"DB_CHARSET": cmp.Or(b.charset, "utf8mb4")}
	if b.site.Multisite {
		maps.Copy(wordpress.Constants, map[string]any{
			"MULTISITE": true, "SUBDOMAIN_INSTALL": false, "DOMAIN_CURRENT_SITE": "site.test", "PATH_CURRENT_SITE": "/",
			"SITE_ID_CURRENT_SITE": 1, "BLOG_ID_CURRENT_SITE": 1,
		})
	}
	judge, err := StartJudge(t.Context(), wordpress)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = judge.Stop() }) // The end of the test's context has killed it.
	if b.site.Multisite {
		if err := judge.Call(new(bool), "switch_to_blog", b.site.BlogID); err != nil {
			t.Fatal(err)
		}
	}
	return judge
}

// isOld reports whether WordPress is older than the one whose answers keepwarm gives.
func isOld(wordpress string) bool { return version.Compare("go"+wordpress, "go7.1") < 0 }

// changedSince61 reports whether Debian's WordPress answers the args otherwise than 7.1.
func changedSince61(args php.Value) bool {
	all := With(args)
	excluded, _ := all.Get("author__not_in")
	list, _ := excluded.(string)
	_, columns := all.Get("search_columns")
	return columns || bytes.ContainsAny([]byte(list), ", ")
}

func (b blog) compareLive(t *testing.T, judge *Judge, cases []Case) {
	t.Helper()
	for _, c := range cases {
		if isOld(judge.Version) && changedSince61(c.Args) {
			continue
		}
		want, err := judge.Answer(c.Args)
		if err != nil {
			t.Fatal(err)
		}
		if err := b.check(t, c, want, time.Now()); err != nil {
			t.Errorf("%s %s\n%v", c.ID, php.Serialize(c.Args), err)
		}
	}
}
