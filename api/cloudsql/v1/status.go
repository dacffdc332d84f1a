package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
)

// AuthProxyWorkloadStatus reports on the pods that are running now.
type AuthProxyWorkloadStatus struct {
	// Conditions holds UpToDate.
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// WorkloadStatus has an entry for each selected workload, up to 1,000, of which
	// up to 300 are out of date. The UpToDate condition counts them all.
	// +optional
	Workloads []podfitterv1.WorkloadStatus `json:"WorkloadStatus,omitempty"`
}

// ProxyStatus returns the status, to read or write. The two types differ only in a JSON key.
func (w *AuthProxyWorkload) ProxyStatus() *podfitterv1.ProxyStatus {
	return (*podfitterv1.ProxyStatus)(&w.Status)
}
