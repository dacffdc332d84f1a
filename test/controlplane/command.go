package controlplane

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Podfitter runs one of podfitter's commands as the cluster's administrator. Its exit code is no error.
func (c *ControlPlane) Podfitter(ctx context.Context, stdin string, args ...string) (Result, error) {
	binary, err := Binary()
	if err != nil {
		return Result{}, err
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig), strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return Result{}, err
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, nil
}
