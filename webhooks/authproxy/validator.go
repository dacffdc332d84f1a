package authproxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// maxConflictWarnings keeps within what the API server passes on to a client.
const maxConflictWarnings = 5

// Validator refuses resources of one kind that cannot work, and warns of those
// that will not work beside what the namespace holds now.
type Validator struct {
	Scope   install.Scope
	Kind    *sidecar.Kind
	Catalog *sidecar.Catalog
	Index   *workload.Index
}

// Handle implements admission.Handler.
func (v Validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	resource, old := v.Kind.New(), v.Kind.New()
	err := json.Unmarshal(request.Object.Raw, resource)
	if request.Operation == admissionv1.Update {
		err = errors.Join(err, json.Unmarshal(request.OldObject.Raw, old))
	}
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}

	plan := v.Kind.Compile(resource)
	errs := plan.Invalid
	if request.Operation == admissionv1.Update {
		// A resource that was stored invalid must still be able to lose its finalizer.
		if v.Kind.Compile(old).Digest == plan.Digest {
			return admission.Allowed("")
		}
		errs = append(errs, v.Kind.ValidateChange(old, resource)...)
	}
	if len(errs) > 0 {
		status := apierrors.NewInvalid(v.Kind.GroupKind(), resource.GetName(), errs).Status()
		return admission.Response{Result: &status}
	}

	allowed, namespace := admission.Allowed("").WithWarnings(plan.Warnings...), resource.GetNamespace()
	if !v.Scope.Serves(namespace) {
		return allowed.WithWarnings(fmt.Sprintf("podfitter does not change pods in namespace %s, so this resource has no effect", namespace))
	}
	// The resource before this one in the same manifest may be the one that conflicts.
	v.Catalog.AwaitExpected(ctx, namespace)
	allowed = allowed.WithWarnings(v.conflicts(plan)...)
	if request.DryRun == nil || !*request.DryRun {
		v.Catalog.Expect(plan)
	}
	return allowed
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
	if _, alone := v.Catalog.Arrange(namespace, anyPod, []*sidecar.Plan{plan}); alone != nil && (alone.Reason == sidecar.VolumeConflict || alone.Reason == sidecar.PortMissing) {
		return warnings // It needs a volume or port that only a real pod has.
	}
	try("the pods that it selects", anyPod, nil)
	for _, other := range v.Catalog.List(namespace) {
		if other.Selector != nil && other.Selector.Overlaps(plan.Selector) {
			try("pods that both resources select", anyPod, []*sidecar.Plan{other})
		}
	}
	return warnings
}
