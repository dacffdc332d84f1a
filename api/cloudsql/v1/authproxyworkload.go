package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
)

// Finalizer holds a deleted resource until its workloads have been told to drop the proxy.
const Finalizer = "cloudsql.cloud.google.com/AuthProxyWorkload-finalizer"

// AuthProxyWorkload adds a Cloud SQL Auth Proxy to the pods of the workloads it selects.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.workloadSelector.kind`
// +kubebuilder:printcolumn:name="Workload",type=string,JSONPath=`.spec.workloadSelector.name`
// +kubebuilder:printcolumn:name="Up-to-date",type=string,JSONPath=`.status.conditions[?(@.type=="UpToDate")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="UpToDate")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="UpToDate")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AuthProxyWorkload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   AuthProxyWorkloadSpec   `json:"spec"`
	Status AuthProxyWorkloadStatus `json:"status,omitzero"`
}

// Selection returns the workloads that the resource is for.
func (w *AuthProxyWorkload) Selection() *podfitterv1.WorkloadSelector {
	return &w.Spec.WorkloadSelector
}

// Rolls reports whether healthy pods are replaced to follow the resource.
func (w *AuthProxyWorkload) Rolls() bool {
	return w.Spec.AuthProxyContainer == nil || w.Spec.AuthProxyContainer.RolloutStrategy != podfitterv1.RolloutNone
}

// AuthProxyWorkloadList is a list of AuthProxyWorkloads.
//
// +kubebuilder:object:root=true
type AuthProxyWorkloadList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AuthProxyWorkload `json:"items"`
}

// AuthProxyWorkloadSpec says which pods get a proxy, and what it connects to.
type AuthProxyWorkloadSpec struct {
	// WorkloadSelector picks the workloads, in this namespace. It cannot be changed.
	WorkloadSelector podfitterv1.WorkloadSelector `json:"workloadSelector"`

	// Instances are the databases that the proxy serves.
	// +kubebuilder:validation:MinItems=1
	Instances []Instance `json:"instances"`

	// AuthProxyContainer adjusts the proxy's container.
	// +optional
	AuthProxyContainer *AuthProxyContainer `json:"authProxyContainer,omitempty"`
}

// Instance is one database, served on a loopback port or a Unix socket.
type Instance struct {
	// ConnectionString is [domain:]project:region:instance, or the instance's DNS name.
	ConnectionString string `json:"connectionString"`

	// Port to listen on. If absent, the first free port from 5000 is taken.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Port *int32 `json:"port,omitempty"`

	// PortEnvName names a variable that gives every container the port.
	// +optional
	PortEnvName string `json:"portEnvName,omitempty"`

	// HostEnvName names a variable that gives every container the address, 127.0.0.1.
	// +optional
	HostEnvName string `json:"hostEnvName,omitempty"`

	// UnixSocketPath is an absolute path to listen on instead of a port.
	// Its parent directory is shared by all containers.
	// +optional
	UnixSocketPath string `json:"unixSocketPath,omitempty"`

	// UnixSocketPathEnvName names a variable that gives every container that path.
	// +optional
	UnixSocketPathEnvName string `json:"unixSocketPathEnvName,omitempty"`

	// AutoIAMAuthN logs in to the database as the pod's IAM principal.
	// +optional
	AutoIAMAuthN *bool `json:"autoIAMAuthN,omitempty"`

	// PrivateIP connects to the instance's private address.
	// +optional
	PrivateIP *bool `json:"privateIP,omitempty"`

	// PSC connects through Private Service Connect.
	// +optional
	PSC *bool `json:"psc,omitempty"`
}

// RefreshStrategy says when the proxy renews its database certificates.
// +kubebuilder:validation:Enum=lazy;background
type RefreshStrategy string

// The refresh strategies.
const (
	RefreshBackground RefreshStrategy = "background"
	RefreshLazy       RefreshStrategy = "lazy"
)

// AuthProxyContainer adjusts the proxy's container.
type AuthProxyContainer struct {
	// Container is injected as given, apart from its name. The instances and every
	// other setting here, except rolloutStrategy, then have no effect.
	// +optional
	Container *corev1.Container `json:"container,omitempty"`

	// Image replaces the default proxy image.
	// +optional
	Image string `json:"image,omitempty"`

	// Resources replaces the default requests of 1 CPU and 2Gi.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// SecurityContext replaces the default, which meets the restricted Pod Security level.
	// +optional
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`

	// MaxConnections limits open connections. Zero means no limit.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxConnections *int64 `json:"maxConnections,omitempty"`

	// MaxSigtermDelay is how many seconds the proxy waits for open connections at shutdown.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxSigtermDelay *int64 `json:"maxSigtermDelay,omitempty"`

	// MinSigtermDelay is how many seconds the proxy keeps accepting connections at shutdown.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinSigtermDelay *int64 `json:"minSigtermDelay,omitempty"`

	// SQLAdminAPIEndpoint replaces the address of the Cloud SQL Admin API.
	// +optional
	SQLAdminAPIEndpoint string `json:"sqlAdminAPIEndpoint,omitempty"`

	// Quiet limits the proxy's log to errors.
	// +optional
	Quiet bool `json:"quiet,omitempty"`

	// RefreshStrategy is background, or lazy where CPU is throttled between requests.
	// +kubebuilder:default=background
	// +optional
	RefreshStrategy RefreshStrategy `json:"refreshStrategy,omitempty"`

	// RolloutStrategy is Workload to replace running pods when this resource is created,
	// changed or deleted, or None to leave them. It cannot be changed.
	// +kubebuilder:default=Workload
	// +optional
	RolloutStrategy podfitterv1.RolloutStrategy `json:"rolloutStrategy,omitempty"`

	// Authentication sets the identity that the proxy acts as.
	// +optional
	Authentication *Authentication `json:"authentication,omitempty"`

	// AdminServer configures the proxy's loopback-only admin server.
	// +optional
	AdminServer *AdminServer `json:"adminServer,omitempty"`

	// Telemetry configures health checks, metrics and traces.
	// +optional
	Telemetry *Telemetry `json:"telemetry,omitempty"`
}

// Authentication sets the identity that the proxy acts as.
type Authentication struct {
	// ImpersonationChain lists service accounts: the target first, then its delegates.
	// +optional
	ImpersonationChain []string `json:"impersonationChain,omitempty"`
}

// AdminAPI is a part of the proxy's admin server.
type AdminAPI string

// The admin APIs.
const (
	AdminAPIDebug AdminAPI = "Debug"
	AdminAPIQuit  AdminAPI = "QuitQuitQuit"
)

// AdminServer configures the proxy's loopback-only admin server.
type AdminServer struct {
	// Port to listen on.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Port int32 `json:"port,omitempty"`

	// EnableAPIs lists Debug, QuitQuitQuit or both. QuitQuitQuit is on in any case.
	// +kubebuilder:validation:MinItems=1
	// +optional
	EnableAPIs []AdminAPI `json:"enableAPIs,omitempty"`
}

// Telemetry configures health checks, metrics and traces.
type Telemetry struct {
	// HTTPPort serves health checks and Prometheus metrics.
	// If absent, the first free port from 9801 is taken.
	// +optional
	HTTPPort *int32 `json:"httpPort,omitempty"`

	// Prometheus serves metrics at /metrics on that port.
	// +optional
	Prometheus *bool `json:"prometheus,omitempty"`

	// PrometheusNamespace prefixes those metrics, and turns them on.
	// +optional
	PrometheusNamespace *string `json:"prometheusNamespace,omitempty"`

	// QuotaProject is charged for Admin API calls.
	// +optional
	QuotaProject *string `json:"quotaProject,omitempty"`

	// TelemetryProject receives Cloud Monitoring metrics and Cloud Trace traces.
	// +optional
	TelemetryProject *string `json:"telemetryProject,omitempty"`

	// TelemetryPrefix prefixes the Cloud Monitoring metrics.
	// +optional
	TelemetryPrefix *string `json:"telemetryPrefix,omitempty"`

	// TelemetrySampleRate traces one request in this many.
	// +optional
	TelemetrySampleRate *int `json:"telemetrySampleRate,omitempty"`

	// DisableTraces turns Cloud Trace off.
	// +optional
	DisableTraces *bool `json:"disableTraces,omitempty"`

	// DisableMetrics turns Cloud Monitoring off.
	// +optional
	DisableMetrics *bool `json:"disableMetrics,omitempty"`
}
