package policyendpoint

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/podnet"
)

// policy is a NetworkPolicy with its selectors and prefixes parsed.
type policy struct {
	key types.NamespacedName
	uid types.UID
	// header is what every slice repeats.
	header          endpoints.PolicyEndpointSpec
	targets         *selection
	ingress, egress []rule
	// selections lists every set of pods that the result depends on.
	selections []*selection
	// problems are the parts that could not be read, and so match nothing.
	problems []error
}

type rule struct {
	blocks []block
	peers  []*selection
	// With neither numbered nor named ports, a rule allows all.
	numbered []endpoints.Port
	named    []namedPort
}

type namedPort struct {
	name     string
	protocol corev1.Protocol
}

type block struct {
	prefix netip.Prefix
	except []netip.Prefix
}

func (b block) contains(address netip.Addr) bool {
	return b.prefix.Contains(address) && !slices.ContainsFunc(b.except, func(hole netip.Prefix) bool { return hole.Contains(address) })
}

var anywhere = []block{{prefix: netip.MustParsePrefix("0.0.0.0/0")}, {prefix: netip.MustParsePrefix("::/0")}}

// readPolicy takes a policy that is being deleted for gone: foreground deletion waits for its slices to go.
func readPolicy(object client.Object) *policy {
	source := object.(*networkingv1.NetworkPolicy)
	if source.DeletionTimestamp != nil {
		return nil
	}
	spec := &source.Spec
	p := &policy{key: client.ObjectKeyFromObject(source), uid: source.UID, header: endpoints.PolicyEndpointSpec{
		PolicyRef:    endpoints.PolicyRef{Namespace: source.Namespace, Name: source.Name},
		PodSelector:  spec.PodSelector.DeepCopy(),
		PodIsolation: spec.PolicyTypes,
	}}
	p.targets = p.selectPods(nil, &spec.PodSelector)
	if slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
		for _, ingress := range spec.Ingress {
			p.ingress = append(p.ingress, p.readRule(ingress.From, ingress.Ports))
		}
	}
	if slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
		for _, egress := range spec.Egress {
			r := p.readRule(egress.To, egress.Ports)
			p.egress = append(p.egress, r)
			if len(r.blocks) > 0 {
				for _, port := range r.named {
					p.selections = append(p.selections, declaring(port.name))
				}
			}
		}
	}
	return p
}

// declaring selects the pods, in any namespace, that have a port of that name.
func declaring(portName string) *selection {
	return &selection{namespaces: labels.Everything(), portName: portName}
}

func (p *policy) readRule(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) rule {
	var r rule
	if len(peers) == 0 {
		r.blocks = anywhere
	}
	for _, peer := range peers {
		switch {
		case peer.IPBlock != nil:
			if b, err := readBlock(peer.IPBlock); err != nil {
				p.problems = append(p.problems, err)
			} else {
				r.blocks = append(r.blocks, b)
			}
		// A peer with none of these fields is of a newer kind, and matches nothing.
		case peer.NamespaceSelector != nil || peer.PodSelector != nil:
			r.peers = append(r.peers, p.selectPods(peer.NamespaceSelector, peer.PodSelector))
		}
	}
	for _, port := range ports {
		protocol := ptr.Deref(port.Protocol, corev1.ProtocolTCP)
		switch {
		case port.Port == nil:
			r.numbered = append(r.numbered, endpoints.Port{Protocol: protocol})
		case port.Port.Type == intstr.String:
			r.named = append(r.named, namedPort{port.Port.StrVal, protocol})
		default:
			r.numbered = append(r.numbered, endpoints.Port{Protocol: protocol, Port: new(port.Port.IntVal), EndPort: port.EndPort})
		}
	}
	return r
}

func readBlock(source *networkingv1.IPBlock) (b block, err error) {
	for _, text := range source.Except {
		hole, err := podnet.ParsePrefix(text)
		if err != nil {
			return b, err
		}
		b.except = append(b.except, hole)
	}
	b.prefix, err = podnet.ParsePrefix(source.CIDR)
	return b, err
}

func (p *policy) selectPods(namespaces, pods *metav1.LabelSelector) *selection {
	s := &selection{home: p.key.Namespace, pods: labels.Everything()}
	if namespaces != nil {
		s.namespaces = p.readSelector(namespaces)
	}
	if pods != nil {
		s.pods = p.readSelector(pods)
	}
	p.selections = append(p.selections, s)
	return s
}

func (p *policy) readSelector(source *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(source)
	if err != nil {
		p.problems = append(p.problems, err)
		return labels.Nothing()
	}
	return selector
}

func (p *policy) interests() []interest {
	all := sets.New[interest]()
	for _, s := range p.selections {
		all.Insert(s.interests()...)
	}
	return all.UnsortedList()
}
