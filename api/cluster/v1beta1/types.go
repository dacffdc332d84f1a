// Package v1beta1 holds the part of KubeFleet's InternalMemberCluster that a member reads
// and writes. The CRD comes with the hub, so none is generated.
//
// +kubebuilder:object:generate=true
// +kubebuilder:skip
package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "cluster.kubernetes-fleet.io", Version: "v1beta1"}

// Names that a hub reads.
const (
	Kind              = "InternalMemberCluster"
	MemberAgent       = "MemberAgent"
	ConditionJoined   = "Joined"
	ConditionHealthy  = "Healthy"
	NodeCountProperty = "kubernetes-fleet.io/node-count"
)

// State is what the hub asks of a member.
type State string

// The states.
const (
	Join  State = "Join"
	Leave State = "Leave"
)

// InternalMemberCluster carries a member's heartbeat, and the hub's order to join or leave.
//
// +kubebuilder:object:root=true
type InternalMemberCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitzero"`
}

// Spec is written by the hub.
type Spec struct {
	State                  State `json:"state"`
	HeartbeatPeriodSeconds int32 `json:"heartbeatPeriodSeconds,omitempty"`
}

// Status is shared by all of a member's agents.
type Status struct {
	AgentStatus   []AgentStatus       `json:"agentStatus,omitempty"`
	Properties    map[string]Property `json:"properties,omitempty"`
	ResourceUsage ResourceUsage       `json:"resourceUsage,omitzero"`
}

// AgentStatus is the report of one agent.
type AgentStatus struct {
	Type                  string             `json:"type"`
	Conditions            []metav1.Condition `json:"conditions,omitempty"`
	LastReceivedHeartbeat metav1.Time        `json:"lastReceivedHeartbeat,omitzero"`
}

// Property is a fact that placements can select members by.
type Property struct {
	Value           string      `json:"value"`
	ObservationTime metav1.Time `json:"observationTime"`
}

// ResourceUsage sums the member's nodes.
type ResourceUsage struct {
	Capacity        corev1.ResourceList `json:"capacity,omitempty"`
	Allocatable     corev1.ResourceList `json:"allocatable,omitempty"`
	ObservationTime metav1.Time         `json:"observationTime,omitzero"`
}

// AddToScheme registers the types of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &InternalMemberCluster{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
