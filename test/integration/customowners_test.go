package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
)

func (s *scene) custom(apiVersion, kind, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(s.NS)
	object.SetName(name)
	object.SetLabels(map[string]string{fixture.AppLabel: name})
	return object
}

func (s *scene) createOwnedBy(owner *unstructured.Unstructured, object client.Object) {
	object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	s.Create(object)
}

// createRollout makes an Argo Rollout, and the ReplicaSet that Argo's controller would.
func (s *scene) createRollout(name string, annotations map[string]string) *unstructured.Unstructured {
	rollout, replicaSet := s.custom("argoproj.io/v1alpha1", "Rollout", name), fixture.ReplicaSet(s.NS, name, 1)
	fixture.MountSecret(&replicaSet.Spec.Template.Spec, "db")
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&replicaSet.Spec)
	require.NoError(s.T, err)
	rollout.Object["spec"] = spec
	rollout.SetAnnotations(annotations)
	s.Create(rollout)
	s.createOwnedBy(rollout, replicaSet)
	return rollout
}

func (s *scene) waitField(object *unstructured.Unstructured, path ...string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		require.NoError(c, s.Refresh(object))
		value, _, _ := unstructured.NestedString(object.Object, path...)
		assert.NotEmpty(c, value)
	})
}

var triggerPath = []string{"spec", "template", "metadata", "annotations", workload.TriggerAnnotation}

func TestArgoRolloutIsInjectedAndTriggered(t *testing.T) {
	s := inSharedCluster(t)
	proxy := fixture.ProxyByLabel(s.NS, "db", "Rollout", "web")
	s.Create(proxy, fixture.Secret(s.NS, "db", "A"))
	rollout := s.createRollout("web", nil)
	pods := s.waitPods("web", 1)
	assert.True(t, injected(pods[0]))
	s.waitStatus(proxy, finished, "Rollout/web UpToDate")

	s.Patch(proxy, newImage)
	s.waitField(rollout, triggerPath...)
	s.waitStatus(proxy, needsUpdate, "Rollout/web RollingOut")
	s.staysPut(pods) // Argo replaces them, by its own strategy.
}

func TestArgoRolloutFollowsConfigByEitherStrategy(t *testing.T) {
	s := inSharedCluster(t)
	secret := fixture.Secret(s.NS, "db", "A")
	s.Create(secret)
	edited := s.createRollout("edited", map[string]string{"reloader.stakater.com/auto": "true"})
	restarted := s.createRollout("restarted", map[string]string{"reloader.stakater.com/auto": "true", "reloader.stakater.com/rollout-strategy": "restart"})
	s.staysPut(s.waitPods("edited", 1, stampedWith("secret/db")), s.waitPods("restarted", 1, stampedWith("secret/db")))

	s.setKey(secret, "key", "B")
	s.waitField(edited, triggerPath...)
	s.waitField(restarted, "spec", "restartAt")
	s.staysPut()
	require.NoError(t, s.Refresh(restarted))
	assert.EqualValues(t, 2, restarted.GetGeneration())
	_, found, _ := unstructured.NestedString(restarted.Object, triggerPath...)
	assert.False(t, found)
}

func TestKnativeServiceIsMatchedThroughItsRevision(t *testing.T) {
	s := inSharedCluster(t)
	proxy := fixture.ProxyByLabel(s.NS, "db", "Service.serving.knative.dev", "shop")
	service, revision := s.custom("serving.knative.dev/v1", "Service", "shop"), s.custom("serving.knative.dev/v1", "Revision", "shop-1")
	s.Create(proxy, service)
	s.createOwnedBy(service, revision)
	s.createOwnedBy(revision, fixture.Deployment(s.NS, "web", 1))
	pods := s.waitPods("web", 1)
	assert.True(t, injected(pods[0]))
	s.waitStatus(proxy, finished, "Service/shop UpToDate")
	s.Patch(proxy, newImage)
	s.waitReplaced(pods, hasNewImage)
}
