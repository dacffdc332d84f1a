package enforcer

import (
	"github.com/podfitter/podfitter/internal/install"
)

// Options configure the enforcer of one node.
type Options struct {
	NodeName string
	Scope    install.Scope
	Mode     Mode
	// MatchServiceAddresses lets an egress ipBlock of one address match a Service's.
	MatchServiceAddresses bool
}

// Mode says what a pod may do while no policy selects it.
type Mode string

const (
	// Standard allows everything, as Kubernetes specifies.
	Standard Mode = "standard"
	// Strict allows nothing, except in exempt namespaces.
	Strict Mode = "strict"
)
