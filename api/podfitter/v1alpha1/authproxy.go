package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AuthProxy adds a proxy of your choice to the pods of the workloads it selects.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.workloadSelector.kind`
// +kubebuilder:printcolumn:name="Workload",type=string,JSONPath=`.spec.workloadSelector.name`
// +kubebuilder:printcolumn:name="Up-to-date",type=string,JSONPath=`.status.conditions[?(@.type=="UpToDate")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="UpToDate")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="UpToDate")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AuthProxy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   AuthProxySpec `json:"spec"`
	Status ProxyStatus   `json:"status,omitzero"`
}

// Selection returns the workloads that the resource is for.
func (p *AuthProxy) Selection() *WorkloadSelector { return &p.Spec.WorkloadSelector }

// Rolls reports whether healthy pods are replaced to follow the resource.
func (p *AuthProxy) Rolls() bool { return p.Spec.RolloutStrategy != RolloutNone }

// ProxyStatus returns the status, to read or write.
func (p *AuthProxy) ProxyStatus() *ProxyStatus { return &p.Status }

// AuthProxyList is a list of AuthProxies.
//
// +kubebuilder:object:root=true
type AuthProxyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AuthProxy `json:"items"`
}

// AuthProxySpec says which pods get a proxy, and what it is.
type AuthProxySpec struct {
	// WorkloadSelector picks the workloads, in this namespace. It cannot be changed.
	WorkloadSelector WorkloadSelector `json:"workloadSelector"`

	// Container is the proxy. In the pod it is named proxy-<name of this resource>.
	Container Container `json:"container"`

	// Ports can be written as $(ports.NAME) in the container's command, args and env and in
	// applicationEnv, and by name in its probes and hooks.
	// +kubebuilder:validation:MaxItems=500
	// +listType=map
	// +listMapKey=name
	// +optional
	Ports []Port `json:"ports,omitempty"`

	// Volumes are added to the pod, for the proxy alone.
	// +kubebuilder:validation:MaxItems=100
	// +listType=map
	// +listMapKey=name
	// +optional
	Volumes []Volume `json:"volumes,omitempty"`

	// ApplicationEnv is given to every container of the pod.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=map
	// +listMapKey=name
	// +optional
	ApplicationEnv []Variable `json:"applicationEnv,omitempty"`

	// SharedDirectories are absolute paths at which every container gets the same empty directory, as for Unix sockets.
	// +kubebuilder:validation:MaxItems=100
	// +listType=set
	// +optional
	SharedDirectories []string `json:"sharedDirectories,omitempty"`

	// RolloutStrategy None leaves healthy pods running when this resource, or config that the proxy reads, changes.
	// It cannot be changed.
	// +kubebuilder:default=Workload
	// +optional
	RolloutStrategy RolloutStrategy `json:"rolloutStrategy,omitempty"`
}

// Container holds the fields of a pod's container that a proxy can set.
type Container struct {
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`
	// +optional
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// +optional
	Command []string `json:"command,omitempty"`
	// +optional
	Args []string `json:"args,omitempty"`
	// +optional
	WorkingDir string `json:"workingDir,omitempty"`
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`
	// +optional
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
	// VolumeMounts name one of this resource's volumes, or else one of the pod's.
	// +optional
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
	// StartupProbe holds back the pod's other containers until it passes.
	// +optional
	StartupProbe *corev1.Probe `json:"startupProbe,omitempty"`
	// +optional
	LivenessProbe *corev1.Probe `json:"livenessProbe,omitempty"`
	// +optional
	ReadinessProbe *corev1.Probe `json:"readinessProbe,omitempty"`
	// +optional
	Lifecycle *corev1.Lifecycle `json:"lifecycle,omitempty"`
	// SecurityContext replaces the default, which meets the restricted Pod Security level
	// and has a read-only root file system.
	// +optional
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`
}

// Port is a TCP port of the pod. With a name alone, it is the first free one from 5000.
type Port struct {
	// Name is also the port's name on the proxy's container, and must be unique in the pod.
	Name string `json:"name"`

	// Port is a fixed number.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// FromApplication takes the number of the port that the application declares under this name.
	// The proxy does not listen there.
	// +optional
	FromApplication string `json:"fromApplication,omitempty"`
}

// Volume has exactly one source.
type Volume struct {
	Name string `json:"name"`
	// +optional
	Secret *corev1.SecretVolumeSource `json:"secret,omitempty"`
	// +optional
	ConfigMap *corev1.ConfigMapVolumeSource `json:"configMap,omitempty"`
	// +optional
	Projected *corev1.ProjectedVolumeSource `json:"projected,omitempty"`
	// +optional
	EmptyDir *corev1.EmptyDirVolumeSource `json:"emptyDir,omitempty"`
	// +optional
	CSI *corev1.CSIVolumeSource `json:"csi,omitempty"`
}

// Variable is an environment variable.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
