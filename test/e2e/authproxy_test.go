//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What the application prints once the stand-in instance has answered it.
const (
	answerOverTCP  = "shop:us-central1:orders answers a query over tcp"
	answerOverUnix = "shop:us-central1:orders answers a query over unix"
)

func testTCP(t *testing.T, c *cluster) {
	c.apply(t, restricted, "tcp.yaml")
	c.awaitLog(t, c.rolledOut(t, restricted, "tcp")[0], "app", answerOverTCP)
}

func testUnixSocket(t *testing.T, c *cluster) {
	c.apply(t, restricted, "unix.yaml")
	c.awaitLog(t, c.rolledOut(t, restricted, "unix")[0], "app", answerOverUnix)
}

func testRootPod(t *testing.T, c *cluster) {
	c.apply(t, legacy, "root.yaml")
	c.awaitLog(t, c.rolledOut(t, legacy, "root")[0], "app", answerOverTCP)
}

// The resource and the Job come in one apply, and the Job gets a single attempt.
func testJob(t *testing.T, c *cluster) {
	c.apply(t, restricted, "job.yaml")
	c.kubectl(t, "wait", "--namespace", restricted, "job/migrate", "--for=condition=Complete", timeoutFlag)

	pods := c.pods(t, client.InNamespace(restricted), client.MatchingLabels{"app": "migrate"})
	require.Len(t, pods, 1)
	c.awaitLog(t, pods[0], "init", answerOverTCP)
	c.awaitLog(t, pods[0], "app", answerOverTCP)

	require.Len(t, pods[0].Status.InitContainerStatuses, 2, "the sidecar and init")
	for _, status := range pods[0].Status.InitContainerStatuses {
		require.NotNil(t, status.State.Terminated, status.Name)
		assert.Zero(t, status.State.Terminated.ExitCode, status.Name)
	}
}
