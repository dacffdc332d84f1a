package netpol

import (
	"math/rand/v2"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Random draws from so few labels, ports and addresses that they often meet.
type Random struct {
	*rand.Rand
	Namespaces []string
	// Addresses are what ipBlocks are drawn around.
	Addresses []netip.Addr
	// Ports are in ascending order.
	Ports     []int32
	Protocols []corev1.Protocol
}

// Pick returns one of the choices.
func Pick[T any](r *Random, choices ...T) T { return choices[r.IntN(len(choices))] }

func upTo[T any](r *Random, most int, draw func() T) []T {
	var drawn []T
	for range r.IntN(most + 1) {
		drawn = append(drawn, draw())
	}
	return drawn
}

// Labels suit a pod or a namespace.
func (r *Random) Labels() labels.Set {
	set := labels.Set{}
	for _, key := range []string{"app", "tier"} {
		if r.IntN(4) > 0 {
			set[key] = Pick(r, "a", "b")
		}
	}
	return set
}

// ContainerPorts give the same names different numbers on different pods.
func (r *Random) ContainerPorts() []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	for _, name := range []string{"http", "dns"} {
		if r.IntN(4) > 0 {
			ports = append(ports, corev1.ContainerPort{Name: name, Protocol: Pick(r, r.Protocols...), ContainerPort: Pick(r, r.Ports...)})
		}
	}
	return ports
}

// Spec may have rules for a direction that it does not list.
func (r *Random) Spec() networkingv1.NetworkPolicySpec {
	const ingress, egress = networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress
	return networkingv1.NetworkPolicySpec{
		PodSelector: *r.selector(),
		PolicyTypes: Pick(r, []networkingv1.PolicyType{ingress}, []networkingv1.PolicyType{egress}, []networkingv1.PolicyType{ingress, egress}),
		Ingress: upTo(r, 3, func() networkingv1.NetworkPolicyIngressRule {
			return networkingv1.NetworkPolicyIngressRule{From: upTo(r, 3, r.peer), Ports: upTo(r, 2, r.port)}
		}),
		Egress: upTo(r, 3, func() networkingv1.NetworkPolicyEgressRule {
			return networkingv1.NetworkPolicyEgressRule{To: upTo(r, 3, r.peer), Ports: upTo(r, 2, r.port)}
		}),
	}
}

func (r *Random) selector() *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchExpressions: upTo(r, 1, func() metav1.LabelSelectorRequirement {
		requirement := metav1.LabelSelectorRequirement{
			Key:      Pick(r, "app", "tier"),
			Operator: Pick(r, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist),
		}
		if requirement.Operator == metav1.LabelSelectorOpIn || requirement.Operator == metav1.LabelSelectorOpNotIn {
			requirement.Values = Pick(r, []string{"a"}, []string{"b"}, []string{"a", "b"})
		}
		return requirement
	})}
	if r.IntN(3) == 0 {
		selector.MatchLabels = map[string]string{"app": Pick(r, "a", "b")}
	}
	return selector
}

func (r *Random) peer() networkingv1.NetworkPolicyPeer {
	switch r.IntN(6) {
	case 0:
		return networkingv1.NetworkPolicyPeer{PodSelector: r.selector()}
	case 1:
		return networkingv1.NetworkPolicyPeer{NamespaceSelector: r.selector()}
	case 2:
		return networkingv1.NetworkPolicyPeer{NamespaceSelector: r.selector(), PodSelector: r.selector()}
	case 3:
		return networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: Pick(r, r.Namespaces...)}}}
	}
	around := Pick(r, r.Addresses...)
	prefix := netip.PrefixFrom(around, around.BitLen()-Pick(r, 0, 1, 2, 3, 16, around.BitLen())).Masked()
	block := &networkingv1.IPBlock{CIDR: prefix.String()}
	for range r.IntN(6) {
		inside := Pick(r, r.Addresses...)
		if hole := netip.PrefixFrom(inside, inside.BitLen()-r.IntN(3)).Masked(); prefix.Contains(inside) && hole.Bits() > prefix.Bits() {
			block.Except = append(block.Except, hole.String())
		}
	}
	return networkingv1.NetworkPolicyPeer{IPBlock: block}
}

func (r *Random) port() networkingv1.NetworkPolicyPort {
	port := networkingv1.NetworkPolicyPort{Protocol: new(Pick(r, r.Protocols...))}
	first := r.IntN(len(r.Ports))
	switch r.IntN(6) {
	case 0:
	case 1, 2:
		port.Port = new(intstr.FromString(Pick(r, "http", "dns")))
	case 3:
		port.Port, port.EndPort = new(intstr.FromInt32(r.Ports[first])), new(Pick(r, r.Ports[first:]...))
	default:
		port.Port = new(intstr.FromInt32(r.Ports[first]))
	}
	return port
}
