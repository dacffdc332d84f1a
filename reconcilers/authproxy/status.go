package authproxy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
)

// These keep a status below 1 MiB, within what etcd stores.
const (
	maxListed      = 1000
	maxListedStale = 300
)

// circumstances is what a status depends on besides the findings.
type circumstances struct {
	served, closed bool
}

// statusFor returns the resource's next status. Conditions that hold keep their transition time.
func statusFor(plan *sidecar.Plan, findings []*finding, c circumstances) podfitterv1.ProxyStatus {
	resource, current := plan.Resource, plan.Resource.ProxyStatus()
	overall := overallCondition(plan, findings, c)
	overall.Type, overall.ObservedGeneration = podfitterv1.ConditionUpToDate, resource.GetGeneration()
	if len(plan.Warnings) > 0 {
		overall.Message += ". Note: " + strings.Join(plan.Warnings, "; ")
	}
	status := podfitterv1.ProxyStatus{Conditions: withCondition(current.Conditions, overall)}

	type identity struct{ version, name string }
	earlier := map[identity][]metav1.Condition{}
	for _, entry := range current.Workloads {
		earlier[identity{entry.Version, entry.Name}] = entry.Conditions
	}
	for _, f := range listed(findings) {
		condition := metav1.Condition{
			Type: podfitterv1.ConditionWorkloadUpToDate, ObservedGeneration: resource.GetGeneration(),
			Status: metav1.ConditionTrue, Reason: podfitterv1.ReasonUpToDate, Message: "No pod is stale",
		}
		if !f.upToDate() {
			condition.Status = metav1.ConditionFalse
			condition.Reason, condition.Message = f.explain()
		}
		status.Workloads = append(status.Workloads, podfitterv1.WorkloadStatus{
			Kind: f.Kind, Version: f.APIVersion, Namespace: resource.GetNamespace(), Name: f.Name,
			Conditions: withCondition(earlier[identity{f.APIVersion, f.Name}], condition),
		})
	}
	return status
}

func withCondition(conditions []metav1.Condition, condition metav1.Condition) []metav1.Condition {
	condition.Message = rollout.Note(condition.Message)
	conditions = slices.Clone(conditions)
	meta.SetStatusCondition(&conditions, condition)
	return conditions
}

// listed picks the findings that fit a status, those that need attention first.
func listed(findings []*finding) []*finding {
	stale := slices.DeleteFunc(slices.Clone(findings), (*finding).upToDate)
	current := slices.DeleteFunc(slices.Clone(findings), func(f *finding) bool { return !f.upToDate() })
	picked := slices.Concat(stale[:min(len(stale), maxListedStale)], current)
	picked = picked[:min(len(picked), maxListed)]
	slices.SortFunc(picked, compareFindings)
	return picked
}

func overallCondition(plan *sidecar.Plan, findings []*finding, c circumstances) metav1.Condition {
	not := func(reason, message string) metav1.Condition {
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: message}
	}
	behind := slices.DeleteFunc(slices.Clone(findings), (*finding).upToDate)
	switch {
	case !c.served:
		return not(podfitterv1.ReasonNamespaceExempt, "podfitter never changes pods in this namespace; move the workload and this resource to another")
	case len(plan.Invalid) > 0 && !plan.Retiring():
		return not(podfitterv1.ReasonInvalid, "Pods that this resource selects are refused until it is fixed: "+plan.Invalid.ToAggregate().Error())
	case !c.closed:
		return not(podfitterv1.ReasonRegistrationPending, "The webhook does not yet fail closed in this namespace; if this lasts, see podfitter's log")
	case len(behind) > 0:
		reason, first := podfitterv1.ReasonWorkloadNeedsUpdate, behind[0]
		if i := slices.IndexFunc(behind, func(f *finding) bool { return f.refusal != nil }); i >= 0 {
			reason, first = behind[i].refusal.Reason, behind[i]
		}
		_, message := first.explain()
		return not(reason, fmt.Sprintf("%d of %d workloads not up to date. %s: %s", len(behind), len(findings), first.Ref, message))
	case len(findings) == 0:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: podfitterv1.ReasonNoWorkloadsFound, Message: "No workload in this namespace matches workloadSelector"}
	}
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: podfitterv1.ReasonFinishedReconcile, Message: fmt.Sprintf("%d of %[1]d workloads up to date", len(findings))}
}
