package controlplane

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestTheKubeletFinishesDeletionsThatACrashCutShort(t *testing.T) {
	s := New(t, Options{Kubelet: true}).NewScene(t)
	pods := make([]client.Object, 200)
	for i := range pods {
		pods[i] = &corev1.Pod{
			ObjectMeta: s.Named(fmt.Sprint("pod-", i)),
			Spec:       corev1.PodSpec{NodeName: NodeName, Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		}
	}
	s.Create(pods...)

	// The crash comes while some are gone and the rest are on their way.
	var deleting sync.WaitGroup
	ended := make(chan error, len(pods))
	for _, pod := range pods {
		deleting.Go(func() { ended <- s.Client.Delete(t.Context(), pod, client.GracePeriodSeconds(0)) })
	}
	require.NoError(t, <-ended)
	require.NoError(t, s.RestartAPIServer(t.Context(), 0))
	deleting.Wait()

	s.Eventually(func(c *assert.CollectT) {
		var left corev1.PodList
		require.NoError(c, s.Client.List(t.Context(), &left, client.InNamespace(pods[0].GetNamespace())))
		for _, pod := range left.Items {
			assert.Nil(c, pod.DeletionTimestamp, pod.Name)
		}
	})
}
