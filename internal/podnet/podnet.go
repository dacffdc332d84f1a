// Package podnet describes pods and addresses as network policy sees them.
package podnet

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pod is a pod that has an address.
type Pod struct {
	Namespace, Name string
	UID             types.UID
	Labels          labels.Set
	Addresses       []netip.Addr
	HostIP          string
	HostNetwork     bool
	Ports           []NamedPort

	// since is when the pod got its addresses.
	since       int64
	terminating bool
}

// NamedPort is a container port that a policy can refer to by name.
type NamedPort struct {
	Name     string
	Protocol corev1.Protocol
	Number   int32
}

// ReadPod returns nil for a pod that has no address yet, or has finished and given it back.
func ReadPod(object client.Object) *Pod {
	pod := object.(*corev1.Pod)
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	row := &Pod{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Labels: pod.Labels,
		HostIP: pod.Status.HostIP, HostNetwork: pod.Spec.HostNetwork,
		since: sandboxTime(pod), terminating: pod.DeletionTimestamp != nil,
	}
	for _, ip := range pod.Status.PodIPs {
		if address := ParseAddr(ip.IP); address.IsValid() {
			row.Addresses = append(row.Addresses, address)
		}
	}
	if len(row.Addresses) == 0 {
		return nil
	}
	for i := range pod.Spec.Containers {
		row.addPorts(&pod.Spec.Containers[i])
	}
	for i := range pod.Spec.InitContainers {
		if container := &pod.Spec.InitContainers[i]; ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			row.addPorts(container)
		}
	}
	return row
}

// sandboxTime is zero for a pod that has lost its sandbox. A pod can get a new one at any age, as after a reboot.
func sandboxTime(pod *corev1.Pod) int64 {
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type != corev1.PodReadyToStartContainers:
		case condition.Status == corev1.ConditionTrue:
			return condition.LastTransitionTime.Unix()
		default:
			return 0
		}
	}
	return pod.CreationTimestamp.Unix()
}

func (p *Pod) addPorts(container *corev1.Container) {
	for _, port := range container.Ports {
		if port.Name != "" {
			p.Ports = append(p.Ports, NamedPort{port.Name, cmp.Or(port.Protocol, corev1.ProtocolTCP), port.ContainerPort})
		}
	}
}

// Port returns the number of the first port with that name and protocol, or 0.
func (p *Pod) Port(name string, protocol corev1.Protocol) int32 {
	for _, port := range p.Ports {
		if port.Name == name && port.Protocol == protocol {
			return port.Number
		}
	}
	return 0
}

// Owner picks, of one or more pods that report the same address, the one that has it.
// A pod's object can outlive its sandbox, by a moment or, on a lost node, for good.
func Owner(claimants []*Pod) *Pod {
	return slices.MaxFunc(claimants, func(a, b *Pod) int {
		switch {
		case a.terminating == b.terminating:
			return cmp.Or(cmp.Compare(a.since, b.since), cmp.Compare(a.UID, b.UID))
		case a.terminating:
			return -1
		default:
			return 1
		}
	})
}

// ParseAddr reads an address as Kubernetes does, leading zeros included. The result is invalid if the text is.
func ParseAddr(text string) netip.Addr {
	address, _ := netip.AddrFromSlice(netutils.ParseIPSloppy(text))
	return address.Unmap()
}

// ParsePrefix reads a prefix, whose host bits it clears, or a single address.
func ParsePrefix(text string) (netip.Prefix, error) {
	if !strings.Contains(text, "/") {
		if address := ParseAddr(text); address.IsValid() {
			return netip.PrefixFrom(address, address.BitLen()), nil
		}
	} else if _, network, err := netutils.ParseCIDRSloppy(text); err == nil {
		return netip.ParsePrefix(network.String())
	}
	return netip.Prefix{}, fmt.Errorf("%.64q is neither an address nor a prefix", text)
}
