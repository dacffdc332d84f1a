// Package v1beta1 holds Work and AppliedWork, which podfitter shares with KubeFleet.
//
// +kubebuilder:object:generate=true
// +groupName=placement.kubernetes-fleet.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "placement.kubernetes-fleet.io", Version: "v1beta1"}

// The kinds of this API.
const (
	WorkKind        = "Work"
	AppliedWorkKind = "AppliedWork"
)

// Names that KubeFleet's member agent uses too, so that either can follow the other.
const (
	// Finalizer holds a Work until what it placed is gone.
	Finalizer = "kubernetes-fleet.io/work-cleanup"
	// FieldManager owns the fields of placed objects.
	FieldManager = "work-api-agent"
	// SpecHashAnnotation identifies the manifest that an object was last given.
	SpecHashAnnotation = "kubernetes-fleet.io/spec-hash"
	// LastAppliedAnnotation is the base of the next three-way patch.
	LastAppliedAnnotation = "kubernetes-fleet.io/last-applied-configuration"
)

// podfitter's own annotations.
const (
	// RecreateAnnotation set to "false" in a manifest lets its object stay deleted.
	RecreateAnnotation = "podfitter.dev/recreate"
	// OrphanedAnnotation marks an AppliedWork whose Work is no longer on the hub.
	OrphanedAnnotation = "podfitter.dev/orphaned"
	// ReleasedAnnotation marks a Work that its member let go of on leaving the fleet.
	ReleasedAnnotation = "podfitter.dev/released"
)

// MemberNamespace is where a hub keeps the Works of a member.
func MemberNamespace(member string) string { return "fleet-member-" + member }

// AddToScheme registers the types of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Work{}, &WorkList{}, &AppliedWork{}, &AppliedWorkList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
