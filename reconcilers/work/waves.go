package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/backoff"
	"github.com/podfitter/podfitter/internal/manifest"
	"github.com/podfitter/podfitter/internal/placed"
)

// establishTimeout is how long a pass waits for a CRD that it wrote. Later passes pick up one that is slower.
const establishTimeout = 10 * time.Second

// item is one manifest during one pass.
type item struct {
	manifest.Manifest
	outcome
	ordinal  int
	resource placed.Resource
	// admitted says that the kind is known and the object is in the record.
	admitted bool
	memo     *memo
	// defines is the kind of a CRD that this pass wrote.
	defines schema.GroupKind
}

func (it *item) identifier() placement.Identifier {
	return placement.Identifier{
		Ordinal: it.ordinal, Group: it.Group, Version: it.Version, Kind: it.Kind,
		Resource: it.resource.Resource, Namespace: it.Namespace, Name: it.Name,
	}
}

func (it *item) ref() placed.Ref {
	return placed.Ref{Resource: it.resource.GroupVersionResource, Namespace: it.Namespace, Name: it.Name}
}

func (it *item) refuse(reason, message string) {
	it.outcome, it.admitted = outcome{reason: reason, message: message}, false
}

func (p *pass) newItems() []*item {
	manifests := p.work.list().Manifests
	items := make([]*item, len(manifests))
	for i, m := range manifests {
		items[i] = &item{Manifest: m, ordinal: i, memo: p.placements[m.Key]}
		if errors.Is(m.Err, manifest.ErrGenerateName) {
			items[i].refuse(placement.FoundGenerateName, m.Err.Error())
		} else if m.Err != nil {
			items[i].refuse(placement.DecodingErred, m.Err.Error())
		}
	}
	return items
}

// placeAll gives every item its outcome. Nothing that goes wrong with one holds back another.
func (p *pass) placeAll(ctx context.Context, items []*item) {
	var waves [manifest.LastWave + 1][]*item
	for _, it := range items {
		wave := manifest.Wave(it.GroupKind)
		waves[wave] = append(waves[wave], it)
	}
	first := map[manifest.Key]*item{}
	settledBefore := p.settledBeforeStart()
	p.admit(ctx, items, first, p.started)
	for number, wave := range waves {
		if number == manifest.LastWave && p.wroteCRD.Load() {
			p.awaitKinds(ctx, items)
			p.admit(ctx, slices.DeleteFunc(slices.Clone(wave), func(it *item) bool { return !it.retry }), first, time.Now())
		}
		workqueue.ParallelizeUntil(ctx, concurrentObjects, len(wave), func(i int) {
			if it := wave[i]; it.admitted {
				p.place(ctx, it, settledBefore[it.Key])
			}
		})
	}

	p.placements = make(map[manifest.Key]*memo, len(items))
	for _, it := range items {
		if !it.admitted || it.memo == nil {
			continue
		}
		p.placements[p.work.list().Manifests[it.ordinal].Key] = it.memo
		if entry, recorded := p.entries[it.Key]; recorded {
			entry.Identifier = it.identifier()
			if it.owned {
				entry.UID = it.uid
			} else if it.uid != "" {
				entry.UID = ""
			}
			p.entries[it.Key] = entry
		}
	}
	if !slices.ContainsFunc(items, func(it *item) bool { return it.retry && !it.admitted }) {
		p.unready = backoff.Retry{}
	} else if p.unready.At.IsZero() || p.unready.Due(p.started) {
		p.unready.Fail(time.Now())
	}
	p.lookAgain(p.unready.At)
}

// admit finds the kinds of the items, and records their objects before any is touched.
func (p *pass) admit(ctx context.Context, items []*item, first map[manifest.Key]*item, now time.Time) {
	strategy := p.work.Spec.ApplyStrategy
	mayOwn := strategy.Type != placement.ReportDiff || strategy.WhenToTakeOver != placement.TakeOverNever
	var added []*item
	for _, it := range items {
		if it.Err != nil || !p.locate(ctx, it, now) {
			continue
		}
		if earlier := first[it.Key]; earlier != nil && earlier != it {
			it.refuse(placement.Duplicated, fmt.Sprintf("Manifest %d is for the same object", earlier.ordinal))
			continue
		}
		first[it.Key], it.admitted = it, true
		if _, recorded := p.entries[it.Key]; !recorded && mayOwn {
			p.entries[it.Key] = placement.AppliedResource{Identifier: it.identifier()}
			added = append(added, it)
		}
	}
	if len(added) == 0 {
		return
	}
	if err := p.saveRecord(ctx); err != nil {
		for _, it := range added {
			delete(p.entries, it.Key)
			it.refuse(placement.ManifestApplyFailed, "An object is recorded before it is placed, and that failed: "+err.Error())
			it.retry = true
		}
	}
}

// locate finds an item's resource, or refuses the item.
func (p *pass) locate(ctx context.Context, it *item, now time.Time) bool {
	kind := it.WithVersion(it.Version)
	resource, err := p.kinds.Find(ctx, kind, time.Time{})
	if err != nil || it.memo != nil && it.memo.retry.Due(now) {
		resource, err = p.kinds.Find(ctx, kind, now)
	}
	if err != nil {
		reason := placement.FailedToFindObjInMemberCluster
		if errors.Is(err, placed.ErrNotServed) {
			reason = placement.DecodingErred
		}
		it.refuse(reason, err.Error())
		it.retry = true
		return false
	}
	it.resource, it.outcome = resource, outcome{}
	if !resource.Namespaced {
		it.Namespace = ""
	}
	switch {
	case resource.Namespaced && it.Namespace == "":
		it.refuse(placement.ManifestApplyFailed, "metadata.namespace is missing")
	case !p.mayPlaceIn(it.Namespace):
		it.refuse(placement.ManifestApplyFailed, "The object is outside the namespaces that podfitter's --namespaces allows")
	default:
		return true
	}
	return false
}

// awaitKinds returns once the instances of the CRDs just written can be applied. The API server lists a kind when it is established.
func (p *pass) awaitKinds(ctx context.Context, items []*item) {
	defined := map[schema.GroupKind]bool{}
	for _, it := range items {
		defined[it.defines] = true
	}
	awaited := map[schema.GroupVersionKind]bool{}
	for _, it := range items {
		if it.retry && !it.admitted && defined[it.GroupKind] {
			awaited[it.WithVersion(it.Version)] = true
		}
	}
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, establishTimeout, true, func(context.Context) (bool, error) {
		now := time.Now()
		for kind := range awaited {
			if _, err := p.kinds.Find(ctx, kind, now); err != nil {
				return false, nil //nolint:nilerr // Not yet.
			}
			delete(awaited, kind)
		}
		return true, nil
	}) // a kind that is still unknown is reported as such
}

// settledBeforeStart returns the objects that an earlier process had given their present manifest.
func (p *pass) settledBeforeStart() map[manifest.Key]bool {
	settled := map[manifest.Key]bool{}
	if p.placements != nil || !slices.ContainsFunc(p.work.Status.Conditions, isAppliedAt(p.work.Generation)) {
		return settled
	}
	for _, reported := range p.work.Status.ManifestConditions {
		for _, condition := range reported.Conditions {
			if condition.Reason == placement.Applied {
				settled[manifest.KeyOf(reported.Identifier)] = true
			}
		}
	}
	return settled
}
