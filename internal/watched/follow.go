package watched

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/rewatch"
)

// pageSize bounds how many whole objects are in memory while an API server
// that cannot stream a list is read.
const pageSize = 100

const unavailableRetry = 10 * time.Second

// Source says where a table's rows come from.
type Source[T any] struct {
	// List is an empty list of the kind to follow.
	List client.ObjectList
	// Row summarises an object. Nil leaves the object out.
	Row func(client.Object) *T
	// Labels, if set, has the API server send only the objects that match.
	Labels labels.Selector
	// Fields does the same by field.
	Fields fields.Selector
	// Everywhere ignores the cluster's namespaces, as a kind without a namespace must.
	Everywhere bool
	// Only, if set, follows one object instead of the cluster's namespaces.
	Only client.ObjectKey
	Need Need
	// Listed, if set, is told each time a namespace has been read in full. It gets "" for all at once.
	Listed func(namespace string)
}

// Need says whether podfitter can be ready without having read a source.
type Need uint8

const (
	// WhereAllowed does without a listed namespace that may not be read. One that was
	// deleted, and its RoleBinding with it, must not keep the others from being served.
	WhereAllowed Need = iota
	// Always is for a source without which admission would be wrong.
	Always
	// IfAvailable is for a custom kind, whose conversion webhook may itself be waiting for a pod.
	IfAvailable
)

// Follow keeps the table equal to the source.
func Follow[T any, K comparable](cluster *Cluster, table *Table[T, K], source Source[T]) {
	namespaces := cluster.namespaces
	if source.Only.Name != "" || source.Everywhere || len(namespaces) == 0 {
		namespaces = []string{source.Only.Namespace}
	}
	for _, namespace := range namespaces {
		f := &feed[T, K]{client: cluster.Client, table: table, source: source, namespace: namespace}
		if cluster.readOnce != nil {
			cluster.readOnce(f.readOnce)
			continue
		}
		cluster.Go(func(ctx context.Context, ready func()) {
			f.ready, f.afterGap = ready, cluster.reportGap
			lister := rewatch.Promptly(&cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch})
			cache.NewReflectorWithOptions(lister, nil, f, cache.ReflectorOptions{
				TypeDescription: fmt.Sprintf("%T", source.List),
				// The default grows to a minute, and pods are admitted from these tables meanwhile.
				Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 5, Cap: 3 * time.Second},
			}).RunWithContext(ctx)
		})
	}
}

// feed is both ends of a reflector: it reduces objects to rows as they arrive, and stores the rows.
type feed[T any, K comparable] struct {
	client          client.WithWatch
	table           *Table[T, K]
	source          Source[T]
	namespace       string
	ready, afterGap func()
	listed          bool
}

// parcel carries a row through the reflector, which needs an object's name and version.
type parcel[T any] struct {
	metav1.PartialObjectMetadata
	row *T
}

func (f *feed[T, K]) wrap(object client.Object) *parcel[T] {
	wrapped := &parcel[T]{row: f.source.Row(object)}
	wrapped.Namespace, wrapped.Name, wrapped.ResourceVersion = object.GetNamespace(), object.GetName(), object.GetResourceVersion()
	return wrapped
}

func (f *feed[T, K]) request(options metav1.ListOptions) (client.ObjectList, *client.ListOptions) {
	if f.source.Only.Name != "" {
		options.FieldSelector = "metadata.name=" + f.source.Only.Name
	}
	if f.source.Fields != nil {
		options.FieldSelector = f.source.Fields.String()
	}
	if f.source.Labels != nil {
		options.LabelSelector = f.source.Labels.String()
	}
	return f.source.List.DeepCopyObject().(client.ObjectList),
		&client.ListOptions{Namespace: f.namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options}
}

func (f *feed[T, K]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// With a resource version the API server may ignore the limit.
	page, request := f.request(metav1.ListOptions{Limit: pageSize, Continue: options.Continue})
	if err := f.client.List(ctx, page, request); err != nil {
		if need := f.source.Need; need == IfAvailable || need == WhereAllowed && f.namespace != "" && apierrors.IsForbidden(err) {
			f.ready()
			// This can last for good, and each attempt logs an error.
			select {
			case <-time.After(unavailableRetry):
			case <-ctx.Done():
			}
		}
		return nil, err
	}
	parcels := &metainternal.List{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()}
	return parcels, meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
		parcels.Items = append(parcels.Items, f.wrap(item.(client.Object)))
		return nil
	})
}

func (f *feed[T, K]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	list, request := f.request(options)
	return f.client.Watch(ctx, list, request)
}

// Transformer reduces the objects of a streamed list before the reflector collects them.
func (f *feed[T, K]) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return f.wrap(object.(client.Object)), nil }
}

// Add implements cache.ReflectorStore.
func (f *feed[T, K]) Add(object any) error { return f.Update(object) }

// Update implements cache.ReflectorStore.
func (f *feed[T, K]) Update(object any) error {
	changed := object.(client.Object)
	f.table.Set(changed.GetNamespace(), changed.GetName(), f.source.Row(changed))
	return nil
}

// Delete implements cache.ReflectorStore.
func (f *feed[T, K]) Delete(object any) error {
	gone := object.(client.Object)
	f.table.Set(gone.GetNamespace(), gone.GetName(), nil)
	return nil
}

// Replace implements cache.ReflectorStore.
func (f *feed[T, K]) Replace(items []any, _ string) error {
	gone := f.table.names(f.namespace)
	for _, item := range items {
		wrapped := item.(*parcel[T])
		delete(gone, objectName{wrapped.Namespace, wrapped.Name})
		f.table.Set(wrapped.Namespace, wrapped.Name, wrapped.row)
	}
	for object := range gone {
		f.table.Set(object.namespace, object.name, nil)
	}
	if f.source.Listed != nil {
		f.source.Listed(f.namespace)
	}
	f.ready()
	if f.listed {
		f.afterGap()
	}
	f.listed = true
	return nil
}

// Resync implements cache.ReflectorStore.
func (*feed[T, K]) Resync() error { return nil }
