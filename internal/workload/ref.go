package workload

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Ref identifies an object within a namespace.
type Ref struct {
	APIVersion, Kind, Name string
	UID                    types.UID
}

// GroupKind drops the version, which does not change an object's identity.
func (r Ref) GroupKind() schema.GroupKind {
	group, _, versioned := strings.Cut(r.APIVersion, "/")
	if !versioned {
		group = ""
	}
	return schema.GroupKind{Group: group, Kind: r.Kind}
}

func (r Ref) String() string { return r.Kind + " " + r.Name }

// OwnerRef is a reference from an object to one of its owners.
type OwnerRef struct {
	Ref
	Controller bool
}

// OwnerRefs converts Kubernetes' owner references.
func OwnerRefs(references []metav1.OwnerReference) []OwnerRef {
	refs := make([]OwnerRef, len(references))
	for i, r := range references {
		refs[i] = OwnerRef{Ref{r.APIVersion, r.Kind, r.Name, r.UID}, r.Controller != nil && *r.Controller}
	}
	return refs
}

// Key locates a pod or workload in the index.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

func (k Key) String() string { return k.Kind + " " + k.Namespace + "/" + k.Name }

// Object is what pods and workloads have in common.
type Object struct {
	Ref
	Namespace       string
	ResourceVersion string
	Labels          labels.Set
	Owners          []OwnerRef
	Terminating     bool
}

// ObjectOf summarises the metadata.
func ObjectOf(apiVersion, kind string, object metav1.Object) Object {
	return Object{
		Ref:             Ref{apiVersion, kind, object.GetName(), object.GetUID()},
		Namespace:       object.GetNamespace(),
		ResourceVersion: object.GetResourceVersion(),
		Labels:          object.GetLabels(),
		Owners:          OwnerRefs(object.GetOwnerReferences()),
		Terminating:     object.GetDeletionTimestamp() != nil,
	}
}

// Key locates the object.
func (o *Object) Key() Key { return Key{o.GroupKind(), o.Namespace, o.Name} }

// Controller returns the owner that manages the object.
func (o *Object) Controller() (Ref, bool) {
	for _, owner := range o.Owners {
		if owner.Controller {
			return owner.Ref, true
		}
	}
	return Ref{}, false
}

// Reference names the object in an event.
func (o *Object) Reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: o.UID, ResourceVersion: o.ResourceVersion,
	}
}
