package rollout

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/podfitter/podfitter/internal/workload"
)

const (
	recordVersion = 1

	// maxTries ends the attempts at a target whose new pods keep coming out stale.
	maxTries = 3
	// A stale pod born this long after an attempt is a new incident, not a failed attempt.
	attemptWindow = 10 * time.Minute

	// The first rollouts of a streak are not delayed: people do fix a typo twice.
	freeStreak   = 3
	firstBackoff = 5 * time.Second
	maxBackoff   = 10 * time.Minute
	// Each quiet spell of this length takes one rollout off the streak.
	streakDecay = 5 * time.Minute

	// maxSkew is how far ahead an earlier leader's clock may have been.
	maxSkew = time.Hour
)

// record is the value of workload.RecordAnnotation. It sits outside the pod template, so it
// outlives a trigger that is removed, and it carries the deadlines across a restart.
type record struct {
	Version int       `json:"v"`
	Trigger string    `json:"trigger,omitzero"`
	At      time.Time `json:"at,omitzero"`
	// Tries counts the rollouts in a row for this trigger's target.
	Tries int `json:"tries,omitzero"`
	// Streak counts recent rollouts for any target.
	Streak int `json:"streak,omitzero"`
	// HeldSince is when the pause period began that is running now.
	HeldSince time.Time `json:"heldSince,omitzero"`
}

// parseRecord reads anything that it does not understand, or cannot have written by now, as no record.
func parseRecord(annotation string, now time.Time) record {
	var r record
	if annotation == "" || json.Unmarshal([]byte(annotation), &r) != nil || r.Version != recordVersion {
		return record{}
	}
	plausible := func(t time.Time) bool { return t.IsZero() || t.Unix() > 0 && t.Before(now.Add(maxSkew)) }
	if !plausible(r.At) || !plausible(r.HeldSince) || min(r.Tries, r.Streak) < 0 || max(r.Tries, r.Streak) > math.MaxInt32 {
		return record{}
	}
	return r
}

func (r record) String() string {
	r.Version = recordVersion
	r.At, r.HeldSince = r.At.UTC().Truncate(time.Millisecond), r.HeldSince.UTC().Truncate(time.Millisecond)
	text, _ := json.Marshal(r) // never fails
	return string(text)
}

func splitTrigger(trigger string) (target string, attempt int) {
	target, number, _ := strings.Cut(trigger, ".")
	attempt, _ = strconv.Atoi(number)
	return target, attempt
}

func (r record) target() string {
	target, _ := splitTrigger(r.Trigger)
	return target
}

// removedFrom reports whether the workload has lost the trigger of this rollout.
func (r record) removedFrom(w *workload.Workload) bool {
	if w.Method == workload.ByRestartAt {
		return w.RestartAt.Before(r.At.Truncate(time.Second))
	}
	return w.Trigger != r.Trigger
}

// triesAt counts the attempts that have failed to rid the workload of a pod born at that time.
func (r record) triesAt(target string, born time.Time) int {
	if r.target() != target || born.After(r.At.Add(attemptWindow)) {
		return 0
	}
	return r.Tries
}

// notBefore is the end of the back-off.
func (r record) notBefore() time.Time {
	if r.Streak < freeStreak {
		return time.Time{}
	}
	return r.At.Add(min(firstBackoff<<min(r.Streak-freeStreak, 10), maxBackoff))
}

// next is the record of a rollout that starts now. Its trigger differs from those that are
// taken, which can have the same target: after A to B to A, or a missed sidecar.
func (r record) next(target string, taken []string, tries int, now time.Time) record {
	attempt := 1
	for _, trigger := range append(taken, r.Trigger) {
		if earlierTarget, earlierAttempt := splitTrigger(trigger); earlierTarget == target {
			attempt = max(attempt, earlierAttempt+1)
		}
	}
	streak := max(r.Streak-int(max(now.Sub(r.At), 0)/streakDecay), 0)
	return record{Trigger: target + "." + strconv.Itoa(attempt), At: now, Tries: tries + 1, Streak: streak + 1}
}
