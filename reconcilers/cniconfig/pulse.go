package cniconfig

import (
	"context"
	"time"
)

const (
	pulseInterval = 5 * time.Second
	// After a pause of the Lease's duration another replica may lead.
	longestPause = 15 * time.Second
)

func (r *reconciler) keepPulse(ctx context.Context) error {
	for ticks := time.Tick(pulseInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			r.mu.Lock()
			r.checkPulse(time.Now())
			r.mu.Unlock()
		}
	}
}

// checkPulse starts every pool afresh if the process was frozen. A leader that was deposed meanwhile
// runs on for ten seconds before it gives up its Lease, and its free addresses are no longer free.
// A fresh pool hands out and returns none of them for a cool-down, which is longer.
func (r *reconciler) checkPulse(now time.Time) {
	if pause := now.Sub(r.pulse); pause > longestPause && !r.pulse.IsZero() {
		r.log.Info("Reading all addresses again, since another replica may have led during a pause", "pause", pause)
		for key, h := range r.hosts {
			h.pool = h.pool.Afresh(now)
			r.podQueue.wake(0, key)
		}
	}
	r.pulse = now
}
