package sidecar

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/workload"
)

// Resource is an object that asks for a proxy.
type Resource interface {
	client.Object
	Selection() *podfitterv1.WorkloadSelector
	Rolls() bool
	ProxyStatus() *podfitterv1.ProxyStatus
}

// Kind is a front end: a kind of Resource, and the way from it to a Plan.
type Kind struct {
	install.Kind
	New  func() Resource
	List client.ObjectList
	// Finalizer, if set, holds a deleted resource until its pods are being replaced.
	Finalizer string
	// AnnotationPrefix and a resource's name make the key of Plan.Digest.
	AnnotationPrefix string
	// StrategyPath is where a resource has its rolloutStrategy.
	StrategyPath  *field.Path
	ContainerName func(namespace, name string) string
	// Compile returns the plan for a resource, valid or not. The plan keeps the resource.
	Compile func(Resource) *Plan
}

const (
	// The values of PlacementAnnotation.
	placeNative  = "native"
	placeRegular = "container"

	// noRollouts ends the digest of a resource whose rolloutStrategy is None.
	noRollouts = ",None"
)

var selectorPath = field.NewPath("spec", "workloadSelector")

// NewPlan compiles and checks what resources of all kinds have in common.
func NewPlan[Spec any](kind *Kind, resource Resource, spec Spec, owners workload.Kinds) *Plan {
	plan := kind.plan(resource, resource.Rolls())
	// The name ends annotation keys.
	plan.Invalid = metavalidation.ValidateLabelName(resource.GetName(), field.NewPath("metadata", "name"))

	placement := strings.ToLower(strings.TrimSpace(resource.GetAnnotations()[PlacementAnnotation]))
	if placement == "" {
		placement = placeNative
	} else if placement != placeNative && placement != placeRegular {
		at := field.NewPath("metadata", "annotations").Key(PlacementAnnotation)
		plan.Invalid = append(plan.Invalid, field.NotSupported(at, placement, []string{placeNative, placeRegular}))
	}
	plan.Regular = placement == placeRegular

	// Running pods carry the digest, so a change to its input rolls them all.
	encoded, _ := json.Marshal(spec) // never fails
	sum := sha256.Sum256(append(encoded, placement...))
	plan.Digest = Annotation{Key: kind.AnnotationPrefix + resource.GetName(), Value: hex.EncodeToString(sum[:6])}
	if !plan.Rolls {
		plan.Digest.Value += noRollouts
	}
	plan.compileSelector(resource.Selection(), owners)
	return plan
}

func (k *Kind) plan(resource Resource, rolls bool) *Plan {
	return &Plan{
		Kind: k, Resource: resource, Title: k.Kind.Kind + " " + resource.GetName(),
		ContainerName: k.ContainerName(resource.GetNamespace(), resource.GetName()), Rolls: rolls,
	}
}

// trace recovers from a pod's digest annotation what is needed to take the proxy out again.
func (k *Kind) trace(namespace, name, digest string) *Plan {
	gone := k.New()
	gone.SetNamespace(namespace)
	gone.SetName(name)
	gone.SetDeletionTimestamp(&metav1.Time{})
	return k.plan(gone, !strings.HasSuffix(digest, noRollouts))
}

func (p *Plan) compileSelector(spec *podfitterv1.WorkloadSelector, owners workload.Kinds) {
	invalid := func(errs ...*field.Error) { p.Invalid = append(p.Invalid, errs...) }
	switch {
	case spec.Name == "" && spec.Selector == nil:
		invalid(field.Required(selectorPath, "set either name or selector"))
	case spec.Name != "" && spec.Selector != nil:
		invalid(field.Forbidden(selectorPath.Child("selector"), "set either name or selector, not both"))
	}
	invalid(metavalidation.ValidateLabelSelector(spec.Selector, metavalidation.LabelSelectorValidationOptions{}, selectorPath.Child("selector"))...)
	if spec.Name != "" {
		invalid(InvalidIf(selectorPath.Child("name"), spec.Name, validation.IsDNS1123Subdomain(spec.Name))...)
	}

	kind, readable, err := owners.Resolve(spec.Kind)
	switch at := selectorPath.Child("kind"); {
	case err != nil:
		invalid(field.Invalid(at, spec.Kind, err.Error()))
		return
	case !readable && spec.Selector != nil:
		invalid(field.Invalid(at, spec.Kind, "podfitter cannot read the labels of this kind; select it by name, or add it to the chart's ownerKinds"))
	case !readable:
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s: %s is neither built in nor in ownerKinds, so it is matched by owner references alone; check its spelling", at, spec.Kind))
	}
	p.Selector, _ = NewSelector(kind, readable, spec.Name, spec.Selector) // Its error is among the above.
}

// ValidateChange lists the changes that are not allowed.
func (k *Kind) ValidateChange(old, updated Resource) (errs field.ErrorList) {
	const immutable = "field is immutable; create another resource instead"
	if !equality.Semantic.DeepEqual(old.Selection(), updated.Selection()) {
		errs = append(errs, field.Invalid(selectorPath, updated.Selection(), immutable))
	}
	if old.Rolls() != updated.Rolls() {
		strategy := map[bool]podfitterv1.RolloutStrategy{true: podfitterv1.RolloutWorkload, false: podfitterv1.RolloutNone}[updated.Rolls()]
		errs = append(errs, field.Invalid(k.StrategyPath, strategy, immutable))
	}
	return errs
}
