package policy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfitter/podfitter/test/controlplane"
)

// render returns the chart's objects by "Kind/name".
func render(t *testing.T, values ...string) map[string]*unstructured.Unstructured {
	t.Helper()
	objects, err := controlplane.RenderChart(t.Context(), values...)
	require.NoError(t, err)
	named := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		named[object.GetKind()+"/"+object.GetName()] = object
	}
	return named
}

func podOf(t *testing.T, workload *unstructured.Unstructured) corev1.PodSpec {
	t.Helper()
	var decoded appsv1.DaemonSet
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, &decoded))
	return decoded.Spec.Template.Spec
}

func TestChart(t *testing.T) {
	usual := render(t, feature)
	t.Run("the enforcer has one capability and its own account", func(t *testing.T) {
		pod := podOf(t, usual["DaemonSet/podfitter-node"])
		assert.Equal(t, "podfitter-node", pod.ServiceAccountName)
		assert.Equal(t, &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN"}, Drop: []corev1.Capability{"ALL"}}, pod.Containers[0].SecurityContext.Capabilities)
		assert.Nil(t, pod.Containers[0].SecurityContext.Privileged)
	})
	t.Run("alone, it has no webhook and no certificate", func(t *testing.T) {
		for name := range usual {
			assert.NotRegexp(t, "Webhook|Certificate|Issuer", name)
		}
	})
	t.Run("an upgrade that lacks the values gets their defaults", func(t *testing.T) {
		assert.Equal(t, usual, render(t, feature, "policyEndpoints=null"))
	})
	t.Run("while it is off, there is none of it", func(t *testing.T) {
		for name := range render(t, "features={config-hash}") {
			assert.NotRegexp(t, "podfitter-(node|resolver)", name)
		}
	})
	t.Run("on EKS the manager cannot write slices", func(t *testing.T) {
		objects := render(t, feature, "policyEndpoints.resolver=false", "policyEndpoints.metricsPort=0")
		assert.NotContains(t, objects, "ClusterRole/podfitter-resolver")
		assert.Contains(t, podOf(t, objects["Deployment/podfitter"]).Containers[0].Args, "--resolve-policies=false")
		assert.Contains(t, podOf(t, objects["DaemonSet/podfitter-node"]).Containers[0].Args, "--metrics-bind-address=0")
	})
	t.Run("listed namespaces bound access to policies and slices", func(t *testing.T) {
		objects := render(t, feature, "namespaces={shop}")
		for _, role := range []string{"podfitter-resolver", "podfitter-node-slices"} {
			assert.NotContains(t, objects, "ClusterRoleBinding/"+role)
			assert.Equal(t, "shop", objects["RoleBinding/"+role].GetNamespace())
		}
		assert.Contains(t, strings.Join(podOf(t, objects["DaemonSet/podfitter-node"]).Containers[0].Args, " "), "--namespaces=shop")
	})
}
