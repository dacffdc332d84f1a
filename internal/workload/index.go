package workload

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/watched"
)

// link is an index key: a row is found by the name of an owner, or by config that it follows.
type link struct {
	via  relation
	name string
}

type relation uint8

const (
	ownedBy relation = iota
	usesConfig
	usesPatterns
)

// Index holds the pods and workloads of the served namespaces.
type Index struct {
	// Kinds are the custom kinds that may be read.
	Kinds Kinds

	pods      *watched.Table[Pod, link]
	workloads map[schema.GroupKind]*watched.Table[Workload, link]

	// agentsOnly ignores the opt-in of workloads that no Agent controls.
	agentsOnly bool

	live    client.Reader
	fetches singleflight.Group
}

// NewIndex returns an empty index that turns to live when it lacks an owner.
func NewIndex(kinds Kinds, live client.Reader) *Index {
	x := &Index{Kinds: kinds, live: live, pods: watched.NewTable(podLinks), workloads: map[schema.GroupKind]*watched.Table[Workload, link]{}}
	for _, kind := range slices.Concat(builtIn, kinds) {
		x.workloads[kind] = watched.NewTable(workloadLinks)
	}
	return x
}

func ownerLinks(object *Object) (links []link) {
	for _, owner := range object.Owners {
		if l := (link{ownedBy, owner.Name}); !slices.Contains(links, l) {
			links = append(links, l)
		}
	}
	return links
}

func podLinks(pod *Pod) []link {
	links := ownerLinks(&pod.Object)
	for _, ref := range pod.Config {
		links = append(links, link{usesConfig, ref.Name})
	}
	return slices.Compact(links)
}

func workloadLinks(w *Workload) []link {
	links := ownerLinks(&w.Object)
	if w.OptIn != nil {
		objects, patterns := w.OptIn.Named()
		for _, object := range objects {
			links = append(links, link{usesConfig, object.Name})
		}
		if patterns {
			links = append(links, link{via: usesPatterns})
		}
	}
	return links
}

// Follow keeps the index equal to the cluster.
func (x *Index) Follow(cluster *watched.Cluster, scope install.Scope, features install.Features) {
	x.agentsOnly = features.Agent && !features.ConfigHash
	var recent siblings
	watched.Follow(cluster, x.pods, watched.Source[Pod]{List: &corev1.PodList{}, Row: func(object client.Object) *Pod {
		if !scope.Serves(object.GetNamespace()) {
			return nil
		}
		return recent.share(PodOf(object.(*corev1.Pod), features.Stamps()))
	}})
	for kind, list := range map[schema.GroupKind]client.ObjectList{
		Deployment: &appsv1.DeploymentList{}, ReplicaSet: &appsv1.ReplicaSetList{}, StatefulSet: &appsv1.StatefulSetList{},
		DaemonSet: &appsv1.DaemonSetList{}, Job: &batchv1.JobList{}, CronJob: &batchv1.CronJobList{},
	} {
		watched.Follow(cluster, x.workloads[kind], watched.Source[Workload]{List: list, Row: x.summarise})
	}
	for _, kind := range x.Kinds {
		x.followCustom(cluster, kind)
	}
}

func (x *Index) summarise(object client.Object) *Workload {
	w := Of(object)
	if controller, _ := w.Controller(); x.agentsOnly && controller.GroupKind() != agentv1.GroupVersion.WithKind(agentv1.Kind).GroupKind() {
		w.OptIn = nil
	}
	return w
}

// followCustom watches a kind whose CRD may be installed later, or never.
// Instead of polling for it, it waits until something is owned by that kind.
func (x *Index) followCustom(cluster *watched.Cluster, kind schema.GroupKind) {
	follow := func() error {
		mapping, err := cluster.Client.RESTMapper().RESTMapping(kind)
		if err != nil {
			return err
		}
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
		watched.Follow(cluster, x.workloads[kind], watched.Source[Workload]{List: list, Row: x.summarise, Need: watched.IfAvailable})
		return nil
	}
	if follow() == nil {
		return
	}
	start := sync.OnceFunc(func() {
		cluster.Go(func(ctx context.Context, _ func()) {
			for err := follow(); err != nil; err = follow() {
				if !meta.IsNoMatchError(err) {
					log.FromContext(ctx).Error(err, "Cannot look up an owner kind", "kind", kind.String())
				}
				select {
				case <-time.After(10 * time.Second):
				case <-ctx.Done():
					return
				}
			}
		})
	})
	x.OnChange(func(object *Object) {
		if slices.ContainsFunc(object.Owners, func(owner OwnerRef) bool { return owner.GroupKind() == kind }) {
			start()
		}
	})
}

// SetPod stores a pod.
func (x *Index) SetPod(pod *Pod) { x.pods.Set(pod.Namespace, pod.Name, pod) }

// SetWorkload stores a workload of a readable kind.
func (x *Index) SetWorkload(w *Workload) { x.workloads[w.GroupKind()].Set(w.Namespace, w.Name, w) }

// OnChange reports a pod or workload as it was and as it is, each time that it changes.
func (x *Index) OnChange(listener func(*Object)) {
	x.pods.OnChange(func(before, after *Pod) {
		for _, pod := range [...]*Pod{before, after} {
			if pod != nil {
				listener(&pod.Object)
			}
		}
	})
	for _, table := range x.workloads {
		table.OnChange(func(before, after *Workload) {
			for _, w := range [...]*Workload{before, after} {
				if w != nil {
					listener(&w.Object)
				}
			}
		})
	}
}

// Workload returns nil for a pod, and for what the index lacks.
func (x *Index) Workload(key Key) *Workload {
	if table := x.workloads[key.GroupKind]; table != nil {
		return table.Get(key.Namespace, key.Name)
	}
	return nil
}

// Workloads lists every workload of a namespace.
func (x *Index) Workloads(namespace string) (all []*Workload) {
	for _, table := range x.workloads {
		all = append(all, table.List(namespace)...)
	}
	return all
}

// Namespaces lists the namespaces that have pods or workloads.
func (x *Index) Namespaces() []string {
	namespaces := x.pods.Namespaces()
	for table := range maps.Values(x.workloads) {
		namespaces = append(namespaces, table.Namespaces()...)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// Objects lists the pods or workloads of a readable kind; if name is set, just that one.
func (x *Index) Objects(kind schema.GroupKind, namespace, name string) []*Object {
	if kind == PodKind {
		return objects(x.pods, namespace, name, func(pod *Pod) *Object { return &pod.Object })
	}
	return objects(x.workloads[kind], namespace, name, func(w *Workload) *Object { return &w.Object })
}

func objects[T any](table *watched.Table[T, link], namespace, name string, common func(*T) *Object) (found []*Object) {
	if name == "" {
		for _, row := range table.List(namespace) {
			found = append(found, common(row))
		}
	} else if row := table.Get(namespace, name); row != nil {
		found = append(found, common(row))
	}
	return found
}

// Dependents lists the pods and workloads that have an owner of this name which passes the test.
func (x *Index) Dependents(namespace, name string, test func(Ref) bool) (found []*Object) {
	add := func(object *Object) {
		if slices.ContainsFunc(object.Owners, func(owner OwnerRef) bool { return owner.Name == name && test(owner.Ref) }) {
			found = append(found, object)
		}
	}
	for _, pod := range x.pods.Find(nil, namespace, link{ownedBy, name}) {
		add(&pod.Object)
	}
	for _, table := range x.workloads {
		for _, w := range table.Find(nil, namespace, link{ownedBy, name}) {
			add(&w.Object)
		}
	}
	return found
}

// Consumers lists the pods and workloads that may be concerned by a change to the object.
func (x *Index) Consumers(namespace string, object confighash.Object) (found []*Object) {
	for _, pod := range x.pods.Find(nil, namespace, link{usesConfig, object.Name}) {
		found = append(found, &pod.Object)
	}
	for _, table := range x.workloads {
		for _, w := range table.Find(nil, namespace, link{usesConfig, object.Name}) {
			found = append(found, &w.Object)
		}
		for _, w := range table.Find(nil, namespace, link{via: usesPatterns}) {
			if w.OptIn.MatchesPattern(object) {
				found = append(found, &w.Object)
			}
		}
	}
	return found
}
