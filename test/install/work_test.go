package install_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

func TestChartGrantsTheApplierWhatItNeedsAndTheWebhookNoneOfIt(t *testing.T) {
	f := newFixture(t)
	assert.NotContains(t, f.helm("template", chart, "--no-hooks"), placement.GroupVersion.Group)
	alone := f.helm("template", chart, "--no-hooks", "--set=features={work},env[0].name=OTEL_TRACES_EXPORTER,env[0].value=otlp")
	assert.Contains(t, alone, "OTEL_TRACES_EXPORTER")
	for _, absent := range []string{"admissionregistration", "cert-manager", "kind: Service\n", "secrets"} {
		assert.NotContains(t, alone, absent)
	}

	namespace := f.Namespace(t)
	objects, err := controlplane.DecodeManifest(fmt.Appendf(nil, `
{apiVersion: v1, kind: Namespace, metadata: {name: fleet-member-local}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: configmaps},
 rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}]}
---
{apiVersion: placement.kubernetes-fleet.io/v1, kind: Work, metadata: {name: %s, namespace: fleet-member-local},
 spec: {workload: {manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: placed, namespace: %[1]s}}]}}}`, namespace))
	require.NoError(t, err)
	require.NoError(t, f.Apply(t.Context(), "", objects...))
	f.installChart("--set=features={config-hash,work},certSource=self-signed,work.clusterRole=configmaps,work.pruneGrace=0s,namespaces={" + namespace + "}")
	assert.Contains(t, f.deployment().Spec.Template.Spec.Containers[0].Args, "--features=config-hash")
	assert.False(t, f.allowed("create", "", "configmaps", namespace, ""))

	var applier appsv1.Deployment
	require.NoError(t, f.Client.Get(t.Context(), client.ObjectKey{Namespace: system, Name: install.ApplierName}, &applier))
	pod, began := applier.Spec.Template.Spec, time.Now()
	f.manager(slices.Concat(pod.Containers[0].Args[1:], []string{"--leader-elect", "--kubeconfig=" + f.kubeconfigOf(pod.ServiceAccountName)})...)
	await := func(key client.ObjectKey, object client.Object, present bool) {
		f.Eventually(func(c *assert.CollectT) {
			err := f.Client.Get(t.Context(), key, object)
			assert.True(c, present && err == nil || !present && apierrors.IsNotFound(err), "%v", err)
		})
	}
	placed, work := client.ObjectKey{Namespace: namespace, Name: "placed"}, objects[2]
	await(placed, &corev1.ConfigMap{}, true)
	require.NoError(t, f.Client.Delete(t.Context(), work))
	await(client.ObjectKeyFromObject(work), &placement.Work{}, false)
	await(placed, &corev1.ConfigMap{}, false)

	calls, err := f.APICalls(began)
	require.NoError(t, err)
	assert.NotEmpty(t, calls.To("leases"))
	assert.Empty(t, calls.Forbidden())
}
