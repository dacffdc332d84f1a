//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/tools/toolcache"
)

const (
	clusterName = "podfitter-e2e"
	system      = install.DefaultSystemNamespace

	timeout      = 2 * time.Minute
	timeoutFlag  = "--timeout=2m"
	pollInterval = 250 * time.Millisecond
)

// cluster is a kind cluster with a kubeconfig of its own, so the user's is never touched.
type cluster struct {
	client.Client
	name, kubeconfig string
}

// createCluster makes two nodes. Only pods that tolerate it run on the control plane.
func createCluster(t *testing.T, name string) *cluster {
	t.Helper()
	log.SetLogger(klog.Background())
	c := &cluster{name: name, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}

	c.run(t, toolcache.Kind, "delete", "cluster", "--name", name) // left by an interrupted run
	t.Cleanup(func() {
		// Without a cluster there is no kubeconfig, and kubectl would guess at a server.
		if t.Failed() && c.Client != nil {
			c.describe(t)
		}
		if os.Getenv("KEEP_CLUSTER") == "" {
			_, err := c.try(context.Background(), toolcache.Kind, "delete", "cluster", "--name", name)
			assert.NoError(t, err)
		}
	})
	t.Log("creating a kind cluster")
	// With an empty --image, kind takes its default.
	c.run(t, toolcache.Kind, "create", "cluster", "--name", name, "--config", "testdata/kind.yaml", "--image", os.Getenv("KIND_NODE_IMAGE"))

	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	c.Client, err = controlplane.NewClient(config)
	require.NoError(t, err)
	c.routePods(t)
	return c
}

// describe logs what is needed to understand a failure.
func (c *cluster) describe(t *testing.T) {
	t.Helper()
	for _, args := range [][]string{
		{"get", "pods", "--all-namespaces", "--output=wide"},
		{"events", "--all-namespaces"},
		{"get", "authproxyworkloads", "--all-namespaces", "--output=yaml"},
		{"logs", "--namespace", system, "--selector=app.kubernetes.io/name=" + install.Name, "--prefix", "--tail=200", "--ignore-errors"},
		{"logs", "--namespace", restricted, "--selector=app", "--all-containers", "--prefix", "--tail=20", "--ignore-errors"},
		{"logs", "--namespace", legacy, "--selector=app", "--all-containers", "--prefix", "--tail=20", "--ignore-errors"},
	} {
		output, err := c.try(context.Background(), toolcache.Kubectl, args...)
		if err != nil {
			output = err.Error()
		}
		t.Logf("kubectl %v\n%s", args, output)
	}
}

func (c *cluster) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return c.run(t, toolcache.Kubectl, args...)
}

func (c *cluster) helm(t *testing.T, args ...string) {
	t.Helper()
	c.run(t, toolcache.Helm, append(args, "--namespace", system, "--wait", timeoutFlag)...)
}

func (c *cluster) run(t *testing.T, tool toolcache.Tool, args ...string) string {
	t.Helper()
	output, err := c.try(t.Context(), tool, args...)
	require.NoError(t, err)
	return output
}

func (c *cluster) try(ctx context.Context, tool toolcache.Tool, args ...string) (string, error) {
	path, err := tool.Path(ctx)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.kubeconfig)
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	combined, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, combined)
	}
	return string(combined), nil
}

func eventually(t *testing.T, check func(t *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, timeout, pollInterval)
}
