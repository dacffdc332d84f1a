package work

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/report"
)

const (
	maxMessageBytes  = 2048
	maxBlockersNamed = 5
)

// The functions here leave every time unset. See stampTimes.

func condition(kind string, ok bool, reason, message string, generation int64) metav1.Condition {
	return report.Condition(kind, ok, reason, message, generation, maxMessageBytes)
}

func isAppliedAt(generation int64) func(metav1.Condition) bool {
	return func(c metav1.Condition) bool {
		return c.Type == placement.ConditionApplied && c.ObservedGeneration == generation
	}
}

// newStatus reports the outcomes of a pass.
func newStatus(work *placement.Work, items []*item, blockers []string) placement.WorkStatus {
	comparing := work.Spec.ApplyStrategy.Type == placement.ReportDiff
	var status placement.WorkStatus
	var failing, unavailable []*item
	untracked := 0
	for _, it := range items {
		status.ManifestConditions = append(status.ManifestConditions, manifestStatus(it, comparing))
		switch {
		case !it.applied() && it.reason != placement.NoDiffFound && it.reason != placement.FoundDiff:
			failing = append(failing, it)
		case !it.availability.OK():
			unavailable = append(unavailable, it)
		case it.availability.Reason == placement.NotTrackable:
			untracked++
		}
	}

	add := func(kind string, ok bool, reason, message string) {
		status.Conditions = append(status.Conditions, condition(kind, ok, reason, message, work.Generation))
	}
	some := func(these []*item, what, why string) string {
		return fmt.Sprintf("%d of %d manifests %s. The first is %s: %s", len(these), len(items), what, these[0].Key, why)
	}
	notes := idleFields(work.Spec)
	switch {
	case comparing && len(failing) > 0:
		add(placement.ConditionDiffReported, false, placement.SomeManifestsHaveNotReportedDiff, some(failing, "could not be compared exactly", failing[0].message)+notes)
	case comparing:
		add(placement.ConditionDiffReported, true, placement.AllManifestsDiffReported, "Every manifest was compared"+notes)
	case len(failing) > 0:
		add(placement.ConditionApplied, false, placement.SomeManifestsAreNotApplied, some(failing, "are not applied", failing[0].message)+notes)
	default:
		add(placement.ConditionApplied, true, placement.AllManifestsApplied, "Every manifest is applied"+notes)
		switch {
		case len(unavailable) > 0:
			add(placement.ConditionAvailable, false, placement.SomeManifestsAreNotAvailable, some(unavailable, "are not available", unavailable[0].availability.Message))
		case untracked > 0:
			add(placement.ConditionAvailable, true, placement.WorkNotTrackable, fmt.Sprintf("%d of %d objects are only assumed to be available", untracked, len(items)))
		default:
			add(placement.ConditionAvailable, true, placement.AllManifestsAvailable, "Every object is available")
		}
	}
	status.Conditions = withBlockers(status.Conditions, blockers, work.Generation)
	return status
}

func manifestStatus(it *item, comparing bool) placement.ManifestCondition {
	status := placement.ManifestCondition{Identifier: it.identifier()}
	add := func(kind string, ok bool, reason, message string) {
		status.Conditions = append(status.Conditions, condition(kind, ok, reason, message, it.generation))
	}
	switch {
	case comparing && slices.Contains([]string{placement.NoDiffFound, placement.FoundDiff, placement.FoundDiffInDegradedMode}, it.reason):
		add(placement.ConditionDiffReported, true, it.reason, it.message)
	case comparing:
		add(placement.ConditionDiffReported, false, placement.FailedToReportDiff, it.message)
	case it.applied():
		add(placement.ConditionApplied, true, it.reason, it.message)
		add(placement.ConditionAvailable, it.availability.OK(), it.availability.Reason, it.availability.Message)
	default:
		add(placement.ConditionApplied, false, it.reason, it.message)
	}

	if len(it.drifts) > 0 {
		status.DriftDetails = &placement.DriftDetails{ObservedInMemberClusterGeneration: it.generation, ObservedDrifts: it.drifts}
	}
	if len(it.diffs) > 0 {
		status.DiffDetails = &placement.DiffDetails{ObservedDiffs: it.diffs}
		if it.uid != "" {
			status.DiffDetails.ObservedInMemberClusterGeneration = new(it.generation)
		}
	}
	if it.mirrored != nil {
		status.BackReportedStatus = &placement.BackReportedStatus{ObservedStatus: runtime.RawExtension{Raw: it.mirrored}}
	}
	return status
}

// idleFields names the options that the rest of the spec leaves without effect.
func idleFields(spec placement.WorkSpec) string {
	strategy := spec.ApplyStrategy
	var idle []string
	if strategy.ServerSideApplyConfig.Force && strategy.Type != placement.ServerSideApply {
		idle = append(idle, "serverSideApplyConfig.force")
	}
	if strategy.Type == placement.ReportDiff && strategy.WhenToApply == placement.ApplyIfNotDrifted {
		idle = append(idle, "whenToApply")
	}
	if strategy.Type == placement.ReportDiff && spec.ReportBackStrategy.Type == placement.Mirror {
		idle = append(idle, "reportBackStrategy")
	}
	if len(idle) == 0 {
		return ""
	}
	return ". No effect with this applyStrategy.type: " + strings.Join(idle, ", ")
}

func withBlockers(conditions []metav1.Condition, blockers []string, generation int64) []metav1.Condition {
	conditions = append([]metav1.Condition{}, conditions...) // never nil, which the schema forbids
	meta.RemoveStatusCondition(&conditions, placement.ConditionPruned)
	if len(blockers) == 0 {
		return conditions
	}
	message := strings.Join(blockers[:min(len(blockers), maxBlockersNamed)], "; ")
	if len(blockers) > maxBlockersNamed {
		message = fmt.Sprintf("%d objects, among them %s", len(blockers), message)
	}
	return append(conditions, condition(placement.ConditionPruned, false, placement.RemovalHeldUp, message, generation))
}

// refusedStatus reports a Work that was not looked into.
func refusedStatus(work *placement.Work, message string) placement.WorkStatus {
	kind, reason := placement.ConditionApplied, placement.SomeManifestsAreNotApplied
	if work.Spec.ApplyStrategy.Type == placement.ReportDiff {
		kind, reason = placement.ConditionDiffReported, placement.SomeManifestsHaveNotReportedDiff
	}
	return placement.WorkStatus{Conditions: []metav1.Condition{condition(kind, false, reason, message, work.Generation)}}
}

// deletingStatus changes nothing but what is said about the removal.
func deletingStatus(work *placement.Work, blockers []string) placement.WorkStatus {
	status := *work.Status.DeepCopy()
	status.Conditions = withBlockers(status.Conditions, blockers, work.Generation)
	return status
}
