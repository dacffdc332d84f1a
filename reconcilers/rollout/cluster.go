package rollout

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/workload"
)

// fieldManager owns only podfitter's annotations, so that GitOps tools can be told to ignore it.
const fieldManager = client.FieldOwner("podfitter-rollout")

// mergePatch holds every field that this reconciler writes.
type mergePatch struct {
	Metadata patchMetadata `json:"metadata"`
	Spec     struct {
		RestartAt metav1.Time `json:"restartAt,omitzero"`
		Template  struct {
			Metadata patchMetadata `json:"metadata"`
		} `json:"template,omitzero"`
	} `json:"spec,omitzero"`
}

type patchMetadata struct {
	ResourceVersion string `json:"resourceVersion,omitzero"`
	// A nil value removes the annotation.
	Annotations map[string]*string `json:"annotations"`
}

func metadataOf(object *workload.Object) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		APIVersion: object.APIVersion, Kind: object.Kind,
		Namespace: object.Namespace, Name: object.Name,
	}
}

// patch fails with a conflict unless the object is still as the decision saw it.
// It reports whether the object changed.
func (r *Reconciler) patch(ctx context.Context, object *workload.Object, change mergePatch) (bool, error) {
	change.Metadata.ResourceVersion = object.ResourceVersion
	body, err := json.Marshal(change)
	if err != nil {
		return false, err
	}
	patched := metadataOf(object)
	err = r.client.Patch(ctx, patched, client.RawPatch(types.MergePatchType, body), fieldManager)
	return err == nil && patched.ResourceVersion != object.ResourceVersion, err
}

func (r *Reconciler) writeStamp(ctx context.Context, b baseline) (bool, error) {
	return r.patch(ctx, &b.pod.Object, mergePatch{Metadata: patchMetadata{Annotations: map[string]*string{confighash.StampAnnotation: &b.stamp}}})
}

func (r *Reconciler) writeRecord(ctx context.Context, a *assessment, d decision) (bool, error) {
	change := mergePatch{Metadata: patchMetadata{Annotations: map[string]*string{workload.RecordAnnotation: new(d.record.String())}}}
	switch {
	case d.action == trigger && a.Method == workload.ByRestartAt:
		change.Spec.RestartAt = metav1.NewTime(d.record.At.Truncate(time.Second))
	case d.action == trigger:
		annotations := map[string]*string{workload.TriggerAnnotation: nil}
		if d.record.Trigger != "" {
			annotations[workload.TriggerAnnotation] = &d.record.Trigger
		}
		// Tools that were written for Google's operator look for these.
		for _, plan := range a.behind {
			if plan.Rolls && plan.Revision.Key != "" {
				annotations[plan.Revision.Key] = &plan.Revision.Value
			}
		}
		change.Spec.Template.Metadata.Annotations = annotations
	}
	return r.patch(ctx, &a.Object, change)
}

// evict goes through the Eviction API, which enforces disruption budgets.
func (r *Reconciler) evict(ctx context.Context, pod *workload.Pod) error {
	name := metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}
	return r.client.SubResource("eviction").Create(ctx, &corev1.Pod{ObjectMeta: name}, &policyv1.Eviction{
		ObjectMeta:    name,
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
	})
}

// confirm checks the grounds for a decision against the API server. A pod that another
// replica admitted looks stale here for as long as either replica's tables lag behind.
func (r *Reconciler) confirm(ctx context.Context, a *assessment, pod *workload.Pod, last grounds) (present versions, confirmed bool, err error) {
	present = versions{}
	for _, object := range a.changed {
		if present[object], confirmed, err = r.stamper.CurrentVersion(ctx, r.client, a.Namespace, object); !confirmed {
			return nil, false, err
		}
	}
	if corrected, err := r.correctStamps(ctx, a, last, present); corrected || err != nil {
		return nil, false, err
	}
	confirmed, err = r.confirmPlansAndPod(ctx, a, pod)
	return present, confirmed, err
}

func (r *Reconciler) confirmPlansAndPod(ctx context.Context, a *assessment, pod *workload.Pod) (bool, error) {
	for _, plan := range a.behind {
		live := plan.Resource.DeepCopyObject().(client.Object)
		err := r.client.Get(ctx, client.ObjectKeyFromObject(live), live)
		known := r.catalog.Get(plan.Kind, a.Namespace, live.GetName())
		if known == nil && apierrors.IsNotFound(err) {
			continue
		}
		if err != nil || known == nil || live.GetUID() != known.Resource.GetUID() || live.GetGeneration() != known.Resource.GetGeneration() {
			return false, client.IgnoreNotFound(err)
		}
	}
	live := metadataOf(&pod.Object)
	err := r.client.Get(ctx, client.ObjectKeyFromObject(live), live)
	return err == nil && live.UID == pod.UID && live.DeletionTimestamp == nil, client.IgnoreNotFound(err)
}
