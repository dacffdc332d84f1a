package serving

import (
	"errors"
	"time"
)

// Source says who issues the certificate. It is the value of the --cert-source flag.
type Source string

// The sources.
const (
	SelfSigned  Source = "self-signed"
	CertManager Source = "cert-manager"
)

// Options configure a Keeper.
type Options struct {
	Source Source
	// Namespace holds the Secrets.
	Namespace string
	// Hosts are the DNS names and IP addresses that clients dial.
	Hosts []string
	// Validity and AuthorityValidity are the lives of self-signed leaves and roots.
	Validity, AuthorityValidity time.Duration
	// PropagationDelay is how long a new root is published before a certificate under it is served.
	PropagationDelay time.Duration
}

// Validate refuses durations under which a certificate would expire before its replacement is served.
func (o Options) Validate() error {
	switch {
	case o.PropagationDelay <= 0:
		return errors.New("--cert-propagation-delay must be positive")
	case o.Validity < 6*o.PropagationDelay || o.Validity < 6*time.Second:
		return errors.New("--cert-validity must be at least 6s, and six times --cert-propagation-delay")
	case o.AuthorityValidity < o.Validity:
		return errors.New("--ca-validity must be no shorter than --cert-validity")
	}
	return nil
}
