package agent

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

func (s *scene) writesSince(since time.Time) controlplane.APICalls {
	calls, err := cluster.APICalls(since)
	assert.NoError(s.T, err)
	return calls.In(s.NS).Writes()
}

// settle waits for a quiet spell without a write.
func (s *scene) settle() {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) { assert.Empty(c, s.writesSince(time.Now().Add(-quiet))) })
}

func TestCrashesPileUpNoTokensAndARestartChangesNothing(t *testing.T) {
	s := alone(t)
	elastic := s.startStack(version)
	crashed := make(chan struct{})
	crashAfter := func(path string) {
		loseReplies(elastic, path, func(http.ResponseWriter) {
			cluster.Manager.Kill()
			crashed <- struct{}{}
		})
	}
	awaitCrash := func() {
		select {
		case <-crashed:
		case <-time.After(timeout):
			require.Fail(t, "the call was never made")
		}
	}
	s.apply("logs", standalone+shipping+"statefulSet: {}")
	s.apply("nodes", inFleet+"daemonSet: {}\nfleetServerRef: {name: fleet}")
	crashAfter("enrollment_api_keys")
	s.apply("fleet", server+enrolled+shipping+deployment)
	awaitCrash()
	crashAfter("credential/token")
	require.NoError(t, cluster.Manager.Launch())
	awaitCrash()
	elastic.Intercept(nil)
	require.NoError(t, cluster.Manager.Start(t.Context()))

	before := map[string]corev1.Pod{"fleet": s.pod("fleet"), "nodes": s.pod("nodes"), "logs": s.pod("logs")}
	enrollment, service := tokensOf(elastic)
	assert.Equal(t, []string{s.variables(before["fleet"])["FLEET_ENROLLMENT_TOKEN"]}, enrollment)
	assert.Equal(t, []string{s.variables(before["fleet"])["FLEET_SERVER_SERVICE_TOKEN"]}, service)

	s.settle()
	since, posts, checks := time.Now(), elastic.Calls("POST"), len(elastic.Calls("enrollment_api_keys/"))
	require.NoError(t, cluster.Manager.Restart(t.Context()))
	s.Eventually(func(c *assert.CollectT) { assert.Len(c, elastic.Calls("enrollment_api_keys/"), checks+1) })
	time.Sleep(quiet / 2)

	// Once settled, a look at the Agents calls nobody.
	calls := elastic.Calls("")
	for name := range before {
		s.patch(name, &agentv1.Agent{}, `{"metadata":{"labels":{"poked":"true"}}}`)
	}
	time.Sleep(quiet)
	assert.Equal(t, calls, elastic.Calls(""))
	assert.Equal(t, posts, elastic.Calls("POST"))
	assert.Empty(t, s.writesSince(since))
	for name, pod := range before {
		assert.Equal(t, pod.UID, s.pod(name).UID)
	}
}

func TestAGlobalCASignsAndRenewalIsScheduled(t *testing.T) {
	s := alone(t)
	global, dir := newAuthority(t), t.TempDir()
	for name, content := range global.files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	s.restartWith("--agent-ca-dir="+dir, "--agent-cert-validity=10s")
	s.apply("fleet", server+deployment)
	s.apply("thief", server+deployment+"http: {tls: {selfSignedCertificate: {subjectAltNames: [{dns: podfitter.podfitter-system.svc}]}}}")
	pod := s.pod("fleet")
	first := s.serving()
	assert.NoError(t, global.roots().Verify(first, first.Certificate().NotAfter))
	assert.Empty(t, s.secret("fleet-agent-http-ca-internal"))
	s.held("thief", agentv1.ReasonNoCertificate, "another namespace")

	s.pod("fleet", pod)
	assert.False(t, first.Equal(s.serving()))
}

// It removes the validator, so it runs alone.
func TestAnAgentThatWasStoredInvalidStopsNoOther(t *testing.T) {
	s := alone(t)
	require.NoError(t, cluster.Manager.Stop())
	validator := &admissionv1.ValidatingWebhookConfiguration{}
	validator.Name = install.Name
	require.NoError(t, cluster.Client.Delete(t.Context(), validator))
	broken := s.manifest("broken", standalone+"deployment: {podTemplate: {spec: {containers: 3}}}")
	s.Eventually(func(c *assert.CollectT) { assert.NoError(c, cluster.Client.Create(t.Context(), broken)) })
	require.NoError(t, cluster.Manager.Start(t.Context()))

	s.apply("logs", standalone+deployment)
	s.ready("logs")
	s.awaitEvent("Warning Invalid: spec: json: cannot unmarshal number")
	require.NoError(t, cluster.Client.Delete(t.Context(), broken))

	var pods admissionv1.MutatingWebhookConfiguration
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: install.Name}, &pods))
	assert.Len(t, pods.Webhooks, 1, "an Agent does not close its namespace")
}
