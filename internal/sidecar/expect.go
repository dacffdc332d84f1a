package sidecar

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// expectationTimeout ends the wait for a write that was validated and then failed.
const expectationTimeout = 500 * time.Millisecond

type expectation struct {
	namespace, title string
	generation       int64
	done             chan struct{}
}

// expectations are the resources that have passed validation and are yet to be seen.
type expectations struct {
	expecting atomic.Int32
	mu        sync.Mutex
	expected  map[*expectation]struct{}
}

// Expect notes that a resource has passed validation and is about to be stored.
// The pod in the same manifest could otherwise overtake it.
func (c *expectations) Expect(plan *Plan) {
	e := &expectation{plan.Resource.GetNamespace(), plan.Title, plan.Resource.GetGeneration(), make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expected[e] = struct{}{}
	c.expecting.Add(1)
	time.AfterFunc(expectationTimeout, func() { c.settle(func(other *expectation) bool { return other == e }) })
}

func (c *expectations) arrived(_, plan *Plan) {
	if plan != nil {
		c.settle(func(e *expectation) bool {
			resource := plan.Resource
			return e.namespace == resource.GetNamespace() && e.title == plan.Title && e.generation <= resource.GetGeneration()
		})
	}
}

func (c *expectations) settle(test func(*expectation) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e := range c.expected {
		if test(e) {
			delete(c.expected, e)
			c.expecting.Add(-1)
			close(e.done)
		}
	}
}

// AwaitExpected returns once the catalog has what it was told to expect in the namespace.
func (c *expectations) AwaitExpected(ctx context.Context, namespace string) {
	if c.expecting.Load() == 0 {
		return
	}
	var pending []*expectation
	c.mu.Lock()
	for e := range c.expected {
		if e.namespace == namespace {
			pending = append(pending, e)
		}
	}
	c.mu.Unlock()
	for _, e := range pending {
		select {
		case <-e.done:
		case <-ctx.Done():
		}
	}
}
