// Package report makes the events and conditions of every feature, within the API's limits.
package report

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
)

// MaxNoteBytes is the API's limit for an event's note. A longer one is dropped whole.
// It also suits a condition that is one of a thousand in a status.
const MaxNoteBytes = 1024

// Shorten cuts a text to at most limit bytes of valid UTF-8.
func Shorten(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "")
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// Condition leaves the transition time to meta.SetStatusCondition.
func Condition(kind string, holds bool, reason, message string, generation int64, limit int) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: Shorten(message, limit), ObservedGeneration: generation}
}

// Events raises the events of one reconciler.
type Events struct {
	Recorder events.EventRecorder
	// Action is what the reconciler does. Events that differ only in their note are folded into one.
	Action string
}

// Normal tells of something that was done.
func (e Events) Normal(regarding runtime.Object, reason, note string) {
	e.Raise(regarding, nil, corev1.EventTypeNormal, reason, note)
}

// Warning tells of something that needs attention.
func (e Events) Warning(regarding runtime.Object, reason, note string) {
	e.Raise(regarding, nil, corev1.EventTypeWarning, reason, note)
}

// Raise takes a related object, which may be nil.
func (e Events) Raise(regarding, related runtime.Object, eventType, reason, note string) {
	e.Recorder.Eventf(regarding, related, eventType, reason, e.Action, "%s", Shorten(note, MaxNoteBytes))
}

// For returns the same events under another action.
func (e Events) For(action string) Events { return Events{e.Recorder, action} }
