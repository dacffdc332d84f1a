package sidecar

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfitter/podfitter/internal/workload"
)

// Miss says why a selector does not match a lineage, and whether it looks meant to.
func (s *Selector) Miss(lineage workload.Lineage) (why string, near bool) {
	pod := workload.Object{APIVersion: "v1", Kind: workload.PodKind.Kind, Name: lineage.Name, Labels: lineage.Labels}
	chain := []workload.Object{pod}
	for _, owner := range lineage.Owners {
		object := workload.Object{Ref: owner.Ref}
		if owner.Workload != nil {
			object.Labels = owner.Workload.Labels
		}
		chain = append(chain, object)
	}

	for _, object := range chain {
		if !s.picksKind(object.Ref) {
			continue
		}
		if s.name != "" {
			return fmt.Sprintf("it selects the %s named %s, not %q", s.kind.Kind, s.name, object.Name), alike(s.name, object.Name)
		}
		why, near = s.labelMiss(object)
		if s.labels.Matches(pod.Labels) {
			return why + "; the pod has those labels, but the selector reads the " + s.kind.Kind + "'s own", true
		}
		return why, near
	}
	why = "it selects a " + s.kind.String() + ", and the pod is not owned by one"
	for _, object := range chain {
		if s.picks(object.Name, object.Labels) {
			why, near = fmt.Sprintf("it selects a %s, and this is a %s", s.kind, object.GroupKind()), true
		}
	}
	return why, near
}

func (s *Selector) labelMiss(object workload.Object) (why string, near bool) {
	requirements, _ := s.labels.Requirements()
	var unmet []string
	for _, requirement := range requirements {
		if requirement.Matches(object.Labels) {
			near = true
			continue
		}
		has := "no such label"
		if value, set := object.Labels[requirement.Key()]; set {
			has = labels.Set{requirement.Key(): value}.String()
			for wanted := range requirement.Values() {
				near = near || alike(wanted, value)
			}
		}
		unmet = append(unmet, fmt.Sprintf("it requires %s, and the %s has %s", requirement.String(), object.Kind, has))
	}
	return strings.Join(unmet, "; "), near
}

// alike allows for a prefix, a suffix, letter case, or a slip of up to two neighbouring characters.
func alike(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	if a != "" && b != "" && (strings.Contains(a, b) || strings.Contains(b, a)) {
		return true
	}
	shared := 0
	for ; a != "" && b != "" && a[0] == b[0]; shared++ {
		a, b = a[1:], b[1:]
	}
	for ; a != "" && b != "" && a[len(a)-1] == b[len(b)-1]; shared++ {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= min(2, shared)
}
