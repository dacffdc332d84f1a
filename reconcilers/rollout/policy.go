package rollout

import (
	"errors"
	"time"
)

// Mode says whether podfitter replaces stale pods or only reports them.
type Mode string

// The modes.
const (
	Apply  Mode = "apply"
	Report Mode = "report"
)

// Policy is the installation's settings for rollouts.
type Policy struct {
	Mode Mode
	// Delay is how long changes must have stopped before a rollout starts.
	Delay time.Duration
	// MaxConcurrent bounds the rollouts under way in the cluster.
	MaxConcurrent int
	// StuckAfter is how long a rollout counts towards that bound without making progress.
	StuckAfter time.Duration
}

// DefaultPolicy starts a rollout well within 3 s of a change.
func DefaultPolicy() Policy {
	return Policy{Mode: Apply, Delay: 1500 * time.Millisecond, MaxConcurrent: 10, StuckAfter: 2 * time.Minute}
}

// Validate names the flag of a setting that cannot work.
func (p Policy) Validate() error {
	switch {
	case p.MaxConcurrent < 1:
		return errors.New("--max-concurrent-rollouts must be at least 1; --rollouts=report starts none")
	case p.Delay < 0:
		return errors.New("--rollout-delay must not be negative")
	case p.StuckAfter <= 0:
		return errors.New("--rollout-stuck-after must be positive")
	}
	return nil
}
