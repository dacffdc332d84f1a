package policy

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/test/netpol"
)

// BenchmarkNewPodInSlice runs from just before a pod's address is reported until a watch sees it in a slice.
// Back to back, each pod meets the pause that follows the write for the one before.
func BenchmarkNewPodInSlice(b *testing.B) {
	newScene(b).crowd(fixture.Scaled(1000))
	for name, gap := range map[string]time.Duration{"quiet": 150 * time.Millisecond, "back-to-back": 0} {
		b.Run(name, func(b *testing.B) {
			s := newScene(b)
			s.Create(netpol.Policy(s.NS, "web", webFromFriend))
			s.awaitAdmitted()
			watch, err := cluster.Client.Watch(b.Context(), &endpoints.PolicyEndpointList{}, client.InNamespace(s.NS))
			require.NoError(b, err)
			defer watch.Stop()

			var took fixture.Latencies
			for b.Loop() {
				pod := s.newPod("app=friend")
				status := pod.Status.DeepCopy()
				s.Create(pod)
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

// crowd fills the cluster with pods, and a policy for each ten of them.
func (s *scene) crowd(pods int) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range pods {
		pod := s.newPod(fmt.Sprint("app=a", i/10))
		group.Go(func() error { return netpol.Start(s.T.Context(), s.Client, pod) })
	}
	require.NoError(s.T, group.Wait())
	for i := range pods / 10 {
		s.Create(netpol.Policy(s.NS, fmt.Sprint("a", i), fmt.Sprintf("podSelector: {matchLabels: {app: a%d}}, ingress: [{from: [{podSelector: {matchLabels: {app: a%d}}}]}]", i, i/2)))
	}
	s.Eventually(func(t *assert.CollectT) { assert.Len(t, s.slices(t), pods/10) })
}
