package enforcer

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"reflect"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/podnet"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/watched"
)

// Setup adds the enforcer to a manager that elects no leader. [Describe] is answered on the listener.
func Setup(mgr manager.Manager, cluster *watched.Cluster, queries net.Listener, options Options) error {
	e := &enforcer{
		Options: options, cluster: cluster, planner: NewPlanner(options),
		log: mgr.GetLogger().WithName("enforcer"), events: report.Events{Recorder: mgr.GetEventRecorder(install.EnforcerName), Action: "Enforce"},
		nodes: watched.NewTable[Node, watched.NoIndex](nil), daemonSets: watched.NewTable[daemonSet, watched.NoIndex](nil),
		changed: make(signal, 1), purger: &purger{added: make(signal, 1)},
	}
	e.state.Store(&state{plan: &Plan{}, problem: errUnread})
	e.follow()
	return errors.Join(
		mgr.Add(e),
		mgr.Add(&manager.Server{Name: "queries", Listener: queries, Server: &http.Server{Handler: http.HandlerFunc(e.describe), ReadHeaderTimeout: time.Minute}}),
		mgr.AddReadyzCheck("enforcing", e.ready),
		metrics.Registry.Register(collector{e}),
	)
}

func (e *enforcer) follow() {
	pods, slices := e.planner.Pods, e.planner.Slices
	pods.OnChange(raiseOnDifference[podnet.Pod](e.changed))
	e.nodes.OnChange(raiseOnDifference[Node](e.changed))
	slices.OnChange(func(before, after *Slice) {
		if pods.Membership(cmp.Or(after, before).parent.namespace) != 0 {
			e.changed.raise()
		}
	})
	e.daemonSets.OnChange(func(_, _ *daemonSet) { e.sawDaemonSet.Store(true) })

	watched.Follow(e.cluster, slices, watched.Source[Slice]{
		List: &endpoints.PolicyEndpointList{}, Row: ReadSlice, Listed: func(namespace string) { e.listed.Store(namespace, true) },
	})
	// A pod of any namespace can take over an address.
	watched.Follow(e.cluster, pods, watched.Source[podnet.Pod]{
		List: &corev1.PodList{}, Row: podnet.ReadPod, Everywhere: true, Fields: fields.OneTermEqualSelector("spec.nodeName", e.NodeName),
	})
	watched.Follow(e.cluster, e.nodes, watched.Source[Node]{List: &corev1.NodeList{}, Row: ReadNode, Only: client.ObjectKey{Name: e.NodeName}})
	watched.Follow(e.cluster, e.daemonSets, watched.Source[daemonSet]{
		List: &appsv1.DaemonSetList{}, Row: readDaemonSet, Only: client.ObjectKey{Namespace: e.Scope.SystemNamespace, Name: install.EnforcerName},
	})
}

func raiseOnDifference[T any](changed signal) func(before, after *T) {
	return func(before, after *T) {
		if !reflect.DeepEqual(before, after) {
			changed.raise()
		}
	}
}
