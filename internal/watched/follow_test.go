package watched

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// failing is an API server that answers every read with one error.
type failing struct {
	client.WithWatch
	err   error
	lists atomic.Int32
}

func (f *failing) List(context.Context, client.ObjectList, ...client.ListOption) error {
	f.lists.Add(1)
	return f.err
}

func (f *failing) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	return nil, f.err
}

func TestReadinessWithoutASource(t *testing.T) {
	forbidden, broken := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")), errors.New("conversion failed")
	for name, c := range map[string]struct {
		need       Need
		namespaces []string
		err        error
		ready      bool
	}{
		"a listed namespace is gone":        {WhereAllowed, []string{"gone"}, forbidden, true},
		"the ClusterRole is wrong":          {WhereAllowed, nil, forbidden, false},
		"a listed namespace cannot be read": {WhereAllowed, []string{"shop"}, broken, false},
		"proxy resources are forbidden":     {Always, []string{"shop"}, forbidden, false},
		"a custom kind is broken":           {IfAvailable, nil, broken, true},
	} {
		t.Run(name, func(t *testing.T) {
			api := &failing{err: c.err}
			cluster := NewCluster(api, c.namespaces)
			Follow(cluster, NewTable[row, NoIndex](nil), Source[row]{List: &corev1.PodList{}, Need: c.need})
			go func() { _ = cluster.Start(t.Context()) }()
			require.Eventually(t, func() bool { return cluster.Ready(nil) == nil || api.lists.Load() > 1 }, time.Minute, time.Millisecond)
			assert.Equal(t, c.ready, cluster.Ready(nil) == nil)
		})
	}
}

// An object that was created and deleted while the watch was down leaves no event.
func TestEverythingIsLookedAtAgainAfterAGapInAWatch(t *testing.T) {
	cluster := NewCluster(listing{&failing{err: errors.New("cut off")}}, nil)
	Follow(cluster, NewTable[row, NoIndex](nil), Source[row]{List: &corev1.PodList{}})
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	defer time.AfterFunc(time.Minute, queue.ShutDown).Stop()
	waker := &Waker[string]{Cluster: cluster, All: func() []string { return []string{"owner"} }}
	require.NoError(t, waker.Start(t.Context(), queue))
	go func() { _ = cluster.Start(t.Context()) }()
	for range 2 {
		key, _ := queue.Get()
		require.Equal(t, "owner", key)
		queue.Done(key)
	}
}

// listing can list, and has nothing.
type listing struct{ client.WithWatch }

func (listing) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }
