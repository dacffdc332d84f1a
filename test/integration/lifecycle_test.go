package integration

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

func (s *scene) whileDown(do func()) {
	s.T.Helper()
	require.NoError(s.T, s.manager.Stop())
	do()
	require.NoError(s.T, s.manager.Start(s.T.Context()))
}

func TestConfigAcrossInstallRestartAndOutage(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	secret, deployment := fixture.Secret(s.NS, "db", "A"), s.consumer("web", 2)
	s.Create(secret, deployment)
	pods := s.waitPods("web", 2, running)

	t.Log("installing adopts running pods")
	s.start()
	s.waitPods("web", 2, stamped)
	s.staysPut(pods)

	t.Log("a restart writes nothing, even where lists cannot be streamed")
	for i := range 250 {
		s.Create(fixture.Secret(s.NS, fmt.Sprint("before-db-", i), "spread over several pages"))
	}
	since := time.Now()
	s.manager.Options.Env = []string{"KUBE_FEATURE_WatchListClient=false"}
	s.whileDown(func() {})
	s.staysPut(pods)
	assert.Empty(t, s.calls(since))

	t.Log("a change during an outage is caught, and one that was undone is not")
	s.whileDown(func() { s.setKey(secret, "key", "B") })
	pods = s.waitReplaced(pods)
	s.whileDown(func() { s.setKey(secret, "key", "C"); s.setKey(secret, "key", "B") })
	s.staysPut(pods)

	t.Log("a deleted key is put back, and a lost one rolls nothing")
	key := &corev1.Secret{Namespace: install.DefaultSystemNamespace, Name: confighash.KeySecretName}
	require.NoError(t, s.Refresh(key))
	material := slices.Clone(key.Data["key"])
	s.Delete(key)
	s.Eventually(func(c *assert.CollectT) { assert.NoError(c, s.Refresh(key)) })
	assert.Equal(t, material, key.Data["key"])
	s.whileDown(func() { s.Delete(key) })
	s.waitPods("web", 2, func(pod corev1.Pod) bool {
		return pod.Annotations[confighash.StampAnnotation] != pods[0].Annotations[confighash.StampAnnotation]
	})
	s.staysPut(pods)

	t.Log("a pause period outlasts a restart, and never pauses the Deployment")
	s.Patch(deployment, `{"metadata":{"annotations":{"deployment.reloader.stakater.com/pause-period":"1h"}}}`)
	s.setKey(secret, "key", "D")
	s.Eventually(func(c *assert.CollectT) {
		require.NoError(c, s.Refresh(deployment))
		assert.Contains(c, deployment.Annotations[workload.RecordAnnotation], "heldSince")
	})
	held := deployment.Annotations[workload.RecordAnnotation]
	s.whileDown(func() { s.setKey(secret, "key", "E") })
	s.staysPut(pods)
	require.NoError(t, s.Refresh(deployment))
	assert.Equal(t, held, deployment.Annotations[workload.RecordAnnotation])
	assert.False(t, deployment.Spec.Paused)
	s.Patch(deployment, `{"metadata":{"annotations":{"deployment.reloader.stakater.com/pause-period":"2s"}}}`)
	s.waitReplaced(pods)
	assert.Equal(t, 2, s.rollouts("web"))
}

func TestReportModeAndTheClusterWideLimit(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	s.start("--rollouts=report")
	secret, names := fixture.Secret(s.NS, "db", "A"), []string{"a", "b", "c", "d", "e"}
	s.Create(secret)
	for _, name := range names {
		deployment := s.consumer(name, 1)
		manualStatus(&deployment.Spec.Template) // A new pod is ready only when the test says so.
		s.Create(deployment)
		s.setStatus(s.waitPods(name, 1, stamped)[0], healthy)
	}
	rolled := func() []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.rollouts(name) == 0 })
	}
	settlesAt := func(count int) {
		t.Helper()
		s.Eventually(func(c *assert.CollectT) { assert.GreaterOrEqual(c, len(rolled()), count) })
		s.staysPut()
		require.Len(t, rolled(), count)
	}

	s.setKey(secret, "key", "B")
	assert.Contains(t, s.waitEvent("a", "WouldRoll"), "Secret db changed")
	s.Eventually(func(c *assert.CollectT) {
		assert.Equal(c, 5.0, s.metric("podfitter_stale_workloads", controlplane.Labels{"reason": "WouldRoll"}))
	})
	settlesAt(0)

	s.manager.Options.Args = slices.Concat(quickArgs, []string{"--max-concurrent-rollouts=2"})
	s.whileDown(func() {})
	settlesAt(2)
	assert.Equal(t, 2.0, s.metric("podfitter_rollouts_total", nil))
	s.whileDown(func() {})
	settlesAt(2)
	assert.Equal(t, 2.0, s.metric("podfitter_rollouts_in_progress", nil))

	for _, pod := range s.pods(rolled()[0]) {
		if !running(pod) {
			s.setStatus(pod, healthy)
		}
	}
	settlesAt(3)

	s.manager.Options.Args = append(s.manager.Options.Args, "--rollout-stuck-after=1s")
	s.whileDown(func() {})
	settlesAt(5)
}

func TestPodsThatMissedInjectionInAnOutageAreRecovered(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	s.start()
	proxy := fixture.Proxy(s.NS, "db", "Deployment", "web")
	s.Create(fixture.Deployment(s.NS, "web", 2))
	pods := s.waitPods("web", 2, running)
	s.Create(proxy)
	pods = s.waitReplaced(pods, injected)

	// The template now has the annotation, and the trigger for this very target.
	s.whileDown(func() {
		s.Delete(&admissionv1.MutatingWebhookConfiguration{Name: install.Name})
		s.Eventually(func(c *assert.CollectT) {
			assert.NoError(c, s.Client.Create(t.Context(), fixture.Pod(s.NS, "probe"), client.DryRunAll))
		})
		s.Delete(&pods[0])
		pods = s.waitPods("web", 2, running)
		require.True(t, slices.ContainsFunc(pods, notInjected))
	})
	s.waitReplaced(pods, injected)
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")

	t.Log("an owner kind that is installed later is followed")
	crds, err := controlplane.ReadManifest(ownerCRDs)
	require.NoError(t, err)
	require.NoError(t, s.Apply(t.Context(), "", crds...))
	output, err := s.kubectl("", "wait", "--for=condition=Established", "crd/rollouts.argoproj.io")
	require.NoError(t, err, output)
	late := fixture.ProxyByLabel(s.NS, "late", "Rollout", "canary")
	s.Create(late)
	s.createRollout("canary", nil)
	assert.True(t, injected(s.waitPods("canary", 1)[0]))
	s.waitStatus(late, finished, "Rollout/canary UpToDate")

	t.Log("no proxy is taken away because podfitter can see less")
	pods, canary := s.pods("web"), s.pods("canary")
	for _, narrower := range []string{"--owner-kinds=", "--features=config-hash"} {
		s.manager.Options.Args = append(s.manager.Options.Args, narrower)
		s.whileDown(func() {})
		s.staysPut(pods, canary)
	}
}

func TestNamespacesLimitWhatIsServed(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	outside := s.neighbour()
	since := time.Now()
	s.start("--features=auth-proxy", "--namespaces="+s.NS+",not-created-yet")
	for _, each := range []*scene{s, outside} {
		each.Create(fixture.Proxy(each.NS, "db", "Deployment", "web"), each.consumer("web", 1))
	}
	s.waitPods("web", 1, injected, func(pod corev1.Pod) bool { return pod.Annotations[confighash.StampAnnotation] == "" })
	outside.staysPut(outside.waitPods("web", 1, notInjected))

	calls, err := s.APICalls(since)
	require.NoError(t, err)
	assert.Empty(t, calls.In(outside.NS))
	assert.Empty(t, calls.To("pods").In(metav1.NamespaceAll))
	assert.Empty(t, calls.To("configmaps"), "config-hash is off")
}

func TestTwoReplicasAgreeAndOnlyOneRolls(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	s.start("--leader-elect")
	admitter := s.manager
	s.Eventually(func(c *assert.CollectT) { assert.Equal(c, 1.0, s.metric("leader_election_master_status", nil)) })
	other := s.RunManager(t, controlplane.ManagerOptions{Args: admitter.Options.Args, WebhookURL: admitter.WebhookURL()})
	secret, pods := s.runConsumer(2)
	s.setKey(secret, "key", "B")
	pods = s.waitReplaced(pods)

	t.Log("after a failover one replica stamps the pods and the other judges them")
	s.whileDown(func() {
		s.manager = other
		s.Eventually(func(c *assert.CollectT) { assert.Equal(c, 1.0, s.metric("leader_election_master_status", nil)) })
		s.manager = admitter
	})
	s.staysPut(pods)
	s.setKey(secret, "key", "C")
	s.staysPut(s.waitReplaced(pods))
	assert.Equal(t, 2, s.rollouts("web"))
	assert.Zero(t, s.metric("podfitter_rollouts_total", nil))
}
