// Package authproxy keeps the finalizer and status of each proxy resource.
// The rollout reconciler replaces its pods.
package authproxy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/tracing"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/internal/write"
)

// closingDelay is about how long a namespace takes to be closed, so a new resource usually needs one status.
const closingDelay = 50 * time.Millisecond

// Reconciler works on one resource at a time.
type Reconciler struct {
	Scope   install.Scope
	Cluster *watched.Cluster
	Index   *workload.Index
	Catalog *sidecar.Catalog
	Guard   sidecar.Guard
	Board   *rollout.Board

	events report.Events
}

// SetupWithManager adds the reconciler to the manager.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.events = report.Events{Recorder: mgr.GetEventRecorder(install.Name), Action: "Reconcile"}
	waker := &watched.Waker[request]{Cluster: r.Cluster, All: func() (all []request) {
		for _, namespace := range r.Catalog.Namespaces() {
			all = append(all, requests(r.Catalog.List(namespace)...)...)
		}
		return all
	}}
	wake := func(delay time.Duration, plan *sidecar.Plan) {
		waker.Wake(delay, func() []request { return requests(plan) })
	}
	r.Catalog.OnChange(func(before, after *sidecar.Plan) {
		if before.Same(after) {
			wake(delayFor(after), after)
		} else if after != nil {
			wake(closingDelay, after)
		}
	})
	r.Index.OnChange(func(object *workload.Object) {
		if r.Catalog.Covers(object.Namespace) {
			for _, plan := range r.Catalog.Match(object.Namespace, r.Index.LineageOf(object)) {
				wake(delayFor(plan), plan)
			}
		}
	})
	r.Board.OnChange(func(plan *sidecar.Plan) { wake(delayFor(plan), plan) })
	r.Guard.OnChange(func() { waker.Wake(closingDelay, waker.All) })

	return builder.TypedControllerManagedBy[request](mgr).Named("authproxy").WatchesRawSource(waker).
		WithOptions(controller.TypedOptions[request]{MaxConcurrentReconciles: 4}).Complete(tracing.Reconciler("authproxy", r))
}

// delayFor bounds how often a status is written while pods come and go. A large one costs more.
func delayFor(plan *sidecar.Plan) time.Duration {
	listed := len(plan.Resource.ProxyStatus().Workloads)
	return max(500*time.Millisecond, time.Duration(listed)*5*time.Millisecond)
}

type request struct {
	kind *sidecar.Kind
	client.ObjectKey
}

func (r request) String() string { return r.kind.Kind.Kind + " " + r.ObjectKey.String() }

func requests(plans ...*sidecar.Plan) []request {
	all := make([]request, len(plans))
	for i, plan := range plans {
		all[i] = request{plan.Kind, client.ObjectKeyFromObject(plan.Resource)}
	}
	return all
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request request) (reconcile.Result, error) {
	plan := r.Catalog.Get(request.kind, request.Namespace, request.Name)
	if plan == nil {
		return reconcile.Result{}, nil
	}
	err := r.reconcile(ctx, plan)
	// A newer version of the resource is on its way to the catalog, and will bring it back here.
	if write.Overtaken(err) {
		err = nil
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", request, err)
	}
	return reconcile.Result{}, err
}

func (r *Reconciler) reconcile(ctx context.Context, plan *sidecar.Plan) error {
	resource, finalizer := plan.Resource, plan.Kind.Finalizer
	served := r.Scope.Serves(resource.GetNamespace())
	var findings []*finding
	if served && plan.Selector != nil {
		findings = r.survey(plan)
	}

	// The finalizer waits for rollouts to start, not to finish: one may be stuck for other reasons.
	held := controllerutil.ContainsFinalizer(resource, finalizer)
	var err error
	switch {
	case plan.Retiring() && !held:
		return nil
	case plan.Retiring() && !slices.ContainsFunc(findings, func(f *finding) bool { return f.pending }):
		_, err = r.changeFinalizer(ctx, plan, controllerutil.RemoveFinalizer)
		return err
	case served && !held && finalizer != "":
		if resource, err = r.changeFinalizer(ctx, plan, controllerutil.AddFinalizer); err != nil {
			return err
		}
	}
	return r.writeStatus(ctx, resource, statusFor(plan, findings, circumstances{served: served, closed: r.Guard.Closed(resource.GetNamespace())}))
}

func (r *Reconciler) changeFinalizer(ctx context.Context, plan *sidecar.Plan, change func(client.Object, string) bool) (sidecar.Resource, error) {
	updated := plan.Resource.DeepCopyObject().(sidecar.Resource)
	change(updated, plan.Kind.Finalizer)
	if err := r.Cluster.Client.Patch(ctx, updated, write.Since(plan.Resource)); err != nil {
		return nil, fmt.Errorf("changing the finalizer: %w", err)
	}
	return updated, nil
}

// googleStatusKinds are all that the CRD of Google's operator allows in a status.
var googleStatusKinds = []string{"Pod", "Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "Job", "CronJob"}

func withoutCustomKinds(status podfitterv1.ProxyStatus) podfitterv1.ProxyStatus {
	status.Workloads = slices.Clone(status.Workloads)
	for i, entry := range status.Workloads {
		if !slices.Contains(googleStatusKinds, entry.Kind) {
			status.Workloads[i].Kind = ""
		}
	}
	return status
}

func (r *Reconciler) writeStatus(ctx context.Context, resource sidecar.Resource, status podfitterv1.ProxyStatus) error {
	reduced := withoutCustomKinds(status)
	if equality.Semantic.DeepEqual(*resource.ProxyStatus(), status) || equality.Semantic.DeepEqual(*resource.ProxyStatus(), reduced) {
		return nil
	}
	store := func(status podfitterv1.ProxyStatus) error {
		updated := resource.DeepCopyObject().(sidecar.Resource)
		status.DeepCopyInto(updated.ProxyStatus())
		return r.Cluster.Client.Status().Patch(ctx, updated, write.Since(resource))
	}
	err := store(status)
	if apierrors.IsInvalid(err) {
		err = store(reduced)
	}
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	r.announce(resource, meta.FindStatusCondition(status.Conditions, podfitterv1.ConditionUpToDate))
	return nil
}

// announce raises an event when the resource enters a state that someone must get it out of.
// Stale pods have their events on their workload.
func (r *Reconciler) announce(resource sidecar.Resource, condition *metav1.Condition) {
	earlier := meta.FindStatusCondition(resource.ProxyStatus().Conditions, podfitterv1.ConditionUpToDate)
	passing := condition.Reason == podfitterv1.ReasonWorkloadNeedsUpdate || condition.Reason == podfitterv1.ReasonRegistrationPending
	if condition.Status == metav1.ConditionFalse && !passing && (earlier == nil || earlier.Reason != condition.Reason) {
		r.events.Warning(resource, condition.Reason, condition.Message)
	}
}
