// Package integration tests injection, status and rollouts on a real control plane, against the real binary.
package integration

import (
	"testing"
	"time"

	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	// delay is shorter than the default, to keep the tests quick.
	delay = 300 * time.Millisecond
	// quiet is how long something must not happen.
	quiet = 5 * delay

	ownerCRDs = "testdata/owners.yaml"
)

var quickArgs = []string{"--rollout-delay=" + delay.String(), "--shutdown-delay=0"}

type installation struct {
	*controlplane.ControlPlane
	manager *controlplane.Manager
}

// shared serves the tests that leave podfitter running.
var shared = &controlplane.Shared{
	With:    controlplane.Options{Kubelet: true, CRDs: []string{ownerCRDs}},
	Running: &controlplane.ManagerOptions{Args: append([]string{"--max-concurrent-rollouts=100"}, quickArgs...)},
}

func TestMain(m *testing.M) { controlplane.Main(m, 6, shared) }

// inSharedCluster gives a parallel test a namespace of its own.
func inSharedCluster(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	shared.Need(t)
	return newScene(t, installation{shared.ControlPlane, shared.Manager})
}

// inOwnCluster is for tests that stop podfitter or set its flags. It is not started yet.
func inOwnCluster(t *testing.T, options controlplane.Options) *scene {
	t.Helper()
	t.Parallel()
	options.Kubelet = true
	return newScene(t, installation{ControlPlane: controlplane.New(t, options)})
}
