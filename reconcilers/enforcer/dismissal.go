package enforcer

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
)

const dismissalTimeout = 3 * time.Second

// daemonSet is the one that runs the enforcers.
type daemonSet struct {
	reference corev1.ObjectReference
	nodes     labels.Selector
}

func readDaemonSet(object client.Object) *daemonSet {
	source := object.(*appsv1.DaemonSet)
	if source.DeletionTimestamp != nil {
		return nil
	}
	return &daemonSet{
		reference: corev1.ObjectReference{APIVersion: "apps/v1", Kind: "DaemonSet", Namespace: source.Namespace, Name: source.Name, UID: source.UID},
		nodes:     labels.SelectorFromSet(source.Spec.Template.Spec.NodeSelector),
	}
}

func (e *enforcer) ownDaemonSet() *daemonSet {
	return e.daemonSets.Get(e.Scope.SystemNamespace, install.EnforcerName)
}

// dismissed reports whether no enforcer will follow this one. In doubt one will, and the rules stay.
func (e *enforcer) dismissed(ctx context.Context) bool {
	// An enforcer that never saw its DaemonSet is run by other means, or could not reach the API server.
	if !e.sawDaemonSet.Load() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, dismissalTimeout)
	defer cancel()
	// Helm deletes the enforcer's permissions along with the DaemonSet. Then only the watch, which was open before, can tell.
	own := e.ownDaemonSet()
	var live appsv1.DaemonSet
	if err := e.cluster.Client.Get(ctx, client.ObjectKey{Namespace: e.Scope.SystemNamespace, Name: install.EnforcerName}, &live); err == nil {
		own = readDaemonSet(&live)
	} else if apierrors.IsNotFound(err) {
		own = nil
	}
	node := e.nodes.Get("", e.NodeName)
	return own == nil || node != nil && !own.nodes.Matches(node.labels)
}
