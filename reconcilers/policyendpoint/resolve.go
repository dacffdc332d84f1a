package policyendpoint

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/utils/ptr"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/podnet"
)

// resolve returns all that a policy's slices must hold, by the value of their group label.
// There is always a group, and only port names in ingress rules make more than one.
func (w *world) resolve(p *policy) map[string]*endpoints.PolicyEndpointSpec {
	egress := w.resolveEgress(p.egress)
	newGroup := func(target *podnet.Pod) *endpoints.PolicyEndpointSpec {
		spec := p.header
		spec.Ingress, spec.Egress = w.resolveIngress(p.ingress, target), egress
		return &spec
	}

	groups := map[string]*endpoints.PolicyEndpointSpec{}
	for _, pod := range w.selected(p.targets) {
		if pod.HostNetwork {
			continue
		}
		name := p.groupOf(pod)
		if groups[name] == nil {
			groups[name] = newGroup(pod)
		}
		for _, address := range w.addressesOf(pod) {
			groups[name].PodSelectorEndpoints = append(groups[name].PodSelectorEndpoints,
				endpoints.Target{Namespace: pod.Namespace, Name: pod.Name, PodIP: address.String(), HostIP: pod.HostIP})
		}
	}
	if len(groups) == 0 {
		groups[p.groupOf(&podnet.Pod{})] = newGroup(&podnet.Pod{})
	}
	return groups
}

// groupOf is the same for targets on which every port name has the same number. It also changes
// with the isolated directions, since siblings that disagreed on those would deny too much.
func (p *policy) groupOf(target *podnet.Pod) string {
	identity := fmt.Append(nil, p.header.PodIsolation)
	for _, r := range p.ingress {
		for _, port := range r.named {
			identity = fmt.Appendf(identity, ",%d", target.Port(port.name, port.protocol))
		}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(identity))
}

func (w *world) resolveIngress(rules []rule, target *podnet.Pod) []endpoints.Peer {
	allowed := peerSet{}
	for _, r := range rules {
		if ports, ok := r.portsOn(target); ok {
			for _, b := range r.blocks {
				allowed.addBlock(b, ports)
			}
			for _, peers := range r.peers {
				for _, pod := range w.selected(peers) {
					allowed.addAddresses(w.addressesOf(pod), ports)
				}
			}
		}
	}
	return allowed.list()
}

func (w *world) resolveEgress(rules []rule) []endpoints.Peer {
	allowed := peerSet{}
	for _, r := range rules {
		for _, peers := range r.peers {
			for _, pod := range w.selected(peers) {
				if ports, ok := r.portsOn(pod); ok {
					allowed.addAddresses(w.addressesOf(pod), ports)
				}
			}
		}
		for _, b := range r.blocks {
			if ports, ok := r.portsOn(&podnet.Pod{}); ok {
				allowed.addBlock(b, ports)
			}
			// Within a block, a name has a number only on the pods that declare it.
			for _, port := range r.named {
				for _, pod := range w.selected(declaring(port.name)) {
					if ports, ok := r.portsOn(pod); ok {
						inBlock := slices.DeleteFunc(slices.Clone(w.addressesOf(pod)), func(address netip.Addr) bool { return !b.contains(address) })
						allowed.addAddresses(inBlock, ports)
					}
				}
			}
		}
	}
	return allowed.list()
}

// portsOn returns the rule's ports on a destination, and whether it allows anything there.
// No ports means all of them, so names that do not resolve must not leave just an empty list.
func (r *rule) portsOn(destination *podnet.Pod) (ports []endpoints.Port, ok bool) {
	ports = slices.Clip(r.numbered)
	for _, port := range r.named {
		if number := destination.Port(port.name, port.protocol); number != 0 {
			ports = append(ports, endpoints.Port{Protocol: port.protocol, Port: &number})
		}
	}
	return ports, len(ports) > 0 || len(r.named) == 0
}

// peerSet merges the ports of entries that have the same addresses.
type peerSet map[string]endpoints.Peer

func (s peerSet) addBlock(b block, ports []endpoints.Port) {
	peer := endpoints.Peer{CIDR: b.prefix.String()}
	for _, hole := range b.except {
		peer.Except = append(peer.Except, hole.String())
	}
	s.add(peer, ports)
}

func (s peerSet) addAddresses(addresses []netip.Addr, ports []endpoints.Port) {
	for _, address := range addresses {
		s.add(endpoints.Peer{CIDR: address.String()}, ports)
	}
}

func (s peerSet) add(peer endpoints.Peer, ports []endpoints.Port) {
	key := peerKey(peer)
	earlier, found := s[key]
	if allPorts := len(ports) == 0 || found && len(earlier.Ports) == 0; !allPorts {
		peer.Ports = slices.Concat(earlier.Ports, ports)
		slices.SortFunc(peer.Ports, comparePorts)
		peer.Ports = slices.CompactFunc(peer.Ports, func(a, b endpoints.Port) bool { return comparePorts(a, b) == 0 })
	}
	s[key] = peer
}

func (s peerSet) list() []endpoints.Peer {
	peers := make([]endpoints.Peer, 0, len(s))
	for _, peer := range s {
		peers = append(peers, peer)
	}
	return peers
}

func comparePorts(a, b endpoints.Port) int {
	return cmp.Or(cmp.Compare(a.Protocol, b.Protocol),
		cmp.Compare(ptr.Deref(a.Port, 0), ptr.Deref(b.Port, 0)), cmp.Compare(ptr.Deref(a.EndPort, 0), ptr.Deref(b.EndPort, 0)))
}
