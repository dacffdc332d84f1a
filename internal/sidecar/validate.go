package sidecar

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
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
	if strings.ContainsFunc(image, unicode.IsSpace) {
		p.add(parent.Child("image"), image, "must not contain white space")
	}
	if resources != nil {
		p.resources(resources, parent.Child("resources"))
	}
	if security != nil {
		p.security(security, parent.Child("securityContext"))
	}
	return field.ErrorList(p)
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
}

func (p *problems) security(security *corev1.SecurityContext, at *field.Path) {
	if user := security.RunAsUser; user != nil {
		p.add(at.Child("runAsUser"), *user, validation.IsValidUserID(*user)...)
		if *user == 0 && security.RunAsNonRoot != nil && *security.RunAsNonRoot {
			p.add(at.Child("runAsUser"), *user, "cannot be root while runAsNonRoot is true")
		}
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

// ValidateContainer checks a container that a user wrote in full.
func ValidateContainer(container *corev1.Container, at *field.Path) field.ErrorList {
	p := problems(ValidateOverrides(container.Image, &container.Resources, container.SecurityContext, at))
	if container.Image == "" {
		p = append(p, field.Required(at.Child("image"), ""))
	}
	oneOf(&p, at.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	oneOf(&p, at.Child("terminationMessagePolicy"), container.TerminationMessagePolicy,
		corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError)

	for i, port := range container.Ports {
		at := at.Child("ports").Index(i)
		p.add(at.Child("containerPort"), port.ContainerPort, validation.IsValidPortNum(int(port.ContainerPort))...)
		oneOf(&p, at.Child("protocol"), port.Protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
		if port.Name != "" {
			p.add(at.Child("name"), port.Name, validation.IsValidPortName(port.Name)...)
			if slices.ContainsFunc(container.Ports[:i], func(earlier corev1.ContainerPort) bool { return earlier.Name == port.Name }) {
				p = append(p, field.Duplicate(at.Child("name"), port.Name))
			}
		}
	}
	for i, variable := range container.Env {
		at := at.Child("env").Index(i)
		p.add(at.Child("name"), variable.Name, validation.IsRelaxedEnvVarName(variable.Name)...)
		if variable.Value != "" && variable.ValueFrom != nil {
			p = append(p, field.Forbidden(at.Child("valueFrom"), "set either value or valueFrom, not both"))
		}
	}
	for i, mount := range container.VolumeMounts {
		at := at.Child("volumeMounts").Index(i)
		if slices.ContainsFunc(container.VolumeMounts[:i], func(earlier corev1.VolumeMount) bool { return earlier.MountPath == mount.MountPath }) {
			p = append(p, field.Duplicate(at.Child("mountPath"), mount.MountPath))
		}
		if path.IsAbs(mount.SubPath) || slices.Contains(strings.Split(mount.SubPath, "/"), "..") {
			p.add(at.Child("subPath"), mount.SubPath, "must be a relative path without ..")
		}
	}
	p.probe(container.StartupProbe, at.Child("startupProbe"))
	p.probe(container.LivenessProbe, at.Child("livenessProbe"))
	p.probe(container.ReadinessProbe, at.Child("readinessProbe"))
	return field.ErrorList(p)
}

func (p *problems) probe(probe *corev1.Probe, at *field.Path) {
	if probe == nil {
		return
	}
	handlers := slices.DeleteFunc([]bool{probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil}, func(set bool) bool { return !set })
	if len(handlers) != 1 {
		*p = append(*p, field.Required(at, "set exactly one of exec, httpGet, tcpSocket and grpc"))
	}
}
