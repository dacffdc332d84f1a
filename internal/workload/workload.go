package workload

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/podview"
)

const (
	// TriggerAnnotation on a pod template starts a rollout: "<target digest>.<attempt>".
	TriggerAnnotation = "podfitter.dev/rollout"
	// RecordAnnotation on a workload remembers its last rollout.
	RecordAnnotation = "podfitter.dev/last-rollout"

	deploymentRevision = "deployment.kubernetes.io/revision"
)

// Method is the way to have a workload's pods replaced.
type Method uint8

// The methods.
const (
	// Never is for pods that nothing is known to recreate.
	Never Method = iota
	// ByTemplate changes the pod template, and the workload rolls by its own strategy.
	ByTemplate
	// ByRestartAt sets an Argo Rollout's spec.restartAt.
	ByRestartAt
	// ByEviction is for a ReplicaSet on its own, which ignores template changes.
	ByEviction
	// OnDelete workloads leave the moment to their users.
	OnDelete
	// RunToCompletion is for Jobs, whose work would be lost.
	RunToCompletion
)

// Workload is what is remembered of anything that can own a pod.
type Workload struct {
	Object
	Method   Method
	Paused   bool
	Replicas int32
	// Template is what a new pod would look like, less its literal values. It is
	// nil for a ReplicaSet that is managed by another workload, and for most custom kinds.
	Template *podview.Pod
	// OptIn is nil unless the workload has config-hash annotations.
	OptIn *confighash.OptIn
	// Trigger and Record are the values of TriggerAnnotation and RecordAnnotation.
	Trigger, Record string
	RestartAt       time.Time
	// Unobserved means that the workload's controller has yet to act on its latest spec.
	Unobserved bool

	// Pods of the latest template have this revision, as the label revisionLabel
	// or else on their ReplicaSet. It is empty if all pods are of that template.
	revision, revisionLabel string
	// A StatefulSet's partition holds back the pods with an ordinal below this.
	firstRolled int
	// jobLabels are those of a CronJob's Jobs. A Job without any gets its template's.
	jobLabels labels.Set
}

// Of summarises an object of a built-in kind, or an unstructured one of a custom kind.
func Of(object client.Object) *Workload {
	w := &Workload{Record: object.GetAnnotations()[RecordAnnotation]}
	switch o := object.(type) {
	case *appsv1.Deployment:
		w.Object = ObjectOf("apps/v1", Deployment.Kind, o)
		w.rolling(o, &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1), o.Status.ObservedGeneration)
		w.Paused, w.revision = o.Spec.Paused, o.Annotations[deploymentRevision]
	case *appsv1.StatefulSet:
		w.Object = ObjectOf("apps/v1", StatefulSet.Kind, o)
		w.rolling(o, &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1), o.Status.ObservedGeneration)
		w.revision, w.revisionLabel = o.Status.UpdateRevision, appsv1.StatefulSetRevisionLabel
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			w.firstRolled = int(ptr.Deref(o.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start + ptr.Deref(rolling.Partition, 0))
		}
		for _, claim := range o.Spec.VolumeClaimTemplates {
			w.Template.Spec.Volumes = append(w.Template.Spec.Volumes, podview.Volume{Name: claim.Name})
		}
		if o.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			w.Method = OnDelete
		}
	case *appsv1.DaemonSet:
		w.Object = ObjectOf("apps/v1", DaemonSet.Kind, o)
		w.rolling(o, &o.Spec.Template, o.Status.DesiredNumberScheduled, o.Status.ObservedGeneration)
		// After a rollback pods of an earlier generation are current, so the label alone will not do.
		if o.Status.UpdatedNumberScheduled < o.Status.DesiredNumberScheduled {
			w.revision, w.revisionLabel = o.Annotations[appsv1.DeprecatedTemplateGeneration], "pod-template-generation"
		}
		if o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			w.Method = OnDelete
		}
	case *appsv1.ReplicaSet:
		// A Deployment copies its annotations, the record too, to its ReplicaSets.
		w = &Workload{Object: ObjectOf("apps/v1", ReplicaSet.Kind, o), Method: ByEviction, Replicas: ptr.Deref(o.Spec.Replicas, 1)}
		w.revision = o.Annotations[deploymentRevision]
		if controller, _ := w.Controller(); controller.GroupKind() != Deployment {
			w.Template = outline(&o.Spec.Template)
		}
	case *batchv1.Job:
		w.Object, w.Method = ObjectOf("batch/v1", Job.Kind, o), RunToCompletion
		if !slices.ContainsFunc(o.Status.Conditions, jobFinished) {
			w.Template = outline(&o.Spec.Template)
		}
	case *batchv1.CronJob:
		w.Object, w.Template = ObjectOf("batch/v1", CronJob.Kind, o), outline(&o.Spec.JobTemplate.Spec.Template)
		w.jobLabels = o.Spec.JobTemplate.Labels
	case *unstructured.Unstructured:
		w.Object = ObjectOf(o.GetAPIVersion(), o.GetKind(), o)
		if w.GroupKind() == ArgoRollout {
			w.argoRollout(o)
		}
	}
	// Owners pass their annotations down, so only what a person wrote is answered.
	if _, controlled := w.Controller(); !controlled && w.OptIn == nil && w.Template != nil {
		w.OptIn = confighash.Unsupported(w.Kind, w.Namespace, object.GetAnnotations())
	}
	return w
}

func (w *Workload) rolling(object client.Object, template *corev1.PodTemplateSpec, replicas int32, observedGeneration int64) {
	w.Method, w.Replicas, w.Template = ByTemplate, replicas, outline(template)
	w.Trigger = template.Annotations[TriggerAnnotation]
	w.OptIn = confighash.ParseOptIn(w.Namespace, object.GetAnnotations(), template.Annotations)
	w.Unobserved = observedGeneration != 0 && observedGeneration < object.GetGeneration()
}

func jobFinished(c batchv1.JobCondition) bool {
	return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
}

// outline keeps the parts of a template that say whether a new pod could be admitted and start.
func outline(template *corev1.PodTemplateSpec) *podview.Pod {
	pod := podview.Of(template)
	// A template that went through `podfitter inject` has the digests of its proxies. Most have none, and need no map.
	pod.Metadata.Annotations = nil
	for key, value := range template.Annotations {
		if strings.Contains(key, ".podfitter.dev/") {
			pod.Metadata.Annotations = labels.Merge(pod.Metadata.Annotations, labels.Set{key: value})
		}
	}
	for _, container := range pod.Spec.All() {
		container.Image, container.Command, container.Args = "", nil, nil
		container.Env = slices.Clone(slices.DeleteFunc(container.Env, func(variable podview.Variable) bool { return variable.From == nil }))
	}
	return pod
}
