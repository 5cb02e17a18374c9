// Command plugin measures a page of eight heavy queries under load and constant saves,
// served by the must-use plugin and by plain WordPress with its object cache.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"text/tabwriter"
	"time"

	"github.com/keepwarm/keepwarm/hack/measure"
	"github.com/keepwarm/keepwarm/test/plugin"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

const (
	savesPerSecond = 10
	editors        = 5 // One alone would fall behind on a loaded database.
	targetRatio    = 5
)

var (
	duration = flag.Duration("duration", 20*time.Second, "how long to load each site")
	clients  = flag.Int("clients", 4, "how many requests to have in flight, each with a PHP process of its own")
	seed     = flag.Uint64("seed", 1, "the site's seed")
	scale    = flag.Float64("scale", 1, "the site's size, as a multiple of the reference site's")
)

func main() { measure.Main(run) }

func run(ctx context.Context) error {
	log.SetFlags(0)
	log.Printf("Starting a site of seed %d and scale %g, a cluster and the operator.", *seed, *scale)
	world, err := kube.Up(ctx, kube.Options{Site: site.Options{Seed: *seed, Scale: *scale}, Replicas: 1})
	if err != nil {
		return err
	}
	defer world.Stop()
	plain := stack.WordPress{MySQL: world.MySQL.Addr, Redis: world.Redis.Addr}
	served := plain
	served.MustUsePlugins = []string{plugin.File()}

	// The baseline goes first, while the operator has nothing to do.
	log.Printf("Loading plain WordPress for %v.", *duration)
	before, err := load(ctx, plain, *duration, *clients)
	if err != nil {
		return err
	}
	manifests, err := plugin.Discover(ctx, served, []string{"/"}, "--no-backend")
	if err != nil {
		return err
	}
	if err := plugin.Warm(ctx, world.Cluster, manifests); err != nil {
		return err
	}
	log.Printf("Loading WordPress with the plugin for %v.", *duration)
	after, err := load(ctx, served, *duration, *clients)
	if err != nil {
		return err
	}
	report(before, after)

	cmd := served.Command(ctx, stack.Root("hack", "bench", "plugin", "costs.php"), stack.Root("test", "plugin", "php", "theme", "lists.json"))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func report(before, after outcome) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nSITE\tREQUESTS\tPER SECOND\tP50\tP99\tLIST STATEMENTS\tSAVES A SECOND")
	for i, o := range []outcome{before, after} {
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%v\t%v\t%d\t%.1f\n", []string{"plain WordPress", "with keepwarm"}[i], len(o.latencies), o.rate(),
			o.percentile(50).Round(100*time.Microsecond), o.percentile(99).Round(100*time.Microsecond), o.lists, float64(o.saves)/duration.Seconds())
	}
	faster, lower := after.rate()/before.rate(), float64(before.percentile(99))/float64(after.percentile(99))
	verdict := map[bool]string{true: "met", false: "MISSED"}
	fmt.Fprintln(table, "\nMEASURE\tRESULT\tTARGET")
	fmt.Fprintf(table, "requests a second\t%.1fx\t%dx, %s\n", faster, targetRatio, verdict[faster >= targetRatio])
	fmt.Fprintf(table, "p99, lower by\t%.1fx\t%dx, %s\n", lower, targetRatio, verdict[lower >= targetRatio])
	fmt.Fprintf(table, "list statements\t%d\t0, %s\n\n", after.lists, verdict[after.lists == 0])
	table.Flush()
}
