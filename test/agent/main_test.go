// Package agent tests the agent feature on a real control plane, against the real binary with
// the chart's RBAC rules for that feature alone. Elasticsearch and Kibana are stand-ins.
package agent

import (
	"context"
	"slices"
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

var cluster = &controlplane.Shared{
	With:    controlplane.Options{Kubelet: true, CertManager: true},
	Running: &controlplane.ManagerOptions{Args: usualArgs, Values: []string{agentOnly}},
}

func TestMain(m *testing.M) { controlplane.Main(m, 16, cluster) }

// inParallel is for tests that leave podfitter running.
func inParallel(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	return alone(t)
}

// alone is for tests that stop podfitter. They run before the parallel ones.
func alone(tb testing.TB) *scene {
	tb.Helper()
	return &scene{cluster.Need(tb).NewScene(tb)}
}

// restartWith changes podfitter's flags until the test ends.
func (s *scene) restartWith(args ...string) {
	s.T.Cleanup(func() {
		cluster.Manager.Options.Args = usualArgs
		require.NoError(s.T, cluster.Manager.Restart(context.Background()))
	})
	cluster.Manager.Options.Args = slices.Concat(usualArgs, args)
	require.NoError(s.T, cluster.Manager.Restart(s.T.Context()))
}
