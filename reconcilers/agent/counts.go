package agent

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
)

// counts is a workload's own account of its pods.
type counts struct {
	desired, ready, updated, total int32
	// observed means that the account is of the latest spec.
	observed bool
}

// countsOf accepts nil.
func countsOf(object client.Object) counts {
	switch w := object.(type) {
	case *appsv1.DaemonSet:
		s := &w.Status
		return counts{s.DesiredNumberScheduled, s.NumberReady, s.UpdatedNumberScheduled, s.CurrentNumberScheduled, s.ObservedGeneration >= w.Generation}
	case *appsv1.Deployment:
		s := &w.Status
		return counts{ptr.Deref(w.Spec.Replicas, 1), s.ReadyReplicas, s.UpdatedReplicas, s.Replicas, s.ObservedGeneration >= w.Generation}
	case *appsv1.StatefulSet:
		s := &w.Status
		return counts{ptr.Deref(w.Spec.Replicas, 1), s.ReadyReplicas, s.UpdatedReplicas, s.Replicas, s.ObservedGeneration >= w.Generation}
	}
	return counts{}
}

func (c counts) rolledOut() bool {
	return c.observed && c.ready >= c.desired && c.updated >= c.desired && c.total <= c.desired
}

// replaces reports whether the old workload can go without leaving fewer pods ready than are wanted or were there.
func (c counts) replaces(old counts) bool { return c.observed && c.ready >= min(c.desired, old.ready) }

func (c counts) health(established bool) agentv1.Health {
	switch {
	case c.ready == 0 || !established:
		return agentv1.Red
	case c.ready >= c.desired:
		return agentv1.Green
	}
	return agentv1.Yellow
}
