package agent

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/test/standin/stack"
)

// Specs that the tests add to. They are YAML, as users write them.
const (
	version    = "9.5.0"
	standalone = "version: " + version + "\n"
	inFleet    = standalone + "mode: fleet\n"
	server     = inFleet + "fleetServerEnabled: true\n"
	enrolled   = "kibanaRef: {secretName: kibana}\npolicyID: policy\n"
	shipping   = "elasticsearchRefs: [{secretName: elasticsearch}]\n"
	deployment = "deployment: {}\n"
)

// scene is one test's namespace.
type scene struct {
	t         testing.TB
	namespace string
}

func (s *scene) neighbour() *scene { return &scene{s.t, cluster.Namespace(s.t)} }

func (s *scene) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scene) get(name string, object client.Object) error {
	return cluster.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, object)
}

func (s *scene) eventually(check func(*assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, check, timeout, 200*time.Millisecond)
}

func (s *scene) create(object client.Object) {
	s.t.Helper()
	require.NoError(s.t, cluster.Client.Create(s.t.Context(), object))
}

func (s *scene) delete(name string, object client.Object) {
	s.t.Helper()
	require.NoError(s.t, s.get(name, object))
	require.NoError(s.t, cluster.Client.Delete(s.t.Context(), object))
}

func (s *scene) patch(name string, object client.Object, patch string) {
	s.t.Helper()
	object.SetNamespace(s.namespace)
	object.SetName(name)
	require.NoError(s.t, cluster.Client.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (s *scene) waitGone(name string, object client.Object) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.True(c, apierrors.IsNotFound(s.get(name, object)), "%s exists", name) })
}

// startStack also writes the Secrets elasticsearch and kibana.
func (s *scene) startStack(version string) *stack.Stack {
	started := stack.Start(s.t, version)
	s.putSecret("elasticsearch", stack.Reference(started.Elasticsearch))
	s.putSecret("kibana", stack.Reference(started.Kibana))
	return started
}

func (s *scene) putSecret(name string, data map[string]string) {
	s.t.Helper()
	secret := &corev1.Secret{ObjectMeta: s.named(name), StringData: data}
	err := cluster.Client.Update(s.t.Context(), secret)
	if apierrors.IsNotFound(err) {
		err = cluster.Client.Create(s.t.Context(), secret)
	}
	require.NoError(s.t, err)
}

// secret is empty if there is none.
func (s *scene) secret(name string) map[string]string {
	var secret corev1.Secret
	assert.NoError(s.t, client.IgnoreNotFound(s.get(name, &secret)))
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}

func (s *scene) manifest(name, spec string, annotations ...string) *unstructured.Unstructured {
	s.t.Helper()
	var fields map[string]any
	require.NoError(s.t, yaml.Unmarshal([]byte(spec), &fields))
	agent := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	agent.SetGroupVersionKind(agentv1.GroupVersion.WithKind(agentv1.Kind))
	agent.SetNamespace(s.namespace)
	agent.SetName(name)
	for pair := range slices.Chunk(annotations, 2) {
		require.NoError(s.t, unstructured.SetNestedField(agent.Object, pair[1], "metadata", "annotations", pair[0]))
	}
	return agent
}

// apply creates or changes an Agent. It is deleted when the test ends, as its stack is.
func (s *scene) apply(name, spec string, annotations ...string) {
	s.t.Helper()
	agent := s.manifest(name, spec, annotations...)
	require.NoError(s.t, cluster.Apply(s.t.Context(), s.namespace, agent))
	s.t.Cleanup(func() { assert.NoError(s.t, client.IgnoreNotFound(cluster.Client.Delete(context.Background(), agent))) })
}

// await waits for a condition of the latest spec to have the reason, and a message with all of the texts.
func (s *scene) await(name, conditionType, reason string, texts ...string) *agentv1.Agent {
	s.t.Helper()
	var agent *agentv1.Agent
	s.eventually(func(c *assert.CollectT) {
		agent = &agentv1.Agent{}
		require.NoError(c, s.get(name, agent))
		require.Equal(c, agent.Generation, agent.Status.ObservedGeneration)
		condition := meta.FindStatusCondition(agent.Status.Conditions, conditionType)
		require.NotNil(c, condition, "%+v", agent.Status)
		require.Equal(c, reason, condition.Reason, "%+v", agent.Status)
		for _, text := range texts {
			assert.Contains(c, condition.Message, text)
		}
	})
	return agent
}

func (s *scene) held(name, reason string, texts ...string) *agentv1.Agent {
	s.t.Helper()
	return s.await(name, agentv1.ConditionReconciled, reason, texts...)
}

func (s *scene) ready(name string) *agentv1.Agent {
	s.t.Helper()
	return s.await(name, agentv1.ConditionReady, agentv1.ReasonPodsReady)
}

// pods lists an Agent's pods, terminating ones too.
func (s *scene) pods(name string) []corev1.Pod {
	var list corev1.PodList
	assert.NoError(s.t, cluster.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace), client.MatchingLabels{agentv1.NameLabel: name}))
	return list.Items
}

// pod waits for the Agent to be ready with a single pod, which is none of the earlier ones.
func (s *scene) pod(name string, earlier ...corev1.Pod) (pod corev1.Pod) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		pods := s.pods(name)
		require.Equal(c, 1, len(pods), "pods of %s", name) //nolint:testifylint // Len would print them all.
		pod = pods[0]
		assert.False(c, slices.ContainsFunc(earlier, func(old corev1.Pod) bool { return old.UID == pod.UID }), "the pod of %s was not replaced", name)
	})
	s.ready(name)
	return pod
}

// revisions counts the rollouts of an Agent's Deployment, its creation included.
func (s *scene) revisions(name string) string {
	var workload appsv1.Deployment
	assert.NoError(s.t, s.get(name+"-agent", &workload))
	return workload.Annotations["deployment.kubernetes.io/revision"]
}

// variables resolves the environment of the pod's first container.
func (s *scene) variables(pod corev1.Pod) map[string]string {
	values := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		values[variable.Name] = variable.Value
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			values[variable.Name] = s.secret(from.SecretKeyRef.Name)[from.SecretKeyRef.Key]
		}
	}
	return values
}

// events lists the namespace's, each as "type reason: note".
func (s *scene) events() (lines []string) {
	var list eventsv1.EventList
	assert.NoError(s.t, cluster.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	for _, event := range list.Items {
		lines = append(lines, event.Type+" "+event.Reason+": "+event.Note)
	}
	return lines
}

func (s *scene) awaitEvent(text string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, fmt.Sprint(s.events()), text) })
}
