package policyendpoint

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	operators "k8s.io/apimachinery/pkg/selection"

	"github.com/podfitter/podfitter/internal/podnet"
)

// selection is a set of pods.
type selection struct {
	// namespaces is nil for the policy's own namespace, home.
	namespaces labels.Selector
	home       string
	pods       labels.Selector
	// portName, if set, keeps only the pods that declare it.
	portName string
}

func (s *selection) coversNamespace(name string, known *namespace) bool {
	if s.namespaces == nil {
		return name == s.home
	}
	// A namespace whose labels have yet to arrive must not pass for one that lacks a label.
	return known != nil && s.namespaces.Matches(known.labels)
}

func (s *selection) coversPod(pod *podnet.Pod) bool {
	if s.portName == "" {
		return s.pods.Matches(pod.Labels)
	}
	for _, port := range pod.Ports {
		if port.Name == s.portName {
			return true
		}
	}
	return false
}

// trait is something to look a pod or a namespace up by: a label or, without a key, a port's name.
// Everything has the zero trait.
type trait struct{ key, value string }

func labelTraits(set labels.Set) []trait {
	traits := make([]trait, 1, len(set)+1)
	for key, value := range set {
		traits = append(traits, trait{key, value})
	}
	return traits
}

func podTraits(pod *podnet.Pod) []trait {
	traits := labelTraits(pod.Labels)
	for _, port := range pod.Ports {
		traits = append(traits, trait{value: port.Name})
	}
	return traits
}

// neededTraits returns traits of which whatever matches the selector has exactly one.
func neededTraits(selector labels.Selector) []trait {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if operator := requirement.Operator(); operator == operators.Equals || operator == operators.In {
			var traits []trait
			for value := range requirement.Values() {
				traits = append(traits, trait{requirement.Key(), value})
			}
			return traits
		}
	}
	return []trait{{}}
}

func (s *selection) podTraits() []trait {
	if s.portName != "" {
		return []trait{{value: s.portName}}
	}
	return neededTraits(s.pods)
}

func (s *selection) namespaceTraits() []trait {
	if s.namespaces == nil {
		return []trait{{corev1.LabelMetadataName, s.home}}
	}
	return neededTraits(s.namespaces)
}

// interest indexes a policy by the pods that may matter to it.
type interest struct{ namespace, pod trait }

// maxInterests bounds the product of two long lists of values. Past it, a selection is indexed by namespace alone.
const maxInterests = 1000

func (s *selection) interests() []interest {
	namespaces, pods := s.namespaceTraits(), s.podTraits()
	if len(namespaces)*len(pods) > maxInterests {
		pods = []trait{{}}
	}
	return pairs(namespaces, pods)
}

func pairs(namespaces, pods []trait) []interest {
	all := make([]interest, 0, len(namespaces)*len(pods))
	for _, namespace := range namespaces {
		for _, pod := range pods {
			all = append(all, interest{namespace, pod})
		}
	}
	return all
}
