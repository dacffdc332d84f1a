// Package policy tests the resolver on a real control plane, against the real binary with the
// chart's RBAC rules for that feature alone. test/packets adds the enforcer.
package policy

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/netpol"
)

const (
	// quiet is how long something must not happen.
	quiet = time.Second

	feature       = "features={policy-endpoints}"
	hostIP        = "192.168.0.1"
	webFromFriend = `podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {matchLabels: {app: friend}}}]}]`
)

var (
	usualArgs = []string{"--features=policy-endpoints"}
	cluster   = &controlplane.Shared{Running: &controlplane.ManagerOptions{Args: usualArgs, Values: []string{feature}}}
	podsMade  int
)

func TestMain(m *testing.M) { controlplane.Main(m, 2, cluster) }

// scene is a namespace. The tests restart the manager and count its calls, so they take turns.
type scene struct{ controlplane.Scene }

func newScene(tb testing.TB) *scene {
	tb.Helper()
	return &scene{cluster.Need(tb).NewScene(tb)}
}

func (s *scene) newPod(labels string) *corev1.Pod {
	podsMade++
	return netpol.Pod(s.NS, fmt.Sprint("pod-", podsMade), labels, hostIP, fmt.Sprintf("10.0.%d.%d", podsMade/256, podsMade%256))
}

func (s *scene) pod(labels string) *corev1.Pod {
	s.T.Helper()
	pod := s.newPod(labels)
	require.NoError(s.T, netpol.Start(s.T.Context(), cluster.Client, pod))
	return pod
}

func (s *scene) slices(t require.TestingT) []endpoints.PolicyEndpoint {
	var list endpoints.PolicyEndpointList
	require.NoError(t, cluster.Client.List(s.T.Context(), &list, client.InNamespace(s.NS)))
	return list.Items
}

// awaitAdmitted waits until the namespace has one slice, whose ingress lists just these pods.
func (s *scene) awaitAdmitted(pods ...*corev1.Pod) (slice endpoints.PolicyEndpoint) {
	s.T.Helper()
	var want []endpoints.Peer
	for _, pod := range pods {
		want = append(want, endpoints.Peer{CIDR: pod.Status.PodIP})
	}
	s.Eventually(func(t *assert.CollectT) {
		found := s.slices(t)
		require.Len(t, found, 1)
		slice = found[0]
		assert.ElementsMatch(t, want, slice.Spec.Ingress)
	})
	return slice
}
