package registration

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfitter/podfitter/certs"
)

// Registration is what the two configurations say, for a reader outside the manager.
type Registration struct {
	// Target is where the open entry sends pods. It is nil if there is no such entry.
	Target *admissionv1.WebhookClientConfig
	// Roots are those that every entry trusts.
	Roots  certs.Bundle
	Closed sets.Set[string]
}

// Inspect reads the entries of the two configurations.
func Inspect(mutating []admissionv1.MutatingWebhook, validating []admissionv1.ValidatingWebhook) Registration {
	r := Registration{Roots: commonRoots(targets(mutating, validating))}
	_, r.Closed = closedNamespaces(mutating)
	if open, found := findEntry(mutating, openEntryName); found {
		r.Target = &open.ClientConfig
	}
	return r
}
