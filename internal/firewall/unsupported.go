//go:build !linux

package firewall

import (
	"errors"
	"net/netip"

	"k8s.io/apimachinery/pkg/util/sets"
)

var errUnsupported = errors.New("network policy can be enforced only on Linux")

// Table fails in all it does.
type Table struct{}

// Apply fails.
func (*Table) Apply(*Ruleset) ([]netip.Addr, error) { return nil, errUnsupported }

// Drift finds none, as nothing was applied.
func (*Table) Drift() string { return "" }

// Drops fails.
func (*Table) Drops() (Drops, error) { return nil, errUnsupported }

// Remove fails.
func (*Table) Remove() error { return errUnsupported }

// InspectHost fails.
func InspectHost([]Pod) ([]uint32, error) { return nil, errUnsupported }

// ForgetConnections fails.
func ForgetConnections(sets.Set[netip.Addr], *Ruleset) error { return errUnsupported }
