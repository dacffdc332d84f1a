package cniconfig

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/ippool"
	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/internal/write"
)

// progress is what has been done for a pod that shows no address yet.
type progress struct {
	// patched is the version of the pod that needs no further patch.
	patched string
	told    notice
}

type grant struct {
	pod     *pod
	address netip.Prefix
}

// servePods annotates a node's waiting pods from the books alone. Every change to a node passes
// through here, and on to the other controllers.
func (r *reconciler) servePods(ctx context.Context, name string) (again time.Time, failures error) {
	var grants []grant
	r.mu.Lock()
	h := r.refresh(name, time.Now())
	if h != nil {
		grants, again = r.allot(h), h.pool.NextCooled()
		r.resizeQueue.wake(0, name)
	}
	r.mu.Unlock()
	r.nodeQueue.wake(0, name)

	for _, g := range grants {
		err := r.annotate(ctx, g)
		r.mu.Lock()
		switch {
		case err == nil:
			r.recorder.Normal(g.pod.reference(), reasonAllocated, fmt.Sprint("Allocated ", g.address))
			fallthrough
		case write.Overtaken(err):
			// The watch brings what has become of the pod.
			h.progress[g.pod.UID] = progress{patched: g.pod.version}
		default:
			failures = errors.Join(failures, fmt.Errorf("annotating pod %s/%s: %w", g.pod.namespace, g.pod.name, err))
			r.tell(h, g.pod, notice{"AnnotationRefused", fmt.Sprintf("the annotation could not be written: %.700s", err)})
		}
		r.mu.Unlock()
	}
	return again, failures
}

// allot serves the oldest pods first, and tells the rest why they wait.
func (r *reconciler) allot(h *host) (grants []grant) {
	pods := slices.DeleteFunc(slices.Collect(maps.Values(r.podsOn[h.key])), func(p *pod) bool { return p.Address.IsValid() })
	slices.SortFunc(pods, func(a, b *pod) int { return cmp.Or(cmp.Compare(a.created, b.created), cmp.Compare(a.name, b.name)) })
	before := h.progress
	h.progress = make(map[types.UID]progress, len(pods))
	for _, p := range pods {
		if h.progress[p.UID] = before[p.UID]; before[p.UID].patched == p.version {
			continue
		}
		if !r.Scope.Watches(p.namespace) {
			r.tell(h, p, notice{"NamespaceNotServed", "its namespace is not among podfitter's --namespaces"})
		} else if address, block, ok := h.pool.Take(p.UID); !ok {
			r.tell(h, p, h.whyEmpty())
		} else if block.IsSingleIP() {
			grants = append(grants, grant{p, netip.PrefixFrom(address, h.instance.SubnetBits)})
		} else {
			grants = append(grants, grant{p, netip.PrefixFrom(address, 32)})
		}
	}
	return grants
}

func (h *host) whyEmpty() notice {
	switch {
	case h.pool.Mode() == ippool.Draining:
		return notice{"IPAMDisabled", "Windows IPAM is off"}
	case h.trouble != notice{}:
		return h.trouble
	case h.pool.Counts().Cooling > 0:
		return notice{"CoolingDown", "the node's free addresses are cooling down"}
	default:
		return notice{"PoolEmpty", "the node's pool has no free address"}
	}
}

// tell says once for each cause why a pod has no address.
func (r *reconciler) tell(h *host, p *pod, cause notice) {
	if h.progress[p.UID].told == cause {
		return
	}
	h.progress[p.UID] = progress{told: cause}
	regarding, related := p.reference(), h.node.reference()
	if !r.Scope.Watches(p.namespace) {
		// podfitter may write nothing there.
		regarding, related = related, regarding
	}
	// The cause is the action, since the recorder folds events that differ only in their note.
	r.recorder.For(cause.reason).Raise(regarding, related, corev1.EventTypeWarning, reasonWaiting, fmt.Sprintf("Pod %s/%s has no address yet: %s", p.namespace, p.name, cause.note))
}

// annotate holds only for the pod as it was seen: not for a namesake, nor over an address that it has got since.
func (r *reconciler) annotate(ctx context.Context, g grant) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{
		UID: g.pod.UID, ResourceVersion: g.pod.version, Annotations: map[string]string{vpccni.Address: g.address.String()},
	})
	if err != nil {
		return err
	}
	return r.Client.Patch(ctx, &corev1.Pod{Namespace: g.pod.namespace, Name: g.pod.name}, client.RawPatch(types.MergePatchType, patch))
}
