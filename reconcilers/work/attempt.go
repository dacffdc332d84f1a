package work

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/manifest"
)

// maxRaces is how often an object is read again, at once, after it changed under a write.
const maxRaces = 3

// attempt brings one object in line with its manifest, as far as the strategy allows.
type attempt struct {
	pass *pass
	item *item
	// last is the previous result for the same manifest and terms.
	last *memo
	// settledBefore says that an earlier process applied the same manifest.
	settledBefore bool

	strategy placement.ApplyStrategy
	client   dynamic.ResourceInterface
	desired  *manifest.Desired
	// live is the object as last read or written, or nil.
	live        *unstructured.Unstructured
	fingerprint [sha256.Size]byte
	warnings    []string
	wrote       bool
	raced       bool
}

func (a *attempt) run(ctx context.Context) outcome {
	var err error
	if a.desired, err = a.item.Decode(); err != nil {
		return outcome{reason: placement.DecodingErred, message: err.Error()}
	}
	a.strategy = a.pass.work.Spec.ApplyStrategy
	a.client = a.pass.objects.Resource(a.item.resource.GroupVersionResource).Namespace(a.item.Namespace)
	if a.last != nil {
		a.warnings = a.last.warnings
	}

	// Most objects that were never placed do not exist, and creating one says so as well as reading it would.
	likelyNew := a.last == nil && a.pass.entries[a.item.Key].UID == "" && a.strategy.Type != placement.ReportDiff
	result := a.decide(ctx, likelyNew)
	for races := 0; a.raced && races < maxRaces; races++ {
		a.raced = false
		result = a.decide(ctx, false)
	}
	return a.describe(result)
}

func (a *attempt) decide(ctx context.Context, likelyNew bool) outcome {
	var createErr error
	if likelyNew {
		if createErr = a.create(ctx); createErr == nil {
			return a.afterApply()
		}
	}
	var err error
	if a.live, err = a.client.Get(ctx, a.item.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return a.decideAbsent(ctx, createErr)
	} else if err != nil {
		return a.failed(placement.FailedToFindObjInMemberCluster, err)
	}

	if a.last != nil && a.last.conclusive() && a.last.fingerprint == manifest.Fingerprint(a.live) {
		return a.last.outcome // only the status has changed
	}
	if a.live.GetDeletionTimestamp() != nil && a.strategy.Type != placement.ReportDiff {
		return outcome{reason: placement.ManifestApplyFailed, message: "The object is being deleted, and is created again once it is gone"}
	}
	if refusal := a.claim(ctx); refusal != nil {
		return *refusal
	}
	if a.strategy.Type == placement.ReportDiff {
		return a.reportDiff(ctx)
	}
	if a.strategy.WhenToApply == placement.ApplyIfNotDrifted && a.live.GetAnnotations()[placement.SpecHashAnnotation] == a.desired.Hash {
		if held := a.holdIfDrifted(ctx); held != nil {
			return *held
		}
	}
	if err := a.update(ctx); err != nil {
		return a.failed(placement.ManifestApplyFailed, err)
	}
	return a.afterApply()
}

func (a *attempt) decideAbsent(ctx context.Context, createErr error) outcome {
	switch {
	case a.strategy.Type == placement.ReportDiff:
		return outcome{reason: placement.FoundDiff, message: "The object does not exist", diffs: manifest.Missing()}
	case !a.desired.Recreate() && a.pass.entries[a.item.Key].UID != "":
		return outcome{reason: placement.Applied, message: "Deleted on the member, and not recreated, as the manifest asks", availability: manifest.Untracked}
	case createErr == nil:
		createErr = a.create(ctx)
	}
	if createErr != nil {
		result := a.failed(placement.ManifestApplyFailed, createErr)
		result.needsNamespace = a.item.Namespace != "" &&
			(apierrors.IsNotFound(createErr) || apierrors.HasStatusCause(createErr, corev1.NamespaceTerminatingCause))
		return result
	}
	return a.afterApply()
}

func (a *attempt) reportDiff(ctx context.Context) outcome {
	switch diffs, degraded, err := a.compare(ctx); {
	case err != nil:
		return a.failed(placement.FailedToReportDiff, err)
	case len(diffs) == 0:
		return outcome{reason: placement.NoDiffFound, message: "The object matches its manifest"}
	case degraded:
		return outcome{reason: placement.FoundDiffInDegradedMode, message: "The object differs from its manifest" + degradedNote, diffs: diffs}
	default:
		return outcome{reason: placement.FoundDiff, message: "The object differs from its manifest", diffs: diffs}
	}
}

func (a *attempt) holdIfDrifted(ctx context.Context) *outcome {
	const message = "The object was changed on the member. Undo that, or change the manifest"
	switch drifts, degraded, err := a.compare(ctx); {
	case err != nil:
		return new(a.failed(placement.FailedToRunDriftDetection, err))
	case len(drifts) == 0:
		return nil
	case degraded:
		return &outcome{reason: placement.FoundDriftsInDegradedMode, message: message + degradedNote, drifts: drifts}
	default:
		return &outcome{reason: placement.FoundDrifts, message: message, drifts: drifts}
	}
}

func (a *attempt) afterApply() outcome {
	result := outcome{reason: placement.Applied, message: "Applied"}
	if a.strategy.ComparisonOption == placement.FullComparison {
		var err error
		if result.drifts, err = manifest.Diff(a.desired.Object, a.live); err != nil {
			return a.failed(placement.AppliedWithFailedDriftDetection, err)
		}
	}
	if notes := slices.Concat(a.desired.Notes, a.warnings); len(notes) > 0 {
		result.message += ", but: " + strings.Join(notes, "; ")
	}
	// The API server may have dropped a field because it did not have the CRD's new schema yet.
	result.retry = len(a.warnings) > 0 && a.pass.wroteCRD.Load() && manifest.Wave(a.item.GroupKind) == manifest.LastWave
	return result
}

const degradedNote = ". The member would reject the manifest, so every field was compared"

// compare falls back to a full comparison, which it calls degraded, if the manifest could not be applied to the object.
func (a *attempt) compare(ctx context.Context) (differences []placement.Difference, degraded bool, err error) {
	wanted := a.desired.Object
	if a.strategy.ComparisonOption != placement.FullComparison {
		options := metav1.ApplyOptions{FieldManager: placement.FieldManager, Force: true, DryRun: []string{metav1.DryRunAll}}
		switch merged, err := a.client.Apply(ctx, a.item.Name, wanted, options); {
		case apierrors.IsInvalid(err):
			degraded = true
		case err != nil:
			return nil, false, err
		default:
			wanted = merged
		}
	}
	differences, err = manifest.Diff(wanted, a.live)
	return differences, degraded, err
}

func (a *attempt) failed(reason string, err error) outcome {
	fieldConflict := apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	a.raced = apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) && !fieldConflict || apierrors.IsNotFound(err) && a.live != nil
	message := a.desired.Explain(err)
	if fieldConflict {
		message += ". Leave those fields out of the manifest, or set serverSideApplyConfig.force"
	}
	// Only a change to the object or to the Work ends a conflict.
	return outcome{reason: reason, message: message, retry: !fieldConflict}
}

// describe adds what the live object says about itself.
func (a *attempt) describe(result outcome) outcome {
	result.warnings = a.warnings
	if a.live == nil {
		return result
	}
	a.fingerprint = manifest.Fingerprint(a.live)
	result.uid, result.version, result.generation = a.live.GetUID(), a.live.GetResourceVersion(), a.live.GetGeneration()
	result.owned = manifest.OwnersOf(a.live, a.pass.record.UID).Ours
	result.mirrored = nil
	if !result.applied() {
		return result
	}
	result.availability = manifest.AvailabilityOf(a.live)
	if status, has := a.live.Object["status"]; has && a.pass.work.Spec.ReportBackStrategy.Type == placement.Mirror {
		// It was decoded from JSON, so it can be encoded.
		result.mirrored, _ = json.Marshal(map[string]any{"apiVersion": a.live.GetAPIVersion(), "kind": a.live.GetKind(), "status": status})
	}
	return result
}
