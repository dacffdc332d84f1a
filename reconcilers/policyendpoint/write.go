package policyendpoint

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/write"
)

var sliceWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "podfitter_policy_slice_writes_total",
	Help: "Requests to create, patch or delete a PolicyEndpoint, by result.",
}, []string{"result"})

// receipt remembers a policy's latest writes until the table shows them.
// Planning from a table that lags would create slices twice.
type receipt struct {
	at time.Time
	// generations is by slice name, and 0 for one that was deleted.
	generations map[string]int64
	// failed means that one more write may or may not have happened.
	failed bool
}

func (r *receipt) shownIn(w *world, namespace string) bool {
	for name, generation := range r.generations {
		slice := w.slices.Get(namespace, name)
		if (slice == nil) != (generation == 0) || slice != nil && slice.Generation < generation {
			return false
		}
	}
	return !r.failed
}

// send stops at the first failure, since later writes rely on earlier ones. Only deleting works without a policy.
func send(ctx context.Context, c client.Client, p *policy, writes []step) (*receipt, error) {
	triggered := time.Now().UTC().Format(time.RFC3339Nano)
	generations := map[string]int64{}
	for _, w := range writes {
		var err error
		if w.stage == removeSlices {
			err = client.IgnoreNotFound(c.Delete(ctx, w.stored.DeepCopy()))
			generations[w.stored.Name] = 0
		} else if err = w.store(ctx, c, p, triggered); err == nil {
			generations[w.stored.Name] = w.stored.Generation
		}
		if err != nil {
			sliceWrites.WithLabelValues("error").Inc()
			return &receipt{at: time.Now(), failed: true}, fmt.Errorf("writing a PolicyEndpoint: %w", err)
		}
		sliceWrites.WithLabelValues("success").Inc()
	}
	return &receipt{at: time.Now(), generations: generations}, nil
}

// result shares no memory with the tables, since the client decodes its answer into it.
func (w step) result(p *policy) *endpoints.PolicyEndpoint {
	slice := &endpoints.PolicyEndpoint{Spec: *new(w.spec()).DeepCopy()}
	if w.stored != nil {
		w.stored.ObjectMeta.DeepCopyInto(&slice.ObjectMeta)
	} else {
		slice.Namespace, slice.GenerateName = p.key.Namespace, p.key.Name+"-"
		slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(p.object(), networkingv1.SchemeGroupVersion.WithKind(endpoints.NetworkPolicyKind))}
		slice.Labels = map[string]string{endpoints.GroupLabel: w.group}
	}
	return slice
}

func (w step) store(ctx context.Context, c client.Client, p *policy, triggered string) error {
	before, slice := w.stored, w.result(p)
	metav1.SetMetaDataAnnotation(&slice.ObjectMeta, endpoints.TriggerTimeAnnotation, triggered)
	w.stored = slice
	if before == nil {
		return c.Create(ctx, slice)
	}
	return c.Patch(ctx, slice, write.Since(before))
}

// object is enough of the policy to refer to it.
func (p *policy) object() *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{Namespace: p.key.Namespace, Name: p.key.Name, UID: p.uid}
}
