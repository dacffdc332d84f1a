package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// MaxOwners bounds the owners of a pod, direct and indirect. Knative has five.
	MaxOwners = 64
	// fetchTimeout leaves time to answer within the webhook's own limit.
	fetchTimeout = 3 * time.Second
)

// Owner is a direct or indirect owner of a pod.
type Owner struct {
	Ref
	// Workload is nil if the kind is not readable or the owner no longer exists.
	Workload *Workload
}

// Lineage is a pod, or a pod to be, with its owners, nearest first.
type Lineage struct {
	Name   string
	Labels labels.Set
	Owners []Owner
}

// Complete reports whether every owner has been read, so that none can be hidden above it.
func (l Lineage) Complete() bool {
	return !slices.ContainsFunc(l.Owners, func(owner Owner) bool { return owner.Workload == nil })
}

// Owners follows references to the top. A fresh ReplicaSet often reaches its first pod
// before it reaches the index, so what the index lacks is asked of the API server.
func (x *Index) Owners(ctx context.Context, namespace string, refs []OwnerRef) ([]Owner, error) {
	return x.climb(namespace, refs, func(ref Ref) (*Workload, error) { return x.fetch(ctx, namespace, ref) })
}

// knownOwners is Owners for reconcilers, which run again when the index catches up.
func (x *Index) knownOwners(namespace string, refs []OwnerRef) []Owner {
	owners, _ := x.climb(namespace, refs, func(Ref) (*Workload, error) { return nil, nil })
	return owners
}

func (x *Index) climb(namespace string, refs []OwnerRef, onMiss func(Ref) (*Workload, error)) ([]Owner, error) {
	owners := make([]Owner, 0, 2)
	for next := 0; ; next++ {
		for _, ref := range refs {
			if slices.ContainsFunc(owners, func(seen Owner) bool { return seen.Ref == ref.Ref }) {
				continue
			}
			if len(owners) == MaxOwners {
				return owners, fmt.Errorf("the pod has more than %d direct and indirect owners", MaxOwners)
			}
			owners = append(owners, Owner{Ref: ref.Ref})
		}
		if next == len(owners) {
			return owners, nil
		}
		owner := &owners[next]
		refs = nil
		if x.workloads[owner.GroupKind()] == nil {
			continue
		}
		if owner.Workload = x.resolve(namespace, owner.Ref); owner.Workload == nil {
			var err error
			if owner.Workload, err = onMiss(owner.Ref); err != nil {
				return owners, fmt.Errorf("reading the pod's owner %s: %w", owner.Ref, err)
			}
		}
		if owner.Workload != nil {
			refs = owner.Workload.Owners
		}
	}
}

// resolve returns the very object that ref points at, not a later one of the same name.
func (x *Index) resolve(namespace string, ref Ref) *Workload {
	if table := x.workloads[ref.GroupKind()]; table != nil {
		if w := table.Get(namespace, ref.Name); w != nil && w.UID == ref.UID {
			return w
		}
	}
	return nil
}

func (x *Index) fetch(ctx context.Context, namespace string, ref Ref) (*Workload, error) {
	result := x.fetches.DoChan(namespace+"/"+ref.Kind+"/"+ref.Name+"/"+string(ref.UID), func() (any, error) {
		// Other admissions may be waiting for this answer, so it outlives the one that asked.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		object := emptyObject(ref)
		err := x.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, object)
		if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || err == nil && object.GetUID() != ref.UID {
			return (*Workload)(nil), nil
		}
		if err != nil {
			return (*Workload)(nil), err
		}
		return x.summarise(object), nil
	})
	select {
	case fetched := <-result:
		return fetched.Val.(*Workload), fetched.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func emptyObject(ref Ref) client.Object {
	switch ref.GroupKind() {
	case Deployment:
		return &appsv1.Deployment{}
	case ReplicaSet:
		return &appsv1.ReplicaSet{}
	case StatefulSet:
		return &appsv1.StatefulSet{}
	case DaemonSet:
		return &appsv1.DaemonSet{}
	case Job:
		return &batchv1.Job{}
	case CronJob:
		return &batchv1.CronJob{}
	}
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(ref.APIVersion)
	object.SetKind(ref.Kind)
	return object
}

// Manager returns the workload that decides when a pod with these references is replaced:
// its controller, or the Deployment or Rollout behind that. It is nil if there is none.
func Manager(refs []OwnerRef, owners []Owner) *Workload {
	controllerAmong := func(refs []OwnerRef) *Workload {
		for _, owner := range owners {
			if slices.Contains(refs, OwnerRef{owner.Ref, true}) {
				return owner.Workload
			}
		}
		return nil
	}
	w := controllerAmong(refs)
	if w != nil && w.GroupKind() == ReplicaSet {
		if parent := controllerAmong(w.Owners); parent != nil && managesReplicaSets(parent.Ref) {
			return parent
		}
	}
	return w
}

func managesReplicaSets(ref Ref) bool {
	return ref.GroupKind() == Deployment || ref.GroupKind() == ArgoRollout
}
