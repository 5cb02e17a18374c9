package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/keepwarm/keepwarm/test/stack"
)

const (
	keyspace = "__keyspace@0__:"
	// calm is longer than any pause between the rebuilds that one cause sets off.
	calm     = 1500 * time.Millisecond
	patience = 2 * time.Minute
	// effectLife is how long after its first showing an effect is looked for, which keeps the observer quick.
	effectLife = 5 * time.Second
)

// effect is a text that a write makes appear in some values, or leave them.
type effect struct {
	text      string
	leaves    bool
	committed time.Time
	// key and holding, if set, say which values the write can change: a later write may well push the same
	// post out of another list, or pull it into one.
	key, holding string
	// price marks a cut in price, which changes the slowest lists.
	price bool
	// shown has the time at which each of those values was read with the effect.
	shown []time.Time
}

// observer hears of every write to an entry and every loss of one, so that it misses none between samples.
type observer struct {
	client *redis.Client
	stop   func()

	mu        sync.Mutex // guards the fields below, and the effects'
	written   map[string]time.Time
	lastWrite time.Time
	lost      int
	// values is nil unless effects are being looked for.
	values  map[string]string
	effects []*effect
}

func observe(ctx context.Context, client *redis.Client) (*observer, error) {
	events := client.PSubscribe(ctx, keyspace+"wp:distributed_queries:*")
	if _, err := events.Receive(ctx); err != nil {
		return nil, err
	}
	o := &observer{client: client, stop: func() { _ = events.Close() }, written: map[string]time.Time{}}
	go func() {
		for event := range events.Channel(redis.WithChannelSize(10_000)) {
			o.note(ctx, strings.TrimPrefix(event.Channel, keyspace), event.Payload)
		}
	}()
	return o, nil
}

func (o *observer) note(ctx context.Context, key, event string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch event {
	case "del", "expired", "evicted":
		o.lost++
	case "set":
		o.written[key], o.lastWrite = time.Now(), time.Now()
		if o.values == nil {
			return
		}
		was, value := o.values[key], o.client.Get(ctx, key).Val()
		o.values[key] = value
		o.effects = slices.DeleteFunc(o.effects, func(e *effect) bool { return len(e.shown) > 0 && time.Since(e.shown[0]) > effectLife })
		for _, e := range o.effects {
			if (e.key == "" || e.key == key) && strings.Contains(was, e.holding) &&
				strings.Contains(was, e.text) == e.leaves && strings.Contains(value, e.text) != e.leaves {
				e.shown = append(e.shown, time.Now())
			}
		}
	}
}

// lookForEffects reads all values now, and each again whenever it is written, until the result is called.
func (o *observer) lookForEffects(ctx context.Context, keys []string) (stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.values = map[string]string{}
	for _, key := range keys {
		o.values[key] = o.client.Get(ctx, key).Val()
	}
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.values, o.effects = nil, nil
	}
}

func (o *observer) expect(e *effect) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.effects = append(o.effects, e)
}

// delays returns, for each effect that showed, the time until the last value that it changed.
func (o *observer) delays(effects []*effect) (delays []time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range effects {
		if len(e.shown) > 0 {
			delays = append(delays, e.shown[len(e.shown)-1].Sub(e.committed))
		}
	}
	return delays
}

func (o *observer) value(key string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.values[key]
}

func (o *observer) losses() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.lost
}

func (o *observer) await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return stack.WaitFor(ctx, func() error {
		o.mu.Lock()
		defer o.mu.Unlock()
		return check()
	})
}

// awaitWritten waits until each key has been written since a time, and returns how long the last took.
func (o *observer) awaitWritten(ctx context.Context, since time.Time, keys ...string) (took time.Duration, err error) {
	err = o.await(ctx, func() error {
		keys = slices.DeleteFunc(keys, func(key string) bool {
			took = max(took, o.written[key].Sub(since))
			return o.written[key].After(since)
		})
		if len(keys) > 0 {
			return fmt.Errorf("%d entries have not been written", len(keys))
		}
		return nil
	})
	return took, err
}

func (o *observer) awaitCalm(ctx context.Context) error {
	began := time.Now()
	return o.await(ctx, func() error {
		if since := min(time.Since(began), time.Since(o.lastWrite)); since < calm {
			return fmt.Errorf("an entry was written %s ago", since)
		}
		return nil
	})
}
