// Package placed finds and follows objects of any kind on the member cluster.
package placed

import (
	"context"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
)

const (
	// restartPause keeps a watch that fails at once from spinning.
	restartPause = time.Second
	listTimeout  = 15 * time.Second
)

// Ref locates an object.
type Ref struct {
	Resource schema.GroupVersionResource
	types.NamespacedName
}

// Sighting is the latest news of an object. The zero value is that of an object that is not watched.
type Sighting struct {
	serial  uint64
	version string
}

// ChangedSince reports whether an object may differ from the version
// that was read or written after an earlier sighting. An absent object has no version.
func (s Sighting) ChangedSince(earlier Sighting, version string) bool {
	if s.serial == earlier.serial {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(s.version, version)
	return err != nil || order > 0
}

// Watcher tells Works when their objects change. It watches the metadata of whole kinds, without
// listing them, and remembers only the objects asked for. So it needs no label on an object, sees
// those that are not ours yet, and takes no memory for the rest of the cluster.
type Watcher struct {
	Client metadata.Interface
	// PerNamespace opens one watch per namespace, for a role that is not cluster-wide.
	PerNamespace bool
	// Wake is called with the name of a Work that should look again.
	Wake func(work string)

	mu      sync.Mutex
	serial  uint64
	streams map[scope]*stream
	byWork  map[string]map[Ref]bool
}

type scope struct {
	resource  schema.GroupVersionResource
	namespace string
}

type stream struct {
	objects map[types.NamespacedName]*interest
	stop    context.CancelFunc
	opened  chan struct{}
	err     error // valid once opened is closed
}

type interest struct {
	Sighting
	works map[string]bool
}

func (w *Watcher) scopeOf(ref Ref) scope {
	if w.PerNamespace {
		return scope{ref.Resource, ref.Namespace}
	}
	return scope{resource: ref.Resource}
}

// Watch follows an object for a Work. Whatever happens to the object after the call returns is noticed.
func (w *Watcher) Watch(ctx context.Context, work string, ref Ref) (Sighting, error) {
	w.mu.Lock()
	if w.streams == nil {
		w.streams, w.byWork = map[scope]*stream{}, map[string]map[Ref]bool{}
	}
	s := w.streams[w.scopeOf(ref)]
	if s == nil {
		running, stop := context.WithCancel(context.WithoutCancel(ctx))
		s = &stream{objects: map[types.NamespacedName]*interest{}, stop: stop, opened: make(chan struct{})}
		w.streams[w.scopeOf(ref)] = s
		go w.run(running, w.scopeOf(ref), s)
	}
	object := s.objects[ref.NamespacedName]
	if object == nil {
		w.serial++
		object = &interest{Sighting{serial: w.serial}, map[string]bool{}}
		s.objects[ref.NamespacedName] = object
	}
	if w.byWork[work] == nil {
		w.byWork[work] = map[Ref]bool{}
	}
	object.works[work], w.byWork[work][ref] = true, true
	sighting := object.Sighting
	w.mu.Unlock()

	select {
	case <-ctx.Done():
		return Sighting{}, ctx.Err()
	case <-s.opened:
	}
	if s.err != nil {
		return Sighting{}, s.err
	}
	return sighting, nil
}

// Keep forgets a Work's other objects, and ends the watches that nobody needs.
func (w *Watcher) Keep(work string, refs map[Ref]bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for ref := range w.byWork[work] {
		if refs[ref] {
			continue
		}
		delete(w.byWork[work], ref)
		s := w.streams[w.scopeOf(ref)]
		if s == nil || s.objects[ref.NamespacedName] == nil {
			continue
		}
		works := s.objects[ref.NamespacedName].works
		if delete(works, work); len(works) == 0 {
			delete(s.objects, ref.NamespacedName)
		}
		if len(s.objects) == 0 {
			s.stop()
			delete(w.streams, w.scopeOf(ref))
		}
	}
	if len(w.byWork[work]) == 0 {
		delete(w.byWork, work)
	}
}

// run follows one stream until it breaks. Its objects are then forgotten, so their Works read them again.
func (w *Watcher) run(ctx context.Context, at scope, s *stream) {
	defer s.stop()
	resource := w.Client.Resource(at.resource).Namespace(at.namespace)
	version, err := presentVersion(ctx, resource)
	var events watch.Interface
	if err == nil {
		events, err = resource.Watch(ctx, metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true})
	}
	s.err = err
	close(s.opened)

	for err == nil {
		started := time.Now()
		if version, err = w.drain(s, events, version); err == nil {
			time.Sleep(restartPause - time.Since(started))
			events, err = resource.Watch(ctx, metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true})
		}
	}
	if ctx.Err() != nil {
		return
	}
	slog.Warn("Cannot watch placed objects", "resource", at.resource.GroupResource().String(), "reason", err.Error())
	time.Sleep(restartPause)

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.streams[at] == s {
		delete(w.streams, at)
	}
	// Works that were told of the failure retry at their own pace.
	if s.err == nil {
		for _, object := range s.objects {
			w.wake(object)
		}
	}
}

func presentVersion(ctx context.Context, resource metadata.ResourceInterface) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := resource.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "", err
	}
	return list.ResourceVersion, nil
}

// drain returns the version to resume from when the server ends the watch.
func (w *Watcher) drain(s *stream, events watch.Interface, version string) (string, error) {
	defer events.Stop()
	for event := range events.ResultChan() {
		changed, ok := event.Object.(*metav1.PartialObjectMetadata)
		if !ok {
			return "", apierrors.FromObject(event.Object)
		}
		version = changed.ResourceVersion
		w.mu.Lock()
		if object := s.objects[types.NamespacedName{Namespace: changed.Namespace, Name: changed.Name}]; object != nil {
			w.serial++
			object.Sighting = Sighting{w.serial, version}
			w.wake(object)
		}
		w.mu.Unlock()
	}
	return version, nil
}

func (w *Watcher) wake(object *interest) {
	for work := range object.works {
		w.Wake(work)
	}
}
