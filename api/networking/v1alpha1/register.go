// Package v1alpha1 holds the networking.k8s.aws/v1alpha1 API, which podfitter shares with Amazon EKS.
//
// +kubebuilder:object:generate=true
// +groupName=networking.k8s.aws
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "networking.k8s.aws", Version: "v1alpha1"}

const (
	// Kind is the only kind of this API that podfitter serves.
	Kind = "PolicyEndpoint"
	// NetworkPolicyKind is the usual kind of a slice's parent.
	NetworkPolicyKind = "NetworkPolicy"

	// GroupLabel divides a policy's slices. A target gets only the isolation and the rules of
	// those with the same value, so a port name can have different numbers on different targets.
	GroupLabel = "podfitter.dev/group"
	// TriggerTimeAnnotation says when the resolver acted on the latest change to a slice.
	TriggerTimeAnnotation = "networking.k8s.aws/last-change-trigger-time"
)

// AddToScheme registers the types of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &PolicyEndpoint{}, &PolicyEndpointList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
