package work

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/manifest"
)

// collectorPatience is how long the garbage collector may take before it is reported as the blocker.
const collectorPatience = 5 * time.Second

// remove handles a Work that is being deleted. It prunes everything, since the garbage
// collector knows none of the guards, then deletes the record, and lets the Work go last.
func (p *pass) remove(ctx context.Context) error {
	err := p.loadRecord(ctx)
	if err != nil && !errors.Is(err, errForeignRecord) {
		return errors.Join(err, p.report(ctx, deletingStatus(p.work.Work, []string{err.Error()})))
	}
	if p.record == nil {
		return hub.Release(ctx, p.hub, p.work.Work)
	}
	p.placements = nil
	blockers, err := p.emptyRecord(ctx)
	if err != nil {
		blockers = append(blockers, err.Error())
	}
	return errors.Join(err, p.report(ctx, deletingStatus(p.work.Work, blockers)))
}

func (p *pass) emptyRecord(ctx context.Context) (blockers []string, err error) {
	if since := p.record.DeletionTimestamp; since != nil {
		if patience := since.Add(collectorPatience); time.Now().Before(patience) {
			p.lookAgain(patience)
			return nil, nil
		}
		return []string{fmt.Sprintf("AppliedWork %s: it waits for the finalizers %v, or for objects that it owns", p.record.Name, p.record.Finalizers)}, nil
	}
	if blockers, err = p.prune(ctx, manifest.NewList(nil), nil); err != nil || len(p.entries) > 0 {
		return blockers, errors.Join(err, p.saveRecord(ctx))
	}
	// The version guards against a bequest that has just arrived.
	err = p.member.Delete(ctx, p.record.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationForeground),
		client.Preconditions{UID: &p.record.UID, ResourceVersion: &p.record.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("deleting the AppliedWork: %w", err)
	}
	return nil, nil
}

// flagOrphan marks the record of a Work that vanished without being cleaned up. Its objects
// stay, and are no longer applied: the hub may have been lost or restored, and nobody asked for their removal.
func (a *applier) flagOrphan(ctx context.Context, name string) error {
	var record placement.AppliedWork
	if err := a.member.Get(ctx, client.ObjectKey{Name: name}, &record); err != nil {
		return client.IgnoreNotFound(err)
	}
	if record.Spec.WorkNamespace != a.namespace || record.DeletionTimestamp != nil {
		return nil
	}
	if work, err := a.readWork(ctx, name); err != nil || work != nil {
		return err
	}
	if !metav1.HasAnnotation(record.ObjectMeta, placement.OrphanedAnnotation) {
		patch := client.MergeFrom(record.DeepCopy())
		metav1.SetMetaDataAnnotation(&record.ObjectMeta, placement.OrphanedAnnotation, "true")
		if err := a.member.Patch(ctx, &record, patch); err != nil {
			return client.IgnoreNotFound(err)
		}
		orphans.WithLabelValues(a.MemberName).Inc()
		a.log.Info("A Work has vanished from the hub. Its objects stay until its AppliedWork is deleted", "work", name)
	}
	return nil
}
