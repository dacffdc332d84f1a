package manifest

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

// Availability is the reason and message of a manifest's Available condition.
type Availability struct{ Reason, Message string }

var (
	available = Availability{placement.Available, "Available"}
	// Untracked is the availability of an object that does not tell.
	Untracked = Availability{placement.NotTrackable, "Assumed to be available"}
)

// OK reports whether the condition is True.
func (a Availability) OK() bool {
	return a.Reason == placement.Available || a.Reason == placement.NotTrackable
}

// AvailabilityOf judges a live object by the rules of its kind.
func AvailabilityOf(live *unstructured.Unstructured) Availability {
	switch live.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		return judge(live, deployment)
	case "StatefulSet.apps":
		return judge(live, statefulSet)
	case "DaemonSet.apps":
		return judge(live, daemonSet)
	case "Service":
		return judge(live, service)
	case "PodDisruptionBudget.policy":
		return judge(live, disruptionBudget)
	case CRDKind.String():
		return judge(live, definition)
	case "Namespace", "Secret", "ConfigMap", "ServiceAccount", "LimitRange", "ResourceQuota",
		"Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io",
		"RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
		"NetworkPolicy.networking.k8s.io", "IngressClass.networking.k8s.io",
		"CSIDriver.storage.k8s.io", "CSINode.storage.k8s.io", "CSIStorageCapacity.storage.k8s.io", "StorageClass.storage.k8s.io",
		"ControllerRevision.apps", "PriorityClass.scheduling.k8s.io":
		return available
	default:
		return Untracked
	}
}

func judge[T any](live *unstructured.Unstructured, rule func(*T) Availability) Availability {
	var typed T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &typed); err != nil {
		return Availability{placement.AvailabilityFailed, fmt.Sprintf("Reading the status: %v", err)}
	}
	return rule(&typed)
}

// once gives no counts in its message, or every pod of a rollout would cost a write to the hub.
func once(ready bool, awaited string) Availability {
	if ready {
		return available
	}
	return Availability{placement.ManifestNotAvailableYet, "Waiting for " + awaited}
}

const everyPod = "every pod to be updated and available"

func deployment(d *appsv1.Deployment) Availability {
	desired, s := ptr.Deref(d.Spec.Replicas, 1), d.Status
	return once(s.ObservedGeneration == d.Generation &&
		s.AvailableReplicas == desired && s.UpdatedReplicas == desired && s.UnavailableReplicas == 0, everyPod)
}

func statefulSet(set *appsv1.StatefulSet) Availability {
	s := set.Status
	return once(s.ObservedGeneration == set.Generation && s.AvailableReplicas == ptr.Deref(set.Spec.Replicas, 1) &&
		s.CurrentReplicas == s.UpdatedReplicas && s.CurrentRevision == s.UpdateRevision, everyPod)
}

func daemonSet(set *appsv1.DaemonSet) Availability {
	s := set.Status
	return once(s.ObservedGeneration == set.Generation &&
		s.NumberAvailable == s.DesiredNumberScheduled && s.CurrentNumberScheduled == s.UpdatedNumberScheduled, everyPod)
}

func service(s *corev1.Service) Availability {
	switch s.Spec.Type {
	case corev1.ServiceTypeExternalName:
		return Untracked
	case corev1.ServiceTypeLoadBalancer:
		return once(slices.ContainsFunc(s.Status.LoadBalancer.Ingress, func(ingress corev1.LoadBalancerIngress) bool {
			return ingress.IP != "" || ingress.Hostname != ""
		}), "the load balancer's address")
	default:
		return once(s.Spec.ClusterIP != "", "a cluster IP")
	}
}

func disruptionBudget(budget *policyv1.PodDisruptionBudget) Availability {
	s := budget.Status
	allowed := meta.FindStatusCondition(s.Conditions, policyv1.DisruptionAllowedCondition)
	return once(s.ObservedGeneration == budget.Generation && allowed != nil &&
		(allowed.Status == metav1.ConditionTrue) == (s.DisruptionsAllowed > 0), "the disruption controller")
}

type definitionStatus struct {
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func definition(crd *definitionStatus) Availability {
	return once(meta.IsStatusConditionTrue(crd.Status.Conditions, "Established") &&
		meta.IsStatusConditionTrue(crd.Status.Conditions, "NamesAccepted"), "the API server to accept and establish the kind")
}
