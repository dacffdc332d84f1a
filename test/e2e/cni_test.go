//go:build e2e

package e2e

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/test/standin/ec2"
	"github.com/podfitter/podfitter/tools/toolcache"
)

func testCNIConfig(t *testing.T, c *cluster) {
	ctx := t.Context()
	dir := t.TempDir()
	_, err := output(toolcache.Go(ctx, "build", "-ldflags=-s -w", "-o", dir, "../standin/ec2/ec2server"))
	require.NoError(t, err)
	_, err = output(exec.CommandContext(ctx, "docker", "build", "--tag", image("ec2"), "--file", "testdata/images/program.Dockerfile", "--build-arg", "PROGRAM=ec2server", dir))
	require.NoError(t, err)
	c.run(t, toolcache.Kind, "load", "docker-image", "--name", clusterName, image("ec2"))
	manifests := []string{"--filename", "testdata/cni.yaml", "--filename", checkout + "/config/samples/cni/amazon-vpc-cni.yaml"}
	c.kubectl(t, append([]string{"apply"}, manifests...)...)

	var env []corev1.EnvVar
	for _, pair := range ec2.Environment("http://ec2.stand-in.svc:8080") {
		name, value, _ := strings.Cut(pair, "=")
		env = append(env, corev1.EnvVar{Name: name, Value: value})
	}
	envJSON, err := json.Marshal(env)
	require.NoError(t, err)
	var values struct{ Features []string }
	require.NoError(t, json.Unmarshal([]byte(c.run(t, toolcache.Helm, "get", "values", install.Name, "--namespace", system, "--all", "--output=json")), &values))
	c.helm(t, "upgrade", install.Name, chart, "--reuse-values", "--set-json", "env="+string(envJSON),
		"--set", "features={"+strings.Join(append(values.Features, "cni-config"), ",")+"}")

	capacityIs := func(want string) {
		eventually(t, func(collect *assert.CollectT) {
			var node corev1.Node
			require.NoError(collect, c.Get(ctx, client.ObjectKey{Name: "windows"}, &node))
			assert.Equal(collect, want, node.Status.Capacity.Name(vpccni.Address, "").String())
		})
	}
	capacityIs("9")

	pod := probePod(plain)
	pod.Name, pod.Spec.NodeName, pod.Spec.NodeSelector = "windows", "windows", map[string]string{corev1.LabelOSStable: "windows"}
	// An old replica may still get the first reviews.
	eventually(t, func(collect *assert.CollectT) {
		admitted := pod.DeepCopy()
		require.NoError(collect, c.Create(ctx, admitted, client.DryRunAll))
		assert.Equal(collect, "1", admitted.Spec.Containers[0].Resources.Limits.Name(vpccni.Address, "").String())
	})
	require.NoError(t, c.Create(ctx, pod))
	eventually(t, func(collect *assert.CollectT) {
		require.NoError(collect, c.Get(ctx, client.ObjectKeyFromObject(pod), pod))
		assert.Regexp(collect, `^192\.168\.0\.\d+/19$`, pod.Annotations[vpccni.Address])
	})
	_, err = c.try(ctx, toolcache.Kubectl, "annotate", "--namespace", plain, "pod", pod.Name, vpccni.Address+"-")
	assert.ErrorContains(t, err, "only podfitter's ServiceAccount")

	c.kubectl(t, "patch", "--namespace", vpccni.Namespace, "configmap", vpccni.ConfigMapName, "--patch", `{"data":{"enable-windows-prefix-delegation":"true"}}`)
	capacityIs("129") // Eight slots of 16, and the pod in the ninth.

	require.NoError(t, c.Delete(ctx, pod, client.GracePeriodSeconds(0)))
	c.helm(t, "rollback", install.Name)
	c.kubectl(t, append([]string{"delete"}, manifests...)...)
	assert.NotContains(t, c.kubectl(t, "get", "validatingadmissionpolicies,validatingadmissionpolicybindings", "--output=name"), install.Name)
}
