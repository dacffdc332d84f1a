package watched

import (
	"context"
	"errors"
	"net/http"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cluster runs the watches that fill tables. It is a manager.Runnable for every replica.
type Cluster struct {
	// Client reads from the API server, never from a cache.
	Client     client.WithWatch
	namespaces []string
	// readOnce is set in a snapshot.
	readOnce func(read func(context.Context) error)

	mu      sync.Mutex
	waiting []func(context.Context)
	launch  func(func(context.Context))
	// afterGap are told when a table has been read anew, its watch having missed events.
	afterGap []func()
	unfilled atomic.Int64
	filled   chan struct{}
}

// NewCluster watches the given namespaces, or all if there are none.
func NewCluster(live client.WithWatch, namespaces []string) *Cluster {
	cluster := &Cluster{Client: live, namespaces: namespaces, filled: make(chan struct{})}
	cluster.unfilled.Store(1) // Start gives this one back.
	return cluster
}

// Go runs a task for as long as the cluster runs. A task added before Start
// delays readiness until it calls ready.
func (c *Cluster) Go(task func(ctx context.Context, ready func())) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.launch != nil {
		c.launch(func(ctx context.Context) { task(ctx, func() {}) })
		return
	}
	c.unfilled.Add(1)
	c.waiting = append(c.waiting, func(ctx context.Context) { task(ctx, sync.OnceFunc(c.oneFilled)) })
}

func (c *Cluster) oneFilled() {
	if c.unfilled.Add(-1) == 0 {
		close(c.filled)
		// Reading everything at once leaves garbage that an idle process would keep for minutes.
		go debug.FreeOSMemory()
	}
}

func (c *Cluster) onGap(listener func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.afterGap = append(c.afterGap, listener)
}

func (c *Cluster) reportGap() {
	c.mu.Lock()
	listeners := c.afterGap
	c.mu.Unlock()
	for _, listener := range listeners {
		listener()
	}
}

// Start implements manager.Runnable.
func (c *Cluster) Start(ctx context.Context) error {
	c.mu.Lock()
	c.launch = func(task func(context.Context)) { go task(ctx) }
	for _, task := range c.waiting {
		c.launch(task)
	}
	c.waiting = nil
	c.mu.Unlock()
	c.oneFilled()
	<-ctx.Done()
	return nil
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*Cluster) NeedLeaderElection() bool { return false }

// WaitUntilFilled returns once every table holds what the cluster held at start.
func (c *Cluster) WaitUntilFilled(ctx context.Context) error {
	select {
	case <-c.filled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Ready is a readiness check that passes once the tables are filled.
func (c *Cluster) Ready(*http.Request) error {
	select {
	case <-c.filled:
		return nil
	default:
		return errors.New("still reading the cluster's objects")
	}
}
