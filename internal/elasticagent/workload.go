package elasticagent

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/workload"
)

// WorkloadKind is the kind that the spec asks for.
func (a Agent) WorkloadKind() schema.GroupKind {
	switch {
	case a.Spec.DaemonSet != nil:
		return workload.DaemonSet
	case a.Spec.StatefulSet != nil:
		return workload.StatefulSet
	}
	return workload.Deployment
}

// Workload wraps a pod template in the DaemonSet, Deployment or StatefulSet.
func (a Agent) Workload(template corev1.PodTemplateSpec) client.Object {
	kind := metav1.TypeMeta{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: a.WorkloadKind().Kind}
	metadata, selector := a.Child(a.WorkloadName()), &metav1.LabelSelector{MatchLabels: a.Identity()}
	switch spec := a.Spec.DeepCopy(); a.WorkloadKind() {
	case workload.DaemonSet:
		return &appsv1.DaemonSet{TypeMeta: kind, ObjectMeta: metadata, Spec: appsv1.DaemonSetSpec{
			Selector: selector, Template: template, RevisionHistoryLimit: spec.RevisionHistoryLimit,
			UpdateStrategy: spec.DaemonSet.UpdateStrategy,
		}}
	case workload.StatefulSet:
		return &appsv1.StatefulSet{TypeMeta: kind, ObjectMeta: metadata, Spec: appsv1.StatefulSetSpec{
			Selector: selector, Template: template, RevisionHistoryLimit: spec.RevisionHistoryLimit,
			Replicas: spec.StatefulSet.Replicas, ServiceName: spec.StatefulSet.ServiceName,
			PodManagementPolicy: managementPolicy(spec.StatefulSet), VolumeClaimTemplates: spec.StatefulSet.VolumeClaimTemplates,
		}}
	default:
		return &appsv1.Deployment{TypeMeta: kind, ObjectMeta: metadata, Spec: appsv1.DeploymentSpec{
			Selector: selector, Template: template, RevisionHistoryLimit: spec.RevisionHistoryLimit,
			Replicas: spec.Deployment.Replicas, Strategy: a.deploymentStrategy(),
		}}
	}
}

// deploymentStrategy spells out the defaults. Left to the API server they would be
// nobody's to remove, and would make it refuse a later change to Recreate.
func (a Agent) deploymentStrategy() appsv1.DeploymentStrategy {
	strategy := *a.Spec.Deployment.Strategy.DeepCopy()
	if strategy == (appsv1.DeploymentStrategy{}) && a.sharesStateVolume() {
		strategy.Type = appsv1.RecreateDeploymentStrategyType
	}
	if strategy.Type = cmp.Or(strategy.Type, appsv1.RollingUpdateDeploymentStrategyType); strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		quarter := new(intstr.FromString("25%"))
		rolling := cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
		strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: cmp.Or(rolling.MaxSurge, quarter), MaxUnavailable: cmp.Or(rolling.MaxUnavailable, quarter)}
	}
	return strategy
}

// CanOverlap reports whether pods of a new workload can start while those of the old one run.
// They cannot if both need a port of the node, or a volume of the user's for their state.
func (a Agent) CanOverlap() bool {
	pod := &a.userTemplate().Spec
	for _, container := range pod.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				return false
			}
		}
	}
	return !pod.HostNetwork && !a.sharesStateVolume()
}
