package work

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/manifest"
)

// fleet is every Work of this member that is not being deleted, in order of name.
type fleet []*hubWork

var errOutdated = errors.New("the hub has moved on")

// confirmFleet asks the hub what is wanted right now. Nothing is removed on the word of a watch, which may have stalled.
func (p *pass) confirmFleet(ctx context.Context) (fleet, error) {
	listed, err := hub.ListWorks(ctx, p.hub, p.namespace)
	if err != nil {
		return nil, err
	}
	// This comes second, or the list could lack Works that went with a leave that we had not heard of.
	standing, _, err := p.membership.ask(ctx)
	if err != nil {
		return nil, err
	}
	var works fleet
	current := false
	for _, entry := range listed {
		current = current || sameEdition(&entry, p.work)
		work := p.works.Get(p.namespace, entry.Name)
		if work == nil || !sameEdition(&entry, work) {
			if work, err = p.readWork(ctx, entry.Name); err != nil {
				return nil, err
			}
			// Readings from two moments could both miss an object that is moving between Works.
			if work == nil || !sameEdition(&entry, work) {
				return nil, errOutdated
			}
		}
		if work.DeletionTimestamp == nil {
			works = append(works, work)
		}
	}
	// A hub deletes the Works of a member that is leaving, and those workloads are to stay.
	if !current || standing == left {
		return nil, errOutdated
	}
	slices.SortFunc(works, func(a, b *hubWork) int { return cmp.Compare(a.Name, b.Name) })
	return works, nil
}

// wantedByWatch reports whether the watch speaks for the object. It may have an edit that came
// during this pass, which may be long, or lack one, whose grace has then yet to start.
func (p *pass) wantedByWatch(key manifest.Key, defined schema.GroupKind) bool {
	latest := fleet(slices.DeleteFunc(p.works.List(p.namespace), func(work *hubWork) bool { return work.DeletionTimestamp != nil }))
	heir, _ := latest.heir(key, false)
	return heir != nil || latest.tenant(key, defined) != nil
}

// heir returns a Work that lists the object, if possible one that will take it.
func (f fleet) heir(key manifest.Key, coOwned bool) (work *hubWork, takes bool) {
	for _, candidate := range f {
		if !candidate.wants(key) {
			continue
		}
		strategy := candidate.Spec.ApplyStrategy
		mayOwn := strategy.Type != placement.ReportDiff || strategy.WhenToTakeOver != placement.TakeOverNever
		if mayOwn && (!coOwned || strategy.AllowCoOwnership) {
			return candidate, true
		}
		work = candidate
	}
	return work, false
}

// tenant returns a Work whose objects would go with a Namespace, or with a CRD that defines the given kind.
func (f fleet) tenant(key manifest.Key, defined schema.GroupKind) *hubWork {
	for _, work := range f {
		if key.GroupKind == manifest.NamespaceKind && work.list().HasAnyIn(key.Name) ||
			key.GroupKind == manifest.CRDKind && work.list().HasAnyOf(defined) {
			return work
		}
	}
	return nil
}

// indispensable reports whether the cluster or the applier rests on the object. The API server refuses to
// delete the first three namespaces, and deleting ours or one of our CRDs would take every Work's objects along.
func (a *applier) indispensable(key manifest.Key, defined schema.GroupKind) bool {
	switch key.GroupKind {
	case manifest.NamespaceKind:
		return slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, a.namespace}, key.Name)
	case manifest.CRDKind:
		return defined.Group == placement.GroupVersion.Group && (defined.Kind == placement.WorkKind || defined.Kind == placement.AppliedWorkKind)
	default:
		return false
	}
}

// fate is what becomes of an existing object that a Work no longer lists.
type fate int

const (
	// forgotten: it is not ours to remove.
	forgotten fate = iota
	// kept: it stays on record, and nobody needs to know.
	kept
	// terminating: it is being deleted already.
	terminating
	// awaitsHeir: another Work is going to take it.
	awaitsHeir
	// inUse: it holds wanted objects.
	inUse
	// bequeathed: it holds wanted objects, and goes to their Work, since ours is being deleted.
	bequeathed
	// released: we take our name off it, and it stays.
	released
	deleted
)

// circumstances are what decides a fate.
type circumstances struct {
	owners      manifest.Owners
	applied     bool // a Work has written to it
	terminating bool
	// stillListed says that one of our manifests reaches the object under another identity.
	stillListed bool
	// listed and taken say that another Work lists the object, and that it will take it.
	listed, taken bool
	hasTenant     bool
	indispensable bool
	// comparing and deleting describe our Work.
	comparing, deleting bool
}

func (c circumstances) fate() fate {
	switch {
	case !c.owners.Ours && c.hasTenant && len(c.owners.Works) > 0 && !c.deleting:
		return kept // it is being bequeathed to us
	case !c.owners.Ours || c.stillListed:
		return forgotten
	case c.comparing && !c.deleting:
		return kept
	case c.terminating:
		return terminating
	case !c.applied:
		return released
	case c.taken:
		return awaitsHeir
	case c.listed || c.indispensable || len(c.owners.Rest()) > 0:
		return released
	case c.hasTenant && c.deleting:
		return bequeathed
	case c.hasTenant:
		return inUse
	default:
		return deleted
	}
}
