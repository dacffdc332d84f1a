package policyendpoint

import (
	"net/netip"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/podnet"
	"github.com/podfitter/podfitter/internal/watched"
)

// everywhere is the one shard of a table that is searched across namespaces.
const everywhere = ""

type namespace struct {
	name   string
	labels labels.Set
}

func readNamespace(object client.Object) *namespace {
	return &namespace{name: object.GetName(), labels: object.GetLabels()}
}

// readSlice keeps what is needed to compare and patch a slice. Those of other kinds of policy are not ours.
func readSlice(object client.Object) *endpoints.PolicyEndpoint {
	slice := object.(*endpoints.PolicyEndpoint)
	if slice.ParentKind() != endpoints.NetworkPolicyKind || slice.DeletionTimestamp != nil {
		return nil
	}
	return &endpoints.PolicyEndpoint{
		Spec:      slice.Spec,
		Namespace: slice.Namespace, Name: slice.Name, ResourceVersion: slice.ResourceVersion, Generation: slice.Generation,
		Labels: slice.Labels, OwnerReferences: slice.OwnerReferences,
	}
}

func parentOf(slice *endpoints.PolicyEndpoint) types.NamespacedName {
	return types.NamespacedName{Namespace: slice.Namespace, Name: slice.Spec.PolicyRef.Name}
}

// world is what the resolver knows of the cluster, indexed from selectors to pods and back.
type world struct {
	namespaces *watched.Table[namespace, trait]
	pods       *watched.Table[podnet.Pod, trait]
	policies   *watched.Table[policy, watched.NoIndex]
	slices     *watched.Table[endpoints.PolicyEndpoint, string]

	// These hold the rows of pods and policies again, all in one shard.
	claims     *watched.Table[podnet.Pod, netip.Addr]
	interested *watched.Table[policy, interest]
}

// newWorld calls wake with the policies that each change may affect.
func newWorld(wake func(affected func() []types.NamespacedName)) *world {
	w := &world{
		namespaces: watched.NewTable(func(n *namespace) []trait { return labelTraits(n.labels) }),
		pods:       watched.NewTable(func(pod *podnet.Pod) []trait { return podTraits(pod)[1:] }),
		policies:   watched.NewTable[policy, watched.NoIndex](nil),
		slices:     watched.NewTable(func(slice *endpoints.PolicyEndpoint) []string { return []string{slice.Spec.PolicyRef.Name} }),
		claims:     watched.NewTable(claimedAddresses),
		interested: watched.NewTable((*policy).interests),
	}
	w.namespaces.OnChange(func(before, after *namespace) {
		wake(func() []types.NamespacedName { return w.affectedByNamespace(before, after) })
	})
	w.pods.OnChange(func(before, after *podnet.Pod) {
		pod := present(before, after)[0]
		w.claims.Set(everywhere, pod.Namespace+"/"+pod.Name, after)
		if !reflect.DeepEqual(before, after) {
			wake(func() []types.NamespacedName { return w.affectedByPods(present(before, after)) })
		}
	})
	w.policies.OnChange(func(before, after *policy) {
		key := present(before, after)[0].key
		w.interested.Set(everywhere, key.String(), after)
		wake(func() []types.NamespacedName { return []types.NamespacedName{key} })
	})
	w.slices.OnChange(func(before, after *endpoints.PolicyEndpoint) {
		for _, slice := range present(before, after) {
			wake(func() []types.NamespacedName { return []types.NamespacedName{parentOf(slice)} })
		}
	})
	return w
}

func (w *world) follow(cluster *watched.Cluster) {
	watched.Follow(cluster, w.namespaces, watched.Source[namespace]{List: &corev1.NamespaceList{}, Row: readNamespace, Everywhere: true})
	watched.Follow(cluster, w.pods, watched.Source[podnet.Pod]{List: &corev1.PodList{}, Row: podnet.ReadPod})
	watched.Follow(cluster, w.policies, watched.Source[policy]{List: &networkingv1.NetworkPolicyList{}, Row: readPolicy})
	watched.Follow(cluster, w.slices, watched.Source[endpoints.PolicyEndpoint]{List: &endpoints.PolicyEndpointList{}, Row: readSlice})
}

func present[T any](rows ...*T) []*T {
	return slices.DeleteFunc(rows, func(row *T) bool { return row == nil })
}

func claimedAddresses(pod *podnet.Pod) []netip.Addr {
	if pod.HostNetwork {
		return nil
	}
	return pod.Addresses
}

// addressesOf leaves out those that another pod has taken over.
func (w *world) addressesOf(pod *podnet.Pod) []netip.Addr {
	if pod.HostNetwork {
		return pod.Addresses
	}
	return slices.DeleteFunc(slices.Clone(pod.Addresses), func(address netip.Addr) bool {
		claimants := w.claims.Find(nil, everywhere, address)
		return len(claimants) > 1 && podnet.Owner(claimants).UID != pod.UID
	})
}

// selected returns the pods of a selection, some perhaps twice.
func (w *world) selected(s *selection) []*podnet.Pod {
	names := []string{s.home}
	if s.namespaces != nil {
		names = nil
		for _, needed := range s.namespaceTraits() {
			for _, candidate := range w.namespaces.Find(nil, everywhere, needed) {
				if s.coversNamespace(candidate.name, candidate) {
					names = append(names, candidate.name)
				}
			}
		}
	}
	var pods []*podnet.Pod
	for _, needed := range s.podTraits() {
		for _, name := range names {
			if needed == (trait{}) {
				pods = append(pods, w.pods.List(name)...)
			} else {
				pods = w.pods.Find(pods, name, needed)
			}
		}
	}
	return slices.DeleteFunc(pods, func(pod *podnet.Pod) bool { return !s.coversPod(pod) })
}

// affectedByPods looks only at policies that are indexed under one of the pods' traits.
func (w *world) affectedByPods(changed []*podnet.Pod) []types.NamespacedName {
	pods := slices.Clone(changed)
	for _, pod := range changed {
		// Others may have won or lost an address.
		for _, address := range claimedAddresses(pod) {
			pods = w.claims.Find(pods, everywhere, address)
		}
	}
	affected := sets.New[types.NamespacedName]()
	for pod := range sets.New(pods...) {
		home := w.namespaces.Get(everywhere, pod.Namespace)
		homeLabels := labels.Set{corev1.LabelMetadataName: pod.Namespace}
		if home != nil {
			homeLabels = home.labels
		}
		var candidates []*policy
		for _, key := range pairs(labelTraits(homeLabels), podTraits(pod)) {
			candidates = w.interested.Find(candidates, everywhere, key)
		}
		for _, p := range candidates {
			if slices.ContainsFunc(p.selections, func(s *selection) bool { return s.coversNamespace(pod.Namespace, home) && s.coversPod(pod) }) {
				affected.Insert(p.key)
			}
		}
	}
	return affected.UnsortedList()
}

func (w *world) affectedByNamespace(before, after *namespace) []types.NamespacedName {
	name := present(before, after)[0].name
	var affected []types.NamespacedName
	for _, p := range w.interested.List(everywhere) {
		if slices.ContainsFunc(p.selections, func(s *selection) bool { return s.coversNamespace(name, before) != s.coversNamespace(name, after) }) {
			affected = append(affected, p.key)
		}
	}
	return affected
}

// parents lists every policy, and those that are gone but have left slices.
func (w *world) parents() []types.NamespacedName {
	all := sets.New[types.NamespacedName]()
	for _, p := range w.interested.List(everywhere) {
		all.Insert(p.key)
	}
	for _, name := range w.slices.Namespaces() {
		for _, slice := range w.slices.List(name) {
			all.Insert(parentOf(slice))
		}
	}
	return all.UnsortedList()
}
