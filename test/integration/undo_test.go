package integration

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/test/fixture"
)

// stuckOnBadSecret leaves the Deployment web with a healthy old pod and a crashing new one.
func (s *scene) stuckOnBadSecret() (secret *corev1.Secret, old []corev1.Pod) {
	secret, deployment := fixture.Secret(s.NS, "db", "A"), s.consumer("web", 1)
	manualStatus(&deployment.Spec.Template)
	s.Create(secret, deployment)
	old = s.waitPods("web", 1, stamped)
	s.setStatus(old[0], healthy)
	s.setKey(secret, "key", "bad")
	both := s.waitPods("web", 2)
	s.setStatus(both[slices.IndexFunc(both, noneOf(old))], crashLooping)
	s.staysPut(both)
	return secret, old
}

func TestUndoingABadRolloutKeepsTheHealthyPod(t *testing.T) {
	s := inSharedCluster(t)
	_, old := s.stuckOnBadSecret()
	output, err := s.kubectl("", "rollout", "undo", "deployment/web")
	require.NoError(t, err, output)
	s.waitEvent("web", "RolloutUndone")
	s.waitPods("web", 1)
	s.staysPut(old)
}

func TestRevertingABadSecretKeepsTheHealthyPod(t *testing.T) {
	s := inSharedCluster(t)
	secret, old := s.stuckOnBadSecret()
	s.setKey(secret, "key", "A")
	s.waitPods("web", 1)
	s.staysPut(old)
	assert.Equal(t, 1, s.rollouts("web"))
}

func TestPartitionHoldsPodsBack(t *testing.T) {
	s := inSharedCluster(t)
	secret, stateful := fixture.Secret(s.NS, "db", "A"), fixture.StatefulSet(s.NS, "web", 3)
	stateful.Annotations = optedIn()
	stateful.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}
	fixture.MountSecret(&stateful.Spec.Template.Spec, "db")
	s.Create(secret, stateful)
	old := s.waitPods("web", 3, running, stamped)

	s.setKey(secret, "key", "B")
	s.waitEvent("web", "Partitioned")
	output, err := s.kubectl("", "rollout", "undo", "statefulset/web")
	require.NoError(t, err, output)
	s.staysPut()
	assert.Equal(t, uids(old[:2]), uids(s.waitPods("web", 3, running)[:2]))

	s.Patch(stateful, `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`)
	s.waitReplaced(old)
}

func TestMissingConfigIsJudgedByTheNextPod(t *testing.T) {
	s := inSharedCluster(t)
	first, proxy := fixture.Secret(s.NS, "first", "A"), fixture.Proxy(s.NS, "db", "Deployment", "web")
	proxy.Spec.AuthProxyContainer.Container = &corev1.Container{Name: "own", Image: "example.com/proxy", Env: []corev1.EnvVar{fixture.FromSecret("TOKEN", "first", "key")}}
	s.Create(first, proxy, fixture.Deployment(s.NS, "web", 1))
	pods := s.waitPods("web", 1, running, injected)

	s.Delete(first)
	s.Patch(proxy, `{"spec":{"authProxyContainer":{"container":{"env":[{"name":"TOKEN","valueFrom":{"secretKeyRef":{"name":"second","key":"key"}}}]}}}}`)
	assert.Contains(t, s.waitEvent("web", "ConfigMissing"), "Secret second")
	s.staysPut(pods)
	s.Create(fixture.Secret(s.NS, "second", "B"))
	s.waitReplaced(pods, injected)
}
