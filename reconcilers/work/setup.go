// Package work applies a hub's Works to this cluster, reports on them, and removes what leaves them.
package work

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/manifest"
	"github.com/podfitter/podfitter/internal/placed"
	"github.com/podfitter/podfitter/internal/watched"
)

const (
	concurrentWorks   = 8
	concurrentObjects = 8 // in each Work
	// memberTimeout outlasts a slow admission webhook.
	memberTimeout = time.Minute
	// gatherDelay lets a burst of changes to placed objects share one pass.
	gatherDelay = 20 * time.Millisecond
)

// Options configure the applier.
type Options struct {
	// HubKubeconfig is a file. Empty means that this cluster is its own hub.
	HubKubeconfig string
	MemberName    string
	// PruneGrace is how long an object outlives its manifest, so that another Work can list it.
	PruneGrace time.Duration
	// Namespaces, if any, are the only places where objects are put.
	Namespaces []string
}

// applier is what the passes over all Works share.
type applier struct {
	Options
	namespace string // on the hub
	log       logr.Logger

	hub     client.Client
	works   *watched.Table[hubWork, struct{}]
	member  client.Client
	objects dynamic.Interface
	kinds   *placed.Kinds
	watcher *placed.Watcher
	waker   *watched.Waker[string]

	membership *membership
	memories   sync.Map // Work name to *memory
	// edits counts changes to what any Work lists. The Works in interested wait for the next.
	edits      atomic.Uint64
	interested sync.Map
	vacancies  vacancies
}

// hubWork is a Work with its manifests indexed.
type hubWork struct {
	*placement.Work
	list func() *manifest.List
}

func newHubWork(work *placement.Work, earlier *hubWork) *hubWork {
	work.ManagedFields = nil
	if earlier != nil && sameEdition(earlier, work) {
		work.Spec = earlier.Spec
		return &hubWork{work, earlier.list}
	}
	manifests := work.Spec.Workload.Manifests
	return &hubWork{work, sync.OnceValue(func() *manifest.List { return manifest.NewList(manifests) })}
}

// sameEdition reports whether two readings of a Work want the same.
func sameEdition(a, b metav1.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() &&
		a.GetDeletionTimestamp().IsZero() == b.GetDeletionTimestamp().IsZero()
}

// Setup adds the applier to a manager. It runs on the leader, and never holds up the manager's start.
func Setup(mgr manager.Manager, options Options) error {
	hubClient, err := hub.Connect(options.HubKubeconfig, mgr.GetConfig())
	if err != nil {
		return err
	}
	a := &applier{
		Options: options, namespace: placement.MemberNamespace(options.MemberName), log: mgr.GetLogger().WithName("work"),
		hub: hubClient, works: watched.NewTable[hubWork, struct{}](nil),
	}
	if err := a.connectMember(mgr); err != nil {
		return err
	}
	hubWatches := watched.NewCluster(hubClient, []string{a.namespace})
	a.waker = &watched.Waker[string]{Cluster: hubWatches, All: a.workNames}
	a.membership = &membership{hub: a.hub, member: a.member, log: a.log, key: client.ObjectKey{Namespace: a.namespace, Name: a.MemberName}}
	a.works.OnChange(a.workChanged)
	watched.Follow(hubWatches, a.works, watched.Source[hubWork]{List: &placement.WorkList{}, Need: watched.Always, Row: func(object client.Object) *hubWork {
		return newHubWork(object.(*placement.Work), a.works.Get(a.namespace, object.GetName()))
	}})

	a.membership.onChange = func() { a.waker.Wake(0, a.workNames) }
	return errors.Join(
		a.waker.Drive(mgr, "work", watched.Pace{Workers: concurrentWorks, FirstRetry: 100 * time.Millisecond, LastRetry: 10 * time.Second}, reconcile.TypedFunc[string](a.reconcile)),
		mgr.Add(manager.RunnableFunc(hubWatches.Start)),
		mgr.Add(manager.RunnableFunc(a.membership.run)),
		mgr.Add(manager.RunnableFunc(a.sweepOrphans)),
	)
}

func (a *applier) connectMember(mgr manager.Manager) error {
	watches, err := metadata.NewForConfig(mgr.GetConfig())
	if err != nil {
		return err
	}
	a.watcher = &placed.Watcher{Client: watches, PerNamespace: len(a.Namespaces) > 0, Wake: func(name string) { a.wake(name, gatherDelay) }}

	config := rest.CopyConfig(mgr.GetConfig())
	config.Timeout, config.WarningHandlerWithContext = memberTimeout, warningRouter{}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	a.kinds = &placed.Kinds{Discovery: kinds.RESTClient()}
	if a.objects, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	a.member, err = client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: install.Name})
	return err
}

func (a *applier) workChanged(before, after *hubWork) {
	if before == nil || after == nil || !sameEdition(before, after) {
		if before != nil && before.DeletionTimestamp == nil {
			a.vacancies.note(before.list(), time.Now(), a.PruneGrace)
		}
		a.edits.Add(1)
		for name := range a.interested.Range {
			a.wake(name.(string), 0)
		}
	}
	if after == nil {
		after = before
	}
	a.wake(after.Name, 0)
}

func (a *applier) wake(name string, delay time.Duration) {
	a.waker.Wake(delay, func() []string { return []string{name} })
}

func (a *applier) workNames() []string {
	var names []string
	for _, work := range a.works.List(a.namespace) {
		names = append(names, work.Name)
	}
	for name := range a.interested.Range {
		names = append(names, name.(string))
	}
	return names
}

// sweepOrphans finds the AppliedWorks whose Work vanished while nobody watched.
func (a *applier) sweepOrphans(ctx context.Context) error {
	_ = wait.PollUntilContextCancel(ctx, 5*time.Second, true, func(ctx context.Context) (bool, error) {
		var records placement.AppliedWorkList
		if err := a.member.List(ctx, &records); err != nil {
			a.log.Error(err, "Cannot list AppliedWorks")
			return false, nil
		}
		for _, record := range records.Items {
			if record.Spec.WorkNamespace == a.namespace {
				a.interested.Store(record.Name, nil) // in case the controller has yet to start
				a.wake(record.Name, 0)
			}
		}
		return true, nil
	}) // fails only when the manager stops
	return nil
}
