package enforcer

import (
	"fmt"
	"slices"

	"github.com/podfitter/podfitter/internal/firewall"
)

// policy is the union of a parent's slices.
type policy struct {
	slices []*Slice
	// allowed is nil in a direction that the policy does not isolate.
	allowed [len(firewall.Directions)]*firewall.Allowance
	ignored []string
}

func unite(from parent, siblings []*Slice, matchServices bool) *policy {
	p := &policy{slices: siblings}
	for _, direction := range firewall.Directions {
		if !isolates(siblings, direction) {
			continue
		}
		var ignored []string
		for _, slice := range siblings {
			ignored = append(ignored, slice.sides[direction].ignored...)
		}
		allowance := &firewall.Allowance{Policy: from.String(), Group: from.group}
		var err error
		if allowance.Grants, err = grantsOf(siblings, direction, func(peer) bool { return true }); err != nil {
			ignored = []string{"every entry, since " + err.Error()}
		} else if matchServices && direction == firewall.Egress {
			// A wider block would let a Service carry traffic into the block's exceptions. A part is within the limit if the whole is.
			allowance.BeforeNAT, _ = grantsOf(siblings, direction, func(p peer) bool { return p.namesHost })
		}
		p.allowed[direction] = allowance
		for _, reason := range ignored {
			p.ignored = append(p.ignored, fmt.Sprintf("%s, %s: %s", from, direction, reason))
		}
	}
	slices.Sort(p.ignored)
	return p
}

// isolates goes by the listed directions. Only if there are none does it go by which have entries.
func isolates(siblings []*Slice, direction firewall.Direction) bool {
	if slices.ContainsFunc(siblings, func(s *Slice) bool { return s.isolation != nil }) {
		return slices.ContainsFunc(siblings, func(s *Slice) bool { return slices.Contains(s.isolation, direction) })
	}
	return slices.ContainsFunc(siblings, func(s *Slice) bool { return s.sides[direction].written > 0 })
}

func grantsOf(siblings []*Slice, direction firewall.Direction, wanted func(peer) bool) ([]firewall.Grant, error) {
	var grants []firewall.Grant
	for _, slice := range siblings {
		for _, p := range slice.sides[direction].peers {
			if !wanted(p) {
				continue
			}
			if len(grants)+len(p.addresses)*len(p.ports) > firewall.MaxGrants {
				return nil, firewall.ErrTooManyGrants
			}
			for _, addresses := range p.addresses {
				for _, ports := range p.ports {
					grants = append(grants, firewall.Grant{Addresses: addresses, Ports: ports})
				}
			}
		}
	}
	return firewall.Union(grants)
}
