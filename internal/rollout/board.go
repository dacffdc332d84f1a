// Package rollout lets the rollout reconciler tell others why a workload's pods
// are still stale, and whether it means to do something about it.
package rollout

import (
	"maps"
	"slices"
	"sync"

	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// Reason says why stale pods are still there. It appears in conditions, events and metrics.
type Reason string

// The reasons that pass by themselves.
const (
	RolloutPending Reason = "RolloutPending"
	RollingOut     Reason = "RollingOut"
	Evicting       Reason = "Evicting"
	BackingOff     Reason = "BackingOff"
)

// The reasons that need someone's attention.
const (
	Paused            Reason = "Paused"
	OnDelete          Reason = "OnDelete"
	Partitioned       Reason = "Partitioned"
	RolloutUndone     Reason = "RolloutUndone"
	RolloutDisabled   Reason = "RolloutDisabled"
	JobRunning        Reason = "JobRunning"
	NotRecreated      Reason = "NotRecreated"
	PodsRefused       Reason = "PodsRefused"
	ConfigMissing     Reason = "ConfigMissing"
	EvictionBlocked   Reason = "EvictionBlocked"
	RolloutFailed     Reason = "RolloutFailed"
	AttemptsExhausted Reason = "AttemptsExhausted"
	WouldRoll         Reason = "WouldRoll"
)

// Reasons lists them all.
var Reasons = []Reason{
	RolloutPending, RollingOut, Evicting, BackingOff, Paused, OnDelete, Partitioned, RolloutUndone, RolloutDisabled, JobRunning,
	NotRecreated, PodsRefused, ConfigMissing, EvictionBlocked, RolloutFailed, AttemptsExhausted, WouldRoll,
}

// NeedsAttention reports whether the pods stay stale until someone acts.
func (r Reason) NeedsAttention() bool {
	return r != "" && r != RolloutPending && r != RollingOut && r != Evicting && r != BackingOff
}

// Verdict is the reconciler's latest word on one unit.
type Verdict struct {
	Reason  Reason
	Message string
	// Pending means that podfitter has yet to start replacing some of the pods.
	Pending bool
	// Plans are those that the verdict took into account.
	Plans []*sidecar.Plan
}

// Board holds the verdicts on units that are not in order. It is rebuilt from the cluster by each leader.
type Board struct {
	listeners []func(*sidecar.Plan)

	mu       sync.RWMutex
	verdicts map[workload.Key]Verdict
}

// NewBoard returns an empty board.
func NewBoard() *Board { return &Board{verdicts: map[workload.Key]Verdict{}} }

// OnChange adds a listener for the plans of a verdict that has changed. Add it before the first Post.
func (b *Board) OnChange(listener func(*sidecar.Plan)) { b.listeners = append(b.listeners, listener) }

// Post replaces a unit's verdict. One without a reason clears it.
func (b *Board) Post(key workload.Key, verdict Verdict) {
	if verdict.Reason == "" {
		verdict = Verdict{}
	}
	b.mu.Lock()
	old := b.verdicts[key]
	if b.verdicts[key] = verdict; verdict.Reason == "" {
		delete(b.verdicts, key)
	}
	b.mu.Unlock()

	if old.Reason == verdict.Reason && old.Message == verdict.Message && old.Pending == verdict.Pending &&
		slices.EqualFunc(old.Plans, verdict.Plans, (*sidecar.Plan).Same) {
		return
	}
	for _, plan := range slices.Concat(old.Plans, verdict.Plans) {
		for _, listener := range b.listeners {
			listener(plan)
		}
	}
}

// For returns the verdict on a unit with pods that are stale for the plan.
// It is pending until the reconciler has seen the plan as it is now.
func (b *Board) For(key workload.Key, plan *sidecar.Plan) Verdict {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if verdict := b.verdicts[key]; slices.ContainsFunc(verdict.Plans, plan.Same) {
		return verdict
	}
	return Verdict{Reason: RolloutPending, Message: "podfitter is about to look at it", Pending: true}
}

// Keys locates the units that have a verdict.
func (b *Board) Keys() []workload.Key {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return slices.Collect(maps.Keys(b.verdicts))
}
