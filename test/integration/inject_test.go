package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

func (s *scene) run(stdin string, args ...string) controlplane.Result {
	s.T.Helper()
	result, err := s.Podfitter(s.T.Context(), stdin, args...)
	require.NoError(s.T, err)
	return result
}

func (s *scene) mustRun(args ...string) string {
	s.T.Helper()
	result := s.run("", args...)
	require.Zero(s.T, result.ExitCode, result.Stdout+result.Stderr)
	return result.Stdout
}

// withoutToken drops the service account's token, whose volume has a random name.
func withoutToken(spec corev1.PodSpec) corev1.PodSpec {
	const prefix = "kube-api-access-"
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, prefix) })
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = slices.DeleteFunc(containers[i].VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(m.Name, prefix) })
		}
	}
	spec.NodeName = ""
	return spec
}

func TestInjectPrintsWhatAdmissionDoes(t *testing.T) {
	t.Parallel()
	samples, err := filepath.Glob("../../config/samples/proxies/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range append(samples, "../../config/samples/auth-proxy.yaml") {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			s := inSharedCluster(t)
			text, err := os.ReadFile(sample)
			require.NoError(t, err)
			manifest := strings.ReplaceAll(string(text), "namespace: default", "namespace: "+s.NS)
			result := s.run(manifest, "inject", "--filename=-", "--namespace", s.NS, "--warnings-as-errors")
			require.Zero(t, result.ExitCode, result.Stderr)
			objects, err := controlplane.DecodeManifest([]byte(result.Stdout))
			require.NoError(t, err)
			template, _, err := unstructured.NestedMap(objects[1].Object, "spec", "template")
			require.NoError(t, err)
			var offline corev1.Pod
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(template, &offline))

			output, err := s.kubectl(manifest, "apply", "--warnings-as-errors", "--filename=-")
			require.NoError(t, err, output)
			admitted := s.waitPods(objects[1].GetName(), 1, func(pod corev1.Pod) bool { return len(pod.Spec.InitContainers) == 1 })[0]
			assert.Subset(t, admitted.Annotations, offline.Annotations)

			// No resource selects a pod on its own, so it only gets the API server's defaults.
			offline.ObjectMeta = fixture.Meta(s.NS, "offline")
			require.NoError(t, s.Client.Create(t.Context(), &offline, client.DryRunAll))
			assert.Equal(t, withoutToken(admitted.Spec), withoutToken(offline.Spec))

			// What the cluster gives back needs no change.
			stored, err := s.kubectl("", "get", "authproxies,authproxyworkloads,pods,replicasets", "--output=yaml")
			require.NoError(t, err)
			result = s.run(stored, "inject", "--filename=-", "--diff")
			assert.Zero(t, result.ExitCode, result.Stderr)
			assert.NotContains(t, result.Stdout, ": Pod ")
		})
	}
}

func TestInjectRefusesWhatTheAPIServerRefuses(t *testing.T) {
	s := inSharedCluster(t)
	const (
		custom   = "apiVersion: podfitter.dev/v1alpha1\nkind: AuthProxy\nmetadata: {name: a}\nspec:\n  workloadSelector: {kind: Pod, name: b}\n  "
		cloudSQL = "apiVersion: cloudsql.cloud.google.com/v1\nkind: AuthProxyWorkload\nmetadata: {name: a}\nspec:\n  workloadSelector: {kind: Pod, name: b}\n  "
		job      = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n      "
	)
	for manifest, valid := range map[string]bool{
		custom + "container: {image: a, args: null}":                                                                                            true,
		custom + "container: {image: a, resources: {limits: {cpu: 1}}}":                                                                         true,
		custom + "container: {image: a, resources: {limits: {cpu: 0.5}}}":                                                                       false,
		custom + "container: {image: a, name: a}":                                                                                               false,
		custom + "container: {image: a, args: [1]}":                                                                                             false,
		custom + "container: {image: a}\n  ports: [{name: a, port: 70000}]":                                                                     false,
		custom + "container: {image: a}\n  sharedDirectories: [/a, /a]":                                                                         false,
		cloudSQL + "instances: [{connectionString: a:b:c, port: 1}]":                                                                            true,
		cloudSQL + "instances: [{connectionString: a:b:c}]":                                                                                     false,
		cloudSQL + "instances: [{connectionString: a:b:c, port: 1}]\n  authProxyContainer: {quiet: yes}":                                        true,
		cloudSQL + "instances: []":                                                                                                              false,
		job + "restartPolicy: Never\n      containers: [{name: a, image: a}]":                                                                   true,
		job + "restartPolicy: Never\n      containers: [{name: a, image: '{{ .Image }}', securityContext: {runAsUser: 0, runAsNonRoot: true}}]": true,
		job + "restartPolicy: Never\n      containers: [{name: a, image: a, resources: {requests: {kubernetes.io/batch-cpu: 1}}}]":              true,
		job + "containers: [{name: a, image: a}]":                                                                                               false,
		job + "restartPolicy: Never\n      containers: [{name: a, image: a}, {name: a, image: a}]":                                              false,
	} {
		output, err := s.kubectl(manifest, "apply", "--dry-run=server", "--filename=-")
		assert.Equal(t, valid, err == nil, "the API server on\n%s\n%s", manifest, output)
		result := s.run(manifest, "inject", "--filename=-")
		assert.Equal(t, map[bool]int{true: 0, false: 2}[valid], result.ExitCode, "inject on\n%s\n%s", manifest, result.Stderr)
	}
}
