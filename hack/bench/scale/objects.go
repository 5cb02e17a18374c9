package main

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/wake"
	"github.com/keepwarm/keepwarm/test/stack/kube"
)

const appliers = 8

// objects applies CachedQueries, and follows their status.
type objects struct {
	client  client.Client
	applied int

	mu sync.Mutex // guards what follows
	// ready has the Redis keys of the objects that are Ready, by name.
	ready        map[string]string
	statusWrites int
	changed      wake.Signal
}

func watchObjects(ctx context.Context, cluster *kube.Cluster) (*objects, error) {
	o := &objects{client: cluster.Client, ready: map[string]string{}, changed: wake.NewSignal()}
	informers, err := cache.New(cluster.Config, cache.Options{Scheme: cluster.Client.Scheme()})
	if err != nil {
		return nil, err
	}
	informer, err := informers.GetInformer(ctx, &v1alpha1.CachedQuery{})
	if err != nil {
		return nil, err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: func(added any) { o.note(added, added) }, UpdateFunc: o.note})
	go func() { _ = informers.Start(ctx) }() // It fails only if started twice.
	informers.WaitForCacheSync(ctx)
	return o, err
}

func (o *objects) note(before, after any) {
	old, query := before.(*v1alpha1.CachedQuery), after.(*v1alpha1.CachedQuery)
	o.mu.Lock()
	defer o.mu.Unlock()
	if old.Generation == query.Generation && old.ResourceVersion != query.ResourceVersion {
		o.statusWrites++
	}
	if query.Status.ObservedGeneration == query.Generation && meta.IsStatusConditionTrue(query.Status.Conditions, v1alpha1.ConditionReady) {
		o.ready[query.Name] = query.Status.RedisKey
	} else {
		delete(o.ready, query.Name)
	}
	o.changed.Raise()
}

func (o *objects) writes() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.statusWrites
}

func (o *objects) keys() (keys []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, key := range o.ready {
		keys = append(keys, key)
	}
	return keys
}

func queryNumber(n int) *v1alpha1.CachedQuery {
	return &v1alpha1.CachedQuery{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "list-" + strconv.Itoa(n)}}
}

// growTo creates objects until there are count.
func (o *objects) growTo(ctx context.Context, count int, ttl time.Duration) error {
	first := o.applied
	o.applied = max(first, count)
	return forEach(ctx, first, count, func(ctx context.Context, n int) error {
		query := queryNumber(n)
		query.Spec = specNumber(n)
		query.Spec.TTL = v1alpha1.Duration(ttl.String())
		return o.client.Create(ctx, query)
	})
}

// setTTL edits every object.
func (o *objects) setTTL(ctx context.Context, ttl time.Duration) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"ttl":%q}}`, ttl))
	o.mu.Lock()
	clear(o.ready)
	o.mu.Unlock()
	return forEach(ctx, 0, o.applied, func(ctx context.Context, n int) error { return o.client.Patch(ctx, queryNumber(n), patch) })
}

func forEach(ctx context.Context, from, to int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(appliers)
	for n := from; n < to && ctx.Err() == nil; n++ {
		group.Go(func() error { return do(ctx, n) })
	}
	return group.Wait()
}

// untilReady returns how long it takes until every object is Ready.
func (o *objects) untilReady(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, giveUpAfter)
	defer cancel()
	for began := time.Now(); ; {
		o.mu.Lock()
		ready := len(o.ready)
		o.mu.Unlock()
		if ready == o.applied {
			return time.Since(began), nil
		}
		if !o.changed.Wait(ctx, time.Time{}) {
			return 0, fmt.Errorf("%d of %d objects are Ready: %w", ready, o.applied, ctx.Err())
		}
	}
}
