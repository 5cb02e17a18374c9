package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/controllers"
)

const completionTimeout = 3 * time.Second

// cluster is what kubectl's usual flags point at.
type cluster struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func (c *cluster) addFlags(cmd *cobra.Command) {
	c.rules = clientcmd.NewDefaultClientConfigLoadingRules()
	cmd.Flags().StringVar(&c.rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&c.overrides, cmd.Flags(), names)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("context", c.completeContexts))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("namespace", c.completeNames(&corev1.NamespaceList{})))
}

func (c *cluster) config() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
}

// namespace is that of --namespace, or else of the context.
func (c *cluster) namespace() (string, error) {
	namespace, _, err := c.config().Namespace()
	if clientcmd.IsEmptyConfig(err) {
		return metav1.NamespaceDefault, nil
	}
	return namespace, err
}

func (c *cluster) restConfig() (*rest.Config, error) {
	config, err := c.config().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	}
	if err != nil {
		return nil, err
	}
	config.UserAgent = "keepwarm/" + programVersion()
	return config, nil
}

func (c *cluster) connect() (client.WithWatch, error) {
	config, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	config.WarningHandler = rest.NoWarnings{}
	config.QPS, config.Burst = 100, 300

	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: controllers.KnownKinds()})
}

func (c *cluster) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if config, err := c.config().RawConfig(); err == nil {
		for name := range config.Contexts {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (c *cluster) completeNames(list client.ObjectList) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		namespace, _ := c.namespace()
		kube, err := c.connect()
		if err != nil || kube.List(ctx, list, client.InNamespace(namespace)) != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		var names []string
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			if name := item.(client.Object).GetName(); strings.HasPrefix(name, prefix) && !slices.Contains(given, name) {
				names = append(names, name)
			}
			return nil
		})
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
