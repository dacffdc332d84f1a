package webhooks_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/test/fixture"
)

// plainly applies a layout to a typed pod, without views or patches.
func plainly(t *testing.T, pod *corev1.Pod, layout *sidecar.Layout) *corev1.Pod {
	pod = pod.DeepCopy()
	spec := &pod.Spec
	next := slices.IndexFunc(spec.InitContainers, func(c corev1.Container) bool { return c.Name == "istio-proxy" }) + 1
	for _, s := range layout.Sidecars {
		var container corev1.Container
		require.NoError(t, json.Unmarshal(s.Container.JSON, &container))
		if s.Native {
			spec.InitContainers, next = slices.Insert(spec.InitContainers, next, container), next+1
		} else {
			spec.Containers = append(spec.Containers, container)
		}
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, s.Revision.Key, s.Revision.Value)
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, s.Digest.Key, s.Digest.Value)
	}
	for _, dir := range layout.Dirs {
		if !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == dir.Volume }) {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: dir.Volume, EmptyDir: &corev1.EmptyDirVolumeSource{}})
		}
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			share(&containers[i], layout)
		}
	}
	*spec.TerminationGracePeriodSeconds = max(*spec.TerminationGracePeriodSeconds, layout.ShutdownSeconds)
	return pod
}

func share(container *corev1.Container, layout *sidecar.Layout) {
	for _, variable := range layout.Variables {
		wanted := corev1.EnvVar{Name: variable.Name, Value: variable.Value}
		for i := range container.Env {
			if container.Env[i].Name == wanted.Name {
				container.Env[i] = wanted
			}
		}
		if slices.Contains(container.Env, wanted) {
			continue
		}
		at := 0
		for at < len(container.Env) && !strings.Contains(container.Env[at].Value, "$("+wanted.Name+")") {
			at++
		}
		container.Env = slices.Insert(container.Env, at, wanted)
	}
	for _, dir := range layout.Dirs {
		if mount := (corev1.VolumeMount{Name: dir.Volume, MountPath: dir.Path}); !slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool {
			return m.Name == mount.Name && m.MountPath == mount.MountPath
		}) {
			container.VolumeMounts = append(container.VolumeMounts, mount)
		}
	}
}

var portArgument = regexp.MustCompile(`[?&]port=(\d+)`)

// requireNoPortIsShared reads the ports as the running containers would.
func requireNoPortIsShared(t *testing.T, pod *corev1.Pod) {
	declared, listening := map[string]bool{}, []string{}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if !strings.HasPrefix(container.Name, "csql-") {
			for _, port := range container.Ports {
				declared[fmt.Sprint(port.ContainerPort)] = true
			}
			continue
		}
		listening = append(listening, variables(container)["CSQL_PROXY_HTTP_PORT"], variables(container)["CSQL_PROXY_ADMIN_PORT"])
		for _, match := range portArgument.FindAllStringSubmatch(strings.Join(container.Args, " "), -1) {
			listening = append(listening, match[1])
		}
	}
	for _, port := range listening {
		require.False(t, declared[port], "port %s", port)
		declared[port] = true
	}
}

func TestPatchEqualsAPlainTypedMutation(t *testing.T) {
	admitted, refused := 0, 0
	for seed := range 400 {
		random := fixture.NewRandom(seed)
		pod, proxies := random.Pod(namespace, "web"), random.Proxies(namespace, "web")
		var plans []*sidecar.Plan
		for _, proxy := range proxies {
			proxy.Generation = 1
			plans = append(plans, compiler.Compile(proxy))
			require.Empty(t, plans[len(plans)-1].Invalid, "seed %d", seed)
		}
		outcome := newServer(proxies...).admit(t, pod)
		slices.Reverse(proxies)
		reversed := newServer(proxies...)
		require.Equal(t, outcome.Patch, reversed.admit(t, pod).Patch, "seed %d: the order of resources matters", seed)

		layout, refusal := sidecar.Arrange(podview.Of(&corev1.PodTemplateSpec{Spec: pod.Spec}), sidecar.SortPlans(plans), nil)
		require.Equal(t, refusal == nil, outcome.Allowed, "seed %d", seed)
		if refusal != nil {
			refused++
			continue
		}
		admitted++
		difference, err := jsonpatch.CreatePatch(fixture.PodJSON(outcome.Pod), fixture.PodJSON(plainly(t, pod, layout)))
		require.NoError(t, err)
		require.Empty(t, difference, "seed %d", seed)
		require.Empty(t, string(reversed.admitJSON(t, outcome.JSON).Patch), "seed %d: second pass", seed)
		requireNoPortIsShared(t, outcome.Pod)
	}
	assert.Greater(t, admitted, 200)
	assert.Greater(t, refused, 20)
}
