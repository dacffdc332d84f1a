package ippool

import (
	"net/netip"
	"slices"
)

// demand sums up the blocks of the pool's mode.
type demand struct {
	blocks, waiting int
	// taken addresses are in use or cooling; occupied blocks have such an address.
	taken, occupied int
	// spare addresses are free and will be usable without a wait for a cool-down.
	spare int
}

// demand counts quarantined addresses as taken, or else as free.
func (p *Pool) demand(all []usage, quarantinedAsTaken bool) demand {
	d := demand{waiting: len(p.pods) - len(p.holders)}
	for _, u := range all {
		if !p.current(u.prefix) {
			continue
		}
		taken := u.used + u.cooling
		if !u.quarantined() {
			d.spare += len(u.free)
		} else if quarantinedAsTaken {
			taken += len(u.free)
		}
		d.blocks++
		d.taken += taken
		d.occupied += min(taken, 1)
	}
	return d
}

// wanted is how many blocks the targets call for, whatever the slots allow.
func (p *Pool) wanted(d demand) int {
	blocksFor := func(addresses int) int { return (addresses + int(p.policy.Mode) - 1) / int(p.policy.Mode) }
	switch targets := p.policy.Targets; {
	case p.policy.Mode == Draining:
		return 0
	case targets.WarmPrefixes > 0:
		return max(d.occupied, blocksFor(d.taken+d.waiting)) + targets.WarmPrefixes
	default:
		return blocksFor(max(d.taken+d.waiting+targets.WarmAddresses, targets.MinimumAddresses))
	}
}

// surplus lists the idle blocks that the targets do not call for.
func (p *Pool) surplus(all []usage) (blocks []netip.Prefix) {
	d := p.demand(all, true)
	excess := d.blocks - p.wanted(d)
	for _, u := range slices.Backward(all) {
		switch {
		case !u.idle():
		case !p.current(u.prefix):
			blocks = append(blocks, u.prefix)
		case excess > 0:
			blocks = append(blocks, u.prefix)
			excess--
		}
	}
	return blocks
}

// shortage is how many blocks to ask for. Quarantined addresses are replaced only
// for a pod that waits; otherwise each restart would grow and shrink every pool.
func (p *Pool) shortage(all []usage) int {
	d := p.demand(all, false)
	if d.waiting > d.spare {
		d = p.demand(all, true)
	}
	return max(min(p.wanted(d)-d.blocks, p.policy.Slots-len(all)), 0)
}

// Capacity is how many pods that request an address the node can serve. It is not known before the first Observe.
func (p *Pool) Capacity() (pods int, known bool) {
	slots, held, elsewhere := p.policy.Slots, 0, len(p.holders)
	for _, u := range p.census() {
		if p.current(u.prefix) {
			held++
			elsewhere -= u.used
		} else if u.used > 0 {
			slots--
		}
	}
	if p.exhausted {
		slots = held
	}
	pods = max(slots, 0)*int(p.policy.Mode) + elsewhere
	for _, pod := range p.pods {
		// The scheduler does not know that these take an address.
		if !pod.Requests && (p.policy.Mode != Draining || p.holders[pod.UID].IsValid()) {
			pods--
		}
	}
	return max(pods, 0), !p.observed.IsZero() || p.policy.Mode == Draining
}
