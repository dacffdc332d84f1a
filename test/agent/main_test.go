// Package agent tests the agent feature on a real control plane, against the real binary with
// the chart's RBAC rules for that feature alone. Elasticsearch and Kibana are stand-ins.
package agent

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	// rolloutDelay outlasts the gap between a Secret and its workload on a loaded machine.
	rolloutDelay = time.Second
	// quiet is how long something must not happen.
	quiet   = 2 * rolloutDelay
	timeout = 2 * time.Minute

	agentOnly = "features={agent}"
)

var usualArgs = []string{"--features=agent", "--rollout-delay=" + rolloutDelay.String(), "--max-concurrent-rollouts=100"}

var (
	cluster *controlplane.ControlPlane
	manager *controlplane.Manager

	startOnce = sync.OnceValue(start)
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "16")
	code := m.Run()
	if manager != nil && code != 0 {
		fmt.Println(manager.Logs())
	}
	if cluster != nil {
		cluster.Stop()
	}
	os.Exit(code)
}

func start() (err error) {
	ctx := context.Background()
	if cluster, err = controlplane.Start(ctx, controlplane.Options{Kubelet: true, CertManager: true}); err != nil {
		return err
	}
	manager, err = cluster.StartManager(ctx, controlplane.ManagerOptions{Args: usualArgs, Values: []string{agentOnly}})
	return err
}

func needCluster(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("needs a control plane")
	}
	require.NoError(tb, startOnce())
}

// inParallel is for tests that leave podfitter running.
func inParallel(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	return alone(t)
}

// alone is for tests that stop podfitter. They run before the parallel ones.
func alone(tb testing.TB) *scene {
	tb.Helper()
	needCluster(tb)
	return &scene{cluster.NewScene(tb)}
}

// restartWith changes podfitter's flags until the test ends.
func (s *scene) restartWith(args ...string) {
	s.T.Cleanup(func() {
		manager.Options.Args = usualArgs
		require.NoError(s.T, manager.Restart(context.Background()))
	})
	manager.Options.Args = slices.Concat(usualArgs, args)
	require.NoError(s.T, manager.Restart(s.T.Context()))
}
