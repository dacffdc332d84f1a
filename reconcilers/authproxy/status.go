package authproxy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/report"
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
	with := func(conditions []metav1.Condition, kind string, holds bool, reason, message string) []metav1.Condition {
		conditions = slices.Clone(conditions)
		meta.SetStatusCondition(&conditions, report.Condition(kind, holds, reason, message, resource.GetGeneration(), report.MaxNoteBytes))
		return conditions
	}
	upToDate, reason, message := overall(plan, findings, c)
	if len(plan.Warnings) > 0 {
		message += ". Note: " + strings.Join(plan.Warnings, "; ")
	}
	status := podfitterv1.ProxyStatus{Conditions: with(current.Conditions, podfitterv1.ConditionUpToDate, upToDate, reason, message)}

	type identity struct{ version, name string }
	earlier := map[identity][]metav1.Condition{}
	for _, entry := range current.Workloads {
		earlier[identity{entry.Version, entry.Name}] = entry.Conditions
	}
	for _, f := range listed(findings) {
		reason, message := podfitterv1.ReasonUpToDate, "No pod is stale"
		if !f.upToDate() {
			reason, message = f.explain()
		}
		status.Workloads = append(status.Workloads, podfitterv1.WorkloadStatus{
			Kind: f.Kind, Version: f.APIVersion, Namespace: resource.GetNamespace(), Name: f.Name,
			Conditions: with(earlier[identity{f.APIVersion, f.Name}], podfitterv1.ConditionWorkloadUpToDate, f.upToDate(), reason, message),
		})
	}
	return status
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

func overall(plan *sidecar.Plan, findings []*finding, c circumstances) (upToDate bool, reason, message string) {
	behind := slices.DeleteFunc(slices.Clone(findings), (*finding).upToDate)
	switch {
	case !c.served:
		return false, podfitterv1.ReasonNamespaceExempt, "podfitter never changes pods in this namespace; move the workload and this resource to another"
	case len(plan.Invalid) > 0 && !plan.Retiring():
		return false, podfitterv1.ReasonInvalid, "Pods that this resource selects are refused until it is fixed: " + plan.Invalid.ToAggregate().Error()
	case !c.closed:
		return false, podfitterv1.ReasonRegistrationPending, "The webhook does not yet fail closed in this namespace; if this lasts, see podfitter's log"
	case len(behind) > 0:
		reason, first := podfitterv1.ReasonWorkloadNeedsUpdate, behind[0]
		if i := slices.IndexFunc(behind, func(f *finding) bool { return f.refusal != nil }); i >= 0 {
			reason, first = behind[i].refusal.Reason, behind[i]
		}
		_, message := first.explain()
		return false, reason, fmt.Sprintf("%d of %d workloads not up to date. %s: %s", len(behind), len(findings), first.Ref, message)
	case len(findings) == 0:
		return true, podfitterv1.ReasonNoWorkloadsFound, "No workload in this namespace matches workloadSelector"
	}
	return true, podfitterv1.ReasonFinishedReconcile, fmt.Sprintf("%d of %[1]d workloads up to date", len(findings))
}
