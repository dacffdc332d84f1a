package enforcer

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfitter/podfitter/internal/firewall"
)

// purger forgets the connections of addresses whose pods have gone, so that the next owner inherits none.
// That reads every tracked connection, which a new pod's rules should not wait for.
type purger struct {
	added signal

	mu      sync.Mutex
	pending []netip.Addr
	err     error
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
		addresses := sets.New(p.pending...)
		p.pending = nil
		p.mu.Unlock()

		err := firewall.ForgetConnections(addresses)
		log.V(1).Info("Forgot connections", "addresses", addresses.UnsortedList(), "error", err)
		p.mu.Lock()
		p.err = err
		p.mu.Unlock()
		if err != nil {
			time.AfterFunc(checkInterval, func() { p.add(addresses.UnsortedList()) })
		}
	}
}
