package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/redis/go-redis/v9"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"

	"github.com/keepwarm/keepwarm/controllers"
	"github.com/keepwarm/keepwarm/internal/metrics"
)

// gcPercent suits a heap that is nearly all long-lived objects, which Go's default would let double.
const gcPercent = 50

// operator holds the flags of keepwarm run.
type operator struct {
	kubeconfig                          string
	metricsAddress, probeAddress, pprof string
	metricsSecure                       bool
	namespace, selector, leaseNamespace string
	logging                             zap.Options
}

func newRunCommand() *cobra.Command {
	var o operator
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the operator",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "Path to the kubeconfig file; by default KUBECONFIG, or the pod's service account")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8443", "Address of the metrics endpoint, or 0 for none")
	flags.BoolVar(&o.metricsSecure, "metrics-secure", true, "Serve metrics over HTTPS, and only to those whom RBAC allows")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz, or 0 for none")
	flags.StringVar(&o.pprof, "pprof-bind-address", "0", "Address of Go's profiler, or 0 for none")
	flags.StringVar(&o.namespace, "namespace", "", "Serve only this namespace")
	flags.StringVar(&o.selector, "selector", "", "Serve only the CachedQueries and CacheBackends that match this label selector")
	flags.StringVar(&o.leaseNamespace, "leader-election-namespace", "", "Namespace of the Lease that elects the status writer; by default the operator's own")
	logging := flag.NewFlagSet("", flag.ContinueOnError)
	o.logging.BindFlags(logging)
	flags.AddGoFlagSet(logging)
	return cmd
}

func (o *operator) run(ctx context.Context) error {
	log := zap.New(zap.UseFlagOptions(&o.logging))
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	redis.SetLogger(redisLog{log.WithName("redis").V(1)})

	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}

	mgr, err := o.newManager()
	if err != nil {
		return err
	}
	log.Info("starting keepwarm", "version", programVersion())
	go controllers.ExplainWait(ctx, mgr)
	return mgr.Start(ctx)
}

func (o *operator) newManager() (ctrl.Manager, error) {
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	kube := cluster{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	kube.rules.ExplicitPath = o.kubeconfig
	config, err := kube.restConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // The API server's priority and fairness paces clients.
	if o.leaseNamespace == "" {
		if o.leaseNamespace, err = kube.namespace(); err != nil {
			return nil, err
		}
	}

	scope := controllers.Scope{Namespace: o.namespace, Selector: selector}
	options, err := scope.ManagerOptions()
	if err != nil {
		return nil, err
	}
	options.HealthProbeBindAddress, options.PprofBindAddress = o.probeAddress, o.pprof
	options.Metrics.BindAddress = o.metricsAddress
	if options.Metrics.SecureServing = o.metricsSecure; o.metricsSecure {
		options.Metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	registry, err := controllers.Setup(mgr, scope, o.leaseNamespace)
	if err != nil {
		return nil, err
	}
	// Neither probe depends on a backend: restarting a pod would not mend one.
	return mgr, errors.Join(
		ctrlmetrics.Registry.Register(metrics.Collector{Registry: registry}),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("objects", func(request *http.Request) error { return controllers.Synced(request.Context(), mgr.GetCache()) }),
	)
}

// redisLog takes go-redis's own chatter, which status reports better.
type redisLog struct{ logr.Logger }

func (l redisLog) Printf(_ context.Context, format string, args ...any) {
	l.Info(fmt.Sprintf(format, args...))
}
