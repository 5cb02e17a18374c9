package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/keepwarm/keepwarm/internal/wake"
	"github.com/keepwarm/keepwarm/test/stack"
)

const (
	busyLoopsPerCore = 6
	// A look at the metrics costs the replicas CPU too.
	lookEvery = 10 * time.Second
)

// starve takes most of the CPU away, so that rebuilds fall behind, and then gives it back.
func (b *bench) starve(ctx context.Context) error {
	if b.starved == 0 {
		return nil
	}
	counters := []string{"keepwarm_entry_rebuilds_total", "keepwarm_backend_lock_contention_total", "keepwarm_entry_stale"}
	before, err := b.counted(ctx, counters...)
	if err != nil {
		return err
	}
	seen, err := b.watchBesideBusyLoops(ctx)
	if err != nil {
		return err
	}
	freed := time.Now()
	after, err := b.counted(ctx, counters...)
	if err != nil {
		return err
	}
	seconds := b.starved.Seconds()
	b.row("short of CPU: misses in "+b.starved.String(), "0", "%s", seen.misses())
	b.row("short of CPU: a second", "", "%.0f rebuilds, %.0f tries that another replica won, %.1f status writes",
		(after[0]-before[0])/seconds, (after[1]-before[1])/seconds, float64(seen.statusWrites)/seconds)
	if err := b.untilNoneIsStale(ctx); err != nil {
		return err
	}
	b.row("CPU is back: until no value is stale", "", "%.0f s, for %.0f values", time.Since(freed).Seconds(), after[2])
	return nil
}

func (b *bench) watchBesideBusyLoops(ctx context.Context) (steady, error) {
	for range busyLoopsPerCore * runtime.NumCPU() {
		scratch, err := stack.NewScratch("busy")
		if err != nil {
			return steady{}, err
		}
		loop, err := stack.StartProcess(ctx, scratch, func(context.Context) error { return nil }, "sh", "-c", "while :; do :; done")
		if err != nil {
			return steady{}, err
		}
		defer loop.Stop()
	}
	return b.watch(ctx, "starved", b.starved)
}

func (b *bench) untilNoneIsStale(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, giveUpAfter)
	defer cancel()
	for {
		stale, err := b.counted(ctx, "keepwarm_entry_stale")
		if err != nil || stale[0] == 0 {
			return err
		}
		if !wake.Sleep(waiting, lookEvery) {
			return fmt.Errorf("%.0f values are still stale: %w", stale[0], waiting.Err())
		}
	}
}
