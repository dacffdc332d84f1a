package enforcer

import (
	"fmt"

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

// Mode says what a pod may do while no policy selects it. It is the value of a flag.
type Mode string

const (
	// Standard allows everything, as Kubernetes specifies.
	Standard Mode = "standard"
	// Strict allows nothing, except in exempt namespaces.
	Strict Mode = "strict"
)

// Set implements pflag.Value.
func (m *Mode) Set(text string) error {
	if Mode(text) != Standard && Mode(text) != Strict {
		return fmt.Errorf("choose %s or %s", Standard, Strict)
	}
	*m = Mode(text)
	return nil
}

func (m *Mode) String() string { return string(*m) }

// Type names the flag's argument in help text.
func (*Mode) Type() string { return "mode" }
