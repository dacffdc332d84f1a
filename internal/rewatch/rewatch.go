// Package rewatch brings an informer back as soon as the API server is.
//
// An informer's own back-off cannot be set, and grows to a minute while the server is away.
// That is too long for the few watches on which admission depends.
package rewatch

import (
	"context"
	"errors"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

const (
	interval = 200 * time.Millisecond
	// warmUp is how long a server that is back may still refuse requests, having yet to read its RBAC rules or fill its caches.
	warmUp = 10 * time.Second
)

// Promptly waits out an outage inside the calls, where the informer does not count it.
func Promptly(source cache.ListerWatcher) cache.ListerWatcher {
	calls := cache.ToListerWatcherWithContext(source)
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return outlast(ctx, func() (runtime.Object, error) { return calls.ListWithContext(ctx, options) })
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return outlast(ctx, func() (watch.Interface, error) { return calls.WatchWithContext(ctx, options) })
		},
	}, source)
}

// NewInformer is for controller-runtime's cache.Options.
func NewInformer(source cache.ListerWatcher, object runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
	return cache.NewSharedIndexInformer(Promptly(source), object, resync, indexers)
}

func outlast[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var unreachableAt time.Time
	for {
		result, err := call()
		if errors.As(err, new(*net.OpError)) {
			unreachableAt = time.Now()
		} else if !mayBeWarmingUp(err) || time.Since(unreachableAt) > warmUp {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(wait.Jitter(interval, 0.5)):
		}
	}
}

func mayBeWarmingUp(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err)
}
