package enforcer

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfitter/podfitter/internal/firewall"
)

// sliceLag is how long slices may take to reflect an address's new owner.
const sliceLag = time.Second

// purger forgets the connections of addresses whose pods have gone, so that the next owner inherits none.
// That reads every tracked connection, which a new pod's rules should not wait for.
type purger struct {
	added signal

	mu      sync.Mutex
	rules   *firewall.Ruleset
	pending []netip.Addr
	err     error
}

// follow takes note of the rules in force. An address that has a new owner is looked at twice, since at first they may be its last owner's.
func (p *purger) follow(rules *firewall.Ruleset, vacated []netip.Addr) {
	p.mu.Lock()
	p.rules = rules
	p.mu.Unlock()
	p.add(vacated)
	if taken := slices.DeleteFunc(vacated, func(address netip.Addr) bool { return rules.PodAt(address) == nil }); len(taken) > 0 {
		time.AfterFunc(sliceLag, func() { p.add(taken) })
	}
}

func (p *purger) add(addresses []netip.Addr) {
	if len(addresses) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending = append(p.pending, addresses...)
	p.added.raise()
}

func (p *purger) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *purger) run(ctx context.Context, log logr.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.added:
		}
		p.mu.Lock()
		addresses, rules := sets.New(p.pending...), p.rules
		p.pending = nil
		p.mu.Unlock()

		err := firewall.ForgetConnections(addresses, rules)
		log.V(1).Info("Forgot connections", "addresses", addresses.UnsortedList(), "error", err)
		p.mu.Lock()
		p.err = err
		p.mu.Unlock()
		if err != nil {
			time.AfterFunc(checkInterval, func() { p.add(addresses.UnsortedList()) })
		}
	}
}
