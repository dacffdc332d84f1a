package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// AppliedWork owns what the Work of the same name placed on this cluster. Deleting it deletes those objects.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={fleet,fleet-placement}
// +kubebuilder:printcolumn:name=Orphaned,type=string,JSONPath=`.metadata.annotations.podfitter\.dev/orphaned`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AppliedWork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AppliedWorkSpec   `json:"spec"`
	Status AppliedWorkStatus `json:"status,omitempty"`
}

// AppliedWorkList is a list of AppliedWorks.
//
// +kubebuilder:object:root=true
type AppliedWorkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AppliedWork `json:"items"`
}

// AppliedWorkSpec names the Work on the hub.
type AppliedWorkSpec struct {
	WorkName      string `json:"workName"`
	WorkNamespace string `json:"workNamespace"`
}

// AppliedWorkStatus is the record that pruning goes by.
type AppliedWorkStatus struct {
	// AppliedResources lists every object that the Work may own. An entry is
	// written before its object is created, and stays until the object is gone.
	AppliedResources []AppliedResource `json:"appliedResources,omitempty"`
}

// AppliedResource is one entry of the record.
type AppliedResource struct {
	Identifier `json:",inline"`
	// UID is set once the Work has been seen to own the object.
	UID types.UID `json:"uid,omitempty"`
}
