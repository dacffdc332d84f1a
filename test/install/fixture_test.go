// Package install_test checks certificates, registration, the chart and
// uninstalling, with the real binary on a real control plane.
package install_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	system      = install.DefaultSystemNamespace
	closedEntry = "closed.pods.podfitter.dev"
	openEntry   = "open.pods.podfitter.dev"
)

// shared serves the tests one after another, since a cluster has one podfitter.
var shared = &controlplane.Shared{With: controlplane.Options{CertManager: true}}

func TestMain(m *testing.M) { controlplane.Main(m, 2, shared) }

// fixture is the shared control plane, which it leaves without a trace of podfitter.
type fixture struct{ controlplane.Scene }

func on(t *testing.T, cluster *controlplane.ControlPlane) fixture {
	return fixture{controlplane.Scene{ControlPlane: cluster, T: t}}
}

func newFixture(t *testing.T) fixture {
	f := on(t, shared.Need(t))
	require.NoError(t, f.CreateNamespace(t.Context(), system))
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		for _, object := range []client.Object{&admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}} {
			require.NoError(t, f.Client.DeleteAllOf(ctx, object))
		}
		for _, object := range []client.Object{&certmanagerv1.Certificate{}, &certmanagerv1.Issuer{}, &corev1.Secret{}, &coordinationv1.Lease{}} {
			require.NoError(t, f.Client.DeleteAllOf(ctx, object, client.InNamespace(system)))
		}
		var resources cloudsqlv1.AuthProxyWorkloadList
		require.NoError(t, f.Client.List(ctx, &resources))
		for _, resource := range resources.Items {
			require.NoError(t, f.Client.Patch(ctx, &resource, controlplane.Merge(`{"metadata":{"finalizers":null}}`)))
			require.NoError(t, client.IgnoreNotFound(f.Client.Delete(ctx, &resource)))
		}
	})
	return f
}

func (f fixture) manager(args ...string) *controlplane.Manager {
	f.T.Helper()
	return f.RunManager(f.T, controlplane.ManagerOptions{Args: args, ClusterAdmin: true})
}

// unstarted prepares a manager that the test launches itself.
func (f fixture) unstarted(options controlplane.ManagerOptions) *controlplane.Manager {
	f.T.Helper()
	options.ClusterAdmin = true
	m, err := f.NewManager(f.T.Context(), options)
	require.NoError(f.T, err)
	f.T.Cleanup(func() {
		if m.Kill(); f.T.Failed() {
			f.T.Log(m.Logs())
		}
	})
	return m
}

// run returns a program's standard output, and an error that holds its standard error.
func (f fixture) run(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.WithoutCancel(f.T.Context()), program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+f.Kubeconfig)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, &stderr)
	}
	return string(out), err
}

func (f fixture) kubectl(args ...string) {
	f.T.Helper()
	_, err := f.run(f.Kubectl, args...)
	require.NoError(f.T, err)
}

func (f fixture) podfitter(args ...string) (string, error) {
	binary, err := controlplane.Binary()
	require.NoError(f.T, err)
	return f.run(binary, args...)
}

func proxyResource(namespace string) *cloudsqlv1.AuthProxyWorkload {
	return &cloudsqlv1.AuthProxyWorkload{
		Namespace: namespace, Name: "db",
		Spec: cloudsqlv1.AuthProxyWorkloadSpec{
			WorkloadSelector: podfitterv1.WorkloadSelector{Kind: "Pod", Name: "app"},
			Instances:        []cloudsqlv1.Instance{{ConnectionString: "project:region:db", PortEnvName: "DB_PORT"}},
		},
	}
}

// namespaceWithResource returns a new namespace that podfitter should close.
func (f fixture) namespaceWithResource() string {
	f.T.Helper()
	namespace := f.Namespace(f.T)
	// The validator of an earlier test may take a moment to leave the API server.
	f.Eventually(func(c *assert.CollectT) { assert.NoError(c, f.Client.Create(f.T.Context(), proxyResource(namespace))) })
	return namespace
}

func pod(namespace string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: namespace, Name: "app",
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
}

// admit sends a pod through admission without storing it.
func (f fixture) admit(namespace string) (*corev1.Pod, error) {
	admitted := pod(namespace)
	return admitted, f.Client.Create(context.WithoutCancel(f.T.Context()), admitted, client.DryRunAll)
}

func (f fixture) mutating(t require.TestingT) *admissionv1.MutatingWebhookConfiguration {
	var configuration admissionv1.MutatingWebhookConfiguration
	require.NoError(t, f.Client.Get(f.T.Context(), client.ObjectKey{Name: install.Name}, &configuration))
	return &configuration
}

func (f fixture) validating(t require.TestingT) *admissionv1.ValidatingWebhookConfiguration {
	var configuration admissionv1.ValidatingWebhookConfiguration
	require.NoError(t, f.Client.Get(f.T.Context(), client.ObjectKey{Name: install.Name}, &configuration))
	return &configuration
}

func (f fixture) isClosed(t require.TestingT, namespace string) bool {
	for _, entry := range f.mutating(t).Webhooks {
		for _, condition := range entry.MatchConditions {
			if *entry.FailurePolicy == admissionv1.Fail && strings.Contains(condition.Expression, " "+namespace+" ") {
				return true
			}
		}
	}
	return false
}

func (f fixture) waitClosed(namespace string) {
	f.T.Helper()
	f.Eventually(func(c *assert.CollectT) { assert.True(c, f.isClosed(c, namespace)) })
}

// waitQuiet fails unless the managers come to write nothing but their Lease for two seconds.
func (f fixture) waitQuiet() {
	f.T.Helper()
	f.Eventually(func(c *assert.CollectT) {
		since := time.Now()
		time.Sleep(2 * time.Second)
		calls, err := f.APICalls(since)
		require.NoError(c, err)
		assert.Empty(c, calls.Writes().Where(func(call controlplane.APICall) bool { return call.Resource != "leases" }))
	})
}
