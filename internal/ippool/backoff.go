package ippool

import "time"

const (
	firstRetry   = 500 * time.Millisecond
	longestRetry = time.Minute
)

// Backoff spaces out the attempts after a failure. A work queue's own would be cut short by every pod event.
type Backoff struct {
	// Until is when the next attempt may start.
	Until time.Time
	delay time.Duration
}

// Fail doubles the wait.
func (b *Backoff) Fail(now time.Time) {
	b.delay = min(max(2*b.delay, firstRetry), longestRetry)
	b.Until = now.Add(b.delay)
}

func (b *Backoff) hurry(now time.Time) {
	if b.Until.After(now) {
		*b = Backoff{Until: now}
	}
}
