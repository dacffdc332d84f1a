package registration

import (
	"context"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/podfitter/podfitter/certs/serving"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/rewatch"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/tracing"
)

// Options configure a Reconciler.
type Options struct {
	Scope install.Scope
	// Kinds have validators. Without any there is no validating configuration.
	Kinds []install.Kind
	// Catalog holds the resources that close their namespace.
	Catalog *sidecar.Catalog
	// URL is the base address of a manager outside the cluster, which creates and owns its configurations.
	URL string
	// OnUninstall is called when `podfitter uninstall` asks managers to stop.
	OnUninstall func()
}

// CacheOptions limits the manager's cache to the two configurations.
func CacheOptions() cache.Options {
	ours := cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", install.Name)}
	return cache.Options{NewInformer: rewatch.NewInformer, DefaultTransform: cache.TransformStripManagedFields(), ByObject: map[client.Object]cache.ByObject{
		&admissionv1.MutatingWebhookConfiguration{}:   ours,
		&admissionv1.ValidatingWebhookConfiguration{}: ours,
	}}
}

// New adds a Reconciler to a manager whose cache was built from CacheOptions.
func New(mgr manager.Manager, keeper *serving.Keeper, options Options) (*Reconciler, error) {
	r := &Reconciler{
		options: options,
		client:  mgr.GetClient(),
		live:    mgr.GetAPIReader(),
		keeper:  keeper,
		missing: map[string]bool{},
		// Bounds a tug of war with a tool that reverts every change.
		writes: flowcontrol.NewTokenBucketRateLimiter(20, 50),
	}

	request := reconcile.Request{Name: install.Name}
	enqueue := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{request}
	})
	wake := make(chan event.GenericEvent, 1)
	poke := func() {
		select {
		case wake <- event.GenericEvent{Object: &metav1.PartialObjectMetadata{}}:
		default:
		}
	}
	// The first pass must run even if nothing exists.
	poke()
	keeper.OnChange(poke)
	options.Catalog.OnChange(func(before, after *sidecar.Plan) {
		if before == nil || after == nil {
			poke()
		}
	})

	build := builder.ControllerManagedBy(mgr).Named("registration").
		WithOptions(controller.Options{
			// A failover must not delay a repair.
			NeedLeaderElection:    new(false),
			RateLimiter:           workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Millisecond, time.Second),
			ReconciliationTimeout: 10 * time.Second,
		}).
		WatchesRawSource(source.Channel(wake, enqueue)).
		Watches(&admissionv1.MutatingWebhookConfiguration{}, enqueue,
			// Every event is looked at, since the cache may have moved on by the next pass.
			builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
				r.noticeUninstall(object)
				return true
			})))
	if len(options.Kinds) > 0 {
		build = build.Watches(&admissionv1.ValidatingWebhookConfiguration{}, enqueue)
	}
	if err := build.Complete(tracing.Reconciler("registration", r)); err != nil {
		return nil, err
	}
	return r, mgr.Add(manager.RunnableFunc(func(context.Context) error {
		// This runs on winning the election, when the address becomes ours to enforce.
		r.leading.Store(true)
		poke()
		return nil
	}))
}
