package cli

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

const one = "sql: {query: SELECT 1}, key: k, group: g"

// backendYAML has no Redis that could be reached: port 0 takes no connection.
func backendYAML(database string) string {
	return fmt.Sprintf(`---
apiVersion: keepwarm.dev/v1alpha1
kind: CacheBackend
metadata: {name: default}
spec:
  mysql: {address: %q, database: %s, username: %s, secretRef: {name: %s}}
  redis: {addresses: ["127.0.0.1:0"]}
`, world.MySQL.Addr, database, kube.Username, kube.SecretName)
}

func secretYAML(body string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: " + kube.SecretName + ", labels: {keepwarm.dev/credentials: 'true'}}\n" + body + "\n"
}

var rightSecret = secretYAML("stringData: {password: " + kube.Password + "}")

func TestQueryRunsTheSamplesOnTheClustersBackend(t *testing.T) {
	paths, _ := filepath.Glob(samples + "/*.yaml")
	paths = slices.DeleteFunc(paths, func(path string) bool {
		text, _ := os.ReadFile(path)
		return !strings.Contains(string(text), "kind: CachedQuery")
	})
	got := inCluster(t.Context(), append([]string{"query", "-o", "json", "--explain"}, paths...)...)
	got.want(t, 0, productsKey)
	records := jsonLines[map[string]any](t, got.stdout)
	for _, record := range records {
		name, key, sql := record["name"].(string), record["redisKey"].(string), record["sql"].(string)
		// Whether any event is upcoming depends on today's date.
		if key == "" || !strings.Contains(sql, "SELECT") || record["milliseconds"].(float64) <= 0 || record["explain"] == nil ||
			record["rows"].(float64) == 0 && name != "upcoming-events" {
			t.Errorf("got %v", record)
		}
	}
	if len(records) != len(paths) || world.Redis.Client.Exists(t.Context(), productsKey).Val() != 0 {
		t.Errorf("%d samples gave %d lines, or Redis was written to", len(paths), len(records))
	}
}

func TestQueryTakesBackendAndSecretFromTheFiles(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(kube.Password))
	for secret, want := range map[string]string{
		rightSecret: "default/q: 1 row, ",
		secretYAML("data: {password: " + encoded + "}"): "default/q: 1 row, ",
		secretYAML("stringData: {password: wrong}"):     "MySQL denied access",
		secretYAML("data: {password: not-base64!}"):     "in base64",
		strings.Replace(rightSecret, "true", "no", 1):   "keepwarm.dev/credentials",
		"": "no cluster is configured",
	} {
		status := 1
		if strings.Contains(want, "1 row") {
			status = 0
		}
		got := keepwarm(t.Context(), queryYAML("q", one)+backendYAML("wordpress")+secret, "query", "-f", "-")
		got.want(t, status, want)
		if all := got.stdout + got.stderr; strings.Contains(all, kube.Password) || strings.Contains(all, "not-base64") {
			t.Errorf("a password shows in %s", all)
		}
	}
	keepwarm(t.Context(), queryYAML("q", one)+backendYAML("wordpress"), "query", "-f", "-", "--explain", "--kubeconfig", world.Kubeconfig).
		want(t, 0, "1 row", "  SQL:\n    SELECT 1\n  Plan:\n")
}

func TestOneFailingQueryDoesNotStopTheRest(t *testing.T) {
	cases := [][2]string{
		{"args: {p: 1}, timeout: 1d", "<stdin>:5: spec.timeout"},
		{"args: {lang: de}", "<stdin>:10: spec.args"},
		{"sql: {query: SELECT 1 FROM absent}, key: k, group: g", "doesn't exist"},
		{"sql: {query: SELECT SLEEP(30)}, key: k, group: g, timeout: 100ms", "timeout"},
		{one + ", backendRef: {name: absent}", "CacheBackend default/absent is not in the files"},
		{one, ""},
	}
	var text strings.Builder
	for i, c := range cases {
		text.WriteString(queryYAML(fmt.Sprint("q", i), c[0]))
	}
	got := keepwarm(t.Context(), text.String()+backendYAML("wordpress")+rightSecret, "query", "-f", "-", "-o", "json")
	records := jsonLines[queryRecord](t, got.stdout)
	if got.status != 1 || len(records) != len(cases) {
		t.Fatalf("got %+v", got)
	}
	for i, record := range records {
		if want := cases[i][1]; record.Name != fmt.Sprint("q", i) || !strings.Contains(record.Error, want) || want == "" && record.Rows != 1 {
			t.Errorf("got %+v, want the error %q", record, want)
		}
	}
}

func TestAQueryThatTimesOutIsStillExplained(t *testing.T) {
	// Every read of this site's posts is slow.
	const onSite = " ON sluggish.* TO '" + kube.Username + "'@'127.0.0.1'; "
	execSQL(t, "CREATE DATABASE sluggish; GRANT SELECT"+onSite+
		"CREATE VIEW sluggish.wp_options AS SELECT * FROM wordpress.wp_options; "+
		"CREATE VIEW sluggish.wp_posts AS SELECT * FROM wordpress.wp_posts WHERE SLEEP(ID + 30) = 0")
	explain := func(spec string) outcome {
		return keepwarm(t.Context(), queryYAML("q", spec+", timeout: 1s")+backendYAML("sluggish")+rightSecret, "query", "-f", "-", "--explain")
	}
	const list = "sql: {query: SELECT wp_posts.ID FROM wp_posts}"
	explain(list+", key: k, group: g").want(t, 1, "past its timeout", "cannot be explained", "privileges")

	execSQL(t, "GRANT SHOW VIEW"+onSite)
	for _, spec := range []string{"args: {post_type: post}", list + ", key: k, group: g", list + ", reader: WPQuery"} {
		explain(spec).want(t, 1, "past its timeout", "  SQL:\n", "wp_posts", "  Plan:\n    select_type")
	}
}

func TestQueryReadsDatesInTheSitesZone(t *testing.T) {
	if err := site.Load(t.Context(), world.MySQL.DB, site.Options{Database: "far_east", Scale: 0.001}); err != nil {
		t.Fatal(err)
	}
	execSQL(t, "GRANT SELECT ON far_east.* TO '"+kube.Username+"'@'127.0.0.1'; "+
		"REPLACE INTO far_east.wp_options (option_name, option_value) VALUES ('timezone_string', 'Pacific/Kiritimati')")
	hour := func() string { return time.Now().UTC().Add(14 * time.Hour).Format("2006-01-02 15") }
	before := hour()
	got := keepwarm(t.Context(), backendYAML("far_east")+rightSecret+
		queryYAML("q", `key: k, group: g, phpArgs: "['title' => wp_date('Y-m-d H')]"`), "query", "-f", "-", "-o", "json")
	if !strings.Contains(got.stdout, before) && !strings.Contains(got.stdout, hour()) {
		t.Errorf("%q is not in %+v", before, got)
	}
}
