package store

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
	"github.com/redis/go-redis/v9/push"

	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	// watchTick paces the pings that find a dead connection, and the look for new primaries.
	watchTick = time.Second
	// redialAfter paces reconnecting, and refusedWait asking again where tracking was refused.
	redialAfter = 100 * time.Millisecond
	refusedWait = 30 * time.Second
)

var errNotWatching = errors.New("not connected yet")

// Watcher reports writes to keys, through CLIENT TRACKING on every primary.
type Watcher struct {
	store *Store
	// written gets the keys that were written, or nil if any may have been.
	written func(keys []string)
	widened wake.Signal

	mu       sync.Mutex // guards what follows
	prefixes prefixes
	problems map[string]error // by primary; nil while it is tracked
}

// NewWatcher returns a Watcher of the entries' states and of the keys given to Add.
// It calls written with nil after a flush, and on each new connection, before which it may have missed writes.
func (s *Store) NewWatcher(written func(keys []string)) *Watcher {
	return &Watcher{
		store: s, written: written, widened: wake.NewSignal(),
		prefixes: prefixes{statePrefix(s.prefix)},
	}
}

// Add includes key in the watch.
func (w *Watcher) Add(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.prefixes.covers(key) {
		return
	}
	w.prefixes = w.prefixes.with(key)
	w.widened.Raise()
}

// Err says why some primary is not being watched, or is nil.
func (w *Watcher) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.problems) == 0 {
		return errNotWatching
	}
	for _, err := range w.problems {
		if err != nil {
			return err
		}
	}
	return nil
}

// IsRefusal reports whether err is the server's answer, and not one that any command would get for a moment.
func IsRefusal(err error) bool {
	_, answered := errors.AsType[redis.Error](err)
	return answered && !redis.IsLoadingError(err) && !redis.HasErrorPrefix(err, "BUSY ")
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	for ctx.Err() == nil {
		w.watchPrimaries(ctx)
		wake.Sleep(ctx, redialAfter)
	}
}

// watchPrimaries returns when the primaries or the prefixes change.
func (w *Watcher) watchPrimaries(ctx context.Context) {
	nodes, err := w.store.primaries(ctx)
	if err != nil {
		wake.Sleep(ctx, watchTick)
		return
	}
	select {
	case <-w.widened:
	default:
	}
	w.mu.Lock()
	tracked := w.prefixes
	problems := map[string]error{}
	for address := range nodes {
		// A primary keeps its standing across a reconnection, so that widening the watch does not show.
		if problem, known := w.problems[address]; known {
			problems[address] = problem
		} else {
			problems[address] = errNotWatching
		}
	}
	w.problems = problems
	w.mu.Unlock()

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for address, node := range nodes {
		options := *node.Options()
		options.Addr = address
		watching.Go(func() { w.watchNode(ctx, &options, tracked) })
	}
	for tick := time.Tick(watchTick); ; {
		select {
		case <-ctx.Done():
			return
		case <-w.widened:
			return
		case <-tick:
			if current, err := w.store.primaries(ctx); err == nil && !maps.Equal(current, nodes) {
				return
			}
		}
	}
}

func (w *Watcher) watchNode(ctx context.Context, node *redis.Options, tracked prefixes) {
	for {
		err := w.listen(ctx, node, tracked)
		if ctx.Err() != nil {
			return
		}
		w.note(node.Addr, err)
		if IsRefusal(err) {
			wake.Sleep(ctx, refusedWait)
		}
		wake.Sleep(ctx, redialAfter)
	}
}

// listen holds one tracking connection until it fails.
func (w *Watcher) listen(ctx context.Context, node *redis.Options, tracked prefixes) error {
	command := []any{"CLIENT", "TRACKING", "ON", "BCAST"}
	for _, prefix := range tracked {
		command = append(command, "PREFIX", prefix)
	}
	client := redis.NewClient(&redis.Options{
		// The node's dialer does its TLS and, under Sentinel, finds the primary.
		Addr: node.Addr, Dialer: node.Dialer, Username: node.Username, Password: node.Password,
		DialerRetries: 1, DialTimeout: dialTimeout, ReadTimeout: ioTimeout, MaxRetries: -1, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		OnConnect: func(ctx context.Context, conn *redis.Conn) error {
			// Without RESP3 the server accepts tracking, and then has no way to report.
			if err := conn.Do(ctx, "HELLO", 3).Err(); err != nil {
				return err
			}
			if err := conn.Do(ctx, command...).Err(); err != nil {
				return err
			}
			w.note(node.Addr, nil)
			w.written(nil)
			return nil
		},
	})
	defer client.Close()
	if err := client.RegisterPushNotificationHandler("invalidate", invalidations(w.written), false); err != nil {
		return err
	}
	// A subscription to no channel is a connection that go-redis keeps reading.
	conn := client.Subscribe(ctx)
	defer conn.Close()
	if err := conn.Ping(ctx); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for wake.Sleep(ctx, watchTick) {
			if conn.Ping(ctx) != nil {
				break
			}
		}
		_ = conn.Close() // Ends the read below.
	}()
	for {
		if _, err := conn.ReceiveTimeout(ctx, watchTick+ioTimeout); err != nil {
			return err
		}
	}
}

func (w *Watcher) note(address string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.problems[address] = err
}

// invalidations receives tracking messages: "invalidate", then the keys, or nil after a flush.
type invalidations func(keys []string)

func (written invalidations) HandlePushNotification(_ context.Context, _ push.NotificationHandlerContext, message []any) error {
	var keys []string
	names, _ := message[len(message)-1].([]any)
	for _, name := range names {
		if key, ok := name.(string); ok {
			keys = append(keys, key)
		}
	}
	written(keys)
	return nil
}
