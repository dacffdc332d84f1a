package work

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/manifest"
)

// maxWorkBytes is nine tenths of what etcd stores by default.
const maxWorkBytes = 1_415_578

// report writes a status to the hub, unless the hub has it already.
func (p *pass) report(ctx context.Context, status placement.WorkStatus) error {
	previous := p.work.Status
	// A hub with an older CRD drops fields, which must not make every pass write again.
	if p.sent != nil && sameStatus(p.written.Status, previous) {
		previous = *p.sent
	}
	finish(&status, previous, roomForStatus(p.work.Work), p.work.Generation, metav1.Now().Rfc3339Copy())
	if sameStatus(status, previous) {
		return nil
	}

	patch, err := statusPatch(p.work, struct {
		Conditions         []metav1.Condition            `json:"conditions"`
		ManifestConditions []placement.ManifestCondition `json:"manifestConditions"`
	}(status))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	stored := &placement.Work{Namespace: p.namespace, Name: p.work.Name}
	if err := p.hub.Status().Patch(ctx, stored, patch); err != nil {
		return fmt.Errorf("writing the status to the hub: %w", err)
	}
	p.written, p.sent = newHubWork(stored, p.work), nil
	if !sameStatus(status, stored.Status) {
		p.sent = &status
	}
	return nil
}

// finish makes a status fit the room, and gives it its times.
func finish(status *placement.WorkStatus, previous placement.WorkStatus, room int, generation int64, now metav1.Time) {
	stampTimes(status, placement.WorkStatus{}, now) // so that they count towards the size
	trim(status, room, generation)
	stampTimes(status, previous, now)
}

// sameStatus compares what would be sent, so time zones and empty lists make no difference.
func sameStatus(a, b placement.WorkStatus) bool { return bytes.Equal(encode(a), encode(b)) }

func encode[T any](value T) []byte {
	encoded, _ := json.Marshal(value) // API types with manifests that came as JSON
	return encoded
}

func roomForStatus(work *placement.Work) int {
	const otherMetadata = 2048
	room := maxWorkBytes - otherMetadata - len(encode(work.Annotations)) - len(encode(work.Labels))
	for _, m := range work.Spec.Workload.Manifests {
		room -= len(m.Raw) + 1
	}
	return room
}

// trim makes a status fit, giving up the least useful parts first.
func trim(status *placement.WorkStatus, room int, generation int64) {
	if len(encode(status)) <= room {
		return
	}
	const message = "The Work is too large for its whole status: split it. Left out are the details of differences and mirrored statuses"
	meta.RemoveStatusCondition(&status.Conditions, placement.ConditionStatusTrimmed)
	const framing = 64 // the list's name, and the time of this condition
	room -= framing
	status.Conditions = append(status.Conditions, condition(placement.ConditionStatusTrimmed, true, placement.Oversized, message, generation))
	for i := range status.ManifestConditions {
		m := &status.ManifestConditions[i]
		m.BackReportedStatus = nil
		if m.DriftDetails != nil {
			m.DriftDetails.ObservedDrifts = omitted(m.DriftDetails.ObservedDrifts)
		}
		if m.DiffDetails != nil {
			m.DiffDetails.ObservedDiffs = omitted(m.DiffDetails.ObservedDiffs)
		}
	}
	if len(encode(status)) <= room {
		return
	}

	status.Conditions[len(status.Conditions)-1].Message += ", the manifests that are in order, and any others that do not fit"
	troubled := slices.DeleteFunc(status.ManifestConditions, func(m placement.ManifestCondition) bool {
		return m.DriftDetails == nil && m.DiffDetails == nil &&
			!slices.ContainsFunc(m.Conditions, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue })
	})
	status.ManifestConditions = nil
	room -= len(encode(status))
	for _, m := range troubled {
		if room -= len(encode(m)) + 1; room < 0 {
			break
		}
		status.ManifestConditions = append(status.ManifestConditions, m)
	}
}

func omitted(differences []placement.Difference) []placement.Difference {
	if len(differences) == 0 {
		return nil
	}
	summary := placement.Difference{Path: differences[0].Path, ValueInHub: "(omitted)", ValueInMember: "(omitted)"}
	if len(differences) > 1 {
		summary.Path = fmt.Sprintf("%s and %d more", summary.Path, len(differences)-1)
	}
	return []placement.Difference{summary}
}

// stampTimes dates what is new, and keeps the times of what is not. So a status that says the same is equal, and is not written.
func stampTimes(status *placement.WorkStatus, previous placement.WorkStatus, now metav1.Time) {
	stampConditions(status.Conditions, previous.Conditions, now)
	// Copies of one manifest share a key, and are matched in order.
	earlier := map[manifest.Key][]placement.ManifestCondition{}
	for _, m := range previous.ManifestConditions {
		key := manifest.KeyOf(m.Identifier)
		earlier[key] = append(earlier[key], m)
	}
	for i := range status.ManifestConditions {
		m := &status.ManifestConditions[i]
		var was placement.ManifestCondition
		if key := manifest.KeyOf(m.Identifier); len(earlier[key]) > 0 {
			was, earlier[key] = earlier[key][0], earlier[key][1:]
		}
		stampConditions(m.Conditions, was.Conditions, now)
		stampDetails(m, was, now)
	}
}

func stampConditions(conditions, previous []metav1.Condition, now metav1.Time) {
	for i := range conditions {
		conditions[i].LastTransitionTime = now
		if was := meta.FindStatusCondition(previous, conditions[i].Type); was != nil && was.Status == conditions[i].Status {
			conditions[i].LastTransitionTime = was.LastTransitionTime
		}
	}
}

func stampDetails(m *placement.ManifestCondition, previous placement.ManifestCondition, now metav1.Time) {
	if is, was := m.DriftDetails, previous.DriftDetails; is != nil {
		is.ObservationTime, is.FirstDriftedObservedTime = now, now
		if was != nil {
			is.ObservationTime, is.FirstDriftedObservedTime = was.ObservationTime, was.FirstDriftedObservedTime
			if !reflect.DeepEqual(is, was) {
				is.ObservationTime = now
			}
		}
	}
	if is, was := m.DiffDetails, previous.DiffDetails; is != nil {
		is.ObservationTime, is.FirstDiffedObservedTime = now, now
		if was != nil {
			is.ObservationTime, is.FirstDiffedObservedTime = was.ObservationTime, was.FirstDiffedObservedTime
			if !reflect.DeepEqual(is, was) {
				is.ObservationTime = now
			}
		}
	}
	if is, was := m.BackReportedStatus, previous.BackReportedStatus; is != nil {
		is.ObservationTime = now
		if was != nil && bytes.Equal(is.ObservedStatus.Raw, was.ObservedStatus.Raw) {
			is.ObservationTime = was.ObservationTime
		}
	}
}
