package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/confighash"
)

func TestAStampFromALaggingReplicaIsCorrectedNotRolled(t *testing.T) {
	s := inSharedCluster(t)
	secret, old := s.runConsumer(2)
	s.setKey(secret, "key", "B")
	pods := s.waitReplaced(old, stamped)
	right := pods[0].Annotations[confighash.StampAnnotation]

	// This is what a replica that has yet to see B writes.
	s.Patch(pods[0].DeepCopy(), `{"metadata":{"annotations":{%q:%q}}}`, confighash.StampAnnotation, old[0].Annotations[confighash.StampAnnotation])
	s.waitPods("web", 2, func(pod corev1.Pod) bool { return pod.Annotations[confighash.StampAnnotation] == right })
	s.staysPut(pods)
	assert.Equal(t, 1, s.rollouts("web"))

	// The same stamp and trigger prove nothing once the Secret has changed again.
	s.setKey(secret, "key", "C")
	s.waitReplaced(pods)
}
