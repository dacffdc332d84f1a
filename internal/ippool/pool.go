// Package ippool keeps the books of one network interface's addresses. It makes no
// calls and reads no clock: its caller tells it what pods and EC2 show, and when.
//
// EC2 assigns blocks, each of which takes one of the interface's slots: a
// secondary address, written as a /32, or a /28 prefix.
package ippool

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podfitter/podfitter/internal/backoff"
)

// Mode is the kind of block that new pods get addresses from. Its value is the block's size.
type Mode int

// Blocks of any other kind than the pool's mode are returned as their pods end.
const (
	Draining  Mode = 0
	Secondary Mode = 1
	Prefix    Mode = 16
)

func size(block netip.Prefix) int { return 1 << (32 - block.Bits()) }

// Targets say how many spare addresses to hold. A positive WarmPrefixes replaces the other two.
type Targets struct{ WarmAddresses, MinimumAddresses, WarmPrefixes int }

// Policy is what the settings mean for one node.
type Policy struct {
	Mode Mode
	Targets
	Slots int
	// CoolDown is at least MaxLag.
	CoolDown time.Duration
}

// Pod is an unfinished pod that has an address, or is to get one.
type Pod struct {
	UID     types.UID
	Address netip.Addr
	// Requests is whether the scheduler counts the pod against the node's capacity.
	Requests bool
}

// Pool is not safe for concurrent use.
type Pool struct {
	policy Policy
	pods   []Pod
	// holders includes the addresses handed out that pods do not show yet.
	holders map[types.UID]netip.Addr
	freed   map[netip.Addr]time.Time

	blocks map[netip.Prefix]*block
	// returned keeps a lagging description from bringing a block back.
	returned map[netip.Prefix]time.Time
	// observed is when the latest description was asked for.
	observed time.Time
	// changing is when the change that is under way began.
	changing time.Time
	// unsureUntil is when a change of unknown outcome, ours or an earlier leader's, must be visible.
	unsureUntil time.Time
	retry       backoff.Retry
	// exhausted is whether the subnet refused a request that is still unmet.
	exhausted bool
}

// New returns a pool that hands out and changes nothing before its first Observe.
func New(now time.Time) *Pool {
	return &Pool{
		holders: map[types.UID]netip.Addr{}, freed: map[netip.Addr]time.Time{},
		blocks: map[netip.Prefix]*block{}, returned: map[netip.Prefix]time.Time{}, unsureUntil: now.Add(MaxLag),
	}
}

// Afresh returns a pool with the same policy and pods, which has yet to see the interface.
func (p *Pool) Afresh(now time.Time) *Pool {
	fresh := New(now)
	fresh.Update(now, p.policy, p.pods)
	return fresh
}

// Addresses yields every address of the pool's blocks, in no order.
func (p *Pool) Addresses(yield func(netip.Addr) bool) {
	for prefix := range p.blocks {
		for address := prefix.Addr(); prefix.Contains(address); address = address.Next() {
			if !yield(address) {
				return
			}
		}
	}
}

// Update takes the present policy and pods. The address of a pod that is no longer listed starts to cool down.
func (p *Pool) Update(now time.Time, policy Policy, pods []Pod) {
	if policy.Mode != p.policy.Mode {
		// The failures were about the other kind of block.
		p.exhausted = false
		if p.retry.At.After(now) {
			p.retry = backoff.Retry{At: now}
		}
	}
	p.policy, p.pods = policy, pods

	holders := make(map[types.UID]netip.Addr, len(pods))
	for _, pod := range pods {
		if address := cmp.Or(pod.Address, p.holders[pod.UID]); address.IsValid() {
			holders[pod.UID] = address
		}
	}
	for uid, address := range p.holders {
		if holders[uid] != address {
			p.freed[address] = now
		}
	}
	p.holders = holders
	maps.DeleteFunc(p.freed, func(_ netip.Addr, at time.Time) bool { return now.Sub(at) >= policy.CoolDown })
}

// Take gives a listed pod an address from the fullest block with room, and returns that block too.
// Asking again gives the same one, so a write of unknown outcome can be repeated.
func (p *Pool) Take(uid types.UID) (address netip.Addr, from netip.Prefix, ok bool) {
	address, promised := p.holders[uid]
	var fullest *usage
	for _, u := range p.census() {
		if promised && u.confirmed && u.prefix.Contains(address) {
			return address, u.prefix, true
		}
		if p.current(u.prefix) && u.confirmed && len(u.free) > 0 && (fullest == nil || len(u.free) < len(fullest.free)) {
			fullest = &u
		}
	}
	if fullest == nil {
		return netip.Addr{}, netip.Prefix{}, false
	}
	p.holders[uid] = fullest.free[0]
	return fullest.free[0], fullest.prefix, true
}

// NextCooled returns when the next address ends its cool-down, or zero.
func (p *Pool) NextCooled() time.Time {
	if len(p.freed) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(slices.Collect(maps.Values(p.freed)), time.Time.Compare).Add(p.policy.CoolDown)
}

// Mode returns the mode of the latest Update.
func (p *Pool) Mode() Mode { return p.policy.Mode }

func (p *Pool) current(block netip.Prefix) bool { return size(block) == int(p.policy.Mode) }

// usage is what a block's addresses are doing.
type usage struct {
	*block
	prefix        netip.Prefix
	used, cooling int
	free          []netip.Addr
}

func (u usage) idle() bool { return u.confirmed && u.used+u.cooling == 0 }

// census lists the blocks in the order of their addresses.
func (p *Pool) census() []usage {
	held := make(map[netip.Addr]bool, len(p.holders))
	for _, address := range p.holders {
		held[address] = true
	}
	all := make([]usage, 0, len(p.blocks))
	for _, prefix := range slices.SortedFunc(maps.Keys(p.blocks), netip.Prefix.Compare) {
		u := usage{block: p.blocks[prefix], prefix: prefix}
		for address := prefix.Addr(); prefix.Contains(address); address = address.Next() {
			switch _, cooling := p.freed[address]; {
			case held[address]:
				u.used++
			case cooling:
				u.cooling++
			default:
				u.free = append(u.free, address)
			}
		}
		all = append(all, u)
	}
	return all
}

// Counts are the pool's addresses by state, and the pods that have none.
type Counts struct {
	Used, Warm int
	// Cooling includes the quarantined addresses.
	Cooling int
	// Unconfirmed addresses were assigned, but no description has shown them yet.
	Unconfirmed int
	Waiting     int
}

// Counts covers blocks of both kinds.
func (p *Pool) Counts() Counts {
	counts := Counts{Waiting: len(p.pods) - len(p.holders)}
	for _, u := range p.census() {
		counts.Used += u.used
		counts.Cooling += u.cooling
		switch {
		case u.confirmed:
			counts.Warm += len(u.free)
		case u.quarantined():
			counts.Cooling += len(u.free)
		default:
			counts.Unconfirmed += len(u.free)
		}
	}
	return counts
}
