package watched

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/podfitter/podfitter/internal/tracing"
)

// gapDelay lets the watches that one outage ended share a pass.
const gapDelay = time.Second

// Waker is the source of a controller that reads tables. It does nothing until the
// controller starts, which is only on the leader, and the tables are filled.
type Waker[K comparable] struct {
	Cluster *Cluster
	// All lists what to reconcile at the start, and after a gap in a watch.
	All func() []K

	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[K]]
}

// Pace says how hard a controller works.
type Pace struct {
	Workers int
	// A failure is retried after FirstRetry, and then twice as late each time, up to LastRetry.
	FirstRetry, LastRetry time.Duration
	// Timeout, if set, bounds one reconcile.
	Timeout time.Duration
}

// Drive adds the controller that the waker wakes. Its logs and spans name the key.
func (w *Waker[K]) Drive(mgr manager.Manager, name string, pace Pace, reconciler reconcile.TypedReconciler[K]) error {
	log := mgr.GetLogger().WithValues("controller", name)
	driven, err := controller.NewTyped(name, mgr, controller.TypedOptions[K]{
		Reconciler:              tracing.Reconciler(name, reconciler),
		MaxConcurrentReconciles: pace.Workers,
		ReconciliationTimeout:   pace.Timeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[K](pace.FirstRetry, pace.LastRetry),
		LogConstructor: func(key *K) logr.Logger {
			if key == nil {
				return log
			}
			return log.WithValues("subject", fmt.Sprint(*key))
		},
	})
	if err != nil {
		return err
	}
	return driven.Watch(w)
}

// Start implements source.TypedSource.
func (w *Waker[K]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[K]) error {
	go func() {
		if w.Cluster.WaitUntilFilled(ctx) == nil {
			w.queue.Store(&queue)
			// An object that a controller made, and that was deleted within the gap, leaves no event.
			w.Cluster.onGap(func() { w.Wake(gapDelay, w.All) })
			w.Wake(0, w.All)
		}
	}()
	return nil
}

// Wake has the keys reconciled no later than after the delay.
func (w *Waker[K]) Wake(delay time.Duration, keys func() []K) {
	if queue := w.queue.Load(); queue != nil {
		for _, key := range keys() {
			(*queue).AddAfter(key, delay)
		}
	}
}

func (*Waker[K]) String() string { return "tables" }
