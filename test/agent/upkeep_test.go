package agent

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/standin/stack"
)

func kill(elastic *stack.Stack) {
	elastic.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
}

func TestACertificateIsRenewedWhileKibanaIsDead(t *testing.T) {
	s := alone(t)
	elastic := s.startStack(version)
	s.apply("fleet", server+enrolled+deployment)
	pod, first := s.pod("fleet"), s.serving()

	kill(elastic)
	s.restartWith("--agent-cert-validity=10s")
	s.held("fleet", agentv1.ReasonReferenceFailed, "HTTP 503")
	// Damage brings on a short-lived certificate, whose renewal is then on a timer.
	s.patch("fleet-agent-http-certs-internal", &corev1.Secret{}, `{"data":{"tls.key":null}}`)
	var second *certs.KeyPair
	s.Eventually(func(c *assert.CollectT) {
		require.NotEmpty(c, s.secret("fleet-agent-http-certs-internal")["tls.key"])
		second = s.serving()
	})
	assert.False(t, first.Equal(second))
	s.Eventually(func(c *assert.CollectT) {
		assert.True(c, s.serving().Certificate().NotAfter.After(second.Certificate().NotAfter))
	})
	s.waitGone(pod.Name, &corev1.Pod{})
}

// The agent is in kube-system, where only its template can roll it.
func TestARotationEndsWhileKibanaIsDead(t *testing.T) {
	s := inParallel(t)
	elastic := s.startStack(version)
	system := &scene{controlplane.Scene{ControlPlane: cluster.ControlPlane, T: t, NS: metav1.NamespaceSystem}}
	require.NoError(t, cluster.CreateNamespace(t.Context(), system.NS))
	system.putSecret("kibana", stack.Reference(elastic.Kibana))
	agentOf := func(name string) string {
		return inFleet + enrolled + deployment + "fleetServerRef: {name: " + name + ", namespace: " + s.NS + "}\n"
	}
	s.apply("fleet", server+enrolled+deployment)
	s.apply("other", server+deployment)
	system.apply("nodes", agentOf("fleet"))
	s.apply("moving", agentOf("other"))
	system.ready("nodes")
	moving, others := s.pod("moving"), s.roots("other-agent-http-certs-public")

	kill(elastic)
	s.apply("fleet", server+enrolled+deployment+"image: changed")
	system.apply("nodes", agentOf("fleet")+"image: changed")
	s.held("fleet", agentv1.ReasonEnrollmentFailed)
	system.held("nodes", agentv1.ReasonEnrollmentFailed)
	old := s.roots("fleet-agent-http-certs-public")
	s.delete("fleet-agent-http-ca-internal", &corev1.Secret{})
	s.Eventually(func(c *assert.CollectT) { assert.False(c, old.Equal(s.roots("fleet-agent-http-certs-public"))) })
	roots := certs.Bundle{s.keyPair("fleet-agent-http-ca-internal").Certificate()}
	s.awaitSigner(roots)
	s.Eventually(func(c *assert.CollectT) { assert.True(c, roots.Equal(system.roots("nodes-agent-fleetserver-ca"))) })
	for _, pod := range append(s.pods("fleet"), system.pods("nodes")...) {
		assert.NotEqual(t, "changed", pod.Spec.Containers[0].Image, "the rest of the spec waits")
	}

	s.apply("moving", agentOf("fleet"))
	s.held("moving", agentv1.ReasonEnrollmentFailed)
	time.Sleep(quiet)
	assert.True(t, others.Equal(s.roots("moving-agent-fleetserver-ca")), "its pod still connects to the other server")
	assert.Equal(t, moving.UID, s.pods("moving")[0].UID)
}

func TestAPausedOrInvalidServersCertificateIsRenewedAsItIs(t *testing.T) {
	s := alone(t)
	invalid := s.neighbour()
	s.restartWith("--agent-cert-validity=10s")
	for _, scene := range []*scene{s, invalid} {
		scene.apply("fleet", server+deployment)
		scene.ready("fleet")
	}
	s.apply("fleet", server+deployment+"http: {tls: {selfSignedCertificate: {subjectAltNames: [{dns: new.example}]}}}", agentv1.PauseAnnotation, "true")
	// A change of annotations alone does not pass the validator.
	invalid.apply("fleet", server+deployment, agentv1.IssuerAnnotation, "not/an/issuer")
	s.held("fleet", agentv1.ReasonPaused)
	invalid.held("fleet", agentv1.ReasonInvalid)

	revisions, rolled := s.revisions("fleet"), invalid.revisions("fleet")
	for scene, old := range map[*scene]*certs.KeyPair{s: s.serving(), invalid: invalid.serving()} {
		scene.Eventually(func(c *assert.CollectT) {
			assert.True(c, scene.serving().Certificate().NotAfter.After(old.Certificate().NotAfter))
		})
		assert.Equal(t, old.Hosts(), scene.serving().Hosts())
		assert.True(t, scene.roots("fleet-agent-http-certs-public").Trusts(scene.serving(), time.Now()))
	}
	invalid.Eventually(func(c *assert.CollectT) { assert.NotEqual(c, rolled, invalid.revisions("fleet")) })
	s.await("fleet", agentv1.ConditionAdvisory, agentv1.ReasonCheckSpec, "restart it")
	assert.Equal(t, revisions, s.revisions("fleet"))
}
