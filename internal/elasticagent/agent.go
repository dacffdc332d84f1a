// Package elasticagent checks an Agent and works out the objects that it stands for.
// It makes no calls.
package elasticagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elastic"
)

// Agent is a resource, with what follows from it.
type Agent struct {
	*agentv1.Agent
}

// Decode reads an Agent from JSON. The CRD leaves templates unchecked, so the spec
// may have unknown fields or wrong types: the error names them, and the rest is still returned.
func Decode(data []byte) (Agent, error) {
	a := Agent{&agentv1.Agent{}}
	var parts struct {
		Metadata *metav1.ObjectMeta `json:"metadata"`
		Spec     json.RawMessage    `json:"spec"`
		Status   json.RawMessage    `json:"status"`
	}
	parts.Metadata = &a.ObjectMeta
	a.SetGroupVersionKind(agentv1.GroupVersion.WithKind(agentv1.Kind))
	if err := json.Unmarshal(data, &parts); err != nil {
		return a, err
	}
	if json.Unmarshal(parts.Status, &a.Status) != nil {
		a.Status = agentv1.AgentStatus{} // It is absent, or another controller's to be replaced.
	}
	if parts.Spec == nil {
		return a, errors.New("spec is missing")
	}
	unknown, err := strictjson.UnmarshalStrict(parts.Spec, &a.Spec, strictjson.DisallowUnknownFields)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return a, fmt.Errorf("spec: %s", strings.ReplaceAll(err.Error(), "\n", ", "))
	}
	return a, nil
}

// Version is the zero version for an Agent that is not valid.
func (a Agent) Version() elastic.Version {
	version, _ := elastic.ParseVersion(a.Spec.Version)
	return version
}

// InFleet reports whether the mode is fleet.
func (a Agent) InFleet() bool { return a.Spec.Mode == agentv1.Fleet }

// IsServer reports whether the Agent runs Fleet Server.
func (a Agent) IsServer() bool { return a.InFleet() && a.Spec.FleetServerEnabled }

// ServesTLS reports whether it is a Fleet Server with a certificate.
func (a Agent) ServesTLS() bool { return a.IsServer() && a.Spec.HTTP.TLS.Enabled() }

// AuthenticatesClients reports whether it is a Fleet Server that requires client certificates.
func (a Agent) AuthenticatesClients() bool {
	return a.ServesTLS() && a.Spec.HTTP.TLS.Client.Authentication
}

// PolicyID is empty for Kibana's default policy.
func (a Agent) PolicyID() string { return strings.TrimSpace(a.Spec.PolicyID) }

// Space is empty for Kibana's default space.
func (a Agent) Space() string {
	if space := strings.ToLower(strings.TrimSpace(a.Spec.SpaceID)); space != "default" {
		return space
	}
	return ""
}

func (a Agent) flag(annotation string, unset bool) bool {
	value, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(a.Annotations[annotation])))
	if err != nil {
		return unset
	}
	return value
}

// Managed reports whether podfitter may touch the Agent at all.
func (a Agent) Managed() bool { return a.flag(agentv1.ManagedAnnotation, true) }

// Paused reports whether the workload is frozen.
func (a Agent) Paused() bool { return a.flag(agentv1.PauseAnnotation, false) }

// userTemplate is the pod template of whichever workload is set. It must not be changed.
func (a Agent) userTemplate() *corev1.PodTemplateSpec {
	switch spec := &a.Spec; {
	case spec.DaemonSet != nil:
		return &spec.DaemonSet.PodTemplate
	case spec.Deployment != nil:
		return &spec.Deployment.PodTemplate
	case spec.StatefulSet != nil:
		return &spec.StatefulSet.PodTemplate
	}
	return &corev1.PodTemplateSpec{}
}

func isAgentContainer(container corev1.Container) bool { return container.Name == ContainerName }

func (a Agent) userContainer() corev1.Container { return agentContainer(&a.userTemplate().Spec) }

func agentContainer(pod *corev1.PodSpec) corev1.Container {
	if i := slices.IndexFunc(pod.Containers, isAgentContainer); i >= 0 {
		return pod.Containers[i]
	}
	return corev1.Container{Name: ContainerName}
}

// SetsVariable reports whether the user's template gives the agent this environment variable.
func (a Agent) SetsVariable(name string) bool {
	return slices.ContainsFunc(a.userContainer().Env, func(v corev1.EnvVar) bool { return v.Name == name })
}

// Identity is the labels that select the Agent's pods.
func (a Agent) Identity() map[string]string {
	return map[string]string{agentv1.TypeLabel: agentv1.TypeAgent, agentv1.NameLabel: a.Name}
}

// Child is the metadata of an object that the Agent owns.
func (a Agent) Child(name string) metav1.ObjectMeta {
	child := a.inherit(metav1.ObjectMeta{})
	child.Namespace, child.Name = a.Namespace, name
	// Blocking the Agent's deletion would take a right to its finalizers, and gain nothing.
	child.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: agentv1.GroupVersion.String(), Kind: agentv1.Kind, Name: a.Name, UID: a.UID, Controller: new(true),
	}}
	return child
}

// Owns reports whether the object belongs to this very Agent, not an earlier one of its name.
func (a Agent) Owns(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == a.UID })
}

// inherit lays a template's labels and annotations over the propagated ones, and the identity over both.
func (a Agent) inherit(template metav1.ObjectMeta) metav1.ObjectMeta {
	labels := propagated(a.Labels, a.Annotations[agentv1.PropagateLabelsAnnotation])
	annotations := propagated(a.Annotations, a.Annotations[agentv1.PropagateAnnotationsAnnotation])
	maps.Copy(labels, template.Labels)
	maps.Copy(labels, a.Identity())
	maps.Copy(annotations, template.Annotations)
	return metav1.ObjectMeta{Labels: labels, Annotations: annotations}
}

// propagated leaves out what steers podfitter, and kubectl's copy of the whole spec.
func propagated(all map[string]string, list string) map[string]string {
	names := strings.Fields(strings.ReplaceAll(list, ",", " "))
	picked := map[string]string{}
	for key, value := range all {
		domain, _, _ := strings.Cut(key, "/")
		internal := key == corev1.LastAppliedConfigAnnotation || strings.HasSuffix(domain, ".elastic.co") && strings.Contains(domain, ".k8s.") ||
			domain == "podfitter.dev"
		if !internal && (slices.Contains(names, "*") || slices.Contains(names, key)) {
			picked[key] = value
		}
	}
	return picked
}
