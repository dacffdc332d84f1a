package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PolicyEndpoint is one slice of a network policy whose selectors have been turned into addresses.
// A policy means the union of its slices, so a target and its rules may be in different ones.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Policy,type=string,JSONPath=`.spec.policyRef.name`
// +kubebuilder:printcolumn:name=Isolates,type=string,JSONPath=`.spec.podIsolation`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type PolicyEndpoint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PolicyEndpointSpec   `json:"spec,omitempty"`
	Status PolicyEndpointStatus `json:"status,omitzero"`
}

// ParentKind is the kind of the policy that PolicyRef names, which only the owner reference tells.
func (p *PolicyEndpoint) ParentKind() string {
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil {
		return owner.Kind
	}
	return NetworkPolicyKind
}

// PolicyEndpointList is a list of PolicyEndpoints.
//
// +kubebuilder:object:root=true
type PolicyEndpointList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PolicyEndpoint `json:"items"`
}

// PolicyEndpointSpec holds some of a policy's targets and some of its rules.
type PolicyEndpointSpec struct {
	// PolicyRef names the policy.
	PolicyRef PolicyRef `json:"policyRef"`
	// PodSelector repeats the policy's, for people to read. It selects nothing here.
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`
	// PodIsolation lists the directions in which targets are denied all that no entry allows.
	// If it is empty, those that have entries are.
	PodIsolation []networkingv1.PolicyType `json:"podIsolation,omitempty"`
	// PodSelectorEndpoints lists the targets, once for each address.
	PodSelectorEndpoints []Target `json:"podSelectorEndpoints,omitempty"`
	// Ingress lists who may connect to the targets.
	Ingress []Peer `json:"ingress,omitempty"`
	// Egress lists what the targets may connect to.
	Egress []Peer `json:"egress,omitempty"`
}

// PolicyRef names a policy in the slice's own namespace.
type PolicyRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Target is one address of a pod that the policy applies to.
type Target struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	PodIP     string `json:"podIP"`
	// HostIP is the address of the pod's node.
	HostIP string `json:"hostIP"`
}

// Peer allows traffic with some addresses.
type Peer struct {
	// CIDR is a prefix or a single address.
	CIDR string `json:"cidr,omitempty"`
	// Except takes prefixes out of this entry, and out of no other.
	Except []string `json:"except,omitempty"`
	// DomainName is written by EKS in place of CIDR. podfitter allows nothing for it.
	DomainName string `json:"domainName,omitempty"`
	// Ports are on the destination. With none, every protocol is allowed.
	Ports []Port `json:"ports,omitempty"`
}

// Port is one port, a range, or all the ports of a protocol.
type Port struct {
	// Protocol is TCP, UDP or SCTP.
	// +kubebuilder:default=TCP
	Protocol corev1.Protocol `json:"protocol,omitempty"`
	// Port is the first port. Without it, all are allowed.
	Port *int32 `json:"port,omitempty"`
	// EndPort is the last port of a range.
	EndPort *int32 `json:"endPort,omitempty"`
}

// PolicyEndpointStatus has no fields.
type PolicyEndpointStatus struct{}
