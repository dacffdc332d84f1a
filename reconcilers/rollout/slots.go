package rollout

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/podfitter/podfitter/internal/workload"
)

// slots bounds the rollouts under way. Those that wait get their turn in order.
type slots struct {
	policy Policy
	// wake is told of the units whose turn has come.
	wake func([]workload.Key)

	mu      sync.Mutex
	held    map[workload.Key]*slot
	waiting []workload.Key
}

type slot struct {
	// least is the lowest remaining count so far, reached at progressAt.
	least      int
	progressAt time.Time
}

// acquire takes a slot, or a place in the line.
func (s *slots) acquire(key workload.Key, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[key] == nil {
		place := slices.Index(s.waiting, key)
		if place < 0 {
			place, s.waiting = len(s.waiting), append(s.waiting, key)
		}
		if place >= s.policy.MaxConcurrent-len(s.held) {
			return false
		}
		s.waiting = slices.Delete(s.waiting, place, place+1)
	}
	s.hold(key, now)
	return true
}

// resume counts a rollout that an earlier leader started.
func (s *slots) resume(key workload.Key, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold(key, now)
}

func (s *slots) hold(key workload.Key, now time.Time) {
	s.held[key] = &slot{least: math.MaxInt, progressAt: now}
	rolloutsUnderWay.Set(float64(len(s.held)))
}

// track frees the unit's slot once its rollout has finished or is stuck.
// While the slot stays held, it returns when to look again.
func (s *slots) track(key workload.Key, remaining int, now time.Time) time.Time {
	s.mu.Lock()
	held := s.held[key]
	if held == nil {
		s.mu.Unlock()
		return time.Time{}
	}
	if remaining < held.least {
		held.least, held.progressAt = remaining, now
	}
	stuckAt := held.progressAt.Add(s.policy.StuckAfter)
	s.mu.Unlock()
	if remaining > 0 && now.Before(stuckAt) {
		return stuckAt
	}
	s.release(key)
	return time.Time{}
}

func (s *slots) release(key workload.Key) {
	s.change(func() { delete(s.held, key) })
}

// leave gives up the unit's place in the line, if it has one.
func (s *slots) leave(key workload.Key) {
	s.change(func() {
		s.waiting = slices.DeleteFunc(s.waiting, func(other workload.Key) bool { return other == key })
	})
}

func (s *slots) change(remove func()) {
	s.mu.Lock()
	before := len(s.held) + len(s.waiting)
	remove()
	var next []workload.Key
	if len(s.held)+len(s.waiting) < before {
		next = slices.Clone(s.waiting[:min(max(s.policy.MaxConcurrent-len(s.held), 0), len(s.waiting))])
	}
	rolloutsUnderWay.Set(float64(len(s.held)))
	s.mu.Unlock()
	s.wake(next)
}
