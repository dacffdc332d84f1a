package firewall

import (
	"maps"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"k8s.io/apimachinery/pkg/util/sets"
)

// openChain accepts everything. Having an element for each pod makes the maps a record of who owns an address.
const openChain = "open"

// layout is the table's contents, by name:
//
//	base chain → verdict map, by the pod's address → pod chain → policy chains → sets of peers
type layout struct {
	chains   map[string]*chain
	sets     map[string]*set
	counters sets.Set[string]
	// policies lets the next layout reuse the sets of an allowance that has not changed.
	policies map[*Allowance]*policyChain
}

type chain struct {
	// hook is nil unless this is a base chain.
	hook     *nftables.ChainHook
	priority nftables.ChainPriority
	rules    []rule
}

type set struct {
	shape    shape
	verdicts bool
	elements sets.Set[element]
}

type element struct {
	key, keyEnd string
	// These two are for verdict maps. The owner is a pod's UID.
	chain, owner string
}

type policyChain struct {
	name  string
	chain *chain
	sets  map[string]*set
}

func newLayout() *layout {
	return &layout{chains: map[string]*chain{}, sets: map[string]*set{}, counters: sets.New[string](), policies: map[*Allowance]*policyChain{}}
}

func mapName(direction Direction, f *family) string { return "pods-" + direction.String() + f.suffix }

func layOut(rules *Ruleset, previous *layout) *layout {
	l := newLayout()
	l.chains[openChain] = &chain{rules: []rule{accept}}
	var anonymous []rule
	for _, bridge := range rules.Bridges {
		for _, match := range linkLocalUnicast() {
			anonymous = append(anonymous, join(fromInterface(bridge), match, drop))
		}
	}
	// An accept ends only its own base chain, so a packet between two local pods passes both.
	l.addBaseChain("egress", nftables.ChainHookForward, *nftables.ChainPriorityFilter-2, Egress, rules, anonymous)
	l.addBaseChain("ingress", nftables.ChainHookForward, *nftables.ChainPriorityFilter-1, Ingress, rules, nil)
	toNode := []rule{join(fromInterface(loopbackIndex), accept)}
	for _, address := range rules.Node {
		toNode = append(toNode, join(inRange(destination, Range{address, address}), accept))
	}
	l.addBaseChain("egress-to-node", nftables.ChainHookInput, *nftables.ChainPriorityFilter-2, Egress, rules, toNode)

	for _, pod := range rules.Pods {
		for _, direction := range Directions {
			entry := openChain
			if pod.Sides[direction].Isolated {
				entry = l.addPodChain(pod, direction, previous)
			}
			for _, address := range pod.Addresses {
				l.sets[mapName(direction, familyOf(address))].elements.Insert(element{key: string(address.AsSlice()), chain: entry, owner: pod.UID})
			}
		}
	}
	return l
}

func (l *layout) addBaseChain(name string, hook *nftables.ChainHook, priority nftables.ChainPriority, direction Direction, rules *Ruleset, beforePods []rule) {
	base := &chain{hook: hook, priority: priority}
	// The first rules also keep connections tracked while there is no policy, so that their replies pass once there is.
	for _, match := range append(established(), neighbourDiscovery()) {
		base.rules = append(base.rules, join(match, accept))
	}
	base.rules = append(base.rules, beforePods...)
	for _, f := range families {
		l.sets[mapName(direction, f)] = &set{shape: shape{family: f}, verdicts: true, elements: sets.New[element]()}
		base.rules = append(base.rules, f.byVerdictMap(direction.podEnd(), mapName(direction, f)))
	}
	for _, prefix := range rules.Held {
		counter := podObjectName("", direction)
		l.counters.Insert(counter)
		base.rules = append(base.rules, join(inRange(direction.podEnd(), rangeOf(prefix)), countAndDrop(counter)))
	}
	l.chains[name] = base
}

func (l *layout) addPodChain(pod Pod, direction Direction, previous *layout) string {
	name := podObjectName(pod.UID, direction)
	var rules []rule
	for _, allowance := range pod.Sides[direction].Allowed {
		policy := l.policies[allowance]
		if policy == nil {
			if policy = previous.policies[allowance]; policy == nil {
				policy = layOutPolicy(allowance, direction)
			}
			l.policies[allowance], l.chains[policy.name] = policy, policy.chain
			maps.Copy(l.sets, policy.sets)
		}
		rules = append(rules, verdict(expr.VerdictJump, policy.name))
	}
	l.counters.Insert(name)
	l.chains[name] = &chain{rules: append(rules, countAndDrop(name))}
	return name
}

func layOutPolicy(allowance *Allowance, direction Direction) *policyChain {
	policy := &policyChain{name: objectName("policy", allowance.Group+" "+allowance.Policy, direction), chain: &chain{}, sets: map[string]*set{}}
	byShape := map[shape]*set{}
	for _, grant := range allowance.Grants {
		s := shapeOf(grant)
		if byShape[s] == nil {
			byShape[s] = &set{shape: s, elements: sets.New[element]()}
			policy.sets[policy.name+s.suffix()] = byShape[s]
		}
		byShape[s].elements.Insert(s.element(grant))
	}
	for _, name := range slices.Sorted(maps.Keys(policy.sets)) {
		policy.chain.rules = append(policy.chain.rules, join(policy.sets[name].shape.inSet(direction.peerEnd(), name), accept))
	}
	// These are not in a set, since the library loads an original address in a way that then crashes "nft list".
	for _, grant := range allowance.BeforeNAT {
		policy.chain.rules = append(policy.chain.rules, join(sentTo(grant.Addresses.First, grant.Ports), accept))
	}
	return policy
}
