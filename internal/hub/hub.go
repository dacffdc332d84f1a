// Package hub connects to the cluster that holds a member's Works.
package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	cluster "github.com/podfitter/podfitter/api/cluster/v1beta1"
	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/write"
)

// Timeout bounds a request, so that a silent hub does not hold up work on the member.
const Timeout = 15 * time.Second

// Connect returns an uncached client for the fleet's kinds. It sends no request, so the hub may be down.
// Without a kubeconfig, the member is its own hub.
func Connect(kubeconfig string, member *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, metav1.SchemeGroupVersion)
	if err := errors.Join(placement.AddToScheme(scheme), cluster.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(placement.GroupVersion.WithKind(placement.WorkKind), meta.RESTScopeNamespace)
	mapper.Add(placement.GroupVersion.WithKind(placement.AppliedWorkKind), meta.RESTScopeRoot)
	mapper.Add(cluster.GroupVersion.WithKind(cluster.Kind), meta.RESTScopeNamespace)
	options := client.Options{Scheme: scheme, Mapper: mapper, FieldOwner: install.Name}
	if kubeconfig == "" {
		return client.NewWithWatch(member, options)
	}

	transport := &rotatingTransport{path: kubeconfig, userAgent: member.UserAgent}
	if err := transport.reload(); err != nil {
		return nil, fmt.Errorf("reading the hub's kubeconfig %s: %w", kubeconfig, err)
	}
	options.HTTPClient = &http.Client{Transport: transport}
	return client.NewWithWatch(&rest.Config{Host: transport.host, QPS: -1, UserAgent: member.UserAgent}, options)
}

// Absent reports whether the hub itself said that an object does not exist.
// A 404 from a proxy, or for a kind that is not served, says nothing about the object.
func Absent(err error) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Name != ""
}

// ListWorks reads the metadata of a member's Works.
func ListWorks(ctx context.Context, hub client.Client, namespace string, options ...client.ListOption) ([]metav1.PartialObjectMetadata, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var works metav1.PartialObjectMetadataList
	works.SetGroupVersionKind(placement.GroupVersion.WithKind(placement.WorkKind + "List"))
	if err := hub.List(ctx, &works, append(options, client.InNamespace(namespace))...); err != nil {
		return nil, fmt.Errorf("listing the hub's Works in %s: %w", namespace, err)
	}
	for i := range works.Items {
		works.Items[i].SetGroupVersionKind(placement.GroupVersion.WithKind(placement.WorkKind))
	}
	return works.Items, nil
}

// Release removes a Work's finalizer, and sets the given annotations in the same write.
func Release(ctx context.Context, hub client.Client, work client.Object, annotations ...string) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	released := work.DeepCopyObject().(client.Object)
	controllerutil.RemoveFinalizer(released, placement.Finalizer)
	for _, name := range annotations {
		marks := metav1.ObjectMeta{Annotations: released.GetAnnotations()}
		metav1.SetMetaDataAnnotation(&marks, name, "true")
		released.SetAnnotations(marks.Annotations)
	}
	if err := hub.Patch(ctx, released, write.Since(work)); err != nil && !Absent(err) {
		return fmt.Errorf("removing the finalizer from Work %s/%s: %w", work.GetNamespace(), work.GetName(), err)
	}
	return nil
}
