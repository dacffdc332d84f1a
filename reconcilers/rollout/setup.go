package rollout

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
)

// batchDelay turns the storm of pod events in a large workload into a few looks at it.
const batchDelay = 50 * time.Millisecond

// Options are the reconciler's inputs.
type Options struct {
	Policy  Policy
	Scope   install.Scope
	Cluster *watched.Cluster
	Index   *workload.Index
	Catalog *sidecar.Catalog
	Guard   sidecar.Guard
	// Stamper is nil while the config-hash feature is off.
	Stamper *confighash.Stamper
	Board   *rollout.Board
}

// Setup adds the reconciler to the manager.
func Setup(mgr manager.Manager, o Options) error {
	r := &Reconciler{
		scope: o.Scope, catalog: o.Catalog, guard: o.Guard, stamper: o.Stamper,
		policy: o.Policy, client: o.Cluster.Client, events: report.Events{Recorder: mgr.GetEventRecorder(install.Name), Action: "Rollout"},
		index: o.Index, board: o.Board, memories: map[workload.Key]*memory{},
	}
	waker := &watched.Waker[workload.Key]{Cluster: o.Cluster, All: r.index.Units}
	r.slots = &slots{policy: o.Policy, held: map[workload.Key]*slot{}, wake: func(keys []workload.Key) {
		waker.Wake(0, func() []workload.Key { return keys })
	}}
	r.watch(waker)
	for _, reason := range rollout.Reasons {
		staleWorkloads.WithLabelValues(string(reason))
	}
	return waker.Drive(mgr, "rollout", watched.Pace{Workers: 4, FirstRetry: 200 * time.Millisecond, LastRetry: time.Minute}, r)
}

func (r *Reconciler) watch(waker *watched.Waker[workload.Key]) {
	r.index.OnChange(func(object *workload.Object) {
		waker.Wake(batchDelay, func() []workload.Key {
			// A CronJob or a custom owner is matched for the units below it.
			if !workload.InUnit(object.GroupKind()) {
				return r.index.UnitsUnder(object)
			}
			return []workload.Key{r.index.UnitKey(object)}
		})
	})
	r.catalog.OnChange(func(before, after *sidecar.Plan) {
		for _, plan := range [...]*sidecar.Plan{before, after} {
			if plan != nil && plan.Selector != nil && !before.Same(after) {
				waker.Wake(0, func() []workload.Key {
					_, units := plan.Selector.Selected(r.index, plan.Resource.GetNamespace())
					return units
				})
			}
		}
	})
	r.catalog.Limits.OnChange(func(_, _ *sidecar.DefaultLimits) { waker.Wake(time.Second, r.index.Units) })
	r.guard.OnChange(func() { waker.Wake(batchDelay, r.board.Keys) })
	if r.stamper == nil {
		return
	}
	r.stamper.OnKeyChange(func() { waker.Wake(0, r.index.Units) })
	r.stamper.OnChange(func(namespace string, object confighash.Object) {
		waker.Wake(batchDelay, func() (keys []workload.Key) {
			for _, consumer := range r.index.Consumers(namespace, object) {
				keys = append(keys, r.index.UnitKey(consumer))
			}
			return keys
		})
	})
}
