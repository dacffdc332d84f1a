package cniconfig

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/ippool"
	"github.com/podfitter/podfitter/internal/vpccni"
)

const (
	// coolDownAnnotation holds the cool-down last announced on a node, unless that is the default.
	coolDownAnnotation = "podfitter.dev/address-cool-down"

	betaOSLabel        = "beta.kubernetes.io/os"
	computeTypeLabel   = "eks.amazonaws.com/compute-type"
	uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

	// noCapacity stands for a node that does not list the resource at all.
	noCapacity = -1
)

var instanceIDPattern = regexp.MustCompile(`(?:^|/)(i-[0-9a-f]+)$`)

// advert is what podfitter writes on a node.
type advert struct {
	// capacity stays, if only as 0, until the pool is drained. So it marks the nodes to clean up after a restart.
	capacity int
	coolDown time.Duration
}

type node struct {
	advert
	name, version string
	uid           types.UID
	// instanceID is empty unless the node is one that podfitter may manage.
	instanceID string
	// unidentified marks a node that would be managed, if it named its instance.
	unidentified bool
	// bootID changes when the instance may have got another type.
	bootID string
}

func nodeOf(object client.Object) *node {
	n := object.(*corev1.Node)
	row := &node{advert: advert{noCapacity, vpccni.DefaultCoolDown}, name: n.Name, version: n.ResourceVersion, uid: n.UID}
	if quantity, listed := n.Status.Capacity[vpccni.Address]; listed {
		row.capacity = int(quantity.Value())
	}
	if announced, err := time.ParseDuration(n.Annotations[coolDownAnnotation]); err == nil {
		row.coolDown = announced
	}
	if osOf(n.Labels) == corev1.Windows && n.Labels[computeTypeLabel] != "auto" {
		if match := instanceIDPattern.FindStringSubmatch(n.Spec.ProviderID); match != nil {
			row.instanceID, row.bootID = match[1], n.Status.NodeInfo.BootID
		} else {
			// A cloud controller sets the provider ID before it removes this taint.
			row.unidentified = !slices.ContainsFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == uninitializedTaint })
		}
	}
	return row
}

func osOf(labels map[string]string) corev1.OSName {
	return corev1.OSName(cmp.Or(labels[corev1.LabelOSStable], labels[betaOSLabel]))
}

func (n *node) instanceKeys() []string {
	if n.instanceID == "" {
		return nil
	}
	return []string{n.instanceID}
}

func (n *node) reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: n.name, UID: n.uid}
}

// pod is a bound pod that has an address, or would need one on a Windows node.
type pod struct {
	ippool.Pod
	namespace, name, version string
	node                     string
	created                  int64
}

// podIndex groups pods by a key. It leaves out those whose key is zero.
type podIndex[K comparable] map[K]map[types.UID]*pod

func (index podIndex[K]) add(key K, p *pod) {
	if key == *new(K) {
		return
	}
	if index[key] == nil {
		index[key] = map[types.UID]*pod{}
	}
	index[key][p.UID] = p
}

func (index podIndex[K]) remove(key K, p *pod) {
	if delete(index[key], p.UID); len(index[key]) == 0 {
		delete(index, key)
	}
}

func podOf(object client.Object) *pod {
	p := object.(*corev1.Pod)
	if p.Spec.NodeName == "" || p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed {
		return nil
	}
	text, _, _ := strings.Cut(p.Annotations[vpccni.Address], "/")
	address, _ := netip.ParseAddr(text)
	if !address.IsValid() && (p.Spec.HostNetwork || p.DeletionTimestamp != nil || osOf(p.Spec.NodeSelector) == corev1.Linux) {
		return nil
	}
	requests := slices.ContainsFunc(slices.Concat(p.Spec.Containers, p.Spec.InitContainers), func(c corev1.Container) bool {
		quantity := c.Resources.Requests[vpccni.Address]
		return !quantity.IsZero()
	})
	return &pod{
		UID: p.UID, Address: address, Requests: requests,
		namespace: p.Namespace, name: p.Name, version: p.ResourceVersion, node: p.Spec.NodeName, created: p.CreationTimestamp.Unix(),
	}
}

func (p *pod) reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: p.namespace, Name: p.name, UID: p.UID}
}
