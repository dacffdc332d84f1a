package cniconfig

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/ippool"
)

const (
	// departuresName is the ConfigMap that tells the next leader which instances have lost their Node,
	// but not yet their addresses. It maps an instance ID to the Node's name and the time it went.
	departuresName = "podfitter-cni-departures"
	// departureLife limits what a new leader takes up. By then the instance may have found another use.
	departureLife = time.Hour
)

// departedKey is no node's name, which leaves that free for another instance.
func departedKey(instanceID string) string { return "deleted/" + instanceID }

func (h *host) departed() bool { return h.key != h.node.name }

func (r *reconciler) departed() map[string]*host {
	hosts := map[string]*host{}
	for key, h := range r.hosts {
		if h.departed() {
			hosts[key] = h
		}
	}
	return hosts
}

// followInstance keeps books with their instance when a Node, which is nil if there is none, goes or comes.
func (r *reconciler) followInstance(key string, n *node, now time.Time) {
	if h := r.hosts[key]; h != nil && !h.departed() && (n == nil || n.uid != h.node.uid && n.instanceID != h.node.instanceID) {
		h.departedAt = now
		r.move(h, departedKey(h.node.instanceID))
		r.podQueue.wake(0, h.key)
	}
	if n != nil && r.hosts[key] == nil {
		if h := r.hosts[departedKey(n.instanceID)]; h != nil {
			r.move(h, key)
		}
	}
}

func (r *reconciler) move(h *host, key string) {
	delete(r.hosts, h.key)
	h.key, r.hosts[key] = key, h
	r.departureQueue.wake(0, everything)
}

func (r *reconciler) forget(key string) {
	if h := r.hosts[key]; h != nil && h.departed() {
		r.departureQueue.wake(0, everything)
	}
	delete(r.hosts, key)
}

// recordDepartures first takes up what the last leader left, and then keeps the record equal to the books.
func (r *reconciler) recordDepartures(ctx context.Context, _ string) (_ time.Time, err error) {
	record := &corev1.ConfigMap{Namespace: r.Scope.SystemNamespace, Name: departuresName}
	if !r.resumed {
		if err := r.Client.Get(ctx, client.ObjectKeyFromObject(record), record); client.IgnoreNotFound(err) != nil {
			return time.Time{}, fmt.Errorf("reading ConfigMap %s: %w", departuresName, err)
		}
		r.resumed, r.recorded = true, map[string]string{}
		maps.Copy(r.recorded, record.Data)
		r.resumeDepartures(record.Data, time.Now())
	}

	want := r.departures()
	switch {
	case r.recorded != nil && maps.Equal(want, r.recorded):
	case len(want) == 0:
		err = client.IgnoreNotFound(r.Client.Delete(ctx, record))
	default:
		err = r.Client.Apply(ctx, applycorev1.ConfigMap(record.Name, record.Namespace).WithData(want), client.ForceOwnership)
	}
	if err != nil {
		// The write may have had its effect, so the next must not be skipped.
		r.recorded = nil
		return time.Time{}, fmt.Errorf("writing ConfigMap %s: %w", departuresName, err)
	}
	r.recorded = want
	return time.Time{}, nil
}

func (r *reconciler) departures() map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries := map[string]string{}
	for _, h := range r.departed() {
		entries[h.node.instanceID] = h.node.name + " " + h.departedAt.UTC().Format(time.RFC3339)
	}
	return entries
}

func (r *reconciler) resumeDepartures(entries map[string]string, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for instanceID, entry := range entries {
		name, text, _ := strings.Cut(entry, " ")
		at, err := time.Parse(time.RFC3339, text)
		if key := departedKey(instanceID); err == nil && now.Sub(at) < departureLife && r.hosts[key] == nil {
			r.hosts[key] = &host{key: key, node: &node{name: name, instanceID: instanceID}, departedAt: at, pool: ippool.New(now)}
			r.refresh(key, now)
		}
	}
}
