//go:build e2e

// Package e2e tests podfitter as installed from its chart in a kind cluster, with running pods.
package e2e

import "testing"

// Namespaces that the tests share.
const (
	restricted = "restricted" // enforces that Pod Security level, and has proxy resources
	legacy     = "legacy"     // enforces nothing, and has a proxy resource
	plain      = "plain"      // has no proxy resource
)

// The steps run in order: later ones check that the workloads of earlier ones survive.
func TestInstalledChart(t *testing.T) {
	c := createCluster(t, clusterName)
	c.loadImages(t)
	c.installDependencies(t)
	c.installChart(t)

	for _, namespace := range []string{restricted, legacy, plain} {
		c.kubectl(t, "create", "namespace", namespace)
	}
	c.kubectl(t, "label", "namespace", restricted, "pod-security.kubernetes.io/enforce=restricted")

	for _, step := range []struct {
		name string
		test func(*testing.T, *cluster)
	}{
		{"an application connects over TCP", testTCP},
		{"an application connects over a Unix socket", testUnixSocket},
		{"the sidecar starts in a pod that runs as root", testRootPod},
		{"a Job connects from its init container and completes", testJob},
		{"a changed Secret replaces the pods once", testSecretChange},
		{"oauth2-proxy refuses an anonymous request and passes one that is signed in", testOAuth2Proxy},
		{"agents verify Fleet Server before, during and after a CA rotation", testFleetRotation},
		{"a network policy allows, denies and releases", testNetworkPolicy},
		{"an outage refuses pods only where there is a proxy resource", testOutage},
		{"a rolling restart fails no admission", testRollingRestart},
		{"an upgrade keeps the registration", testUpgrade},
		{"the upgraded enforcers still enforce", testPolicyAfterUpgrade},
		{"no change to podfitter replaced a pod again", testNoFurtherRollout},
		{"Windows pods get addresses", testCNIConfig},
		{"a Work is applied and pruned", testWork},
		{"uninstalling leaves nothing in the way", testUninstall},
		{"uninstalling released the Work and kept its objects", testWorkAfterUninstall},
		{"without the enforcers their rules are gone and nothing is denied", testPolicyWithoutEnforcer},
	} {
		// The cluster is described as the failure left it.
		if !t.Run(step.name, func(t *testing.T) { step.test(t, c) }) {
			return
		}
	}
}
