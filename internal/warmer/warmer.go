// Package warmer decides when, and by which replica, each key is rebuilt.
// It knows neither Kubernetes nor WordPress: a Job says how to make the bytes.
//
// Every replica watches every entry. One goroutine visits the entries in Redis as their timers fire,
// decide turns what it finds into the next action, and a bounded pool of workers does the rebuilds.
package warmer

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/keepwarm/keepwarm/internal/store"
	"github.com/keepwarm/keepwarm/internal/wake"
)

// Listener hears what happens to entries. Its methods must not block, and may call the Warmer.
type Listener interface {
	// Transitioned says that the object's Summary has changed, and HealthChanged that the Health has.
	Transitioned(object string)
	HealthChanged()
	// Follow gives the interest of an entry's latest value, whose rebuild began at since. Forget withdraws it.
	Follow(id, interest string, since time.Time)
	Forget(id string)
	// Written gives the watched keys that someone has written, or nil if any may have been.
	Written(keys []string)
}

// Meter counts what this replica does. Its methods must not block, nor call the Warmer.
type Meter interface {
	Rebuilt(object string, cause Cause, outcome Outcome, took time.Duration)
	// Freshened gives the time from a change's being seen to the commit of a value that shows it.
	Freshened(after time.Duration)
	Lost(object string)
	// Unsignalled counts a change that only a timed refresh found.
	Unsignalled(object string)
	// Contended counts a rebuild that another replica took first.
	Contended()
}

// Config is what a Warmer works with.
type Config struct {
	Store *store.Store
	// Fleet is the same for all replicas that serve the same jobs.
	Fleet string
	// Workers caps this replica's rebuilds at once.
	Workers int
	// Budget is the share of one connection's time that the fleet may spend on changes.
	Budget   float64
	Listener Listener
	Meter    Meter
	Log      logr.Logger
}

// Warmer keeps the jobs of one backend warm.
type Warmer struct {
	Config
	watcher *store.Watcher
	// poke wakes the loop, and beat the heartbeat.
	poke, beat wake.Signal
	rebuilds   sync.WaitGroup

	mu            sync.Mutex // guards what follows, and every entry
	entries       map[string]*entry
	objects       map[string][]*entry
	byKey         map[string][]*entry // by the keys of both value and state
	timers        *entryHeap
	guards        *entryHeap
	queue         *queue
	fleet         fleet
	able          bool
	health        Health
	pressure      pressure
	marksInFlight int
	// redisTime was Redis's time at redisTimeAt.
	redisTime, redisTimeAt time.Time
}

// New returns a Warmer, which rebuilds nothing until SetAble says that it can.
func New(config Config) *Warmer {
	w := &Warmer{
		Config: config, poke: wake.NewSignal(), beat: wake.NewSignal(),
		entries: map[string]*entry{}, objects: map[string][]*entry{}, byKey: map[string][]*entry{},
		timers:    newHeap(func(a, b *entry) bool { return a.wake.Before(b.wake) }),
		guards:    newHeap(func(a, b *entry) bool { return a.guardAt.Before(b.guardAt) }),
		queue:     newQueue(config.Workers, config.Budget),
		redisTime: time.Now().Round(0), redisTimeAt: time.Now(),
		fleet: fleet{self: rand.Text(), members: map[string]store.Member{}},
	}
	w.watcher = config.Store.NewWatcher(w.written)
	return w
}

// Run works until ctx ends, and then hands its keys over to the other replicas.
func (w *Warmer) Run(ctx context.Context) {
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var background sync.WaitGroup
	background.Go(func() { w.watcher.Run(ctx) })
	background.Go(func() { w.keepTime(ctx) })
	w.loop(ctx, work)
	background.Wait()
	w.handOver(work, abandon)
}

// Set replaces the object's jobs. With none, the object gives up its keys, whose values lapse at their TTL.
func (w *Warmer) Set(object string, jobs ...Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var entries []*entry
	for _, job := range jobs {
		id := object + " " + job.Key
		e := w.entries[id]
		if e == nil {
			e = &entry{id: id, keys: w.Store.Keys(job.Key)}
			w.entries[id] = e
			w.byKey[e.keys.Value] = append(w.byKey[e.keys.Value], e)
			w.byKey[e.keys.State] = append(w.byKey[e.keys.State], e)
			w.watcher.Add(job.Key)
		}
		e.setJob(&job)
		entries = append(entries, e)
	}
	for _, e := range w.objects[object] {
		if !slices.Contains(entries, e) {
			e.retired = true
			w.guards.remove(e)
			if e.cancel != nil {
				e.cancel()
			}
		}
	}
	for _, e := range slices.Concat(entries, w.objects[object]) {
		w.queue.remove(e)
		w.wakeBy(e, time.Now())
	}
	if w.objects[object] = entries; len(entries) == 0 {
		delete(w.objects, object)
	}
}

// drop forgets a retired entry.
func (w *Warmer) drop(e *entry) {
	delete(w.entries, e.id)
	w.timers.remove(e)
	for _, key := range []string{e.keys.Value, e.keys.State} {
		if w.byKey[key] = slices.DeleteFunc(w.byKey[key], func(other *entry) bool { return other == e }); len(w.byKey[key]) == 0 {
			delete(w.byKey, key)
		}
	}
}

// Mark says that a change, seen at the given time, may affect the entries that Follow named.
// All replicas give one change the same log and sequence, so that it causes one rebuild.
func (w *Warmer) Mark(ids []string, log string, sequence uint64, at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	for _, id := range ids {
		if e := w.entries[id]; e != nil {
			e.addMark(mark{log, sequence, at})
			w.wakeBy(e, now)
		}
	}
}

// Watch has writes to key passed to the Listener.
func (w *Warmer) Watch(key string) { w.watcher.Add(key) }

// SetAble says whether this replica can reach the database. If not, the others take over its keys.
func (w *Warmer) SetAble(able bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.able == able {
		return
	}
	w.able = able
	for _, e := range w.entries {
		w.queue.remove(e)
		if e.cancel != nil && !able {
			e.cancel()
		}
	}
	w.wakeAll(0)
	w.beat.Raise()
}

// written hears from Redis of writes to keys, our own included.
func (w *Warmer) written(keys []string) {
	w.mu.Lock()
	now := time.Now()
	if keys == nil {
		w.wakeAll(0)
		w.beat.Raise()
	}
	for _, key := range keys {
		for _, e := range w.byKey[key] {
			if !w.fleet.owns(e.job.Claim.Holder) {
				// The others only keep up, and do it in batches.
				w.wakeBy(e, now.Add(onlookerTick-time.Duration(now.UnixNano())%onlookerTick))
				continue
			}
			e.verify = e.verify || key == e.keys.Value
			w.wakeBy(e, now)
		}
	}
	w.mu.Unlock()
	w.Listener.Written(keys)
}

// wakeBy has the entry visited no later than at.
func (w *Warmer) wakeBy(e *entry, at time.Time) {
	if w.timers.has(e) && !at.Before(e.wake) {
		return
	}
	e.wake = at
	if w.timers.put(e); w.timers.first() == e {
		w.poke.Raise()
	}
}

// guard has the entry visited at the given time, ahead of all visits that are not guards.
func (w *Warmer) guard(e *entry, at time.Time, step store.Step) {
	e.guardAt, e.guardStep = at, step
	w.guards.put(e)
}

// wakeAll has every entry visited, a batch at each interval so that urgent visits can come between.
func (w *Warmer) wakeAll(interval time.Duration) {
	now, n := time.Now(), 0
	for _, e := range w.entries {
		w.wakeBy(e, now.Add(time.Duration(n/batchSize)*interval))
		n++
	}
}
