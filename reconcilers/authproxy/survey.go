package authproxy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// finding is the state of one selected workload.
type finding struct {
	workload.Ref
	pods, stale int
	// example is the first stale pod, and verdict is on its unit.
	example string
	verdict rollout.Verdict
	refusal *sidecar.Refusal
	// pending means that podfitter has yet to start replacing some stale pod.
	pending bool
}

func (f *finding) upToDate() bool { return f.stale == 0 && f.refusal == nil }

// explain gives the reason and message of a finding that is not up to date.
func (f *finding) explain() (reason, message string) {
	if f.refusal != nil {
		return f.refusal.Reason, "New pods are refused: " + f.refusal.Message
	}
	return string(f.verdict.Reason), fmt.Sprintf("%s (%d of %d pods stale): %s", f.example, f.stale, f.pods, f.verdict.Message)
}

// survey looks at the live pods of each workload that the plan selects. It calls no API.
func (r *Reconciler) survey(plan *sidecar.Plan) []*finding {
	findings := map[workload.Ref]*finding{}
	findingFor := func(ref workload.Ref) *finding {
		// Owner references differ in version, and a pod's lineage has no UID.
		id := workload.Ref{APIVersion: ref.GroupKind().Group, Kind: ref.Kind, Name: ref.Name}
		if findings[id] == nil {
			findings[id] = &finding{Ref: ref}
		}
		return findings[id]
	}

	selected, units := plan.Selector.Selected(r.Index, plan.Resource.GetNamespace())
	for _, object := range selected {
		findingFor(object.Ref)
	}
	slices.SortFunc(units, func(a, b workload.Key) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
	for _, key := range units {
		unit := r.Index.Unit(key)
		if unit == nil || unit.Terminating {
			continue
		}
		if ref, matches := plan.Selector.Match(unit.Next); matches && unit.Template != nil && !plan.Retiring() {
			_, refusal := r.Catalog.Next(unit)
			if ref.Name != "" {
				findingFor(ref).refusal = cmp.Or(findingFor(ref).refusal, refusal)
			} else if refusal != nil { // The selector is for pods, and this one cannot come to exist.
				findingFor(unit.Ref).refusal = refusal
			}
		}
		for _, member := range unit.Members {
			ref, matches := plan.Selector.Match(member.Lineage)
			if !matches || member.Terminating {
				continue
			}
			f := findingFor(ref)
			f.pods++
			if standing := plan.StandingOf(member.Pod); standing != sidecar.Current {
				verdict := r.Board.For(key, plan)
				if f.stale++; f.stale == 1 {
					f.example, f.verdict = fmt.Sprintf("Pod %s %s", member.Name, standing), verdict
				}
				f.pending = f.pending || verdict.Pending
			}
		}
	}
	return slices.SortedFunc(maps.Values(findings), compareFindings)
}

func compareFindings(a, b *finding) int {
	return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name), strings.Compare(a.APIVersion, b.APIVersion))
}
