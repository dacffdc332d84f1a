package webhooks_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/test/fixture"
)

// For any pod that the API server could send: the patch applies, brings the proxy, loses nothing, and needs no second.
func FuzzAdmissionAddsOnceAndRemovesNothing(f *testing.F) {
	s := newServer(podProxy("db", onSocket("/csql/db"), onPort(5432)), fixture.Proxy(namespace, "web", "Deployment", "web"))
	s.stamper.Set(namespace, confighash.Object{Kind: confighash.Secret, Name: fixture.ServiceSecret}, confighash.Summarise(fixture.Secret(namespace, "", "hunter2")))
	f.Add(fixture.PodJSON(s.deploy(optedIn)))
	for seed := range 10 {
		f.Add(fixture.PodJSON(fixture.NewRandom(seed).Pod(namespace, "web")))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		var pod corev1.Pod
		if json.Unmarshal(input, &pod) != nil {
			return
		}
		pod.Name = "web"
		delete(pod.Annotations, corev1.MirrorPodAnnotationKey)
		first := s.admit(t, &pod)
		if !first.Allowed {
			require.NotEmpty(t, first.Result.Message)
			require.Empty(t, first.Patch)
			return
		}
		before, after := names(append(pod.Spec.InitContainers, pod.Spec.Containers...)), names(append(first.Pod.Spec.InitContainers, first.Pod.Spec.Containers...))
		require.Subset(t, after, before)
		require.Contains(t, after, compiler.Compile(podProxy("db")).ContainerName)
		for key := range pod.Annotations {
			require.Contains(t, first.Pod.Annotations, key)
		}
		second := s.admitJSON(t, first.JSON)
		require.True(t, second.Allowed, "second pass: %v", second.Result)
		require.Empty(t, string(second.Patch), "second pass")
	})
}
