// Package v1 makes the Work CRD serve v1 as well. It has the schema of v1beta1, the version that podfitter reads.
//
// AppliedWork has no v1. Owner references name v1beta1, and if the garbage collector preferred another
// version, it would read the whole AppliedWork once for each placed object, which takes quadratic time.
//
// +groupName=placement.kubernetes-fleet.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfitter/podfitter/api/placement/v1beta1"
)

// Work lists the objects that one member cluster should have.
//
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={fleet,fleet-placement}
// +kubebuilder:printcolumn:name=Applied,type=string,JSONPath=`.status.conditions[?(@.type=="Applied")].status`
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Work struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   v1beta1.WorkSpec   `json:"spec,omitempty"`
	Status v1beta1.WorkStatus `json:"status,omitempty"`
}
