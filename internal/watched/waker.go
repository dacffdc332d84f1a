package watched

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Waker is the source of a controller that reads tables. It does nothing until the
// controller starts, which is only on the leader, and the tables are filled.
type Waker[K comparable] struct {
	Cluster *Cluster
	// All lists what to reconcile at the start.
	All func() []K

	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[K]]
}

// Start implements source.TypedSource.
func (w *Waker[K]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[K]) error {
	go func() {
		if w.Cluster.WaitUntilFilled(ctx) == nil {
			w.queue.Store(&queue)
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
