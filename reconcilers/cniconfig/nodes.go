package cniconfig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/vpccni"
)

// written is what has been sent for a node, which its row may not show yet.
type written struct {
	uid       types.UID
	announced time.Duration
	// advert was patched over this version of the node.
	version string
	advert  advert
}

// advertise keeps a node's capacity right, and announces each new cool-down on it.
func (r *reconciler) advertise(ctx context.Context, name string) (_ time.Time, err error) {
	n, want, done := r.advertFor(name)
	if n == nil {
		return time.Time{}, nil
	}
	if done.announced != want.coolDown {
		note := fmt.Sprintf("The cool-down for released addresses is now %s.", want.coolDown)
		if err = r.publish(ctx, n.reference(), n.version, corev1.EventTypeNormal, notice{reasonCoolDown, note}); err == nil {
			done.announced = want.coolDown
		}
	}
	// The annotation follows the event, so that a crash between them loses none.
	want.coolDown = done.announced
	if want != n.advert && (done.version != n.version || done.advert != want) {
		patchErr := r.patchNode(ctx, n, want)
		if err = errors.Join(err, patchErr); patchErr == nil {
			done.version, done.advert = n.version, want
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written[name] = done
	return time.Time{}, err
}

// advertFor returns no node if there is none, or podfitter stands down.
func (r *reconciler) advertFor(name string) (n *node, want advert, done written) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if n = r.nodes.Get("", name); n == nil || r.config.Rival(now) != nil {
		delete(r.written, name)
		return nil, want, done
	}
	if done = r.written[name]; done.uid != n.uid {
		done = written{uid: n.uid, announced: n.coolDown}
	}
	want = advert{n.capacity, r.config.ConfigMap().CoolDown}
	if h := r.refresh(name, now); h != nil {
		if capacity, known := h.pool.Capacity(); h.pool.Drained() {
			want.capacity = noCapacity
		} else if known {
			want.capacity = capacity
		}
	} else if n.capacity != noCapacity && r.hasTwin(n) {
		// It can deliver only what its pods already have.
		want.capacity = 0
		for _, p := range r.podsOn[name] {
			if p.Requests && p.Address.IsValid() {
				want.capacity++
			}
		}
	}
	return n, want, done
}

// nodePatch is a merge patch, in which null removes a key.
type nodePatch struct {
	Metadata struct {
		UID         types.UID          `json:"uid"`
		Annotations map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Status struct {
		Capacity map[corev1.ResourceName]*string `json:"capacity,omitempty"`
	} `json:"status"`
}

// patchNode goes through the status, which takes annotations too. The kubelet derives allocatable from capacity.
func (r *reconciler) patchNode(ctx context.Context, n *node, want advert) error {
	unless := func(absent bool, value string) *string {
		if absent {
			return nil
		}
		return &value
	}
	var patch nodePatch
	patch.Metadata.UID = n.uid
	patch.Metadata.Annotations = map[string]*string{coolDownAnnotation: unless(want.coolDown == vpccni.DefaultCoolDown, want.coolDown.String())}
	if want.capacity != n.capacity {
		patch.Status.Capacity = map[corev1.ResourceName]*string{vpccni.Address: unless(want.capacity == noCapacity, strconv.Itoa(want.capacity))}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	if err := r.Client.Status().Patch(ctx, &corev1.Node{Name: n.name}, client.RawPatch(types.MergePatchType, body)); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("patching the node's status: %w", err))
	}
	if n.capacity == noCapacity && want.capacity != noCapacity {
		r.recorder.Normal(n.reference(), reasonManaged, "podfitter "+r.Version+" manages this node's pod addresses.")
	}
	return nil
}
