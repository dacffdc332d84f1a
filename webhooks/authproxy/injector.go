// Package authproxy injects auth-proxy sidecars, and validates the resources that ask for them.
package authproxy

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/webhooks"
	"github.com/podfitter/podfitter/webhooks/patch"
)

// Injector gives a pod the proxies of the resources that select it.
type Injector struct {
	Catalog *sidecar.Catalog
}

// Mutate implements webhooks.Mutator. In a namespace with a proxy resource, a pod
// whose needs cannot be established is denied.
func (i Injector) Mutate(ctx context.Context, admission *webhooks.Admission) error {
	i.Catalog.AwaitExpected(ctx, admission.Namespace)
	if !i.Catalog.Covers(admission.Namespace) {
		return nil
	}
	lineage, err := admission.Lineage(ctx)
	if err != nil {
		return fmt.Errorf("cannot tell whether the pod needs a proxy: %w", err)
	}
	plans := i.Catalog.Match(admission.Namespace, lineage)
	layout, refusal := i.Catalog.Arrange(admission.Namespace, admission.Pod, plans)
	if refusal != nil {
		return refusal
	}
	Apply(&admission.Builder, layout)
	admission.ProxyConfig = sidecar.ConfigOf(plans)
	return nil
}

// Apply gives the pod the layout.
func Apply(b *patch.Builder, layout *sidecar.Layout) {
	spec := &b.Pod.Spec
	nextNative := afterMesh(spec.InitContainers)
	for _, s := range layout.Sidecars {
		position, existing := spec.Container(s.ContainerName)
		kept := existing != nil && servesAs(existing, s, b.Pod.Metadata.Annotations)
		switch {
		case kept:
		case existing != nil:
			b.ReplaceContainer(position, s.Container)
		case s.Native:
			b.InsertContainer(podview.Position{Init: true, Index: nextNative}, s.Container)
			nextNative++
		default:
			b.InsertContainer(podview.Position{Index: len(spec.Containers)}, s.Container)
		}
		for _, volume := range s.Volumes {
			b.SetVolume(volume, !kept)
		}
		if s.Revision.Key != "" {
			b.SetAnnotation(s.Revision.Key, s.Revision.Value)
		}
		b.SetAnnotation(s.Digest.Key, s.Digest.Value)
	}
	for _, dir := range layout.Dirs {
		b.SetEmptyDir(dir.Volume)
	}
	for position := range spec.All() {
		for _, variable := range layout.Variables {
			b.SetVariable(position, variable.Name, variable.Value)
		}
		for _, dir := range layout.Dirs {
			b.Mount(position, dir.Volume, dir.Path)
		}
	}
	b.ExtendGracePeriod(layout.ShutdownSeconds)
}

// meshProxies carry the pod's traffic. A proxy that starts before one has no network,
// and its startup probe would keep the mesh from ever starting.
var meshProxies = []string{"istio-proxy", "linkerd-proxy", "kuma-sidecar", "consul-dataplane"}

func afterMesh(initContainers []podview.Container) int {
	for i, container := range slices.Backward(initContainers) {
		if container.RestartPolicy == corev1.ContainerRestartPolicyAlways && slices.Contains(meshProxies, container.Name) {
			return i + 1
		}
	}
	return 0
}

// servesAs reports whether a container that has the proxy's name can stay: on a second
// pass, or in a copy of a pod. What other webhooks have added to it, or a mirror that
// they put in its image, must survive; a port that has since been taken must not.
func servesAs(existing *podview.Container, s sidecar.Sidecar, annotations map[string]string) bool {
	wanted := &s.Container.View
	if digest, injected := annotations[s.Digest.Key]; injected {
		if !s.Wrote(annotations[s.Revision.Key], digest) {
			return false
		}
	} else if s.Revision.Key == "" || existing.Image != wanted.Image {
		return false
	}
	// Some webhooks put a wrapper in the command, and move what was there to the arguments.
	for _, argument := range slices.Concat(wanted.Command, wanted.Args) {
		if !slices.Contains(existing.Args, argument) && !slices.Contains(existing.Command, argument) {
			return false
		}
	}
	for _, port := range wanted.Ports {
		if !slices.ContainsFunc(existing.Ports, func(other podview.Port) bool { return other.Number == port.Number }) {
			return false
		}
	}
	for _, variable := range wanted.Env {
		if !slices.ContainsFunc(existing.Env, func(other podview.Variable) bool { return other.Name == variable.Name && other.Value == variable.Value }) {
			return false
		}
	}
	return existing.RestartPolicy == wanted.RestartPolicy
}
