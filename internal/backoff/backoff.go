// Package backoff spaces out the attempts after a failure. A work queue's own delay would be cut short by every event.
package backoff

import "time"

// The waits start at First, and double up to Longest.
const (
	First   = 250 * time.Millisecond
	Longest = time.Minute
)

// Retry is the next attempt. The zero value plans none.
type Retry struct {
	// At is when it may start.
	At    time.Time
	delay time.Duration
}

// Fail plans an attempt after twice the last wait.
func (r *Retry) Fail(now time.Time) {
	r.delay = min(max(2*r.delay, First), Longest)
	r.At = now.Add(r.delay)
}

// Due reports whether an attempt is planned, and its time has come.
func (r Retry) Due(now time.Time) bool { return !r.At.IsZero() && !now.Before(r.At) }
