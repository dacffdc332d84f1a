//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

func testSecretChange(t *testing.T, c *cluster) {
	c.apply(t, plain, "config-hash.yaml")
	for _, pod := range c.rolledOut(t, plain, "storefront") {
		c.awaitLog(t, pod, "app", "API_KEY is first")
	}
	require.Equal(t, "1", c.storefrontRevision(t), "creating a workload rolls nothing")

	c.kubectl(t, "patch", "--namespace", plain, "secret/storefront", `--patch={"stringData": {"API_KEY": "second"}}`)
	c.kubectl(t, "wait", "--namespace", plain, "deployment/storefront",
		`--for=jsonpath={.metadata.annotations.deployment\.kubernetes\.io/revision}=2`, timeoutFlag)
	for _, pod := range c.rolledOut(t, plain, "storefront") {
		c.awaitLog(t, pod, "app", "API_KEY is second")
	}
}

// By now podfitter has been stopped, restarted and upgraded, so it has had every chance to roll again.
func testNoFurtherRollout(t *testing.T, c *cluster) {
	assert.Equal(t, "2", c.storefrontRevision(t))

	// An eviction would replace a pod without a new revision, but not without an event.
	var created corev1.EventList
	require.NoError(t, c.List(t.Context(), &created, client.InNamespace(plain), client.MatchingFields{"reason": "SuccessfulCreate"}))
	assert.Len(t, created.Items, 4, "two replicas, each created twice")
}

func (c *cluster) storefrontRevision(t *testing.T) string {
	t.Helper()
	var deployment appsv1.Deployment
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: plain, Name: "storefront"}, &deployment))
	return deployment.Annotations[revisionAnnotation]
}
