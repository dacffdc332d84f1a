// Package install names the parts of one podfitter installation, and says what it serves.
package install

import "slices"

const (
	// Name is shared by the Service, the Deployment, the Lease and both webhook configurations.
	Name = "podfitter"
	// ApplierName is shared by the Deployment and the Lease of a Work applier that runs alone.
	ApplierName = Name + "-work"
	// DefaultSystemNamespace is where the chart puts podfitter.
	DefaultSystemNamespace = "podfitter-system"

	// PodWebhookPath serves every pod mutator.
	PodWebhookPath = "/mutate-pods"
)

// Scope is the set of namespaces whose pods podfitter handles.
type Scope struct {
	// SystemNamespace is podfitter's own.
	SystemNamespace string
	// Namespaces limits podfitter to these. Empty means all.
	Namespaces []string
}

// Exempt lists the namespaces that are never intercepted, so that the cluster
// and podfitter itself can always start.
func (s Scope) Exempt() []string {
	return slices.Compact([]string{"kube-system", s.SystemNamespace})
}

// Serves reports whether pods in the namespace pass through podfitter.
func (s Scope) Serves(namespace string) bool {
	if namespace == "kube-system" || namespace == s.SystemNamespace {
		return false
	}
	return s.Watches(namespace)
}

// Watches reports whether podfitter reads the namespace, which it does for exempt ones too.
func (s Scope) Watches(namespace string) bool {
	return len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
}
