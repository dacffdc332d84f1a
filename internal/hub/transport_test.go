package hub

import (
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
)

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
	credential := func() string {
		transport.checked = time.Time{}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		require.NoError(t, err)
		response, err := transport.RoundTrip(request)
		require.NoError(t, err)
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
		return response.Header.Get("Seen")
	}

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
