package work

import (
	"net/http"
	"os/exec"
	"path"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/podfitter/podfitter/api/cluster/v1beta1"
	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

// vanish removes a Work as someone would who clears its finalizer by hand.
func (s *scene) vanish(name string) {
	s.T.Helper()
	s.deleteWork(name)
	require.NoError(s.T, s.hub.Client.Patch(s.T.Context(), s.workStub(name), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
}

func TestVanishedWorkIsFlaggedAndNoLongerApplied(t *testing.T) {
	needControlPlanes(t)
	s := private(t, upstream.ControlPlane, own.ControlPlane)
	s.manager.Options.Args = append(s.manager.Options.Args, "--prune-grace=1h")
	s.start()
	for _, name := range []string{"watched", "missed"} {
		s.put(name, byDefault, configMap(name, "k: v"))
		s.awaitApplied(name)
	}
	flagged := func(name string) {
		s.Eventually(func(c *assert.CollectT) {
			assert.Contains(c, s.record(c, name).Annotations, placement.OrphanedAnnotation)
		})
	}
	s.vanish("watched")
	flagged("watched")
	s.edit(configMap("watched", ""), `{data: {k: changed}}`)
	time.Sleep(time.Second)
	assert.Equal(t, "changed", s.data(t, "watched")["k"])

	s.manager.Kill()
	s.vanish("missed")
	s.start()
	flagged("missed")

	// A Work of the same name adopts the record, and any other may take its objects.
	s.put("watched", byDefault, configMap("watched", "k: v"), configMap("missed", "k: taken"))
	s.awaitApplied("watched")
	assert.NotContains(t, s.record(t, "watched").Annotations, placement.OrphanedAnnotation)
	assert.Equal(t, []string{"watched"}, s.owners(t, configMap("missed", "")))
}

func TestUnreachableHubDeletesNothing(t *testing.T) {
	needControlPlanes(t)
	s := private(t, upstream.ControlPlane, own.ControlPlane)
	// With stalled, watches stay open and silent, and all else is a bare 404, as behind a confused proxy.
	var stalled atomic.Bool
	proxy := interpose(t, s.hubKubeconfig, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if stalled.Load() {
			http.NotFound(w, r)
			return
		}
		forward.ServeHTTP(mutable{w, &stalled}, r)
	})
	s.manager.Options.Args = append(s.manager.Options.Args, "--prune-grace=5s")
	s.start()
	s.put("w", byDefault, configMap("kept", "k: v"), configMap("wavering", ""))
	s.awaitApplied("w")
	uid := s.live(t, configMap("wavering", "")).GetUID()

	// The applier hears that the object has left, but not that it is back.
	s.put("w", byDefault, configMap("kept", "k: v"))
	s.awaitApplied("w")
	stalled.Store(true)
	s.put("w", byDefault, configMap("kept", "k: v"), configMap("wavering", ""))
	s.Eventually(func(c *assert.CollectT) {
		assert.Regexp(c, "Reconciler error.*listing the hub's Works", s.manager.Logs())
	})

	s.edit(configMap("kept", ""), `{data: {k: drifted}}`)
	s.awaitData("kept", map[string]string{"k": "v"})
	require.NoError(t, s.manager.Restart(t.Context()))
	time.Sleep(time.Second)
	assert.Empty(t, s.record(t, "w").Annotations)

	stalled.Store(false)
	proxy.CloseClientConnections()
	s.awaitReasons("w", placement.Applied, placement.Applied)
	assert.Equal(t, uid, s.live(t, configMap("wavering", "")).GetUID())
}

// mutable drops the rest of a response once muted.
type mutable struct {
	http.ResponseWriter
	muted *atomic.Bool
}

func (m mutable) Write(data []byte) (int, error) {
	if m.muted.Load() {
		return len(data), nil
	}
	return m.ResponseWriter.Write(data)
}

func (m mutable) Unwrap() http.ResponseWriter { return m.ResponseWriter }

func TestHubCredentialsRotateWithoutARestart(t *testing.T) {
	needControlPlanes(t)
	s := private(t, own.ControlPlane, upstream.ControlPlane)
	s.start()
	s.put("w", byDefault, configMap("a", "k: before"))
	s.awaitApplied("w")

	require.NoError(t, s.hub.Client.Delete(t.Context(), &rbacv1.RoleBinding{Namespace: s.hubNamespace, Name: "member"}))
	reachable := func(want float64) {
		s.Eventually(func(c *assert.CollectT) {
			samples, err := s.manager.Metrics(t.Context())
			require.NoError(c, err)
			assert.Equal(c, want, samples.Sum("podfitter_work_hub_reachable", nil))
		})
	}
	reachable(0)
	require.NoError(t, s.issueHubCredentials(t.Context(), "successor"))
	reachable(1)
	s.put("w", byDefault, configMap("a", "k: after"))
	s.awaitApplied("w")
}

func TestMemberJoinsSendsHeartbeatsAndLeaves(t *testing.T) {
	needControlPlanes(t)
	s := private(t, upstream.ControlPlane, own.ControlPlane)
	order := &cluster.InternalMemberCluster{
		Namespace: s.hubNamespace, Name: s.memberName,
		Spec: cluster.Spec{State: cluster.Join, HeartbeatPeriodSeconds: 1},
	}
	require.NoError(t, s.hub.Client.Create(t.Context(), order))
	require.NoError(t, s.hub.Client.Status().Patch(t.Context(), order, client.RawPatch(types.MergePatchType, []byte(`{"status":{"agentStatus":[{"type":"OtherAgent"}]}}`))))
	awaitAgent := func(joined metav1.ConditionStatus, after time.Time) (agent cluster.AgentStatus) {
		s.Eventually(func(c *assert.CollectT) {
			require.NoError(c, s.hub.Client.Get(t.Context(), client.ObjectKeyFromObject(order), order))
			require.Len(c, order.Status.AgentStatus, 2)
			agent = order.Status.AgentStatus[1]
			assert.True(c, meta.IsStatusConditionPresentAndEqual(agent.Conditions, cluster.ConditionJoined, joined))
			assert.True(c, agent.LastReceivedHeartbeat.After(after))
		})
		return agent
	}
	s.start()
	agent := awaitAgent(metav1.ConditionTrue, time.Time{})
	assert.True(t, meta.IsStatusConditionTrue(agent.Conditions, cluster.ConditionHealthy))
	assert.Equal(t, "1", order.Status.Properties[cluster.NodeCountProperty].Value)
	awaitAgent(metav1.ConditionTrue, agent.LastReceivedHeartbeat.Time)
	for _, name := range []string{"racing", "later"} {
		s.put(name, byDefault, configMap(name, "k: v"))
		s.awaitApplied(name)
	}

	// A hub does not wait for the member before it deletes Works.
	require.NoError(t, s.hub.Client.Patch(t.Context(), order, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"state":"Leave"}}`))))
	s.deleteWork("racing")
	awaitAgent(metav1.ConditionFalse, time.Time{})
	s.awaitWorkGone("racing")

	require.NoError(t, s.hub.Client.Delete(t.Context(), order))
	require.NoError(t, s.manager.Restart(t.Context()))
	s.Eventually(func(c *assert.CollectT) { assert.Contains(c, s.manager.Logs(), "standalone") })
	time.Sleep(time.Second)
	assert.Empty(t, s.work(t, "later").Finalizers)
	s.deleteWork("later")
	s.awaitWorkGone("later")
	for _, name := range []string{"racing", "later"} {
		assert.Equal(t, []string{name}, s.owners(t, configMap(name, "")))
	}
}

func TestLeaveThatOvertakesAPruneDeletesNothing(t *testing.T) {
	needControlPlanes(t)
	s := private(t, upstream.ControlPlane, own.ControlPlane)
	order := &cluster.InternalMemberCluster{
		Namespace: s.hubNamespace, Name: s.memberName,
		Spec: cluster.Spec{State: cluster.Join, HeartbeatPeriodSeconds: 60},
	}
	require.NoError(t, s.hub.Client.Create(t.Context(), order))
	// The hub orders the leave, and deletes a Work, just as a prune asks what is wanted.
	var armed atomic.Bool
	interpose(t, s.hubKubeconfig, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if path.Base(r.URL.Path) == "works" && !r.URL.Query().Has("watch") && armed.CompareAndSwap(true, false) {
			assert.NoError(t, s.hub.Client.Patch(t.Context(), order, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"state":"Leave"}}`))))
			assert.NoError(t, s.hub.Client.Delete(t.Context(), s.workStub("tenant")))
		}
		forward.ServeHTTP(w, r)
	})
	s.start()
	s.put("base", byDefault, namespaceManifest, configMap("dropped", ""))
	s.put("tenant", byDefault, insideNamespace)
	s.awaitApplied("base")
	s.awaitApplied("tenant")

	armed.Store(true)
	s.put("base", byDefault)
	s.awaitWorkGone("tenant")
	for _, manifest := range []string{namespaceManifest, insideNamespace, configMap("dropped", "")} {
		assert.Nil(t, s.live(t, manifest).GetDeletionTimestamp())
	}
}

func TestSecondReplicaWaitsAndThenFinishesWhatTheFirstBegan(t *testing.T) {
	needControlPlanes(t)
	s := private(t, own.ControlPlane, upstream.ControlPlane)
	s.manager.Options.Args = append(s.manager.Options.Args, "--leader-elect", "--system-namespace="+s.NS)
	options := s.manager.Options
	s.manager.Options.Args = slices.Concat(options.Args, []string{"--prune-grace=1h"})
	s.start()
	s.put("w", byDefault, configMap("kept", "k: v"), configMap("dropped", ""))
	s.awaitApplied("w")
	uid := s.live(t, configMap("kept", "")).GetUID()

	// With its short grace, the follower would prune if it acted.
	follower, err := s.member.StartManager(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(follower.Kill)
	s.put("w", byDefault, configMap("kept", "k: v"))
	s.awaitApplied("w")
	time.Sleep(pastGrace)
	assert.Equal(t, []string{"w"}, s.owners(t, configMap("dropped", "")))

	s.manager.Kill()
	s.edit(configMap("kept", ""), `{data: {k: drifted}}`)
	s.awaitGone(configMap("dropped", ""))
	s.awaitData("kept", map[string]string{"k": "v"})
	assert.Equal(t, uid, s.live(t, configMap("kept", "")).GetUID())
}

func TestApplierAloneAndCombinedOnItsOwnHubThenUninstalled(t *testing.T) {
	needControlPlanes(t)
	// Uninstalling acts on the whole cluster, and no other test has webhooks or a Lease there.
	s := private(t, own.ControlPlane, own.ControlPlane)
	s.manager.Options.Args = []string{"--features=work", "--member-name=" + s.memberName, "--leader-elect"}
	s.start()
	s.put("w", byDefault, configMap("a", "k: alone"))
	s.awaitApplied("w")
	var leases coordinationv1.LeaseList
	require.NoError(t, own.Client.List(t.Context(), &leases, client.InNamespace(install.DefaultSystemNamespace)))
	require.Len(t, leases.Items, 1)
	assert.Equal(t, "podfitter-work", leases.Items[0].Name)
	s.awaitGone(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: podfitter}}`)
	s.awaitGone(`{apiVersion: v1, kind: Secret, metadata: {name: podfitter-serving-cert, namespace: podfitter-system}}`)

	s.manager.Options.Args = []string{"--features=work,config-hash", "--member-name=" + s.memberName, "--namespaces=" + s.NS, "--cert-propagation-delay=100ms"}
	require.NoError(t, s.manager.Restart(t.Context()))
	s.put("w", byDefault, configMap("a", "k: combined"))
	s.awaitApplied("w")

	binary, err := controlplane.Binary()
	require.NoError(t, err)
	uninstall := func(flags ...string) {
		output, err := exec.CommandContext(t.Context(), binary, append([]string{"uninstall", "--kubeconfig=" + own.Kubeconfig}, flags...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	// Another agent's Work has the same finalizer.
	theirs := s.workStub("theirs")
	theirs.Finalizers = []string{placement.Finalizer}
	require.NoError(t, s.manager.Stop())
	require.NoError(t, own.Client.Create(t.Context(), theirs, client.FieldOwner("someone")))
	uninstall()
	assert.Empty(t, s.work(t, "w").Finalizers)
	assert.Equal(t, []string{placement.Finalizer}, s.work(t, "theirs").Finalizers)
	uninstall("--member-name=" + s.memberName)
	assert.Empty(t, s.work(t, "theirs").Finalizers)

	s.deleteWork("w")
	s.awaitWorkGone("w")
	assert.Equal(t, "combined", s.data(t, "a")["k"])
	assert.Equal(t, []string{"w"}, s.owners(t, configMap("a", "")))
}
