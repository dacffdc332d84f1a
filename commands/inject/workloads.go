package inject

import (
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/workload"
)

type typedKind struct {
	schema.GroupVersionKind
	empty func() client.Object
}

// typedKinds have pods, or affect what their proxies ask for.
var typedKinds = []typedKind{
	{workload.PodKind.WithVersion("v1"), func() client.Object { return &corev1.Pod{} }},
	{workload.Deployment.WithVersion("v1"), func() client.Object { return &appsv1.Deployment{} }},
	{workload.ReplicaSet.WithVersion("v1"), func() client.Object { return &appsv1.ReplicaSet{} }},
	{workload.StatefulSet.WithVersion("v1"), func() client.Object { return &appsv1.StatefulSet{} }},
	{workload.DaemonSet.WithVersion("v1"), func() client.Object { return &appsv1.DaemonSet{} }},
	{workload.Job.WithVersion("v1"), func() client.Object { return &batchv1.Job{} }},
	{workload.CronJob.WithVersion("v1"), func() client.Object { return &batchv1.CronJob{} }},
	{workload.ArgoRollout.WithVersion("v1alpha1"), func() client.Object { return &unstructured.Unstructured{} }},
	{corev1.SchemeGroupVersion.WithKind("LimitRange"), func() client.Object { return &corev1.LimitRange{} }},
}

// podSource is the part of an object that becomes a pod.
type podSource struct {
	template *corev1.PodTemplateSpec
	// path leads from the object to the template.
	path []string
	// selector must match the template, in the kinds that need one.
	selector      *metav1.LabelSelector
	needsSelector bool
	// restartPolicies are those allowed. Nil allows all.
	restartPolicies []corev1.RestartPolicy
}

var (
	serving  = []corev1.RestartPolicy{corev1.RestartPolicyAlways}
	finishes = []corev1.RestartPolicy{corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever}
	inSpec   = []string{"spec", "template"}
)

func (in *injector) decodeWorkload(o *object) {
	switch typed := o.typed.(type) {
	case *corev1.Pod:
		o.pods = &podSource{template: &corev1.PodTemplateSpec{ObjectMeta: typed.ObjectMeta, Spec: typed.Spec}}
	case *appsv1.Deployment:
		o.pods = &podSource{&typed.Spec.Template, inSpec, typed.Spec.Selector, true, serving}
	case *appsv1.ReplicaSet:
		o.pods = &podSource{&typed.Spec.Template, inSpec, typed.Spec.Selector, true, serving}
	case *appsv1.StatefulSet:
		o.pods = &podSource{&typed.Spec.Template, inSpec, typed.Spec.Selector, true, serving}
	case *appsv1.DaemonSet:
		o.pods = &podSource{&typed.Spec.Template, inSpec, typed.Spec.Selector, true, serving}
	case *batchv1.Job:
		o.pods = &podSource{template: &typed.Spec.Template, path: inSpec, restartPolicies: finishes}
		if len(typed.Labels) == 0 { // The API server's default.
			typed.Labels = typed.Spec.Template.Labels
		}
	case *batchv1.CronJob:
		o.pods = &podSource{template: &typed.Spec.JobTemplate.Spec.Template, path: slices.Concat([]string{"spec", "jobTemplate"}, inSpec), restartPolicies: finishes}
	case *unstructured.Unstructured:
		var rollout struct {
			Spec struct {
				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		}
		// One with a workloadRef has no template of its own.
		if json.Unmarshal(o.json, &rollout) != nil || len(rollout.Spec.Template.Spec.Containers) == 0 || !slices.Contains(in.Kinds, workload.ArgoRollout) {
			return
		}
		o.pods = &podSource{template: &rollout.Spec.Template, path: inSpec}
	default:
		return
	}
	if _, isPod := o.typed.(*corev1.Pod); !isPod {
		o.owner = workload.Of(o.typed)
	}
	o.failFields(append(validateMetadata(o.typed), o.pods.validate(o.view())...))
}
