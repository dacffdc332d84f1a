package work

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/manifest"
	"github.com/podfitter/podfitter/internal/placed"
)

// The record is the AppliedWork. It lives on the member, beside the objects, and names each before
// it is created. So neither a crash nor a quick second edit nor the loss of the hub loses track of one.

var errForeignRecord = errors.New("belongs to a Work of another member")

// loadRecord leaves the record nil if there is none.
func (p *pass) loadRecord(ctx context.Context) error {
	ref := placed.Ref{Resource: placement.GroupVersion.WithResource("appliedworks"), Name: p.work.Name}
	seen, err := p.watch(ctx, ref)
	if err != nil {
		return fmt.Errorf("watching AppliedWorks: %w", err)
	}
	if p.record == nil || seen.ChangedSince(p.recordSeen, p.record.ResourceVersion) {
		p.record = nil
		var record placement.AppliedWork
		if err := p.member.Get(ctx, ref.NamespacedName, &record); apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the AppliedWork: %w", err)
		}
		if record.Spec.WorkNamespace != p.namespace {
			return fmt.Errorf("AppliedWork %s %w, in %s: delete it with --cascade=orphan to keep its objects", record.Name, errForeignRecord, record.Spec.WorkNamespace)
		}
		p.record = &record
	}
	p.recordSeen = seen

	p.entries = make(map[manifest.Key]placement.AppliedResource, len(p.record.Status.AppliedResources))
	if p.removals == nil { // the first pass
		// KubeFleet's agent notes on the hub what it is about to place, and in the record only what succeeded.
		for _, reported := range p.work.Status.ManifestConditions {
			if id := reported.Identifier; id.Resource != "" && id.Name != "" && p.mayPlaceIn(id.Namespace) && !p.work.wants(manifest.KeyOf(id)) {
				p.entries[manifest.KeyOf(id)] = placement.AppliedResource{Identifier: id}
			}
		}
	}
	for _, entry := range p.record.Status.AppliedResources {
		p.entries[manifest.KeyOf(entry.Identifier)] = entry
	}
	return nil
}

func (p *pass) ensureRecord(ctx context.Context) error {
	if err := p.loadRecord(ctx); err != nil {
		return err
	}
	switch {
	case p.record == nil:
		record := &placement.AppliedWork{
			Name: p.work.Name,
			Spec: placement.AppliedWorkSpec{WorkName: p.work.Name, WorkNamespace: p.namespace},
		}
		if err := p.member.Create(ctx, record); err != nil {
			return fmt.Errorf("creating the AppliedWork: %w", err)
		}
		p.record, p.entries = record, map[manifest.Key]placement.AppliedResource{}
	case p.record.DeletionTimestamp != nil:
		return errors.New("the AppliedWork is being deleted; the objects are placed again once it is gone")
	case metav1.HasAnnotation(p.record.ObjectMeta, placement.OrphanedAnnotation):
		record := p.record.DeepCopy()
		delete(record.Annotations, placement.OrphanedAnnotation)
		if err := p.member.Patch(ctx, record, client.MergeFrom(p.record)); err != nil {
			return fmt.Errorf("adopting the orphaned AppliedWork: %w", err)
		}
		p.record = nil
		return p.ensureRecord(ctx)
	}
	return nil
}

// saveRecord writes the entries, if they have changed.
func (p *pass) saveRecord(ctx context.Context) error {
	entries := p.sortedEntries()
	if slices.Equal(entries, p.record.Status.AppliedResources) {
		return nil
	}
	saved, err := p.writeEntries(ctx, p.record, entries)
	if err != nil {
		return err
	}
	p.record = saved
	return nil
}

func (p *pass) sortedEntries() []placement.AppliedResource {
	return slices.SortedFunc(maps.Values(p.entries), func(a, b placement.AppliedResource) int {
		if a.Ordinal != b.Ordinal {
			return cmp.Compare(a.Ordinal, b.Ordinal)
		}
		return cmp.Compare(manifest.KeyOf(a.Identifier).String(), manifest.KeyOf(b.Identifier).String())
	})
}

func (a *applier) writeEntries(ctx context.Context, record *placement.AppliedWork, entries []placement.AppliedResource) (*placement.AppliedWork, error) {
	patch, err := statusPatch(record, struct {
		Entries []placement.AppliedResource `json:"appliedResources"`
	}{entries})
	if err != nil {
		return nil, err
	}
	saved := &placement.AppliedWork{Name: record.Name}
	if err := a.member.Status().Patch(ctx, saved, patch); err != nil {
		return nil, fmt.Errorf("writing the status of AppliedWork %s: %w", record.Name, err)
	}
	saved.ManagedFields = nil
	return saved, nil
}

// statusPatch merges status into that very version of the object. A nil list in it clears the field.
func statusPatch[Status any](object metav1.Object, status Status) (client.Patch, error) {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Status Status `json:"status"`
	}
	patch.Metadata.ResourceVersion, patch.Status = object.GetResourceVersion(), status
	body, err := json.Marshal(patch)
	return client.RawPatch(types.MergePatchType, body), err
}
