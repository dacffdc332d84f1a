package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WorkloadSelector matches a pod, or any of its owners, by kind and either name or labels.
type WorkloadSelector struct {
	// Kind is written as Deployment, Deployment.apps or Deployment.v1.apps.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`

	// Name matches one workload.
	// +optional
	Name string `json:"name,omitempty"`

	// Selector matches the workload's own labels, not those of its pod template.
	// An empty selector matches every workload of the kind.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// RolloutStrategy says whether running pods are replaced when the resource changes.
// +kubebuilder:validation:Enum=Workload;None
type RolloutStrategy string

// The rollout strategies.
const (
	RolloutWorkload RolloutStrategy = "Workload"
	RolloutNone     RolloutStrategy = "None"
)
