package install_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

const alertsFile = "config/monitoring/alerts.yaml"

var metricName = regexp.MustCompile(`keepwarm_[a-z_]+`)

func TestAlertRules(t *testing.T) {
	const cases = "test/install/testdata/alerts-test.yaml"
	offline(t, "promtool", "test", "rules", cases)

	var file struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(readFile(t, alertsFile)), &file))
	for _, rule := range file.Groups[0].Rules {
		if !strings.Contains(readFile(t, cases), `alertname="`+rule.Alert+`"`) {
			t.Errorf("no case makes %s fire", rule.Alert)
		}
		if !strings.HasSuffix(rule.Annotations["runbook_url"], "/docs/monitoring.md#"+strings.ToLower(rule.Alert)) ||
			!strings.Contains(readFile(t, "docs/monitoring.md"), "\n### "+rule.Alert+"\n") {
			t.Errorf("%s links to no runbook entry", rule.Alert)
		}
	}
}

type prometheus struct {
	*stack.Process
	addr string
}

func startPrometheus(t *testing.T, replicas []*kube.Replica) *prometheus {
	t.Helper()
	program, err := stack.Program("prometheus")
	must(t, err)
	addr, err := stack.FreeAddr()
	must(t, err)
	scratch, err := stack.NewScratch("prometheus")
	must(t, err)
	var targets []string
	for _, replica := range replicas {
		targets = append(targets, fmt.Sprintf("%q", replica.MetricsAddr))
	}
	config := fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - {job_name: keepwarm, honor_labels: true, static_configs: [{targets: [%s], labels: {namespace: %s}}]}
`, stack.Root(alertsFile), strings.Join(targets, ","), systemNamespace)
	must(t, os.WriteFile(scratch.Path("config.yaml"), []byte(config), 0o600))
	ready := func(ctx context.Context) error {
		_, err := kube.Get(ctx, "http://"+addr+"/-/ready")
		return err
	}
	process, err := stack.StartProcess(t.Context(), scratch, ready, program,
		"--config.file=config.yaml", "--storage.tsdb.path=data", "--web.listen-address="+addr)
	return stack.ForTest(&prometheus{process, addr}, err)(t)
}

// await waits until the expression gives at least one series with a number.
func (p *prometheus) await(t *testing.T, what, expression string) {
	t.Helper()
	stack.Eventually(t, patience, func() error {
		body, err := kube.Get(t.Context(), "http://"+p.addr+"/api/v1/query?query="+url.QueryEscape(expression))
		if err != nil {
			return err
		}
		var reply struct {
			Data struct{ Result []struct{ Value [2]any } }
		}
		must(t, json.Unmarshal(body, &reply))
		if series := reply.Data.Result; len(series) == 0 || series[0].Value[1] == "NaN" {
			return fmt.Errorf("%s: no data for %s", what, expression)
		}
		return nil
	})
}

// panelQueries returns each panel's expressions by its title, with Grafana's variables filled in.
func panelQueries(t *testing.T) map[string][]string {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	must(t, json.Unmarshal([]byte(readFile(t, "config/monitoring/dashboard.json")), &dashboard))
	variables := strings.NewReplacer("$namespace", "default", "$backend", ".*", "$__rate_interval", "1m")
	queries := map[string][]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[panel.Title] = append(queries[panel.Title], variables.Replace(target.Expr))
		}
	}
	return queries
}

func TestDashboardOnThreeReplicas(t *testing.T) {
	t.Parallel()
	world := kube.UpForTest(t, kube.Options{Site: smallSite, Replicas: 3})
	server := startPrometheus(t, world.Replicas)
	execute := func(statement string) {
		_, err := world.MySQL.DB.ExecContext(t.Context(), statement)
		must(t, err)
	}
	execute("CREATE TABLE wordpress.counter AS SELECT 0 AS n; CREATE TABLE wordpress.doomed (n INT)")
	manifests := []string{query("default", "doomed", "3s", "SELECT n FROM doomed")}
	for n := range 6 {
		manifests = append(manifests, query("default", fmt.Sprint("q", n), "1h", "SELECT n FROM counter"))
	}
	must(t, world.Apply(t.Context(), strings.Join(manifests, "")))
	waitReady(t, world, "default", "cq", "--all")
	must(t, world.Apply(t.Context(), query("default", "broken", "1h", "SELECT n FROM nowhere")))
	server.await(t, "scrapes", `count(keepwarm_backend_up{server="mysql"}) == 3`)

	execute("DROP TABLE wordpress.doomed; UPDATE wordpress.counter SET n = n + 1")
	must(t, world.Redis.Client.Del(t.Context(), "q0").Err())

	panels := panelQueries(t)
	for title, want := range map[string]int{"Missing": 1, "About to miss": 1, "Stale": 1, "Replicas serving": 3} {
		server.await(t, title, fmt.Sprintf("%s == %d", panels[title][0], want))
	}
	server.await(t, "one row an entry", fmt.Sprintf("count(%s) == 8", panels["Entries"][0]))
	server.await(t, "one loss over all replicas", `sum(keepwarm_entry_losses_total{name="q0"}) == 1`)
	for title, expressions := range panels {
		for _, expression := range expressions {
			server.await(t, title, expression)
		}
	}
	for _, file := range []string{alertsFile, "docs/monitoring.md"} {
		for _, name := range metricName.FindAllString(readFile(t, file), -1) {
			server.await(t, file, fmt.Sprintf("%[1]s or %[1]s_count", name))
		}
	}
	server.await(t, "alert", `ALERTS{alertname="KeepwarmEntryMissing", namespace="default", name="broken"}`)
	server.await(t, "alert", `ALERTS{alertname="KeepwarmEntryStale", namespace="default", name="doomed"}`)

	online(t, world, "kubectl", "delete", "cq", "broken")
	server.await(t, "a deleted query", `absent({__name__=~"keepwarm_.*", name="broken"})`)
	for _, replica := range world.Replicas {
		replica.Kill()
	}
	server.await(t, "alert", `ALERTS{alertname="KeepwarmDown"}`)
}
