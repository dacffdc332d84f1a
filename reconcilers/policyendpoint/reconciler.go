// Package policyendpoint resolves each NetworkPolicy into PolicyEndpoint slices.
package policyendpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/watched"
)

const (
	// A change to a quiet policy is written at once. Those that follow within cooldown share a write.
	cooldown = 50 * time.Millisecond
	// patience is how long the table may take to show a write before slices are read from the API server.
	patience = time.Second
	workers  = 8
)

type reconciler struct {
	client client.Client
	events report.Events
	world  *world

	mu       sync.Mutex
	receipts map[types.NamespacedName]*receipt
}

// Setup adds the resolver to the manager. It sees only the pods and policies of the cluster's namespaces.
func Setup(mgr manager.Manager, cluster *watched.Cluster) error {
	waker := &watched.Waker[types.NamespacedName]{Cluster: cluster}
	r := &reconciler{
		client: cluster.Client, events: report.Events{Recorder: mgr.GetEventRecorder(install.Name), Action: "Resolve"},
		receipts: map[types.NamespacedName]*receipt{},
		world:    newWorld(func(affected func() []types.NamespacedName) { waker.Wake(0, affected) }),
	}
	waker.All = r.world.parents
	r.world.follow(cluster)
	// A policy without slices protects nothing, so retries stay frequent.
	return waker.Drive(mgr, "policyendpoint", watched.Pace{Workers: workers, FirstRetry: cooldown, LastRetry: 10 * time.Second, Timeout: 2 * time.Minute}, r)
}

// Reconcile makes one policy's slices say what the policy does.
func (r *reconciler) Reconcile(ctx context.Context, key types.NamespacedName) (reconcile.Result, error) {
	r.mu.Lock()
	last := r.receipts[key]
	r.mu.Unlock()

	lagging := last != nil && !last.shownIn(r.world, key.Namespace)
	if last != nil && !last.failed {
		pause := cooldown
		if lagging {
			pause = patience // The awaited event cuts this short.
		}
		if left := pause - time.Since(last.at); left > 0 {
			return reconcile.Result{RequeueAfter: left}, nil
		}
	}
	stored, err := r.storedSlices(ctx, key, lagging)
	if err != nil {
		return reconcile.Result{}, err
	}

	p := r.world.policies.Get(key.Namespace, key.Name)
	writes, err := r.plan(ctx, key, p, stored)
	if err != nil {
		return reconcile.Result{}, err
	}
	if len(writes) == 0 {
		r.remember(key, nil)
		return reconcile.Result{}, nil
	}
	last, err = send(ctx, r.client, p, writes)
	r.remember(key, last)
	switch {
	// Someone else changed the slice, or is deleting it or its namespace.
	case err == nil, apierrors.IsConflict(err), apierrors.IsNotFound(err) && len(stored) > 0:
		return reconcile.Result{RequeueAfter: cooldown}, nil
	case p != nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		r.warn(p, "NotResolved", "Nodes do not enforce the present state of this policy", err)
	}
	return reconcile.Result{}, err
}

func (r *reconciler) plan(ctx context.Context, key types.NamespacedName, p *policy, stored []*endpoints.PolicyEndpoint) ([]step, error) {
	if p != nil {
		writes := planWrites(stored, p.uid, r.world.resolve(p), sliceCapacity)
		if len(writes) > 0 && len(p.problems) > 0 {
			r.warn(p, "Unreadable", "Part of this policy matches nothing", errors.Join(p.problems...))
		}
		return writes, nil
	}
	// The garbage collector would delete these too, but late, and in an order that interrupts traffic.
	stored = slices.DeleteFunc(stored, writtenByHand)
	if len(stored) == 0 {
		return nil, nil
	}
	// Releasing pods on the word of a table that lags would open them.
	var live networkingv1.NetworkPolicy
	if err := r.client.Get(ctx, key, &live); !apierrors.IsNotFound(err) && live.DeletionTimestamp == nil {
		return nil, err
	}
	return planWrites(stored, "", nil, sliceCapacity), nil
}

// writtenByHand goes by the label too, since deleting a policy with --cascade=orphan takes the owner off its slices.
func writtenByHand(slice *endpoints.PolicyEndpoint) bool {
	return metav1.GetControllerOfNoCopy(slice) == nil && slice.Labels[endpoints.GroupLabel] == ""
}

func (r *reconciler) storedSlices(ctx context.Context, key types.NamespacedName, live bool) ([]*endpoints.PolicyEndpoint, error) {
	if !live {
		return r.world.slices.Find(nil, key.Namespace, key.Name), nil
	}
	var list endpoints.PolicyEndpointList
	if err := r.client.List(ctx, &list, client.InNamespace(key.Namespace)); err != nil {
		return nil, fmt.Errorf("listing PolicyEndpoints: %w", err)
	}
	var stored []*endpoints.PolicyEndpoint
	for i := range list.Items {
		if slice := readSlice(&list.Items[i]); slice != nil && parentOf(slice) == key {
			stored = append(stored, slice)
		}
	}
	return stored, nil
}

func (r *reconciler) remember(key types.NamespacedName, last *receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last == nil {
		delete(r.receipts, key)
	} else {
		r.receipts[key] = last
	}
}

func (r *reconciler) warn(p *policy, reason, consequence string, err error) {
	r.events.Warning(p.object(), reason, consequence+": "+err.Error())
}
