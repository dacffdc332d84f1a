package cni

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/test/controlplane"
)

const coolDownUpdated = "BranchENICoolDownPeriodUpdated"

func TestNodesAdvertiseWhatTheyCanDeliver(t *testing.T) {
	s := inTurn(t)
	s.cloud.SetPageLimit(2)
	large := s.addNode("i-1", "m5.large")
	s.addNode("i-2", "t3.small")
	s.addNode("i-3", "m4.large")
	s.addNode("i-4", "z9.unknown")
	for id, labels := range map[string]map[string]string{
		"i-5": {"beta.kubernetes.io/os": "windows"},
		"i-6": {corev1.LabelOSStable: "linux"},
		"i-7": {corev1.LabelOSStable: "windows", "eks.amazonaws.com/compute-type": "auto"},
	} {
		s.cloud.Launch(id, "m5.metal", subnet)
		node := windowsNode(id)
		node.Labels = labels
		s.Create(node)
	}
	manager := s.start()
	s.waitInjecting(false)
	assert.Empty(t, s.cloud.Calls(), "IPAM is off by default")

	s.configure(ipam)
	for id, want := range map[string]string{"i-1": "9", "i-2": "3", "i-3": "9", "i-4": "0", "i-5": "49"} {
		s.waitCapacity(id, want)
	}
	s.waitEvent("i-1", "ControllerVersionNotice", "manages this node")
	s.waitEvent("i-4", "Unsupported", "z9.unknown")

	s.configure(ipam, prefixes)
	for id, want := range map[string]string{"i-1": "144", "i-2": "48", "i-3": "9", "i-5": "784", "i-6": "", "i-7": ""} {
		s.waitCapacity(id, want)
	}
	s.waitEvent("i-3", "Unsupported", "takes no prefixes")

	// A kubelet that registers again zeroes extended resources.
	require.NoError(t, s.Client.Status().Patch(t.Context(), large, controlplane.Merge(`{"status":{"capacity":{%q:"0"}}}`, vpccni.Address)))
	s.waitCapacity("i-1", "144")
	s.cloud.Launch("i-1", "t3.small", subnet)
	require.NoError(t, s.Client.Status().Patch(t.Context(), large, controlplane.Merge(`{"status":{"nodeInfo":{"bootID":"resized"}}}`)))
	s.waitCapacity("i-1", "48")

	s.waitWarm(manager, 3*16+3)
	time.Sleep(quiet / 2)
	settled, writes := time.Now(), s.ec2Writes()
	require.NoError(t, s.Client.Patch(t.Context(), large, controlplane.Merge(`{"metadata":{"labels":{"unrelated":"change"}}}`)))
	s.configure(ipam, prefixes, "unrelated=change")
	time.Sleep(quiet)
	assert.Empty(t, s.CallsSince(settled).Writes())
	assert.Equal(t, writes, s.ec2Writes())
	assert.Empty(t, s.CallsSince(s.began).Forbidden())

	s.Create(windowsNode("on-premises"))
	s.waitEvent("on-premises", "NoInstanceID", "spec.providerID")
	twin := windowsNode("i-2")
	twin.Name = "twin"
	s.Create(twin)
	s.waitEvent("twin", "DuplicateInstance", "i-2")
	s.waitMetric(manager, "podfitter_cni_capacity", controlplane.Labels{"node": "i-2"}, 0)
	s.waitCapacity("i-2", "0")
	s.delete(twin)
	s.waitMetric(manager, "podfitter_cni_capacity", controlplane.Labels{"node": "i-2"}, 48)
	s.waitCapacity("i-2", "48")
}

func TestEachCoolDownIsAnnouncedOnceOnEveryNode(t *testing.T) {
	s := inTurn(t)
	s.addNode("i-1", "m5.large")
	s.Create(&corev1.Node{Name: "linux"})
	manager := s.start()
	var want []string
	expect := func(duration string) {
		want = append(want, "The cool-down for released addresses is now "+duration+".")
		s.Eventually(func(c *assert.CollectT) {
			assert.Equal(c, want, s.notes("i-1", coolDownUpdated))
			assert.Equal(c, want, s.notes("linux", coolDownUpdated))
		})
	}
	s.configure("branch-eni-cooldown=60")
	s.configure("branch-eni-cooldown=90")
	expect("1m30s")
	s.configure("branch-eni-cooldown=5", "warm-ip-target=many", "windows-warm-ip-target=2")
	expect("30s")
	s.waitEvent(vpccni.ConfigMapName, "InvalidSetting", "windows-warm-ip-target is shadowed by warm-ip-target; the value in force is 3")

	require.NoError(t, manager.Restart(t.Context()))
	assert.Len(t, s.notes(vpccni.ConfigMapName, "InvalidSetting"), 3)
	s.configure("branch-eni-cooldown=30")
	require.NoError(t, manager.Stop())
	s.configure("branch-eni-cooldown=90")
	require.NoError(t, manager.Start(t.Context()))
	expect("1m30s")
	s.delete(configMap())
	expect("1m0s")
}

const refuseOneNode = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: refuse}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [nodes/status], operations: [UPDATE]}]
  validations: [{expression: 'object.metadata.name != "i-1"'}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: refuse}
spec: {policyName: refuse, validationActions: [Deny]}
`

func TestAChangeReachesANodeThatFailedForAWhile(t *testing.T) {
	s := inTurn(t)
	stubborn := s.addNode("i-1", "m5.large")
	s.addNode("i-2", "m5.large")
	policy, err := controlplane.DecodeManifest([]byte(refuseOneNode))
	require.NoError(t, err)
	require.NoError(t, s.Apply(t.Context(), "", policy...))
	t.Cleanup(func() { assert.NoError(t, s.Client.Delete(context.Background(), policy[0])) })
	s.start()
	s.Eventually(func(c *assert.CollectT) {
		assert.Error(c, s.Client.Status().Patch(t.Context(), stubborn, controlplane.Merge(`{}`), client.DryRunAll))
	})

	s.configure(ipam, "branch-eni-cooldown=45")
	s.waitBlocks("i-2", 3)
	assert.Empty(t, s.capacityOf("i-1"))
	s.delete(policy[1])
	s.waitCapacity("i-1", "9")
	s.waitBlocks("i-1", 3)
	assert.Len(t, s.notes("i-1", coolDownUpdated), 1)
}
