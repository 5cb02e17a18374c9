// Command freshness measures how soon entries follow writes, purges and flushes, on three replicas.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/hack/measure"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

var (
	seed   = flag.Uint64("seed", 1, "the site's seed")
	scale  = flag.Float64("scale", 1, "the site's size, as a multiple of the reference site's")
	period = flag.Duration("period", 30*time.Second, "how long each stream of writes lasts")
	budget = flag.Int("budget", 50, "the backend's changes.budgetPercent")
	saves  = flag.Int("saves", 200, "how many saves the stamps get, 1.4 s apart on average")
)

func main() { measure.Main(run) }

// bench is the running system and what is known of its entries.
type bench struct {
	*kube.World
	oracle   *kube.Oracle
	observer *observer
	entries  []entry
	// lastPost is the highest ID before any write.
	lastPost int
	dice     *rand.Rand
}

func run(ctx context.Context) error {
	world, err := kube.Up(ctx, kube.Options{
		Flavor: stack.InstalledFlavor(), Replicas: 3, RedisArgs: []string{"--notify-keyspace-events", "K$gxe"},
		Site:    site.Options{Seed: *seed, Scale: *scale},
		Backend: func(spec *v1alpha1.CacheBackendSpec) { spec.Changes.BudgetPercent = int32(*budget) },
		// As on a well-run site, the data fits in memory.
		MySQLFlags: []string{fmt.Sprintf("--innodb-buffer-pool-size=%.0fM", 256+256**scale)},
	})
	if err != nil {
		return err
	}
	defer world.Stop()
	b := &bench{World: world, dice: rand.New(rand.NewPCG(*seed, 1))}
	if err := world.MySQL.DB.QueryRowContext(ctx, "SELECT MAX(ID) FROM wordpress.wp_posts").Scan(&b.lastPost); err != nil {
		return err
	}
	if b.oracle, err = world.NewOracle(ctx); err != nil {
		return err
	}
	defer b.oracle.Close()
	if b.observer, err = observe(ctx, world.Redis.Client); err != nil {
		return err
	}
	defer b.observer.stop()

	for _, step := range []func(context.Context) error{
		b.createEntries, b.irrelevantWrites, b.mixedWrites, b.deletedKeys, b.flush, b.purges, b.bulkUpdate, b.stamps,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// report prints a figure, and its target if it has one.
func report(name, figure, target string) {
	if target != "" {
		target = "target: " + target
	}
	fmt.Printf("  %-46s %-34s %s\n", name, figure, target)
}

func spread(samples []time.Duration) string {
	at := func(percent float64) float64 { return measure.Milliseconds(measure.Percentile(samples, percent)) }
	return fmt.Sprintf("p50 %.1f, p90 %.1f, p99 %.1f ms (n=%d)", at(50), at(90), at(99), len(samples))
}

// tally is the replicas' counters, summed.
type tally struct {
	at                                            time.Time
	rebuilds, changed, database, cpu, rss, queued float64
	misses                                        int
}

func (b *bench) tally(ctx context.Context) (tally, error) {
	t := tally{at: time.Now(), misses: b.observer.losses()}
	for _, replica := range b.Replicas {
		metrics, err := replica.Scrape(ctx)
		if err != nil {
			return t, err
		}
		t.rebuilds += metrics.Sum("keepwarm_entry_rebuilds_total")
		t.changed += metrics.Sum("keepwarm_entry_rebuilds_total", "outcome", "changed")
		t.database += metrics.Sum("keepwarm_backend_database_seconds_total")
		t.queued += metrics.Sum("keepwarm_backend_queue_length")
		t.cpu += metrics.Sum("process_cpu_seconds_total")
		t.rss = max(t.rss, metrics.Sum("process_resident_memory_bytes"))
	}
	return t, nil
}

// awaitRest returns the counters once no rebuild is left. The budget can pause them for longer than a calm.
func (b *bench) awaitRest(ctx context.Context) (tally, error) {
	for {
		if err := b.observer.awaitCalm(ctx); err != nil {
			return tally{}, err
		}
		if t, err := b.tally(ctx); err != nil || t.queued == 0 {
			return t, err
		}
	}
}

// during runs work, waits for the rebuilds to end, and returns what the counters have gained.
func (b *bench) during(ctx context.Context, work func() error) (tally, error) {
	before, err := b.tally(ctx)
	if err != nil {
		return before, err
	}
	if err := work(); err != nil {
		return before, err
	}
	t, err := b.awaitRest(ctx)
	t.rebuilds, t.changed, t.misses = t.rebuilds-before.rebuilds, t.changed-before.changed, t.misses-before.misses
	t.database -= before.database
	t.cpu = (t.cpu - before.cpu) / t.at.Sub(before.at).Seconds() / float64(len(b.Replicas))
	return t, err
}

// pace calls step at a steady rate for a period.
func pace(ctx context.Context, perSecond int, period time.Duration, step func(n int) error) error {
	start := time.Now()
	for n := range int(period.Seconds() * float64(perSecond)) {
		time.Sleep(time.Until(start.Add(time.Duration(n) * time.Second / time.Duration(perSecond))))
		if err := errors.Join(step(n), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
