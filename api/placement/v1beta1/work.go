package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Work lists the objects that one member cluster should have.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={fleet,fleet-placement}
// +kubebuilder:printcolumn:name=Applied,type=string,JSONPath=`.status.conditions[?(@.type=="Applied")].status`
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Work struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkSpec   `json:"spec,omitempty"`
	Status WorkStatus `json:"status,omitempty,omitzero"`
}

// WorkList is a list of Works.
//
// +kubebuilder:object:root=true
type WorkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Work `json:"items"`
}

// WorkSpec says what to place, and how.
type WorkSpec struct {
	Workload           Workload           `json:"workload,omitempty"`
	ApplyStrategy      ApplyStrategy      `json:"applyStrategy,omitempty,omitzero"`
	ReportBackStrategy ReportBackStrategy `json:"reportBackStrategy,omitempty,omitzero"`
}

// Workload holds the manifests.
type Workload struct {
	Manifests []Manifest `json:"manifests,omitempty"`
}

// Manifest is one whole Kubernetes object.
//
// +kubebuilder:validation:EmbeddedResource
// +kubebuilder:pruning:PreserveUnknownFields
type Manifest struct {
	runtime.RawExtension `json:",inline"`
}

// ApplyStrategy says how manifests reach the member. An empty field means its default.
type ApplyStrategy struct {
	// Type is the way to apply. ReportDiff only compares.
	// +kubebuilder:default=ClientSideApply
	Type ApplyType `json:"type,omitempty"`
	// WhenToApply set to IfNotDrifted reports changes made on the member instead of undoing them.
	// +kubebuilder:default=Always
	WhenToApply WhenToApply `json:"whenToApply,omitempty"`
	// WhenToTakeOver decides about objects that the member had already.
	// +kubebuilder:default=Always
	WhenToTakeOver WhenToTakeOver `json:"whenToTakeOver,omitempty"`
	// ComparisonOption set to FullComparison also counts fields that the manifest leaves out.
	// +kubebuilder:default=PartialComparison
	ComparisonOption Comparison `json:"comparisonOption,omitempty"`
	// AllowCoOwnership accepts objects that have owners other than a Work.
	AllowCoOwnership      bool                  `json:"allowCoOwnership,omitempty"`
	ServerSideApplyConfig ServerSideApplyConfig `json:"serverSideApplyConfig,omitempty,omitzero"`
}

// ServerSideApplyConfig tunes ServerSideApply.
type ServerSideApplyConfig struct {
	// Force takes conflicting fields from their managers.
	Force bool `json:"force,omitempty"`
}

// ApplyType is a way to apply.
// +kubebuilder:validation:Enum=ClientSideApply;ServerSideApply;ReportDiff
type ApplyType string

// The ways to apply.
const (
	ClientSideApply ApplyType = "ClientSideApply"
	ServerSideApply ApplyType = "ServerSideApply"
	ReportDiff      ApplyType = "ReportDiff"
)

// WhenToApply is a policy for drift.
// +kubebuilder:validation:Enum=Always;IfNotDrifted
type WhenToApply string

// ApplyIfNotDrifted holds back a drifted object until its manifest changes.
const ApplyIfNotDrifted WhenToApply = "IfNotDrifted"

// WhenToTakeOver is a policy for objects that exist already.
// +kubebuilder:validation:Enum=Always;IfNoDiff;Never
type WhenToTakeOver string

// The policies that limit takeover.
const (
	TakeOverIfNoDiff WhenToTakeOver = "IfNoDiff"
	TakeOverNever    WhenToTakeOver = "Never"
)

// Comparison says which fields count as a difference.
// +kubebuilder:validation:Enum=PartialComparison;FullComparison
type Comparison string

// FullComparison counts every field.
const FullComparison Comparison = "FullComparison"

// ReportBackStrategy says whether the status of placed objects is copied to the hub.
type ReportBackStrategy struct {
	// +kubebuilder:default=Disabled
	Type ReportBackType `json:"type"`
	// Destination is read by the hub. The member always reports into the Work.
	// +kubebuilder:validation:Enum=OriginalResource;WorkAPI
	Destination string `json:"destination,omitempty"`
}

// ReportBackType turns status mirroring on or off.
// +kubebuilder:validation:Enum=Disabled;Mirror
type ReportBackType string

// Mirror copies the status of each placed object.
const Mirror ReportBackType = "Mirror"
