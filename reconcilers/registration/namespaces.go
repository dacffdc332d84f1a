package registration

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

func (k Kind) object() *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(schema.GroupVersionKind(k.GroupVersionKind))
	return object
}

func (k Kind) list() *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Kind + "List"})
	return list
}

// namespacesToClose returns, sorted, the served namespaces that have a resource,
// and those already named that are not yet known to have none.
func (r *Reconciler) namespacesToClose(ctx context.Context, named sets.Set[string]) ([]string, error) {
	closed := sets.New[string]()
	for _, kind := range r.options.closingKinds() {
		list := kind.list()
		if err := r.client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
		for i := range list.Items {
			if namespace := list.Items[i].Namespace; r.options.Scope.Serves(namespace) {
				closed.Insert(namespace)
			}
		}
	}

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
	return sets.List(closed), nil
}

// mayHaveResources asks the API server, so that a lagging replica cannot reopen what another has just closed.
func (r *Reconciler) mayHaveResources(ctx context.Context, namespace string) bool {
	if !r.options.Scope.Serves(namespace) {
		return false
	}
	for _, kind := range r.options.closingKinds() {
		list := kind.list()
		if err := r.live.List(ctx, list, client.InNamespace(namespace), client.Limit(1)); err != nil {
			logf.FromContext(ctx).Error(err, "Cannot tell whether the namespace can reopen", "namespace", namespace)
			return true
		}
		if len(list.Items) > 0 {
			return true
		}
	}
	return false
}
