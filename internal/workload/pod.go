package workload

import (
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/podview"
)

// Pod is what is remembered of a pod.
type Pod struct {
	Object
	Created    time.Time
	Containers []string
	Config     []confighash.Ref
	Ready      bool
	// Failing means that a container, or an init container, has crashed or cannot get its image.
	Failing bool

	annotations []annotation
}

type annotation struct{ key, value string }

// PodOf summarises a pod. It returns nil for one that has finished and is of no more
// interest, and for a static pod's mirror, which admission cannot change.
func PodOf(pod *corev1.Pod, withConfig bool) *Pod {
	p := &Pod{Object: ObjectOf("v1", PodKind.Kind, pod), Created: pod.CreationTimestamp.Time}
	_, controlled := p.Controller()
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	if mirror || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed && controlled {
		return nil
	}
	for _, containers := range [...][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			p.Containers = append(p.Containers, containers[i].Name)
		}
	}
	for key, value := range pod.Annotations {
		if domain, _, _ := strings.Cut(key, "/"); strings.HasSuffix(domain, "podfitter.dev") || domain == "cloudsql.cloud.google.com" {
			p.annotations = append(p.annotations, annotation{key, value})
		}
	}
	slices.SortFunc(p.annotations, func(a, b annotation) int { return strings.Compare(a.key, b.key) })
	if withConfig {
		p.Config = slices.Clone(confighash.RefsOf(&podview.Of(&corev1.PodTemplateSpec{Spec: pod.Spec}).Spec))
	}
	p.Ready = slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	p.Failing = slices.ContainsFunc(pod.Status.InitContainerStatuses, crashed) || slices.ContainsFunc(pod.Status.ContainerStatuses, crashed)
	return p
}

func crashed(status corev1.ContainerStatus) bool {
	state := status.State
	return state.Terminated != nil && (state.Terminated.ExitCode != 0 || state.Terminated.Reason == "Error") ||
		state.Waiting != nil && (state.Waiting.Reason == "CrashLoopBackOff" || state.Waiting.Reason == "ImagePullBackOff")
}

// Annotations yields podfitter's and the proxies' annotations.
func (p *Pod) Annotations() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for _, a := range p.annotations {
			if !yield(a.key, a.value) {
				return
			}
		}
	}
}

// Annotation returns one of podfitter's or a proxy's annotations. Others are not kept.
func (p *Pod) Annotation(key string) string {
	for _, a := range p.annotations {
		if a.key == key {
			return a.value
		}
	}
	return ""
}
