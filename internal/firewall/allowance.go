package firewall

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
)

// MaxGrants bounds the pairs of addresses and ports of one policy in one direction.
const MaxGrants = 250_000

// ErrTooManyGrants is for a policy past MaxGrants.
var ErrTooManyGrants = fmt.Errorf("it has more than %d pairs of addresses and ports", MaxGrants)

// Allowance is what one policy allows in one direction. It never changes, so that
// a [Table] can tell by its pointer that there is nothing to do.
type Allowance struct {
	// Policy and Group tell it from the others of its direction in a Ruleset.
	Policy, Group string
	// Grants must come from [Union].
	Grants []Grant
	// BeforeNAT are grants of single addresses that also match a packet's original destination. Each takes a rule.
	BeforeNAT []Grant
}

// Grant allows some ports of some addresses.
type Grant struct {
	Addresses Range
	Ports     Ports
}

// Range is the addresses from First to Last, of one family.
type Range struct{ First, Last netip.Addr }

func (r Range) single() bool { return r.First == r.Last }

func (r Range) contains(address netip.Addr) bool {
	return !address.Less(r.First) && !r.Last.Less(address)
}

// Ports is the ports from First to Last of an IP protocol. The zero value is all of every protocol.
type Ports struct {
	Protocol    uint8
	First, Last uint16
}

// AllPorts is every port of a protocol.
func AllPorts(protocol uint8) Ports { return Ports{Protocol: protocol, Last: math.MaxUint16} }

// exact reports whether a hash lookup can match the grant.
func (g Grant) exact() bool {
	return g.Addresses.single() && g.Ports.First == g.Ports.Last
}

// Union returns the same traffic as sorted grants. No two that share a set overlap, which the kernel
// would refuse. Single addresses have sets of their own, so that a block's ports do not cut up those of every pod.
func Union(grants []Grant) ([]Grant, error) {
	type rivals struct {
		protocol uint8
		// host is zero for blocks.
		host netip.Addr
	}
	var union []Grant
	ranged := map[rivals][]Grant{}
	for _, grant := range grants {
		if grant.exact() {
			union = append(union, grant)
			continue
		}
		key := rivals{protocol: grant.Ports.Protocol}
		if grant.Addresses.single() {
			key.host = grant.Addresses.First
		}
		ranged[key] = append(ranged[key], grant)
	}
	for _, overlapping := range ranged {
		pieces, err := disjoint(overlapping, MaxGrants-len(union))
		if err != nil {
			return nil, err
		}
		union = append(union, pieces...)
	}
	if len(union) > MaxGrants {
		return nil, ErrTooManyGrants
	}
	slices.SortFunc(union, func(a, b Grant) int {
		return cmp.Or(a.Addresses.First.Compare(b.Addresses.First), a.Addresses.Last.Compare(b.Addresses.Last),
			cmp.Compare(a.Ports.Protocol, b.Ports.Protocol), cmp.Compare(a.Ports.First, b.Ports.First), cmp.Compare(a.Ports.Last, b.Ports.Last))
	})
	return slices.Compact(union), nil
}

// disjoint cuts the grants of one protocol wherever a port range starts or ends, and merges the addresses in each band.
func disjoint(grants []Grant, limit int) ([]Grant, error) {
	var cuts []int
	for _, grant := range grants {
		cuts = append(cuts, int(grant.Ports.First), int(grant.Ports.Last)+1)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)

	bands := make([][]Range, len(cuts)-1)
	for _, grant := range grants {
		for i, _ := slices.BinarySearch(cuts, int(grant.Ports.First)); cuts[i] <= int(grant.Ports.Last); i++ {
			if limit--; limit < 0 {
				return nil, ErrTooManyGrants
			}
			bands[i] = append(bands[i], grant.Addresses)
		}
	}
	var pieces []Grant
	for i, band := range bands {
		for _, addresses := range merge(band) {
			pieces = append(pieces, Grant{addresses, Ports{grants[0].Ports.Protocol, uint16(cuts[i]), uint16(cuts[i+1] - 1)}})
		}
	}
	return pieces, nil
}

// merge joins ranges that overlap. Neighbours stay apart, so that a pod that comes or goes changes one element.
func merge(ranges []Range) []Range {
	slices.SortFunc(ranges, func(a, b Range) int { return a.First.Compare(b.First) })
	var merged []Range
	for _, r := range ranges {
		// Every IPv4 address sorts before every IPv6 one, so families never join.
		if last := len(merged) - 1; last < 0 || merged[last].Last.Less(r.First) {
			merged = append(merged, r)
		} else if merged[last].Last.Less(r.Last) {
			merged[last].Last = r.Last
		}
	}
	return merged
}

// Subtract returns the addresses of the prefix that are in none of the holes.
func Subtract(prefix netip.Prefix, holes []netip.Prefix) []Range {
	var taken []Range
	for _, hole := range holes {
		if hole.Overlaps(prefix) {
			taken = append(taken, rangeOf(hole))
		}
	}
	var left []Range
	rest := rangeOf(prefix)
	for _, hole := range merge(taken) {
		if rest.First.Less(hole.First) {
			left = append(left, Range{rest.First, hole.First.Prev()})
		}
		if !hole.Last.Less(rest.Last) {
			return left
		}
		rest.First = hole.Last.Next()
	}
	return append(left, rest)
}

func rangeOf(prefix netip.Prefix) Range {
	first := prefix.Masked().Addr()
	bytes := first.AsSlice()
	for bit := prefix.Bits(); bit < first.BitLen(); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return Range{first, last}
}

func (r Range) String() string {
	if r.single() {
		return r.First.String()
	}
	for bits := range r.First.BitLen() {
		if prefix := netip.PrefixFrom(r.First, bits); rangeOf(prefix) == r {
			return prefix.String()
		}
	}
	return r.First.String() + "-" + r.Last.String()
}
