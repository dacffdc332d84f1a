package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HTTP configures how Fleet Server is reached.
type HTTP struct {
	// Service is the start of Fleet Server's Service: metadata and spec.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Service ServiceTemplate `json:"service,omitempty,omitzero"`
	TLS     TLS             `json:"tls,omitempty,omitzero"`
}

// ServiceTemplate is a Service without a name.
type ServiceTemplate struct {
	Metadata metav1.ObjectMeta  `json:"metadata,omitempty,omitzero"`
	Spec     corev1.ServiceSpec `json:"spec,omitempty,omitzero"`
}

// TLS says where Fleet Server's certificate comes from.
type TLS struct {
	// SelfSignedCertificate adjusts a certificate that podfitter issues or requests.
	SelfSignedCertificate SelfSignedCertificate `json:"selfSignedCertificate,omitempty,omitzero"`
	// Certificate is a Secret with tls.crt and tls.key to serve, or with ca.crt and ca.key to sign with.
	Certificate SecretRef `json:"certificate,omitempty,omitzero"`
	Client      ClientTLS `json:"client,omitempty,omitzero"`
}

// Enabled reports whether Fleet Server speaks TLS.
func (t TLS) Enabled() bool {
	return !t.SelfSignedCertificate.Disabled || t.Certificate.SecretName != ""
}

// SelfSignedCertificate adjusts an issued certificate.
type SelfSignedCertificate struct {
	// SubjectAltNames are added to the Service's own names.
	// +kubebuilder:validation:MaxItems=100
	SubjectAltNames []SubjectAltName `json:"subjectAltNames,omitempty"`
	// Disabled serves plain HTTP, unless there is a certificate.secretName.
	Disabled bool `json:"disabled,omitempty"`
}

// SubjectAltName is a DNS name, an IP address, or both.
type SubjectAltName struct {
	DNS string `json:"dns,omitempty"`
	IP  string `json:"ip,omitempty"`
}

// ClientTLS says what Fleet Server asks of its clients.
type ClientTLS struct {
	// Authentication requires a client certificate.
	Authentication bool `json:"authentication,omitempty"`
}
