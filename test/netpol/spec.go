package netpol

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Cluster is a plain reading of the NetworkPolicy API. It shares no code with podfitter.
type Cluster struct {
	Namespaces map[string]labels.Set
	Pods       []*corev1.Pod
	Policies   []*networkingv1.NetworkPolicy
}

// Flow is the first packet of a connection.
type Flow struct {
	From, To netip.Addr
	Protocol corev1.Protocol
	Port     int32
}

// Allows reports whether both ends allow the flow.
func (c *Cluster) Allows(flow Flow) bool {
	return c.AllowsIn(networkingv1.PolicyTypeEgress, flow) && c.AllowsIn(networkingv1.PolicyTypeIngress, flow)
}

// AllowsIn reports whether the sender's egress, or the receiver's ingress, allows the flow.
func (c *Cluster) AllowsIn(direction networkingv1.PolicyType, flow Flow) bool {
	subject, remote := c.podAt(flow.To), flow.From
	if direction == networkingv1.PolicyTypeEgress {
		subject, remote = c.podAt(flow.From), flow.To
	}
	if subject == nil || subject.Spec.HostNetwork {
		return true
	}
	isolated := false
	for _, policy := range c.Policies {
		if policy.Namespace != subject.Namespace || !matches(&policy.Spec.PodSelector, subject.Labels) || !slices.Contains(policy.Spec.PolicyTypes, direction) {
			continue
		}
		isolated = true
		for _, rule := range policy.Spec.Ingress {
			if direction == networkingv1.PolicyTypeIngress && c.hasPeer(rule.From, policy.Namespace, remote) && c.hasPort(rule.Ports, flow) {
				return true
			}
		}
		for _, rule := range policy.Spec.Egress {
			if direction == networkingv1.PolicyTypeEgress && c.hasPeer(rule.To, policy.Namespace, remote) && c.hasPort(rule.Ports, flow) {
				return true
			}
		}
	}
	return !isolated
}

func (c *Cluster) podAt(address netip.Addr) *corev1.Pod {
	for _, pod := range c.Pods {
		finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if !finished && slices.Contains(pod.Status.PodIPs, corev1.PodIP{IP: address.String()}) {
			return pod
		}
	}
	return nil
}

func (c *Cluster) hasPeer(peers []networkingv1.NetworkPolicyPeer, home string, address netip.Addr) bool {
	within := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(address) }
	pod := c.podAt(address)
	return len(peers) == 0 || slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
		switch {
		case peer.IPBlock != nil:
			return within(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, within)
		case pod == nil, peer.PodSelector != nil && !matches(peer.PodSelector, pod.Labels):
			return false
		case peer.NamespaceSelector == nil:
			return pod.Namespace == home
		default:
			return matches(peer.NamespaceSelector, c.Namespaces[pod.Namespace])
		}
	})
}

func (c *Cluster) hasPort(ports []networkingv1.NetworkPolicyPort, flow Flow) bool {
	receiver := c.podAt(flow.To)
	return len(ports) == 0 || slices.ContainsFunc(ports, func(port networkingv1.NetworkPolicyPort) bool {
		switch {
		case ptr.Deref(port.Protocol, corev1.ProtocolTCP) != flow.Protocol:
			return false
		case port.Port == nil:
			return true
		case port.Port.Type == intstr.Int:
			return port.Port.IntVal <= flow.Port && flow.Port <= ptr.Deref(port.EndPort, port.Port.IntVal)
		default:
			declared := corev1.ContainerPort{Name: port.Port.StrVal, Protocol: flow.Protocol, ContainerPort: flow.Port}
			return receiver != nil && slices.Contains(receiver.Spec.Containers[0].Ports, declared)
		}
	})
}

func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		panic(err)
	}
	return parsed.Matches(set)
}
