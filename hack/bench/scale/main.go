// Command scale measures three replicas under thousands of CachedQueries. It needs Linux's /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/keepwarm/keepwarm/hack/measure"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

const (
	replicas = 3
	// giveUpAfter bounds each wait for all entries.
	giveUpAfter = 15 * time.Minute
)

// options are the flags.
type options struct {
	small, large                                 int
	ttl, smallPeriod, largePeriod, starved, idle time.Duration
	scale                                        float64
	profiles                                     string
	seed                                         uint64
}

func main() {
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "the site's seed")
	flag.Float64Var(&o.scale, "scale", 0.02, "the site's size, as a multiple of the reference site's")
	flag.IntVar(&o.small, "small", 1000, "entries in the run that gives the baseline")
	flag.IntVar(&o.large, "large", 10000, "entries in the main run")
	flag.DurationVar(&o.ttl, "ttl", time.Minute, "the entries' TTL")
	flag.DurationVar(&o.smallPeriod, "small-period", 40*time.Second, "how long the baseline is measured")
	flag.DurationVar(&o.largePeriod, "large-period", 5*time.Minute, "how long the main run is measured")
	flag.DurationVar(&o.starved, "starved", 2*time.Minute, "how long busy loops take most of the CPU; 0 leaves that out")
	flag.DurationVar(&o.idle, "idle", time.Minute, "how long the operator is measured with hour-long entries; 0 leaves that out")
	flag.StringVar(&o.profiles, "profiles", "", "folder for CPU and heap profiles of the status writer")
	measure.Main(func(ctx context.Context) error { return run(ctx, o) })
}

// bench is the running system, and the table of results so far.
type bench struct {
	*kube.World
	options
	objects   *objects
	pprofAddr string
	table     *tabwriter.Writer
}

func run(ctx context.Context, o options) (err error) {
	if o.small < 1 || o.large < o.small {
		return errors.New("-small must be at least 1, and -large at least -small")
	}
	if o.ttl >= time.Hour {
		return errors.New("-ttl must be under the hour with which idleness is measured")
	}
	b := &bench{options: o, table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	if b.pprofAddr, err = stack.FreeAddr(); err != nil {
		return err
	}
	// The first replica gets the Lease, and so has the most to do.
	b.World, err = kube.Up(ctx, kube.Options{
		Flavor: stack.InstalledFlavor(), MySQLFlags: stack.RecordStatements, Site: site.Options{Seed: o.seed, Scale: o.scale},
		Replicas: 1, ReplicaFlags: []string{"--pprof-bind-address=" + b.pprofAddr},
	})
	if err != nil {
		return err
	}
	defer b.Stop()
	for range replicas - 1 {
		if _, err := b.AddReplica(ctx); err != nil {
			return err
		}
	}
	if b.objects, err = watchObjects(ctx, b.Cluster); err != nil {
		return err
	}

	fmt.Fprintln(b.table, "MEASURE\tTARGET\tRESULT")
	defer b.table.Flush()
	for _, step := range []func(context.Context) error{b.applyOneByOne, b.compareSizes, b.scrape, b.restartReplica, b.starve, b.idleCost} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// row adds a result to the table, and shows it at once too, since the table takes minutes.
func (b *bench) row(name, target, layout string, args ...any) {
	result := fmt.Sprintf(layout, args...)
	load, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(load), " ")
	log.Printf("%s: %s (load %s)", name, result, lastMinute)
	fmt.Fprintf(b.table, "%s\t%s\t%s\n", name, target, result)
}
