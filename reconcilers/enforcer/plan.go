package enforcer

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/podfitter/podfitter/internal/firewall"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/podnet"
	"github.com/podfitter/podfitter/internal/watched"
)

// Planner works out a node's rules from scratch each time, so nothing outlives its pod or its
// slices. It remembers only the unions of the policies that were last in use.
type Planner struct {
	// Pods holds the node's pods, and Slices those of the cluster.
	Pods   *watched.Table[podnet.Pod, watched.NoIndex]
	Slices *watched.Table[Slice, sliceKey]

	options  Options
	policies map[parent]*policy
}

// NewPlanner returns a planner with empty tables.
func NewPlanner(options Options) *Planner {
	return &Planner{options: options, Pods: watched.NewTable[podnet.Pod, watched.NoIndex](nil), Slices: watched.NewTable((*Slice).keys)}
}

// Plan is what a node should enforce, and why.
type Plan struct {
	Rules firewall.Ruleset
	// pods is parallel to Rules.Pods.
	pods    []plannedPod
	ignored []string
}

type plannedPod struct {
	namespace, name string
	// remark explains a pod that is not simply as its policies say.
	remark  string
	ignored []string
}

// Plan takes time in proportion to the node's pods and policies, and to the entries of those that have changed.
func (p *Planner) Plan(node *Node) *Plan {
	plan := &Plan{Rules: firewall.Ruleset{Node: node.primary}}
	if p.options.Mode == Strict {
		plan.Rules.Held = node.podRanges
	}
	pods := p.localPods()
	selecting, siblings := p.findSlices(pods)
	inUse := map[parent]*policy{}
	for _, pod := range pods {
		var policies []*policy
		for _, from := range selecting[pod] {
			if inUse[from] == nil {
				inUse[from] = p.policyOf(from, siblings[from])
				plan.ignored = append(plan.ignored, inUse[from].ignored...)
			}
			policies = append(policies, inUse[from])
		}
		p.addPod(plan, pod, policies)
	}
	p.policies = inUse
	return plan
}

func (p *Planner) addPod(plan *Plan, pod *podnet.Pod, policies []*policy) {
	rules := firewall.Pod{UID: string(pod.UID), Addresses: pod.Addresses}
	planned := plannedPod{namespace: pod.Namespace, name: pod.Name}
	scope := p.options.Scope
	switch {
	// A policy that cut off the resolver could not be undone by another, and one that cut off the webhook would stop pods being created.
	case pod.Namespace == scope.SystemNamespace && pod.Labels["app.kubernetes.io/name"] == install.Name:
		planned.remark = "podfitter's own pods are never isolated."
	case !scope.Watches(pod.Namespace):
		planned.remark = "Its namespace is not in --namespaces, so its policies are not enforced."
	case len(policies) == 0 && p.options.Mode == Strict && scope.Serves(pod.Namespace):
		planned.remark = "Strict mode denies everything until a policy selects the pod."
		rules.Sides[firewall.Ingress].Isolated, rules.Sides[firewall.Egress].Isolated = true, true
	default:
		for _, selected := range policies {
			planned.ignored = append(planned.ignored, selected.ignored...)
			for direction, allowance := range selected.allowed {
				if side := &rules.Sides[direction]; allowance != nil {
					side.Isolated, side.Allowed = true, append(side.Allowed, allowance)
				}
			}
		}
	}
	plan.Rules.Pods, plan.pods = append(plan.Rules.Pods, rules), append(plan.pods, planned)
}

// localPods returns sorted copies that have only the addresses that they own.
func (p *Planner) localPods() []*podnet.Pod {
	claimants := map[netip.Addr][]*podnet.Pod{}
	for _, namespace := range p.Pods.Namespaces() {
		for _, pod := range p.Pods.List(namespace) {
			for _, address := range pod.Addresses {
				if !pod.HostNetwork && address != podnet.ParseAddr(pod.HostIP) {
					claimants[address] = append(claimants[address], pod)
				}
			}
		}
	}
	copies := map[*podnet.Pod]*podnet.Pod{}
	for _, address := range slices.SortedFunc(maps.Keys(claimants), netip.Addr.Compare) {
		owner := podnet.Owner(claimants[address])
		if copies[owner] == nil {
			copies[owner] = new(*owner)
			copies[owner].Addresses = nil
		}
		copies[owner].Addresses = append(copies[owner].Addresses, address)
	}
	return slices.SortedFunc(maps.Values(copies), func(a, b *podnet.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// findSlices believes a target only if a pod of that name has that address: a slice has no UIDs,
// and may be out of date. One address brings in the whole pod, since EKS lists only the first.
func (p *Planner) findSlices(pods []*podnet.Pod) (selecting map[*podnet.Pod][]parent, siblings map[parent][]*Slice) {
	selecting, siblings = map[*podnet.Pod][]parent{}, map[parent][]*Slice{}
	// A pod that moves between two searches could be left with a parent that has no slices.
	p.Slices.AtOnce(func(find func([]*Slice, string, sliceKey) []*Slice) {
		for _, pod := range pods {
			for _, address := range pod.Addresses {
				for _, slice := range find(nil, pod.Namespace, sliceKey{target: target{pod.Name, address}}) {
					selecting[pod] = append(selecting[pod], slice.parent)
					if siblings[slice.parent] == nil {
						siblings[slice.parent] = find(nil, pod.Namespace, sliceKey{parent: slice.parent})
					}
				}
			}
		}
	})
	for pod, parents := range selecting {
		// The order decides that of a pod's rules, which should not change for nothing.
		slices.SortFunc(parents, func(a, b parent) int {
			return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind), cmp.Compare(a.group, b.group))
		})
		selecting[pod] = slices.Compact(parents)
	}
	return selecting, siblings
}

func (p *Planner) policyOf(from parent, siblings []*Slice) *policy {
	if known := p.policies[from]; known != nil && slices.Equal(known.slices, siblings) {
		return known
	}
	return unite(from, siblings, p.options.MatchServiceAddresses)
}
