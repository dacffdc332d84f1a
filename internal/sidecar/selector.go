package sidecar

import (
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/podfitter/podfitter/internal/workload"
)

// Selector picks pods by themselves or by one of their owners.
type Selector struct {
	kind schema.GroupKind
	// readable kinds have labels to test. Others are known from owner references alone.
	readable bool
	name     string
	labels   labels.Selector
	required labels.Set
	// filed is where the catalog has put it.
	filed []slot
}

// NewSelector selects by name, or by labels if name is empty. kind and readable come from Kinds.Resolve.
func NewSelector(kind schema.GroupKind, readable bool, name string, selector *metav1.LabelSelector) (*Selector, error) {
	s := &Selector{kind: kind, readable: readable, name: name}
	if name != "" {
		return s, nil
	}
	var err error
	if s.labels, err = metav1.LabelSelectorAsSelector(selector); err != nil {
		return nil, err
	}
	if selector != nil {
		s.required = selector.MatchLabels
	}
	return s, nil
}

// Match returns the pod or owner that the selector picks in a lineage. A pod has only its name.
func (s *Selector) Match(lineage workload.Lineage) (workload.Ref, bool) {
	if s.kind == workload.PodKind {
		return workload.Ref{APIVersion: "v1", Kind: s.kind.Kind, Name: lineage.Name}, s.picks(lineage.Name, lineage.Labels)
	}
	for _, owner := range lineage.Owners {
		if !s.picksKind(owner.Ref) {
			continue
		}
		if s.name != "" && s.name == owner.Name || owner.Workload != nil && s.picks(owner.Name, owner.Workload.Labels) {
			return owner.Ref, true
		}
	}
	return workload.Ref{}, false
}

func (s *Selector) picksKind(ref workload.Ref) bool {
	return ref.Kind == s.kind.Kind && (ref.GroupKind().Group == s.kind.Group || !s.readable && s.kind.Group == "")
}

func (s *Selector) picks(name string, set labels.Set) bool {
	if s.name != "" {
		return s.name == name
	}
	return s.labels.Matches(set)
}

// Pinned reports whether the selector names one ReplicaSet, which a rollout would leave behind.
func (s *Selector) Pinned() bool { return s != nil && s.kind == workload.ReplicaSet && s.name != "" }

// Selected lists the objects that the selector picks, and locates every unit that
// has, or would create, a pod that it matches.
func (s *Selector) Selected(index *workload.Index, namespace string) (selected []*workload.Object, units []workload.Key) {
	var roots []*workload.Object
	if s.readable {
		selected = slices.DeleteFunc(index.Objects(s.kind, namespace, s.name), func(object *workload.Object) bool {
			return !s.picks(object.Name, object.Labels)
		})
	}
	if s.name != "" {
		roots = index.Dependents(namespace, s.name, s.picksKind)
	} else if s.kind == workload.PodKind {
		for _, w := range index.Workloads(namespace) {
			if w.Template != nil && s.labels.Matches(w.Template.Metadata.Labels) {
				roots = append(roots, &w.Object)
			}
		}
	}
	return selected, index.UnitsUnder(append(roots, selected...)...)
}

// Overlaps reports whether the two selectors, as written, aim at the same workloads:
// at one name, or at labels of which one set includes the other.
func (s *Selector) Overlaps(other *Selector) bool {
	switch {
	case s.kind != other.kind:
		return false
	case s.name != "" && other.name != "":
		return s.name == other.name
	case s.name != "":
		return other.labels.Empty()
	case other.name != "":
		return s.labels.Empty()
	}
	return s.labels.Matches(other.required) && other.labels.Matches(other.required) ||
		other.labels.Matches(s.required) && s.labels.Matches(s.required)
}

// slot is where a selector is filed, so that a pod finds it without a scan.
type slot struct {
	kind string
	// Either a name, or one label that is required, or neither.
	name, label, value string
}

// slots returns where the selector was filed.
func (s *Selector) slots() []slot {
	if s == nil {
		return nil
	}
	return s.filed
}

// file puts a label selector under each value that it accepts for one label. It takes the least
// crowded, since a label that all selectors share would have each pod try them all.
func (s *Selector) file(crowd func([]slot) int) {
	s.filed = []slot{{kind: s.kind.Kind, name: s.name}}
	if s.name != "" {
		return
	}
	requirements, _ := s.labels.Requirements()
	least := math.MaxInt
	for _, requirement := range requirements {
		if operator := requirement.Operator(); operator != selection.Equals && operator != selection.In {
			continue
		}
		var slots []slot
		for value := range requirement.Values() {
			slots = append(slots, slot{kind: s.kind.Kind, label: requirement.Key(), value: value})
		}
		if others := crowd(slots); others < least {
			s.filed, least = slots, others
		}
	}
}
