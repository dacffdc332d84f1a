//go:build e2e && linux

package packets

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/test/controlplane"
)

// Each test here is a fault that users of another implementation have reported.

func TestAnEditedSelectorReleasesItsFormerTargets(t *testing.T) {
	s := inParallel(t, routed)
	former, next := s.pod("former"), s.pod("next")
	policy := s.policy("closed", app("former"))
	expect(t, denied(s.outside, former, 80), allowed(s.outside, next, 80))
	s.edit(policy, app("next"))
	expect(t, allowed(s.outside, former, 80), denied(s.outside, next, 80))
}

func TestDeletingAnIngressPolicyLeavesEgressAsItWas(t *testing.T) {
	s := inParallel(t, routed)
	limited, free := s.pod("limited"), s.pod("free")
	ingress := s.policy("ingress", `policyTypes: [Ingress]`)
	s.policy("egress", app("limited")+`, policyTypes: [Egress], egress: [{ports: [{protocol: UDP, port: 53}]}]`)
	expect(t, denied(s.outside, limited, 80), denied(limited, s.outside, 80), allowed(limited, s.outside, 53, udp))
	throughout(t, func() {
		s.delete(ingress)
		expect(t, allowed(s.outside, limited, 80), allowed(s.outside, free, 80))
	}, allowed(limited, s.outside, 53, udp), allowed(free, s.outside, 80, udp), denied(limited, s.outside, 80))
}

func TestARecreatedPodInheritsNoRulesByItsName(t *testing.T) {
	s := inParallel(t, routed)
	job := s.pod("job")
	s.policy("job", app("job")+`, policyTypes: [Egress]`)
	expect(t, denied(job, s.outside, 80))
	s.delete(job.pod)
	s.report(job, "app=other")
	twin := s.report(s.plug("job-2", s.nextAddresses(localPods)), "app=job")
	expect(t, allowed(job, s.outside, 80), denied(twin, s.outside, 80))
}

func TestDepartedPodsLeaveNothingInTheKernel(t *testing.T) {
	s := inParallel(t, routed)
	web := s.pod("web")
	s.policy("web", webFromFriend)
	expect(t, denied(s.outside, web, 80))
	before := s.inventory()

	pods := []*corev1.Pod{s.report(s.plug("second", s.nextAddresses(localPods)), "app=web").pod}
	for n := range 20 {
		pods = append(pods, s.absentPod(n, "app=friend"))
	}
	grown := inventory{chains: before.chains + 1, sets: before.sets + 2, elements: before.elements + 2*20 + 4, counters: before.counters + 1}
	controlplane.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, grown, s.inventory()) })
	for _, pod := range pods {
		s.delete(pod)
	}
	controlplane.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, before, s.inventory()) })
	assert.NotContains(t, s.enforcer.get(metricsURL), `pod_name="second"`)
}

func TestConnectionsFromBeforeThePolicyGetTheirReplies(t *testing.T) {
	onBothWirings(t, func(t *testing.T, s *site) {
		starting := s.plug("starting", s.nextAddresses(localPods))
		stillOpen := hold(t, starting, s.outside)
		s.policy("nothing", `policyTypes: [Ingress, Egress]`)
		s.report(starting, "")
		expect(t, denied(starting, s.outside, 80), denied(s.outside, starting, 80))
		stillOpen()
	})
}

func TestChangesToSeveralSlicesInterruptNothing(t *testing.T) {
	s := inParallel(t, routed)
	web, friend := s.pod("web"), s.remotePod("friend")
	// With two addresses each, these fill more than one slice.
	for n := range 110 {
		s.absentPod(n, "app=friend")
	}
	spec := func(lastPort int) string {
		return fmt.Sprintf(`%s, ingress: [{from: [{%s}], ports: [{protocol: UDP, port: 53, endPort: %d}]}]`, app("web"), app("friend"), lastPort)
	}
	policy := s.policy("web", spec(80))
	expect(t, allowed(friend, web, 80, udp), denied(friend, web, 81))
	var slices endpoints.PolicyEndpointList
	require.NoError(t, cluster.Client.List(t.Context(), &slices, client.InNamespace(s.namespace)))
	require.Len(t, slices.Items, 2)

	throughout(t, func() {
		for range 2 {
			s.edit(policy, spec(81))
			expect(t, allowed(friend, web, 81, udp))
			s.edit(policy, spec(80))
			expect(t, denied(friend, web, 81, udp))
		}
	}, allowed(friend, web, 80, udp), allowed(s.node, web, 80, udp), denied(s.outside, web, 80))
}

func TestOneRulesExceptionDoesNotBlockAnotherRule(t *testing.T) {
	s := inParallel(t, routed)
	user, dns, other := s.pod("user"), s.remotePod("dns"), s.remotePod("other")
	s.policy("user", app("user")+`, policyTypes: [Egress], egress: [{to: [`+s.blocks(remotePods, dns)+`]},
		{to: [`+s.blocks(remotePods)+`], ports: [{protocol: UDP, port: 53}]}]`)
	expect(t, allowed(user, dns, 53, udp), denied(user, dns, 53, tcp), denied(user, dns, 80), allowed(user, other, 80))
}

func TestAllPortsWinOverOnePortOfTheSameBlock(t *testing.T) {
	s := inParallel(t, routed)
	user, remote := s.pod("user"), s.remotePod("remote")
	to := `to: [` + s.blocks(remotePods) + `]`
	s.policy("user", app("user")+`, policyTypes: [Egress], egress: [{`+to+`, ports: [{port: 53}]}, {`+to+`}, {`+to+`, ports: [{port: 81}]}]`)
	expect(t, allowed(user, remote, 53), allowed(user, remote, 80), denied(user, s.outside, 80))
}

func TestAPortNameMeansItsNumberOnEachDestination(t *testing.T) {
	s := inParallel(t, routed)
	http := func(number int32) corev1.ContainerPort {
		return corev1.ContainerPort{Name: "http", ContainerPort: number}
	}
	on80, on81, nameless, source := s.pod("a", http(80)), s.pod("b", http(81)), s.pod("c"), s.remotePod("source", http(53))
	s.policy("http", `policyTypes: [Ingress, Egress], ingress: [{from: [{`+app("source")+`}], ports: [{port: http}]}], egress: [{ports: [{port: http}]}]`)
	expect(t, allowed(source, on80, 80, tcp), denied(source, on80, 81), denied(source, on80, 53), denied(source, on80, 80, udp),
		allowed(source, on81, 81, tcp), denied(source, on81, 80), denied(source, nameless, 80),
		allowed(on80, source, 53, tcp), denied(on80, source, 80), denied(on80, s.outside, 53))
}

func TestEachPortOfAServiceIsJudgedOnItsOwn(t *testing.T) {
	onBothWirings(t, func(t *testing.T, s *site) {
		user, backend := s.pod("user"), s.pod("backend")
		service := s.service(backend, map[uint16]uint16{8080: 80, 8081: 81})
		expect(t, allowed(user, service, 8081))
		s.policy("user", app("user")+`, policyTypes: [Egress], egress: [{to: [{`+app("backend")+`}], ports: [{port: 80}]}]`)
		expect(t, allowed(user, service, 8080, tcp), denied(user, service, 8081))
	})
}

// This runs before the parallel tests, which then have AWS's CRD if $UPSTREAM_DATA does.
func TestSlicesComeBackAfterTheirCRDDoes(t *testing.T) {
	s := newSite(t, routed)
	web, friend := s.pod("web"), s.pod("friend")
	s.policy("web", webFromFriend)
	expect(t, denied(s.outside, web, 80))

	dir := "../../config/crd"
	if upstream := os.Getenv("UPSTREAM_DATA"); upstream != "" {
		dir = filepath.Join(upstream, "crds")
	}
	crd, err := controlplane.ReadManifest(filepath.Join(dir, "networking.k8s.aws_policyendpoints.yaml"))
	require.NoError(t, err)
	s.delete(crd[0].DeepCopy())
	controlplane.Eventually(t, func(collect *assert.CollectT) {
		assert.True(collect, apierrors.IsNotFound(cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(crd[0]), crd[0].DeepCopy())))
	})
	s.create(crd[0])
	// Rules that merely stayed would not admit a new friend.
	expect(t, denied(s.outside, web, 80), allowed(friend, web, 80), allowed(s.report(s.plug("late", s.nextAddresses(localPods)), "app=friend"), web, 80))
}

func TestIsolatedPodsStillDiscoverTheirNeighbours(t *testing.T) {
	onBothWirings(t, func(t *testing.T, s *site) {
		web, friend := s.pod("web"), s.pod("friend")
		s.policy("http", `policyTypes: [Ingress, Egress], ingress: [{ports: [{port: 80}]}], egress: [{ports: [{port: 80}]}]`)
		expect(t, denied(friend, web, 81))
		for _, h := range []*host{web, friend, s.node} {
			require.NoError(t, h.netns.do(forgetNeighbours))
		}
		expect(t, allowed(friend, web, 80, tcp), allowed(s.outside, web, 80, tcp), allowed(web, s.outside, 80, tcp))
	})
}
