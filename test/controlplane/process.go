package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	pollInterval = 50 * time.Millisecond
	// startTimeout is generous because test packages start side by side on small machines.
	startTimeout = 3 * time.Minute
	stopTimeout  = time.Minute
	logTailLines = 30
)

// process is a child that cannot outlive this one.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	exitErr error // valid once exited is closed
}

// startProcess starts the command, appending its output to the log.
func startProcess(logPath string, env []string, path string, args ...string) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := detached(path, args...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	disarm, err := atExit("kill", "-KILL", strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill())
	}
	p := &process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	go func() {
		p.exitErr = cmd.Wait()
		disarm()
		close(p.exited)
	}()
	return p, nil
}

// atExit runs a command when this process ends, even by a panic, a test timeout or SIGKILL:
// a shell waits for the end of a pipe that only this process holds.
// Unlike a parent-death signal, that also works on macOS.
func atExit(command ...string) (disarm func(), err error) {
	shell := detached("sh", append([]string{"-c", `read -r _; "$@"`, "sh"}, command...)...)
	if _, err := shell.StdinPipe(); err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	go func() { _ = shell.Wait() }() // also keeps the pipe from being garbage collected
	return func() { _ = shell.Process.Kill() }, nil
}

// tempDir creates a directory that is removed when this process ends.
func tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "podfitter-")
	if err != nil {
		return "", err
	}
	// The pause lets the children that write there die first.
	_, err = atExit("sh", "-c", `sleep 1; rm -rf "$0"`, dir)
	return dir, err
}

// detached returns a command that Ctrl-C does not reach, so that the parent decides the order of shutdown.
func detached(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...) //nolint:noctx // It outlives the call that starts it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// waitUntil polls until ready succeeds, and gives up at once if the process ends.
func (p *process) waitUntil(ctx context.Context, ready func(context.Context) error) error {
	var notReady error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		if !p.running() {
			return false, errors.New(p.cmd.ProcessState.String())
		}
		notReady = ready(ctx)
		return notReady == nil, nil
	})
	if err != nil {
		return p.failure("did not become ready", errors.Join(err, notReady))
	}
	return nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// terminate sends SIGTERM, and fails unless the process then exits with status 0.
func (p *process) terminate() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has already exited
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.kill()
	}
	if p.exitErr != nil {
		return p.failure("did not stop cleanly", p.exitErr)
	}
	return nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has already exited
	<-p.exited
}

func (p *process) failure(what string, err error) error {
	name := strings.TrimSuffix(filepath.Base(p.logPath), ".log")
	return fmt.Errorf("%s %s: %w\n%s", name, what, err, tail(readLog(p.logPath), logTailLines))
}

func readLog(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

func tail(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
