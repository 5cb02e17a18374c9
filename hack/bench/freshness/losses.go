package main

import (
	"context"
	"fmt"
	"time"
)

func (b *bench) deletedKeys(ctx context.Context) error {
	fmt.Println("Loss")
	var delays []time.Duration
	for _, i := range b.dice.Perm(len(b.entries))[:100] {
		e, deleted := b.entries[i], time.Now()
		if err := b.Redis.Client.Del(ctx, e.key).Err(); err != nil {
			return err
		}
		took, err := b.observer.awaitWritten(ctx, deleted, e.key)
		if err != nil {
			return err
		}
		delays = append(delays, took-e.took)
	}
	report("a deleted key is back, less its query", spread(delays), "50 ms")
	return b.observer.awaitCalm(ctx)
}

func (b *bench) flush(ctx context.Context) error {
	var queries, took time.Duration
	for _, e := range b.entries {
		queries += e.took
	}
	t, err := b.during(ctx, func() (err error) {
		flushed := time.Now()
		if err = b.Redis.Client.FlushAll(ctx).Err(); err == nil {
			took, err = b.observer.awaitWritten(ctx, flushed, b.keys()...)
		}
		return err
	})
	report("all entries are back after FLUSHALL", fmt.Sprintf("%.2f s", took.Seconds()),
		fmt.Sprintf("1 s + 1.5 x %.2f s = %.2f s", queries.Seconds(), 1+1.5*queries.Seconds()))
	report("rebuilds, second looks included", fmt.Sprint(t.rebuilds), "")
	return err
}

func (b *bench) purges(ctx context.Context) error {
	const rate = 10
	fmt.Printf("Overload: a key that is purged %d times a second\n", rate)
	key := b.entries[0].key
	var delays []time.Duration
	t, err := b.during(ctx, func() error {
		return pace(ctx, rate, *period/3, func(int) error {
			deleted := time.Now()
			if err := b.Redis.Client.Del(ctx, key).Err(); err != nil {
				return err
			}
			took, err := b.observer.awaitWritten(ctx, deleted, key)
			delays = append(delays, took)
			return err
		})
	})
	report("absent after each purge", spread(delays), "")
	report("rebuilds", fmt.Sprintf("%.0f for %d purges", t.rebuilds, len(delays)), "")
	return err
}
