package work

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/manifest"
)

// tenure is the hold that another AppliedWork has on an object.
type tenure int

const (
	// holding: its Work lists the object.
	holding tenure = iota
	// yielding: its Work has dropped the object, or is being deleted.
	yielding
	// abandoned: its Work has left the hub.
	abandoned
)

// claim makes the live object ours where the strategy allows, and returns why the attempt cannot go on, if it cannot.
//
// An object moves between Works by the new one taking it, in one write, so it
// is never without an owner that has it on record.
func (a *attempt) claim(ctx context.Context) *outcome {
	owners := manifest.OwnersOf(a.live, a.pass.record.UID)
	comparing := a.strategy.Type == placement.ReportDiff
	never := a.strategy.WhenToTakeOver == placement.TakeOverNever
	if comparing && (owners.Ours || never) {
		return nil
	}
	reason := placement.FailedToTakeOver
	if owners.Ours {
		reason = placement.ManifestApplyFailed
	} else if never {
		reason = placement.NotTakenOver
	}

	inherited := owners.Ours
	for _, other := range owners.Works {
		switch hold, err := a.pass.tenureOf(ctx, other, a.item.Key); {
		case err != nil:
			return new(a.failed(reason, err))
		case hold == holding:
			return &outcome{reason: reason, message: fmt.Sprintf("The object belongs to Work %s. Remove it from one of the two", other.Name), contested: true}
		case hold == yielding:
			inherited = inherited || wasApplied(a.live)
		}
	}
	// Owning it would make the traces of an earlier Work pass for ours, and the object would go with this one.
	if comparing && !inherited && wasApplied(a.live) {
		return nil
	}
	if never && !inherited {
		return &outcome{reason: reason, message: "The object exists already, and whenToTakeOver is Never"}
	}
	if len(owners.Others) > 0 && !a.strategy.AllowCoOwnership {
		return &outcome{reason: reason, message: fmt.Sprintf("The object is owned by %s %s, and allowCoOwnership is not set", owners.Others[0].Kind, owners.Others[0].Name)}
	}
	if owners.Ours && len(owners.Works) == 0 {
		return nil
	}
	if a.strategy.WhenToTakeOver == placement.TakeOverIfNoDiff && !inherited {
		if refusal := a.refuseIfDifferent(ctx); refusal != nil {
			return refusal
		}
	}

	taken, err := setOwners(ctx, a.client, a.live, append(owners.Others, manifest.OwnerReference(a.pass.record)))
	if err != nil {
		return new(a.failed(reason, err))
	}
	a.noteWrite(taken, "taken over")
	return nil
}

func (a *attempt) refuseIfDifferent(ctx context.Context) *outcome {
	if a.strategy.Type == placement.ReportDiff {
		if result := a.reportDiff(ctx); result.reason != placement.NoDiffFound {
			return &result
		}
		return nil
	}
	diffs, degraded, err := a.compare(ctx)
	if err != nil {
		return new(a.failed(placement.FailedToTakeOver, err))
	}
	if len(diffs) == 0 {
		return nil
	}
	refusal := &outcome{reason: placement.FailedToTakeOver, message: "The object exists already and differs, and whenToTakeOver is IfNoDiff", diffs: diffs}
	if degraded {
		refusal.message += degradedNote
	}
	return refusal
}

// rival is another AppliedWork and its Work. Both grow with their objects, so a pass reads each once at most.
type rival struct {
	record func() (*placement.AppliedWork, error)
	work   func() (*hubWork, error)
}

func (p *pass) rivalNamed(ctx context.Context, name string) rival {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.rivals[name]; !known {
		p.rivals[name] = rival{
			record: sync.OnceValues(func() (*placement.AppliedWork, error) {
				var record placement.AppliedWork
				return &record, client.IgnoreNotFound(p.member.Get(ctx, client.ObjectKey{Name: name}, &record))
			}),
			work: sync.OnceValues(func() (*hubWork, error) { return p.readWork(ctx, name) }),
		}
	}
	return p.rivals[name]
}

// tenureOf trusts the watch only when it says that the object is held. Anything else is confirmed with the hub.
func (p *pass) tenureOf(ctx context.Context, owner metav1.OwnerReference, key manifest.Key) (tenure, error) {
	other := p.rivalNamed(ctx, owner.Name)
	record, err := other.record()
	if err != nil {
		return holding, fmt.Errorf("reading AppliedWork %s: %w", owner.Name, err)
	}
	if record.UID != owner.UID {
		return abandoned, nil
	}
	cached := p.works.Get(p.namespace, owner.Name)
	if record.Spec.WorkNamespace != p.namespace || cached != nil && cached.wants(key) {
		return holding, nil
	}
	switch work, err := other.work(); {
	case err != nil:
		return holding, err
	case work == nil:
		return abandoned, nil
	case work.wants(key):
		return holding, nil
	default:
		return yielding, nil
	}
}

func (w *hubWork) wants(key manifest.Key) bool {
	return w.DeletionTimestamp == nil && w.list().Has(key)
}

// readWork asks the hub itself. It returns nil only if the hub says that there is no such Work.
func (a *applier) readWork(ctx context.Context, name string) (*hubWork, error) {
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	var work placement.Work
	if err := a.hub.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: name}, &work); hub.Absent(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading Work %s from the hub: %w", name, err)
	}
	return newHubWork(&work, a.works.Get(a.namespace, name)), nil
}

// wasApplied tells an object that a Work wrote from one that a Work only put its name on.
func wasApplied(live metav1.Object) bool {
	return live.GetAnnotations()[placement.SpecHashAnnotation] != "" ||
		slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == placement.FieldManager })
}

func setOwners(ctx context.Context, resource dynamic.ResourceInterface, live *unstructured.Unstructured, owners []metav1.OwnerReference) (*unstructured.Unstructured, error) {
	patch, err := manifest.OwnersPatch(live, owners)
	if err != nil {
		return nil, err
	}
	return resource.Patch(ctx, live.GetName(), patch.Type, patch.Body, metav1.PatchOptions{FieldManager: manifest.OwnersManager})
}
