package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
)

// selection picks CachedQueries as kubectl does: by name or by label, in one namespace or in all.
type selection struct {
	cluster
	allNamespaces bool
	labels        string
}

func (s *selection) addFlags(cmd *cobra.Command) {
	s.cluster.addFlags(cmd)
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
	cmd.Flags().StringVarP(&s.labels, "selector", "l", "", "A label selector, such as team=shop")
	cmd.ValidArgsFunction = s.completeNames(&v1alpha1.CachedQueryList{})
}

// selected is a selection, connected and listed.
type selected struct {
	queries   []v1alpha1.CachedQuery
	kube      client.WithWatch
	namespace string
	labels    string
	names     []string
}

func (s *selection) open(ctx context.Context, args []string) (*selected, error) {
	kube, err := s.connect()
	if err != nil {
		return nil, err
	}
	picked := &selected{kube: kube, labels: s.labels}
	for _, arg := range args {
		// kubectl get -o name prints cachedquery.keepwarm.dev/NAME.
		kind, name, hasKind := strings.Cut(arg, "/")
		if !hasKind {
			name = arg
		} else if kind != "cq" && !strings.HasPrefix(strings.ToLower(kind), "cachedquer") {
			return nil, fmt.Errorf("%q is no CachedQuery's name: give the namespace with -n", arg)
		}
		picked.names = append(picked.names, name)
	}
	if !s.allNamespaces {
		if picked.namespace, err = s.namespace(); err != nil {
			return nil, err
		}
	}
	picked.queries, err = picked.list(ctx)
	return picked, err
}

func (s *selected) where() string {
	if s.namespace == "" {
		return "in any namespace"
	}
	return "in the namespace " + s.namespace
}

func (s *selected) options(raw metav1.ListOptions) *client.ListOptions {
	raw.LabelSelector = s.labels
	if len(s.names) == 1 {
		raw.FieldSelector = "metadata.name=" + s.names[0]
	}
	return &client.ListOptions{Namespace: s.namespace, Raw: &raw, Limit: raw.Limit, Continue: raw.Continue}
}

func (s *selected) includes(query *v1alpha1.CachedQuery) bool {
	return len(s.names) == 0 || slices.Contains(s.names, query.Name)
}

// list fails if a name matches nothing.
func (s *selected) list(ctx context.Context) ([]v1alpha1.CachedQuery, error) {
	var list v1alpha1.CachedQueryList
	if err := s.kube.List(ctx, &list, s.options(metav1.ListOptions{})); apierrors.IsNotFound(err) {
		return nil, errors.New("the cluster does not know CachedQueries: install keepwarm's CRDs, or check --context")
	} else if err != nil {
		return nil, err
	}
	queries := slices.DeleteFunc(list.Items, func(query v1alpha1.CachedQuery) bool { return !s.includes(&query) })
	for _, name := range s.names {
		if !slices.ContainsFunc(queries, func(query v1alpha1.CachedQuery) bool { return query.Name == name }) {
			return nil, fmt.Errorf("there is no CachedQuery %q %s", name, s.where())
		}
	}
	return queries, nil
}

// follow calls seen with each object's present state and then at each change, one call at a time, until ctx ends.
func (s *selected) follow(ctx context.Context, seen func(query *v1alpha1.CachedQuery, deleted bool)) {
	notify := func(object any, deleted bool) {
		if last, missed := object.(cache.DeletedFinalStateUnknown); missed {
			object = last.Obj
		}
		if query, ok := object.(*v1alpha1.CachedQuery); ok && s.includes(query) {
			seen(query, deleted)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &v1alpha1.CachedQuery{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
				list := &v1alpha1.CachedQueryList{}
				return list, s.kube.List(ctx, list, s.options(raw))
			},
			WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
				return s.kube.Watch(ctx, &v1alpha1.CachedQueryList{}, s.options(raw))
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { notify(object, false) },
			UpdateFunc: func(_, object any) { notify(object, false) },
			DeleteFunc: func(object any) { notify(object, true) },
		},
	})
	informer.RunWithContext(ctx)
}
