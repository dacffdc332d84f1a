package ippool

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/podfitter/podfitter/internal/backoff"
)

const (
	// MaxLag is how far a description is assumed to trail a change, at worst.
	MaxLag = 30 * time.Second

	// lookInterval finds what others changed. Its multiples are the same for every pool, so looks batch.
	lookInterval = time.Minute
	firstRecheck = 250 * time.Millisecond
	// A confirmation that takes longer than this is worth reporting.
	slowConfirmation = 2 * time.Second
)

// block is handed out, or returned, only once a description has confirmed it.
type block struct {
	since time.Time
	// found marks a block of unknown history. A pod may just have left it, or it may be
	// gone and the description late. So it is confirmed only after a cool-down.
	found     bool
	confirmed bool
}

func (b *block) quarantined() bool { return b.found && !b.confirmed }

func (p *Pool) confirmableAt(b *block) time.Time {
	if b.found {
		return b.since.Add(p.policy.CoolDown)
	}
	return b.since
}

// Discrepancies are where a description disagrees with the books.
type Discrepancies struct {
	// Late blocks were assigned a while ago, and are still not shown.
	Late []netip.Prefix
	// Lost blocks were taken off the interface by someone else while a pod used them.
	Lost []netip.Prefix
}

// Observe takes a description of the interface, which was asked for at one time and answered now.
func (p *Pool) Observe(asked, now time.Time, shown []netip.Prefix) (d Discrepancies) {
	p.observed = asked
	if p.changing.IsZero() {
		maps.DeleteFunc(p.returned, func(_ netip.Prefix, at time.Time) bool { return asked.Sub(at) >= MaxLag })
	}
	for _, u := range p.census() {
		switch age := asked.Sub(u.since); {
		case slices.Contains(shown, u.prefix):
			u.confirmed = u.confirmed || !asked.Before(p.confirmableAt(u.block))
		case age >= MaxLag:
			delete(p.blocks, u.prefix)
			// One that was never confirmed may be a late echo, which overlaps a real block.
			if u.confirmed && u.used > 0 {
				d.Lost = append(d.Lost, u.prefix)
			}
		case age >= slowConfirmation && !u.found && !u.confirmed:
			d.Late = append(d.Late, u.prefix)
		}
	}
	for _, prefix := range shown {
		if _, returned := p.returned[prefix]; !returned && p.blocks[prefix] == nil {
			p.blocks[prefix] = &block{since: now, found: true}
		}
	}
	return d
}

// NextLook returns when the pool wants its next description.
func (p *Pool) NextLook() time.Time {
	next := p.observed.Truncate(lookInterval).Add(lookInterval)
	consider := func(at time.Time) {
		if at.After(p.observed) && at.Before(next) {
			next = at
		}
	}
	consider(p.retry.At)
	if p.policy.Mode == Draining {
		consider(p.unsureUntil)
	}
	for _, b := range p.blocks {
		if b.confirmed {
			continue
		}
		due := p.confirmableAt(b)
		if !due.After(p.observed) {
			// Waiting as long as it is overdue doubles the interval.
			due = p.observed.Add(max(p.observed.Sub(due), firstRecheck))
		}
		consider(due)
	}
	return next
}

// Change is one call to EC2: a number of blocks of a mode to assign, or else blocks to return.
type Change struct {
	Mode   Mode
	Assign int
	Return []netip.Prefix
}

// Begin returns the next change, if one is due. It must be followed by Succeeded or Failed.
func (p *Pool) Begin(now time.Time) (change Change, due bool) {
	// A failed call may have had its effect, so only a later description allows another.
	if !p.changing.IsZero() || p.observed.IsZero() || p.observed.Before(p.retry.At) {
		return change, false
	}
	all := p.census()
	if change.Return = p.surplus(all); len(change.Return) == 0 {
		change.Mode, change.Assign = p.policy.Mode, p.shortage(all)
		if p.exhausted = p.exhausted && change.Assign > 0; p.exhausted {
			// EC2 gives all that is asked for or nothing, and the subnet may have a few left.
			change.Assign = 1
		}
		if change.Assign == 0 {
			return Change{}, false
		}
	}
	for _, prefix := range change.Return {
		delete(p.blocks, prefix)
		p.returned[prefix] = now
	}
	p.changing = now
	return change, true
}

// Succeeded ends a change, with the blocks that EC2 says it assigned. It reports false,
// having counted a failure, if an assignment brought nothing new.
func (p *Pool) Succeeded(now time.Time, change Change, assigned []netip.Prefix) bool {
	progress := len(change.Return) > 0
	for _, prefix := range change.Return {
		p.returned[prefix] = now
	}
	for _, prefix := range assigned {
		// A description may have overtaken the answer.
		if known := p.blocks[prefix]; known == nil || known.since.After(p.changing) {
			p.blocks[prefix], progress = &block{since: now}, true
			delete(p.returned, prefix)
		}
	}
	if !progress {
		p.Failed(now, change, false)
		return false
	}
	p.changing, p.retry = time.Time{}, backoff.Retry{}
	return true
}

// Failed ends a change whose outcome is unknown. exhausted is whether the subnet has no room.
func (p *Pool) Failed(now time.Time, change Change, exhausted bool) {
	for _, prefix := range change.Return {
		delete(p.returned, prefix)
		p.blocks[prefix] = &block{since: now, found: true}
	}
	p.exhausted = p.exhausted || exhausted && change.Mode == p.policy.Mode
	p.changing, p.unsureUntil = time.Time{}, now.Add(MaxLag)
	p.retry.Fail(now)
}

// Drained reports whether the pool wants nothing, and the interface is sure to hold nothing.
func (p *Pool) Drained() bool {
	return p.policy.Mode == Draining && len(p.blocks) == 0 && p.changing.IsZero() && !p.observed.Before(p.unsureUntil)
}
