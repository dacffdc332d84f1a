package sidecar

import corev1 "k8s.io/api/core/v1"

// nonRootUser is the USER of distroless images, and so of most proxies.
const nonRootUser int64 = 65532

// SecurityContext returns a copy of the user's, or else one that meets the
// restricted Pod Security level, and so every level.
func SecurityContext(given *corev1.SecurityContext) *corev1.SecurityContext {
	if given != nil {
		return given.DeepCopy()
	}
	return &corev1.SecurityContext{
		RunAsNonRoot:             new(true),
		ReadOnlyRootFilesystem:   new(true),
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}
