package inspect

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/workload"
	rolloutreconciler "github.com/podfitter/podfitter/reconcilers/rollout"
)

// State sums up one object.
type State string

// The states.
const (
	Healthy State = "healthy"
	// Stale will pass by itself.
	Stale State = "stale"
	// Failing lasts until someone acts.
	Failing State = "failing"
	// Unknown could not be read.
	Unknown State = "unknown"
)

func (s State) colour() output.Colour {
	return map[State]output.Colour{Healthy: output.Green, Stale: output.Yellow, Failing: output.Red, Unknown: output.Plain}[s]
}

// Judgement is a state with its cause, and for a failure what to do.
type Judgement struct {
	State   State  `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	Next    string `json:"next,omitempty"`
}

func (j Judgement) String() string {
	return strings.TrimPrefix(j.Reason+": "+j.Message, ": ")
}

// remembered are the reasons that only the leader knows, and tells of in events.
var remembered = []rollout.Reason{rollout.EvictionBlocked, rollout.RolloutFailed, rollout.AttemptsExhausted, rollout.RolloutUndone}

func judgeUnit(unit *workload.Unit, inspection rolloutreconciler.Inspection, warnings []corev1.Event) Judgement {
	reason, message := inspection.Verdict.Reason, inspection.Verdict.Message
	if len(inspection.Causes) > 0 {
		message = strings.Join(inspection.Causes, ", ") + "; " + message
	}
	if reason == rollout.RolloutPending || reason == rollout.Evicting {
		for _, event := range warnings {
			if event.InvolvedObject.UID == unit.UID && event.ReportingController == install.Name && slices.Contains(remembered, rollout.Reason(event.Reason)) {
				reason, message = rollout.Reason(event.Reason), event.Message
			}
		}
	}
	switch {
	case reason.NeedsAttention():
		return Judgement{Failing, string(reason), message, nextStep(string(reason), &unit.Object)}
	case len(inspection.Problems) > 0:
		return Judgement{Failing, "InvalidAnnotation", strings.Join(inspection.Problems, "; "), "Correct or remove the annotation"}
	case reason != "":
		return Judgement{State: Stale, Reason: string(reason), Message: message}
	}
	return Judgement{State: Healthy}
}

// judgeMissing fails a unit whose next pod lacks config, even if no pod is stale.
func (s *snapshot) judgeMissing(unit *workload.Unit, inspection rolloutreconciler.Inspection, otherwise Judgement) Judgement {
	if s.rollouts.Stamper == nil || unit.Terminating || otherwise.State == Failing {
		return otherwise
	}
	ref, missing := s.stamper.Missing(unit.Namespace, inspection.NextConfig)
	if !missing {
		return otherwise
	}
	what := ref.String()
	if ref.Key != "" {
		what = "key " + ref.Key + " of " + what
	}
	return Judgement{Failing, string(rollout.ConfigMissing), "new pods cannot start without " + what, nextStep(string(rollout.ConfigMissing), &unit.Object)}
}

// warnings lists warning events, oldest first. They only add detail, so failing to read them is a note.
func (s *snapshot) warnings(ctx context.Context, namespace string) []corev1.Event {
	var events corev1.EventList
	if err := s.Client.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"type": corev1.EventTypeWarning}); err != nil {
		s.notes = append(s.notes, "Events are left out: "+err.Error())
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return lastSeen(&a).Compare(lastSeen(&b)) })
	return events.Items
}

func lastSeen(event *corev1.Event) time.Time {
	times := []time.Time{event.CreationTimestamp.Time, event.EventTime.Time, event.LastTimestamp.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
