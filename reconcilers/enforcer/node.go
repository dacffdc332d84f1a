package enforcer

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/podnet"
)

// Node is what the enforcer needs of its Node.
type Node struct {
	// primary has the first address of each family, internal ones first.
	primary   []netip.Addr
	podRanges []netip.Prefix
	labels    labels.Set
}

// ReadNode summarises a Node.
func ReadNode(object client.Object) *Node {
	source := object.(*corev1.Node)
	node := &Node{labels: source.Labels}
	for _, kind := range []corev1.NodeAddressType{corev1.NodeInternalIP, corev1.NodeExternalIP} {
		for _, written := range source.Status.Addresses {
			address := podnet.ParseAddr(written.Address)
			if written.Type != kind || !address.IsValid() {
				continue
			}
			if !slices.ContainsFunc(node.primary, func(other netip.Addr) bool { return other.Is4() == address.Is4() }) {
				node.primary = append(node.primary, address)
			}
		}
	}
	for _, text := range source.Spec.PodCIDRs {
		if prefix, err := podnet.ParsePrefix(text); err == nil {
			node.podRanges = append(node.podRanges, prefix)
		}
	}
	return node
}
