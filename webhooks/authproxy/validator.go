package authproxy

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// maxConflictWarnings keeps within what the API server passes on to a client.
const maxConflictWarnings = 5

// Validator refuses AuthProxyWorkloads that cannot work, and warns of those
// that will not work beside what the namespace holds now.
type Validator struct {
	Scope    install.Scope
	Compiler cloudsql.Compiler
	Catalog  *sidecar.Catalog
	Index    *workload.Index
}

// ValidateCreate implements admission.Validator.
func (v Validator) ValidateCreate(ctx context.Context, resource *cloudsqlv1.AuthProxyWorkload) (admission.Warnings, error) {
	return v.judge(ctx, resource, v.Compiler.Validate(resource))
}

// ValidateUpdate implements admission.Validator.
func (v Validator) ValidateUpdate(ctx context.Context, old, updated *cloudsqlv1.AuthProxyWorkload) (admission.Warnings, error) {
	// A resource that was stored invalid must still be able to lose its finalizer.
	if equality.Semantic.DeepEqual(old.Spec, updated.Spec) &&
		old.Annotations[sidecar.PlacementAnnotation] == updated.Annotations[sidecar.PlacementAnnotation] {
		return nil, nil
	}
	return v.judge(ctx, updated, append(v.Compiler.Validate(updated), cloudsql.ValidateUpdate(old, updated)...))
}

// ValidateDelete implements admission.Validator.
func (Validator) ValidateDelete(context.Context, *cloudsqlv1.AuthProxyWorkload) (admission.Warnings, error) {
	return nil, nil
}

func (v Validator) judge(ctx context.Context, resource *cloudsqlv1.AuthProxyWorkload, errs field.ErrorList) (admission.Warnings, error) {
	if len(errs) > 0 {
		return nil, apierrors.NewInvalid(cloudsqlv1.GroupVersion.WithKind(cloudsqlv1.Kind).GroupKind(), resource.Name, errs)
	}
	warnings := v.Compiler.Warnings(resource)
	if !v.Scope.Serves(resource.Namespace) {
		return append(warnings, fmt.Sprintf("podfitter does not change pods in namespace %s, so this resource has no effect", resource.Namespace)), nil
	}
	// The resource before this one in the same manifest may be the one that conflicts.
	v.Catalog.AwaitExpected(ctx, resource.Namespace)
	warnings = append(warnings, v.conflicts(v.Compiler.Compile(resource))...)
	if request, err := admission.RequestFromContext(ctx); err == nil && (request.DryRun == nil || !*request.DryRun) {
		v.Catalog.Expect(resource.Namespace, resource.Name, resource.Generation)
	}
	return warnings, nil
}

// conflicts only warns: the other resource may be about to go, or the workload to change.
func (v Validator) conflicts(plan *sidecar.Plan) (warnings []string) {
	namespace := plan.Resource.GetNamespace()
	var seen []sidecar.Refusal
	try := func(pods string, pod *podview.Pod, others []*sidecar.Plan) {
		others = slices.DeleteFunc(others, func(other *sidecar.Plan) bool { return other.Title == plan.Title })
		_, refusal := v.Catalog.Arrange(namespace, pod, sidecar.SortPlans(append(others, plan)))
		if refusal != nil && !slices.Contains(seen, *refusal) && len(seen) < maxConflictWarnings {
			seen = append(seen, *refusal)
			warnings = append(warnings, fmt.Sprintf("%s will be refused: %v", pods, refusal))
		}
	}

	_, units := plan.Selector.Selected(v.Index, namespace)
	for _, key := range units {
		if unit := v.Index.Unit(key); unit != nil && unit.Template != nil {
			if _, selected := plan.Selector.Match(unit.Next); selected {
				try("new pods of "+unit.String(), unit.Template, v.Catalog.Match(namespace, unit.Next))
			}
		}
	}
	// Before any workload exists, the resources can still be tried against each other.
	anyPod := &podview.Pod{}
	if _, alone := v.Catalog.Arrange(namespace, anyPod, []*sidecar.Plan{plan}); alone != nil && alone.Reason == sidecar.VolumeConflict {
		return warnings // It needs a volume that only a real pod has.
	}
	try("the pods that it selects", anyPod, nil)
	for _, other := range sidecar.SortPlans(v.Catalog.List(namespace)) {
		if other.Selector != nil && other.Selector.Overlaps(plan.Selector) {
			try("pods that both resources select", anyPod, []*sidecar.Plan{other})
		}
	}
	return warnings
}
