package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keepwarm/keepwarm/hack/measure"
	"github.com/keepwarm/keepwarm/test/plugin"
	"github.com/keepwarm/keepwarm/test/stack"
)

type outcome struct {
	latencies    []time.Duration
	lists, saves int
	took         time.Duration
}

func (o outcome) rate() float64 { return float64(len(o.latencies)) / o.took.Seconds() }

func (o outcome) percentile(p float64) time.Duration { return measure.Percentile(o.latencies, p) }

// load requests the front page as fast as it comes, while editors save posts.
func load(ctx context.Context, wp stack.WordPress, duration time.Duration, clients int) (result outcome, err error) {
	var servers []*plugin.Web
	for range clients {
		web, err := plugin.StartWeb(ctx, wp)
		if err != nil {
			return result, err
		}
		defer web.Stop()
		// This request compiles WordPress and fills the object cache.
		if _, err := web.Get(ctx, "/"); err != nil {
			return result, err
		}
		servers = append(servers, web)
	}

	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	var mu sync.Mutex
	for editor := range editors {
		group.Go(func() error {
			saves, err := save(ctx, wp, editor, duration)
			mu.Lock()
			defer mu.Unlock()
			result.saves += saves
			return err
		})
	}
	for _, web := range servers {
		group.Go(func() error {
			for asked := time.Now(); asked.Sub(began) < duration; asked = time.Now() {
				page, err := web.Get(ctx, "/")
				if err != nil {
					return err
				}
				mu.Lock()
				result.latencies, result.lists = append(result.latencies, time.Since(asked)), result.lists+page.Lists
				mu.Unlock()
			}
			return nil
		})
	}
	err = group.Wait()
	result.took = time.Since(began)
	return result, err
}

func save(ctx context.Context, wp stack.WordPress, editor int, duration time.Duration) (int, error) {
	cmd := wp.Command(ctx, stack.Root("hack", "bench", "plugin", "save.php"),
		strconv.Itoa(editor), strconv.Itoa(editors), strconv.Itoa(savesPerSecond), fmt.Sprint(duration.Seconds()))
	cmd.Stderr = os.Stderr
	saves, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("saving posts: %w", err)
	}
	return strconv.Atoi(string(saves))
}
