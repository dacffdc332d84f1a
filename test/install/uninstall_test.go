package install_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

// podTemplates returns those of a manifest's Deployments and Jobs, which keep them in the same field.
func podTemplates(t *testing.T, manifest string) []corev1.PodTemplateSpec {
	objects, err := controlplane.DecodeManifest([]byte(manifest))
	require.NoError(t, err)
	var templates []corev1.PodTemplateSpec
	for _, object := range objects {
		if kind := object.GetKind(); kind == "Deployment" || kind == "Job" {
			var workload batchv1.Job
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &workload))
			templates = append(templates, workload.Spec.Template)
		}
	}
	return templates
}

func (f fixture) finalizers(t require.TestingT, namespace string) []string {
	resource := proxyResource(namespace)
	require.NoError(t, f.Client.Get(f.T.Context(), client.ObjectKeyFromObject(resource), resource))
	return resource.Finalizers
}

func (f fixture) waitFinalizer(namespace string) {
	f.Eventually(func(c *assert.CollectT) { assert.Contains(c, f.finalizers(c, namespace), cloudsqlv1.Finalizer) })
}

func (f fixture) assertUninstalled(m *controlplane.Manager) {
	f.T.Helper()
	assert.False(f.T, m.Running())
	assert.NoError(f.T, m.Stop(), "the manager exits with status 0")
	for _, object := range []client.Object{
		&admissionv1.MutatingWebhookConfiguration{Name: install.Name},
		&admissionv1.ValidatingWebhookConfiguration{Name: install.Name},
		&coordinationv1.Lease{ObjectMeta: inSystem(install.Name)},
		&corev1.Secret{ObjectMeta: inSystem(install.ServingSecret)},
		&corev1.Secret{ObjectMeta: inSystem(install.IssuedSecret)},
		&corev1.Secret{ObjectMeta: inSystem(confighash.KeySecretName)},
	} {
		err := f.Client.Get(f.T.Context(), client.ObjectKeyFromObject(object), object)
		assert.True(f.T, apierrors.IsNotFound(err), "%T %s remains", object, object.GetName())
	}
}

func TestUninstallStopsAManagerOutsideTheCluster(t *testing.T) {
	f := newFixture(t)
	m := f.manager("--leader-elect", "--cert-source=cert-manager")
	namespace := f.namespaceWithResource()
	f.waitFinalizer(namespace)
	const theirs = "example.com/keep"
	require.NoError(t, f.Client.Patch(t.Context(), proxyResource(namespace),
		controlplane.Merge(`{"metadata":{"finalizers":["`+cloudsqlv1.Finalizer+`","`+theirs+`"]}}`)))
	running := pod(namespace)
	require.NoError(t, f.Client.Create(t.Context(), running))

	_, err := f.podfitter("uninstall")
	require.NoError(t, err)
	f.assertUninstalled(m)
	assert.Equal(t, []string{theirs}, f.finalizers(t, namespace))
	require.NoError(t, f.Client.Delete(t.Context(), running), "the pod is still there")
	_, err = f.admit(namespace)
	assert.NoError(t, err)

	out, err := f.podfitter("uninstall")
	require.NoError(t, err)
	assert.Equal(t, "podfitter is uninstalled. Workloads, resources and CRDs remain.\n", out)
}

func TestHelmHookUninstallsWithItsOwnPermissions(t *testing.T) {
	f := newFixture(t)
	namespace := f.namespaceWithResource()
	f.installChart()
	m := f.deployedManager()
	f.waitFinalizer(namespace)

	_, err := f.podfitter("uninstall", "--system-namespace=elsewhere")
	require.ErrorContains(t, err, "pass --system-namespace "+system)

	// Finalizers outlive the feature that added them.
	f.helm("upgrade", install.Name, chart, "--set=features={config-hash}")

	// No kubelet runs the hook's Job here, so the test runs its command.
	hooks := f.helm("get", "hooks", install.Name)
	objects, err := controlplane.DecodeManifest([]byte(hooks))
	require.NoError(t, err)
	require.NoError(t, f.Apply(t.Context(), system, objects...))
	job := podTemplates(t, hooks)[0].Spec
	_, err = f.podfitter(append(job.Containers[0].Args, "--kubeconfig="+f.kubeconfigOf(job.ServiceAccountName))...)
	require.NoError(t, err)

	f.assertUninstalled(m)
	assert.Zero(t, *f.deployment().Spec.Replicas)
	assert.Empty(t, f.finalizers(t, namespace))
}
