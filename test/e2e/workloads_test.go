//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/tools/toolcache"
)

func (c *cluster) apply(t *testing.T, namespace, file string) {
	t.Helper()
	c.kubectl(t, "apply", "--namespace", namespace, "--filename", "testdata/"+file)
}

func (c *cluster) pods(t *testing.T, options ...client.ListOption) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	require.NoError(t, c.List(t.Context(), &pods, options...))
	return pods.Items
}

// rolledOut waits until the Deployment's pods are all current and ready, and the old ones are gone.
func (c *cluster) rolledOut(t *testing.T, namespace, name string) []corev1.Pod {
	t.Helper()
	ctx := t.Context()
	var pods corev1.PodList
	eventually(t, func(t *assert.CollectT) {
		var deployment appsv1.Deployment
		require.NoError(t, c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &deployment))
		replicas, status := *deployment.Spec.Replicas, deployment.Status
		require.Equal(t, deployment.Generation, status.ObservedGeneration)
		require.Equal(t, replicas, status.UpdatedReplicas, "updated replicas")
		require.Equal(t, replicas, status.ReadyReplicas, "ready replicas")
		require.NoError(t, c.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels)))
		require.Len(t, uids(pods.Items), int(replicas), "pods, including terminating ones")
	})
	return pods.Items
}

func uids(pods []corev1.Pod) []types.UID {
	var result []types.UID
	for _, pod := range pods {
		result = append(result, pod.UID)
	}
	return result
}

// awaitLog waits for the container to print the text, and checks that nothing in the pod needed a second try.
func (c *cluster) awaitLog(t *testing.T, pod corev1.Pod, container, text string) {
	t.Helper()
	ctx := t.Context()
	eventually(t, func(t *assert.CollectT) {
		log, err := c.try(ctx, toolcache.Kubectl, "logs", "--namespace", pod.Namespace, pod.Name, "--container", container)
		require.NoError(t, err)
		assert.Contains(t, log, text)
	})
	require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(&pod), &pod))
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		assert.Zero(t, status.RestartCount, "restarts of %s", status.Name)
	}
}
