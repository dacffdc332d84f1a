// Package inject prints manifests with the sidecars that admission would add. It needs no cluster.
package inject

import (
	"errors"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/webhooks/authproxy"
	"github.com/podfitter/podfitter/webhooks/patch"
)

// Options say what to read, and how to print it.
type Options struct {
	// Files are files, directories, or "-" for Stdin.
	Files     []string
	Recursive bool
	Stdin     io.Reader
	// Namespace is for objects that name none.
	Namespace string

	Scope      install.Scope
	Kinds      workload.Kinds
	ProxyKinds []*sidecar.Kind

	Diff, WarningsAsErrors bool
}

type injector struct {
	*Options
	catalog *sidecar.Catalog
	index   *workload.Index
	schemas map[*sidecar.Kind]func() crdSchema
}

// Run tells of every problem in the input, and prints nothing unless there is no error.
func (o *Options) Run(printer output.Printer, stderr io.Writer) error {
	documents, err := o.read()
	if err != nil {
		return err
	}
	in := &injector{Options: o, catalog: sidecar.NewCatalog(o.ProxyKinds...), index: workload.NewIndex(o.Kinds, nil), schemas: map[*sidecar.Kind]func() crdSchema{}}
	for _, kind := range o.ProxyKinds {
		in.schemas[kind] = sync.OnceValue(func() crdSchema { return loadSchema(kind.Kind) })
	}

	inParallel(documents, in.parse)
	var objects []*object
	for _, d := range documents {
		objects = append(objects, d.objects...)
	}
	inParallel(objects, in.decode)
	for _, object := range objects {
		in.store(object)
	}
	inParallel(documents, func(d *document) {
		inParallel(d.objects, in.admit)
		in.render(d, printer)
		// A patch takes several times the memory of its document.
		for _, object := range d.objects {
			object.patch, object.pods = nil, nil
		}
	})
	in.warnOfUnused(objects)

	if count := o.report(stderr, documents); count > 0 {
		return output.Found("%s in the input", output.Count(count, "error"))
	}
	if !slices.ContainsFunc(documents, func(d *document) bool { return d.json != nil }) {
		return errors.New("the input has no objects")
	}
	return in.print(documents, printer)
}

func inParallel[T any](items []T, handle func(T)) {
	if len(items) == 1 {
		handle(items[0])
		return
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
				handle(items[i])
			}
		})
	}
	workers.Wait()
}

// store keeps the last of several objects with one name, as applying them in order would.
func (in *injector) store(o *object) {
	limitRange, isLimitRange := o.typed.(*corev1.LimitRange)
	switch {
	case o.invalid:
	case o.plan != nil:
		in.catalog.Set(o.plan)
	case o.owner != nil:
		in.index.SetWorkload(o.owner)
	case isLimitRange:
		for i, item := range limitRange.Spec.Limits {
			// The API server takes the maximum for a default that is absent.
			defaults := corev1.ResourceList{}
			maps.Copy(defaults, item.Max)
			maps.Copy(defaults, item.Default)
			limitRange.Spec.Limits[i].Default = defaults
		}
		in.catalog.Limits.Set(limitRange.Namespace, limitRange.Name, sidecar.DefaultLimitsOf(limitRange))
	}
}

// view is the object's next pod, as far as it decides the layout.
func (o *object) view() *podview.Pod {
	if o.owner != nil && o.owner.Template != nil {
		return o.owner.Template
	}
	return podview.Of(o.pods.template)
}

func (in *injector) admit(o *object) {
	if o.pods == nil || o.invalid {
		return
	}
	namespace := o.typed.GetNamespace()
	if _, mirror := o.pods.template.Annotations[corev1.MirrorPodAnnotationKey]; mirror || !in.Scope.Serves(namespace) {
		return
	}
	var lineage workload.Lineage
	if o.owner != nil {
		lineage = in.index.NextLineage(o.owner)
	} else {
		lineage = in.index.LineageOf(new(workload.ObjectOf("v1", workload.PodKind.Kind, o.typed)))
	}
	if o.proxies = in.catalog.Match(namespace, lineage); len(o.proxies) == 0 {
		return
	}
	layout, refusal := in.catalog.Arrange(namespace, o.view(), o.proxies)
	if refusal != nil {
		o.fail("admission would refuse the pod: %v", refusal)
		return
	}
	builder := patch.Builder{Pod: podview.Of(o.pods.template)}
	authproxy.Apply(&builder, layout)
	o.patch = builder.Operations()
}

func (in *injector) warnOfUnused(objects []*object) {
	used := map[*sidecar.Plan]bool{}
	for _, o := range objects {
		for _, plan := range o.proxies {
			used[plan] = true
		}
	}
	// An invalid workload may be the one that a resource is for.
	if slices.ContainsFunc(objects, func(o *object) bool { return o.invalid }) {
		return
	}
	for _, o := range objects {
		if o.plan == nil || used[o.plan] {
			continue
		}
		switch namespace := o.typed.GetNamespace(); {
		case in.catalog.Get(o.plan.Kind, namespace, o.typed.GetName()) != o.plan:
			o.warn("a later document replaces it")
		case !in.Scope.Serves(namespace):
			o.warn("podfitter does not change pods in namespace %s, so it has no effect", namespace)
		default:
			o.warn("it selects no workload of namespace %s in the input", namespace)
		}
	}
}
