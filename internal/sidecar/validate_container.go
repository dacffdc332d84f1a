package sidecar

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ValidateContainer checks a proxy's container that a user wrote in full.
func ValidateContainer(container *corev1.Container, at *field.Path) field.ErrorList {
	var p problems
	p.starts(container.Image, container.SecurityContext, at)
	return append(field.ErrorList(p), ValidateApplication(container, at)...)
}

// ValidateApplication checks a workload's own container, and refuses only what the API server does.
func ValidateApplication(container *corev1.Container, at *field.Path) field.ErrorList {
	var p problems
	p.settings(&container.Resources, container.SecurityContext, at)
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
		} else if variable.ValueFrom != nil {
			p.source(variable.ValueFrom, at.Child("valueFrom"))
		}
	}
	for i, source := range container.EnvFrom {
		p.exactlyOne(at.Child("envFrom").Index(i), "configMapRef and secretRef, with a name",
			source.ConfigMapRef != nil && source.ConfigMapRef.Name != "", source.SecretRef != nil && source.SecretRef.Name != "")
	}
	for i, mount := range container.VolumeMounts {
		at := at.Child("volumeMounts").Index(i)
		if mount.MountPath == "" {
			p = append(p, field.Required(at.Child("mountPath"), ""))
		}
		if slices.ContainsFunc(container.VolumeMounts[:i], func(earlier corev1.VolumeMount) bool { return earlier.MountPath == mount.MountPath }) {
			p = append(p, field.Duplicate(at.Child("mountPath"), mount.MountPath))
		}
		if leavesVolume(mount.SubPath) {
			p.add(at.Child("subPath"), mount.SubPath, "must be a relative path without ..")
		}
	}
	p.probe(container.StartupProbe, at.Child("startupProbe"), false)
	p.probe(container.LivenessProbe, at.Child("livenessProbe"), false)
	p.probe(container.ReadinessProbe, at.Child("readinessProbe"), true)
	if hooks := container.Lifecycle; hooks != nil {
		p.hook(hooks.PostStart, at.Child("lifecycle", "postStart"))
		p.hook(hooks.PreStop, at.Child("lifecycle", "preStop"))
	}
	return field.ErrorList(p)
}

func (p *problems) exactlyOne(at *field.Path, choices string, given ...bool) {
	if len(slices.DeleteFunc(given, func(set bool) bool { return !set })) != 1 {
		*p = append(*p, field.Required(at, "set exactly one of "+choices))
	}
}

var (
	podField       = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['[^']+'\])|spec\.(host|nodeName|serviceAccountName)|status\.(host|pod)IPs?)$`)
	containerField = regexp.MustCompile(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$`)
)

func (p *problems) source(from *corev1.EnvVarSource, at *field.Path) {
	p.exactlyOne(at, "fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef and fileKeyRef, with a name where it takes one",
		from.FieldRef != nil, from.ResourceFieldRef != nil, from.FileKeyRef != nil,
		from.ConfigMapKeyRef != nil && from.ConfigMapKeyRef.Name != "", from.SecretKeyRef != nil && from.SecretKeyRef.Name != "")
	if ref := from.FieldRef; ref != nil && !podField.MatchString(ref.FieldPath) {
		p.add(at.Child("fieldRef", "fieldPath"), ref.FieldPath, "is not a field that a variable can hold")
	}
	if ref := from.ResourceFieldRef; ref != nil && !containerField.MatchString(ref.Resource) {
		p.add(at.Child("resourceFieldRef", "resource"), ref.Resource, "is not a request or limit that a variable can hold")
	}
}

func (p *problems) probe(probe *corev1.Probe, at *field.Path, readiness bool) {
	if probe == nil {
		return
	}
	p.exactlyOne(at, "exec, httpGet, tcpSocket and grpc", probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil)
	p.action(probe.Exec, probe.HTTPGet, probe.TCPSocket, at)
	if probe.GRPC != nil {
		p.port(intstr.FromInt32(probe.GRPC.Port), at.Child("grpc", "port"))
	}
	if least := min(probe.InitialDelaySeconds, probe.TimeoutSeconds, probe.PeriodSeconds, probe.SuccessThreshold, probe.FailureThreshold); least < 0 {
		p.add(at, least, "times and thresholds must not be negative")
	}
	if probe.SuccessThreshold > 1 && !readiness {
		p.add(at.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
	}
}

func (p *problems) hook(hook *corev1.LifecycleHandler, at *field.Path) {
	if hook != nil {
		p.exactlyOne(at, "exec, httpGet, tcpSocket and sleep", hook.Exec != nil, hook.HTTPGet != nil, hook.TCPSocket != nil, hook.Sleep != nil)
		p.action(hook.Exec, hook.HTTPGet, hook.TCPSocket, at)
	}
}

func (p *problems) action(exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction, at *field.Path) {
	if exec != nil && len(exec.Command) == 0 {
		*p = append(*p, field.Required(at.Child("exec", "command"), ""))
	}
	if get != nil {
		p.port(get.Port, at.Child("httpGet", "port"))
		oneOf(p, at.Child("httpGet", "scheme"), get.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
	}
	if socket != nil {
		p.port(socket.Port, at.Child("tcpSocket", "port"))
	}
}

func (p *problems) port(port intstr.IntOrString, at *field.Path) {
	if port.Type == intstr.String {
		p.add(at, port.StrVal, validation.IsValidPortName(port.StrVal)...)
	} else {
		p.add(at, port.IntVal, validation.IsValidPortNum(port.IntValue())...)
	}
}
