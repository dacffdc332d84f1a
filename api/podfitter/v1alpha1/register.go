// Package v1alpha1 holds the podfitter.dev/v1alpha1 API, and the parts that every kind of proxy resource shares.
//
// +kubebuilder:object:generate=true
// +groupName=podfitter.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "podfitter.dev", Version: "v1alpha1"}

// Kind is the only kind in this API.
const Kind = "AuthProxy"

// AddToScheme registers the types of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AuthProxy{}, &AuthProxyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
