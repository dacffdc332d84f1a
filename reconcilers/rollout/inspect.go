package rollout

import (
	"time"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/workload"
)

// Inspection is the reconciler's view of a unit, for a reader outside the manager.
type Inspection struct {
	// Causes says what is stale. It is empty if no pod is.
	Causes  []string
	Changed []confighash.Object
	// Problems are the annotations that have no effect.
	Problems []string
	Verdict  rollout.Verdict
	// NextConfig is what a new pod would consume, if the unit has a template.
	NextConfig []confighash.Ref
}

// Inspect judges a unit as a leader would that has waited long enough, and changes nothing.
// It cannot know of failures that only the leader remembers.
func (o Options) Inspect(unit *workload.Unit) Inspection {
	a, now := assessor{scope: o.Scope, catalog: o.Catalog, guard: o.Guard, stamper: o.Stamper}.assess(unit), time.Now()
	d := situation{a, memory{}, o.Policy, now}.decide()
	if d.action == trigger || d.action == note && len(a.stale) > 0 {
		d = standing(rollout.RolloutPending, "podfitter has yet to start the rollout")
	}
	inspection := Inspection{Causes: a.causes, Changed: a.changed, Problems: a.problems, Verdict: d.verdict}
	if layout, refusal := o.Catalog.Next(unit); refusal == nil && unit.Template != nil && len(unit.Template.Spec.Containers) > 0 {
		inspection.NextConfig = nextRefs(a, layout)
	}
	return inspection
}
