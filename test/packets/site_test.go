//go:build e2e && linux

package packets

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/test/netpol"
)

type wiring string

const routed, bridged wiring = "routed", "bridged"

// A site's subnets are 10.SITE.SUBNET.0/24 and fd00:SITE::SUBNET00/120.
const (
	localPods = iota
	remotePods
	uplink
	services

	subnetBits = 8
)

var sites atomic.Int32

// site is a node with its enforcer, a namespace, and the rest of the world behind the node's uplink.
type site struct {
	tb        testing.TB
	number    byte
	wiring    wiring
	namespace string
	// node has the Node's addresses, and gateway the node's addresses among its pods.
	node, gateway, outside *host
	enforcer               *enforcer
	// hosts counts the addresses given out.
	hosts byte
}

// inParallel is for tests that leave the control plane and the resolver alone.
func inParallel(t *testing.T, w wiring, enforcerArgs ...string) *site {
	t.Helper()
	t.Parallel()
	return newSite(t, w, enforcerArgs...)
}

func onBothWirings(t *testing.T, test func(*testing.T, *site), enforcerArgs ...string) {
	t.Parallel()
	for _, w := range []wiring{routed, bridged} {
		t.Run(string(w), func(t *testing.T) { test(t, inParallel(t, w, enforcerArgs...)) })
	}
}

func newSite(tb testing.TB, w wiring, enforcerArgs ...string) *site {
	tb.Helper()
	needCluster(tb)
	s := &site{tb: tb, number: byte(sites.Add(1)), wiring: w, namespace: cluster.Namespace(tb), hosts: 1}
	s.node = &host{name: s.namespace, netns: newNetns(tb), addresses: s.addresses(uplink, 1)}
	s.gateway = &host{name: "gateway", netns: s.node.netns, addresses: s.addresses(localPods, 1)}
	s.outside = &host{name: "outside", netns: newNetns(tb), addresses: s.addresses(uplink, 2)}
	s.onNode(func() error {
		err := errors.Join(sysctl("ipv4/ip_forward", "1"), sysctl("ipv6/conf/all/forwarding", "1"), connect("uplink", s.outside.netns),
			addAddresses("uplink", s.node.addresses, subnetBits), routeByDefault("uplink", s.outside.addresses))
		if w == routed {
			return errors.Join(err, addAddresses("lo", s.gateway.addresses, 0))
		}
		bridge := &netlink.Bridge{LinkAttrs: netlink.NewLinkAttrs()}
		// Left to itself, a bridge changes its address as ports come and go.
		bridge.Name, bridge.HardwareAddr = "pods", []byte{2, 0, 0, 0, 0, 1}
		return errors.Join(err, netlink.LinkAdd(bridge), setUp("pods"), addAddresses("pods", s.gateway.addresses, subnetBits),
			sysctl("bridge/bridge-nf-call-iptables", "1"), sysctl("bridge/bridge-nf-call-ip6tables", "1"))
	})
	require.NoError(tb, s.outside.netns.do(func() error {
		return errors.Join(addAddresses("eth0", s.outside.addresses, subnetBits), routeByDefault("eth0", s.node.addresses))
	}))
	for _, h := range []*host{s.node, s.gateway, s.outside} {
		h.serve(tb)
	}

	node := &corev1.Node{Name: s.node.name, Labels: map[string]string{corev1.LabelOSStable: "linux"}}
	for i, address := range s.node.addresses {
		node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address.String()})
		node.Spec.PodCIDRs = append(node.Spec.PodCIDRs, s.subnet(localPods)[i].String())
	}
	s.create(node)
	s.enforcer = newEnforcer(s, enforcerArgs)
	s.enforcer.start()
	s.enforcer.awaitReady()
	return s
}

func (s *site) addresses(subnet, n byte) pair {
	return pair{netip.AddrFrom4([4]byte{10, s.number, subnet, n}), netip.AddrFrom16([16]byte{0: 0xfd, 3: s.number, 14: subnet, 15: n})}
}

func (s *site) subnet(subnet byte) (prefixes [2]netip.Prefix) {
	for i, address := range s.addresses(subnet, 0) {
		prefixes[i] = netip.PrefixFrom(address, address.BitLen()-subnetBits)
	}
	return prefixes
}

func (s *site) nextAddresses(subnet byte) pair {
	s.hosts++
	return s.addresses(subnet, s.hosts)
}

func (s *site) onNode(action func() error) {
	s.tb.Helper()
	require.NoError(s.tb, s.node.netns.do(action))
}

func (h *host) veth() string { return fmt.Sprint("pod", h.addresses[0].As4()[3]) }

// plug does what a network plugin does. The API server does not learn of it.
func (s *site) plug(name string, addresses pair) *host {
	s.tb.Helper()
	h := &host{name: name, netns: newNetns(s.tb), addresses: addresses}
	s.onNode(func() error {
		if err := connect(h.veth(), h.netns); err != nil {
			return err
		}
		if s.wiring == bridged {
			return errors.Join(netlink.LinkSetMaster(link(h.veth()), link("pods")), forgetNeighbours())
		}
		return errors.Join(addAddresses(h.veth(), s.gateway.addresses, 0), routeOnLink(h.veth(), addresses))
	})
	require.NoError(s.tb, h.netns.do(func() error {
		if s.wiring == bridged {
			return errors.Join(addAddresses("eth0", addresses, subnetBits), routeByDefault("eth0", s.gateway.addresses))
		}
		return errors.Join(addAddresses("eth0", addresses, 0), routeOnLink("eth0", s.gateway.addresses), routeByDefault("eth0", s.gateway.addresses))
	}))
	h.serve(s.tb)
	expect(s.tb, allowed(s.node, h, 80, udp))
	return h
}

func (s *site) unplug(h *host) {
	s.tb.Helper()
	s.onNode(func() error { return netlink.LinkDel(link(h.veth())) })
}

func (s *site) podOf(h *host, labels string, ports ...corev1.ContainerPort) *corev1.Pod {
	pod := netpol.Pod(s.namespace, h.name, labels, s.outside.addresses[0].String(), h.addresses[0].String(), h.addresses[1].String())
	if h.netns != s.outside.netns {
		pod.Spec.NodeName, pod.Status.HostIP = s.node.name, s.node.addresses[0].String()
	}
	pod.Spec.Containers[0].Ports = ports
	return pod
}

// report makes the host a pod.
func (s *site) report(h *host, labels string, ports ...corev1.ContainerPort) *host {
	s.tb.Helper()
	h.pod = s.podOf(h, labels, ports...)
	require.NoError(s.tb, netpol.Start(s.tb.Context(), cluster.Client, h.pod))
	return h
}

// pod starts a pod on the node, labelled app=NAME.
func (s *site) pod(name string, ports ...corev1.ContainerPort) *host {
	s.tb.Helper()
	return s.report(s.plug(name, s.nextAddresses(localPods)), "app="+name, ports...)
}

// remotePod starts one on another node, where nothing is enforced.
func (s *site) remotePod(name string, ports ...corev1.ContainerPort) *host {
	s.tb.Helper()
	h := &host{name: name, netns: s.outside.netns, addresses: s.nextAddresses(remotePods)}
	require.NoError(s.tb, h.netns.do(func() error { return addAddresses("eth0", h.addresses, 0) }))
	h.serve(s.tb)
	return s.report(h, "app="+name, ports...)
}

// absentPod is a remote pod that only the API server knows.
func (s *site) absentPod(n int, labels string) *corev1.Pod {
	s.tb.Helper()
	pod := netpol.Pod(s.namespace, fmt.Sprint("absent-", n), labels, "192.0.2.1",
		fmt.Sprintf("10.%d.%d.%d", s.number, 100+n/256, n%256), fmt.Sprintf("fd00:%x::1:%x", s.number, n))
	require.NoError(s.tb, netpol.Start(s.tb.Context(), cluster.Client, pod))
	return pod
}

func (s *site) policy(name, spec string) *networkingv1.NetworkPolicy {
	s.tb.Helper()
	policy := netpol.Policy(s.namespace, name, spec)
	s.create(policy)
	return policy
}

func (s *site) edit(policy *networkingv1.NetworkPolicy, spec string) {
	s.tb.Helper()
	policy.Spec = netpol.Policy("", "", spec).Spec
	require.NoError(s.tb, cluster.Client.Update(s.tb.Context(), policy))
}

// slice writes a PolicyEndpoint that the resolver leaves alone, since no NetworkPolicy owns it.
func (s *site) slice(name, parent, spec string, targets ...*host) *endpoints.PolicyEndpoint {
	s.tb.Helper()
	slice := &endpoints.PolicyEndpoint{Namespace: s.namespace, Name: name}
	netpol.MustDecode(spec, &slice.Spec)
	slice.Spec.PolicyRef = endpoints.PolicyRef{Namespace: s.namespace, Name: parent}
	for _, h := range targets {
		slice.Spec.PodSelectorEndpoints = append(slice.Spec.PodSelectorEndpoints,
			endpoints.Target{Namespace: s.namespace, Name: h.name, PodIP: h.pod.Status.PodIP, HostIP: h.pod.Status.HostIP})
	}
	s.create(slice)
	return slice
}

func (s *site) create(object client.Object) {
	s.tb.Helper()
	require.NoError(s.tb, cluster.Client.Create(s.tb.Context(), object))
}

func (s *site) patch(object client.Object, patch string) {
	s.tb.Helper()
	require.NoError(s.tb, cluster.Client.Patch(s.tb.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (s *site) delete(object client.Object) {
	s.tb.Helper()
	require.NoError(s.tb, cluster.Client.Delete(s.tb.Context(), object, client.GracePeriodSeconds(0)))
}

// app is a selector for pods labelled app=NAME, as the field of a spec or a peer.
func app(name string) string { return "podSelector: {matchLabels: {app: " + name + "}}" }

// blocks is two ipBlock peers for a subnet, without the hosts given.
func (s *site) blocks(subnet byte, except ...*host) (peers string) {
	for i, prefix := range s.subnet(subnet) {
		var holes []string
		for _, h := range except {
			holes = append(holes, fmt.Sprintf(`"%s/%d"`, h.addresses[i], h.addresses[i].BitLen()))
		}
		peers += fmt.Sprintf(`{ipBlock: {cidr: "%s", except: [%s]}}, `, prefix, strings.Join(holes, ", "))
	}
	return peers
}
