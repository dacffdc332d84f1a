package watched

import (
	"context"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// snapshotPageSize is kubectl's.
const snapshotPageSize = 500

// Snapshot fills the tables that follow asks for, once, and watches nothing. It is for commands.
func Snapshot(ctx context.Context, live client.WithWatch, namespaces []string, follow func(*Cluster)) error {
	cluster := NewCluster(live, namespaces)
	// No table may be filled before all its listeners are there.
	var reads []func(context.Context) error
	cluster.readOnce = func(read func(context.Context) error) { reads = append(reads, read) }
	follow(cluster)

	group, ctx := errgroup.WithContext(ctx)
	for _, read := range reads {
		group.Go(func() error { return read(ctx) })
	}
	return group.Wait()
}

func (f *feed[T, K]) readOnce(ctx context.Context) error {
	for options := (metav1.ListOptions{Limit: snapshotPageSize}); ; {
		page, request := f.request(options)
		err := f.client.List(ctx, page, request)
		if err == nil {
			err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error { return f.Add(item) })
		}
		if err != nil && f.source.Need != IfAvailable {
			return err
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}
