package cniconfig

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/podfitter/podfitter/internal/backoff"
	"github.com/podfitter/podfitter/internal/ec2api"
)

// surveyDelay lets the nodes that want a description at about the same time share a call.
const surveyDelay = 100 * time.Millisecond

// look is one host's part in a batch.
type look struct {
	host *host
	node *node
	// instance is nil while it has yet to be described.
	instance *ec2api.Instance
}

// firstSurvey opens every node's books beforehand, so that a new leader's first batches are full.
func (r *reconciler) firstSurvey() []string {
	names := r.nodeNames()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range names {
		r.refresh(name, time.Now())
	}
	return onlyEverything()
}

// survey describes one batch of the nodes that are due. Those are served while the next batch is read.
func (r *reconciler) survey(ctx context.Context, _ string) (time.Time, error) {
	looks, next := r.dueLooks()
	if len(looks) == 0 {
		return next, nil
	}
	instanceErr := r.describeInstances(ctx, looks)
	var interfaceIDs []string
	for _, l := range looks {
		if l.instance != nil {
			interfaceIDs = append(interfaceIDs, l.instance.InterfaceID)
		}
	}
	asked := time.Now()
	blocks, blocksErr := r.EC2.Blocks(ctx, interfaceIDs)

	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	for _, l := range looks {
		if r.hosts[l.host.key] != l.host {
			continue
		}
		if l.instance == nil {
			r.missed(l, now, instanceErr)
		} else if shown, found := blocks[l.instance.InterfaceID]; found {
			r.observed(l, asked, now, shown)
		} else {
			r.missed(l, now, blocksErr)
		}
		r.podQueue.wake(0, l.host.key)
	}
	return now.Add(surveyDelay), nil
}

// dueLooks returns the hosts that have waited longest, or else when the next is due.
func (r *reconciler) dueLooks() (looks []look, next time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	due := make(map[*host]time.Time, len(r.hosts))
	for _, h := range r.hosts {
		due[h] = h.nextLook()
	}
	now := time.Now()
	for _, h := range slices.SortedFunc(maps.Keys(due), func(a, b *host) int { return due[a].Compare(due[b]) }) {
		if due[h].After(now) || len(looks) == ec2api.BatchSize {
			return looks, due[h]
		}
		l := look{host: h, node: h.node}
		if h.described() {
			l.instance = h.instance
		}
		looks = append(looks, l)
	}
	return looks, next
}

func (r *reconciler) describeInstances(ctx context.Context, looks []look) error {
	var ids []string
	for _, l := range looks {
		if l.instance == nil {
			ids = append(ids, l.node.instanceID)
		}
	}
	instances, err := r.EC2.Instances(ctx, ids)
	for i, l := range looks {
		if l.instance == nil {
			looks[i].instance = instances[l.node.instanceID]
		}
	}
	return err
}

func (r *reconciler) observed(l look, asked, now time.Time, shown []netip.Prefix) {
	h := l.host
	if h.lookups != (backoff.Retry{}) {
		h.lookups, h.trouble = backoff.Retry{}, notice{}
	}
	h.instance, h.describedBoot = l.instance, l.node.bootID
	if h.instance.Slots == 0 {
		// EC2 may not list a new type yet, so it is asked again.
		h.lookups.At = now.Add(time.Minute)
	}
	discrepancies := h.pool.Observe(asked, now, shown)
	if len(discrepancies.Late) > 0 {
		r.warn(l.node.reference(), notice{"AddressesUnconfirmed", fmt.Sprintf("EC2 assigned %s, but does not show it yet. No pod gets it until it does.", discrepancies.Late[0])})
	}
	if len(discrepancies.Lost) > 0 {
		r.warn(l.node.reference(), notice{"AddressesLost", fmt.Sprintf("Something else took %.800s off %s. Delete the pods that have these addresses.", fmt.Sprint(discrepancies.Lost), l.instance.InterfaceID)})
	}
}

// missed takes the error of the call that should have shown the host, if it had one.
func (r *reconciler) missed(l look, now time.Time, err error) {
	trouble := notice{"InstanceNotFound", "EC2 does not show instance " + l.node.instanceID + " with a primary interface. It may be new, terminated or in another region. podfitter will try again."}
	if err != nil {
		trouble, _ = noticeOf(err)
	} else if l.host.departed() {
		// The addresses went with the instance.
		r.forget(l.host.key)
		return
	}
	l.host.lookups.Fail(now)
	r.fail(l.host, trouble)
}
