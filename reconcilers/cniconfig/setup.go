// Package cniconfig gives pods on Windows nodes their VPC addresses, as the amazon-vpc-cni ConfigMap says.
//
// Six controllers share one set of books, so that a pod never waits behind a call to
// EC2 or a write to a node. The books are locked only while deciding, never during a call.
package cniconfig

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/podfitter/podfitter/internal/ec2api"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/internal/watched"
)

// everything is the one key of the controllers that are not about a single node.
const everything = ""

// Options are the reconciler's inputs.
type Options struct {
	// Client reads from the API server, never from a cache.
	Client client.WithWatch
	EC2    *ec2api.Client
	// Scope limits which pods are given addresses. Claims are read everywhere.
	Scope   install.Scope
	Version string
}

type reconciler struct {
	Options
	log      logr.Logger
	recorder report.Events
	config   *vpccni.Config
	nodes    *watched.Table[node, string]

	settingsQueue, podQueue, nodeQueue, resizeQueue, surveyQueue, departureQueue queue

	// reported belongs to the settings controller.
	reported standing
	// These belong to the departures controller. recorded is nil while the record's content is unknown.
	resumed  bool
	recorded map[string]string

	mu      sync.Mutex
	podsOn  podIndex[string]
	claims  podIndex[netip.Addr]
	hosts   map[string]*host
	written map[string]written
	// pulse is when the process was last seen to run.
	pulse time.Time
}

func newReconciler(o Options, log logr.Logger, recorder events.EventRecorder, config *vpccni.Config) *reconciler {
	return &reconciler{
		Options: o, log: log, recorder: report.Events{Recorder: recorder, Action: eventAction},
		config: config, nodes: watched.NewTable((*node).instanceKeys),
		podsOn: podIndex[string]{}, claims: podIndex[netip.Addr]{}, hosts: map[string]*host{}, written: map[string]written{},
	}
}

// Setup adds the controllers to the manager.
func Setup(mgr manager.Manager, o Options) error {
	// These tables are first listed on winning the election, so a new leader sees all that the last one wrote.
	cluster := watched.NewCluster(o.Client, nil)
	r := newReconciler(o, mgr.GetLogger().WithName("cni-config"), mgr.GetEventRecorder(install.Name), vpccni.Follow(cluster))
	pods := watched.NewTable[pod, watched.NoIndex](nil)
	pods.OnChange(r.podChanged)
	r.nodes.OnChange(r.nodeChanged)
	r.config.OnChange(func() { r.settingsQueue.wake(0, everything) })
	watched.Follow(cluster, pods, watched.Source[pod]{List: &corev1.PodList{}, Row: podOf, Need: watched.Always})
	watched.Follow(cluster, r.nodes, watched.Source[node]{List: &corev1.NodeList{}, Row: nodeOf, Need: watched.Always})

	return errors.Join(
		mgr.Add(manager.RunnableFunc(cluster.Start)),
		mgr.Add(manager.RunnableFunc(r.keepPulse)),
		metrics.Registry.Register(collector{r}),
		r.settingsQueue.run(mgr, cluster, "cni-settings", 1, onlyEverything, r.applySettings),
		r.departureQueue.run(mgr, cluster, "cni-departures", 1, onlyEverything, r.recordDepartures),
		r.surveyQueue.run(mgr, cluster, "cni-survey", 1, r.firstSurvey, r.survey),
		r.podQueue.run(mgr, cluster, "cni-pods", 16, r.nodeNames, r.servePods),
		r.nodeQueue.run(mgr, cluster, "cni-nodes", 16, r.nodeNames, r.advertise),
		r.resizeQueue.run(mgr, cluster, "cni-resize", 16, r.nodeNames, r.resize),
	)
}

func onlyEverything() []string { return []string{everything} }

func (r *reconciler) nodeNames() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	names := slices.Collect(maps.Keys(r.hosts)) // These include the keys of departed hosts.
	for _, n := range r.nodes.List("") {
		if r.hosts[n.name] == nil {
			names = append(names, n.name)
		}
	}
	return names
}

func (r *reconciler) podChanged(before, after *pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if before != nil {
		r.podsOn.remove(before.node, before)
		r.claims.remove(before.Address, before)
	}
	if after != nil {
		r.podsOn.add(after.node, after)
		r.claims.add(after.Address, after)
	}
	for _, p := range [...]*pod{before, after} {
		if p != nil && r.hosts[p.node] != nil {
			r.podQueue.wake(0, p.node)
		}
	}
	if after == nil && before.Address.IsValid() && r.hosts[before.node] == nil {
		r.podQueue.wake(0, slices.Collect(maps.Keys(r.departed()))...)
	}
}

func (r *reconciler) nodeChanged(before, after *node) {
	for _, n := range [...]*node{before, after} {
		if n == nil {
			continue
		}
		r.podQueue.wake(0, n.name)
		for _, twin := range r.nodes.Find(nil, "", n.instanceID) {
			r.podQueue.wake(0, twin.name)
		}
	}
}

// queue feeds one controller, whose keys are those of hosts.
type queue struct{ waker watched.Waker[string] }

func (q *queue) wake(delay time.Duration, keys ...string) {
	q.waker.Wake(delay, func() []string { return keys })
}

// run adds the controller. A step returns when it wants to run again, or zero.
func (q *queue) run(mgr manager.Manager, cluster *watched.Cluster, name string, workers int, all func() []string,
	step func(ctx context.Context, key string) (time.Time, error),
) error {
	q.waker.Cluster, q.waker.All = cluster, all
	pace := watched.Pace{Workers: workers, FirstRetry: 50 * time.Millisecond, LastRetry: 10 * time.Second, Timeout: time.Minute}
	return q.waker.Drive(mgr, name, pace, reconcile.TypedFunc[string](func(ctx context.Context, key string) (reconcile.Result, error) {
		again, err := step(ctx, key)
		if err != nil || again.IsZero() {
			return reconcile.Result{}, err
		}
		return reconcile.Result{RequeueAfter: max(time.Until(again), time.Millisecond)}, nil
	}))
}
