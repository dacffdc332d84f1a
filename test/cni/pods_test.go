package cni

import (
	"context"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/standin/ec2"
)

func binding(pod *corev1.Pod, node string, annotations map[string]string) *corev1.Binding {
	return &corev1.Binding{
		Namespace: pod.Namespace, Name: pod.Name, Annotations: annotations,
		Target: corev1.ObjectReference{Kind: "Node", Name: node},
	}
}

func (s *scene) bind(pod *corev1.Pod, node string) {
	require.NoError(s.T, s.Client.SubResource("binding").Create(s.T.Context(), pod, binding(pod, node, nil)))
}

func single(address netip.Prefix) netip.Prefix { return netip.PrefixFrom(address.Addr(), 32) }

func TestPodsGetAddressesThatNobodyElseMayTouch(t *testing.T) {
	s := inTurn(t)
	ctx := t.Context()
	s.configure(ipam)
	s.addNode("i-1", "m5.large")
	manager := s.start()
	s.installGuard()
	s.waitWarm(manager, 3)

	// A warm pool needs no EC2.
	for _, action := range []string{ec2.Assign, "DescribeNetworkInterfaces"} {
		s.cloud.SetFault(action, ec2.Fault{Code: "UnauthorizedOperation"})
	}
	pod := s.addPod("web", "")
	assert.True(t, requestsAddress(pod))
	s.bind(pod, "i-1")
	address := s.waitAddress(pod)
	assert.Equal(t, 19, address.Bits())
	assert.Contains(t, s.cloud.Blocks("i-1"), single(address))
	s.waitEvent("web", "ResourceAllocated", address.String())

	// The webhook never sees kube-system, so the scheduler does not count this pod.
	system, onHost := s.windowsPod("csi", "i-1"), s.windowsPod("on-host", "i-1")
	system.Namespace, onHost.Spec.HostNetwork = metav1.NamespaceSystem, true
	s.Create(onHost)
	s.Create(system)
	assert.NotEqual(t, address, s.waitAddress(system))
	s.waitCapacity("i-1", "8")
	assert.Empty(t, s.annotationOf(onHost))
	s.delete(system)
	s.waitCapacity("i-1", "9")

	manager.Kill()
	unbound, forged := s.addPod("during-the-outage", ""), map[string]string{vpccni.Address: "10.0.0.99/19"}
	change := controlplane.Merge(`{"metadata":{"annotations":{%q:"10.0.0.99/19"}}}`, vpccni.Address)
	for what, err := range map[string]error{
		"setting":           s.Client.Patch(ctx, unbound, change),
		"changing":          s.Client.Patch(ctx, pod, change),
		"removing":          s.Client.Patch(ctx, pod, controlplane.Merge(`{"metadata":{"annotations":null}}`)),
		"through status":    s.Client.Status().Patch(ctx, pod, change),
		"through a binding": s.Client.SubResource("binding").Create(ctx, unbound, binding(unbound, "i-1", forged)),
		"through bindings":  s.Client.Create(ctx, binding(unbound, "i-1", forged)),
	} {
		assert.ErrorContains(t, err, "only podfitter's ServiceAccount", what)
	}
	assert.NoError(t, s.Client.Patch(ctx, pod, controlplane.Merge(`{"metadata":{"annotations":{"other":"one"}}}`)))
	assert.NoError(t, s.Client.Status().Patch(ctx, pod, controlplane.Merge(`{"status":{"phase":"Running"}}`)))
	s.bind(unbound, "i-1")
	// The policy need not match this subresource, since it drops changes to metadata.
	assert.NoError(t, s.Client.SubResource("ephemeralcontainers").Patch(ctx, pod, change))
	assert.Equal(t, address.String(), s.annotationOf(pod))
	s.Patch(pod, `{"metadata":{"finalizers":["example.com/hold"]}}`)
	assert.NoError(t, s.Client.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{}))
	s.Patch(pod, `{"metadata":{"finalizers":null}}`)

	config := rest.CopyConfig(s.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "eks:vpc-resource-controller", Groups: []string{"system:masters"}}
	eks, err := controlplane.NewClient(config)
	require.NoError(t, err)
	assert.NoError(t, eks.Patch(ctx, unbound, change))
}

func TestClaimsOutsideTheServedNamespacesAreHonoured(t *testing.T) {
	s := inTurn(t)
	s.configure(ipam, "warm-ip-target=1", "minimum-ip-target=0")
	s.addNode("i-1", "t3.small")
	manager := s.start()
	held := s.waitAddress(s.addPod("earlier", "i-1"))
	s.waitWarm(manager, 1)
	manager.Kill()

	for _, name := range []string{"podfitter-cni-pods", "podfitter-cni-events"} {
		s.delete(&rbacv1.ClusterRoleBinding{Name: name})
	}
	served := s.Namespace(t)
	options := s.options("--namespaces=" + served)
	options.Values = append(options.Values, "namespaces={"+served+"}")
	began := time.Now()
	manager = s.RunManager(t, options)
	outside, inside := s.addPod("outside", "i-1"), s.windowsPod("inside", "i-1")
	inside.Namespace = served
	s.Create(inside)
	t.Cleanup(func() { assert.NoError(t, s.Client.Delete(context.Background(), inside, client.GracePeriodSeconds(0))) })

	assert.NotEqual(t, held, s.waitAddress(inside))
	s.waitMetric(manager, "podfitter_cni_addresses", controlplane.Labels{"state": "used"}, 2)
	s.waitEvent("i-1", "ResourceAllocationFailed", "outside has no address yet: its namespace is not among")
	assert.Empty(t, s.annotationOf(outside))
	assert.Empty(t, s.CallsSince(began).In(s.NS))
	assert.Empty(t, s.CallsSince(began).Forbidden())
}

func TestTroubleWithEC2IsReportedAndOutlasted(t *testing.T) {
	s := inTurn(t)
	s.configure(ipam)
	s.cloud.SetFault("DescribeSubnets", ec2.Fault{Code: "UnauthorizedOperation", Times: 1})
	s.cloud.SetFault(ec2.Assign, ec2.Fault{Code: "RequestLimitExceeded", Times: 2})
	s.cloud.SetLag(5 * time.Second)
	s.addNode("i-1", "m5.large")
	s.Create(windowsNode("i-2"))
	pod := s.addPod("web", "i-1")
	manager := s.start()

	s.waitEvent("i-1", "UnauthorizedOperation", "DescribeSubnets")
	s.waitEvent("i-1", "RequestLimitExceeded", "throttling")
	s.waitEvent("web", "ResourceAllocationFailed", "throttling")
	s.waitEvent("i-2", "InstanceNotFound", "i-2")
	s.cloud.Launch("i-2", "m5.large", netip.MustParsePrefix("10.1.0.0/28"))
	s.waitEvent("i-1", "AddressesUnconfirmed", "does not show it yet")
	s.cloud.SetLag(0)
	s.waitAddress(pod)
	assert.Len(t, s.cloud.Blocks("i-1"), 4, "lag made it ask twice")
	s.waitCapacity("i-2", "9")
	s.waitWarm(manager, 6)

	s.cloud.SetFault(ec2.Assign, ec2.Fault{Code: "InternalError", AfterEffect: true, Times: 2})
	s.configure(ipam, "warm-ip-target=4")
	s.waitMetric(manager, "podfitter_cni_addresses", controlplane.Labels{"state": "cooling"}, 2)
	assert.Len(t, s.cloud.Blocks("i-1"), 5, "a lost answer made it ask twice")

	s.configure(ipam, prefixes)
	s.waitEvent("i-2", "InsufficientCidrBlocks", "no free /28")
	s.waitCapacity("i-2", "0")
	s.waitMetric(manager, "podfitter_ec2_requests_total", controlplane.Labels{"code": "RequestLimitExceeded"}, 2)
}

// This waits out one real cool-down, and so has a cluster of its own.
func TestAddressesSurviveFailoverModeSwitchAndDisabling(t *testing.T) {
	t.Parallel()
	s := newScene(t, controlplane.New(t, controlplane.Options{}))
	const coolDown = "branch-eni-cooldown=30"
	s.configure(ipam, coolDown)
	s.addNode("i-1", "t3.small")
	s.addNode("i-2", "m5.large")
	s.addNode("i-3", "m5.large")
	removed := s.addNode("i-4", "m5.large")
	leader := s.start("--leader-elect")
	s.waitWarm(leader, 12)
	job, second, third, web := s.addPod("job", "i-1"), s.addPod("second", "i-1"), s.addPod("third", "i-1"), s.addPod("web", "i-2")
	addresses := map[*corev1.Pod]netip.Prefix{}
	for _, pod := range []*corev1.Pod{job, second, third, web} {
		addresses[pod] = s.waitAddress(pod)
	}
	orphan := s.addPod("orphan", "i-4")
	orphaned := single(s.waitAddress(orphan))
	s.waitWarm(leader, 9)

	// The leader changes while a deleted Node still has an address in use.
	s.delete(removed)
	s.waitBlocks("i-4", 1)
	assert.Equal(t, []netip.Prefix{orphaned}, s.cloud.Blocks("i-4"))
	departures := &corev1.ConfigMap{Namespace: install.DefaultSystemNamespace, Name: "podfitter-cni-departures"}
	s.Eventually(func(c *assert.CollectT) { assert.NoError(c, s.Refresh(departures)) })

	options := s.options("--leader-elect")
	options.WebhookURL = leader.WebhookURL()
	began := time.Now()
	follower := s.RunManager(t, options)
	assert.Empty(t, s.CallsSince(began).To("pods").Where(func(c controlplane.APICall) bool { return c.Verb != "patch" }), "a follower has no cache to go stale")
	writes, describes := s.ec2Writes(), s.cloud.Calls()["DescribeInstances"]
	require.NoError(t, leader.Stop())
	s.waitMetric(follower, "podfitter_cni_addresses", controlplane.Labels{"state": "cooling"}, 6)
	s.waitMetric(follower, "podfitter_cni_addresses", controlplane.Labels{"state": "used"}, 5)
	assert.LessOrEqual(t, s.cloud.Calls()["DescribeInstances"], describes+2, "one batch for the nodes, and perhaps one for the deleted")
	s.delete(orphan)

	finished := time.Now()
	require.NoError(t, s.Client.Status().Patch(t.Context(), job, controlplane.Merge(`{"status":{"phase":"Succeeded"}}`)))
	next := s.addPod("next", "i-1")
	s.waitEvent("next", "ResourceAllocationFailed", "cooling down")
	assert.Equal(t, addresses[job], s.waitAddress(next))
	assert.GreaterOrEqual(t, time.Since(finished), 30*time.Second)
	s.waitBlocks("i-4", 0)
	s.WaitGone(departures)
	s.waitWarm(follower, 6)
	assert.Equal(t, writes+1, s.ec2Writes(), "only the deleted Node's address is returned")

	s.configure(ipam, prefixes, coolDown)
	s.waitCapacity("i-2", "129")
	fromPrefix := s.waitAddress(s.addPod("later", "i-2"))
	assert.Equal(t, 32, fromPrefix.Bits())
	inUse := []netip.Prefix{single(addresses[web]), netip.PrefixFrom(fromPrefix.Addr(), 28).Masked()}
	assert.Equal(t, inUse, s.cloud.Blocks("i-2"))

	s.delete(configMap())
	s.waitEvent(vpccni.ConfigMapName, "WindowsIPAMDisabled", "Running pods keep theirs")
	s.waitCapacity("i-2", "1") // The pod that requested its address.
	s.waitCapacity("i-3", "")
	assert.Empty(t, s.cloud.Blocks("i-3"))
	assert.Equal(t, inUse, s.cloud.Blocks("i-2"))
	for pod, address := range addresses {
		assert.Equal(t, address.String(), s.annotationOf(pod))
		assert.True(t, slices.Contains(s.cloud.Blocks(pod.Spec.NodeName), single(address)), pod.Name)
	}
}
