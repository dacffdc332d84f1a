//go:build e2e && linux

package packets

import (
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

func TestRestartsAndOutagesOpenNothingAndDropNothing(t *testing.T) {
	s := inParallel(t, routed)
	e, web, friend, late := s.enforcer, s.pod("web"), s.pod("friend"), s.remotePod("late")
	s.policy("web", webFromFriend)
	expect(t, denied(s.outside, web, 80), allowed(friend, web, 80))
	stillOpen := hold(t, friend, web)

	throughout(t, func() {
		for _, end := range []func(){e.stop, e.kill} {
			end()
			e.start()
			e.awaitReady()
		}
		e.cutOff()
		s.patch(late.pod, `{"metadata":{"labels":{"app":"friend"}}}`)
		require.NoError(t, runAll(denied(late, web, 80)))
		e.stop()
		e.start()
		e.awaitUnready("check that the API server is reachable")
		require.NoError(t, runAll(denied(late, web, 80)))
		e.relay()
		expect(t, allowed(late, web, 80))
	}, allowed(friend, web, 80, udp), denied(s.outside, web, 80), denied(s.outside, web, 81))
	stillOpen()
}

func TestOutsideChangesAreRepaired(t *testing.T) {
	t.Parallel()
	ingress := &nftables.Chain{Table: table, Name: "ingress"}
	acceptAll := []expr.Any{&expr.Verdict{Kind: expr.VerdictAccept}}
	for name, tamper := range map[string]func(*nftables.Conn){
		"the ruleset is flushed": (*nftables.Conn).FlushRuleset,
		"a map is emptied":       func(conn *nftables.Conn) { conn.FlushSet(&nftables.Set{Table: table, Name: "pods-ingress6"}) },
		"a rule is replaced": func(conn *nftables.Conn) {
			rules, _ := conn.GetRules(table, ingress)
			conn.ReplaceRule(&nftables.Rule{Table: table, Chain: ingress, Handle: rules[0].Handle, Exprs: acceptAll})
		},
		"a chain is made to drop": func(conn *nftables.Conn) {
			chain, _ := conn.ListChain(table, ingress.Name)
			chain.Policy = new(nftables.ChainPolicyDrop)
			conn.AddChain(chain)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := inParallel(t, routed)
			web := s.pod("web")
			s.policy("web", webFromFriend)
			intact := slices.Concat(denied(s.outside, web, 80), allowed(web, s.outside, 80))
			expect(t, intact)
			s.nft(tamper)
			controlplane.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, 1.0, s.enforcer.metric("table_repairs_total")) })
			expect(t, intact)
		})
	}
}

func TestOtherTablesCauseNoRepair(t *testing.T) {
	s := inParallel(t, routed, "--mode=strict", "--match-service-addresses")
	web, friend := s.pod("web"), s.remotePod("friend")
	peers := `[{` + app("friend") + `}, ` + s.blocks(services) + `{ipBlock: {cidr: 192.0.2.1/32}}, {ipBlock: {cidr: "2001:db8::1/128"}}]`
	s.policy("web", app("web")+`, egress: [{to: `+peers+`}, {to: `+peers+`, ports: [{port: 80}]}], ingress: [{from: `+peers+`, ports: [{port: 80}, {protocol: UDP}]}]`)
	expect(t, allowed(web, friend, 80))
	s.service(web, map[uint16]uint16{80: 80})
	assert.Never(t, func() bool { return s.enforcer.metric("table_repairs_total") != 0 }, 5*time.Second, 500*time.Millisecond)

	// Other programs on a node list every table, and some versions of nft crash on what they cannot decode.
	if nft, err := exec.LookPath("nft"); err == nil {
		s.onNode(exec.CommandContext(t.Context(), nft, "list", "ruleset").Run)
	}
}

func TestAReusedAddressInheritsNoAccess(t *testing.T) {
	t.Parallel()
	for name, handOver := range map[string]func(s *site, old *host, reportNew func()){
		"after its pod is deleted": func(s *site, old *host, reportNew func()) { s.delete(old.pod); reportNew() },
		"while its pod is terminating": func(s *site, old *host, reportNew func()) {
			require.NoError(s.tb, cluster.Client.Delete(s.tb.Context(), old.pod))
			reportNew()
		},
		"while the enforcer is down": func(s *site, old *host, reportNew func()) {
			s.enforcer.kill()
			s.delete(old.pod)
			reportNew()
			s.enforcer.start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := inParallel(t, routed)
			web, friend := s.pod("web"), s.pod("friend")
			s.policy("web", webFromFriend)
			s.policy("friend", app("friend")+`, ingress: [{ports: [{port: 81}]}]`)
			expect(t, allowed(friend, web, 80), denied(s.outside, web, 80), denied(s.outside, friend, 80))
			// The node tracks these flows, and would let their packets through whatever the rules say.
			port := freshPort()
			sameFlow := func(from *host, to netip.Addr, wait time.Duration) error {
				conn, err := from.dial(udp, port, netip.AddrPortFrom(to, 80), wait)
				require.NoError(t, err)
				defer conn.Close()
				return echo(conn, wait)
			}
			for _, to := range web.addresses {
				require.NoError(t, sameFlow(friend, to, answerWait))
			}

			s.unplug(friend)
			heir := s.plug("heir", friend.addresses)
			handOver(s, friend, func() { s.report(heir, "") })
			expect(t, denied(heir, web, 80), allowed(s.outside, heir, 80))
			for _, to := range web.addresses {
				controlplane.Eventually(t, func(t *assert.CollectT) { assert.True(t, os.IsTimeout(sameFlow(heir, to, dropWait))) })
			}
		})
	}
}

func TestTheNextOwnerOfAnAddressKeepsOnlyItsAllowedConnections(t *testing.T) {
	s := inParallel(t, routed)
	web, vault, friend := s.pod("web"), s.pod("vault"), s.pod("friend")
	s.policy("web", app("web")+`, ingress: [{from: [{podSelector: {}}]}]`)
	s.policy("vault", app("vault")+`, ingress: [{from: [{`+app("friend")+`}]}]`)
	s.policy("clients", `podSelector: {matchExpressions: [{key: app, operator: In, values: [friend, heir]}]}`)
	expect(t, allowed(friend, web, 80), allowed(friend, vault, 80), denied(s.outside, vault, 80), denied(web, friend, 80))

	s.enforcer.kill()
	s.unplug(friend)
	s.delete(friend.pod)
	heir := s.report(s.plug("heir", friend.addresses), "app=heir")
	toWeb, atWeb := heir.connectTo(t, web, freshPort())
	toVault, atVault := heir.connectTo(t, vault, freshPort())
	s.enforcer.start()
	controlplane.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, 2, strings.Count(s.enforcer.logs(), "Forgot connections")) })
	// The servers speak first: the client's packet would have a forgotten connection tracked anew.
	assert.NoError(t, pass(atWeb, toWeb, answerWait))
	assert.True(t, os.IsTimeout(pass(atVault, toVault, dropWait)))
}

// The node cannot know that a remote address has a new owner, and still tracks the last one's connections.
func TestARemoteAddressCannotReopenAConnectionOfItsLastOwner(t *testing.T) {
	s := inParallel(t, routed)
	web, friend := s.pod("web"), s.remotePod("friend")
	s.policy("web", webFromFriend)
	expect(t, allowed(friend, web, 80), denied(s.outside, web, 80))
	to, port := netip.AddrPortFrom(web.addresses[0], unservedPort), freshPort()
	near, far := friend.connectTo(t, web, port)

	// A socket in repair mode closes without a packet, as if its pod had been cut off.
	for _, conn := range []*net.TCPConn{near, far} {
		raw, err := conn.SyscallConn()
		require.NoError(t, err)
		require.NoError(t, raw.Control(func(fd uintptr) { assert.NoError(t, unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_REPAIR, 1)) }))
		conn.Close()
	}
	s.delete(friend.pod)
	expect(t, denied(friend, web, 80))
	_, err := friend.dial(tcp, port, to, answerWait)
	assert.True(t, os.IsTimeout(err), "got %v", err)
}

func TestANodeThatCannotEnforceSaysWhy(t *testing.T) {
	t.Parallel()
	t.Run("bridged traffic bypasses netfilter", func(t *testing.T) {
		s := inParallel(t, bridged)
		web, stranger := s.pod("web"), s.pod("stranger")
		s.policy("web", webFromFriend)
		expect(t, denied(stranger, web, 80))
		s.onNode(func() error { return sysctl("bridge/bridge-nf-call-ip6tables", "0") })
		s.enforcer.awaitUnready("set net.bridge.bridge-nf-call-ip6tables to 1")
		assert.Zero(t, s.enforcer.metric("enforcing"))
		assert.Error(t, runAll(denied(stranger, web, 80)), "the warning is true")
		s.onNode(func() error { return sysctl("bridge/bridge-nf-call-ip6tables", "1") })
		s.enforcer.awaitReady()
	})
	t.Run("kube-proxy uses IPVS", func(t *testing.T) {
		s := inParallel(t, routed)
		s.onNode(func() error {
			return netlink.LinkAdd(&netlink.Bridge{Name: "kube-ipvs0"})
		})
		s.enforcer.awaitUnready("kube-proxy uses IPVS")
	})
	t.Run("it lacks NET_ADMIN", func(t *testing.T) {
		s := inParallel(t, routed)
		s.enforcer.stop()
		s.enforcer.launcher = []string{"setpriv", "--bounding-set=-net_admin"}
		s.enforcer.start()
		s.enforcer.awaitUnready("needs root with the capability NET_ADMIN")
	})
	t.Run("strict mode has no range to hold", func(t *testing.T) {
		s := inParallel(t, routed, "--mode=strict")
		node := &corev1.Node{Name: s.node.name}
		s.delete(node)
		s.enforcer.awaitUnready("does not exist")
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: s.node.addresses[0].String()}}
		s.create(node)
		s.enforcer.awaitUnready("has no spec.podCIDRs")
	})
}

// This runs alone, since all enforcers share their permissions.
func TestANamespaceThatCannotBeReadIsNotOpened(t *testing.T) {
	s := newSite(t, routed)
	web := s.pod("web")
	s.policy("web", webFromFriend)
	expect(t, denied(s.outside, web, 80))

	s.enforcer.stop()
	s.delete(&rbacv1.ClusterRoleBinding{Name: "podfitter-node-slices"})
	defer func() { require.NoError(t, cluster.ApplyRBAC(t.Context(), feature)) }()
	s.enforcer.args = []string{"--namespaces=" + s.namespace}
	s.enforcer.start()
	s.enforcer.awaitUnready("namespace " + s.namespace + " cannot be read")
	assert.NoError(t, runAll(denied(s.outside, web, 80)))
}

// This runs alone, since all enforcers share the DaemonSet and its permissions.
func TestRulesGoOnlyWhenNoEnforcerWillFollow(t *testing.T) {
	s := newSite(t, routed)
	e, web := s.enforcer, s.pod("web")
	s.policy("web", webFromFriend)
	objects, err := controlplane.RenderChart(t.Context(), feature)
	require.NoError(t, err)
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return object.GetKind() != "DaemonSet" })
	require.NoError(t, cluster.Apply(t.Context(), "", objects...))
	own := metav1.ObjectMeta{Namespace: install.DefaultSystemNamespace, Name: install.EnforcerName}
	node := &corev1.Node{Name: s.node.name}
	restart := func() {
		e.kill()
		e.start()
		e.awaitReady()
		expect(t, denied(s.outside, web, 80))
	}
	assertRemoved := func(when string) {
		assert.Zero(t, s.inventory(), when)
		assert.NoError(t, runAll(allowed(s.outside, web, 80)), when)
	}

	restart()
	s.slice("names", "names", `egress: [{domainName: example.com}]`, web)
	controlplane.Eventually(t, func(collect *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(collect, cluster.Client.List(t.Context(), &events, client.InNamespace(own.Namespace), client.MatchingFields{"reason": "EntryIgnored"}))
		require.NotEmpty(collect, events.Items)
		assert.Equal(collect, own.Name, events.Items[0].Regarding.Name)
		assert.Regexp(collect, s.node.name+`.*example.com`, events.Items[0].Note)
	})
	s.patch(&appsv1.DaemonSet{ObjectMeta: own}, `{"spec":{"template":{"metadata":{"annotations":{"upgraded":"true"}}}}}`)
	e.stop()
	require.NoError(t, runAll(denied(s.outside, web, 80)), "after an upgrade")
	_, err = e.run("cleanup")
	require.NoError(t, err)
	assertRemoved("by hand")

	s.patch(node, `{"metadata":{"labels":{"kubernetes.io/os":null}}}`)
	restart()
	e.stop()
	assertRemoved("once the node is left out")
	s.patch(node, `{"metadata":{"labels":{"kubernetes.io/os":"linux"}}}`)

	restart()
	binding := &rbacv1.RoleBinding{Namespace: own.Namespace, Name: "podfitter-node-system"}
	s.delete(binding)
	defer func() { require.NoError(t, cluster.ApplyRBAC(t.Context(), feature)) }()
	s.delete(&appsv1.DaemonSet{ObjectMeta: own})
	// A kubelet would stop the enforcer only once the garbage collector has deleted its pod.
	controlplane.Eventually(t, func(collect *assert.CollectT) {
		var pods corev1.PodList
		require.NoError(collect, cluster.Client.List(t.Context(), &pods, client.InNamespace(own.Namespace)))
		assert.Empty(collect, pods.Items)
	})
	e.stop()
	assertRemoved("once the DaemonSet and the permission to read it are gone")
}
