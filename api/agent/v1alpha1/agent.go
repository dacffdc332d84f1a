package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Agent runs Elastic Agent: standalone, enrolled in Fleet, or as Fleet Server.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=elastic
// +kubebuilder:printcolumn:name="Health",type=string,JSONPath=`.status.health`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.availableNodes`
// +kubebuilder:printcolumn:name="Expected",type=integer,JSONPath=`.status.expectedNodes`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Agent struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec AgentSpec `json:"spec"`
	// +optional
	Status AgentStatus `json:"status,omitzero"`
}

// AgentList is a list of Agents.
//
// +kubebuilder:object:root=true
type AgentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Agent `json:"items"`
}

// Mode says where an agent gets its policy from.
//
// +kubebuilder:validation:Enum=standalone;fleet
type Mode string

// The modes.
const (
	Standalone Mode = "standalone"
	Fleet      Mode = "fleet"
)

// AgentSpec describes the agent. Exactly one of daemonSet, deployment and statefulSet must be set.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AgentSpec struct {
	// Version of Elastic Agent, from 7.10 to 9.x.
	Version string `json:"version"`
	// Image replaces Elastic's image for that version.
	Image string `json:"image,omitempty"`
	// Mode is standalone, the default, or fleet.
	Mode Mode `json:"mode,omitempty"`

	// Config is merged over the generated elastic-agent.yml.
	// +kubebuilder:pruning:PreserveUnknownFields
	Config *runtime.RawExtension `json:"config,omitempty"`
	// ConfigRef names a Secret whose key agent.yml takes the place of config.
	ConfigRef *SecretRef `json:"configRef,omitempty"`
	// SecureSettings are Secrets whose keys become environment variables, for use as ${NAME} in the config.
	// +kubebuilder:validation:MaxItems=32
	SecureSettings []SecretSource `json:"secureSettings,omitempty"`

	// ElasticsearchRefs are a standalone agent's outputs, or the one cluster of a Fleet Server.
	// +kubebuilder:validation:MaxItems=16
	ElasticsearchRefs []Output `json:"elasticsearchRefs,omitempty"`
	// KibanaRef is where podfitter gets an enrollment token.
	KibanaRef Reference `json:"kibanaRef,omitempty,omitzero"`
	// FleetServerRef is the Fleet Server to enroll with.
	FleetServerRef Reference `json:"fleetServerRef,omitempty,omitzero"`
	// ServiceAccountName is the account whose right to get a Fleet Server in another
	// namespace is checked. It is not the pods' account.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// FleetServerEnabled runs Fleet Server.
	FleetServerEnabled bool `json:"fleetServerEnabled,omitempty"`
	// PolicyID is the Fleet policy to enroll in. Without it, Kibana's default is looked up.
	PolicyID string `json:"policyID,omitempty"`
	// SpaceID is the Kibana space of that policy. It needs Kibana 9.1 or later.
	SpaceID string `json:"spaceID,omitempty"`
	// HTTP configures Fleet Server's Service and certificate.
	HTTP HTTP `json:"http,omitempty,omitzero"`

	// Resources override the CPU and memory of the container named agent.
	Resources Resources `json:"resources,omitempty,omitzero"`
	// RevisionHistoryLimit is passed to the workload.
	// +kubebuilder:validation:Minimum=0
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`

	// DaemonSet runs one pod on each node.
	DaemonSet *DaemonSet `json:"daemonSet,omitempty"`
	// Deployment runs pods that keep no state.
	Deployment *Deployment `json:"deployment,omitempty"`
	// StatefulSet runs pods that each keep their own state.
	StatefulSet *StatefulSet `json:"statefulSet,omitempty"`
}

// SecretRef names a Secret in the Agent's namespace.
type SecretRef struct {
	SecretName string `json:"secretName,omitempty"`
}

// SecretSource is a Secret, or some of its keys.
type SecretSource struct {
	SecretName string `json:"secretName"`
	// Entries picks keys. Without any, all are taken.
	Entries []SecretEntry `json:"entries,omitempty"`
}

// SecretEntry is one key of a Secret.
type SecretEntry struct {
	Key string `json:"key"`
	// Path is the name to deliver it under. The default is the key.
	Path string `json:"path,omitempty"`
}

// Reference points at a service, through a Secret or by a resource's name.
type Reference struct {
	// SecretName is a Secret with url, and as needed ca.crt, username, password, api-key and service-token.
	SecretName string `json:"secretName,omitempty"`
	// Name is an Agent that runs Fleet Server. Elasticsearch and Kibana can be named only under ECK.
	Name string `json:"name,omitempty"`
	// Namespace of that Agent. The default is this one's.
	Namespace string `json:"namespace,omitempty"`
	// ServiceName replaces that Agent's own Service.
	ServiceName string `json:"serviceName,omitempty"`
	// ClientCertificateSecretName is a TLS Secret to present in place of a generated client certificate.
	ClientCertificateSecretName string `json:"clientCertificateSecretName,omitempty"`
}

// IsSet reports whether the reference points at anything.
func (r Reference) IsSet() bool { return r.Name != "" || r.SecretName != "" }

// Output is a reference to Elasticsearch.
type Output struct {
	Reference `json:",inline"`
	// OutputName is its key under outputs in the config. The default is "default".
	OutputName string `json:"outputName,omitempty"`
}

// Resources are amounts of cpu and memory.
type Resources struct {
	Requests corev1.ResourceList `json:"requests,omitempty"`
	Limits   corev1.ResourceList `json:"limits,omitempty"`
}

// Pods is what the three kinds of workload share.
type Pods struct {
	// PodTemplate is merged over the generated one. The agent's container is named agent.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	PodTemplate corev1.PodTemplateSpec `json:"podTemplate,omitempty,omitzero"`
}

// DaemonSet configures the Agent's DaemonSet.
type DaemonSet struct {
	Pods           `json:",inline"`
	UpdateStrategy appsv1.DaemonSetUpdateStrategy `json:"updateStrategy,omitempty,omitzero"`
}

// Deployment configures the Agent's Deployment.
type Deployment struct {
	Pods `json:",inline"`
	// Replicas starts at 1 if unset, and is then left to an autoscaler.
	// +kubebuilder:validation:Minimum=0
	Replicas *int32                    `json:"replicas,omitempty"`
	Strategy appsv1.DeploymentStrategy `json:"strategy,omitempty,omitzero"`
}

// StatefulSet configures the Agent's StatefulSet. Only replicas and podTemplate can be changed.
type StatefulSet struct {
	Pods `json:",inline"`
	// Replicas starts at 1 if unset, and is then left to an autoscaler.
	// +kubebuilder:validation:Minimum=0
	Replicas    *int32 `json:"replicas,omitempty"`
	ServiceName string `json:"serviceName,omitempty"`
	// PodManagementPolicy is Parallel by default.
	// +kubebuilder:validation:Enum=OrderedReady;Parallel
	PodManagementPolicy appsv1.PodManagementPolicyType `json:"podManagementPolicy,omitempty"`
	// VolumeClaimTemplates are passed on. One named agent-data holds the agent's state.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates,omitempty"`
}
