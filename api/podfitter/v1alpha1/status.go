package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types.
const (
	// ConditionUpToDate is true once every selected pod runs the present proxy
	// and no new pod can be admitted without it.
	ConditionUpToDate = "UpToDate"
	// ConditionWorkloadUpToDate says the same of one workload's pods.
	ConditionWorkloadUpToDate = "WorkloadUpToDate"
)

// Condition reasons. The first four are also used by Google's operator.
const (
	ReasonUpToDate            = "UpToDate"
	ReasonFinishedReconcile   = "FinishedReconcile"
	ReasonNoWorkloadsFound    = "NoWorkloadsFound"
	ReasonWorkloadNeedsUpdate = "WorkloadNeedsUpdate"

	ReasonInvalid             = "Invalid"
	ReasonNamespaceExempt     = "NamespaceExempt"
	ReasonRegistrationPending = "RegistrationPending"
)

// ProxyStatus reports on the pods that are running now.
type ProxyStatus struct {
	// Conditions holds UpToDate.
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Workloads has an entry for each selected workload, up to 1,000, of which
	// up to 300 are out of date. The UpToDate condition counts them all.
	// +optional
	Workloads []WorkloadStatus `json:"workloads,omitempty"`
}

// WorkloadStatus reports on one selected workload.
type WorkloadStatus struct {
	// +optional
	Kind string `json:"kind,omitempty"`
	// Version is the workload's apiVersion.
	// +optional
	Version string `json:"version,omitempty"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// +optional
	Name string `json:"name,omitempty"`

	// Conditions holds WorkloadUpToDate.
	Conditions []metav1.Condition `json:"conditions"`
}
