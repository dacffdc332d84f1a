package manifest

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

// Owners sorts an object's owners as one AppliedWork sees them.
type Owners struct {
	// Ours says that the AppliedWork is among them.
	Ours bool
	// Works are other AppliedWorks.
	Works []metav1.OwnerReference
	// Others are owners of any other kind.
	Others []metav1.OwnerReference
}

// OwnersOf goes by UID, so nothing that is copied with an object's labels or annotations makes it ours.
func OwnersOf(live metav1.Object, appliedWork types.UID) Owners {
	var owners Owners
	for _, owner := range live.GetOwnerReferences() {
		kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
		switch {
		case owner.UID == appliedWork:
			owners.Ours = true
		case kind.Group == placement.GroupVersion.Group && kind.Kind == placement.AppliedWorkKind:
			owners.Works = append(owners.Works, owner)
		default:
			owners.Others = append(owners.Others, owner)
		}
	}
	return owners
}

// Rest returns every owner but ours.
func (o Owners) Rest() []metav1.OwnerReference { return slices.Concat(o.Works, o.Others) }

// DefinedKind is the kind that a CRD defines.
func DefinedKind(crd map[string]any) schema.GroupKind {
	spec, _ := crd["spec"].(map[string]any)
	names, _ := spec["names"].(map[string]any)
	group, _ := spec["group"].(string)
	kind, _ := names["kind"].(string)
	return schema.GroupKind{Group: group, Kind: kind}
}
