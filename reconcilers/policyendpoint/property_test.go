package policyendpoint

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/firewall"
	"github.com/podfitter/podfitter/internal/podnet"
	"github.com/podfitter/podfitter/reconcilers/enforcer"
	"github.com/podfitter/podfitter/test/netpol"
)

const (
	podSlots = 7
	// tinyCapacity spreads even small policies over several slices.
	tinyCapacity = 2
)

var (
	hostIPs     = []string{"192.168.0.1", "192.168.0.2"}
	policyTypes = [...]networkingv1.PolicyType{firewall.Ingress: networkingv1.PolicyTypeIngress, firewall.Egress: networkingv1.PolicyTypeEgress}
	ipProtocols = map[corev1.Protocol]uint8{corev1.ProtocolTCP: 6, corev1.ProtocolUDP: 17, corev1.ProtocolSCTP: 132}
)

// trial is a resolver and the planners of two nodes, beside the specification.
type trial struct {
	*model
	random   *netpol.Random
	spec     netpol.Cluster
	planners []*enforcer.Planner
	flows    []netpol.Flow
}

func slotAddresses(slot int) []string {
	return []string{fmt.Sprint("10.0.0.", slot+1), fmt.Sprint("fd00::", slot+1)}
}

func newTrial(seed uint64) *trial {
	random := &netpol.Random{
		Rand: rand.New(rand.NewPCG(seed, 0)), Namespaces: []string{"x", "y"},
		Ports: []int32{53, 80, 81}, Protocols: []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP},
	}
	// The last slot never has a pod.
	for slot := range podSlots + 1 {
		for _, text := range slotAddresses(slot) {
			random.Addresses = append(random.Addresses, netip.MustParseAddr(text))
		}
	}
	r := &trial{model: newModel(tinyCapacity), random: random, spec: netpol.Cluster{Namespaces: map[string]labels.Set{}}}
	for range hostIPs {
		r.planners = append(r.planners, enforcer.NewPlanner(enforcer.Options{Mode: enforcer.Standard}))
	}
	for _, name := range random.Namespaces {
		r.spec.Namespaces[name] = r.setNamespace(name, random.Labels())
	}
	for len(r.flows) < 250 {
		flow := netpol.Flow{
			From: netpol.Pick(random, random.Addresses...), To: netpol.Pick(random, random.Addresses...),
			Protocol: netpol.Pick(random, random.Protocols...), Port: netpol.Pick[int32](random, 52, 53, 54, 80, 81, 82),
		}
		if flow.From.Is4() == flow.To.Is4() {
			r.flows = append(r.flows, flow)
		}
	}
	return r
}

// changePod replaces, relabels, finishes or deletes the pod that has a slot's addresses.
func (r *trial) changePod() {
	addresses := slotAddresses(r.random.IntN(podSlots))
	pod := netpol.Pod(netpol.Pick(r.random, r.random.Namespaces...), "pod-"+addresses[0], "", netpol.Pick(r.random, hostIPs...), addresses...)
	pod.Spec.Containers[0].Ports, pod.Spec.HostNetwork = r.random.ContainerPorts(), r.random.IntN(10) == 0
	if i := slices.IndexFunc(r.spec.Pods, func(other *corev1.Pod) bool { return other.Name == pod.Name }); i >= 0 {
		old := r.spec.Pods[i]
		r.spec.Pods = slices.Delete(r.spec.Pods, i, i+1)
		if r.random.IntN(2) == 0 {
			pod = old.DeepCopy()
		} else {
			r.pods.Set(old.Namespace, old.Name, nil)
			r.planners[slices.Index(hostIPs, old.Status.HostIP)].Pods.Set(old.Namespace, old.Name, nil)
			if r.random.IntN(3) == 0 {
				return
			}
		}
	}
	pod.Labels = r.random.Labels()
	pod.Status.Phase = netpol.Pick(r.random, corev1.PodRunning, corev1.PodRunning, corev1.PodRunning, corev1.PodPending, corev1.PodSucceeded)
	r.setPod(pod)
	r.spec.Pods = append(r.spec.Pods, pod)
	r.planners[slices.Index(hostIPs, pod.Status.HostIP)].Pods.Set(pod.Namespace, pod.Name, podnet.ReadPod(pod))
}

// changePolicy creates, edits or deletes one policy.
func (r *trial) changePolicy() {
	source := &networkingv1.NetworkPolicy{
		Namespace: netpol.Pick(r.random, r.random.Namespaces...), Name: netpol.Pick(r.random, "p", "q"),
		Spec: r.random.Spec(),
	}
	if old := r.policies.Get(source.Namespace, source.Name); old != nil {
		source.UID = old.uid
		r.spec.Policies = slices.DeleteFunc(r.spec.Policies, func(other *networkingv1.NetworkPolicy) bool { return other.UID == old.uid })
		if r.random.IntN(4) == 0 {
			r.policies.Set(source.Namespace, source.Name, nil)
			return
		}
	}
	r.setPolicy(source)
	r.spec.Policies = append(r.spec.Policies, source)
}

// outcome is what one end does with a flow.
type outcome struct{ allowed, isolated bool }

// enforced reads the nodes' rules as the kernel would, for each flow and direction.
func (r *trial) enforced() (outcomes []outcome) {
	sides := map[netip.Addr][2]firewall.Side{}
	for i, planner := range r.planners {
		node := &corev1.Node{Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: hostIPs[i]}}}}
		for _, pod := range planner.Plan(enforcer.ReadNode(node)).Rules.Pods {
			for _, address := range pod.Addresses {
				sides[address] = pod.Sides
			}
		}
	}
	for _, flow := range r.flows {
		outcomes = append(outcomes, judge(sides[flow.To][firewall.Ingress], flow.From, flow), judge(sides[flow.From][firewall.Egress], flow.To, flow))
	}
	return outcomes
}

func judge(side firewall.Side, peer netip.Addr, flow netpol.Flow) outcome {
	return outcome{allowed: side.Admits(peer, ipProtocols[flow.Protocol], uint16(flow.Port)), isolated: side.Isolated}
}

func (r *trial) fail(t *testing.T, problem string, i int) {
	t.Helper()
	state, _ := yaml.Marshal(r.spec)
	t.Fatalf("%s: %s of %+v in\n%s", problem, firewall.Direction(i%2), r.flows[i/2], state)
}

func TestResolverAndEnforcerAgreeWithTheSpecification(t *testing.T) {
	seen := map[outcome]int{}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newTrial(seed)
			for range 50 {
				for _, result := range r.step(t) {
					seen[result]++
				}
			}
		})
	}
	require.Len(t, seen, 3)
	for result, count := range seen {
		require.Greater(t, count, 50_000, "too few flows were %+v for the test to mean much", result)
	}
}

// step makes one change, and checks each write that follows as well as the end.
func (r *trial) step(t *testing.T) []outcome {
	before, onePolicy := r.enforced(), false
	switch r.random.IntN(8) {
	case 0:
		name := netpol.Pick(r.random, r.random.Namespaces...)
		r.spec.Namespaces[name] = r.setNamespace(name, r.random.Labels())
	case 1, 2, 3:
		r.changePolicy()
		onePolicy = true
	default:
		r.changePod()
	}
	var between [][]outcome
	r.onWrite = func(namespace, name string, slice *endpoints.PolicyEndpoint) {
		var row *enforcer.Slice
		if slice != nil {
			row = enforcer.ReadSlice(slice)
		}
		for _, planner := range r.planners {
			planner.Slices.Set(namespace, name, row)
		}
		if onePolicy {
			between = append(between, r.enforced())
		}
	}
	r.settle()

	after := r.enforced()
	for i, result := range after {
		if result.allowed != r.spec.AllowsIn(policyTypes[i%2], r.flows[i/2]) {
			r.fail(t, fmt.Sprint("allowed is ", result.allowed), i)
		}
		for _, meanwhile := range between {
			if before[i].allowed && result.allowed && !meanwhile[i].allowed {
				r.fail(t, "interrupted between two writes", i)
			}
			if before[i].isolated && result.isolated && !meanwhile[i].isolated {
				r.fail(t, "released between two writes", i)
			}
		}
	}
	r.woken.Insert(r.parents()...)
	require.Zero(t, r.settle(), "writes at steady state")
	return after
}
