// Package v1 holds the cloudsql.cloud.google.com/v1 API, which podfitter shares
// with Google's Cloud SQL Proxy Operator.
//
// +kubebuilder:object:generate=true
// +groupName=cloudsql.cloud.google.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "cloudsql.cloud.google.com", Version: "v1"}

// Kind is the only kind in this API.
const Kind = "AuthProxyWorkload"

// AddToScheme registers the types of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AuthProxyWorkload{}, &AuthProxyWorkloadList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
