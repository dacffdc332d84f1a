//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

const routedPods = `{"cniVersion": "0.3.1", "name": "pods", "plugins": [{"type": "ptp",
	"ipam": {"type": "host-local", "subnet": %q, "routes": [{"dst": "0.0.0.0/0"}]}}]}`

func (c *cluster) controlPlane() string { return c.name + "-control-plane" }
func (c *cluster) worker() string       { return c.name + "-worker" }

// routePods gives the cluster a pod network that enforces nothing.
func (c *cluster) routePods(t *testing.T) {
	t.Helper()
	var nodes corev1.NodeList
	eventually(t, func(collect *assert.CollectT) {
		require.NoError(collect, c.List(t.Context(), &nodes))
		require.Len(collect, nodes.Items, 2)
		for _, node := range nodes.Items {
			require.NotEmpty(collect, node.Spec.PodCIDR)
			require.NotEmpty(collect, node.Status.Addresses)
		}
	})
	for i, node := range nodes.Items {
		other := nodes.Items[1-i]
		onNode(t, node.Name, "ip", "route", "replace", other.Spec.PodCIDR, "via", other.Status.Addresses[0].Address)
		onNode(t, node.Name, "sh", "-c", `mkdir -p /etc/cni/net.d && echo "$0" >/etc/cni/net.d/10-pods.conflist`, fmt.Sprintf(routedPods, node.Spec.PodCIDR))
	}
}

func onNode(t *testing.T, node string, command ...string) string {
	t.Helper()
	printed, err := output(exec.CommandContext(t.Context(), "docker", append([]string{"exec", node}, command...)...))
	require.NoError(t, err)
	return printed
}
