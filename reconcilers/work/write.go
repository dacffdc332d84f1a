package work

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/manifest"
)

// create is used under either way of applying: a server-side apply would overwrite an object that has just appeared.
func (a *attempt) create(ctx context.Context) error {
	stamped, err := a.desired.Stamped(a.strategy.Type)
	if err != nil {
		return err
	}
	stamped.SetOwnerReferences([]metav1.OwnerReference{manifest.OwnerReference(a.pass.record)})
	created, err := a.client.Create(a.collectWarnings(ctx), stamped, metav1.CreateOptions{FieldManager: placement.FieldManager})
	if err != nil {
		return err
	}
	a.noteWrite(created, "created")
	return nil
}

func (a *attempt) update(ctx context.Context) error {
	stamped, err := a.desired.Stamped(a.strategy.Type)
	if err != nil {
		return err
	}
	if a.settledBefore && manifest.Untouched(stamped, a.live) {
		return nil
	}
	locked := a.strategy.WhenToApply == placement.ApplyIfNotDrifted
	if a.strategy.Type == placement.ServerSideApply {
		return a.applyServerSide(ctx, stamped, a.strategy.ServerSideApplyConfig.Force || manifest.SoleManager(a.live), locked)
	}

	patch, err := manifest.ThreeWay(stamped, a.live, locked)
	if errors.Is(err, manifest.ErrNoPatch) {
		// Forced, because a client-side apply overwrites other managers too.
		return a.applyServerSide(ctx, stamped, true, locked)
	} else if err != nil || patch == nil {
		return err
	}
	patched, err := a.client.Patch(a.collectWarnings(ctx), a.item.Name, patch.Type, patch.Body, metav1.PatchOptions{FieldManager: placement.FieldManager})
	if err != nil {
		return err
	}
	a.noteWrite(patched, "updated")
	return nil
}

func (a *attempt) applyServerSide(ctx context.Context, stamped *unstructured.Unstructured, force, locked bool) error {
	// An apply removes only fields that an apply set, so those of our creates and patches are converted first.
	conversion, err := csaupgrade.UpgradeManagedFieldsPatch(a.live, sets.New(placement.FieldManager), placement.FieldManager)
	if err != nil {
		return fmt.Errorf("converting managed fields: %w", err)
	}
	if conversion != nil {
		converted, err := a.client.Patch(ctx, a.item.Name, types.JSONPatchType, conversion, metav1.PatchOptions{FieldManager: placement.FieldManager})
		if err != nil {
			return err
		}
		a.live = converted
	}

	stamped.SetOwnerReferences([]metav1.OwnerReference{manifest.OwnerReference(a.pass.record)})
	stamped.SetUID(a.live.GetUID())
	if locked {
		stamped.SetResourceVersion(a.live.GetResourceVersion())
	}
	applied, err := a.client.Apply(a.collectWarnings(ctx), a.item.Name, stamped, metav1.ApplyOptions{FieldManager: placement.FieldManager, Force: force})
	if err != nil {
		return err
	}
	a.noteWrite(applied, "updated")
	return nil
}

func (a *attempt) noteWrite(written *unstructured.Unstructured, action string) {
	before := a.live
	a.live = written
	if before != nil && before.GetResourceVersion() == written.GetResourceVersion() {
		return
	}
	a.wrote = true
	a.pass.noteChange(a.item.Key, action)
	if a.item.GroupKind == manifest.CRDKind {
		a.item.defines = manifest.DefinedKind(written.Object)
		a.pass.wroteCRD.Store(true)
	}
}

// maxWarnings bounds the message of a manifest with many unknown fields.
const maxWarnings = 10

type warningSink struct{}

// collectWarnings keeps what the API server says about one write, such as a field that it does not know.
func (a *attempt) collectWarnings(ctx context.Context) context.Context {
	a.warnings = nil
	return context.WithValue(ctx, warningSink{}, func(text string) {
		if text = a.desired.Hide(text); len(a.warnings) < maxWarnings && !slices.Contains(a.warnings, text) {
			a.warnings = append(a.warnings, text)
		}
	})
}

// warningRouter hands a warning to the request's own collector.
type warningRouter struct{}

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (warningRouter) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if collect, ok := ctx.Value(warningSink{}).(func(string)); ok {
		collect(text)
	}
}
