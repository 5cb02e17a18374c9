// Command cli times keepwarm's commands: lint on many manifests, query for each form, reader and serializer, and status.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/hack/measure"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

const (
	commandRepeats = 3
	queryRepeats   = 200
)

// Each form asks for the twenty newest products, but for the one whose ID fills the %d.
var forms = []struct{ name, spec string }{
	{"args", "args: {post_type: product, posts_per_page: 20, no_found_rows: true, post__not_in: [%d]}"},
	{"phpArgs", `phpArgs: "['post_type' => 'product', 'posts_per_page' => 20, 'no_found_rows' => true, 'post__not_in' => [%d]]"`},
	{"sql", `sql: {query: "SELECT wp_posts.* FROM wp_posts WHERE post_type = 'product' AND post_status = 'publish' AND ID <> ? ` +
		`ORDER BY post_date DESC LIMIT 20", params: [%d]}`},
}

type bench struct {
	*kube.World
	keepwarm string
}

var (
	count = flag.Int("count", 10000, "how many CachedQueries lint and status get")
	seed  = flag.Uint64("seed", 1, "the site's seed")
	scale = flag.Float64("scale", 1, "the site's size, as a multiple of the reference site's")
)

func main() { measure.Main(run) }

func run(ctx context.Context) (err error) {
	var b bench
	if b.keepwarm, err = kube.Binary(); err != nil {
		return err
	}
	if b.World, err = kube.Up(ctx, kube.Options{Site: site.Options{Seed: *seed, Scale: *scale}}); err != nil {
		return err
	}
	defer b.Stop()
	if err := b.lint(ctx, *count); err != nil {
		return err
	}
	if err := b.query(ctx); err != nil {
		return err
	}
	return b.status(ctx, *count)
}

// manifests returns count CachedQueries, which take turns among the specs.
func manifests(count int, reader v1alpha1.Reader, specs ...string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "---\napiVersion: keepwarm.dev/v1alpha1\nkind: CachedQuery\nmetadata:\n  name: q%d\nspec:\n  ttl: 1h\n  reader: %s\n  %s\n",
			i, reader, fmt.Sprintf(specs[i%len(specs)], i+1))
		if reader != v1alpha1.ReaderWPQuery {
			fmt.Fprintf(&text, "  key: k%d\n", i)
		}
		if reader == v1alpha1.ReaderObjectCache {
			text.WriteString("  group: bench\n")
		}
	}
	return text.String()
}

// fastest runs a program a few times, and prints its least wall and CPU time.
func (b *bench) fastest(ctx context.Context, label, stdin, program string, args ...string) error {
	wall, cpu := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for range commandRepeats {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Stdin = strings.NewReader(stdin)
		began := time.Now()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", label, err, output[max(0, len(output)-1000):])
		}
		wall, cpu = min(wall, time.Since(began)), min(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	fmt.Printf("%-40s %6.2f s, %6.2f s of CPU\n", label, wall.Seconds(), cpu.Seconds())
	return nil
}

func (b *bench) lint(ctx context.Context, count int) error {
	for _, n := range []int{1, count / 10, count} {
		text := manifests(n, v1alpha1.ReaderObjectCache, forms[0].spec, forms[1].spec, forms[2].spec)
		if err := b.fastest(ctx, fmt.Sprintf("lint, %d manifests", n), text, b.keepwarm, "lint", "-f", "-"); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) query(ctx context.Context) error {
	_, err := b.CreateBackend(ctx, "igbinary", func(spec *v1alpha1.CacheBackendSpec) { spec.WordPress.Serializer = v1alpha1.SerializerIgbinary })
	if err != nil {
		return err
	}
	fmt.Printf("\nquery, the median of %d rebuilds of 20 products\n%-8s %-12s %-10s %8s %8s\n", queryRepeats, "form", "reader", "serializer", "ms", "bytes")
	for _, form := range forms {
		for _, c := range []struct {
			reader                v1alpha1.Reader
			serializer, namespace string
		}{
			{v1alpha1.ReaderObjectCache, "PHP", "default"},
			{v1alpha1.ReaderObjectCache, "Igbinary", "igbinary"},
			{v1alpha1.ReaderWPQuery, "PHP", "default"},
			{v1alpha1.ReaderWPQuery, "Igbinary", "igbinary"},
			{v1alpha1.ReaderJSON, "-", "default"},
		} {
			median, size, err := b.medianRebuild(ctx, c.namespace, manifests(queryRepeats, c.reader, form.spec))
			if err != nil {
				return err
			}
			fmt.Printf("%-8s %-12s %-10s %8.2f %8d\n", form.name, c.reader, c.serializer, median, size)
		}
	}
	return nil
}

func (b *bench) medianRebuild(ctx context.Context, namespace, text string) (milliseconds float64, size int, err error) {
	cmd := exec.CommandContext(ctx, b.keepwarm, "query", "-f", "-", "-o", "json", "-n", namespace, "--kubeconfig", b.Kubeconfig)
	cmd.Stdin = strings.NewReader(text)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, 0, fmt.Errorf("query: %w: %.1000s", err, output)
	}
	var times []float64
	for line := range strings.Lines(string(output)) {
		var record struct {
			Milliseconds float64
			Bytes        int
		}
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			return 0, 0, err
		}
		times, size = append(times, record.Milliseconds), record.Bytes
	}
	slices.Sort(times)
	return times[len(times)/2], size, nil
}

func (b *bench) status(ctx context.Context, count int) error {
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range count {
		creating.Go(func() error {
			return b.Client.Create(ctx, &v1alpha1.CachedQuery{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("q", i)},
				Spec:       v1alpha1.CachedQuerySpec{TTL: "1h", PHPArgs: fmt.Sprintf("['p' => %d]", i)},
			})
		})
	}
	if err := creating.Wait(); err != nil {
		return err
	}
	kubectl, err := stack.Program("kubectl")
	if err != nil {
		return err
	}
	cache, err := stack.NewScratch("kubectl")
	if err != nil {
		return err
	}
	defer cache.Remove()
	fmt.Println()
	if err := b.fastest(ctx, fmt.Sprintf("status -A, %d objects", count), "", b.keepwarm, "status", "-A", "--kubeconfig", b.Kubeconfig); err != nil {
		return err
	}
	return b.fastest(ctx, "kubectl get cq -A, the same", "", kubectl, "get", "cq", "-A", "--kubeconfig", b.Kubeconfig, "--cache-dir", cache.Path())
}
