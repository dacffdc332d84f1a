// Package v1 makes the CRDs serve v1 as well. It has the schema of v1beta1, the version that podfitter reads.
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

// AppliedWork owns what the Work of the same name placed on this cluster. Deleting it deletes those objects.
//
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={fleet,fleet-placement}
// +kubebuilder:printcolumn:name=Orphaned,type=string,JSONPath=`.metadata.annotations.podfitter\.dev/orphaned`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AppliedWork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   v1beta1.AppliedWorkSpec   `json:"spec"`
	Status v1beta1.AppliedWorkStatus `json:"status,omitempty"`
}
