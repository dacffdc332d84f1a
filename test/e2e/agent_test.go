//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/certs"
)

const fleet = "fleet"

// checkIns gathers what the stand-in agents print, from pods that come and go.
type checkIns struct {
	*cluster
	clientset kubernetes.Interface
	logs      map[string]string
	restarted []string
}

func (c *checkIns) refresh(ctx context.Context, t require.TestingT) {
	var pods corev1.PodList
	require.NoError(t, c.List(ctx, &pods, client.InNamespace(fleet)))
	for _, pod := range pods.Items {
		// A pod that is starting or gone has no log.
		log, err := c.clientset.CoreV1().Pods(fleet).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(ctx)
		if err == nil && len(log) > len(c.logs[pod.Name]) {
			c.logs[pod.Name] = string(log)
		}
		for _, status := range pod.Status.ContainerStatuses {
			if status.RestartCount > 0 {
				c.restarted = append(c.restarted, pod.Name)
			}
		}
	}
}

// verified reports whether a node's agent that trusted this many CAs has verified a certificate of the named one.
func (c *checkIns) verified(roots int, authority string) bool {
	for pod, log := range c.logs {
		if strings.HasPrefix(pod, "nodes-") && strings.HasPrefix(log, fmt.Sprintln("roots:", roots)) && strings.Contains(log, "verified: "+authority) {
			return true
		}
	}
	return false
}

// awaitVerified waits until the node's agent, trusting only Fleet Server's newest CA, has verified the server.
// It returns the name of that CA, which is not the retired one.
func (c *checkIns) awaitVerified(t *testing.T, retired string) (name string) {
	t.Helper()
	ctx := t.Context()
	eventually(t, func(t *assert.CollectT) {
		c.refresh(ctx, t)
		var secret corev1.Secret
		require.NoError(t, c.Get(ctx, client.ObjectKey{Namespace: fleet, Name: "fleet-agent-http-ca-internal"}, &secret))
		authority, err := certs.ParseKeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		require.NoError(t, err)
		name = authority.Certificate().Subject.CommonName
		require.NotEqual(t, retired, name)
		require.True(t, c.verified(1, name), "verified under %s alone", name)
	})
	return name
}

func testFleetRotation(t *testing.T, c *cluster) {
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	seen := &checkIns{cluster: c, clientset: kubernetes.NewForConfigOrDie(config), logs: map[string]string{}}
	c.kubectl(t, "create", "namespace", fleet)
	c.apply(t, fleet, "agent.yaml")
	before := seen.awaitVerified(t, "")

	c.kubectl(t, "delete", "secret", "--namespace", fleet, "fleet-agent-http-ca-internal")
	seen.awaitVerified(t, before)

	assert.True(t, seen.verified(2, ""), "verified during the rotation")
	assert.Empty(t, seen.restarted)
	for pod, log := range seen.logs {
		assert.NotContains(t, log, "untrusted", pod)
		t.Logf("%s: %d verified, %d unreachable", pod, strings.Count(log, "verified"), strings.Count(log, "unreachable"))
	}
	// The agents would take CPU from the steps that follow.
	c.kubectl(t, "delete", "agents", "--namespace", fleet, "--all")
}
