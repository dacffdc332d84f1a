package work

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/test/controlplane"
)

// KubeFleet's programs listen on every interface, so run these in a network namespace that has only loopback.

// runPeer starts one of KubeFleet's programs, and returns what stops it.
func runPeer(tb testing.TB, binary string, env []string, args ...string) (stop func()) {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "peer.log"))
	require.NoError(tb, err)
	cmd := exec.CommandContext(tb.Context(), binary, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, log, log
	require.NoError(tb, cmd.Start())
	stop = func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	}
	tb.Cleanup(func() {
		stop()
		log.Close()
		if output, _ := os.ReadFile(log.Name()); tb.Failed() {
			tb.Logf("%s:\n%s", binary, output[max(0, len(output)-4000):])
		}
	})
	return stop
}

// runMemberAgent runs KubeFleet's member agent at its defaults, in the place of the link's applier.
func (l *link) runMemberAgent(tb testing.TB, binary string) (stop func()) {
	tb.Helper()
	token := filepath.Join(tb.TempDir(), "token")
	require.NoError(tb, os.WriteFile(token, []byte(l.hubToken), 0o600))
	return runPeer(tb, binary, []string{
		"KUBECONFIG=" + l.manager.Kubeconfig, "MEMBER_CLUSTER_NAME=" + l.memberName, "CONFIG_PATH=" + token,
		"HUB_SERVER_URL=" + l.hub.Config.Host, "HUB_CERTIFICATE_AUTHORITY=" + base64.StdEncoding.EncodeToString(l.hub.Config.CAData),
	}, "--property-provider=none")
}

func (s *scene) join() {
	s.T.Helper()
	require.NoError(s.T, s.hub.Apply(s.T.Context(), s.hubNamespace, s.object(
		`{apiVersion: cluster.kubernetes-fleet.io/v1beta1, kind: InternalMemberCluster, metadata: {name: `+s.memberName+`}, spec: {state: Join}}`)))
}

func TestKubeFleetHubPlacesThroughPodfitter(t *testing.T) {
	agent, crds := os.Getenv("KUBEFLEET_HUB_AGENT"), os.Getenv("KUBEFLEET_CRDS")
	if agent == "" || crds == "" {
		t.Skip("needs KUBEFLEET_HUB_AGENT and KUBEFLEET_CRDS")
	}
	hub := controlplane.New(t, controlplane.Options{CRDs: []string{crds}})
	s := private(t, hub, controlplane.New(t, controlplane.Options{Kubelet: true}))
	runPeer(t, agent, []string{"KUBECONFIG=" + hub.Kubeconfig}, "--enable-webhook=false", "--enable-cluster-inventory-apis=false",
		"--resource-snapshot-creation-minimum-interval=0s", "--resource-changes-collection-duration=0s")
	s.start()

	member := s.object(`{apiVersion: cluster.kubernetes-fleet.io/v1beta1, kind: MemberCluster, metadata: {name: ` + s.memberName + `},
		spec: {identity: {kind: ServiceAccount, name: member, namespace: ` + s.hubNamespace + `}, heartbeatPeriodSeconds: 5}}`)
	placing := s.object(`{apiVersion: placement.kubernetes-fleet.io/v1beta1, kind: ClusterResourcePlacement, metadata: {name: NS},
		spec: {resourceSelectors: [{group: "", version: v1, kind: Namespace, name: NS-x}]}}`)
	awaitTrue := func(object *unstructured.Unstructured, kind string) {
		s.Eventually(func(c *assert.CollectT) {
			object := object.DeepCopy()
			require.NoError(c, hub.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
			conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
			for _, condition := range conditions {
				if condition := condition.(map[string]any); condition["type"] == kind && condition["status"] == "True" {
					t.Log(object.GetKind(), kind, condition["reason"])
					return
				}
			}
			assert.Fail(c, "not "+kind, "%v", conditions)
		})
	}
	require.NoError(t, hub.Apply(t.Context(), "", member))
	awaitTrue(member, "Joined")

	app := strings.Replace(deployment("app", ""), "NS", "NS-x", 1)
	require.NoError(t, hub.Apply(t.Context(), "", s.object(namespaceManifest), s.object(insideNamespace), s.object(app), placing))
	awaitTrue(placing, "ClusterResourcePlacementAvailable")
	uid := s.live(t, app).GetUID()

	require.NoError(t, hub.Client.Delete(t.Context(), s.object(insideNamespace)))
	s.awaitGone(insideNamespace)

	require.NoError(t, hub.Client.Delete(t.Context(), member))
	s.Eventually(func(c *assert.CollectT) {
		assert.ErrorContains(c, hub.Client.Get(t.Context(), client.ObjectKeyFromObject(member), member.DeepCopy()), "not found")
	})
	assert.Equal(t, uid, s.live(t, app).GetUID(), "workloads stay after a leave")
}

func TestPodfitterAndKubeFleetsAgentFollowEachOther(t *testing.T) {
	agent := os.Getenv("KUBEFLEET_MEMBER_AGENT")
	if agent == "" {
		t.Skip("needs KUBEFLEET_MEMBER_AGENT")
	}
	needControlPlanes(t)
	s := private(t, upstream.ControlPlane, own.ControlPlane)
	s.join()
	stop := s.runMemberAgent(t, agent)
	held := placement.ApplyStrategy{WhenToApply: placement.ApplyIfNotDrifted, WhenToTakeOver: placement.TakeOverNever}
	app := deployment("app", "")
	s.put("w", held, app, configMap("drifted", "k: v"), configMap("edited", "old: v"), configMap("dropped", ""))
	s.awaitApplied("w")
	stop()
	hash := s.live(t, app).GetAnnotations()[placement.SpecHashAnnotation]

	s.edit(configMap("drifted", ""), `{data: {k: changed}}`)
	s.put("w", held, app, configMap("drifted", "k: v"), configMap("edited", "new: v"))
	s.start()
	s.awaitReasons("w", placement.Applied, placement.FoundDrifts, placement.Applied)
	s.awaitGone(configMap("dropped", ""))
	assert.Equal(t, hash, s.live(t, app).GetAnnotations()[placement.SpecHashAnnotation])
	assert.Equal(t, map[string]string{"new": "v"}, s.data(t, "edited"))
	assert.Equal(t, []string{"w"}, s.owners(t, configMap("edited", "")))

	require.NoError(t, s.manager.Stop())
	s.runMemberAgent(t, agent)
	s.put("w", held, configMap("drifted", "k: v"), configMap("edited", "newest: v"))
	s.awaitReasons("w", placement.FoundDrifts, placement.Applied)
	s.awaitGone(app)
	assert.Equal(t, map[string]string{"newest": "v"}, s.data(t, "edited"))
}
