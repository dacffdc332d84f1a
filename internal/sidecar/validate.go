package sidecar

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// A CRD's schema checks the types of embedded container fields but none of the API server's
// rules for pods. What follows repeats those rules, so that a mistake is refused when the
// resource is applied and not when its pods are created.

// problems collects the errors below one field.
type problems field.ErrorList

func (p *problems) add(at *field.Path, value any, messages ...string) {
	for _, message := range messages {
		*p = append(*p, field.Invalid(at, value, message))
	}
}

func oneOf[T ~string](p *problems, at *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		*p = append(*p, field.NotSupported(at, value, allowed))
	}
}

// ValidateOverrides checks the fields image, resources and securityContext below parent.
func ValidateOverrides(image string, resources *corev1.ResourceRequirements, security *corev1.SecurityContext, parent *field.Path) field.ErrorList {
	var p problems
	p.starts(image, security, parent)
	p.settings(resources, security, parent)
	return field.ErrorList(p)
}

// starts finds what the API server accepts in a template, and the kubelet then refuses to run.
func (p *problems) starts(image string, security *corev1.SecurityContext, parent *field.Path) {
	if strings.ContainsFunc(image, unicode.IsSpace) {
		p.add(parent.Child("image"), image, "must not contain white space")
	}
	if security != nil && ptr.Deref(security.RunAsUser, -1) == 0 && ptr.Deref(security.RunAsNonRoot, false) {
		p.add(parent.Child("securityContext", "runAsUser"), 0, "cannot be root while runAsNonRoot is true")
	}
}

func (p *problems) settings(resources *corev1.ResourceRequirements, security *corev1.SecurityContext, parent *field.Path) {
	if resources != nil {
		p.resources(resources, parent.Child("resources"))
	}
	if security != nil {
		p.security(security, parent.Child("securityContext"))
	}
}

func (p *problems) resources(resources *corev1.ResourceRequirements, at *field.Path) {
	check := func(list corev1.ResourceList, at *field.Path) {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			amount, at := list[name], at.Key(string(name))
			if amount.Sign() < 0 {
				p.add(at, amount.String(), "must not be negative")
			}
			if !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
				oneOf(p, at, name, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage)
			}
			if limit, limited := resources.Limits[name]; limited && amount.Cmp(limit) > 0 {
				p.add(at, amount.String(), "must not exceed the limit of "+limit.String())
			}
		}
	}
	check(resources.Limits, at.Child("limits"))
	check(resources.Requests, at.Child("requests"))
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request := resources.Requests[name]
		extended := strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
		if exact := extended || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix); exact && !request.Equal(resources.Limits[name]) {
			p.add(at.Child("requests").Key(string(name)), request.String(), "needs a limit of the same amount")
		}
	}
}

func (p *problems) security(security *corev1.SecurityContext, at *field.Path) {
	if user := security.RunAsUser; user != nil {
		p.add(at.Child("runAsUser"), *user, validation.IsValidUserID(*user)...)
	}
	if group := security.RunAsGroup; group != nil {
		p.add(at.Child("runAsGroup"), *group, validation.IsValidGroupID(*group)...)
	}
	privileged := security.Privileged != nil && *security.Privileged ||
		security.Capabilities != nil && slices.Contains(security.Capabilities.Add, "CAP_SYS_ADMIN")
	if privileged && security.AllowPrivilegeEscalation != nil && !*security.AllowPrivilegeEscalation {
		p.add(at.Child("allowPrivilegeEscalation"), false, "cannot be false for a container that is privileged or has CAP_SYS_ADMIN")
	}
	if profile := security.SeccompProfile; profile != nil {
		p.profile(string(profile.Type), profile.LocalhostProfile, at.Child("seccompProfile"))
	}
	if profile := security.AppArmorProfile; profile != nil {
		p.profile(string(profile.Type), profile.LocalhostProfile, at.Child("appArmorProfile"))
	}
}

func (p *problems) profile(kind string, localhost *string, at *field.Path) {
	oneOf(p, at.Child("type"), kind, "RuntimeDefault", "Localhost", "Unconfined")
	if (kind == "Localhost") != (localhost != nil) {
		p.add(at.Child("type"), kind, "localhostProfile must be set for type Localhost, and only then")
	}
}

// InvalidIf turns the messages of one of Kubernetes' checks into errors.
func InvalidIf[V string | int32 | int64](at *field.Path, value V, messages []string) field.ErrorList {
	var p problems
	p.add(at, value, messages...)
	return field.ErrorList(p)
}
