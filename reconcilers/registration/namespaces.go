package registration

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// reopenDelay lets a cache that is merely behind catch up, and makes closed the
	// usual state while replicas with different settings overlap in an upgrade.
	reopenDelay = 500 * time.Millisecond
	// reopenBudget bounds how long live checks can hold up a namespace that must close.
	reopenBudget = 200 * time.Millisecond
)

// namespacesToClose returns, sorted, the served namespaces that have a resource,
// and those already named that are not yet known to have none.
func (r *Reconciler) namespacesToClose(ctx context.Context, named sets.Set[string]) []string {
	closed := sets.New(r.withResources()...)
	now := time.Now()
	unneededSince := map[string]time.Time{}
	for namespace := range named.Difference(closed) {
		since, seen := r.unneededSince[namespace]
		if !seen {
			since = now
		}
		unneededSince[namespace] = since
		if now.Sub(since) < reopenDelay || time.Since(now) > reopenBudget || r.mayHaveResources(ctx, namespace) {
			closed.Insert(namespace)
		}
	}
	r.unneededSince = unneededSince
	return sets.List(closed)
}

func (r *Reconciler) withResources() []string {
	return slices.DeleteFunc(r.options.Catalog.Namespaces(), func(namespace string) bool { return !r.options.Scope.Serves(namespace) })
}

// mayHaveResources asks the API server, so that a lagging replica cannot reopen what another has just closed.
func (r *Reconciler) mayHaveResources(ctx context.Context, namespace string) bool {
	if !r.options.Scope.Serves(namespace) {
		return false
	}
	for _, kind := range r.options.Catalog.Kinds {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind.Kind + "List"))
		err := r.live.List(ctx, list, client.InNamespace(namespace), client.Limit(1))
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			logf.FromContext(ctx).Error(err, "Cannot tell whether the namespace can reopen", "namespace", namespace)
			return true
		}
		if len(list.Items) > 0 {
			return true
		}
	}
	return false
}
