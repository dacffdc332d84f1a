package hub

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const reloadInterval = time.Second

// rotatingTransport follows a kubeconfig and the files that it names.
type rotatingTransport struct {
	path, userAgent string

	mu          sync.Mutex
	host        string
	current     http.RoundTripper
	fingerprint [sha256.Size]byte
	checked     time.Time
	lastProblem string
}

// RoundTrip implements http.RoundTripper.
func (t *rotatingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.mu.Lock()
	if time.Since(t.checked) >= reloadInterval {
		if err := t.reload(); err == nil {
			t.lastProblem = ""
		} else if err.Error() != t.lastProblem {
			t.lastProblem = err.Error()
			slog.Warn("Keeping the hub's previous credentials", "kubeconfig", t.path, "reason", t.lastProblem)
		}
	}
	transport := t.current
	t.mu.Unlock()
	return transport.RoundTrip(request)
}

func (t *rotatingTransport) reload() error {
	t.checked = time.Now()
	config, fingerprint, err := readKubeconfig(t.path)
	if err != nil || fingerprint == t.fingerprint {
		return err
	}
	// Resource versions, and credentials, mean nothing to another server.
	if t.host != "" && config.Host != t.host {
		return fmt.Errorf("the server changed from %s to %s, which takes a restart", t.host, config.Host)
	}
	config.UserAgent = t.userAgent
	transport, err := rest.TransportFor(config)
	if err != nil {
		return err
	}
	if t.current == nil {
		t.host = config.Host
	} else {
		utilnet.CloseIdleConnectionsFor(t.current)
		slog.Info("Loaded new credentials for the hub", "kubeconfig", t.path)
	}
	t.current, t.fingerprint = transport, fingerprint
	return nil
}

// readKubeconfig inlines the files that the kubeconfig names, which client-go would read again only after minutes.
func readKubeconfig(path string) (*rest.Config, [sha256.Size]byte, error) {
	var none [sha256.Size]byte
	content, err := os.ReadFile(path) //nolint:gosec // The operator names the file.
	if err != nil {
		return nil, none, err
	}
	parsed, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil { // the error may quote a credential
		return nil, none, errors.New("it is not a valid kubeconfig")
	}
	// Unlike the usual loader, this one never falls back to the pod's own cluster.
	config, err := clientcmd.NewDefaultClientConfig(*parsed, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, none, errors.New("it has no current context with a server")
	} else if err != nil {
		return nil, none, err
	}
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, none, err
	}
	config.CAFile, config.CertFile, config.KeyFile = "", "", ""
	return config, sha256.Sum256(fmt.Appendf(content, "%q %q %q %q", config.BearerToken, config.CAData, config.CertData, config.KeyData)), nil
}
