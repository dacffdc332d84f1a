package policy

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/test/netpol"
)

// BenchmarkNewPodInSlice runs from just before a pod's address is reported until a watch sees it in a slice.
// Back to back, each pod meets the pause that follows the write for the one before.
func BenchmarkNewPodInSlice(b *testing.B) {
	for name, gap := range map[string]time.Duration{"quiet": 150 * time.Millisecond, "back-to-back": 0} {
		b.Run(name, func(b *testing.B) {
			s := newScene(b)
			s.create(netpol.Policy(s.namespace, "web", webFromFriend))
			s.awaitAdmitted()
			watch, err := cluster.Client.Watch(b.Context(), &endpoints.PolicyEndpointList{}, client.InNamespace(s.namespace))
			require.NoError(b, err)
			defer watch.Stop()

			var took netpol.Latencies
			for b.Loop() {
				pod := s.newPod("app=friend")
				status := pod.Status.DeepCopy()
				s.create(pod)
				pod.Status = *status
				time.Sleep(gap)

				started := time.Now()
				require.NoError(b, cluster.Client.Status().Update(b.Context(), pod))
				for listed := false; !listed; {
					slice, ok := (<-watch.ResultChan()).Object.(*endpoints.PolicyEndpoint)
					require.True(b, ok, "the watch ended")
					listed = slices.ContainsFunc(slice.Spec.Ingress, func(peer endpoints.Peer) bool { return peer.CIDR == status.PodIP })
				}
				took = append(took, time.Since(started))
			}
			took.Report(b)
		})
	}
}
