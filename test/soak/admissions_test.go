//go:build soak

package soak

import (
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

var noRefusal = required("No admission fails, except in a crash or a revert")

// aftermath covers the requests that are in flight when a fault ends, and the API server's view of a repair.
const aftermath = time.Second

type period struct{ from, to time.Time }

func (p period) overlaps(other period) bool {
	return !p.to.Before(other.from) && !other.to.Before(p.from)
}

// birthOf allows for a creation time having no fraction.
func birthOf(pod *corev1.Pod) period {
	return period{pod.CreationTimestamp.Time, pod.CreationTimestamp.Add(time.Second)}
}

// excuse is a kind of period in which some promise does not hold.
type excuse int

const (
	// outage: a process is dead or stalled, so a request may fail.
	outage excuse = iota
	// unregistered: the webhook configuration is not podfitter's, so a pod may pass unseen.
	unregistered
	// unwatched: it is unregistered while the soak's own watches are down, so a short-lived pod may go unnoticed.
	unwatched
)

// admissions are judged at the end, when it is known how long each fault lasted.
type admissions struct {
	mu       sync.Mutex
	excused  [unwatched + 1][]period
	outcomes []outcome
}

type outcome struct {
	period
	requirement requirement
	// problem is empty if all went well.
	problem string
	excuses []excuse
}

func (a *admissions) add(o outcome) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.outcomes = append(a.outcomes, o)
}

// observe takes the result of a write. Errors that do not come from admission say nothing of podfitter.
func (a *admissions) observe(began time.Time, err error) {
	if err != nil && strings.Contains(err.Error(), "webhook") {
		a.add(outcome{period{began, time.Now()}, noRefusal, err.Error(), []excuse{outage}})
	}
}

// count is how many such periods have ended.
func (a *admissions) count(kind excuse) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.excused[kind])
}

// during runs a fault, and excuses the time that it takes.
func (a *admissions) during(kind excuse, fault func() error) error {
	from := time.Now()
	err := fault()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.excused[kind] = append(a.excused[kind], period{from, time.Now().Add(aftermath)})
	return err
}

func (r *run) checkFailedAdmissions() {
	a := &r.admissions
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, o := range a.outcomes {
		if o.problem != "" && slices.ContainsFunc(o.excuses, func(kind excuse) bool { return slices.ContainsFunc(a.excused[kind], o.overlaps) }) {
			r.ledger.did("admissions lost to a crash or a revert")
			continue
		}
		r.ledger.expect(o.requirement, o.problem == "", "at %s: %s", clock(o.from), o.problem)
	}
}
