package v1alpha1

// Annotations on an Agent.
const (
	// ManagedAnnotation, set to "false", makes podfitter skip the Agent altogether.
	ManagedAnnotation = "eck.k8s.elastic.co/managed"
	// PauseAnnotation, set to "true", freezes the Agent's workload and what its pods consume.
	PauseAnnotation = "eck.k8s.elastic.co/pause-orchestration"
	// AllowDowngradeAnnotation, set to "true", lets spec.version go down.
	AllowDowngradeAnnotation = "eck.k8s.elastic.co/disable-downgrade-validation"
	// PropagateLabelsAnnotation lists the labels to copy to the Agent's objects, or is "*".
	PropagateLabelsAnnotation = "eck.k8s.alpha.elastic.co/propagate-labels"
	// PropagateAnnotationsAnnotation does the same for annotations.
	PropagateAnnotationsAnnotation = "eck.k8s.alpha.elastic.co/propagate-annotations"
	// TokenAnnotation holds the ID of the enrollment token in use, which is no secret.
	TokenAnnotation = "fleet.eck.k8s.elastic.co/token"
	// IssuerAnnotation has cert-manager issue Fleet Server's certificate: "[Kind[.group]/]name".
	// It is not a field, so that it also works under ECK's CRD.
	IssuerAnnotation = "podfitter.dev/issuer"
)

// Labels on an Agent's objects.
const (
	// TypeLabel has the value TypeAgent.
	TypeLabel = "common.k8s.elastic.co/type"
	TypeAgent = "agent"
	// NameLabel holds the Agent's name.
	NameLabel = "agent.k8s.elastic.co/name"
	// VersionLabel holds the version that a pod runs.
	VersionLabel = "agent.k8s.elastic.co/version"
	// CredentialsLabel marks the Secrets that may hold credentials.
	CredentialsLabel = "eck.k8s.elastic.co/credentials"
)
