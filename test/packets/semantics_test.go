//go:build e2e && linux

package packets

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/netpol"
)

// webFromFriend is the policy of most tests.
var webFromFriend = app("web") + `, ingress: [{from: [{` + app("friend") + `}]}]`

func TestAllowDenyAndRelease(t *testing.T) {
	onBothWirings(t, func(t *testing.T, s *site) {
		web, friend, stranger, remote := s.pod("web"), s.pod("friend"), s.pod("stranger"), s.remotePod("remote")
		expect(t, allowed(stranger, web, 80), allowed(remote, web, 80))

		policy := s.policy("web", app("web")+`, ingress: [{from: [{`+app("friend")+`}], ports: [{port: 80}, {protocol: UDP, port: 53, endPort: 80}]}]`)
		// The friend's own egress allowing everything must not spare it the check at web.
		s.policy("friend", app("friend")+`, policyTypes: [Egress], egress: [{}]`)
		expect(t, allowed(friend, web, 80), allowed(friend, web, 53, udp), denied(friend, web, 53, tcp), denied(friend, web, 81),
			denied(stranger, web, 80), denied(remote, web, 80), allowed(web, stranger, 80), allowed(web, remote, 80))

		s.patch(remote.pod, `{"metadata":{"labels":{"app":"friend"}}}`)
		expect(t, allowed(remote, web, 80), denied(stranger, web, 80))
		s.delete(policy)
		expect(t, allowed(stranger, web, 80), allowed(friend, web, 81))
	})
}

func TestAnIsolatedPodAndItsNode(t *testing.T) {
	onBothWirings(t, func(t *testing.T, s *site) {
		web := s.pod("web")
		expect(t, allowed(web, s.gateway, 80))
		s.policy("nothing", `policyTypes: [Ingress, Egress]`)
		expect(t, allowed(s.node, web, 80), allowed(s.gateway, web, 80), allowed(web, s.node, 80),
			denied(web, s.gateway, 80), denied(web, s.outside, 80), denied(s.outside, web, 80), allowed(s.outside, s.node, 80))
	})
}

func TestLinkLocalAddressesAreNoWayAround(t *testing.T) {
	s := inParallel(t, bridged)
	web, jailed, stranger := s.pod("web"), s.pod("jailed"), s.pod("stranger")
	s.policy("web", webFromFriend)
	s.policy("jailed", app("jailed")+`, policyTypes: [Egress]`)
	linkLocal := func(h *host) netip.Addr { return netip.AddrFrom16([16]byte{0xfe, 0x80, 15: h.addresses[0].As4()[3]}) }
	for _, h := range []*host{web, jailed, stranger} {
		h.listen(t)
		require.NoError(t, h.netns.do(func() error { return netlink.AddrAdd(link("eth0"), &netlink.Addr{IPNet: network(linkLocal(h), 64)}) }))
	}
	tryAll := func(allowed bool) (all []probe) {
		for _, way := range []struct {
			from       *host
			source, to netip.Addr
		}{
			{stranger, stranger.addresses[1], linkLocal(web)}, {stranger, linkLocal(stranger), linkLocal(web)}, {jailed, linkLocal(jailed), stranger.addresses[1]},
		} {
			var zone string // Go remembers the names of interfaces across namespaces.
			require.NoError(t, way.from.netns.do(func() error { zone = strconv.Itoa(link("eth0").Attrs().Index); return nil }))
			from := &host{name: way.from.name, netns: way.from.netns, addresses: pair{1: way.source.WithZone(zone)}}
			all = append(all, probe{from, netip.AddrPortFrom(way.to.WithZone(zone), unservedPort), tcp, allowed})
		}
		return all
	}
	expect(t, tryAll(false), allowed(stranger, jailed, 80), denied(stranger, web, 80))

	s.enforcer.stop()
	_, err := s.enforcer.run("cleanup")
	require.NoError(t, err)
	expect(t, tryAll(true))
}

func TestPortRangesOfAPodAndOfItsBlockOverlap(t *testing.T) {
	s := inParallel(t, routed)
	web, friend, stranger := s.pod("web"), s.pod("friend"), s.pod("stranger")
	s.policy("web", app("web")+`, ingress: [{from: [{`+app("friend")+`}], ports: [{port: 80, endPort: 81}]}, {from: [`+s.blocks(localPods)+`], ports: [{port: 53, endPort: 80}]}]`)
	expect(t, allowed(friend, web, 53, tcp), allowed(friend, web, 81, tcp), allowed(stranger, web, 80, tcp), denied(stranger, web, 81), denied(friend, web, 80, udp))
}

// Random policies replace one another, so the kernel's sets go through every kind of change.
func TestPacketsAgreeWithTheSpecification(t *testing.T) {
	onBothWirings(t, func(t *testing.T, s *site) {
		random := &netpol.Random{
			Rand: rand.New(rand.NewPCG(uint64(len(s.wiring)), 0)), Namespaces: []string{s.namespace},
			Ports: []int32{53, 80, 81}, Protocols: []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP},
		}
		spec := netpol.Cluster{Namespaces: map[string]labels.Set{s.namespace: {corev1.LabelMetadataName: s.namespace}}}
		hosts := []*host{s.outside}
		for i := range 4 {
			h := s.report(s.plug(fmt.Sprint("pod", i), s.nextAddresses(localPods)), random.Labels().String(), random.ContainerPorts()...)
			hosts, spec.Pods, random.Addresses = append(hosts, h), append(spec.Pods, h.pod), append(random.Addresses, h.addresses[:]...)
		}
		spec.Policies = append(spec.Policies, s.policy("a", ""), s.policy("b", ""))

		outcomes := map[bool]int{}
		for round := range 8 {
			policy := spec.Policies[round%2]
			policy.Spec = random.Spec()
			require.NoError(t, cluster.Client.Update(t.Context(), policy))
			var all []probe
			for range 100 {
				from, to, family := netpol.Pick(random, hosts...), netpol.Pick(random, hosts...), random.IntN(2)
				flow := netpol.Flow{From: from.addresses[family], To: to.addresses[family], Protocol: netpol.Pick(random, random.Protocols...), Port: netpol.Pick(random, random.Ports...)}
				if from != to {
					all = append(all, probe{from, netip.AddrPortFrom(flow.To, uint16(flow.Port)), strings.ToLower(string(flow.Protocol)), spec.Allows(flow)})
					outcomes[spec.Allows(flow)]++
				}
			}
			expect(t, all)
		}
		assert.Greater(t, min(outcomes[true], outcomes[false]), 50)
		assert.Zero(t, s.enforcer.metric("table_repairs_total"), "every change was made in place")
	})
}

// EKS lists one address for a pod, puts targets and rules in any slice, and shortens names.
func TestSlicesAsEKSWritesThem(t *testing.T) {
	s := inParallel(t, routed)
	first, second, friend := s.pod("db-0"), s.pod("db-1"), s.remotePod("friend")
	const isolation = `podIsolation: [Ingress, Egress], `
	targets := s.slice("hyphenless", "db", isolation+`egress: [{domainName: "*.example.com"}]`, first)
	rules := s.slice("d-x7k2p", "db", isolation+fmt.Sprintf(`ingress: [{cidr: %s, ports: [{port: 80}]}, {cidr: "%s", ports: [{port: 80}]}]`, friend.addresses[0], friend.addresses[1]))
	expect(t, allowed(friend, first, 80, tcp), denied(friend, first, 80, udp), denied(first, friend, 80), allowed(friend, second, 81))

	printed, err := s.enforcer.run("rules", "--socket", s.enforcer.path("socket"), s.namespace+"/db-0")
	require.NoError(t, err)
	assert.Regexp(t, friend.addresses[1].String()+` +TCP 80`, printed)
	assert.Contains(t, printed, `domainName "*.example.com" is not supported`)
	assert.NotContains(t, printed, "db-1")
	assert.Equal(t, 1.0, s.enforcer.metric("ignored_entries"))
	assert.Positive(t, s.enforcer.metric(fmt.Sprintf(`dropped_packets_total{direction="egress",pod_name="db-0",pod_namespace=%q}`, s.namespace)))
	printed, err = s.enforcer.run("rules", "--socket", s.enforcer.path("socket"), s.namespace+"/friend")
	assert.Error(t, err)
	assert.Contains(t, printed, "the pod is on another node")

	s.delete(rules)
	expect(t, denied(friend, first, 80))
	s.delete(targets)
	expect(t, allowed(friend, first, 81), allowed(first, friend, 80))
}

func TestServiceAddresses(t *testing.T) {
	t.Parallel()
	for _, matched := range []bool{false, true} {
		t.Run(fmt.Sprint("matched=", matched), func(t *testing.T) {
			s := inParallel(t, routed, fmt.Sprint("--match-service-addresses=", matched))
			app, backend := s.pod("app"), s.remotePod("backend")
			named, inRange := s.service(backend, map[uint16]uint16{443: 80, 444: 80}), s.service(backend, map[uint16]uint16{443: 80})
			expect(t, allowed(app, named, 444), allowed(app, inRange, 443))
			s.policy("app", fmt.Sprintf(`policyTypes: [Egress], egress: [{ports: [{port: 443}], to: [{ipBlock: {cidr: %s/32}}, {ipBlock: {cidr: "%s/128"}}, %s]}]`,
				named.addresses[0], named.addresses[1], s.blocks(services)))
			expect(t, probes(matched, app, named, 443, []string{tcp}), denied(app, named, 443, udp), denied(app, named, 444), denied(app, inRange, 443))
		})
	}
}

func TestStrictMode(t *testing.T) {
	onBothWirings(t, func(t *testing.T, s *site) {
		friend := s.remotePod("friend")
		web := s.plug("web", s.nextAddresses(localPods))
		held := slices.Concat(denied(friend, web, 80), denied(web, friend, 80), allowed(web, s.node, 80), allowed(s.gateway, s.gateway, 80))
		require.NoError(t, runAll(held), "before its address is reported")
		assert.Positive(t, s.enforcer.metric(`dropped_packets_total{direction="ingress",pod_name="",pod_namespace=""}`))

		throughout(t, func() {
			s.report(web, "app=web")
			controlplane.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, 1.0, s.enforcer.metric(`isolated_pods{direction="egress"}`)) })
		}, held)
		require.NoError(t, runAll(held), "while no policy selects it")

		policy := s.policy("web", webFromFriend)
		expect(t, allowed(friend, web, 80), denied(s.outside, web, 80), allowed(web, s.outside, 80))
		s.delete(policy)
		expect(t, held)
	}, "--mode=strict")
}

func TestOnlyListedNamespacesAreEnforced(t *testing.T) {
	s := inParallel(t, routed, "--mode=strict")
	web := s.pod("web")
	s.policy("web", webFromFriend)
	expect(t, denied(s.outside, web, 80), allowed(web, s.outside, 80))

	s.enforcer.stop()
	s.enforcer.args = append(s.enforcer.args, "--namespaces=default")
	s.enforcer.start()
	expect(t, allowed(s.outside, web, 80), allowed(web, s.outside, 80))
}
