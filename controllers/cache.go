package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	// forever stands in for no limit, which a controller's wait for its cache cannot have.
	forever = 100 * 365 * 24 * time.Hour
	// waitNoticeEvery paces the word that a starting replica is still waiting for its objects.
	waitNoticeEvery = 5 * time.Second
)

// Scope narrows what an operator serves. The zero value is everything.
type Scope struct {
	Namespace string
	// Selector picks the CachedQueries and CacheBackends by label.
	Selector labels.Selector
}

// suffix tells apart the Leases and fleets of operators that serve different objects.
func (s Scope) suffix() string {
	selector := ""
	if s.Selector != nil {
		selector = s.Selector.String()
	}
	if s.Namespace == "" && selector == "" {
		return ""
	}
	return fmt.Sprintf("-%08x", xxhash.Sum64String(s.Namespace+"/"+selector)>>32)
}

// ManagerOptions returns the scheme, cache and client that the controllers need.
func (s Scope) ManagerOptions() (ctrl.Options, error) {
	scheme := runtime.NewScheme()
	options := ctrl.Options{
		Scheme: scheme,
		// A replica that exited for want of the API server would sit in the kubelet's back-off after its return.
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return KnownKinds(), nil },
		Controller:     config.Controller{CacheSyncTimeout: forever},
		Cache: cache.Options{
			DefaultTransform: stripCopies,
			// Cached objects are shared with the backends, and nothing changes them.
			DefaultUnsafeDisableDeepCopy: new(true),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.Secret{}:         {Label: labels.SelectorFromSet(labels.Set{v1alpha1.CredentialsLabel: "true"})},
				&v1alpha1.CacheBackend{}: {Label: s.Selector},
				&v1alpha1.CachedQuery{}:  {Label: s.Selector},
			},
		},
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.ConfigMap{}}}},
	}
	if s.Namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{s.Namespace: {}}
	}
	return options, errors.Join(corev1.AddToScheme(scheme), eventsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

// stripCopies drops the metadata that repeats the spec, and would triple the cache.
func stripCopies(cached any) (any, error) {
	if object, ok := cached.(client.Object); ok {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return cached, nil
}

// KnownKinds maps all the kinds that keepwarm uses. It stands in for discovery, which needs the API server.
func KnownKinds() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(v1alpha1.GroupVersion.WithKind("CachedQuery"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("CacheBackend"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("CacheBackendList"), meta.RESTScopeNamespace) // A cache held to a namespace looks lists up too.
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(eventsv1.SchemeGroupVersion.WithKind("Event"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	return mapper
}

// Synced returns an error until the cache holds all the objects, so that a rolling update goes on only once this replica can work.
func Synced(ctx context.Context, objects cache.Cache) error {
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if !objects.WaitForCacheSync(ctx) {
		return errors.New("the objects have not been listed yet")
	}
	for _, kind := range []client.Object{&corev1.Secret{}, &v1alpha1.CacheBackend{}, &v1alpha1.CachedQuery{}} {
		if _, err := objects.GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

// ExplainWait speaks for the informers, which retry a refused connection in silence.
// It cannot be one of the manager's runnables, since those may wait for the informers too.
func ExplainWait(ctx context.Context, mgr ctrl.Manager) {
	for wake.Sleep(ctx, waitNoticeEvery) && Synced(ctx, mgr.GetCache()) != nil {
		mgr.GetLogger().Info("waiting for the objects: the API server must answer, have keepwarm's CRDs, and let this account list them and Secrets",
			"server", mgr.GetConfig().Host)
	}
}
