package elasticagent

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elastic"
)

const shippingServer = server + "kibanaRef: {secretName: kb}\nelasticsearchRefs: [{secretName: es}]\n"

func planOf(t *testing.T, spec string, in Inputs) (Plan, corev1.Container) {
	t.Helper()
	plan, err := agentOf(t, spec).Plan(in)
	require.NoError(t, err)
	return plan, plan.Template.Spec.Containers[0]
}

func variables(container corev1.Container) map[string]string {
	values := map[string]string{}
	for _, variable := range container.Env {
		if values[variable.Name] = variable.Value; variable.ValueFrom != nil {
			values[variable.Name] = "indirect"
		}
	}
	return values
}

func serverInputs(t *testing.T) Inputs {
	authority, err := certs.NewAuthority("test", time.Now(), time.Hour)
	require.NoError(t, err)
	roots := certs.Bundle{authority.Certificate()}
	return Inputs{
		Outputs: []elastic.Endpoint{{URL: "https://es", Username: "user", Password: "password", Roots: roots}},
		Cluster: ClusterRoots{Namespace: "ns", SecretName: "es", Roots: roots},
		Server:  ServerAccess{URL: "https://fleet", Roots: roots},
		Token:   elastic.Token{Value: "enrollment", PolicyID: "$(NODE_NAME)"}, ServiceToken: "service",
	}
}

func TestAFleetServersContainer(t *testing.T) {
	in := serverInputs(t)
	plan, container := planOf(t, shippingServer, in)
	assert.Equal(t, map[string]string{
		"NODE_NAME": "indirect", "STATE_PATH": "/usr/share/elastic-agent/state", "CONFIG_PATH": "/usr/share/elastic-agent/state",
		"FLEET_ENROLL": "true", "FLEET_ENROLLMENT_TOKEN": "indirect", "FLEET_URL": "https://fleet",
		"FLEET_SERVER_ENABLE": "true", "FLEET_SERVER_POLICY_ID": "$$(NODE_NAME)", "FLEET_SERVER_SERVICE_TOKEN": "indirect",
		"FLEET_CA":                        "/usr/share/fleet-server/config/http-certs/ca.crt",
		"FLEET_SERVER_CERT":               "/usr/share/fleet-server/config/http-certs/tls.crt",
		"FLEET_SERVER_CERT_KEY":           "/usr/share/fleet-server/config/http-certs/tls.key",
		"FLEET_SERVER_ELASTICSEARCH_HOST": "https://es",
		"FLEET_SERVER_ELASTICSEARCH_CA":   "/mnt/elastic-internal/elasticsearch-association/ns/es/certs/ca.crt",
	}, variables(container))
	assert.Equal(t, map[string][]byte{"FLEET_ENROLLMENT_TOKEN": []byte("enrollment"), "FLEET_SERVER_SERVICE_TOKEN": []byte("service")}, plan.Secrets[VariablesSecret])
	assert.Equal(t, "docker.elastic.co/elastic-agent/elastic-agent:9.5.0", container.Image)
	assert.Equal(t, []string{"-e", "-c", "/etc/agent/elastic-agent.yml"}, container.Args)
	assert.Equal(t, "1Gi", container.Resources.Limits.Memory().String())
	assert.Nil(t, container.Command)

	_, container = planOf(t, shippingServer+"deployment: {podTemplate: {spec: {securityContext: {runAsUser: 0}}}}", in)
	assert.Equal(t, variables(container)["FLEET_SERVER_ELASTICSEARCH_CA"], container.Command[len(container.Command)-1], "root installs the CA")
	assert.Equal(t, []string{"-c", "/etc/agent/elastic-agent.yml"}, container.Args)

	assert.True(t, agentOf(t, shippingServer+"version: 8.0.0").NeedsServiceToken(in.Outputs[0]))
	assert.False(t, agentOf(t, shippingServer+"version: 7.17.0").NeedsServiceToken(in.Outputs[0]))
	in.ServiceToken = ""
	plan, container = planOf(t, shippingServer+"version: 7.17.0", in)
	assert.Equal(t, "password", string(plan.Secrets[VariablesSecret]["FLEET_SERVER_ELASTICSEARCH_PASSWORD"]))
	assert.Equal(t, "docker.elastic.co/beats/elastic-agent:7.17.0", container.Image)
	assert.Equal(t, "/usr/share/elastic-agent", variables(container)["CONFIG_PATH"])
	assert.Empty(t, container.Args)
}

func TestNoCAPathIsGivenWithoutACA(t *testing.T) {
	in := Inputs{Outputs: []elastic.Endpoint{{URL: "https://es", APIKey: "a:b"}}, Server: ServerAccess{URL: "https://fleet"}, ServiceToken: "t"}
	for _, spec := range []string{shippingServer, "elasticsearchRefs: [{secretName: es}]"} {
		plan, _ := planOf(t, spec, in)
		assert.NotContains(t, plan.Template.String()+string(plan.Secrets[ConfigSecret][ConfigKey]), "ca.crt", spec)
	}
	plan, _ := planOf(t, "elasticsearchRefs: [{secretName: es}]", serverInputs(t))
	assert.Contains(t, string(plan.Secrets[ConfigSecret][ConfigKey]), "/mnt/elastic-internal/elasticsearch-association/ns/es/certs/ca.crt")
}

func TestTheUsersTemplateWins(t *testing.T) {
	plan, _ := planOf(t, shippingServer+`
resources: {requests: {memory: 2Gi}, limits: {cpu: 100m}}
deployment:
  podTemplate:
    metadata: {labels: {team: a, agent.k8s.elastic.co/name: other}}
    spec:
      automountServiceAccountToken: false
      volumes: [{name: config, emptyDir: {}}, {name: own, emptyDir: {}}]
      containers:
      - {name: sidecar, image: sidecar}
      - name: agent
        image: own
        env: [{name: FLEET_ENROLLMENT_TOKEN, value: own}, {name: FLEET_SERVER_SERVICE_TOKEN_PATH, value: /own}]
        volumeMounts: [{name: own, mountPath: /usr/share/elastic-agent/state/}]`, serverInputs(t))
	pod := plan.Template.Spec
	container := pod.Containers[1]
	assert.Equal(t, "own", container.Image)
	assert.Equal(t, "own", variables(container)["FLEET_ENROLLMENT_TOKEN"])
	assert.NotContains(t, plan.Secrets, VariablesSecret)
	assert.False(t, *pod.AutomountServiceAccountToken)
	assert.Equal(t, map[string]string{"team": "a", agentv1.NameLabel: "n", agentv1.TypeLabel: "agent", agentv1.VersionLabel: "9.5.0"}, plan.Template.Labels)
	var volumes []string
	for _, volume := range pod.Volumes {
		volumes = append(volumes, volume.Name)
	}
	assert.Equal(t, []string{"config", "own", "elasticsearch-certs", "fleet-certs"}, volumes)
	assert.Len(t, container.VolumeMounts, len(volumes))
	for _, amounts := range []corev1.ResourceList{container.Resources.Requests, container.Resources.Limits} {
		assert.Equal(t, "100m 2Gi", fmt.Sprint(amounts.Cpu(), amounts.Memory()))
	}

	_, err := agentOf(t, "").Plan(Inputs{SecureSettings: map[string]string{"STATE_PATH": "x"}})
	assert.ErrorContains(t, err, "sets STATE_PATH itself")
}

func TestNoTwoPodsShareTheirState(t *testing.T) {
	state := func(spec string) string {
		plan, container := planOf(t, spec, Inputs{})
		for _, volume := range plan.Template.Spec.Volumes {
			if volume.Name == "agent-data" && volume.HostPath != nil {
				return strings.TrimSuffix(volume.HostPath.Path+"/"+container.VolumeMounts[1].SubPathExpr, "/")
			} else if volume.Name == "agent-data" && volume.EmptyDir != nil {
				return "emptyDir"
			}
		}
		return "claim" + container.VolumeMounts[1].SubPathExpr
	}
	assert.Equal(t, "/var/lib/elastic-agent/ns/n/state", state("daemonSet: {}"))
	assert.Equal(t, "/var/lib/elastic-agent/ns/n/pods/$(POD_NAME)", state("statefulSet: {}"))
	assert.Equal(t, "claim", state("statefulSet: {volumeClaimTemplates: [{metadata: {name: agent-data}}]}"))
	assert.Equal(t, "emptyDir", state("deployment: {}"))

	own := agentOf(t, "deployment: {podTemplate: {spec: {volumes: [{name: agent-data, hostPath: {path: /own}}]}}}")
	assert.Equal(t, appsv1.RecreateDeploymentStrategyType, own.Workload(corev1.PodTemplateSpec{}).(*appsv1.Deployment).Spec.Strategy.Type)
	assert.False(t, own.CanOverlap())
}

func TestPropagation(t *testing.T) {
	agent := agentOf(t, "")
	agent.Labels = map[string]string{"team": "a", "other": "b"}
	agent.Annotations = map[string]string{
		agentv1.PropagateLabelsAnnotation: " team, absent", agentv1.PropagateAnnotationsAnnotation: "*",
		agentv1.TokenAnnotation: "id", corev1.LastAppliedConfigAnnotation: "{}", "co.elastic.logs/enabled": "false",
	}
	child := agent.Child("child")
	assert.Equal(t, map[string]string{"team": "a", agentv1.NameLabel: "n", agentv1.TypeLabel: "agent"}, child.Labels)
	assert.Equal(t, map[string]string{"co.elastic.logs/enabled": "false"}, child.Annotations)
}
