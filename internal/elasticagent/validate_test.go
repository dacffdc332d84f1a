package elasticagent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
)

const (
	fleet  = "mode: fleet\n"
	server = fleet + "fleetServerEnabled: true\n"
)

// agentOf reads a spec, and gives it a version and a Deployment if it names no version or workload.
func agentOf(t *testing.T, spec string) Agent {
	t.Helper()
	if !strings.Contains(spec, "version:") {
		spec += "\nversion: 9.5.0"
	}
	if !strings.Contains(spec, "Set:") && !strings.Contains(spec, "deployment:") {
		spec += "\ndeployment: {}"
	}
	data, err := yaml.YAMLToJSON([]byte(spec))
	require.NoError(t, err)
	agent, err := Decode(fmt.Appendf(nil, `{"metadata":{"namespace":"ns","name":"n","uid":"1"},"spec":%s}`, data))
	require.NoError(t, err)
	return agent
}

func TestValidate(t *testing.T) {
	const two = "elasticsearchRefs: [{secretName: a, outputName: default}, {secretName: b%s}]"
	for spec, problem := range map[string]string{
		"version: ' v9.2.0-SNAPSHOT'":                  "",
		"version: latest":                              "not a version",
		"version: 7.9.3":                               "from 7.10",
		"version: 10.0.0":                              "to 9.x",
		fleet + "version: 7.13.0":                      "7.14",
		"deployment: {}\ndaemonSet: {}":                "exactly one",
		"config: {}\nconfigRef: {secretName: a}":       "not both",
		fleet + "version: 8.12.0\nconfig: {}":          "8.13",
		"config: {a.b: 1, a: {b: 2}}":                  "given twice",
		fmt.Sprintf(two, ", outputName: b"):            "",
		fmt.Sprintf(two, ""):                           "needs a name",
		fmt.Sprintf(two, ", outputName: default"):      "has this name",
		server + fmt.Sprintf(two, ", outputName: b"):   "takes one",
		fleet + "elasticsearchRefs: [{secretName: a}]": "only a Fleet Server",
		"kibanaRef: {secretName: a}":                   "needs mode: fleet",
		"fleetServerRef: {name: a}":                    "needs mode: fleet",
		"fleetServerEnabled: true":                     "needs mode: fleet",
		server + "fleetServerRef: {name: a}":           "with itself",
		fleet + "kibanaRef: {name: a, secretName: b}":  "not both",
		fleet + "fleetServerRef: {namespace: a}":       "need name",
		fleet + "spaceID: ../other":                    "a space's ID",
		"resources: {limits: {gpu: 1}}":                "only cpu and memory",

		"daemonSet: {updateStrategy: {rollingUpdate: {maxSurge: 10%}}}":                                   "share one state directory",
		"secureSettings: [{secretName: a, entries: [{key: k, path: a/b}]}]":                               "environment variable",
		"http: {tls: {certificate: {secretName: a}}}":                                                     "needs fleetServerEnabled",
		server + "http: {tls: {client: {authentication: true}, selfSignedCertificate: {disabled: true}}}": "needs TLS",
		server + "version: 9.3.7\nhttp: {tls: {client: {authentication: true}}}":                          "9.3.8",
		server + "version: 8.19.19\nhttp: {tls: {client: {authentication: true}}}":                        "",
		server + "http: {tls: {selfSignedCertificate: {subjectAltNames: [{ip: fleet}]}}}":                 "not an IP address",
		server + "http: {service: {spec: {ports: [{name: a, port: 1}, {name: b, port: 2}]}}}":             "name one port",
	} {
		if err := agentOf(t, spec).Validate().ToAggregate(); problem == "" {
			assert.NoError(t, err, spec)
		} else {
			assert.ErrorContains(t, err, problem, spec)
		}
	}
	long := agentOf(t, "")
	long.Name = strings.Repeat("n", MaxNameLength+1)
	assert.ErrorContains(t, long.Validate().ToAggregate(), "at most 36")
}

func TestWarnings(t *testing.T) {
	assert.Empty(t, agentOf(t, server+"kibanaRef: {secretName: a}\npolicyID: p").Warnings())
	for spec, warning := range map[string]string{
		"version: 7.17.0":                    "end of life",
		fleet + "kibanaRef: {secretName: a}": "policyID is not set",
		fleet + "kibanaRef: {name: a}":       "needs ECK",
		"policyID: p":                        "no effect",
		"serviceAccountName: a":              "the pods' account",

		"deployment: {podTemplate: {spec: {containers: [{name: elastic-agent}]}}}":                              "name it agent",
		"deployment: {replicas: 2, podTemplate: {spec: {volumes: [{name: agent-data, hostPath: {path: /a}}]}}}": "may share",
	} {
		assert.Contains(t, fmt.Sprint(agentOf(t, spec).Warnings()), warning, spec)
	}
}

func TestIssuer(t *testing.T) {
	agent := agentOf(t, server)
	for text, want := range map[string]string{
		"ca":                         "cert-manager.io Issuer ca",
		" clusterissuer / ca\n":      "cert-manager.io ClusterIssuer ca",
		"StepIssuer.example.com/ca":  "example.com StepIssuer ca",
		"Secret/ca":                  "",
		"ClusterIssuer/not a name/x": "",
	} {
		agent.Annotations = map[string]string{agentv1.IssuerAnnotation: text}
		if issuer, err := agent.Issuer(); want == "" {
			assert.Error(t, err, text)
		} else if assert.NoError(t, err, text) {
			assert.Equal(t, want, issuer.Group+" "+issuer.Kind+" "+issuer.Name)
		}
	}
}

func TestForeignHost(t *testing.T) {
	agent := agentOf(t, server)
	_, foreign := agent.ForeignHost(append(agent.Hosts(agent.Service()), "other.ns.svc.cluster.local", "fleet.svc.example.com"))
	assert.False(t, foreign)
	for _, host := range []string{"podfitter.podfitter-system.svc", "*.other.svc", "ns.other.svc.cluster.local"} {
		_, foreign = agent.ForeignHost([]string{host})
		assert.True(t, foreign, host)
	}
}
