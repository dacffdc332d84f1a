package policyendpoint

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
)

// Slices cannot be written together, so a change goes in stages. At no point between them is a
// pod denied what both the old and the new state allow, or released if both select it.
type stage int

const (
	addRules stage = iota
	addTargets
	removeTargets
	removeRules
	removeSlices
)

// draft is one slice on its way from what it holds to what it should.
type draft struct {
	group string
	// stored is nil until the slice has been created.
	stored          *endpoints.PolicyEndpoint
	header          endpoints.PolicyEndpointSpec
	targets         share[endpoints.Target]
	ingress, egress share[endpoints.Peer]
	// needed keeps the slice even if it ends up empty.
	needed bool
}

// step is a write that brings a slice to the end of a stage.
type step struct {
	*draft
	stage stage
}

// planWrites returns, in order, the writes that make the stored slices hold the groups.
// Slices of no such group, such as EKS's, or of an earlier policy of the same name, are replaced.
func planWrites(stored []*endpoints.PolicyEndpoint, owner types.UID, groups map[string]*endpoints.PolicyEndpointSpec, capacity int) []step {
	var drafts []*draft
	siblings := map[string][]*endpoints.PolicyEndpoint{}
	for _, slice := range slices.SortedFunc(slices.Values(stored), func(a, b *endpoints.PolicyEndpoint) int { return strings.Compare(a.Name, b.Name) }) {
		group := slice.Labels[endpoints.GroupLabel]
		if controller := metav1.GetControllerOfNoCopy(slice); controller != nil && controller.UID == owner && groups[group] != nil {
			siblings[group] = append(siblings[group], slice)
		} else {
			drafts = append(drafts, draftGroup(group, []*endpoints.PolicyEndpoint{slice}, new(headerOf(&slice.Spec)), capacity)...)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		members := draftGroup(group, siblings[group], groups[group], capacity)
		members[0].needed = !slices.ContainsFunc(members, (*draft).survives)
		drafts = append(drafts, members...)
	}
	// New slices are last in their group, and are written first.
	slices.Reverse(drafts)

	var writes []step
	for s := addRules; s <= removeSlices; s++ {
		for _, d := range drafts {
			if !d.changesIn(s) {
				continue
			}
			// Writes in a row to one slice become one, so most changes take a single request.
			if last := len(writes) - 1; last >= 0 && writes[last].draft == d {
				writes = writes[:last]
			}
			writes = append(writes, step{d, s})
		}
	}
	return writes
}

// draftGroup returns at least one draft.
func draftGroup(group string, stored []*endpoints.PolicyEndpoint, wanted *endpoints.PolicyEndpointSpec, capacity int) []*draft {
	var heldTargets [][]endpoints.Target
	var heldIngress, heldEgress [][]endpoints.Peer
	for _, slice := range stored {
		heldTargets = append(heldTargets, slice.Spec.PodSelectorEndpoints)
		heldIngress, heldEgress = append(heldIngress, slice.Spec.Ingress), append(heldEgress, slice.Spec.Egress)
	}
	targets := deal(heldTargets, wanted.PodSelectorEndpoints, targetKey, targetWeight, capacity)
	ingress, egress := deal(heldIngress, wanted.Ingress, peerKey, peerWeight, capacity), deal(heldEgress, wanted.Egress, peerKey, peerWeight, capacity)

	drafts := make([]*draft, max(1, len(targets), len(ingress), len(egress)))
	for i := range drafts {
		d := &draft{group: group, header: headerOf(wanted), targets: at(targets, i), ingress: at(ingress, i), egress: at(egress, i)}
		if i < len(stored) {
			d.stored = stored[i]
		}
		drafts[i] = d
	}
	return drafts
}

func at[T any](shares []share[T], i int) share[T] {
	if i < len(shares) {
		return shares[i]
	}
	return share[T]{}
}

func headerOf(spec *endpoints.PolicyEndpointSpec) endpoints.PolicyEndpointSpec {
	return endpoints.PolicyEndpointSpec{PolicyRef: spec.PolicyRef, PodSelector: spec.PodSelector, PodIsolation: spec.PodIsolation}
}

func (d *draft) survives() bool {
	return d.needed || !d.targets.endsEmpty() || !d.ingress.endsEmpty() || !d.egress.endsEmpty()
}

func (d *draft) changesIn(s stage) bool {
	switch s {
	case addRules:
		return len(d.ingress.fresh)+len(d.egress.fresh) > 0
	case addTargets:
		if d.stored == nil {
			return len(d.targets.fresh) > 0 || d.needed
		}
		return len(d.targets.fresh) > 0 || !equality.Semantic.DeepEqual(headerOf(&d.stored.Spec), d.header)
	case removeTargets:
		return len(d.targets.stale) > 0
	case removeRules:
		return len(d.ingress.stale)+len(d.egress.stale) > 0 && d.survives()
	default:
		return !d.survives()
	}
}

func (w step) spec() endpoints.PolicyEndpointSpec {
	spec := w.header
	spec.PodSelectorEndpoints = w.targets.entries(w.stage >= addTargets, w.stage < removeTargets)
	spec.Ingress, spec.Egress = w.ingress.entries(true, w.stage < removeRules), w.egress.entries(true, w.stage < removeRules)
	return spec
}
