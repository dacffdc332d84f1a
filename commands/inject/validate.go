package inject

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/sidecar"
)

func validateMetadata(object metav1.Object) field.ErrorList {
	metadata := metav1.ObjectMeta{
		Name: object.GetName(), GenerateName: object.GetGenerateName(), Namespace: object.GetNamespace(),
		Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
	}
	if metadata.Name == "" && metadata.GenerateName != "" {
		metadata.Name = "generated"
	}
	return apivalidation.ValidateObjectMeta(&metadata, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
}

// validate repeats the API server's rules for the parts of a workload that injection reads or changes.
// The view has the volumes of a StatefulSet's claims too.
func (s *podSource) validate(view *podview.Pod) (errs field.ErrorList) {
	var at *field.Path
	if len(s.path) > 0 {
		at = field.NewPath(s.path[0], s.path[1:]...)
		errs = append(errs, metavalidation.ValidateLabels(s.template.Labels, at.Child("metadata", "labels"))...)
		errs = append(errs, apivalidation.ValidateAnnotations(s.template.Annotations, at.Child("metadata", "annotations"))...)
	}
	if s.needsSelector {
		switch selector, err := metav1.LabelSelectorAsSelector(s.selector); {
		case err != nil:
			errs = append(errs, field.Invalid(field.NewPath("spec", "selector"), s.selector, err.Error()))
		case s.selector == nil || selector.Empty():
			errs = append(errs, field.Required(field.NewPath("spec", "selector"), ""))
		case !selector.Matches(labels.Set(s.template.Labels)):
			errs = append(errs, field.Invalid(at.Child("metadata", "labels"), s.template.Labels, "must match spec.selector"))
		}
	}

	spec, at := &s.template.Spec, at.Child("spec")
	if policy := cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways); s.restartPolicies != nil && !slices.Contains(s.restartPolicies, policy) {
		errs = append(errs, field.NotSupported(at.Child("restartPolicy"), policy, s.restartPolicies))
	}
	if len(spec.Containers) == 0 {
		errs = append(errs, field.Required(at.Child("containers"), ""))
	}
	for i := range spec.Volumes {
		errs = append(errs, sidecar.ValidateVolume(&spec.Volumes[i], at.Child("volumes").Index(i))...)
		if first, _ := view.Spec.Volume(spec.Volumes[i].Name); first != i {
			errs = append(errs, field.Duplicate(at.Child("volumes").Index(i).Child("name"), spec.Volumes[i].Name))
		}
	}
	for position := range view.Spec.All() {
		containers, at := spec.Containers, at.Child(map[bool]string{false: "containers", true: "initContainers"}[position.Init]).Index(position.Index)
		if position.Init {
			containers = spec.InitContainers
		}
		container := &containers[position.Index]
		errs = append(errs, sidecar.InvalidIf(at.Child("name"), container.Name, validation.IsDNS1123Label(container.Name))...)
		if first, _ := view.Spec.Container(container.Name); first != position {
			errs = append(errs, field.Duplicate(at.Child("name"), container.Name))
		}
		errs = append(errs, sidecar.ValidateApplication(container, at)...)
		for i, mount := range container.VolumeMounts {
			if _, volume := view.Spec.Volume(mount.Name); volume == nil {
				errs = append(errs, field.NotFound(at.Child("volumeMounts").Index(i).Child("name"), mount.Name))
			}
		}
	}
	return errs
}
