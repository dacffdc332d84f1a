package customproxy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/sidecar"
)

// reference matches $(ports.NAME), and also $$, by which the kubelet escapes one.
// It takes spaces and capitals, since the kubelet would pass those on as text.
var reference = regexp.MustCompile(`(?i)\$\$|\$\(\s*ports\.([^)]*)\)`)

// portResolver returns the number for a port's name, which is written at the path.
type portResolver func(name string, at *field.Path) int32

func (resolve portResolver) expand(text string, at *field.Path) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return match
		}
		name := strings.ToLower(strings.TrimSpace(reference.FindStringSubmatch(match)[1]))
		return strconv.Itoa(int(resolve(name, at)))
	})
}

// fillIn puts numbers wherever the container, which it changes, or the variables name a port.
func (resolve portResolver) fillIn(c *corev1.Container, given []podfitterv1.Variable) (variables []sidecar.Variable) {
	for i := range c.Command {
		c.Command[i] = resolve.expand(c.Command[i], containerPath.Child("command").Index(i))
	}
	for i := range c.Args {
		c.Args[i] = resolve.expand(c.Args[i], containerPath.Child("args").Index(i))
	}
	for i := range c.Env {
		c.Env[i].Value = resolve.expand(c.Env[i].Value, containerPath.Child("env").Index(i).Child("value"))
	}
	resolve.probe(c.StartupProbe, containerPath.Child("startupProbe"))
	resolve.probe(c.LivenessProbe, containerPath.Child("livenessProbe"))
	resolve.probe(c.ReadinessProbe, containerPath.Child("readinessProbe"))
	if c.Lifecycle != nil {
		resolve.hook(c.Lifecycle.PostStart, containerPath.Child("lifecycle", "postStart"))
		resolve.hook(c.Lifecycle.PreStop, containerPath.Child("lifecycle", "preStop"))
	}
	for i, variable := range given {
		variables = append(variables, sidecar.Variable{Name: variable.Name, Value: resolve.expand(variable.Value, variablesPath.Index(i).Child("value"))})
	}
	return variables
}

func (resolve portResolver) probe(probe *corev1.Probe, at *field.Path) {
	if probe != nil {
		resolve.hook(&corev1.LifecycleHandler{Exec: probe.Exec, HTTPGet: probe.HTTPGet, TCPSocket: probe.TCPSocket}, at)
	}
}

func (resolve portResolver) hook(hook *corev1.LifecycleHandler, at *field.Path) {
	number := func(port *intstr.IntOrString, at *field.Path) {
		if port.Type == intstr.String {
			*port = intstr.FromInt32(resolve(port.StrVal, at))
		}
	}
	switch {
	case hook == nil:
	case hook.HTTPGet != nil:
		number(&hook.HTTPGet.Port, at.Child("httpGet", "port"))
	case hook.TCPSocket != nil:
		number(&hook.TCPSocket.Port, at.Child("tcpSocket", "port"))
	case hook.Exec != nil:
		for i := range hook.Exec.Command {
			hook.Exec.Command[i] = resolve.expand(hook.Exec.Command[i], at.Child("exec", "command").Index(i))
		}
	}
}

func portIndex(spec *podfitterv1.AuthProxySpec, name string) int {
	return slices.IndexFunc(spec.Ports, func(port podfitterv1.Port) bool { return port.Name == name })
}

// render is only called for a valid spec, in which every name is known.
func render(spec *podfitterv1.AuthProxySpec, container *corev1.Container, numbers []int32) (corev1.Container, []sidecar.Variable) {
	variables := portResolver(func(name string, _ *field.Path) int32 { return numbers[portIndex(spec, name)] }).fillIn(container, spec.ApplicationEnv)
	for i, port := range spec.Ports {
		if port.FromApplication == "" {
			container.Ports = append(container.Ports, corev1.ContainerPort{Name: port.Name, ContainerPort: numbers[i], Protocol: corev1.ProtocolTCP})
		}
	}
	return *container, variables
}
