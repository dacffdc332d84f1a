//go:build e2e && linux

package packets

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	readinessURL = "http://127.0.0.1:19781/readyz/enforcing"
	metricsURL   = "https://127.0.0.1:19782/metrics"
)

// enforcer is `podfitter node` in a site's node.
type enforcer struct {
	*site
	args []string
	dir  string
	// launcher is a command that execs the binary.
	launcher []string

	cmd    *exec.Cmd
	exited chan error
	// cutOff ends the relay to the API server, and its connections.
	cutOff func()
}

func newEnforcer(s *site, args []string) *enforcer {
	// A test's own directory can make too long a path for a socket.
	dir, err := os.MkdirTemp("", "podfitter-")
	require.NoError(s.tb, err)
	e := &enforcer{site: s, args: args, dir: dir}
	s.tb.Cleanup(func() {
		e.kill()
		if s.tb.Failed() {
			s.tb.Logf("the enforcer's log:\n%s", e.logs())
		}
		assert.NoError(s.tb, os.RemoveAll(dir))
	})

	request := &authenticationv1.TokenRequest{}
	require.NoError(s.tb, cluster.Client.SubResource("token").Create(s.tb.Context(), enforcerAccount(), request))
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	require.NoError(s.tb, err)
	config.AuthInfos[config.CurrentContext].Token = request.Status.Token
	require.NoError(s.tb, clientcmd.WriteToFile(*config, e.path("kubeconfig")))
	e.relay()
	return e
}

func (e *enforcer) path(name string) string { return filepath.Join(e.dir, name) }

// relay offers the API server's loopback address within the node.
func (e *enforcer) relay() {
	address := strings.TrimPrefix(cluster.Config.Host, "https://")
	ctx, cancel := context.WithCancel(context.Background())
	var listener net.Listener
	e.onNode(func() (err error) {
		listener, err = new(net.ListenConfig).Listen(ctx, tcp, address)
		return err
	})
	e.cutOff = func() { listener.Close(); cancel() }
	e.tb.Cleanup(e.cutOff)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(ctx, tcp, address)
			if err != nil {
				near.Close()
				continue
			}
			context.AfterFunc(ctx, func() { near.Close(); far.Close() })
			go func() { _, _ = io.Copy(near, far); near.Close() }()
			go func() { _, _ = io.Copy(far, near); far.Close() }()
		}
	}()
}

func (e *enforcer) command(args ...string) *exec.Cmd {
	binary, err := controlplane.Binary()
	require.NoError(e.tb, err)
	line := slices.Concat(e.launcher, []string{binary, "node"}, args)
	return exec.CommandContext(context.Background(), line[0], line[1:]...)
}

func (e *enforcer) start() {
	log, err := os.OpenFile(e.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(e.tb, err)
	defer log.Close()
	cmd := e.command(append([]string{"--kubeconfig", e.path("kubeconfig"), "--node-name", e.node.name, "--socket", e.path("socket"), "--log-level=debug"}, e.args...)...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	started, exited := make(chan error), make(chan error, 1)
	go func() {
		// The thread must outlive the process, which is killed when its parent thread ends.
		exited <- e.node.netns.do(func() error {
			started <- cmd.Start()
			return cmd.Wait()
		})
	}()
	require.NoError(e.tb, <-started)
	e.cmd, e.exited = cmd, exited
}

func (e *enforcer) signal(signal os.Signal) error {
	if e.cmd == nil {
		return nil
	}
	_ = e.cmd.Process.Signal(signal) // It may have ended.
	e.cmd = nil
	return <-e.exited
}

func (e *enforcer) stop() { require.NoError(e.tb, e.signal(syscall.SIGTERM)) }
func (e *enforcer) kill() { _ = e.signal(syscall.SIGKILL) }

func (e *enforcer) logs() string {
	log, _ := os.ReadFile(e.path("log"))
	return string(log)
}

// run runs a subcommand on the node.
func (e *enforcer) run(args ...string) (output string, err error) {
	cmd := e.command(args...)
	err = e.node.netns.do(func() error {
		printed, err := cmd.CombinedOutput()
		output = string(printed)
		return err
	})
	return output, err
}

// get returns the body, or the text of an error.
func (e *enforcer) get(url string) string {
	fetcher := http.Client{Timeout: timeout, Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // The enforcer makes up its certificate.
		DialContext: func(ctx context.Context, network, address string) (conn net.Conn, err error) {
			err = e.node.netns.do(func() (err error) {
				conn, err = new(net.Dialer).DialContext(ctx, network, address)
				return err
			})
			return conn, err
		},
	}}
	response, err := fetcher.Get(url) //nolint:noctx // The client has a timeout.
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (e *enforcer) awaitReady() {
	e.tb.Helper()
	controlplane.Eventually(e.tb, func(t *assert.CollectT) {
		require.Equal(t, "ok", e.get(readinessURL))
		assert.Equal(t, 1.0, e.metric("enforcing"))
	})
}

func (e *enforcer) awaitUnready(reason string) {
	e.tb.Helper()
	controlplane.Eventually(e.tb, func(t *assert.CollectT) { assert.Contains(t, e.get(readinessURL), reason) })
}

// metric returns the value of a series, written as it is exposed but for podfitter_policy_, or -1.
func (e *enforcer) metric(series string) float64 {
	match := regexp.MustCompile(`(?m)^podfitter_policy_` + regexp.QuoteMeta(series) + ` (.*)$`).FindStringSubmatch(e.get(metricsURL))
	if match == nil {
		return -1
	}
	value, _ := strconv.ParseFloat(match[1], 64)
	return value
}
