package rollout

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// versions are the resource versions of config objects. That of an absent one is empty.
type versions map[confighash.Object]string

// grounds are what the API server held just before a rollout's trigger was written. A pod made for
// that trigger is younger, so it read those very versions for as long as they are the latest.
// A stamp that says otherwise is from a replica whose watch lagged.
type grounds struct {
	trigger  string
	versions versions
	// earlier are the pods from before. They can carry the same trigger, after A to B to A.
	earlier sets.Set[types.UID]
}

func groundsOf(a *assessment, trigger string, confirmed versions) grounds {
	g := grounds{trigger, confirmed, sets.New[types.UID]()}
	for _, member := range a.Members {
		g.earlier.Insert(member.UID)
	}
	return g
}

// vouchesFor says whether the pod was born with the present versions, whatever its stamp says.
func (g grounds) vouchesFor(pod *workload.Pod, present versions) bool {
	for object, version := range present {
		// An object that is absent twice may have been there in between.
		if version == "" || g.versions[object] != version {
			return false
		}
	}
	return len(present) > 0 && g.trigger != "" && pod.Annotation(workload.TriggerAnnotation) == g.trigger && !g.earlier.Has(pod.UID)
}

// correctStamps rewrites the stamps that the last rollout's grounds prove wrong, and reports whether there were any.
func (r *Reconciler) correctStamps(ctx context.Context, a *assessment, last grounds, present versions) (bool, error) {
	var corrections []baseline
	for _, pod := range a.stale {
		if !last.vouchesFor(pod.Pod, present) {
			continue
		}
		stamp, err := r.stamper.Stamp(pod.Namespace, a.OptIn, pod.Config, sidecar.ConfigOf(r.catalog.Match(pod.Namespace, pod.Lineage))...)
		if err != nil {
			return false, err
		}
		if changed, _ := stamp.Compare(pod.Annotation(confighash.StampAnnotation), a.OptIn); len(changed) > 0 {
			corrections = append(corrections, baseline{pod.Pod, stamp.String()})
		}
	}
	// A change since the assessment would be in these stamps, and so never be rolled out.
	if len(corrections) == 0 || r.assess(a.Unit).target != a.target {
		return len(corrections) > 0, nil
	}
	for _, correction := range corrections {
		if _, err := r.writeStamp(ctx, correction); err != nil {
			return false, err
		}
	}
	return true, nil
}
