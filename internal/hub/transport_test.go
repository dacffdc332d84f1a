package hub

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// seenBy has the transport read its files again, and returns the credential that the server then sees.
func seenBy(t *testing.T, server *httptest.Server, transport *rotatingTransport) string {
	t.Helper()
	transport.checked = time.Time{}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	require.NoError(t, err)
	response, err := transport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Header.Get("Seen")
}

func TestTransportFollowsTheKubeconfigAndKeepsTheLastGoodOne(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.Header.Get("Authorization"))
	}))
	defer server.Close()
	dir := t.TempDir()
	write := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	configure := func(server, user string) {
		write("kubeconfig", fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], apiVersion: v1, kind: Config,
 clusters: [{name: c, cluster: {server: %q, certificate-authority: ca}}], users: [{name: u, user: {%s}}]}`, server, user))
	}
	write("ca", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	transport := &rotatingTransport{path: filepath.Join(dir, "kubeconfig")}
	credential := func() string { return seenBy(t, server, transport) }

	configure(server.URL, "token: first")
	assert.Equal(t, "Bearer first", credential())
	write("token", "second")
	configure(server.URL, "tokenFile: token")
	assert.Equal(t, "Bearer second", credential())
	write("token", "third")
	assert.Equal(t, "Bearer third", credential())

	configure("https://127.0.0.1:1", "token: for-another-hub")
	assert.Equal(t, "Bearer third", credential())
	write("kubeconfig", "token: [half-written")
	assert.Equal(t, "Bearer third", credential())

	write("kubeconfig", "")
	_, err := Connect(transport.path, &rest.Config{})
	assert.ErrorContains(t, err, "no current context")
}

func TestTransportFollowsAClientCertificateAndWaitsForItsKey(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.TLS.PeerCertificates[0].DNSNames[0])
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS12}
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	dir := t.TempDir()
	write := func(name string, content []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	write("ca", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	write("kubeconfig", fmt.Appendf(nil, `{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], apiVersion: v1, kind: Config,
 clusters: [{name: c, cluster: {server: %q, certificate-authority: ca}}], users: [{name: u, user: {client-certificate: crt, client-key: key}}]}`, server.URL))
	transport := &rotatingTransport{path: filepath.Join(dir, "kubeconfig")}

	certificate, key, err := cert.GenerateSelfSignedCertKey("first", nil, nil)
	require.NoError(t, err)
	write("crt", certificate)
	write("key", key)
	assert.Equal(t, "first", seenBy(t, server, transport))

	certificate, key, err = cert.GenerateSelfSignedCertKey("second", nil, nil)
	require.NoError(t, err)
	write("crt", certificate)
	assert.Equal(t, "first", seenBy(t, server, transport))
	write("key", key)
	assert.Equal(t, "second", seenBy(t, server, transport))
}
