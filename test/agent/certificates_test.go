package agent

import (
	"strings"
	"testing"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
)

type authority struct {
	*certs.KeyPair
	files map[string]string
}

func newAuthority(t testing.TB) authority {
	pair, err := certs.NewAuthority("test", time.Now(), 48*time.Hour)
	require.NoError(t, err)
	chain, key := pair.PEM()
	return authority{pair, map[string]string{"ca.crt": string(chain), "ca.key": string(key)}}
}

func (a authority) roots() certs.Bundle { return certs.Bundle{a.Certificate()} }

// issue returns the data of a TLS Secret without ca.crt.
func (a authority) issue(t testing.TB, hosts ...string) map[string]string {
	leaf, err := certs.Issue(a.KeyPair, "test", hosts, time.Now(), 24*time.Hour)
	require.NoError(t, err)
	chain, key := leaf.PEM()
	return map[string]string{"tls.crt": string(chain), "tls.key": string(key)}
}

func (s *scene) keyPair(secret string) *certs.KeyPair {
	data := s.secret(secret)
	pair, err := certs.ParseKeyPair([]byte(data["tls.crt"]), []byte(data["tls.key"]))
	assert.NoError(s.T, err, secret)
	return pair
}

func (s *scene) serving() *certs.KeyPair { return s.keyPair("fleet-agent-http-certs-internal") }

func (s *scene) roots(secret string) certs.Bundle {
	return certs.ParseBundle([]byte(s.secret(secret)["ca.crt"]))
}

// awaitSigner waits for the Agent fleet to end a rotation to the given roots.
func (s *scene) awaitSigner(roots certs.Bundle) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) { assert.True(c, roots.Equal(s.roots("fleet-agent-http-certs-public"))) })
	s.await("fleet", agentv1.ConditionCertificatesSteady, string(certs.Steady))
	assert.NoError(s.T, roots.Verify(s.serving(), time.Now()))
}

func TestTheCertificateFollowsTheServiceAndGoesWithTLS(t *testing.T) {
	s := inParallel(t)
	const balanced = server + deployment + "http:\n  service: {spec: {type: LoadBalancer}}\n"
	s.apply("fleet", balanced+"  tls: {selfSignedCertificate: {subjectAltNames: [{dns: Fleet.Example.com, ip: '2001:DB8::0001'}]}}")
	pod := s.pod("fleet")
	host := "fleet-agent-http." + s.NS
	own := []string{host + ".agent.local", "fleet-agent-http", host, host + ".svc", "*." + host + ".svc"}
	assert.ElementsMatch(t, append(own, "fleet.example.com", "2001:db8::1"), s.serving().Hosts())
	roots := s.roots("fleet-agent-http-certs-public")
	assert.NotContains(t, s.secret("fleet-agent-http-certs-public"), "tls.key")

	service := &corev1.Service{ObjectMeta: s.Named("fleet-agent-http")}
	require.NoError(t, cluster.Client.Status().Patch(t.Context(), service,
		client.RawPatch("application/merge-patch+json", []byte(`{"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}}`))))
	s.apply("fleet", balanced)
	s.Eventually(func(c *assert.CollectT) {
		assert.ElementsMatch(c, append(own, "192.0.2.1"), s.serving().Hosts())
	})
	s.pod("fleet", pod)
	s.awaitSigner(roots)

	s.apply("fleet", balanced+"  tls: {selfSignedCertificate: {disabled: true}}")
	for _, role := range []string{"ca-internal", "certs-internal", "certs-public"} {
		s.waitGone("fleet-agent-http-"+role, &corev1.Secret{})
	}
	assert.Equal(t, "true", s.variables(s.pod("fleet"))["FLEET_SERVER_INSECURE_HTTP"])
	s.apply("nodes", inFleet+deployment+"fleetServerRef: {name: fleet}")
	variables := s.variables(s.pod("nodes"))
	assert.Equal(t, "http://"+host+".svc:8220", variables["FLEET_URL"])
	assert.Equal(t, "true", variables["FLEET_INSECURE"])

	s.apply("fleet", inFleet+deployment)
	s.waitGone("fleet-agent-http", &corev1.Service{})
	s.held("nodes", agentv1.ReasonReferenceFailed, "does not have fleetServerEnabled")
}

func TestTheUsersCertificateOrCA(t *testing.T) {
	s := inParallel(t)
	public, own := newAuthority(t), newAuthority(t)
	s.apply("fleet", server+deployment+"http: {tls: {certificate: {secretName: own}}}")
	s.held("fleet", agentv1.ReasonNoCertificate, "Secret own does not exist")
	leaf := public.issue(t, "fleet.example.com")
	s.putSecret("own", map[string]string{"tls.crt": leaf["tls.crt"], "tls.key": leaf["tls.key"], "ca.key": own.files["ca.key"]})
	s.held("fleet", agentv1.ReasonNoCertificate, "must hold either")

	s.putSecret("own", leaf)
	assert.NotContains(t, s.variables(s.pod("fleet")), "FLEET_CA", "without ca.crt the system's roots apply")
	assert.Equal(t, leaf, s.secret("fleet-agent-http-certs-internal"))
	s.await("fleet", agentv1.ConditionAdvisory, agentv1.ReasonCheckSpec, "certificate is not for fleet-agent-http.")

	s.putSecret("own", map[string]string{"ca.crt": "\ufeff" + strings.ReplaceAll(own.files["ca.crt"], "\n", "\r\n"), "ca.key": own.files["ca.key"]})
	s.awaitSigner(own.roots())
	s.awaitEvent("Normal Publishing")
	assert.Contains(t, s.variables(s.pod("fleet")), "FLEET_CA")
	assert.Empty(t, s.secret("fleet-agent-http-ca-internal"))
}

func TestACertManagerIssuer(t *testing.T) {
	s := inParallel(t)
	issuing := newAuthority(t)
	s.apply("fleet", server+deployment, agentv1.IssuerAnnotation, "issuer/company")
	s.held("fleet", agentv1.ReasonNoCertificate, "waiting for cert-manager")
	s.putSecret("company", map[string]string{"tls.crt": issuing.files["ca.crt"], "tls.key": issuing.files["ca.key"]})
	issuer := &certmanagerv1.Issuer{ObjectMeta: s.Named("company")}
	issuer.Spec.CA = &certmanagerv1.CAIssuer{SecretName: "company"}
	s.Create(issuer)
	s.awaitSigner(issuing.roots())
	assert.True(t, s.serving().Equal(s.keyPair("fleet-agent-http-certs-issued")))
	s.ready("fleet")

	s.apply("fleet", server+deployment)
	s.waitGone("fleet-agent-http", &certmanagerv1.Certificate{})
	s.waitGone("fleet-agent-http-certs-issued", &corev1.Secret{})
}

func TestACAThatTheUserHasTakenOverIsNotDeleted(t *testing.T) {
	s := inParallel(t)
	s.apply("fleet", server+deployment)
	s.ready("fleet")
	const name = "fleet-agent-http-ca-internal"
	kept := s.secret(name)
	s.patch(name, &corev1.Secret{}, `{"metadata":{"ownerReferences":null}}`)
	s.apply("fleet", server+deployment+"http: {tls: {selfSignedCertificate: {disabled: true}}}")
	s.waitGone("fleet-agent-http-certs-internal", &corev1.Secret{})
	assert.Equal(t, kept, s.secret(name))
}
