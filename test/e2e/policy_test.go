//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/firewall"
	"github.com/podfitter/podfitter/internal/install"
)

const (
	guarded      = "guarded"
	samplePolicy = checkout + "/config/samples/policy/web.yaml"
)

// startPeers runs the pods that the sample policy speaks of, and a stranger on each node.
func (c *cluster) startPeers(t *testing.T) {
	t.Helper()
	c.kubectl(t, "create", "namespace", guarded)
	for name, node := range map[string]string{"web": c.worker(), "frontend": c.controlPlane(), "far-stranger": c.controlPlane(), "near-stranger": c.worker()} {
		pod := &corev1.Pod{
			Namespace: guarded, Name: name, Labels: map[string]string{"app": name},
			Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{
				Name: "peer", Image: image("peer"), Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
			}}},
		}
		// The namespace's ServiceAccount takes a moment.
		eventually(t, func(collect *assert.CollectT) { assert.NoError(collect, c.Create(t.Context(), pod)) })
	}
	c.kubectl(t, "expose", "--namespace", guarded, "pod", "web", "--port=80", "--target-port=http")
	c.kubectl(t, "wait", "--namespace", guarded, "pods", "--all", "--for=condition=Ready", timeoutFlag)
}

// dialWeb connects through the Service, and returns the outcome.
func (c *cluster) dialWeb(t *testing.T, from string) string {
	t.Helper()
	var web corev1.Service
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: guarded, Name: "web"}, &web))
	return c.kubectl(t, "exec", "--namespace", guarded, from, "--", "/program", "-dial", web.Spec.ClusterIP+":80")
}

func (c *cluster) reachesWeb(t *testing.T, from string) bool {
	t.Helper()
	return strings.Contains(c.dialWeb(t, from), "connected")
}

// strangersDenied is the check that must pass with the enforcer, and fail without it.
func (c *cluster) strangersDenied(t *testing.T) bool {
	t.Helper()
	return strings.Contains(c.dialWeb(t, "far-stranger"), "timeout") && strings.Contains(c.dialWeb(t, "near-stranger"), "timeout")
}

func (c *cluster) awaitStrangersAdmitted(t *testing.T) {
	t.Helper()
	eventually(t, func(collect *assert.CollectT) {
		assert.True(collect, c.reachesWeb(t, "far-stranger") && c.reachesWeb(t, "near-stranger"))
	})
}

func (c *cluster) awaitSampleEnforced(t *testing.T) {
	t.Helper()
	eventually(t, func(collect *assert.CollectT) {
		assert.True(collect, c.strangersDenied(t) && c.reachesWeb(t, "frontend"))
	})
}

func testNetworkPolicy(t *testing.T, c *cluster) {
	c.startPeers(t)
	c.awaitStrangersAdmitted(t)

	c.kubectl(t, "apply", "--namespace", guarded, "--filename", samplePolicy)
	c.awaitSampleEnforced(t)
	enforcers := c.pods(t, client.InNamespace(system), client.MatchingFields{"spec.nodeName": c.worker()},
		client.MatchingLabels{"app.kubernetes.io/component": install.EnforcerComponent})
	require.Len(t, enforcers, 1)
	rules := c.kubectl(t, "exec", "--namespace", system, enforcers[0].Name, "--", "/podfitter", "node", "rules", guarded+"/web")
	assert.Regexp(t, `ingress: isolated, [1-9]\d* packets dropped\n.*web.* allows\n.*TCP 8080\n  egress: open`, rules)

	c.kubectl(t, "label", "--namespace", guarded, "pod", "web", "app-", "released=true")
	c.kubectl(t, "patch", "--namespace", guarded, "service", "web", "--patch", `{"spec":{"selector":{"app":null,"released":"true"}}}`)
	c.awaitStrangersAdmitted(t)

	c.kubectl(t, "label", "--namespace", guarded, "pod", "web", "app=web")
	c.awaitSampleEnforced(t)
}

func testPolicyAfterUpgrade(t *testing.T, c *cluster) {
	c.kubectl(t, "rollout", "status", "--namespace", system, "daemonset/"+install.EnforcerName, timeoutFlag)
	assert.True(t, c.strangersDenied(t))
	assert.True(t, c.reachesWeb(t, "frontend"))
}

// testPolicyWithoutEnforcer expects the policy and its slice still to be there.
func testPolicyWithoutEnforcer(t *testing.T, c *cluster) {
	assert.Contains(t, c.kubectl(t, "get", "--namespace", guarded, "policyendpoints", "--output=name"), "/web-")
	c.awaitStrangersAdmitted(t)
	assert.False(t, c.strangersDenied(t))
	for _, node := range []string{c.controlPlane(), c.worker()} {
		eventually(t, func(collect *assert.CollectT) {
			assert.NotContains(collect, onNode(t, node, "nft", "list", "tables"), firewall.TableName)
		})
	}
}
