package install_test

import (
	"crypto/x509"
	"encoding/base64"
	"strings"
	"testing"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/certs/serving"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

func inSystem(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: system, Name: name} }

func (f fixture) secret(t require.TestingT, name string) *corev1.Secret {
	var secret corev1.Secret
	require.NoError(t, f.Client.Get(f.T.Context(), client.ObjectKey{Namespace: system, Name: name}, &secret))
	return &secret
}

func (f fixture) deleteSecret(name string) {
	require.NoError(f.T, f.Client.Delete(f.T.Context(), &corev1.Secret{ObjectMeta: inSystem(name)}))
}

func (f fixture) roots(t require.TestingT) certs.Bundle {
	return certs.ParseBundle(f.mutating(t).Webhooks[0].ClientConfig.CABundle)
}

// waitReplaced returns the certificate that all replicas come to serve instead of old.
func (r *replicas) waitReplaced(old *x509.Certificate) (current *x509.Certificate) {
	r.T.Helper()
	r.Eventually(func(c *assert.CollectT) {
		current = r.served(c)
		assert.False(c, current.Equal(old), "the old certificate is still served")
	})
	return current
}

func (f fixture) waitRetired(old certs.Bundle) {
	f.T.Helper()
	f.Eventually(func(c *assert.CollectT) {
		assert.Empty(c, f.roots(c).Keep(old.Contains))
		assert.Empty(c, certs.ParseBundle(f.validating(c).Webhooks[0].ClientConfig.CABundle).Keep(old.Contains))
	})
}

func TestRacingReplicasAgreeAndSettle(t *testing.T) {
	began := time.Now()
	r := newFixture(t).startReplicas("--log-level=debug")
	served := r.served(t)
	r.waitClosed(r.namespaceWithResource())
	r.waitQuiet()

	calls, err := r.APICalls(began)
	require.NoError(t, err)
	assert.Len(t, calls.Writes().Where(func(call controlplane.APICall) bool {
		return call.Name == install.ServingSecret && call.Code < 300
	}), 1)
	assert.Len(t, r.roots(t), 1)

	key := r.secret(t, install.ServingSecret).Data[corev1.TLSPrivateKeyKey]
	for _, m := range r.managers {
		onMetrics, err := controlplane.Handshake(t.Context(), m.MetricsAddress, r.roots(t).PEM())
		require.NoError(t, err)
		assert.True(t, served.Equal(onMetrics))
		metrics, err := m.Metrics(t.Context())
		require.NoError(t, err)
		assert.EqualValues(t, served.NotAfter.Unix(), metrics.Sum("podfitter_certificate_expiration_timestamp_seconds", nil))
		assert.EqualValues(t, 1, metrics.Sum("podfitter_closed_namespaces", nil))

		assert.NotContains(t, m.Logs(), strings.Split(string(key), "\n")[1])
		assert.NotContains(t, m.Logs(), base64.StdEncoding.EncodeToString(key))
	}
}

func TestSelfSignedLeafAndCARotateOnSchedule(t *testing.T) {
	r := newFixture(t).startReplicas("--cert-validity=9s", "--ca-validity=15s")
	first, firstRoots := r.served(t), r.roots(t)
	r.keepAdmitting()

	r.waitReplaced(first)
	r.waitRetired(firstRoots)
	assert.NotEqual(t, first.Issuer.CommonName, r.waitReplaced(first).Issuer.CommonName)
}

func TestCertManagerLeafAndCARotate(t *testing.T) {
	r := newFixture(t).startReplicas("--cert-source=cert-manager")
	first, firstRoots := r.served(t), r.roots(t)
	assert.True(t, first.Equal(certs.Decode(r.secret(t, install.IssuedSecret).Data).Serving.Certificate()))
	r.keepAdmitting()

	t.Log("Moving to another CA")
	for _, object := range []client.Object{
		&certmanagerv1.Certificate{ObjectMeta: inSystem("company"), Spec: certmanagerv1.CertificateSpec{
			IsCA: true, CommonName: "company", SecretName: "company", IssuerRef: cmmeta.IssuerReference{Name: install.Name},
			PrivateKey: &certmanagerv1.CertificatePrivateKey{Algorithm: certmanagerv1.ECDSAKeyAlgorithm},
		}},
		&certmanagerv1.Issuer{ObjectMeta: inSystem("company"), Spec: certmanagerv1.IssuerSpec{
			IssuerConfig: certmanagerv1.IssuerConfig{CA: &certmanagerv1.CAIssuer{SecretName: "company"}},
		}},
	} {
		require.NoError(t, r.Client.Create(t.Context(), object))
		r.Eventually(func(c *assert.CollectT) { r.secret(c, "company") })
	}
	certificate := &certmanagerv1.Certificate{ObjectMeta: inSystem(install.Name)}
	require.NoError(t, r.Client.Patch(t.Context(), certificate, controlplane.Merge(`{"spec":{"issuerRef":{"name":"company"}}}`)))
	second := r.waitReplaced(first)
	assert.Equal(t, "company", second.Issuer.CommonName)
	r.waitRetired(firstRoots)

	t.Log("Reissuing the leaf alone")
	secondRoots := r.roots(t)
	r.deleteSecret(install.IssuedSecret)
	r.waitReplaced(second)
	assert.True(t, secondRoots.Equal(r.roots(t)))
}

func TestALostSecretOrANewSourceFailsNoAdmission(t *testing.T) {
	r := newFixture(t).startReplicas()
	current, firstRoots := r.served(t), r.roots(t)
	r.keepAdmitting()

	t.Log("Deleting the Secret")
	r.deleteSecret(install.ServingSecret)
	current = r.waitReplaced(current)

	t.Log("Corrupting the Secret")
	garbage := controlplane.Merge(`{"data":{"tls.crt":"eA==","ca.crt":"eA==","authority.key":"eA=="}}`)
	require.NoError(t, r.Client.Patch(t.Context(), &corev1.Secret{ObjectMeta: inSystem(install.ServingSecret)}, garbage))
	current = r.waitReplaced(current)

	t.Log("Switching to cert-manager, one replica at a time")
	r.roll("--cert-source=cert-manager")
	assert.True(t, r.waitReplaced(current).Equal(certs.Decode(r.secret(t, install.IssuedSecret).Data).Serving.Certificate()))
	assert.NotContains(t, r.secret(t, install.ServingSecret).Data, "authority.key")
	r.waitRetired(firstRoots)
}

func TestARestartResumesARotation(t *testing.T) {
	f := newFixture(t)
	m := f.manager("--cert-propagation-delay=1h")
	oldRoots := f.roots(t)
	f.deleteSecret(install.ServingSecret)
	f.Eventually(func(c *assert.CollectT) { assert.Len(c, f.roots(c), 2) })
	stored := f.secret(t, install.ServingSecret)
	require.EqualValues(t, certs.Publishing, stored.Annotations[serving.PhaseAnnotation])

	m.Kill()
	require.NoError(t, m.Start(t.Context()))
	_, err := controlplane.Handshake(t.Context(), m.WebhookAddress, oldRoots.PEM())
	require.NoError(t, err, "the old certificate is served until the new root has spread")

	m.Kill()
	m.Options.Args = []string{"--cert-propagation-delay=50ms"}
	require.NoError(t, m.Start(t.Context()))
	f.waitRetired(oldRoots)
	served, err := controlplane.Handshake(t.Context(), m.WebhookAddress, f.roots(t).PEM())
	require.NoError(t, err)
	assert.True(t, served.Equal(certs.Decode(stored.Data).Next.Certificate()))
}

func TestANewHostGetsACertificateUnderTheSameRoot(t *testing.T) {
	f := newFixture(t)
	m := f.manager()
	namespace, roots := f.namespaceWithResource(), f.roots(t)

	m.Options.WebhookURL = strings.Replace(m.WebhookURL(), "127.0.0.1", "localhost", 1)
	require.NoError(t, m.Restart(t.Context()))
	assert.Contains(t, *f.mutating(t).Webhooks[0].ClientConfig.URL, "localhost")
	f.Eventually(func(c *assert.CollectT) { assert.NoError(c, f.admitWithSidecar(namespace)) })
	assert.True(t, roots.Equal(f.roots(t)))
}
