package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// LastWave holds every kind that no earlier wave names, and so all custom kinds.
const LastWave = 6

var waves = [LastWave][]string{
	{"Namespace", "PriorityClass.scheduling.k8s.io"},
	{
		"CustomResourceDefinition.apiextensions.k8s.io", "ConfigMap", "Secret", "ServiceAccount",
		"PersistentVolume", "PersistentVolumeClaim", "StorageClass.storage.k8s.io", "IngressClass.networking.k8s.io",
		"ResourceQuota", "LimitRange", "NetworkPolicy.networking.k8s.io", "PodDisruptionBudget.policy",
	},
	{"ClusterRole.rbac.authorization.k8s.io", "Role.rbac.authorization.k8s.io"},
	{"ClusterRoleBinding.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io"},
	{
		"Service", "Pod", "ReplicationController", "ReplicaSet.apps", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps",
		"Job.batch", "CronJob.batch", "HorizontalPodAutoscaler.autoscaling", "Ingress.networking.k8s.io",
	},
	{
		"APIService.apiregistration.k8s.io",
		"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
	},
}

// Wave orders kinds so that what an object needs is applied before it, and removed after it.
func Wave(kind schema.GroupKind) int {
	name := kind.String()
	for wave, kinds := range waves {
		if slices.Contains(kinds, name) {
			return wave
		}
	}
	return LastWave
}
