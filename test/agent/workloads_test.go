package agent

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/standin/stack"
)

func TestEachChangeRollsAStandaloneAgentOnce(t *testing.T) {
	s := inParallel(t)
	elastic := s.startStack(version)
	s.putSecret("config", map[string]string{"agent.yml": "agent.logging.level: info"})
	s.putSecret("secure", map[string]string{"TOKEN": "first\n"})
	s.apply("logs", standalone+shipping+deployment+"configRef: {secretName: config}\nsecureSettings: [{secretName: secure}]")

	pod := s.pod("logs")
	assert.Contains(t, pod.Annotations[confighash.StampAnnotation], "secret/logs-agent-config=")
	assert.Equal(t, "first", s.variables(pod)["TOKEN"], "secureSettings are delivered")
	assert.Contains(t, s.secret("logs-agent-config")["elastic-agent.yml"], "password: "+stack.Password)
	status := s.ready("logs").Status
	assert.Equal(t, agentv1.Green, status.Health)
	assert.Equal(t, map[string]agentv1.AssociationStatus{s.NS + "/elasticsearch": agentv1.Established}, status.ElasticsearchAssociationsStatus)
	table, err := exec.CommandContext(t.Context(), cluster.Kubectl, "--kubeconfig", cluster.Kubeconfig, "--cache-dir", t.TempDir(), "get", "agents", "-n", s.NS).Output()
	require.NoError(t, err)
	assert.Regexp(t, `HEALTH +AVAILABLE +EXPECTED +VERSION +REASON +AGE\nlogs +green +1 +1 +9.5.0 +PodsReady`, string(table))

	withKey := stack.Reference(elastic.Elasticsearch)
	withKey["api-key"] = stack.APIKey
	for _, change := range []func(){
		func() { s.putSecret("config", map[string]string{"agent.yml": "agent.logging.level: debug"}) },
		func() { s.putSecret("elasticsearch", withKey) },
		func() { s.putSecret("secure", map[string]string{"TOKEN": "second"}) },
	} {
		change()
		pod = s.pod("logs", pod)
	}
	// None of this reaches the pods.
	s.putSecret("config", map[string]string{"agent.yml": "\ufeff# Saved on Windows\r\nagent:\r\n  logging: {level: debug}\r\n---\r\n"})
	withKey["password"] = "unused"
	s.putSecret("elasticsearch", withKey)
	time.Sleep(quiet)
	assert.Equal(t, "4", s.revisions("logs"))
	assert.Equal(t, pod.UID, s.pod("logs").UID)
	assert.Contains(t, s.secret("logs-agent-config")["elastic-agent.yml"], "api_key: "+stack.APIKey)

	s.putSecret("config", map[string]string{"agent.yml": "secret-text: [\n"})
	s.held("logs", agentv1.ReasonBadConfig, "not valid YAML")
	assert.Contains(t, s.secret("logs-agent-config")["elastic-agent.yml"], "level: debug", "the last good config stays")
}

func TestSwitchingKindsKeepsTheOldPodsUntilNewOnesAreReady(t *testing.T) {
	s := inParallel(t)
	s.apply("logs", standalone+deployment)
	first := s.pod("logs")

	neverReady := fmt.Sprintf("daemonSet: {podTemplate: {metadata: {annotations: {%s: 'true'}}}}", controlplane.ManualStatusAnnotation)
	s.apply("logs", standalone+neverReady)
	assert.Equal(t, agentv1.Green, s.held("logs", agentv1.ReasonSwitching, "Deployment stays").Status.Health)
	require.NoError(t, s.get(first.Name, &corev1.Pod{}))

	s.apply("logs", standalone+"daemonSet: {podTemplate: {metadata: {labels: {fixed: 'true'}}}}")
	s.waitGone("logs-agent", &appsv1.Deployment{})
	second := s.pod("logs", first)
	assert.Equal(t, "DaemonSet", second.OwnerReferences[0].Kind)

	s.apply("logs", standalone+"statefulSet: {}")
	s.waitGone("logs-agent", &appsv1.DaemonSet{})
	assert.Equal(t, "logs-agent-0", s.pod("logs", second).Name)

	s.delete("logs", &agentv1.Agent{})
	s.waitGone("logs-agent", &appsv1.StatefulSet{})
	s.waitGone("logs-agent-config", &corev1.Secret{})
}

func plainDeployment(metadata metav1.ObjectMeta, labels map[string]string, volumes ...corev1.Volume) *appsv1.Deployment {
	container := corev1.Container{Name: "agent", Image: "other"}
	for _, volume := range volumes {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: "/" + volume.Name})
	}
	return &appsv1.Deployment{ObjectMeta: metadata, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{container}, Volumes: volumes},
		},
	}}
}

func TestObjectsOfOthersAreNeitherChangedNorDeleted(t *testing.T) {
	s := inParallel(t)
	theirs := plainDeployment(s.Named("logs-agent"), map[string]string{"app": "theirs"})
	theirs.Labels = map[string]string{agentv1.TypeLabel: agentv1.TypeAgent, agentv1.NameLabel: "logs"}
	s.Create(theirs)
	s.putSecret("logs-agent-config", map[string]string{"theirs": "1"})
	s.putSecret("logs-agent-envvars", map[string]string{"theirs": "2"})

	s.apply("logs", standalone+deployment)
	s.held("logs", agentv1.ReasonNameTaken, "Secret logs-agent-config")
	assert.Equal(t, map[string]string{"theirs": "1"}, s.secret("logs-agent-config"))
	s.delete("logs-agent-config", &corev1.Secret{})
	s.held("logs", agentv1.ReasonNameTaken, "Deployment logs-agent")

	s.apply("logs", standalone+"daemonSet: {}")
	s.ready("logs")
	require.NoError(t, s.get("logs-agent", theirs))
	assert.Equal(t, int64(1), theirs.Generation)
	assert.Equal(t, map[string]string{"theirs": "2"}, s.secret("logs-agent-envvars"))
}

func TestTheWorkloadFollowsTheSpecAndDriftIsUndone(t *testing.T) {
	s := inParallel(t)
	s.apply("logs", standalone+"deployment: {podTemplate: {spec: {nodeSelector: {kubernetes.io/os: linux}}}}")
	s.ready("logs")
	s.apply("logs", standalone+"deployment: {strategy: {type: Recreate}}")
	s.ready("logs")
	var running appsv1.Deployment
	require.NoError(t, s.get("logs-agent", &running))
	assert.Empty(t, running.Spec.Template.Spec.NodeSelector)
	assert.Equal(t, appsv1.RecreateDeploymentStrategyType, running.Spec.Strategy.Type)

	s.patch("logs-agent", &appsv1.Deployment{}, `{"spec":{"replicas":2,"template":{"spec":{"automountServiceAccountToken":false}}}}`)
	s.putSecret("logs-agent-config", map[string]string{"elastic-agent.yml": "edited"})
	s.delete("logs-agent-config", &corev1.Secret{})
	s.Eventually(func(c *assert.CollectT) {
		require.NoError(c, s.get("logs-agent", &running))
		assert.True(c, *running.Spec.Template.Spec.AutomountServiceAccountToken)
		assert.Equal(c, "{}\n", s.secret("logs-agent-config")["elastic-agent.yml"])
	})
	assert.Equal(t, int32(2), *running.Spec.Replicas, "unset replicas are left to an autoscaler")
}

func TestAWorkloadFromECKIsTakenOver(t *testing.T) {
	s := inParallel(t)
	s.apply("logs", standalone+deployment, agentv1.ManagedAnnotation, "False")
	var agent agentv1.Agent
	require.NoError(t, s.get("logs", &agent))
	old := plainDeployment(s.Named("logs-agent"), map[string]string{agentv1.TypeLabel: agentv1.TypeAgent, agentv1.NameLabel: "logs"},
		corev1.Volume{Name: "agent-data", HostPath: &corev1.HostPathVolumeSource{Path: "/state"}})
	old.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&agent, agentv1.GroupVersion.WithKind(agentv1.Kind))}
	require.NoError(t, cluster.Client.Create(t.Context(), old, client.FieldOwner("elastic-operator")))
	time.Sleep(quiet)
	assert.Empty(t, s.secret("logs-agent-config"), "an unmanaged Agent is skipped")

	s.apply("logs", standalone+deployment)
	s.ready("logs")
	var taken appsv1.Deployment
	require.NoError(t, s.get("logs-agent", &taken))
	assert.Equal(t, old.UID, taken.UID)
	assert.NotContains(t, taken.Spec.Template.String(), `Path:/state`)
}

func TestPausingFreezesThePods(t *testing.T) {
	s := inParallel(t)
	const spec = standalone + "deployment: {podTemplate: {spec: {containers: [{name: agent, envFrom: [{secretRef: {name: own}}]}]}}}\n"
	s.putSecret("own", map[string]string{"A": "1"})
	s.apply("logs", spec)
	pod := s.pod("logs")

	s.apply("logs", spec+"config: {id: new}", agentv1.PauseAnnotation, "true")
	s.held("logs", agentv1.ReasonPaused)
	s.putSecret("own", map[string]string{"A": "2"})
	time.Sleep(quiet)
	assert.Equal(t, "1", s.revisions("logs"))

	s.apply("logs", spec+"config: {id: new}")
	s.pod("logs", pod)
	assert.Equal(t, "id: new\n", s.secret("logs-agent-config")["elastic-agent.yml"])
}

func TestAnAgentInKubeSystemRollsToo(t *testing.T) {
	s := inParallel(t)
	s.NS = metav1.NamespaceSystem
	require.NoError(t, cluster.CreateNamespace(t.Context(), s.NS))
	s.apply("system", standalone+deployment+"config: {id: first}")
	pod := s.pod("system")
	s.apply("system", standalone+deployment+"config: {processors: [{add_cloud_metadata: {}}]}")
	pod = s.pod("system", pod)
	assert.Equal(t, "processors:\n- add_cloud_metadata: {}\n", s.secret("system-agent-config")["elastic-agent.yml"])
	time.Sleep(quiet)
	assert.Equal(t, "2", s.revisions("system"))
	assert.Contains(t, pod.Annotations, confighash.StampAnnotation)
	assert.NotContains(t, fmt.Sprint(s.events()), "InvalidAnnotation")
}

func TestOtherWorkloadsAreLeftAloneWithoutConfigHash(t *testing.T) {
	s := inParallel(t)
	s.putSecret("own", map[string]string{"A": "1"})
	web := plainDeployment(s.Named("web"), map[string]string{agentv1.NameLabel: "web"},
		corev1.Volume{Name: "own", Secret: &corev1.SecretVolumeSource{SecretName: "own"}})
	web.Annotations = map[string]string{"reloader.stakater.com/auto": "true", confighash.OptInAnnotation: "true"}
	s.Create(web)
	s.Eventually(func(c *assert.CollectT) { assert.NotEmpty(c, s.pods("web")) })
	s.putSecret("own", map[string]string{"A": "2"})
	time.Sleep(quiet)
	assert.NotContains(t, s.pods("web")[0].Annotations, confighash.StampAnnotation)
	require.NoError(t, s.get("web", web))
	assert.NotContains(t, web.Spec.Template.Annotations, workload.TriggerAnnotation)
}

func TestAgentsShareReadsAndCreateSecretsWithoutOne(t *testing.T) {
	s := inParallel(t)
	began := time.Now()
	s.putSecret("secure", map[string]string{"A": "1", "B": "2"})
	for _, name := range []string{"first", "second"} {
		s.apply(name, standalone+deployment+"secureSettings: [{secretName: secure}]")
		s.ready(name)
	}
	calls, err := cluster.APICalls(began)
	require.NoError(t, err)
	verbs := func(secret string) (verbs []string) {
		for _, call := range calls.In(s.NS).To("secrets") {
			if call.Name == secret {
				verbs = append(verbs, call.Verb)
			}
		}
		return verbs
	}
	assert.Equal(t, []string{"get"}, verbs("secure"))
	assert.Equal(t, []string{"create"}, verbs("second-agent-envvars"))

	// A key that was created, not applied, must still go.
	s.putSecret("secure", map[string]string{"A": "3"})
	s.Eventually(func(c *assert.CollectT) {
		assert.Equal(c, map[string]string{"A": "3"}, s.secret("first-agent-envvars"))
		assert.Equal(c, map[string]string{"A": "3"}, s.secret("second-agent-envvars"))
	})
}
