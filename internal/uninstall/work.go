package uninstall

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/install"
)

// releaseWorks clears the finalizers of this member's Works, and of no other member's.
// The AppliedWorks stay, since deleting one deletes what it placed.
func (u *Uninstaller) releaseWorks(ctx context.Context) (found int, failures error) {
	if !u.Features.Work {
		return 0, nil
	}
	var records placement.AppliedWorkList
	if err := u.Client.List(ctx, &records); err != nil && !absent(err) {
		return 0, fmt.Errorf("listing AppliedWorks: %w", err)
	}
	namespaces := sets.New[string]()
	for _, record := range records.Items {
		namespaces.Insert(record.Spec.WorkNamespace)
	}
	if u.MemberName != "" {
		namespaces = sets.New(placement.MemberNamespace(u.MemberName))
	}

	for _, namespace := range sets.List(namespaces) {
		works, err := hub.ListWorks(ctx, u.Hub, namespace)
		if err != nil && !absent(err) {
			failures = errors.Join(failures, fmt.Errorf("%w; if the hub is gone for good, leave work out of --features", err))
		} else if len(works) == 0 && len(records.Items) > 0 && !u.warnedOfHub {
			u.warnedOfHub = true
			fmt.Fprintf(u.Out, "Found no Works in %s; if they are on another cluster, run this again with --hub-kubeconfig\n", namespace)
		}
		for _, work := range works {
			// KubeFleet's agent uses the same finalizer and AppliedWorks, and may be what runs here.
			if !controllerutil.ContainsFinalizer(&work, placement.Finalizer) || u.MemberName == "" && !writtenByUs(&work) {
				continue
			}
			found++
			// The next sweep retries a conflict.
			if err := hub.Release(ctx, u.Hub, &work); err == nil {
				fmt.Fprintf(u.Out, "Removed the finalizer from Work %s/%s\n", namespace, work.Name)
			} else if !apierrors.IsConflict(err) {
				failures = errors.Join(failures, err)
			}
		}
	}
	return found, failures
}

func writtenByUs(work metav1.Object) bool {
	return slices.ContainsFunc(work.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == install.Name })
}
