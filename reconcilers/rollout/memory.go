package rollout

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/workload"
)

// memory is what the leader keeps of a unit between looks. Losing it costs
// at most one more delay, event or attempt.
type memory struct {
	uid types.UID

	// target has been the target since targetSince, and pods have been due since staleSince.
	target                  string
	targetSince, staleSince time.Time

	// record stands in for the annotation if a tool replaces the whole workload.
	record    record
	evictions evictions
	trial     trial
	grounds   grounds

	// The tables lag behind podfitter's own writes. These say what they showed before each.
	writtenVersion string
	evictedPod     types.UID
	stampedPods    map[types.UID]string

	announcedVerdict, announcedProblems string
	// counted is the reason that the unit has in the metrics.
	counted rollout.Reason
}

// observe starts and stops the clocks that coalesce changes.
func (m *memory) observe(a *assessment, now time.Time) {
	if len(a.stale) > 0 {
		m.trial.observe(a, m.lastRecord(a.Workload, now), now)
	}
	if !slices.ContainsFunc(a.stale, func(pod stalePod) bool { return pod.broken || pod.due() }) {
		m.target, m.staleSince = "", time.Time{}
		return
	}
	if m.staleSince.IsZero() {
		m.staleSince = now
	}
	if m.target != a.target {
		m.target, m.targetSince = a.target, now
	}
}

func (m memory) settledAt(delay time.Duration) time.Time {
	quiet, latest := m.targetSince.Add(delay), m.staleSince.Add(maxDelays*delay)
	if latest.Before(quiet) {
		return latest
	}
	return quiet
}

func (m memory) lastRecord(w *workload.Workload, now time.Time) record {
	if stored := parseRecord(w.Record, now); stored != (record{}) && !stored.At.Before(m.record.At.Truncate(time.Millisecond)) {
		return stored
	}
	return m.record
}

// awaitsOwnWrite reports whether the tables have yet to show podfitter's last action on the unit.
func (m memory) awaitsOwnWrite(unit *workload.Unit) bool {
	return m.writtenVersion != "" && m.writtenVersion == unit.ResourceVersion ||
		slices.ContainsFunc(unit.Members, func(member workload.Member) bool { return member.UID == m.evictedPod && !member.Terminating })
}

// toolReaction is how soon a tool that heals drift removes a trigger. A person takes longer.
const toolReaction = 30 * time.Second

// trial is what the last rollout showed of its new pods. When its trigger is removed, that tells
// a GitOps tool from someone who undid a bad rollout, whose healthy pods must not be evicted.
type trial struct {
	startedAt       int64
	ready, crashed  bool
	removed, inTime bool
}

func (t *trial) observe(a *assessment, last record, now time.Time) {
	if t.startedAt != last.At.UnixMilli() {
		*t = trial{startedAt: last.At.UnixMilli()}
	}
	for _, member := range a.upToDate() {
		t.ready, t.crashed = t.ready || member.Ready, t.crashed || member.Failing
	}
	if !t.removed && last.removedFrom(a.Workload) {
		t.removed, t.inTime = true, now.Sub(last.At) < toolReaction
	}
}

func (t trial) failed() bool { return !t.ready && (t.crashed || t.removed && !t.inTime) }

// evictions is one run of evictions towards a target.
type evictions struct {
	target      string
	first, last time.Time
	// repeated counts the evicted pods that were themselves replacements.
	repeated int
}

// repeats reports whether the pod is a replacement from this run that came out stale.
func (e evictions) repeats(target string, pod *workload.Pod) bool {
	return e.target == target && pod.Created.After(e.first) && pod.Created.Before(e.last.Add(attemptWindow))
}

func (e *evictions) add(target string, pod *workload.Pod, now time.Time) {
	if e.repeats(target, pod) {
		e.repeated++
	} else if e.target != target || now.After(e.last.Add(attemptWindow)) {
		*e = evictions{target: target, first: now}
	}
	e.last = now
}
