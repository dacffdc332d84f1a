package policyendpoint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/podnet"
)

// model is the resolver with its tables in place of an API server. It resolves only the policies that were woken.
type model struct {
	*world
	capacity int
	woken    sets.Set[types.NamespacedName]
	serial   int
	// onWrite gets nil for a deleted slice.
	onWrite func(namespace, name string, slice *endpoints.PolicyEndpoint)
}

func newModel(capacity int) *model {
	m := &model{capacity: capacity, woken: sets.New[types.NamespacedName](), onWrite: func(string, string, *endpoints.PolicyEndpoint) {}}
	m.world = newWorld(func(affected func() []types.NamespacedName) { m.woken.Insert(affected()...) })
	return m
}

func (m *model) identify(object metav1.Object) {
	if m.serial++; object.GetUID() == "" {
		object.SetUID(types.UID(fmt.Sprintf("%08d", m.serial)))
	}
}

func (m *model) setNamespace(name string, set labels.Set) labels.Set {
	set = labels.Merge(set, labels.Set{corev1.LabelMetadataName: name})
	m.namespaces.Set(everywhere, name, &namespace{name, set})
	return set
}

func (m *model) setPod(pod *corev1.Pod) {
	m.identify(pod)
	m.pods.Set(pod.Namespace, pod.Name, podnet.ReadPod(pod))
}

func (m *model) setPolicy(source *networkingv1.NetworkPolicy) {
	m.identify(source)
	m.policies.Set(source.Namespace, source.Name, readPolicy(source))
}

// settle returns the number of writes.
func (m *model) settle() (count int) {
	keys := slices.SortedFunc(maps.Keys(m.woken), func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		stored, p := m.slices.Find(nil, key.Namespace, key.Name), m.policies.Get(key.Namespace, key.Name)
		var writes []step
		if p == nil {
			writes = planWrites(stored, "", nil, m.capacity)
		} else {
			writes = planWrites(stored, p.uid, m.resolve(p), m.capacity)
		}
		for _, w := range writes {
			var slice *endpoints.PolicyEndpoint
			if w.stage != removeSlices {
				if slice = w.result(p); slice.Name == "" {
					m.serial++
					slice.Name = fmt.Sprint(slice.GenerateName, m.serial)
				}
				w.stored = slice
			}
			m.slices.Set(key.Namespace, w.stored.Name, slice)
			m.onWrite(key.Namespace, w.stored.Name, slice)
		}
		count += len(writes)
	}
	m.woken.Clear()
	return count
}
