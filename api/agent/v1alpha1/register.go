// Package v1alpha1 holds the agent.k8s.elastic.co/v1alpha1 API, which podfitter
// shares with Elastic Cloud on Kubernetes (ECK).
//
// +kubebuilder:object:generate=true
// +groupName=agent.k8s.elastic.co
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "agent.k8s.elastic.co", Version: "v1alpha1"}

// Kind is the only kind in this API.
const Kind = "Agent"

// AddToScheme registers the types of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Agent{}, &AgentList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
