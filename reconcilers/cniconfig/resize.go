package cniconfig

import (
	"context"
	"net/netip"
	"time"

	"github.com/podfitter/podfitter/internal/ec2api"
	"github.com/podfitter/podfitter/internal/ippool"
)

// resize makes one call that brings a node's pool nearer to its targets. The pool schedules its own retries.
func (r *reconciler) resize(ctx context.Context, name string) (time.Time, error) {
	// A call that is sent later than this could meet the next leader's pods.
	ctx, cancel := context.WithTimeout(ctx, ippool.MaxLag)
	defer cancel()
	h, pool, instance, change := r.beginChange(name)
	if h == nil {
		return time.Time{}, nil
	}
	var assigned []netip.Prefix
	var err error
	if change.Assign > 0 {
		assigned, err = r.EC2.Assign(ctx, instance, change.Assign, change.Mode == ippool.Prefix)
	} else {
		err = r.EC2.Unassign(ctx, instance, change.Return)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
		trouble, exhausted := noticeOf(err)
		pool.Failed(time.Now(), change, exhausted)
		r.fail(h, trouble)
	case pool.Succeeded(time.Now(), change, assigned):
		h.trouble = notice{}
		r.log.V(1).Info("Resized a pool", "node", name, "assigned", assigned, "returned", change.Return)
	default:
		r.fail(h, notice{"NothingAssigned", "EC2 accepted a request for addresses, but named no new ones. podfitter will try again."})
	}
	r.podQueue.wake(0, h.key)
	return time.Time{}, nil
}

// beginChange returns no host if no change is due. The host may have another pool by the time the change ends.
func (r *reconciler) beginChange(name string) (*host, *ippool.Pool, *ec2api.Instance, ippool.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	// The capacity comes first: it is how a later leader knows that there is something to clean up.
	if h := r.refresh(name, now); h != nil && (h.node.capacity != noCapacity || h.pool.Mode() == ippool.Draining) {
		if change, due := h.pool.Begin(now); due {
			return h, h.pool, h.instance, change
		}
		// Finding nothing to ask for ends an exhaustion, which changes the capacity.
		r.nodeQueue.wake(0, name)
	}
	return nil, nil, nil, ippool.Change{}
}
