package enforcer

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/firewall"
	"github.com/podfitter/podfitter/internal/podnet"
)

var protocolNumbers = map[corev1.Protocol]uint8{corev1.ProtocolTCP: 6, corev1.ProtocolUDP: 17, corev1.ProtocolSCTP: 132}

// parent is what sibling slices have in common. A slice's own name says nothing.
type parent struct{ kind, namespace, name, group string }

func (p parent) String() string { return fmt.Sprintf("%s %q", p.kind, p.namespace+"/"+p.name) }

// Slice is a PolicyEndpoint, parsed.
type Slice struct {
	parent  parent
	targets []target
	// isolation is nil if the slice lists no direction.
	isolation []firewall.Direction
	sides     [len(firewall.Directions)]entries
}

// target leaves out the host's address, which lags behind a change of the Node's.
type target struct {
	name    string
	address netip.Addr
}

type entries struct {
	// written counts all entries, also those that allow nothing.
	written int
	peers   []peer
	// ignored says what allows nothing, and why.
	ignored []string
}

type peer struct {
	addresses []firewall.Range
	ports     []firewall.Ports
	// namesHost marks an ipBlock of one address. Those of pods are written without a length.
	namesHost bool
}

// ReadSlice never fails: an entry that it cannot use allows nothing, and the rest stands.
func ReadSlice(object client.Object) *Slice {
	source := object.(*endpoints.PolicyEndpoint)
	spec := &source.Spec
	slice := &Slice{parent: parent{source.ParentKind(), source.Namespace, spec.PolicyRef.Name, source.Labels[endpoints.GroupLabel]}}
	for _, t := range spec.PodSelectorEndpoints {
		// Whoever may write slices in one namespace has no say over the pods of another.
		if t.Namespace == source.Namespace {
			slice.targets = append(slice.targets, target{t.Name, podnet.ParseAddr(t.PodIP)})
		}
	}
	if slices.Contains(spec.PodIsolation, networkingv1.PolicyTypeIngress) {
		slice.isolation = append(slice.isolation, firewall.Ingress)
	}
	if slices.Contains(spec.PodIsolation, networkingv1.PolicyTypeEgress) {
		slice.isolation = append(slice.isolation, firewall.Egress)
	}
	slice.sides[firewall.Ingress], slice.sides[firewall.Egress] = readEntries(spec.Ingress), readEntries(spec.Egress)
	return slice
}

func readEntries(written []endpoints.Peer) entries {
	read := entries{written: len(written), peers: make([]peer, 0, len(written))}
	for _, entry := range written {
		addresses, err := readAddresses(entry)
		if err != nil {
			read.ignored = append(read.ignored, err.Error())
			continue
		}
		p := peer{addresses: addresses}
		p.namesHost = len(addresses) == 1 && addresses[0].First == addresses[0].Last && len(entry.Except) == 0 && strings.Contains(entry.CIDR, "/")
		if len(entry.Ports) == 0 {
			p.ports = []firewall.Ports{{}}
		}
		for _, port := range entry.Ports {
			if ports, err := readPort(port); err != nil {
				read.ignored = append(read.ignored, entry.CIDR+": "+err.Error())
			} else {
				p.ports = append(p.ports, ports)
			}
		}
		read.peers = append(read.peers, p)
	}
	return read
}

func readAddresses(entry endpoints.Peer) ([]firewall.Range, error) {
	if entry.DomainName != "" {
		return nil, fmt.Errorf("domainName %.253q is not supported", entry.DomainName)
	}
	prefixes := make([]netip.Prefix, 1+len(entry.Except))
	for i, text := range append([]string{entry.CIDR}, entry.Except...) {
		var err error
		if prefixes[i], err = podnet.ParsePrefix(text); err != nil {
			return nil, err
		}
	}
	return firewall.Subtract(prefixes[0], prefixes[1:]), nil
}

func readPort(port endpoints.Port) (firewall.Ports, error) {
	protocol, known := protocolNumbers[cmp.Or(port.Protocol, corev1.ProtocolTCP)]
	if !known {
		return firewall.Ports{}, fmt.Errorf("protocol %.16q is not TCP, UDP or SCTP", port.Protocol)
	}
	if port.Port == nil && port.EndPort == nil {
		return firewall.AllPorts(protocol), nil
	}
	first := ptr.Deref(port.Port, 0)
	last := ptr.Deref(port.EndPort, first)
	if first < 1 || last < first || last > math.MaxUint16 {
		return firewall.Ports{}, fmt.Errorf("ports %d to %d are not a range within 1 to 65535", first, last)
	}
	return firewall.Ports{Protocol: protocol, First: uint16(first), Last: uint16(last)}, nil
}

// sliceKey finds slices by their parent, or by a target.
type sliceKey struct {
	parent parent
	target target
}

func (s *Slice) keys() []sliceKey {
	keys := append(make([]sliceKey, 0, 1+len(s.targets)), sliceKey{parent: s.parent})
	for _, t := range s.targets {
		keys = append(keys, sliceKey{target: t})
	}
	return keys
}
