package install

const (
	// ServingSecret holds the certificate that every replica serves, and the state of its rotation.
	ServingSecret = "podfitter-serving-cert"
	// IssuedSecret is where cert-manager delivers certificates.
	IssuedSecret = "podfitter-issued-cert"

	// UninstallingAnnotation on the MutatingWebhookConfiguration tells every manager to stop.
	UninstallingAnnotation = "podfitter.dev/uninstalling"
)

// Labels go on the objects that podfitter creates for itself at run time.
func Labels() map[string]string {
	return map[string]string{"app.kubernetes.io/name": Name, "app.kubernetes.io/managed-by": Name}
}
