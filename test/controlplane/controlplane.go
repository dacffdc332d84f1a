// Package controlplane runs a real etcd, kube-apiserver and kube-controller-manager
// on loopback, and the real podfitter binary against them. It needs neither Docker nor root.
//
//	cluster := controlplane.New(t, controlplane.Options{Kubelet: true})
//	manager := cluster.RunManager(t, controlplane.ManagerOptions{})
//	namespace := cluster.Namespace(t)
//
// Programs, and tests that share a control plane, use [Start] and [ControlPlane.StartManager].
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	fleet "github.com/podfitter/podfitter/api/cluster/v1beta1"
	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/tools/toolcache"
)

// Options choose the optional parts of a control plane.
type Options struct {
	// Kubelet runs a stand-in for the scheduler and the kubelet of one node:
	// pods become Running and Ready, but nothing runs. See [ManualStatusAnnotation].
	Kubelet bool
	// CertManager installs cert-manager's CRDs and runs its controllers.
	CertManager bool
	// CRDs lists files and directories to install after config/crd.
	// A CRD there replaces one of the same name.
	CRDs []string
}

// ControlPlane is a running control plane.
type ControlPlane struct {
	// Config, Client, Clientset and the file Kubeconfig act as a cluster administrator.
	// The clients have no cache and no rate limit.
	Config     *rest.Config
	Client     client.WithWatch
	Clientset  kubernetes.Interface
	Kubeconfig string
	// Kubectl is the path of a kubectl of the server's version.
	Kubectl string

	dir               string
	apiServer         *process
	controllerManager *process

	mu       sync.Mutex
	cleanups []func()
}

// Start returns once every part is ready, with config/crd installed.
// The context bounds only the start. The processes end with [ControlPlane.Stop], or with this process.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	// Left without a logger, controller-runtime complains with a stack trace. An earlier call wins.
	log.SetLogger(klog.Background())

	dir, err := tempDir()
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{dir: dir}
	c.onStop(func() { _ = os.RemoveAll(dir) })
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) start(ctx context.Context, options Options) (err error) {
	if c.Kubectl, err = toolcache.Kubectl.Path(ctx); err != nil {
		return err
	}
	etcdURL, err := c.startEtcd(ctx)
	if err != nil {
		return err
	}
	if err := c.startAPIServer(ctx, etcdURL); err != nil {
		return err
	}
	// The garbage collector looks for new kinds only every 30 s, so CRDs go first.
	if err := c.installCRDs(ctx, options); err != nil {
		return err
	}
	if err := c.startControllerManager(ctx); err != nil {
		return err
	}
	if options.CertManager {
		if err := c.startCertManager(ctx); err != nil {
			return err
		}
	}
	if options.Kubelet {
		return c.startKubelet(ctx)
	}
	return nil
}

func (c *ControlPlane) installCRDs(ctx context.Context, options Options) error {
	own, err := toolcache.InCheckout("config", "crd")
	if err != nil {
		return err
	}
	paths := []string{own}
	if options.CertManager {
		dir, err := toolcache.CertManagerCRDs(ctx)
		if err != nil {
			return err
		}
		paths = append(paths, dir)
	}
	_, err = envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{
		Paths:              append(paths, options.CRDs...),
		ErrorIfPathMissing: true,
		MaxTime:            startTimeout,
	})
	if err != nil {
		return fmt.Errorf("installing CRDs: %w", err)
	}
	return nil
}

// Stop ends every process, managers included, and removes their files. It may be called twice.
func (c *ControlPlane) Stop() {
	c.mu.Lock()
	cleanups := c.cleanups
	c.cleanups = nil
	c.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

func (c *ControlPlane) onStop(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

func (c *ControlPlane) path(name string) string { return filepath.Join(c.dir, name) }

// CreateNamespace returns once pods can be created in the namespace, which may exist already.
func (c *ControlPlane) CreateNamespace(ctx context.Context, name string) error {
	err := c.Client.Create(ctx, &corev1.Namespace{Name: name})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return c.controllerManager.waitUntil(ctx, func(ctx context.Context) error {
		return c.Client.Get(ctx, client.ObjectKey{Namespace: name, Name: "default"}, &corev1.ServiceAccount{})
	})
}

// NewClient returns an uncached client for the built-in kinds, podfitter's and cert-manager's.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	err := errors.Join(
		clientgoscheme.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme),
		certmanagerv1.AddToScheme(scheme),
		agentv1.AddToScheme(scheme),
		cloudsqlv1.AddToScheme(scheme),
		placement.AddToScheme(scheme),
		endpoints.AddToScheme(scheme),
		podfitterv1.AddToScheme(scheme),
		fleet.AddToScheme(scheme),
	)
	if err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}
