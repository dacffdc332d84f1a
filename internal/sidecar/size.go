package sidecar

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DefaultLimits are the limits that a LimitRange gives a container that has none.
type DefaultLimits struct {
	name   string
	limits corev1.ResourceList
}

// DefaultLimitsOf summarises a *corev1.LimitRange.
func DefaultLimitsOf(object client.Object) *DefaultLimits {
	for _, item := range object.(*corev1.LimitRange).Spec.Limits {
		if item.Type == corev1.LimitTypeContainer && len(item.Default) > 0 {
			return &DefaultLimits{object.GetName(), item.Default}
		}
	}
	return nil
}

// unsized lists the resources that the proxy must not size itself, or the pod would be invalid:
// those in the pod's own budget, and those whose default request exceeds a default limit.
func unsized(plan *Plan, budget *corev1.ResourceRequirements, defaults []*DefaultLimits) ([]corev1.ResourceName, *Refusal) {
	var names []corev1.ResourceName
	if budget != nil {
		names = slices.AppendSeq(slices.Collect(maps.Keys(budget.Requests)), maps.Keys(budget.Limits))
	}
	slices.SortFunc(defaults, func(a, b *DefaultLimits) int { return strings.Compare(a.name, b.name) })
	for _, d := range defaults {
		for _, name := range slices.Sorted(maps.Keys(d.limits)) {
			request, limit := plan.Size.Requests[name], d.limits[name]
			if _, ownLimit := plan.Size.Limits[name]; ownLimit || request.Cmp(limit) <= 0 || slices.Contains(names, name) {
				continue
			}
			if !plan.DefaultSize {
				return nil, refuse(ResourceConflict, "%s requests %s of %s without a limit, and LimitRange %s would limit it to %s; set a limit, or request less",
					plan.Title, request.String(), name, d.name, limit.String())
			}
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
