package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Health sums up an Agent.
type Health string

// The colours.
const (
	// Red means that no pod is ready, or a reference is not established.
	Red Health = "red"
	// Yellow means that some pods are ready.
	Yellow Health = "yellow"
	// Green means that as many pods are ready as are expected.
	Green Health = "green"
)

// AssociationStatus is the state of one reference.
type AssociationStatus string

// The states.
const (
	Pending     AssociationStatus = "Pending"
	Established AssociationStatus = "Established"
	Failed      AssociationStatus = "Failed"
)

// The types of condition.
const (
	// ConditionReconciled is true when the Agent's objects match its spec.
	ConditionReconciled = "Reconciled"
	// ConditionReady is true when they do, and all pods are up to date and ready.
	ConditionReady = "Ready"
	// ConditionCertificatesSteady is false while a CA is being replaced.
	ConditionCertificatesSteady = "CertificatesSteady"
	// ConditionAdvisory is present while a field has no effect, or is likely a mistake.
	ConditionAdvisory = "Advisory"
)

// The reasons of conditions and events.
const (
	ReasonReconciled       = "Reconciled"
	ReasonPodsReady        = "PodsReady"
	ReasonPodsNotReady     = "PodsNotReady"
	ReasonInvalid          = "Invalid"
	ReasonPaused           = "Paused"
	ReasonReferencePending = "ReferencePending"
	ReasonReferenceFailed  = "ReferenceFailed"
	ReasonDelayed          = "Delayed"
	ReasonNoCertificate    = "NoCertificate"
	ReasonEnrolling        = "Enrolling"
	ReasonEnrollmentFailed = "EnrollmentFailed"
	ReasonBadConfig        = "BadConfig"
	ReasonNameTaken        = "NameTaken"
	ReasonSwitching        = "Switching"
	ReasonRequestFailed    = "RequestFailed"
	ReasonCheckSpec        = "CheckSpec"
)

// AgentStatus is what podfitter last saw.
type AgentStatus struct {
	// Version is the lowest among the pods.
	Version string `json:"version,omitempty"`
	// ExpectedNodes is the number of pods that the workload wants.
	// +optional
	ExpectedNodes int32 `json:"expectedNodes"`
	// AvailableNodes is the number that are ready.
	// +optional
	AvailableNodes     int32  `json:"availableNodes"`
	Health             Health `json:"health,omitempty"`
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// ElasticsearchAssociationsStatus has an entry for each reference, by namespace/name.
	ElasticsearchAssociationsStatus map[string]AssociationStatus `json:"elasticsearchAssociationsStatus,omitempty"`
	KibanaAssociationStatus         AssociationStatus            `json:"kibanaAssociationStatus,omitempty"`
	FleetServerAssociationStatus    AssociationStatus            `json:"fleetServerAssociationStatus,omitempty"`
}
