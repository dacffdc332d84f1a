package enforcer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/firewall"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/podnet"
	"github.com/podfitter/podfitter/test/netpol"
)

const (
	hostIP = "192.168.0.1"
	// targetsWeb lists only the pod's first address, as EKS does.
	targetsWeb = `podSelectorEndpoints: [{namespace: x, name: web, podIP: 10.0.0.1, hostIP: 192.168.0.1}]`
	open       = `ingress: open; egress: open`
)

func testNode() *Node {
	var node corev1.Node
	netpol.MustDecode(`spec: {podCIDRs: [10.0.0.0/24]},
		status: {addresses: [{type: Hostname, address: a}, {type: InternalIP, address: 192.168.0.1}, {type: InternalIP, address: "fd01::1"}]}`, &node)
	return ReadNode(&node)
}

func (p *Planner) setPod(pod *corev1.Pod) {
	pod.UID = types.UID(pod.Name)
	p.Pods.Set(pod.Namespace, pod.Name, podnet.ReadPod(pod))
}

// setSlice takes the fields of a spec, and perhaps after a bar those of the metadata.
func (p *Planner) setSlice(namespace, name, text string) {
	spec, metadata, _ := strings.Cut(text, "|")
	slice := &endpoints.PolicyEndpoint{Spec: endpoints.PolicyEndpointSpec{PolicyRef: endpoints.PolicyRef{Namespace: namespace, Name: "p"}}}
	netpol.MustDecode(spec, &slice.Spec)
	netpol.MustDecode(metadata, &slice.ObjectMeta)
	slice.Namespace = namespace
	p.Slices.Set(namespace, name, ReadSlice(slice))
}

// summary is what the rules command prints for the only pod, on one line.
func summary(t *testing.T, plan *Plan) string {
	t.Helper()
	require.Len(t, plan.pods, 1)
	var out strings.Builder
	describePod(&out, plan.pods[0], plan.Rules.Pods[0], nil)
	var lines []string
	for _, line := range strings.Split(strings.TrimSpace(out.String()), "\n")[1:] {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.NewReplacer(", 0 packets dropped", "", `NetworkPolicy "x/p"`, "p").Replace(strings.Join(lines, "; "))
}

func TestSlices(t *testing.T) {
	for name, test := range map[string]struct {
		slices []string
		want   string
	}{
		"an isolated direction without entries denies all": {
			[]string{targetsWeb + `, podIsolation: [Egress]`}, `ingress: open; egress: isolated; p allows nothing`,
		},
		"entries of an unlisted direction do nothing": {
			[]string{targetsWeb + `, podIsolation: [Ingress], egress: [{cidr: 1.1.1.1}]`}, `ingress: isolated; p allows nothing; egress: open`,
		},
		"without a list, directions with entries are isolated": {
			[]string{targetsWeb, `egress: [{cidr: 1.1.1.1}]`}, `ingress: open; egress: isolated; p allows; 1.1.1.1 all protocols`,
		},
		"ports default to TCP, and to all of a protocol": {
			[]string{targetsWeb + `, ingress: [{cidr: 1.0.0.0/8, ports: [{port: 80, endPort: 90}, {protocol: SCTP}]}]`},
			`ingress: isolated; p allows; 1.0.0.0/8 TCP 80-90; 1.0.0.0/8 SCTP, all ports; egress: open`,
		},
		"a domain name keeps the isolation and allows nothing": {
			[]string{targetsWeb + `, egress: [{domainName: "*.example.com"}]`},
			`ingress: open; egress: isolated; p allows nothing; ignored: p, egress: domainName "*.example.com" is not supported`,
		},
		"a bad port does not become all ports, nor spoil others": {
			[]string{targetsWeb + `, egress: [{cidr: 1.1.1.1, ports: [{port: 65616}]}, {cidr: 2.2.2.2, ports: [{protocol: ICMP}, {port: 80}]}]`},
			`ingress: open; egress: isolated; p allows; 2.2.2.2 TCP 80; ignored: p, egress: 1.1.1.1: ports 65616 to 65616 are not a range within 1 to 65535; ` +
				`ignored: p, egress: 2.2.2.2: protocol "ICMP" is not TCP, UDP or SCTP`,
		},
		"a bad exception voids its entry": {
			[]string{targetsWeb + `, egress: [{cidr: 0.0.0.0/0, except: [1.1.1.1/33]}]`},
			`ingress: open; egress: isolated; p allows nothing; ignored: p, egress: "1.1.1.1/33" is neither an address nor a prefix`,
		},
		"a policy of another kind and the same name is no sibling": {
			[]string{targetsWeb + `, podIsolation: [Egress]`, `egress: [{cidr: 1.1.1.1}] | ownerReferences: [{kind: ApplicationNetworkPolicy, controller: true}]`},
			`ingress: open; egress: isolated; p allows nothing`,
		},
		"a slice of another group is no sibling": {
			[]string{targetsWeb + `, podIsolation: [Egress]`, `egress: [{cidr: 1.1.1.1}] | labels: {podfitter.dev/group: g}`},
			`ingress: open; egress: isolated; p allows nothing`,
		},
		"the pod's address is compared parsed": {
			[]string{`podIsolation: [Egress], podSelectorEndpoints: [{namespace: x, name: web, podIP: "FD00:0::1", hostIP: "fd01:0:0::1"}]`},
			`ingress: open; egress: isolated; p allows nothing`,
		},
		"a target under the node's former address": {
			[]string{`podIsolation: [Egress], ` + strings.Replace(targetsWeb, hostIP, "192.168.0.2", 1)}, `ingress: open; egress: isolated; p allows nothing`,
		},
		"the address's last owner":            {[]string{`podIsolation: [Egress], ` + strings.Replace(targetsWeb, "web", "web-0", 1)}, open},
		"the last pod of that name":           {[]string{`podIsolation: [Egress], ` + strings.Replace(targetsWeb, "10.0.0.1", "10.0.0.2", 1)}, open},
		"a pod of that name in another place": {[]string{`podIsolation: [Egress], ` + strings.Replace(targetsWeb, "namespace: x", "namespace: z", 1)}, open},
	} {
		t.Run(name, func(t *testing.T) {
			p := NewPlanner(Options{Mode: Standard})
			p.setPod(netpol.Pod("x", "web", "", hostIP, "10.0.0.1", "fd00::1"))
			for i, text := range test.slices {
				p.setSlice("x", fmt.Sprint(i), text)
			}
			plan := p.Plan(testNode())
			assert.Equal(t, test.want, summary(t, plan))
			assert.Len(t, plan.Rules.Pods[0].Addresses, 2)
		})
	}
}

func TestAPodThatMovesBetweenGroupsIsNeverOpen(t *testing.T) {
	p := NewPlanner(Options{Mode: Standard})
	p.setPod(netpol.Pod("x", "web", "", hostIP, "10.0.0.1"))
	groups := []string{"a", "b"}
	var rows []*Slice
	for _, group := range groups {
		p.setSlice("x", group, targetsWeb+`, podIsolation: [Ingress] | labels: {podfitter.dev/group: `+group+`}`)
		rows = append(rows, p.Slices.Get("x", group))
	}
	go func() {
		for i := 0; t.Context().Err() == nil; i = 1 - i {
			p.Slices.Set("x", groups[i], rows[i])
			p.Slices.Set("x", groups[1-i], nil)
		}
	}()
	node := testNode()
	for range 20_000 {
		require.True(t, p.Plan(node).Rules.Pods[0].Sides[firewall.Ingress].Isolated)
	}
}

func TestASliceCannotReachIntoAnotherNamespace(t *testing.T) {
	p := NewPlanner(Options{Mode: Standard})
	p.setPod(netpol.Pod("x", "web", "", hostIP, "10.0.0.1"))
	p.setPod(netpol.Pod("z", "web", "", hostIP, "10.0.0.2"))
	p.setSlice("z", "a", targetsWeb+`, podIsolation: [Ingress]`)
	for _, pod := range p.Plan(testNode()).Rules.Pods {
		assert.Zero(t, pod.Sides)
	}
}

func TestWhoIsIsolatedInStrictMode(t *testing.T) {
	for name, test := range map[string]struct {
		namespace, labels  string
		selected, isolated bool
	}{
		"a pod that nothing selects":         {"x", "", false, true},
		"not one in kube-system":             {"kube-system", "", false, false},
		"but for a policy there":             {"kube-system", "", true, true},
		"not one in an unlisted namespace":   {"z", "", false, false},
		"never podfitter":                    {"system", "app.kubernetes.io/name=podfitter", true, false},
		"its neighbour, by a policy":         {"system", "", true, true},
		"a pod elsewhere that has its label": {"x", "app.kubernetes.io/name=podfitter", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := NewPlanner(Options{Mode: Strict, Scope: install.Scope{SystemNamespace: "system", Namespaces: []string{"x", "system", "kube-system"}}})
			p.setPod(netpol.Pod(test.namespace, "web", test.labels, hostIP, "10.0.0.1"))
			if test.selected {
				p.setSlice(test.namespace, "a", `podIsolation: [Ingress], `+strings.Replace(targetsWeb, "namespace: x", "namespace: "+test.namespace, 1))
			}
			assert.Equal(t, test.isolated, strings.Contains(summary(t, p.Plan(testNode())), "ingress: isolated"))
		})
	}
}

func TestAPolicyPastTheLimitAllowsNothingAndSaysSo(t *testing.T) {
	p := NewPlanner(Options{Mode: Standard})
	p.setPod(netpol.Pod("x", "web", "", hostIP, "10.0.0.1"))
	var holes, ports []string
	for n := range 600 {
		holes, ports = append(holes, fmt.Sprintf("1.%d.%d.1", n/256, n%256)), append(ports, fmt.Sprintf("{port: %d}", n+1))
	}
	p.setSlice("x", "a", fmt.Sprintf(`%s, egress: [{cidr: 1.0.0.0/8, except: [%s], ports: [%s]}]`, targetsWeb, strings.Join(holes, ", "), strings.Join(ports, ", ")))
	assert.Contains(t, summary(t, p.Plan(testNode())), "p allows nothing; ignored: p, egress: every entry, since it has more than 250000 pairs")
}

func TestOnlyPoliciesInUseAreKept(t *testing.T) {
	p := NewPlanner(Options{Mode: Standard})
	p.setPod(netpol.Pod("x", "web", "", hostIP, "10.0.0.1"))
	p.setSlice("x", "a", targetsWeb+`, ingress: [{cidr: 1.1.1.1}]`)
	first := p.Plan(testNode()).Rules.Pods[0].Sides[0].Allowed[0]

	p.setSlice("x", "b", `policyRef: {name: other}, ingress: [{cidr: 2.2.2.2}]`)
	assert.Same(t, first, p.Plan(testNode()).Rules.Pods[0].Sides[0].Allowed[0], "a policy that did not change is not worked out again")
	assert.Len(t, p.policies, 1)

	p.Pods.Set("x", "web", nil)
	assert.Empty(t, p.Plan(testNode()).Rules.Pods)
	assert.Empty(t, p.policies)
}
