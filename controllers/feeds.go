package controllers

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/backend"
)

const (
	// apiTimeout keeps a hung API server from holding a worker.
	apiTimeout = 10 * time.Second
	// configMapEvery paces the reading of a CA's ConfigMap. Watching would mean caching all of them.
	configMapEvery = 5 * time.Second
)

// queryFeed hands each CachedQuery to the registry. It needs no queue, since that neither fails nor blocks,
// and so the registry shares the cache's own object instead of keeping a copy.
func queryFeed(registry *backend.Registry) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	set := func(object client.Object) { registry.SetQuery(object.(*v1alpha1.CachedQuery)) }
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { set(e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) { set(e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
			registry.RemoveQuery(client.ObjectKeyFromObject(e.Object))
		},
	}
}

// backendFeed hands each CacheBackend, with its credentials, to the registry.
type backendFeed struct {
	reader   client.Reader
	registry *backend.Registry
}

func (f *backendFeed) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	object := &v1alpha1.CacheBackend{}
	if err := f.reader.Get(ctx, request.NamespacedName, object); err != nil {
		if apierrors.IsNotFound(err) {
			f.registry.RemoveBackend(request.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	settings, err := backend.Resolve(ctx, f.reader, object)
	if err != nil {
		// The backend goes on as it was. The error back-off would leave a rotation waiting for minutes.
		ctrl.LoggerFrom(ctx).Info("could not read the backend's credentials", "error", err)
	} else {
		f.registry.SetBackend(settings)
	}
	if err != nil || usesConfigMap(&object.Spec) {
		return ctrl.Result{RequeueAfter: configMapEvery}, nil
	}
	return ctrl.Result{}, nil
}

// inNamespaceOf lists the backends that could use a Secret. One whose credentials are unchanged is left alone.
func (f *backendFeed) inNamespaceOf(ctx context.Context, secret client.Object) []ctrl.Request {
	var backends v1alpha1.CacheBackendList
	if err := f.reader.List(ctx, &backends, client.InNamespace(secret.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "could not list the backends that may use a Secret")
	}
	requests := make([]ctrl.Request, len(backends.Items))
	for i := range backends.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&backends.Items[i])
	}
	return requests
}

func usesConfigMap(spec *v1alpha1.CacheBackendSpec) bool {
	configs := []*v1alpha1.TLS{spec.MySQL.TLS, spec.Redis.TLS}
	if spec.Changes.Writer != nil {
		configs = append(configs, spec.Changes.Writer.TLS)
	}
	return slices.ContainsFunc(configs, func(tls *v1alpha1.TLS) bool {
		return tls != nil && tls.CARef != nil && tls.CARef.Kind == "ConfigMap"
	})
}
