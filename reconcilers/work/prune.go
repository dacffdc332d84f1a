package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/manifest"
	"github.com/podfitter/podfitter/internal/placed"
)

// removal follows one stale entry of the record until it can be dropped.
type removal struct {
	entry   placement.AppliedResource
	backoff backoff // its first time is the end of the grace
	done    bool
	// blocker says what holds the removal up, if that is worth reporting.
	blocker string
	// postponed is the end of the grace of an object that would go with this one.
	postponed time.Time

	// These are set once the object has been looked at.
	ref     *placed.Ref
	seen    placed.Sighting
	version string
	edition uint64
}

// pruning is what the removals of one pass share.
type pruning struct {
	*pass
	fleet fleet
	// wanted has the UIDs that our manifests led to. An API may serve one object under two groups.
	wanted map[types.UID]bool
	// unread has the manifests whose object could not be read, without their group, and without a namespace that is faulty.
	unread map[manifest.Key]bool
	// bequests keeps two writes to an heir's record from conflicting.
	bequests sync.Mutex
}

// prune removes what is on record but not in the list, and returns what holds that up.
func (p *pass) prune(ctx context.Context, list *manifest.List, items []*item) (blockers []string, err error) {
	stale := list.Stale(p.sortedEntries())
	earlier := p.removals
	p.removals = make(map[manifest.Key]*removal, len(stale))
	var due []*removal
	for _, entry := range stale {
		key := manifest.KeyOf(entry.Identifier)
		r := earlier[key]
		if r == nil {
			r = &removal{entry: entry, backoff: backoff{at: time.Now().Add(p.PruneGrace)}}
		}
		p.removals[key] = r
		if p.isDue(ctx, r) {
			due = append(due, r)
		}
	}
	if len(due) > 0 {
		if err = p.removeAll(ctx, due, items); errors.Is(err, errOutdated) {
			p.lookAgain(time.Now().Add(time.Second))
			return nil, nil
		}
	}

	for _, entry := range stale {
		key := manifest.KeyOf(entry.Identifier)
		r := p.removals[key]
		if r.done {
			delete(p.entries, key)
			delete(p.removals, key)
			continue
		}
		p.awaitEdit()
		p.lookAgain(r.backoff.at)
		if r.blocker != "" {
			blockers = append(blockers, key.String()+": "+r.blocker)
		}
	}
	return blockers, err
}

func (p *pass) isDue(ctx context.Context, r *removal) bool {
	if r.backoff.due(time.Now()) {
		return true
	}
	if r.ref == nil {
		return false
	}
	seen, _ := p.watch(ctx, *r.ref) // on failure, the backoff runs
	return seen.ChangedSince(r.seen, r.version) || r.edition != p.edition
}

func (p *pass) removeAll(ctx context.Context, due []*removal, items []*item) error {
	works, err := p.confirmFleet(ctx)
	if err != nil {
		return err
	}
	shared := &pruning{pass: p, fleet: works, wanted: map[types.UID]bool{}, unread: map[manifest.Key]bool{}}
	for _, it := range items {
		switch {
		case it.uid != "":
			shared.wanted[it.uid] = true
		case it.Err != nil || it.resource.Namespaced && it.Namespace == "":
			shared.unread[kindAndName(it.Key)] = true
		case it.retry:
			shared.unread[withoutGroup(it.Key)] = true
		}
	}
	var waves [manifest.LastWave + 1][]*removal
	for _, r := range due {
		wave := manifest.Wave(manifest.KeyOf(r.entry.Identifier).GroupKind)
		waves[wave] = append(waves[wave], r)
	}
	for _, wave := range slices.Backward(waves[:]) {
		workqueue.ParallelizeUntil(ctx, concurrentObjects, len(wave), func(i int) {
			r := wave[i]
			r.edition, r.postponed = p.edition, time.Time{}
			switch err := shared.removeOne(ctx, r); {
			case err == nil:
				r.backoff = backoff{at: r.postponed}
			case apierrors.IsConflict(err):
				r.backoff = r.backoff.longer()
			default:
				r.blocker, r.backoff = err.Error(), r.backoff.longer()
			}
		})
	}
	return nil
}

func withoutGroup(key manifest.Key) manifest.Key {
	key.Group = ""
	return key
}

func kindAndName(key manifest.Key) manifest.Key {
	key.Namespace = ""
	return withoutGroup(key)
}

func (p *pruning) removeOne(ctx context.Context, r *removal) error {
	key := manifest.KeyOf(r.entry.Identifier)
	resource, err := p.kinds.FindInAnyVersion(ctx, key.WithVersion(r.entry.Version), p.started)
	if errors.Is(err, placed.ErrNotServed) {
		r.done = true // its objects went with the kind
		return nil
	} else if err != nil {
		return err
	}
	if !resource.Namespaced {
		key.Namespace = ""
	} else if key.Namespace == "" {
		r.done = true // no such object can have been made
		return nil
	}

	r.ref = &placed.Ref{Resource: resource.GroupVersionResource, NamespacedName: client.ObjectKey{Namespace: key.Namespace, Name: key.Name}}
	var watchErr error
	r.seen, watchErr = p.watch(ctx, *r.ref)
	if p.unread[withoutGroup(key)] || p.unread[kindAndName(key)] {
		return errors.New("it may be the object of a manifest that is faulty or in another API group, and has not been applied yet")
	}
	objects := p.objects.Resource(resource.GroupVersionResource).Namespace(key.Namespace)
	// A deleted object is read once more: it stays on record for as long as a finalizer holds it.
	for range 2 {
		live, err := objects.Get(ctx, key.Name, metav1.GetOptions{})
		if r.done = apierrors.IsNotFound(err); err != nil {
			return client.IgnoreNotFound(err)
		}
		r.version, r.blocker = live.GetResourceVersion(), ""
		met, err := p.meetFate(ctx, r, key, objects, live)
		if apierrors.IsConflict(err) {
			return err
		} else if err != nil {
			return errors.New((&manifest.Desired{Object: live}).Explain(err))
		}
		if met != deleted {
			break
		}
	}
	if r.done {
		return nil
	}
	return watchErr
}

func (p *pruning) meetFate(ctx context.Context, r *removal, key manifest.Key, objects dynamic.ResourceInterface, live *unstructured.Unstructured) (fate, error) {
	owners := manifest.OwnersOf(live, p.record.UID)
	heir, takes := p.fleet.heir(key, len(owners.Others) > 0)
	defined := manifest.DefinedKind(live.Object)
	tenant := p.fleet.tenant(key, defined)
	fate := circumstances{
		owners: owners, applied: wasApplied(live), terminating: live.GetDeletionTimestamp() != nil,
		stillListed: p.wanted[live.GetUID()] || p.work.wants(key), listed: heir != nil, taken: takes, hasTenant: tenant != nil,
		indispensable: p.indispensable(key, defined),
		comparing:     p.work.Spec.ApplyStrategy.Type == placement.ReportDiff, deleting: p.work.DeletionTimestamp != nil,
	}.fate()

	var err error
	var action string
	switch fate {
	case forgotten:
		r.done = true
	case kept:
	case terminating:
		r.blocker = "it is terminating"
		if finalizers := live.GetFinalizers(); len(finalizers) > 0 {
			r.blocker += ", and waits for the finalizers " + strings.Join(finalizers, ", ")
		}
	case awaitsHeir:
		r.blocker = fmt.Sprintf("Work %s lists it, and has not taken it over yet", heir.Name)
	case inUse:
		r.blocker = fmt.Sprintf("it holds objects that Work %s lists", tenant.Name)
	case bequeathed:
		action, err = "handed over", p.bequeath(ctx, r.entry, objects, live, tenant)
		r.done = err == nil
	case released:
		_, err = setOwners(ctx, objects, live, owners.Rest())
		action, r.done = "released", err == nil
	case deleted:
		if p.wantedByWatch(key, defined) {
			return kept, nil // that edit brings another pass
		}
		if end := p.vacancies.graceEnd(key, defined); time.Now().Before(end) {
			r.postponed = end
			return kept, nil
		}
		// The version stands for the owners that were just checked. Some kinds would orphan their dependents by default.
		action, err = "deleted", client.IgnoreNotFound(objects.Delete(ctx, key.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())},
			PropagationPolicy: new(metav1.DeletePropagationBackground),
		}))
	}
	if action != "" && err == nil {
		p.noteChange(key, action)
	}
	return fate, err
}

// bequeath gives a Namespace or CRD to a Work with objects in it, which prunes it once nothing there is wanted.
func (p *pruning) bequeath(ctx context.Context, entry placement.AppliedResource, objects dynamic.ResourceInterface, live *unstructured.Unstructured, tenant *hubWork) error {
	p.bequests.Lock()
	defer p.bequests.Unlock()
	record := &placement.AppliedWork{}
	if err := p.member.Get(ctx, client.ObjectKey{Name: tenant.Name}, record); err != nil {
		return fmt.Errorf("it holds objects that Work %s lists, and cannot be handed over: %w", tenant.Name, err)
	}
	if record.DeletionTimestamp != nil || record.Spec.WorkNamespace != p.namespace {
		return fmt.Errorf("it holds objects that Work %s lists, whose AppliedWork cannot take it", tenant.Name)
	}
	entry.UID = live.GetUID()
	entries := slices.DeleteFunc(record.Status.AppliedResources, func(other placement.AppliedResource) bool {
		return manifest.KeyOf(other.Identifier) == manifest.KeyOf(entry.Identifier)
	})
	if _, err := p.writeEntries(ctx, record, append(entries, entry)); err != nil {
		return err
	}
	_, err := setOwners(ctx, objects, live, []metav1.OwnerReference{manifest.OwnerReference(record)})
	return err
}
