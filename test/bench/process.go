package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/client-go/util/cert"
)

// pinned runs a command on one core. The load comes from the others.
var pinned = []string{"taskset", "-c", "0"}

// process is the ID of a program under measurement.
type process int

// cpu is the time that all its threads have run, in user and kernel mode.
func (p process) cpu() (time.Duration, error) {
	threads, err := procfs.AllThreads(int(p))
	if err != nil {
		return 0, err
	}
	var total time.Duration
	for _, thread := range threads {
		stat, err := thread.Schedstat()
		if err != nil {
			return 0, err
		}
		total += time.Duration(stat.RunningNanoseconds)
	}
	return total, nil
}

// peakMiB is the most that it has had resident, its binary's pages included.
func (p process) peakMiB() (float64, error) {
	status, err := p.status()
	return float64(status.VmHWM) / (1 << 20), err
}

func (p process) status() (procfs.ProcStatus, error) {
	proc, err := procfs.NewProc(int(p))
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return proc.NewStatus()
}

// anonymousMiB is resident memory that no file backs, which is what a container's limit must cover.
func (p process) anonymousMiB() (float64, error) {
	status, err := p.status()
	return float64(status.RssAnon) / (1 << 20), err
}

// waitIdle returns once the program has used under 1% of a core for two seconds.
func (p process) waitIdle(ctx context.Context) error {
	const window = 2 * time.Second
	for ctx.Err() == nil {
		before, err := p.cpu()
		if err != nil {
			return err
		}
		time.Sleep(window)
		if after, err := p.cpu(); err != nil || after-before < window/100 {
			return err
		}
	}
	return ctx.Err()
}

// certificateDir is where controller-runtime looks for a certificate, below $TMPDIR.
const certificateDir = "k8s-webhook-server/serving-certs"

// launch starts a program with a serving certificate and a log file. Calling stop ends it.
func launch(ctx context.Context, kubeconfig string, command ...string) (p process, stop func(), err error) {
	dir, err := os.MkdirTemp("", "podfitter-bench-")
	if err != nil {
		return 0, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "TMPDIR="+dir, "KUBECONFIG="+kubeconfig)
	stop = func() {
		cancel()
		_ = cmd.Wait() // It was killed.
		_ = os.RemoveAll(dir)
	}
	if err := start(cmd, dir); err != nil {
		stop()
		return 0, nil, fmt.Errorf("starting %v: %w", command, err)
	}
	return process(cmd.Process.Pid), stop, nil
}

// peerCertificate is what every program but podfitter serves.
var peerCertificate, peerKey, errPeerCertificate = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)

func start(cmd *exec.Cmd, dir string) error {
	if errPeerCertificate != nil {
		return errPeerCertificate
	}
	for name, content := range map[string][]byte{"tls.crt": peerCertificate, "tls.key": peerKey} {
		if err := cert.WriteCert(filepath.Join(dir, certificateDir, name), content); err != nil {
			return err
		}
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	return cmd.Start()
}

const operatorAddress = "127.0.0.1:9443"

func operatorCommand(path string) []string {
	return []string{path, "--metrics-bind-address=0", "--health-probe-bind-address=0"}
}
