package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/test/controlplane"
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
type scene struct{ controlplane.Scene }

func (s *scene) neighbour() *scene { return &scene{s.NewScene(s.T)} }

// name is for the tests that know an Agent's objects only by their names.
func (s *scene) name(name string, object client.Object) client.Object {
	object.SetNamespace(s.NS)
	object.SetName(name)
	return object
}

func (s *scene) get(name string, object client.Object) error {
	return s.Refresh(s.name(name, object))
}

func (s *scene) delete(name string, object client.Object) {
	s.T.Helper()
	s.Delete(s.name(name, object))
}

func (s *scene) patch(name string, object client.Object, patch string) {
	s.T.Helper()
	s.Patch(s.name(name, object), "%s", patch)
}

func (s *scene) waitGone(name string, object client.Object) {
	s.T.Helper()
	s.WaitGone(s.name(name, object))
}

// startStack also writes the Secrets elasticsearch and kibana.
func (s *scene) startStack(version string) *stack.Stack {
	started := stack.Start(s.T, version)
	s.putSecret("elasticsearch", stack.Reference(started.Elasticsearch))
	s.putSecret("kibana", stack.Reference(started.Kibana))
	return started
}

func (s *scene) putSecret(name string, data map[string]string) {
	s.T.Helper()
	secret := &corev1.Secret{ObjectMeta: s.Named(name), StringData: data}
	err := cluster.Client.Update(s.T.Context(), secret)
	if apierrors.IsNotFound(err) {
		err = cluster.Client.Create(s.T.Context(), secret)
	}
	require.NoError(s.T, err)
}

// secret is empty if there is none.
func (s *scene) secret(name string) map[string]string {
	var secret corev1.Secret
	assert.NoError(s.T, client.IgnoreNotFound(s.get(name, &secret)))
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}

func (s *scene) manifest(name, spec string, annotations ...string) *unstructured.Unstructured {
	s.T.Helper()
	var fields map[string]any
	require.NoError(s.T, yaml.Unmarshal([]byte(spec), &fields))
	agent := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	agent.SetGroupVersionKind(agentv1.GroupVersion.WithKind(agentv1.Kind))
	agent.SetNamespace(s.NS)
	agent.SetName(name)
	for pair := range slices.Chunk(annotations, 2) {
		require.NoError(s.T, unstructured.SetNestedField(agent.Object, pair[1], "metadata", "annotations", pair[0]))
	}
	return agent
}

// apply creates or changes an Agent. It is deleted when the test ends, as its stack is.
func (s *scene) apply(name, spec string, annotations ...string) {
	s.T.Helper()
	agent := s.manifest(name, spec, annotations...)
	require.NoError(s.T, cluster.Apply(s.T.Context(), s.NS, agent))
	s.T.Cleanup(func() { assert.NoError(s.T, client.IgnoreNotFound(cluster.Client.Delete(context.Background(), agent))) })
}

// await waits for a condition of the latest spec to have the reason, and a message with all of the texts.
func (s *scene) await(name, conditionType, reason string, texts ...string) *agentv1.Agent {
	s.T.Helper()
	var agent *agentv1.Agent
	s.Eventually(func(c *assert.CollectT) {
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
	s.T.Helper()
	return s.await(name, agentv1.ConditionReconciled, reason, texts...)
}

func (s *scene) ready(name string) *agentv1.Agent {
	s.T.Helper()
	return s.await(name, agentv1.ConditionReady, agentv1.ReasonPodsReady)
}

// pods lists an Agent's pods, terminating ones too.
func (s *scene) pods(name string) []corev1.Pod {
	var list corev1.PodList
	assert.NoError(s.T, cluster.Client.List(s.T.Context(), &list, client.InNamespace(s.NS), client.MatchingLabels{agentv1.NameLabel: name}))
	return list.Items
}

// pod waits for the Agent to be ready with a single pod, which is none of the earlier ones.
func (s *scene) pod(name string, earlier ...corev1.Pod) (pod corev1.Pod) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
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
	assert.NoError(s.T, s.get(name+"-agent", &workload))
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
	for _, event := range s.Events(client.InNamespace(s.NS)) {
		lines = append(lines, event.Type+" "+event.Reason+": "+event.Note)
	}
	return lines
}

func (s *scene) awaitEvent(text string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) { assert.Contains(c, fmt.Sprint(s.events()), text) })
}
