package customproxy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
)

func withSpec(t *testing.T, name, spec string) *podfitterv1.AuthProxy {
	resource := fixture.AuthProxy("shop", name, "Deployment", "web")
	resource.Spec.Ports, resource.Spec.Container.Args = nil, nil
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &resource.Spec))
	return resource
}

func compile(t *testing.T, name, spec string) *sidecar.Plan {
	return Compiler{FollowsConfig: true}.Kind().Compile(withSpec(t, name, spec))
}

func podWith(ports ...corev1.ContainerPort) *podview.Pod {
	template := fixture.Template("web")
	template.Spec.Containers[0].Ports = ports
	return podview.Of(&template)
}

func TestPortsAreFilledIn(t *testing.T) {
	plan := compile(t, "login", `
ports: [{name: free}, {name: fixed, port: 5001}, {name: app, fromApplication: http}]
applicationEnv: [{name: PROXY, value: "localhost:$(ports.free)"}]
container:
  command: ["$(ports.fixed)"]
  args: ["$(ports.app)$( Ports.App )", "$$(ports.app) $$$(ports.app) $(OTHER) $"]
  env: [{name: PORT, value: $(ports.free)}]
  startupProbe: {tcpSocket: {port: free}}
  livenessProbe: {exec: {command: [check, $(ports.fixed)]}}
  lifecycle: {preStop: {httpGet: {port: fixed}}}`)
	for _, app := range []int32{5000, 8080} {
		layout, refusal := sidecar.Arrange(podWith(corev1.ContainerPort{Name: "http", ContainerPort: app}), []*sidecar.Plan{plan}, nil)
		require.Nil(t, refusal)
		var container corev1.Container
		require.NoError(t, yaml.Unmarshal(layout.Sidecars[0].Container.JSON, &container))

		free, upstream := map[int32]string{5000: "5002", 8080: "5000"}[app], map[int32]string{5000: "5000", 8080: "8080"}[app]
		assert.Equal(t, "proxy-login", container.Name)
		assert.Equal(t, []string{"5001"}, container.Command)
		assert.Equal(t, []string{upstream + upstream, "$$(ports.app) $$" + upstream + " $(OTHER) $"}, container.Args)
		assert.Equal(t, free, container.Env[0].Value)
		assert.Equal(t, free, container.StartupProbe.TCPSocket.Port.String())
		assert.Equal(t, []string{"check", "5001"}, container.LivenessProbe.Exec.Command)
		assert.Equal(t, "5001", container.Lifecycle.PreStop.HTTPGet.Port.String())
		assert.Equal(t, []sidecar.Variable{{Name: "PROXY", Value: "localhost:" + free}}, layout.Variables)
		require.Len(t, container.Ports, 2, "the application's port is not the proxy's")
		assert.Equal(t, corev1.ContainerPort{Name: "fixed", ContainerPort: 5001, Protocol: "TCP"}, container.Ports[1])
	}
}

func TestRefusedPods(t *testing.T) {
	pod := podWith(corev1.ContainerPort{Name: "http", ContainerPort: 8080}, corev1.ContainerPort{Name: "dns", ContainerPort: 53, Protocol: "UDP"})
	other := compile(t, "other", `ports: [{name: health}]`)
	for spec, want := range map[string]string{
		`ports: [{name: http, port: 4180}]`:                    "PortConflict: port name http is used by both container app and AuthProxy login",
		`ports: [{name: health}]`:                              "PortConflict: port name health is used by both AuthProxy login and AuthProxy other",
		`ports: [{name: login, port: 8080}]`:                   "PortConflict: port 8080 is claimed by both container app and AuthProxy login (port login)",
		`ports: [{name: app, fromApplication: web}]`:           "PortMissing: AuthProxy login forwards to the port named web",
		`ports: [{name: app, fromApplication: dns}]`:           "PortMissing",
		`container: {volumeMounts: [{name: a, mountPath: /}]}`: "VolumeConflict",
	} {
		_, refusal := sidecar.Arrange(pod, []*sidecar.Plan{compile(t, "login", spec), other}, nil)
		assert.ErrorContains(t, refusal, want)
	}
}

func TestInvalidSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		`{}`: "",
		`container: {args: [a, "$(ports.typo)"]}`:                                         "container.args[1]",
		`container: {readinessProbe: {httpGet: {port: typo}}}`:                            "container.readinessProbe.httpGet.port",
		`container: {image: "a b"}`:                                                       "container.image",
		`applicationEnv: [{name: "1=", value: $(ports.typo)}]`:                            "applicationEnv[0].value applicationEnv[0].name",
		`{applicationEnv: [{name: A, value: a}], container: {env: [{name: A}]}}`:          "applicationEnv[0].name",
		`ports: [{name: Upper}, {name: a, port: 1}, {name: b, port: 1}]`:                  "ports[0].name ports[2].port",
		`ports: [{name: a, port: 1, fromApplication: b}]`:                                 "ports[0].fromApplication",
		`volumes: [{name: a}, {name: b, secret: {}}]`:                                     "volumes[0] volumes[1].secret.secretName",
		`volumes: [{name: a, configMap: {name: a, defaultMode: 644}}]`:                    "volumes[0].configMap.defaultMode",
		`volumes: [{name: a, projected: {sources: [{serviceAccountToken: {path: /t}}]}}]`: "volumes[0].projected.sources[0].serviceAccountToken.path",
		`sharedDirectories: [sockets, /, /sockets/]`:                                      "sharedDirectories[0] sharedDirectories[1]",
		`workloadSelector: {name: ""}`:                                                    "workloadSelector",
	} {
		var paths []string
		for _, err := range compile(t, "login", spec).Invalid {
			paths = append(paths, strings.TrimPrefix(err.Field, "spec."))
		}
		assert.Equal(t, want, strings.Join(paths, " "), spec)
	}
}

func TestOnlyWhatTheProxyReadsIsFollowed(t *testing.T) {
	const spec = `
volumes: [{name: tls, secret: {secretName: tls}}, {name: unused, configMap: {name: unused}}]
container:
  env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: cookie}}}]
  volumeMounts: [{name: tls, mountPath: /tls}]
`
	plan := compile(t, "login", spec)
	assert.Equal(t, []confighash.Ref{
		{Kind: confighash.Secret, Name: "login", Key: "cookie", Read: true, Required: true},
		{Kind: confighash.Secret, Name: "tls", Read: true, Required: true},
	}, plan.Config)
	assert.Equal(t, []string{"spec.volumes[1] has no effect: spec.container.volumeMounts does not name it"}, plan.Warnings)
	assert.Empty(t, compile(t, "login", spec+"rolloutStrategy: None").Config)
	assert.Contains(t, Compiler{}.Kind().Compile(withSpec(t, "login", spec)).Warnings, "the config-hash feature is off, so a change to Secret login replaces no pod")
}

// Running pods carry these, and are replaced if they change.
func TestNamesAndDigestAreStable(t *testing.T) {
	plan := compile(t, "login", `{volumes: [{name: tls, secret: {secretName: tls}}], container: {readinessProbe: {tcpSocket: {port: 1}}}}`)
	assert.Equal(t, sidecar.Annotation{Key: "authproxy.podfitter.dev/login", Value: "41fb547d516f"}, plan.Digest)
	assert.Equal(t, "proxy-login-tls-1bf2f184", plan.Volumes[0].View.Name)
}

func TestTheApplicationIsNotTakenForTheProxy(t *testing.T) {
	namesake := corev1.Container{Name: "proxy-server", Image: "own"}
	restarting := namesake
	restarting.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	for name, c := range map[string]struct {
		spec corev1.PodSpec
		// copied is how the proxy looks in a copy of a pod, which has no annotations.
		copied bool
	}{
		"container":               {spec: corev1.PodSpec{Containers: []corev1.Container{namesake}}},
		"container that restarts": {spec: corev1.PodSpec{Containers: []corev1.Container{restarting}}},
		"init container":          {spec: corev1.PodSpec{InitContainers: []corev1.Container{namesake}}},
		"sidecar":                 {spec: corev1.PodSpec{InitContainers: []corev1.Container{restarting}}, copied: true},
	} {
		for _, placement := range []string{"native", "container"} {
			resource := withSpec(t, "server", "{}")
			resource.Annotations = map[string]string{sidecar.PlacementAnnotation: placement}
			plans := []*sidecar.Plan{Compiler{}.Kind().Compile(resource)}
			deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: corev1.PodTemplateSpec{Spec: c.spec}}}
			// Admission sees the whole pod, and the reconcilers only what they keep of its template.
			check := func(accepted bool) {
				for _, pod := range []*podview.Pod{podview.Of(&deployment.Spec.Template), workload.Of(deployment).Template} {
					if _, refusal := sidecar.Arrange(pod, plans, nil); accepted {
						assert.Nil(t, refusal, "%s, placed as %s", name, placement)
					} else if assert.NotNil(t, refusal, "%s, placed as %s", name, placement) {
						assert.Equal(t, sidecar.NameConflict, refusal.Reason)
					}
				}
			}
			check(c.copied)
			deployment.Spec.Template.Annotations = map[string]string{plans[0].Digest.Key: "of an earlier spec"}
			check(true)
		}
	}
}
