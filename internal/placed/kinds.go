package placed

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// ErrNotServed says that the cluster answered, and does not have the kind.
var ErrNotServed = errors.New("not served by the member cluster")

// Resource is how a kind is reached.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
}

// Kinds maps kinds to resources. Unlike a RESTMapper it notices a version that is no
// longer served, whose 404s would pass for deleted objects, and it tells a kind
// that is absent from an API that is down.
type Kinds struct {
	// Discovery is the REST client of a discovery client.
	Discovery rest.Interface

	versions sync.Map // schema.GroupVersion to *groupVersion
}

type groupVersion struct {
	mu        sync.Mutex
	asked     time.Time
	resources []metav1.APIResource
	err       error
}

// Find goes by an answer that is no older than notBefore.
func (k *Kinds) Find(ctx context.Context, kind schema.GroupVersionKind, notBefore time.Time) (Resource, error) {
	entry, _ := k.versions.LoadOrStore(kind.GroupVersion(), &groupVersion{})
	known := entry.(*groupVersion)
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.asked.Before(notBefore) {
		root := "/apis"
		if kind.Group == "" {
			root = "/api"
		}
		var list metav1.APIResourceList
		known.asked = time.Now()
		known.err = k.Discovery.Get().AbsPath(path.Join(root, kind.Group, kind.Version)).Timeout(listTimeout).Do(ctx).Into(&list)
		known.resources = list.APIResources
	}
	if known.err != nil && !apierrors.IsNotFound(known.err) {
		return Resource{}, fmt.Errorf("discovering %s: %w", kind.GroupVersion(), known.err)
	}
	for _, resource := range known.resources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return Resource{kind.GroupVersion().WithResource(resource.Name), resource.Namespaced}, nil
		}
	}
	return Resource{}, fmt.Errorf("kind %s of %s is %w", kind.Kind, kind.GroupVersion(), ErrNotServed)
}

// FindInAnyVersion is Find for a kind whose version may have been retired.
func (k *Kinds) FindInAnyVersion(ctx context.Context, kind schema.GroupVersionKind, notBefore time.Time) (Resource, error) {
	resource, notServed := k.Find(ctx, kind, notBefore)
	if !errors.Is(notServed, ErrNotServed) || kind.Group == "" {
		return resource, notServed
	}
	var group metav1.APIGroup
	if err := k.Discovery.Get().AbsPath("/apis", kind.Group).Timeout(listTimeout).Do(ctx).Into(&group); err != nil && !apierrors.IsNotFound(err) {
		return Resource{}, fmt.Errorf("discovering %s: %w", kind.Group, err)
	}
	for _, version := range group.Versions {
		if resource, err := k.Find(ctx, kind.GroupKind().WithVersion(version.Version), notBefore); !errors.Is(err, ErrNotServed) {
			return resource, err
		}
	}
	return Resource{}, notServed
}
