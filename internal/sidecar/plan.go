// Package sidecar decides which proxies a pod gets, and how they share it.
// It knows no proxy in particular: each kind of resource compiles to a Plan.
package sidecar

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/workload"
)

// PlacementAnnotation is set to "container" on a proxy resource to inject its proxy
// as a regular container instead of a native sidecar.
const PlacementAnnotation = "podfitter.dev/sidecar-placement"

// Plan is one proxy resource, compiled. It is shared and never changed.
type Plan struct {
	// Resource is what the plan was compiled from.
	Resource Resource
	Kind     *Kind
	// Title names the resource in messages.
	Title string
	// Invalid says why the resource cannot be injected. Pods that it selects are refused.
	Invalid field.ErrorList
	// Warnings lists the parts of the resource that may not do what their author expects.
	Warnings []string
	// Selector is nil if it is the invalid part.
	Selector *Selector
	// Rolls says whether healthy pods are replaced to follow the resource.
	Rolls bool

	ContainerName string
	// Regular places the proxy among the regular containers.
	Regular bool
	// Revision is what another operator of this kind writes on each injected pod, and on its
	// template when it rolls. A pod that carries another value is outdated. It may be empty.
	Revision Annotation
	// Digest tells apart two resources of one name and revision, and lets a pod
	// tell of a resource that is gone. Pods from another operator lack it.
	Digest Annotation

	Ports      []Port
	SharedDirs []SharedDir
	// Volumes are for the proxy alone.
	Volumes []*podview.EncodedVolume
	// Config is what the proxy reads, if a change to that replaces the pod.
	Config []confighash.Ref
	// Sockets are the paths that the proxy listens on.
	Sockets []string
	// Size is what the container asks for. DefaultSize means that the user did not choose it.
	Size        corev1.ResourceRequirements
	DefaultSize bool
	// ShutdownSeconds is how long the proxy may need after it is told to stop.
	ShutdownSeconds int64
	// AvoidsRoot gives a proxy that refuses root a user of its own, in a pod whose user is root.
	AvoidsRoot bool
	// Render returns a new container, given a number for each of Ports, and the
	// variables that all containers get.
	Render func(ports []int32) (corev1.Container, []Variable)

	mu         sync.RWMutex
	renderings map[string]*Rendering
}

// ConfigOf joins the Config of several plans.
func ConfigOf(plans []*Plan) (refs []confighash.Ref) {
	for _, plan := range plans {
		refs = append(refs, plan.Config...)
	}
	return refs
}

// Annotation is a key and value.
type Annotation struct{ Key, Value string }

// Port is a TCP port that a proxy listens on, or forwards to.
type Port struct {
	// Purpose names the port in messages.
	Purpose string
	Number  int32
	// Movable takes the first free port from Number.
	Movable bool
	// Name, if set, is what Services know the port by.
	Name string
	// FromApplication names a port of the pod's own, whose number is taken instead.
	FromApplication string
}

// SharedDir is a directory that all containers see.
type SharedDir struct{ Volume, Path string }

// Variable is an environment variable for all containers.
type Variable struct {
	Name, Value string
	// Additive joins the values of several proxies with spaces, where others would conflict.
	Additive bool
}

// Literal escapes text for a variable or argument, where the kubelet would expand $(NAME).
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// Retiring reports whether the resource is being deleted.
func (p *Plan) Retiring() bool { return p.Resource.GetDeletionTimestamp() != nil }

// Same reports whether both plans, either of which may be nil, ask the same of pods.
func (p *Plan) Same(other *Plan) bool {
	return p != nil && other != nil && p.Resource.GetUID() == other.Resource.GetUID() &&
		p.Revision == other.Revision && p.Digest == other.Digest && p.Retiring() == other.Retiring()
}

// Standing is how a selected pod compares with a plan.
type Standing uint8

// The standings.
const (
	Current Standing = iota
	Missing
	Outdated
	// Lingering is a pod that still has the proxy of a retiring plan.
	Lingering
)

func (s Standing) String() string {
	return [...]string{"has the current proxy", "lacks the proxy", "has an outdated proxy", "still has the proxy"}[s]
}

// StandingOf compares a selected pod with the plan. A pod inherits annotations from its
// template even when it misses injection, so only the container proves that it has the proxy.
func (p *Plan) StandingOf(pod *workload.Pod) Standing {
	injected := slices.Contains(pod.Containers, p.ContainerName)
	switch {
	case p.Retiring() && injected:
		return Lingering
	case p.Retiring():
		return Current
	case !injected:
		return Missing
	case !p.Wrote(pod.Annotation(p.Revision.Key), pod.Annotation(p.Digest.Key)):
		return Outdated
	}
	return Current
}

// Wrote reports whether a pod with these annotation values was injected from this very spec.
func (p *Plan) Wrote(revision, digest string) bool {
	return revision == p.Revision.Value && (digest == p.Digest.Value || digest == "" && revision != "")
}

// Rendering is a plan's container as one shape of pod needs it.
type Rendering struct {
	Container *podview.Encoded
	Variables []Variable
}

// shape is all that a rendering takes from the pod.
type shape struct {
	ports   []int32
	regular bool
	root    bool
	// unsized lists the resources that the container must leave to the pod's budget or a LimitRange.
	unsized []corev1.ResourceName
}

func (s shape) appendKey(key []byte) []byte {
	for _, port := range s.ports {
		key = binary.BigEndian.AppendUint16(key, uint16(port))
	}
	if s.regular {
		key = append(key, 'c')
	}
	if s.root {
		key = append(key, 'r')
	}
	for _, name := range s.unsized {
		key = append(append(key, ' '), name...)
	}
	return key
}

// maxRenderings is well above the handful of shapes that one resource's pods come in.
const maxRenderings = 32

// render is memoised, since encoding a container costs more than the rest of an admission.
func (p *Plan) render(s shape) *Rendering {
	key := s.appendKey(make([]byte, 0, 64))
	p.mu.RLock()
	rendering := p.renderings[string(key)]
	p.mu.RUnlock()
	if rendering != nil {
		return rendering
	}

	container, variables := p.Render(slices.Clone(s.ports))
	container.Name = p.ContainerName
	container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	if s.regular {
		container.RestartPolicy = nil
	}
	// The user is left to the image where possible: OpenShift assigns one itself.
	if security := container.SecurityContext; s.root && p.AvoidsRoot && security != nil &&
		security.RunAsUser == nil && security.RunAsNonRoot != nil && *security.RunAsNonRoot {
		security.RunAsUser = new(nonRootUser)
	}
	for _, name := range s.unsized {
		delete(container.Resources.Requests, name)
		delete(container.Resources.Limits, name)
	}
	rendering = &Rendering{podview.Encode(&container), variables}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.renderings == nil || len(p.renderings) == maxRenderings {
		p.renderings = map[string]*Rendering{}
	}
	p.renderings[string(key)] = rendering
	return rendering
}
