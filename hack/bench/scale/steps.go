package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keepwarm/keepwarm/hack/measure"
	"github.com/keepwarm/keepwarm/internal/wake"
	"github.com/keepwarm/keepwarm/test/stack"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

const (
	// Readers look at every key each readEvery, and MySQL's record of statements is read as often.
	readEvery = time.Second
	scrapeFor = 4 * time.Second
	// defaultCap is the backend's maxConcurrentQueries.
	defaultCap = 4
)

// applyOneByOne times a single object from its creation to Ready.
func (b *bench) applyOneByOne(ctx context.Context) error {
	var times []time.Duration
	for n := range min(41, b.small) {
		began := time.Now()
		if err := b.objects.growTo(ctx, n+1, b.ttl); err != nil {
			return err
		}
		if _, err := b.objects.untilReady(ctx); err != nil {
			return err
		}
		times = append(times, time.Since(began).Round(100*time.Microsecond))
	}
	b.row("one object, apply to Ready", "", "median %s, worst %s", measure.Percentile(times, 50), measure.Percentile(times, 100))
	return nil
}

func (b *bench) compareSizes(ctx context.Context) error {
	baseline, err := b.holdAt(ctx, b.small, b.smallPeriod)
	if err != nil {
		return err
	}
	cost, err := b.holdAt(ctx, b.large, b.largePeriod)
	if err == nil {
		b.row(fmt.Sprintf("CPU per rebuild, %d against %d", b.large, b.small), "at most 1", "%.2f", float64(cost)/float64(baseline))
	}
	return err
}

// holdAt grows to count entries, watches them for the period, and returns the operator's CPU time per rebuild.
func (b *bench) holdAt(ctx context.Context, count int, period time.Duration) (time.Duration, error) {
	label := func(what string) string { return fmt.Sprintf("%d entries: %s", count, what) }
	began, added, writes := time.Now(), count-b.objects.applied, b.objects.writes()
	if err := b.objects.growTo(ctx, count, b.ttl); err != nil {
		return 0, err
	}
	applying := time.Since(began)
	wait, err := b.objects.untilReady(ctx)
	if err != nil {
		return 0, err
	}
	b.row(label("last apply to all Ready"), "under 90 s", "%.1f s (%d applied in %.0f s, %d status writes)",
		wait.Seconds(), added, applying.Seconds(), b.objects.writes()-writes)

	before, err := b.counted(ctx, "keepwarm_entry_rebuilds_total")
	if err != nil {
		return 0, err
	}
	var seen steady
	operator, redis, err := b.cpuDuring(func() (err error) {
		seen, err = b.watch(ctx, fmt.Sprint(count), period)
		return err
	})
	if err != nil {
		return 0, err
	}
	after, err := b.counted(ctx, "keepwarm_entry_rebuilds_total")
	if err != nil {
		return 0, err
	}
	rebuilds := time.Duration(after[0] - before[0])
	if rebuilds == 0 || len(seen.queries) == 0 {
		return 0, fmt.Errorf("no entry was rebuilt in %s: measure for two thirds of the TTL or more", period)
	}
	var total time.Duration
	for _, spent := range operator {
		total += spent
	}
	b.row(label("misses in "+period.String()), "0", "%s", seen.misses())
	b.row(label("status writes a second"), "at most 2", "%.2f", float64(seen.statusWrites)/period.Seconds())
	b.row(label("queries at once"), fmt.Sprint("at most ", defaultCap), "%d (%.0f rebuilds a second)", seen.queries.MostAtOnce(), float64(rebuilds)/period.Seconds())
	b.row(label("CPU per rebuild"), "", "%s in all replicas, %s in Redis with its readers", (total / rebuilds).Round(time.Microsecond), (redis / rebuilds).Round(time.Microsecond))
	return total / rebuilds, b.reportMemory(label("peak memory of each replica"))
}

// steady is what was seen from outside the operator during a period.
type steady struct {
	reads        stack.Reads
	statusWrites int
	// expired is Redis's own count, which also has the gaps that fell between two reads.
	expired int
	queries stack.Statements
}

func (s steady) misses() string {
	return fmt.Sprintf("%d of %d reads; %d keys expired, %d reads failed", s.reads.Missed(), s.reads.Hits+s.reads.Missed(), s.expired, s.reads.Errors)
}

func (b *bench) watch(ctx context.Context, name string, period time.Duration) (steady, error) {
	earlier, seen := stack.Statements{}, steady{queries: stack.Statements{}}
	if err := earlier.Collect(ctx, b.MySQL, "wordpress", queryPattern); err != nil {
		return seen, err
	}
	expiredBefore, err := b.expiredKeys(ctx)
	if err != nil {
		return seen, err
	}
	writes := b.objects.writes()
	stopReaders := stack.StartReadersEvery(readEvery, b.Redis.Client, b.objects.keys()...)
	var watching errgroup.Group
	watching.Go(func() error { return b.profile(ctx, name, period) })
	watching.Go(func() (err error) {
		for end := time.Now().Add(period); err == nil && time.Now().Before(end); {
			if !wake.Sleep(ctx, min(2*readEvery, time.Until(end))) {
				return ctx.Err()
			}
			err = seen.queries.Collect(ctx, b.MySQL, "wordpress", queryPattern)
		}
		return err
	})
	err = watching.Wait()
	seen.reads, seen.statusWrites = stopReaders(), b.objects.writes()-writes
	if err != nil {
		return seen, err
	}
	for ran := range earlier {
		delete(seen.queries, ran)
	}
	seen.expired, err = b.expiredKeys(ctx)
	seen.expired -= expiredBefore
	return seen, err
}

func (b *bench) expiredKeys(ctx context.Context) (count int, err error) {
	stats := b.Redis.Client.InfoMap(ctx, "stats")
	if stats.Err() != nil {
		return 0, stats.Err()
	}
	_, err = fmt.Sscan(stats.Item("Stats", "expired_keys"), &count)
	return count, err
}

// scrape also holds the operator's count of lost values against the truth: nothing has deleted one.
func (b *bench) scrape(ctx context.Context) error {
	var times []time.Duration
	var size int
	var profiling errgroup.Group
	profiling.Go(func() error { return b.profile(ctx, "scrape", scrapeFor) })
	for end := time.Now().Add(scrapeFor); time.Now().Before(end); {
		began := time.Now()
		body, err := kube.Get(ctx, "http://"+b.Replicas[0].MetricsAddr+"/metrics")
		if err != nil {
			return err
		}
		times, size = append(times, time.Since(began).Round(time.Millisecond)), len(body)
	}
	if err := profiling.Wait(); err != nil {
		return err
	}
	b.row("metrics scrape of one replica", "", "median %s, %.1f MB", measure.Percentile(times, 50), float64(size)/1e6)

	counts, err := b.counted(ctx, "keepwarm_entry_losses_total", "keepwarm_entry_rebuilds_total", "keepwarm_backend_lock_contention_total")
	if err != nil {
		return err
	}
	b.row("losses counted", "0", "%.0f (%.0f rebuilds, %.0f tries that another replica won)", counts[0], counts[1], counts[2])
	return b.reportMemory("peak memory after scrapes")
}

// counted adds up each of the counters over the replicas.
func (b *bench) counted(ctx context.Context, counters ...string) ([]float64, error) {
	sums := make([]float64, len(counters))
	for _, replica := range b.Replicas {
		metrics, err := replica.Scrape(ctx)
		if err != nil {
			return nil, err
		}
		for i, counter := range counters {
			sums[i] += metrics.Sum(counter)
		}
	}
	return sums, nil
}

// restartReplica times a replica's start, in which it lists and plans every object.
func (b *bench) restartReplica(ctx context.Context) error {
	stopReaders := stack.StartReadersEvery(readEvery, b.Redis.Client, b.objects.keys()...)
	defer stopReaders()
	last := b.Replicas[replicas-1]
	if err := last.Terminate(); err != nil {
		return err
	}
	began := time.Now()
	if err := last.Restart(ctx); err != nil {
		return err
	}
	b.row("restart of one replica", "0 misses", "ready in %.1f s, %d misses", time.Since(began).Seconds(), stopReaders().Missed())
	return nil
}

// idleCost makes every entry last an hour, so that none is due.
func (b *bench) idleCost(ctx context.Context) error {
	if b.idle == 0 {
		return nil
	}
	if err := b.objects.setTTL(ctx, time.Hour); err != nil {
		return err
	}
	if _, err := b.objects.untilReady(ctx); err != nil {
		return err
	}
	operator, _, err := b.cpuDuring(func() error {
		var idling errgroup.Group
		idling.Go(func() error { return b.profile(ctx, "idle", b.idle) })
		wake.Sleep(ctx, b.idle)
		return errors.Join(ctx.Err(), idling.Wait())
	})
	if err != nil {
		return err
	}
	var shares []float64
	for _, spent := range operator {
		shares = append(shares, 100*spent.Seconds()/b.idle.Seconds())
	}
	b.row(fmt.Sprintf("%d hour-long entries: CPU of each replica", b.large), "under 2% of a core", "%.2f %%", shares)
	return b.reportMemory("peak memory at the end")
}
