// Package kube adds a real Kubernetes API server and keepwarm processes to the servers of package stack.
package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/stack"
)

const apiServer = "kube-apiserver"

// Cluster is kube-apiserver and etcd, with RBAC on. It has no nodes and no controllers.
type Cluster struct {
	// Config, Client and the file Kubeconfig are the cluster administrator's.
	Config     *rest.Config
	Client     client.WithWatch
	Kubeconfig string

	env     *envtest.Environment
	scratch *stack.Scratch
	stopped sync.Once
}

// Start starts a cluster with keepwarm's CRDs. The flags, such as "audit-log-path=/file", go to the API server.
func Start(ctx context.Context, flags ...string) (*Cluster, error) {
	return start(ctx, true, flags)
}

// silenceLog keeps controller-runtime from asking for a logger. Tests start clusters side by side, and setting it twice at once is a race.
var silenceLog = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

func start(ctx context.Context, withCRDs bool, flags []string) (*Cluster, error) {
	silenceLog()
	scratch, err := stack.NewScratch("kube")
	if err != nil {
		return nil, err
	}
	c := &Cluster{scratch: scratch, Kubeconfig: scratch.Path("kubeconfig"), env: &envtest.Environment{
		ErrorIfCRDPathMissing:    true,
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
	}}
	if withCRDs {
		c.env.CRDDirectoryPaths = []string{stack.Root("config", "crd", "bases")}
	}
	if err = c.configure(flags); err == nil {
		err = errors.Join(c.connect(), ctx.Err())
	}
	if err != nil {
		c.Stop()
		return nil, fmt.Errorf("starting the cluster: %w", err)
	}
	return c, nil
}

func (c *Cluster) configure(flags []string) error {
	for _, name := range []string{"etcd", apiServer} {
		program, err := stack.Program(name)
		if err != nil {
			return err
		}
		err = errors.Join(
			os.Symlink(stack.Root("test", "stack", "kube", "record-pid.sh"), c.scratch.Path(name)),
			os.Symlink(program, c.scratch.Path(name+".program")),
		)
		if err != nil {
			return err
		}
	}
	addr, err := stack.FreeAddr()
	if err != nil {
		return err
	}
	plane := &c.env.ControlPlane
	plane.Etcd = &envtest.Etcd{Path: c.scratch.Path("etcd"), DataDir: c.scratch.Path("etcd-data")}
	server := plane.GetAPIServer()
	server.Path, server.CertDir = c.scratch.Path(apiServer), c.scratch.Path()
	server.Address, server.Port = "127.0.0.1", stack.Port(addr)
	// Otherwise the server looks for an address on the default route, which a machine may lack.
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	for _, flag := range flags {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		server.Configure().Set(name, value)
	}
	return nil
}

func (c *Cluster) connect() (err error) {
	if c.Config, err = c.env.Start(); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	return os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600)
}

// kill spares the wait for a graceful shutdown, which open watches hold up for a minute.
func (c *Cluster) kill(name string) error {
	pidFile := c.scratch.Path(name + ".pid")
	text, err := os.ReadFile(pidFile)
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(bytes.TrimSpace(text)))
	if err != nil {
		return err
	}
	return errors.Join(syscall.Kill(pid, syscall.SIGKILL), os.Remove(pidFile))
}

// StopAPIServer kills the API server. Its objects stay in etcd.
func (c *Cluster) StopAPIServer() error {
	if err := c.kill(apiServer); err != nil {
		return err
	}
	return c.env.ControlPlane.APIServer.Stop()
}

// StartAPIServer brings the API server back on the same port.
func (c *Cluster) StartAPIServer() error { return c.env.ControlPlane.APIServer.Start() }

// Stop kills the cluster and deletes its data.
func (c *Cluster) Stop() {
	c.stopped.Do(func() {
		// Either may be down already.
		_ = c.kill(apiServer)
		_ = c.kill("etcd")
		_ = c.env.Stop()
		c.scratch.Remove()
	})
}

// Run is stack.Run for a program such as kubectl or helm, as the cluster's administrator.
func (c *Cluster) Run(ctx context.Context, stdin, name string, args ...string) (string, error) {
	return stack.Run(ctx, stack.Command{
		Program: name, Args: args, Stdin: stdin,
		Env: []string{"KUBECONFIG=" + c.Kubeconfig, "KUBECACHEDIR=" + c.scratch.Path("cache")},
	})
}

// Kubectl is Run for kubectl.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	return c.Run(ctx, "", "kubectl", args...)
}

// Apply passes YAML to kubectl apply, with any further args.
func (c *Cluster) Apply(ctx context.Context, manifests string, args ...string) error {
	_, err := c.Run(ctx, manifests, "kubectl", append([]string{"apply", "-f", "-"}, args...)...)
	return err
}
