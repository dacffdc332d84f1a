package cloudsql

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
)

var compiler = Compiler{Image: DefaultImage, UserAgent: "podfitter/test", Kinds: workload.DefaultKinds()}.Kind()

// withSpec returns a valid resource with the given parts of its spec replaced.
func withSpec(t *testing.T, spec string) *cloudsqlv1.AuthProxyWorkload {
	t.Helper()
	proxy := fixture.Proxy("shop", "db", "Deployment", "web")
	proxy.Generation = 3
	if strings.Contains(spec, "instances") {
		proxy.Spec.Instances = nil
	}
	if strings.Contains(spec, "workloadSelector") {
		proxy.Spec.WorkloadSelector = podfitterv1.WorkloadSelector{}
	}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &proxy.Spec))
	return proxy
}

func rendered(t *testing.T, spec string) (corev1.Container, []sidecar.Variable) {
	t.Helper()
	plan := compiler.Compile(withSpec(t, spec))
	require.Empty(t, plan.Invalid)
	var ports []int32
	for _, port := range plan.Ports {
		ports = append(ports, port.Number)
	}
	return plan.Render(ports)
}

func settings(container corev1.Container) map[string]string {
	all := map[string]string{}
	for _, variable := range container.Env {
		all[strings.TrimPrefix(variable.Name, settingPrefix)] = variable.Value
	}
	return all
}

func TestDefaultContainer(t *testing.T) {
	container, _ := rendered(t, `{authProxyContainer: null}`)
	assert.Equal(t, map[string]string{
		"HTTP_PORT": "9801", "HTTP_ADDRESS": "0.0.0.0", "ADMIN_PORT": "9091", "USER_AGENT": "podfitter/test",
		"HEALTH_CHECK": "true", "EXIT_ZERO_ON_SIGTERM": "true", "QUITQUITQUIT": "true", "STRUCTURED_LOGS": "true",
	}, settings(container))
	container.Env = nil
	got, err := yaml.Marshal(container)
	require.NoError(t, err)
	assert.YAMLEq(t, `
name: ""
image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.24.1
imagePullPolicy: IfNotPresent
args: ["project:region:db?port=5000"]
ports: [{containerPort: 9801, protocol: TCP}]
resources: {requests: {cpu: "1", memory: 2Gi}}
startupProbe: {httpGet: {path: /startup, port: 9801}, periodSeconds: 1, failureThreshold: 60, timeoutSeconds: 10}
livenessProbe: {httpGet: {path: /liveness, port: 9801}, periodSeconds: 10, failureThreshold: 3, timeoutSeconds: 10}
securityContext:
  runAsNonRoot: true
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
`, string(got))
}

func TestEachSettingBecomesItsVariables(t *testing.T) {
	defaults, _ := rendered(t, `{}`)
	for given, want := range map[string]map[string]string{
		`maxConnections: 7`:                      {"MAX_CONNECTIONS": "7"},
		`maxSigtermDelay: 9, minSigtermDelay: 2`: {"MAX_SIGTERM_DELAY": "9s", "MIN_SIGTERM_DELAY": "2s"},
		`sqlAdminAPIEndpoint: "https://a/$(B)"`:  {"SQLADMIN_API_ENDPOINT": "https://a/$$(B)"},
		`quiet: true`:                            {"QUIET": "true"},
		`refreshStrategy: lazy`:                  {"LAZY_REFRESH": "true"},

		`authentication: {impersonationChain: [a, b]}`:        {"IMPERSONATE_SERVICE_ACCOUNT": "a,b"},
		`adminServer: {port: 7000, enableAPIs: [Debug]}`:      {"ADMIN_PORT": "7000", "DEBUG": "true"},
		`adminServer: {port: 70, enableAPIs: [QuitQuitQuit]}`: {"ADMIN_PORT": "70"},

		`telemetry: {httpPort: 7001, prometheus: true}`:           {"HTTP_PORT": "7001", "PROMETHEUS": "true"},
		`telemetry: {prometheusNamespace: shop}`:                  {"PROMETHEUS": "true", "PROMETHEUS_NAMESPACE": "shop"},
		`telemetry: {quotaProject: q, telemetryProject: t}`:       {"QUOTA_PROJECT": "q", "TELEMETRY_PROJECT": "t"},
		`telemetry: {telemetryPrefix: p, telemetrySampleRate: 0}`: {"TELEMETRY_PREFIX": "p", "TELEMETRY_SAMPLE_RATE": "0"},
		`telemetry: {disableTraces: true, disableMetrics: true}`:  {"DISABLE_TRACES": "true", "DISABLE_METRICS": "true"},

		`maxConnections: 0, maxSigtermDelay: 0, minSigtermDelay: 0, refreshStrategy: background`: {},
		`telemetry: {prometheus: false, disableTraces: false, disableMetrics: false}`:            {},
	} {
		container, _ := rendered(t, "authProxyContainer: {"+given+"}")
		got := settings(container)
		for name, value := range settings(defaults) {
			if got[name] == value {
				delete(got, name)
			}
		}
		assert.Equal(t, want, got, given)
	}
}

func TestOverridesReplaceDefaultsWholly(t *testing.T) {
	container, _ := rendered(t, `authProxyContainer: {image: own, resources: {limits: {cpu: 2}}, securityContext: {runAsUser: 7}}`)
	assert.Equal(t, "own", container.Image)
	assert.Equal(t, corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("2")}}, container.Resources)
	assert.Equal(t, &corev1.SecurityContext{RunAsUser: new(int64(7))}, container.SecurityContext)
}

func TestInstanceArguments(t *testing.T) {
	container, _ := rendered(t, `instances:
- {connectionString: "p:r:a", port: 1, autoIAMAuthN: true, privateIP: false}
- {connectionString: db.example.com, unixSocketPath: "/csql/p:r:b", psc: true}`)
	assert.Equal(t, []string{"p:r:a?auto-iam-authn=true&port=1&private-ip=false", "db.example.com?psc=true&unix-socket-path=/csql/p:r:b"}, container.Args)
}

func TestSocketPathStaysText(t *testing.T) {
	const socket = "/a b/c&port=1+%2F$(HOME)"
	container, variables := rendered(t, `instances: [{connectionString: "p:r:i", unixSocketPath: "`+socket+`", unixSocketPathEnvName: S}]`)
	_, query, _ := strings.Cut(container.Args[0], "?")
	parsed, err := url.ParseQuery(query)
	require.NoError(t, err)
	assert.Equal(t, url.Values{"unix-socket-path": {socket}}, parsed)
	assert.NotContains(t, query, "$")
	assert.Equal(t, sidecar.Variable{Name: "S", Value: "/a b/c&port=1+%2F$$(HOME)"}, variables[0])
}

// Running pods carry these values, so any change to them rolls every workload.
func TestAnnotationsAreStable(t *testing.T) {
	proxy := withSpec(t, `{}`)
	plan := compiler.Compile(proxy)
	assert.Equal(t, sidecar.Annotation{Key: "cloudsql.cloud.google.com/db", Value: "3,gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.24.1"}, plan.Revision)
	assert.Equal(t, sidecar.Annotation{Key: "cloudsql.podfitter.dev/db", Value: "07e010b4e923"}, plan.Digest)
	embedding := withSpec(t, `authProxyContainer: {container: {name: a, image: a, startupProbe: {tcpSocket: {port: 1}}}, resources: {limits: {cpu: 1}}, securityContext: {runAsUser: 1}}`)
	assert.Equal(t, "c04246b5068d", compiler.Compile(embedding).Digest.Value, "Kubernetes' types encode differently now")

	proxy.Spec.AuthProxyContainer.Image = "own"
	assert.Equal(t, "3,", compiler.Compile(proxy).Revision.Value)
	assert.NotEqual(t, plan.Digest, compiler.Compile(proxy).Digest)
	proxy.DeletionTimestamp = &metav1.Time{Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	assert.Equal(t, "3-deleted-2026-01-02T03:04:05Z,", compiler.Compile(proxy).Revision.Value)
}

func TestNames(t *testing.T) {
	assert.Equal(t, "csql-db-unix-p-r-i", dnsLabel("db-unix-P:r:i"))
	assert.Equal(t, "csql-a-namespace-with-a-long-rce-with-a-long-name-too-317296e6", dnsLabel("a-namespace-with-a-long-name-and-a-resource-with-a-long-name-too"))

	random, seen := fixture.NewRandom(1), map[string]string{}
	for range 5000 {
		var text strings.Builder
		for range 1 + random.IntN(90) {
			text.WriteString(fixture.Pick(random, "a", "b", "7", "-", ".", "_"))
		}
		label := dnsLabel(text.String())
		require.Empty(t, validation.IsDNS1123Label(label), text.String())
		if earlier, taken := seen[label]; taken {
			require.Equal(t, earlier, text.String())
		}
		seen[label] = text.String()
	}
}
