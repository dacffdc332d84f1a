package workload

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

type argoRollout struct {
	Spec struct {
		Replicas    *int32                 `json:"replicas"`
		Paused      bool                   `json:"paused"`
		RestartAt   metav1.Time            `json:"restartAt"`
		WorkloadRef *struct{}              `json:"workloadRef"`
		Template    corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration string `json:"observedGeneration"`
		CurrentPodHash     string `json:"currentPodHash"`
	} `json:"status"`
}

// argoRollout fills in a Rollout's details. One that cannot be read, which Argo
// cannot run either, stays a plain owner.
func (w *Workload) argoRollout(object *unstructured.Unstructured) {
	var rollout argoRollout
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &rollout) != nil {
		return
	}
	observedGeneration, _ := strconv.ParseInt(rollout.Status.ObservedGeneration, 10, 64)
	w.rolling(object, &rollout.Spec.Template, ptr.Deref(rollout.Spec.Replicas, 1), observedGeneration)
	w.Paused, w.RestartAt = rollout.Spec.Paused, rollout.Spec.RestartAt.Time
	w.revision, w.revisionLabel = rollout.Status.CurrentPodHash, "rollouts-pod-template-hash"
	// With a workloadRef the template belongs to another object.
	if rollout.Spec.WorkloadRef != nil || w.OptIn != nil && w.OptIn.Restart {
		w.Method = ByRestartAt
	}
}
