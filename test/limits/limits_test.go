// Package limits feeds the real binary oversized and deeply nested input, and watches its peak memory.
package limits

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/webhooks"
)

// memoryCap is on top of what podfitter takes when idle. It includes garbage, which is half of a Go heap.
const memoryCap = 400 << 20

const (
	proxyValidatorPath = "/validate-cloudsql-cloud-google-com-v1-authproxyworkload"
	anyValidatorPath   = "/validate-podfitter-dev-v1alpha1-authproxy"
	agentValidatorPath = "/validate-agent-k8s-elastic-co-v1alpha1-agent"
)

var paths = []string{install.PodWebhookPath, proxyValidatorPath, anyValidatorPath, agentValidatorPath}

type target struct {
	*controlplane.ControlPlane
	manager *controlplane.Manager
	tls     *tls.Config
}

func TestHostileInputStaysUnderAMemoryCap(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads peak memory from /proc")
	}
	cluster := controlplane.New(t, controlplane.Options{})
	s := target{ControlPlane: cluster, manager: cluster.RunManager(t, controlplane.ManagerOptions{
		ClusterAdmin: true, Args: []string{"--features=auth-proxy,config-hash,agent,work", "--member-name=local"},
		// The garbage in flight grows with the number of cores.
		Env: []string{"GOMAXPROCS=2"},
	})}
	var configuration admissionv1.MutatingWebhookConfiguration
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: install.Name}, &configuration))
	s.tls = &tls.Config{RootCAs: certs.ParseBundle(configuration.Webhooks[0].ClientConfig.CABundle).Pool(), MinVersion: tls.VersionTLS12}

	idle := s.peakMemory(t)
	for _, c := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"one review at a time", s.singleReviews},
		{"many reviews at once", s.manyReviews},
		{"stalled clients", s.stalledClients},
		{"Work manifests", s.workManifests},
		{"Agent config", s.agentConfig},
		{"opt-in patterns", s.optInPatterns},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.run(t)
			peak := s.peakMemory(t)
			t.Logf("peak memory: %d MiB, from %d MiB when idle", peak>>20, idle>>20)
			assert.Less(t, peak-idle, uint64(memoryCap))
		})
	}
}

func (s target) peakMemory(t *testing.T) uint64 {
	process, err := procfs.NewProc(s.manager.PID())
	require.NoError(t, err)
	status, err := process.NewStatus()
	require.NoError(t, err)
	return status.VmHWM
}

// post returns 0 if the server hung up on a request that it would not read to the end.
func (s target) post(t *testing.T, path string, body io.Reader) (code int, reply string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.manager.WebhookURL()+path, body)
	assert.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Transport{TLSClientConfig: s.tls, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 500))
	return response.StatusCode, string(text)
}

// reviewOf puts the same list where a pod, a proxy resource and an Agent have one of structs.
func reviewOf(path, items string) []byte {
	spec := map[string]string{
		install.PodWebhookPath: `{"containers":[%s]}`,
		proxyValidatorPath:     `{"authProxyContainer":{"container":{"env":[%s]}}}`,
		anyValidatorPath:       `{"container":{"env":[%s]}}`,
		agentValidatorPath:     `{"deployment":{"podTemplate":{"spec":{"containers":[%s]}}}}`,
	}[path]
	return fmt.Appendf(nil, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","namespace":"shop","operation":"CREATE",
		"resource":{"resource":"pods"},"object":{"spec":`+spec+`}}}`, items)
}

func emptyItems(count int) string { return strings.Repeat("{},", count-1) + "{}" }

func nested(depth int) string {
	return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
}

func (s target) singleReviews(t *testing.T) {
	oversized := make([]byte, webhooks.MaxReviewBytes+1)
	for _, path := range paths {
		for reason, items := range map[string]string{"nested more than": nested(20_000), "list items": emptyItems(2_000_000)} {
			code, reply := s.post(t, path, bytes.NewReader(reviewOf(path, items)))
			assert.GreaterOrEqual(t, code, http.StatusBadRequest, path)
			assert.Contains(t, reply, reason, path)
		}
		// The second does not announce its length.
		for _, body := range []io.Reader{bytes.NewReader(oversized), io.MultiReader(bytes.NewReader(oversized))} {
			code, reply := s.post(t, path, body)
			assert.Contains(t, []int{0, http.StatusRequestEntityTooLarge}, code, "%s: %s", path, reply)
		}
	}
}

// manyReviews are each just within the limits, so some are decoded.
func (s target) manyReviews(t *testing.T) {
	var clients sync.WaitGroup
	for _, path := range paths {
		wide, long := reviewOf(path, emptyItems(99_000)), reviewOf(path, `{"name":"`+strings.Repeat("a", 6<<20)+`"}`)
		for range 10 {
			clients.Go(func() { s.post(t, path, bytes.NewReader(reviewOf(path, nested(9000)))) })
			clients.Go(func() { s.post(t, path, bytes.NewReader(wide)) })
			clients.Go(func() { s.post(t, path, bytes.NewReader(long)) })
		}
	}
	clients.Wait()
	s.admits(t, 1<<20)
}

func (s target) admits(t *testing.T, padding int) {
	pod := fixture.Pod("shop", "web")
	pod.Spec.Containers[0].Args = []string{strings.Repeat("a", padding)}
	code, reply := s.post(t, install.PodWebhookPath, bytes.NewReader(fixture.Review("shop", fixture.PodJSON(pod))))
	assert.Equal(t, http.StatusOK, code, reply)
}

func (s target) stalledClients(t *testing.T) {
	stalledBody := make([]byte, 6<<20)
	var clients sync.WaitGroup
	for i := range 60 {
		conn, err := (&tls.Dialer{Config: s.tls}).DialContext(t.Context(), "tcp", s.manager.WebhookAddress)
		require.NoError(t, err)
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		clients.Go(func() {
			defer conn.Close()
			// All but the last byte. A write fails if the server has hung up, which is as good.
			size := []int{100, 6 << 20}[i%2]
			fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: podfitter\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", paths[i%len(paths)], size)
			_, _ = conn.Write(stalledBody[:size-1])
			_, err := io.Copy(io.Discard, conn)
			assert.NotErrorIs(t, err, os.ErrDeadlineExceeded, "the server kept a stalled connection")
		})
	}
	s.admits(t, 0)
	clients.Wait()
	s.admits(t, 1<<20)
}
