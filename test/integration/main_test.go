// Package integration tests injection, status and rollouts on a real control plane, against the real binary.
package integration

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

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
var shared struct {
	installation
	once sync.Once
	err  error
}

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "6")
	code := m.Run()
	if shared.manager != nil && code != 0 {
		fmt.Println(shared.manager.Logs())
	}
	if shared.ControlPlane != nil {
		shared.Stop()
	}
	os.Exit(code)
}

// inSharedCluster gives a parallel test a namespace of its own.
func inSharedCluster(t *testing.T) *scene {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a control plane")
	}
	t.Parallel()
	shared.once.Do(func() {
		ctx := context.WithoutCancel(t.Context())
		if shared.ControlPlane, shared.err = controlplane.Start(ctx, controlplane.Options{Kubelet: true, CRDs: []string{ownerCRDs}}); shared.err == nil {
			shared.manager, shared.err = shared.StartManager(ctx, controlplane.ManagerOptions{Args: append([]string{"--max-concurrent-rollouts=100"}, quickArgs...)})
		}
	})
	require.NoError(t, shared.err)
	return newScene(t, shared.installation)
}

// inOwnCluster is for tests that stop podfitter or set its flags. It is not started yet.
func inOwnCluster(t *testing.T, options controlplane.Options) *scene {
	t.Helper()
	t.Parallel()
	options.Kubelet = true
	return newScene(t, installation{ControlPlane: controlplane.New(t, options)})
}
