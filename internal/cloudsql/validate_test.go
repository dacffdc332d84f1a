package cloudsql

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podfitter/podfitter/internal/sidecar"
)

func paths(errs field.ErrorList) string {
	var all []string
	for _, err := range errs {
		all = append(all, strings.TrimPrefix(err.Field, "spec."))
	}
	return strings.Join(all, " ")
}

func TestValidateNamesTheField(t *testing.T) {
	for part, cases := range map[string]map[string]string{
		"workloadSelector: {%}": {
			`kind: Deployment.v1.apps, name: a`:              "",
			`kind: Rollout, selector: {}`:                    "",
			`kind: CloneSet, name: a`:                        "",
			`kind: Deployment`:                               "workloadSelector",
			`kind: Deployment, name: a, selector: {}`:        "workloadSelector.selector",
			`kind: Deployment, name: "a "`:                   "workloadSelector.name",
			`kind: CloneSet, selector: {}`:                   "workloadSelector.kind",
			`kind: deployments, name: a`:                     "workloadSelector.kind",
			`kind: apps/Deployment, name: a`:                 "workloadSelector.kind",
			`kind: Pod, selector: {matchLabels: {"a b": c}}`: "workloadSelector.selector.matchLabels",
		},
		"instances: [%]": {
			``: "instances",
			`{connectionString: "example.com:p:r:i", port: 1}, {connectionString: db.example.com, port: 2}`: "",

			`{connectionString: "p:i", port: 1}`:                   "instances[0].connectionString",
			`{connectionString: "p:r:i ", port: 1}`:                "instances[0].connectionString",
			`{connectionString: "p:r:i?address=0.0.0.0", port: 1}`: "instances[0].connectionString",
			`{connectionString: "--token=p:r:i", port: 1}`:         "instances[0].connectionString",
		},
		`instances: [{connectionString: "p:r:a", port: 9, hostEnvName: H, portEnvName: P}, {connectionString: "p:r:b", %}]`: {
			`port: 1, hostEnvName: H`:                        "",
			`hostEnvName: H`:                                 "instances[1]",
			`port: 65536`:                                    "instances[1].port",
			`port: 9`:                                        "instances[1].port",
			`portEnvName: P`:                                 "instances[1].portEnvName",
			`portEnvName: "1 x"`:                             "instances[1].portEnvName",
			`port: 1, privateIP: true, psc: false`:           "instances[1].psc",
			`unixSocketPath: db`:                             "instances[1].unixSocketPath",
			`unixSocketPath: /db`:                            "instances[1].unixSocketPath",
			`unixSocketPath: /a/db, port: 1`:                 "instances[1].unixSocketPath",
			`unixSocketPath: /a/` + strings.Repeat("x", 105): "instances[1].unixSocketPath",
		},
		"authProxyContainer: {%}": {
			`maxConnections: -1`:                                "authProxyContainer.maxConnections",
			`minSigtermDelay: -1`:                               "authProxyContainer.minSigtermDelay",
			`image: "a b"`:                                      "authProxyContainer.image",
			`telemetry: {httpPort: 0}`:                          "authProxyContainer.telemetry.httpPort",
			`adminServer: {}`:                                   "authProxyContainer.adminServer.port authProxyContainer.adminServer.enableAPIs",
			`adminServer: {port: 1, enableAPIs: [Pprof]}`:       "authProxyContainer.adminServer.enableAPIs[0]",
			`resources: {requests: {cpu: 2}, limits: {cpu: 1}}`: "authProxyContainer.resources.requests[cpu]",
			`resources: {requests: {ram: 2}}`:                   "authProxyContainer.resources.requests[ram]",
			`container: {name: a}`:                              "authProxyContainer.container.image",

			`telemetry: {httpPort: 1}, adminServer: {port: 1, enableAPIs: [Debug]}`: "authProxyContainer.adminServer.port",
			`securityContext: {privileged: true, allowPrivilegeEscalation: false}`:  "authProxyContainer.securityContext.allowPrivilegeEscalation",
			`securityContext: {seccompProfile: {type: Localhost}}`:                  "authProxyContainer.securityContext.seccompProfile.type",
			`container: {name: a, image: a, ports: [{containerPort: 0}]}`:           "authProxyContainer.container.ports[0].containerPort",
			`resources: {requests: {example.com/gpu: 1}}`:                           "authProxyContainer.resources.requests[example.com/gpu]",
			`container: {name: a, image: a, startupProbe: {}}`:                      "authProxyContainer.container.startupProbe",
		},
		"authProxyContainer: {container: {name: a, image: a, %}}": {
			`env: [{name: A, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}], readinessProbe: {tcpSocket: {port: db}, successThreshold: 2}`: "",

			`livenessProbe: {tcpSocket: {port: 1}, successThreshold: 2}`:      "authProxyContainer.container.livenessProbe.successThreshold",
			`livenessProbe: {httpGet: {port: 99999}}`:                         "authProxyContainer.container.livenessProbe.httpGet.port",
			`env: [{name: A, valueFrom: {}}]`:                                 "authProxyContainer.container.env[0].valueFrom",
			`env: [{name: A, valueFrom: {fieldRef: {fieldPath: status.ip}}}]`: "authProxyContainer.container.env[0].valueFrom.fieldRef.fieldPath",
			`envFrom: [{prefix: A}]`:                                          "authProxyContainer.container.envFrom[0]",
			`lifecycle: {preStop: {}}`:                                        "authProxyContainer.container.lifecycle.preStop",
		},
	} {
		for given, want := range cases {
			assert.Equal(t, want, paths(compiler.Compile(withSpec(t, strings.Replace(part, "%", given, 1))).Invalid), given)
		}
	}
}

func TestValidateMetadata(t *testing.T) {
	proxy := withSpec(t, `{}`)
	proxy.Name, proxy.Annotations = strings.Repeat("a", 64), map[string]string{sidecar.PlacementAnnotation: "last"}
	assert.Equal(t, "metadata.name metadata.annotations[podfitter.dev/sidecar-placement]", paths(compiler.Compile(proxy).Invalid))
}

func TestSelectorAndEffectiveStrategyAreImmutable(t *testing.T) {
	old := withSpec(t, `authProxyContainer: null`)
	assert.Empty(t, compiler.ValidateChange(old, withSpec(t, `authProxyContainer: {rolloutStrategy: Workload, quiet: true}`)))
	assert.Equal(t, "authProxyContainer.rolloutStrategy", paths(compiler.ValidateChange(old, withSpec(t, `authProxyContainer: {rolloutStrategy: None}`))))
	assert.Equal(t, "workloadSelector", paths(compiler.ValidateChange(old, withSpec(t, `workloadSelector: {kind: Deployment, name: other}`))))
}

func TestFieldsWithoutEffectAreReported(t *testing.T) {
	assert.Empty(t, compiler.Compile(withSpec(t, `{}`)).Warnings)
	for given, want := range map[string]string{
		`workloadSelector: {kind: Deploymnet, name: a}`:                                  "Deploymnet is neither built in nor in ownerKinds",
		`instances: [{connectionString: "p:r:i", unixSocketPath: /a/b, hostEnvName: H}]`: "spec.instances[0].hostEnvName has no effect",
		`instances: [{connectionString: "p:r:i", port: 1, unixSocketPathEnvName: S}]`:    "spec.instances[0].unixSocketPathEnvName has no effect",
		`authProxyContainer: {container: {name: a, image: a}, quiet: true}`:              "spec.instances and the settings beside it have no effect",
	} {
		warnings := compiler.Compile(withSpec(t, given)).Warnings
		require.Len(t, warnings, 1, given)
		assert.Contains(t, warnings[0], want)
	}
}
