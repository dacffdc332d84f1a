package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/podfitter/podfitter/tools/toolcache"
)

// Binary returns the path of podfitter: $PODFITTER_BINARY, or else a build of this checkout, made once.
var Binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("PODFITTER_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	source, err := toolcache.InCheckout("cmd", "podfitter")
	if err != nil {
		return "", err
	}
	dir, err := tempDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "podfitter")
	if output, err := toolcache.Go(context.Background(), "build", "-ldflags=-s -w", "-o", path, source).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building podfitter: %w\n%s", err, output)
	}
	return path, nil
})

// ManagerOptions configure one `podfitter manager`.
type ManagerOptions struct {
	// Args come after the default flags, and so override them.
	// The defaults include --cert-source=self-signed and --leader-elect=false.
	Args []string
	// Env adds NAME=value pairs to the environment.
	Env []string
	// Launcher is a command that execs the binary, such as {"taskset", "-c", "0"}.
	Launcher []string
	// WebhookURL is what the manager registers; by default, its own address. Replicas must share one.
	WebhookURL string
	// Values are the chart's, as for helm --set. The manager gets the RBAC rules that they render.
	Values []string
	// ClusterAdmin lifts the limits of those rules.
	ClusterAdmin bool
}

// Manager is the podfitter binary, running outside the cluster. It keeps its addresses across restarts.
type Manager struct {
	// Options may be changed before a start.
	Options ManagerOptions
	// WebhookAddress, HealthAddress and MetricsAddress are host:port pairs.
	WebhookAddress, HealthAddress, MetricsAddress string
	// Kubeconfig is the file with the manager's own identity.
	Kubeconfig string

	cluster *ControlPlane
	logPath string
	process *process
}

// StartManager runs podfitter and waits until it is ready.
func (c *ControlPlane) StartManager(ctx context.Context, options ManagerOptions) (*Manager, error) {
	m, err := c.NewManager(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := m.Start(ctx); err != nil {
		m.Kill()
		return nil, err
	}
	return m, nil
}

// NewManager prepares a manager's identity and addresses, and does not start it.
func (c *ControlPlane) NewManager(ctx context.Context, options ManagerOptions) (*Manager, error) {
	dir, err := os.MkdirTemp(c.dir, "manager-")
	if err != nil {
		return nil, err
	}
	m := &Manager{
		Options:    options,
		Kubeconfig: filepath.Join(dir, "kubeconfig"),
		cluster:    c,
		logPath:    filepath.Join(dir, "podfitter.log"),
	}
	for _, address := range []*string{&m.WebhookAddress, &m.HealthAddress, &m.MetricsAddress} {
		if *address, err = c.ReserveAddress(ctx); err != nil {
			return nil, err
		}
	}
	token, err := c.managerToken(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("creating podfitter's identity: %w", err)
	}
	c.onStop(m.Kill)
	return m, c.writeKubeconfig(m.Kubeconfig, token)
}

// Start runs a new or stopped manager and waits until it is ready.
func (m *Manager) Start(ctx context.Context) error {
	if err := m.Launch(); err != nil {
		return err
	}
	return m.WaitReady(ctx)
}

// Launch is Start without the wait.
func (m *Manager) Launch() error {
	if m.Running() {
		return errors.New("podfitter is already running")
	}
	binary, err := Binary()
	if err != nil {
		return err
	}
	command := slices.Concat(m.Options.Launcher, []string{
		binary, "manager",
		"--webhook-url=" + m.WebhookURL(),
		"--webhook-bind-address=" + m.WebhookAddress,
		"--health-probe-bind-address=" + m.HealthAddress,
		"--metrics-bind-address=" + m.MetricsAddress,
		"--cert-source=self-signed",
		"--leader-elect=false",
	}, m.Options.Args)
	env := append([]string{"KUBECONFIG=" + m.Kubeconfig}, m.Options.Env...)
	m.process, err = startProcess(m.logPath, env, command[0], command[1:]...)
	return err
}

// WaitReady waits for /readyz to pass. If the manager exits instead, the error holds the end of its log.
func (m *Manager) WaitReady(ctx context.Context) error { return m.process.waitUntil(ctx, m.Ready) }

// Ready asks /readyz once.
func (m *Manager) Ready(ctx context.Context) error {
	return probe(ctx, "http://"+m.HealthAddress+"/readyz")
}

// Stop sends SIGTERM, and fails unless the manager then exits with status 0.
func (m *Manager) Stop() error {
	if m.process == nil {
		return nil
	}
	return m.process.terminate()
}

// Kill ends the manager as a crash would.
func (m *Manager) Kill() {
	if m.process != nil {
		m.process.kill()
	}
}

// Restart stops the manager if it is running, and starts it again.
func (m *Manager) Restart(ctx context.Context) error {
	if m.Running() {
		if err := m.Stop(); err != nil {
			return err
		}
	}
	return m.Start(ctx)
}

// Running reports whether the process is alive.
func (m *Manager) Running() bool { return m.process != nil && m.process.running() }

// PID is the process ID of the latest start.
func (m *Manager) PID() int { return m.process.cmd.Process.Pid }

// WebhookURL is the address that the manager registers with the API server.
func (m *Manager) WebhookURL() string {
	return cmp.Or(m.Options.WebhookURL, "https://"+m.WebhookAddress)
}

// LogPath is the file that holds the output of every start.
func (m *Manager) LogPath() string { return m.logPath }

// Logs returns the output of every start.
func (m *Manager) Logs() string { return readLog(m.logPath) }
