package agent

import (
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
)

// onDelete leaves the moment of each pod's replacement to the test.
const onDelete = "daemonSet: {updateStrategy: {type: OnDelete}}\n"

func TestEachPhaseOfARotationWaitsForThePods(t *testing.T) {
	s := inParallel(t)
	tenant := s.neighbour()
	s.apply("fleet", server+onDelete)
	tenant.apply("nodes", inFleet+onDelete+"fleetServerRef: {name: fleet, namespace: "+s.NS+"}")
	serverPod, clientPod, old := s.pod("fleet"), tenant.pod("nodes"), s.serving()
	waitsFor := func(phase certs.Phase, pod corev1.Pod) {
		t.Helper()
		s.await("fleet", agentv1.ConditionCertificatesSteady, string(phase), "pod "+pod.Namespace+"/"+pod.Name)
	}

	s.delete("fleet-agent-http-ca-internal", &corev1.Secret{})
	waitsFor(certs.Publishing, serverPod)
	s.delete(serverPod.Name, &corev1.Pod{})
	serverPod = s.pod("fleet", serverPod)
	waitsFor(certs.Publishing, clientPod)
	time.Sleep(quiet)
	assert.True(t, old.Equal(s.serving()), "a running agent could not verify the new certificate")

	tenant.delete(clientPod.Name, &corev1.Pod{})
	waitsFor(certs.Retiring, serverPod)
	time.Sleep(quiet)
	trusted, renewed := tenant.roots("nodes-agent-fleetserver-ca"), s.serving()
	assert.False(t, old.Equal(renewed))
	assert.True(t, trusted.Trusts(old, time.Now()), "a running server still has the old certificate")
	assert.True(t, trusted.Trusts(renewed, time.Now()))

	s.delete(serverPod.Name, &corev1.Pod{})
	roots := certs.Bundle{s.keyPair("fleet-agent-http-ca-internal").Certificate()}
	s.awaitSigner(roots)
	s.Eventually(func(c *assert.CollectT) { assert.True(c, roots.Equal(tenant.roots("nodes-agent-fleetserver-ca"))) })
}

// handshake connects in memory, with what the Secrets hold now.
func handshake(s, tenant *scene, certificate *certs.KeyPair) error {
	serving := s.serving()
	if serving == nil || certificate == nil {
		return errors.New("a certificate is missing")
	}
	near, far := net.Pipe()
	defer near.Close()
	go func() {
		defer far.Close()
		connection := tls.Client(far, &tls.Config{
			MinVersion: tls.VersionTLS13, ServerName: "fleet-agent-http." + s.NS + ".svc",
			RootCAs: tenant.roots("nodes-agent-fleetserver-ca").Pool(), Certificates: []tls.Certificate{*certificate.TLS()},
		})
		_, _ = connection.Read(make([]byte, 1)) // The server's side tells the outcome.
	}()
	return tls.Server(near, &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{*serving.TLS()},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: s.roots("fleet-agent-client-trust-bundle").Pool(),
	}).HandshakeContext(s.T.Context())
}

func TestClientAuthenticationAcrossNamespacesTakesAGrant(t *testing.T) {
	s := inParallel(t)
	tenant := s.neighbour()
	s.apply("fleet", server+deployment+"http: {tls: {client: {authentication: true}}}")
	variables := s.variables(s.pod("fleet"))
	assert.Equal(t, "required", variables["FLEET_SERVER_CLIENT_AUTH"])
	assert.Contains(t, variables, "ELASTIC_AGENT_CERT_KEY")

	// This one brings a CA of its own, and is never granted anything.
	reference := inFleet + deployment + "fleetServerRef:\n  name: fleet\n  namespace: " + s.NS + "\n"
	intruder := newAuthority(t)
	own, err := certs.Signer{Authority: intruder.KeyPair, Validity: time.Hour}.Renew(certs.State{}, nil, time.Now())
	require.NoError(t, err)
	tenant.Create(&corev1.Secret{ObjectMeta: tenant.Named("own"), Data: own.Encode()})
	tenant.apply("uninvited", reference+"  clientCertificateSecretName: own")
	tenant.held("uninvited", agentv1.ReasonReferenceFailed, "ServiceAccount default may not get")

	s.grantUse(tenant, "invited")
	tenant.apply("nodes", reference+"serviceAccountName: invited")
	assert.Contains(t, tenant.variables(tenant.pod("nodes")), "ELASTIC_AGENT_CERT")
	const identity = "nodes-agent-internal-client-cert"
	first := tenant.keyPair(identity)
	s.Eventually(func(c *assert.CollectT) { assert.NoError(c, handshake(s, tenant, first)) })
	assert.False(t, s.roots("fleet-agent-client-trust-bundle").Contains(intruder.Certificate()))

	// The client's own CA is rotated in phases too. Pausing the server holds the first one.
	s.ready("fleet")
	s.patch("fleet-agent", &appsv1.Deployment{}, `{"spec":{"paused":true}}`)
	tenant.patch(identity, &corev1.Secret{}, `{"data":{"authority.key":null}}`)
	tenant.await("nodes", agentv1.ConditionCertificatesSteady, string(certs.Publishing), "pod "+s.NS+"/fleet-agent-")
	assert.True(t, first.Equal(tenant.keyPair(identity)))
	s.patch("fleet-agent", &appsv1.Deployment{}, `{"spec":{"paused":false}}`)
	s.Eventually(func(c *assert.CollectT) {
		assert.NoError(c, handshake(s, tenant, tenant.keyPair(identity)))
		assert.Error(c, handshake(s, tenant, first), "the old CA is retired")
	})

	tenant.putSecret("for-servers", intruder.issue(t))
	tenant.apply("invited", reference+"  clientCertificateSecretName: for-servers\nserviceAccountName: invited")
	tenant.held("invited", agentv1.ReasonNoCertificate, "client auth")
	tenant.apply("invited", reference+"  clientCertificateSecretName: own\nserviceAccountName: invited")
	s.Eventually(func(c *assert.CollectT) { assert.NoError(c, handshake(s, tenant, own.Serving)) })
}
