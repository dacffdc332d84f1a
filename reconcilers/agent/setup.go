package agent

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/watched"
)

const (
	// inputDelay gathers the objects of one `kubectl apply`.
	inputDelay = 50 * time.Millisecond
	// batchDelay bounds how often a status is written while pods come and go.
	batchDelay = 500 * time.Millisecond
	// workers wait only on the API server. Calls to Elasticsearch and Kibana run beside them.
	workers = 8
)

// Options are the reconciler's inputs.
type Options struct {
	Policy  Policy
	Scope   install.Scope
	Cluster *watched.Cluster
	// Stamper must follow every watched namespace, exempt ones too.
	Stamper *confighash.Stamper
}

// Setup adds the reconciler to the manager.
func Setup(mgr manager.Manager, o Options) error {
	r := &Reconciler{
		Options: o, tables: followTables(o.Cluster), client: o.Cluster.Client, events: report.Events{Recorder: mgr.GetEventRecorder(install.Name), Action: "Reconcile"},
		memories: map[types.NamespacedName]*memory{}, reviews: cache.NewExpiring(),
	}
	r.waker = &watched.Waker[reconcile.Request]{Cluster: o.Cluster, All: func() (all []reconcile.Request) {
		for _, namespace := range r.agents.Namespaces() {
			for _, agent := range r.agents.List(namespace) {
				all = append(all, reconcile.Request{NamespacedName: keyOf(agent)})
			}
		}
		return all
	}}
	r.watch()
	return r.waker.Drive(mgr, "agent", watched.Pace{Workers: workers, FirstRetry: 200 * time.Millisecond, LastRetry: time.Minute, Timeout: time.Minute}, r)
}

func (r *Reconciler) wake(delay time.Duration, key types.NamespacedName) {
	if key.Name != "" {
		r.waker.Wake(delay, func() []reconcile.Request { return []reconcile.Request{{NamespacedName: key}} })
	}
}

func (r *Reconciler) wakeClients(server types.NamespacedName) {
	for _, client := range r.clientsOf(server) {
		r.wake(batchDelay, keyOf(client))
	}
}

func (r *Reconciler) watch() {
	r.agents.OnChange(func(before, after *resource) {
		agent, delay := cmp.Or(after, before), batchDelay
		if before == nil || after == nil || before.Generation != after.Generation {
			delay = inputDelay
		}
		r.wake(delay, keyOf(agent))
		for _, state := range [...]*resource{agent, cmp.Or(before, after)} {
			r.wake(batchDelay, state.ServerKey())
			if state.IsServer() {
				r.wakeClients(keyOf(state))
			}
		}
	})
	r.pods.OnChange(func(before, after *pod) {
		changed := cmp.Or(after, before)
		r.wake(batchDelay, types.NamespacedName{Namespace: changed.Namespace, Name: changed.Labels[agentv1.NameLabel]})
	})
	for kind, table := range r.children {
		table.OnChange(func(before, after *child) {
			changed := cmp.Or(before, after)
			owner := types.NamespacedName{Namespace: changed.GetNamespace(), Name: changed.GetLabels()[agentv1.NameLabel]}
			if r.wake(batchDelay, owner); kind == serviceKind {
				r.wakeClients(owner)
			}
		})
	}
	r.Stamper.OnChange(func(namespace string, object confighash.Object) {
		for _, reader := range r.readers.of(input{namespace, object}) {
			r.wake(inputDelay, reader)
		}
	})
	r.Stamper.OnKeyChange(func() { r.waker.Wake(0, r.waker.All) })
}
