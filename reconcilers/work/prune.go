package work

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/backoff"
	"github.com/podfitter/podfitter/internal/manifest"
	"github.com/podfitter/podfitter/internal/placed"
)

// removal follows one stale entry of the record until it can be dropped.
type removal struct {
	entry placement.AppliedResource
	retry backoff.Retry // its first time is the end of the grace
	done  bool
	// blocker says what holds the removal up, if that is worth reporting.
	blocker string
	// postponed is the end of the grace of an object that would go with this one.
	postponed time.Time
	// leaving means that the object is on its way out, and awaited names such an object of a later wave.
	leaving bool
	awaited string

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
	// leaving names an object that those of the present wave must outlast.
	leaving string
	// bequests keeps two writes to an heir's record from conflicting.
	bequests sync.Mutex
}

// prune removes what is on record but not in the list, and returns what holds that up.
func (p *pass) prune(ctx context.Context, list *manifest.List, items []*item) (blockers []string, err error) {
	stale := list.Stale(p.sortedEntries())
	earlier := p.removals
	p.removals = make(map[manifest.Key]*removal, len(stale))
	due := map[*removal]bool{}
	for _, entry := range stale {
		key := manifest.KeyOf(entry.Identifier)
		r := earlier[key]
		if r == nil {
			r = &removal{entry: entry, retry: backoff.Retry{At: time.Now().Add(p.PruneGrace)}}
		}
		p.removals[key] = r
		if p.isDue(ctx, r) {
			due[r] = true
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
		p.lookAgain(r.retry.At)
		if r.blocker != "" {
			blockers = append(blockers, key.String()+": "+r.blocker)
		}
	}
	return blockers, err
}

func (p *pass) isDue(ctx context.Context, r *removal) bool {
	if r.retry.Due(time.Now()) {
		return true
	}
	if r.ref == nil {
		return false
	}
	seen, _ := p.watch(ctx, *r.ref) // on failure, the backoff runs
	return seen.ChangedSince(r.seen, r.version) || r.edition != p.edition
}

func (p *pass) removeAll(ctx context.Context, due map[*removal]bool, items []*item) error {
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
	for _, all := range slices.Backward(p.removalWaves()) {
		// Those that waited for a later wave have their turn once it is gone.
		wave := slices.DeleteFunc(slices.Clone(all), func(r *removal) bool { return !due[r] && (r.awaited == "" || r.awaited == shared.leaving) })
		workqueue.ParallelizeUntil(ctx, concurrentObjects, len(wave), func(i int) {
			r := wave[i]
			r.edition, r.postponed, r.awaited = p.edition, time.Time{}, ""
			switch err := shared.removeOne(ctx, r); {
			case err == nil:
				r.retry = backoff.Retry{At: r.postponed}
			case apierrors.IsConflict(err):
				r.retry.Fail(time.Now())
			default:
				r.blocker = err.Error()
				r.retry.Fail(time.Now())
			}
		})
		if i := slices.IndexFunc(all, func(r *removal) bool { return r.leaving && !r.done }); i >= 0 && shared.leaving == "" {
			shared.leaving = manifest.KeyOf(all[i].entry.Identifier).String()
		}
	}
	return nil
}

// removalWaves keeps the record's order, so that a status names the same object each time.
func (p *pass) removalWaves() [][]*removal {
	waves := make([][]*removal, manifest.LastWave+1)
	for _, entry := range p.sortedEntries() {
		key := manifest.KeyOf(entry.Identifier)
		if r, wave := p.removals[key], manifest.Wave(key.GroupKind); r != nil {
			waves[wave] = append(waves[wave], r)
		}
	}
	return waves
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

	r.ref = &placed.Ref{Resource: resource.GroupVersionResource, Namespace: key.Namespace, Name: key.Name}
	var watchErr error
	r.seen, watchErr = p.watch(ctx, *r.ref)
	if p.unread[withoutGroup(key)] || p.unread[kindAndName(key)] {
		return errors.New("it may be the object of a manifest that is faulty or in another API group, and has not been applied yet")
	}
	objects := p.objects.Resource(resource.GroupVersionResource).Namespace(key.Namespace)
	// A deleted object is read once more: it stays on record for as long as a finalizer holds it.
	for range 2 {
		r.leaving = true // unless it is found to stay
		live, err := objects.Get(ctx, key.Name, metav1.GetOptions{})
		if r.done = apierrors.IsNotFound(err); err != nil {
			return client.IgnoreNotFound(err)
		}
		r.version, r.blocker = live.GetResourceVersion(), ""
		met, err := p.meetFate(ctx, r, key, objects, live)
		r.leaving = met == deleted || met == terminating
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
