package rollout

import (
	"slices"
	"sync"
	"time"

	"github.com/podfitter/podfitter/internal/workload"
)

// A rollout with no ready pod, or a failing new one, is stuck in this fraction of the usual time.
const impatience = 8

// slots bounds the rollouts under way. Namespaces take turns, and within one the order is kept.
type slots struct {
	policy Policy
	// wake is told of the units whose turn has come.
	wake func([]workload.Key)

	mu      sync.Mutex
	held    map[workload.Key]*slot
	waiting []workload.Key
}

type slot struct {
	// least is the lowest remaining count so far, or zero before the first.
	least      int
	progressAt time.Time
}

// acquire takes a slot, or a place in the line. A holder keeps its slot, but gains no time.
func (s *slots) acquire(key workload.Key, now time.Time) bool {
	s.mu.Lock()
	if held := s.held[key]; held != nil {
		held.least = 0
		s.mu.Unlock()
		return true
	}
	if !slices.Contains(s.waiting, key) {
		s.waiting = append(s.waiting, key)
	}
	turn := slices.Contains(s.next(), key)
	if turn {
		s.held[key] = &slot{progressAt: now}
		rolloutsUnderWay.Set(float64(len(s.held)))
	}
	s.mu.Unlock()
	if turn {
		s.leave(key)
	}
	return turn
}

// next picks a waiting unit for each free slot, from the namespace that holds the fewest.
func (s *slots) next() (picked []workload.Key) {
	holding := map[string]int{}
	for key := range s.held {
		holding[key.Namespace]++
	}
	for range s.policy.MaxConcurrent - len(s.held) {
		var best *workload.Key
		for i, key := range s.waiting {
			if (best == nil || holding[key.Namespace] < holding[best.Namespace]) && s.held[key] == nil && !slices.Contains(picked, key) {
				best = &s.waiting[i]
			}
		}
		if best == nil {
			break
		}
		holding[best.Namespace]++
		picked = append(picked, *best)
	}
	return picked
}

// resume counts a rollout that an earlier leader started.
func (s *slots) resume(key workload.Key, progressAt time.Time) {
	s.change(func() { s.held[key] = &slot{progressAt: progressAt} })
}

// track frees the unit's slot once its rollout has finished or is stuck.
// While the slot stays held, it returns when to look again.
func (s *slots) track(key workload.Key, remaining int, promising bool, now time.Time) time.Time {
	patience := s.policy.StuckAfter
	if !promising {
		patience /= impatience
	}
	s.mu.Lock()
	held := s.held[key]
	if held == nil {
		s.mu.Unlock()
		return time.Time{}
	}
	if remaining < held.least {
		held.progressAt = now
	}
	if remaining < held.least || held.least == 0 {
		held.least = remaining
	}
	stuckAt := held.progressAt.Add(patience)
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

func (s *slots) change(edit func()) {
	s.mu.Lock()
	before := len(s.held) + len(s.waiting)
	edit()
	var next []workload.Key
	if len(s.held)+len(s.waiting) < before {
		next = s.next()
	}
	rolloutsUnderWay.Set(float64(len(s.held)))
	s.mu.Unlock()
	s.wake(next)
}
