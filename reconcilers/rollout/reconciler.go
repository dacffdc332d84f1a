// Package rollout replaces pods whose proxy or config is out of date.
//
// It compares each workload's live pods with what admission would make now
// (assess.go), picks the next step (decide.go), and takes it (this file).
package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/internal/write"
)

const (
	// lagRetry is the wait when the API server knows something that the tables do not yet.
	lagRetry = 500 * time.Millisecond
	// budgetRetry is the wait after a disruption budget has refused an eviction. Budgets are not watched.
	budgetRetry = 5 * time.Second
)

// Reconciler works on one unit at a time.
type Reconciler struct {
	assessor
	policy Policy
	client client.Client
	events report.Events
	index  *workload.Index
	board  *rollout.Board
	slots  *slots

	resumed  sync.Once
	mu       sync.Mutex
	memories map[workload.Key]*memory
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, key workload.Key) (reconcile.Result, error) {
	r.resumed.Do(r.resumeRollouts)
	unit := r.index.Unit(key)
	m := r.recall(key, unit)
	if unit == nil || m.awaitsOwnWrite(unit) {
		return reconcile.Result{}, nil
	}

	now, a := time.Now(), r.assess(unit)
	m.observe(a, now)
	stampErr := r.writeBaselines(ctx, a, m)
	stuckAt := r.slots.track(key, a.remaining(), a.promising(), now)
	d, err := r.act(ctx, key, m, situation{a, *m, r.policy, now})
	r.publish(key, a, m, d.verdict)
	if err := errors.Join(err, stampErr); err != nil {
		return reconcile.Result{}, err
	}

	if d.wake.IsZero() || !stuckAt.IsZero() && stuckAt.Before(d.wake) {
		d.wake = stuckAt
	}
	if d.wake.IsZero() {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: max(time.Until(d.wake), time.Millisecond)}, nil
}

// resumeRollouts makes the limit hold across a change of leader.
func (r *Reconciler) resumeRollouts() {
	now := time.Now()
	for _, key := range r.index.Units() {
		if unit := r.index.Unit(key); unit != nil && unit.Record != "" {
			a, progressAt := r.assess(unit), parseRecord(unit.Record, now).At
			if len(a.stale) > 0 {
				for _, member := range a.upToDate() {
					if member.Created.After(progressAt) {
						progressAt = member.Created
					}
				}
			}
			if a.remaining() > 0 && now.Sub(progressAt) < r.policy.StuckAfter {
				r.slots.resume(key, progressAt)
			}
		}
	}
}

// recall returns the unit's memory, after dropping that of a unit which is gone or was recreated.
func (r *Reconciler) recall(key workload.Key, unit *workload.Unit) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.memories[key]
	if m != nil && unit != nil && m.uid == unit.UID {
		return m
	}
	if m != nil || unit == nil {
		delete(r.memories, key)
		r.slots.release(key)
		r.slots.leave(key)
		r.board.Post(key, rollout.Verdict{})
	}
	if m != nil {
		countStale(m.counted, "")
	}
	if unit == nil {
		return nil
	}
	r.memories[key] = &memory{uid: unit.UID}
	return r.memories[key]
}

func (r *Reconciler) writeBaselines(ctx context.Context, a *assessment, m *memory) (errs error) {
	stamped := m.stampedPods
	m.stampedPods = nil
	for _, b := range a.baselines {
		if stamped[b.pod.UID] != b.pod.ResourceVersion {
			if _, err := r.writeStamp(ctx, b); err != nil && !write.Overtaken(err) {
				errs = errors.Join(errs, fmt.Errorf("writing a baseline on pod %s: %w", b.pod.Name, err))
				continue
			}
		}
		if m.stampedPods == nil {
			m.stampedPods = map[types.UID]string{}
		}
		m.stampedPods[b.pod.UID] = b.pod.ResourceVersion
	}
	return errs
}

// act decides and carries out the next step. It returns the decision as it turned out.
func (r *Reconciler) act(ctx context.Context, key workload.Key, m *memory, s situation) (decision, error) {
	d := s.decide()
	if d.action == nothing || d.action == note {
		r.slots.leave(key)
		if d.action == nothing {
			return d, nil
		}
		return d, r.store(ctx, m, s, d)
	}
	if !r.slots.acquire(key, s.now) {
		return wait(time.Time{}, rollout.RolloutPending, fmt.Sprintf("waiting for one of the %d rollouts under way to finish", r.policy.MaxConcurrent)), nil
	}

	present, confirmed, err := r.confirm(ctx, s.assessment, d.pod, m.grounds)
	if confirmed {
		err = r.replace(ctx, m, s, d)
	}
	if confirmed && err == nil {
		if d.action == trigger {
			m.grounds = groundsOf(s.assessment, d.record.Trigger, present)
		}
		d.wake = s.now.Add(r.policy.StuckAfter)
		return d, nil
	}
	r.slots.release(key)
	switch {
	case err == nil || write.Overtaken(err):
		return wait(s.now.Add(lagRetry), rollout.RolloutPending, "waiting for changes to stop"), nil
	case d.action == evict && apierrors.IsTooManyRequests(err):
		d = s.stalled(rollout.EvictionBlocked, "a disruption budget does not allow pod "+d.pod.Name+" to be evicted yet")
		d.wake = s.now.Add(budgetRetry)
		return d, nil
	}
	return s.stalled(rollout.RolloutFailed, "the pods cannot be replaced: "+err.Error()), err
}

func (r *Reconciler) store(ctx context.Context, m *memory, s situation, d decision) error {
	changed, err := r.writeRecord(ctx, s.assessment, d)
	if changed {
		m.writtenVersion = s.ResourceVersion
	}
	if err == nil {
		m.record = d.record
	} else if d.action == note && write.Overtaken(err) {
		return nil
	}
	return err
}

func (r *Reconciler) replace(ctx context.Context, m *memory, s situation, d decision) error {
	if d.action == evict {
		if err := r.evict(ctx, d.pod); err != nil {
			return err
		}
		m.evictedPod = d.pod.UID
		m.evictions.add(s.target, d.pod, s.now)
		podsEvicted.Inc()
		log.FromContext(ctx).Info("Evicted a stale pod", "pod", d.pod.Name, "cause", s.summary())
		r.events.For("Evict").Raise(s.Reference(), d.pod.Reference(), corev1.EventTypeNormal, "Evicted", "Evicted pod "+d.pod.Name+": "+s.summary())
		return nil
	}
	if err := r.store(ctx, m, s, d); err != nil {
		return err
	}
	rolloutsStarted.Inc()
	log.FromContext(ctx).Info("Started a rollout", "cause", s.summary())
	r.events.Normal(s.Reference(), "RolloutStarted", "Rolling out: "+s.summary())
	return nil
}

// publish posts the verdict, and raises one event for each new thing that needs attention.
func (r *Reconciler) publish(key workload.Key, a *assessment, m *memory, verdict rollout.Verdict) {
	verdict.Plans = a.selecting
	r.board.Post(key, verdict)

	counted := verdict.Reason
	if len(a.stale) == 0 {
		counted = ""
	}
	countStale(m.counted, counted)
	m.counted = counted

	if verdict.Reason.NeedsAttention() || verdict.Reason == rollout.BackingOff {
		text := verdict.Message
		if len(a.stale) > 0 {
			text = "Pods are stale (" + a.summary() + "): " + text
		}
		if m.announcedVerdict != text {
			m.announcedVerdict = text
			r.events.Warning(a.Reference(), string(verdict.Reason), text)
		}
	} else if verdict.Reason == "" {
		m.announcedVerdict = ""
	}
	if problems := strings.Join(a.problems, "; "); problems != m.announcedProblems {
		if m.announcedProblems = problems; problems != "" {
			r.events.Warning(a.Reference(), "InvalidAnnotation", problems)
		}
	}
}
