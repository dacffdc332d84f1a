package uninstall

import (
	"context"
	"errors"
	"fmt"
	"path"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/write"
)

func (u *Uninstaller) deleteObjects(ctx context.Context) (found int, failures error) {
	for _, leftover := range []struct {
		kind   string
		object client.Object
	}{
		{"ValidatingWebhookConfiguration", &admissionv1.ValidatingWebhookConfiguration{Name: install.Name}},
		// cert-manager would issue its Secret again for as long as the Certificate exists.
		{"Certificate", &certmanagerv1.Certificate{ObjectMeta: u.inSystemNamespace(install.Name)}},
		{"Issuer", &certmanagerv1.Issuer{ObjectMeta: u.inSystemNamespace(install.Name)}},
		{"Secret", &corev1.Secret{ObjectMeta: u.inSystemNamespace(install.IssuedSecret)}},
		{"Secret", &corev1.Secret{ObjectMeta: u.inSystemNamespace(install.ServingSecret)}},
		{"Secret", &corev1.Secret{ObjectMeta: u.inSystemNamespace(confighash.KeySecretName)}},
		{"Lease", &coordinationv1.Lease{ObjectMeta: u.inSystemNamespace(install.Name)}},
		{"Lease", &coordinationv1.Lease{ObjectMeta: u.inSystemNamespace(install.ApplierName)}},
	} {
		existed, err := u.delete(ctx, leftover.kind, leftover.object)
		failures = errors.Join(failures, err)
		if existed {
			found++
		}
	}
	return found, failures
}

func (u *Uninstaller) delete(ctx context.Context, kind string, object client.Object) (existed bool, err error) {
	name := path.Join(object.GetNamespace(), object.GetName())
	if err := u.Client.Delete(ctx, object); absent(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("deleting %s %s: %w", kind, name, err)
	}
	fmt.Fprintln(u.Out, "Deleted", kind, name)
	return true, nil
}

// clearFinalizers looks in every namespace, since those that podfitter serves may have changed.
func (u *Uninstaller) clearFinalizers(ctx context.Context) (found int, failures error) {
	if !u.Features.AuthProxy {
		return 0, nil
	}
	var resources metav1.PartialObjectMetadataList
	resources.SetGroupVersionKind(cloudsqlv1.GroupVersion.WithKind(cloudsqlv1.Kind + "List"))
	if err := u.Client.List(ctx, &resources); absent(err) {
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("listing %s resources: %w", cloudsqlv1.Kind, err)
	}

	for _, resource := range resources.Items {
		resource.SetGroupVersionKind(cloudsqlv1.GroupVersion.WithKind(cloudsqlv1.Kind))
		patch := write.Since(resource.DeepCopy())
		if !controllerutil.RemoveFinalizer(&resource, cloudsqlv1.Finalizer) {
			continue
		}
		found++
		name := path.Join(resource.Namespace, resource.Name)
		// The next sweep retries a conflict.
		if err := u.Client.Patch(ctx, &resource, patch); err == nil {
			fmt.Fprintln(u.Out, "Removed the finalizer from", cloudsqlv1.Kind, name)
		} else if !absent(err) && !apierrors.IsConflict(err) {
			failures = errors.Join(failures, fmt.Errorf("removing the finalizer from %s %s: %w", cloudsqlv1.Kind, name, err))
		}
	}
	return found, failures
}

// absent is true if an object, or its whole kind, does not exist.
func absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }
