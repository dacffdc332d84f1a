package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/backoff"
	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/manifest"
	"github.com/podfitter/podfitter/internal/placed"
	"github.com/podfitter/podfitter/internal/write"
)

// maxManifests keeps the record of a Work within what etcd stores.
const maxManifests = 5000

// memory spares a Work's next pass the API calls of the last. Losing it costs only those calls.
type memory struct {
	uid types.UID
	// written is the Work as our last write left it, which the watch may not show yet.
	written *hubWork
	// sent is the status of that write, if the hub stored it differently.
	sent *placement.WorkStatus

	record     *placement.AppliedWork
	recordSeen placed.Sighting

	placements map[manifest.Key]*memo
	removals   map[manifest.Key]*removal
	// unready paces the retries for manifests that did not get as far as their object.
	unready backoff.Retry
}

// pass is one look at one Work.
type pass struct {
	*applier
	*memory
	work    *hubWork
	log     logr.Logger
	started time.Time
	edition uint64 // of applier.edits
	// entries is the record as it will be saved.
	entries map[manifest.Key]placement.AppliedResource

	wroteCRD atomic.Bool
	mu       sync.Mutex
	watching map[placed.Ref]bool
	rivals   map[string]rival
	next     time.Time
}

func (a *applier) reconcile(ctx context.Context, name string) (reconcile.Result, error) {
	standing, done := a.membership.hold()
	defer done()
	work := a.works.Get(a.namespace, name)
	if work == nil {
		a.forget(name)
		return reconcile.Result{}, a.flagOrphan(ctx, name)
	}
	if !standing.applies(work.Work) || work.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(work, placement.Finalizer) {
		a.forget(name)
		return reconcile.Result{}, nil
	}

	p := a.newPass(work)
	var err error
	if p.work.DeletionTimestamp != nil {
		err = p.remove(ctx)
	} else {
		err = p.sync(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return reconcile.Result{}, nil
	case apierrors.IsConflict(err) || hub.Absent(err):
		// A watch is about to show why.
		return reconcile.Result{RequeueAfter: backoff.First}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	a.watcher.Keep(name, p.watching)
	if p.next.IsZero() {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: max(time.Until(p.next), time.Millisecond)}, nil
}

func (a *applier) forget(name string) {
	a.memories.Delete(name)
	a.interested.Delete(name)
	a.watcher.Keep(name, nil)
}

func (a *applier) newPass(work *hubWork) *pass {
	stored, _ := a.memories.Load(work.Name)
	m, _ := stored.(*memory)
	if m == nil || m.uid != work.UID {
		m = &memory{uid: work.UID}
		a.memories.Store(work.Name, m)
	}
	if m.written != nil {
		// Our writes make no new edition, so one that differs is news, even from a restored hub whose versions went back.
		order, err := resourceversion.CompareResourceVersion(m.written.ResourceVersion, work.ResourceVersion)
		if err == nil && order > 0 && sameEdition(m.written, work) {
			work = m.written
		} else if m.sent == nil {
			m.written = nil
		}
	}
	a.interested.Delete(work.Name)
	return &pass{
		applier: a, memory: m, work: work, log: a.log.WithValues("work", work.Name),
		started: time.Now(), edition: a.edits.Load(), watching: map[placed.Ref]bool{}, rivals: map[string]rival{},
	}
}

// sync applies, then prunes, then reports.
func (p *pass) sync(ctx context.Context) error {
	if count := len(p.work.Spec.Workload.Manifests); count > maxManifests {
		return p.report(ctx, refusedStatus(p.work.Work, fmt.Sprintf(
			"Nothing was applied or removed: a Work may have %d manifests, and this one has %d. Split it", maxManifests, count)))
	}
	if err := p.addFinalizer(ctx); err != nil {
		return err
	}
	items := p.newItems()
	if err := p.ensureRecord(ctx); err != nil {
		for _, it := range items {
			it.refuse(placement.ManifestApplyFailed, err.Error())
		}
		return errors.Join(err, p.report(ctx, newStatus(p.work.Work, items, nil)))
	}
	p.placeAll(ctx, items)
	if ctx.Err() != nil { // every result may be just that
		return ctx.Err()
	}
	blockers, pruneErr := p.prune(ctx, p.work.list(), items)
	return errors.Join(pruneErr, p.saveRecord(ctx), p.report(ctx, newStatus(p.work.Work, items, blockers)))
}

func (p *pass) addFinalizer(ctx context.Context) error {
	if controllerutil.ContainsFinalizer(p.work, placement.Finalizer) && !metav1.HasAnnotation(p.work.ObjectMeta, placement.ReleasedAnnotation) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	before := &placement.Work{ObjectMeta: p.work.ObjectMeta}
	after := before.DeepCopy()
	controllerutil.AddFinalizer(after, placement.Finalizer)
	delete(after.Annotations, placement.ReleasedAnnotation)
	if err := p.hub.Patch(ctx, after, write.Since(before)); err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}
	p.work = newHubWork(after, p.work)
	p.written, p.sent = p.work, nil
	return nil
}

// watch follows an object until a pass no longer asks for it.
func (p *pass) watch(ctx context.Context, ref placed.Ref) (placed.Sighting, error) {
	p.mu.Lock()
	p.watching[ref] = true
	p.mu.Unlock()
	return p.watcher.Watch(ctx, p.work.Name, ref)
}

// lookAgain has another pass run no later than at the given time, unless that is zero.
func (p *pass) lookAgain(at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !at.IsZero() && (p.next.IsZero() || at.Before(p.next)) {
		p.next = at
	}
}

// awaitEdit has another pass run when any Work changes.
func (p *pass) awaitEdit() {
	p.interested.Store(p.work.Name, nil)
	if p.edits.Load() != p.edition {
		p.lookAgain(p.started)
	}
}

// mayPlaceIn reports whether --namespaces allows the namespace, which is empty for a cluster-scoped object.
func (a *applier) mayPlaceIn(namespace string) bool {
	return len(a.Namespaces) == 0 || slices.Contains(a.Namespaces, namespace)
}
