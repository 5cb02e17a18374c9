// Package controllers connects the API server to the backends: objects in, status out. It never runs SQL.
//
// Every replica feeds every object to its backend.Registry. Only the replica with the Lease writes status.
package controllers

import (
	"context"
	"errors"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/backend"
)

// +kubebuilder:rbac:groups=keepwarm.dev,resources=cachebackends;cachedqueries,verbs=list;watch
// +kubebuilder:rbac:groups=keepwarm.dev,resources=cachebackends/status;cachedqueries/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create

const statusWorkers = 8

// Setup adds the controllers to a manager made with the scope's options, and returns the backends that they feed.
func Setup(mgr ctrl.Manager, scope Scope, leaseNamespace string) (*backend.Registry, error) {
	registry := backend.NewRegistry(scope.suffix(), mgr.GetLogger())
	var queryChanged, backendChanged trigger
	lock, err := newLeaseLock(mgr.GetConfig(), leaseNamespace, "keepwarm-status"+scope.suffix())
	if err != nil {
		return nil, err
	}
	lease := &lease{lock: lock, gained: func() {
		backendChanged.fire(registry.Backends()...)
		queryChanged.fire(registry.Queries()...)
	}}
	registry.QueryChanged = func(name backend.Name) {
		if lease.held() {
			queryChanged.fire(name)
		}
	}
	registry.BackendChanged = func(name backend.Name) { backendChanged.fire(name) }

	writer := statusWriter{client: mgr.GetClient(), lease: lease, registry: registry}
	backends := &backendFeed{mgr.GetClient(), registry}
	queries := newQueryStatus(writer)
	named := func(name string, kind client.Object, workers int) *ctrl.Builder {
		return ctrl.NewControllerManagedBy(mgr).Named(name).For(kind).WithOptions(controller.Options{MaxConcurrentReconciles: workers})
	}
	return registry, errors.Join(
		mgr.Add(registry),
		mgr.Add(lease),
		mgr.Add(manager.RunnableFunc(queries.sampleForever)),
		named("cachebackend", &v1alpha1.CacheBackend{}, statusWorkers).
			Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(backends.inNamespaceOf)).Complete(backends),
		named("cachebackend-status", &v1alpha1.CacheBackend{}, 1).WatchesRawSource(&backendChanged).Complete(&backendStatus{writer}),
		named("cachedquery", &v1alpha1.CachedQuery{}, statusWorkers).
			Watches(&v1alpha1.CachedQuery{}, queryFeed(registry)).WatchesRawSource(&queryChanged).Complete(queries),
	)
}

// trigger is a source through which code outside a controller queues its objects, without ever blocking.
// What is fired before the controller starts is covered by its first pass over all objects.
type trigger struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[reconcile.Request]]
}

// Start implements source.Source.
func (t *trigger) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	t.queue.Store(&queue)
	return nil
}

func (t *trigger) String() string { return "the backends' reports" }

func (t *trigger) fire(names ...backend.Name) {
	if queue := t.queue.Load(); queue != nil {
		for _, name := range names {
			(*queue).Add(reconcile.Request{NamespacedName: name})
		}
	}
}
