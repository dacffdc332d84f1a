package policyendpoint

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/test/netpol"
)

const fromClients = `podSelector: {matchLabels: {app: web}}, policyTypes: [Ingress], ingress: [{from: [{podSelector: {matchLabels: {app: client}}}]}]`

func (m *model) ingressCIDRs() (cidrs []string) {
	for _, slice := range m.slices.List("x") {
		for _, peer := range slice.Spec.Ingress {
			cidrs = append(cidrs, peer.CIDR)
		}
	}
	return cidrs
}

func numberedPod(namespace, podLabels string, n int) *corev1.Pod {
	return netpol.Pod(namespace, fmt.Sprint("pod-", n), podLabels, hostIPs[0], fmt.Sprintf("10.0.%d.%d", n/256, n%256))
}

func TestAnAddressStandsForThePodThatTookItOver(t *testing.T) {
	m := newModel(sliceCapacity)
	m.setPolicy(netpol.Policy("x", "web", fromClients))
	old := netpol.Pod("x", "old", "app=client", hostIPs[0], "10.0.0.1")
	old.DeletionTimestamp = new(metav1.Now())
	m.setPod(old)
	m.settle()
	require.Equal(t, []string{"10.0.0.1"}, m.ingressCIDRs(), "a terminating pod keeps its access")

	m.setPod(netpol.Pod("y", "new", "", hostIPs[0], "10.0.0.1"))
	m.settle()
	assert.Empty(t, m.ingressCIDRs())
}

func TestAnOlderPodCanTakeOverAnAddress(t *testing.T) {
	sandbox := func(status corev1.ConditionStatus, since int64) []corev1.PodCondition {
		return []corev1.PodCondition{{Type: corev1.PodReadyToStartContainers, Status: status, LastTransitionTime: metav1.Unix(since, 0)}}
	}
	for name, stale := range map[string][]corev1.PodCondition{
		"from one whose sandbox is older": sandbox(corev1.ConditionTrue, 200),
		"from one whose sandbox is gone":  sandbox(corev1.ConditionFalse, 400),
		"from one that does not tell":     nil,
	} {
		m := newModel(sliceCapacity)
		m.setPolicy(netpol.Policy("x", "web", fromClients))
		younger, older := netpol.Pod("x", "younger", "app=client", hostIPs[0], "10.0.0.1"), netpol.Pod("y", "older", "", hostIPs[0], "10.0.0.1")
		younger.CreationTimestamp, younger.Status.Conditions = metav1.Unix(200, 0), stale
		older.CreationTimestamp, older.Status.Conditions = metav1.Unix(100, 0), sandbox(corev1.ConditionTrue, 300)
		m.setPod(younger)
		m.settle()
		require.Equal(t, []string{"10.0.0.1"}, m.ingressCIDRs(), name)
		m.setPod(older)
		m.settle()
		assert.Empty(t, m.ingressCIDRs(), name)
	}
}

func TestSlicesStaySmallWithManyPorts(t *testing.T) {
	var ports strings.Builder
	for n := range 500 {
		fmt.Fprintf(&ports, "{port: %d, endPort: %d},", 10_000+10*n, 10_005+10*n)
	}
	m := newModel(sliceCapacity)
	m.setPolicy(netpol.Policy("x", "web", fmt.Sprintf(`policyTypes: [Ingress, Egress],
		ingress: [{from: [{podSelector: {}}], ports: [%s]}], egress: [{to: [{podSelector: {}}], ports: [%[1]s]}]`, &ports)))
	for n := range sliceCapacity {
		m.setPod(numberedPod("x", "", n))
	}
	m.settle()
	assert.Len(t, m.ingressCIDRs(), sliceCapacity)
	for _, slice := range m.slices.List("x") {
		text, err := json.Marshal(slice)
		require.NoError(t, err)
		// While it changes, a slice holds the old entries and the new. etcd takes 1.5 MiB.
		assert.Less(t, 2*len(text), 1<<20)
	}
}

func TestOnePodChangesOneSlice(t *testing.T) {
	m := newModel(sliceCapacity)
	m.setPolicy(netpol.Policy("x", "web", fromClients))
	for n := range 2*sliceCapacity + 50 {
		m.setPod(numberedPod("x", "app=client", n))
	}
	require.Equal(t, 3, m.settle())

	m.pods.Set("x", "pod-7", nil)
	assert.Equal(t, 1, m.settle())
	m.setPod(numberedPod("x", "app=client", 999))
	assert.Equal(t, 1, m.settle())
	for _, slice := range m.slices.List("x") {
		assert.LessOrEqual(t, len(slice.Spec.Ingress), sliceCapacity)
	}
	assert.Len(t, m.slices.List("x"), 3)
}

func TestDepartedPodsLeaveNoState(t *testing.T) {
	m := newModel(tinyCapacity)
	m.setPolicy(netpol.Policy("x", "web", fromClients))
	for n := range 9 {
		m.setPod(numberedPod("x", "app=client", n))
	}
	m.settle()
	require.Len(t, m.slices.List("x"), 5)
	for n := range 9 {
		m.pods.Set("x", fmt.Sprint("pod-", n), nil)
	}
	m.settle()
	assert.Len(t, m.slices.List("x"), 1, "a policy keeps one slice")
	assert.Empty(t, m.ingressCIDRs())
	assert.Empty(t, m.pods.Namespaces())
	assert.Empty(t, m.claims.Namespaces())
}

func TestEntries(t *testing.T) {
	for name, test := range map[string]struct{ rules, want string }{
		"a rule without peers covers both families":  {`{}`, `{cidr: 0.0.0.0/0}, {cidr: "::/0"}`},
		"a selector that matches nothing gives none": {`{to: [{podSelector: {matchLabels: {app: none}}}]}`, ``},
		"a name that no pod declares gives none":     {`{ports: [{port: smtp}]}`, ``},
		"a name has a protocol":                      {`{ports: [{port: dns}]}`, ``},
		"a sidecar's port name counts":               {`{ports: [{port: dns, protocol: UDP}]}`, `{cidr: 10.0.0.1, ports: [{protocol: UDP, port: 5353}]}`},
		"a peer of an unknown kind gives none":       {`{to: [{}]}`, ``},
		"an unreadable exception voids its block":    {`{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [nonsense]}}]}`, ``},
		"old spellings are read":                     {`{to: [{ipBlock: {cidr: 010.1.2.3/8}}]}`, `{cidr: 10.0.0.0/8}`},
		"all ports win over one": {
			`{to: [{ipBlock: {cidr: 10.0.0.0/8}}], ports: [{port: 53}]}, {to: [{ipBlock: {cidr: 10.0.0.0/8}}]}`, `{cidr: 10.0.0.0/8}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newModel(sliceCapacity)
			m.setNamespace("x", nil)
			pod := netpol.Pod("x", "resolver", "", hostIPs[0], "10.0.0.1")
			netpol.MustDecode(`initContainers: [{name: dns, restartPolicy: Always, ports: [{name: dns, protocol: UDP, containerPort: 5353}]}]`, &pod.Spec)
			m.setPod(pod)
			m.setPolicy(netpol.Policy("x", "out", `policyTypes: [Egress], egress: [`+test.rules+`]`))
			m.settle()
			var want endpoints.PolicyEndpointSpec
			netpol.MustDecode(`egress: [`+test.want+`]`, &want)
			assert.ElementsMatch(t, want.Egress, m.slices.List("x")[0].Spec.Egress)
		})
	}
}

// crowd has ten pods and one policy for each application, and ten applications in each namespace.
// A policy admits the next application of its namespace, and the first of the next namespace.
func crowd(pods int) *model {
	m := newModel(sliceCapacity)
	for app := range pods / 10 {
		home := fmt.Sprint("team-", app/10)
		m.setNamespace(home, nil)
		for n := range 10 {
			m.setPod(numberedPod(home, fmt.Sprint("app=a", app%10), app*10+n))
		}
		m.setPolicy(netpol.Policy(home, fmt.Sprint("a", app%10), fmt.Sprintf(`podSelector: {matchLabels: {app: a%d}}, policyTypes: [Ingress], ingress: [{ports: [{port: 80}], from: [
			{podSelector: {matchLabels: {app: a%d}}},
			{podSelector: {matchLabels: {app: a0}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team-%d}}}]}]`, app%10, (app+1)%10, app/10+1)))
	}
	m.settle()
	return m
}

func TestAPodWakesOnlyThePoliciesItTouches(t *testing.T) {
	m := crowd(1000)
	pod := numberedPod("team-3", "app=a5", 60_000)
	m.setPod(pod)
	assert.Len(t, m.woken, 2)

	m.settle()
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady}}
	m.setPod(pod)
	assert.Empty(t, m.woken, "readiness does not matter")
}

// BenchmarkPodChange is all the resolver's work for a pod that gets a new address, short of the requests.
func BenchmarkPodChange(b *testing.B) {
	for _, pods := range []int{1000, 10_000} {
		b.Run(fmt.Sprintf("pods=%d/policies=%d", pods, pods/10), func(b *testing.B) {
			m, pod := crowd(pods), numberedPod("team-3", "app=a5", 60_000)
			address, writes := netip.MustParseAddr("11.0.0.0"), 0
			for b.Loop() {
				address = address.Next()
				pod.Status.PodIPs[0].IP = address.String()
				m.setPod(pod)
				writes += m.settle()
			}
			b.ReportMetric(float64(writes)/float64(b.N), "writes/op")
		})
	}
}
