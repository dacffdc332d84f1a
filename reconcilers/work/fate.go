package work

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/manifest"
)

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
		// An operator has to outlive the resources that carry its finalizers.
		if p.leaving != "" {
			r.awaited, r.blocker = p.leaving, "it waits until "+p.leaving+" is gone"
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
