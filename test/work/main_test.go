// Package work tests the Work applier between two real control planes.
package work

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/podfitter/podfitter/test/controlplane"
)

// Each control plane is the other's hub. One has podfitter's CRDs, and no InternalMemberCluster.
// The other has that kind and, if UPSTREAM_DATA is set, KubeFleet's CRDs.
var (
	own      = &controlplane.Shared{With: controlplane.Options{Kubelet: true}}
	upstream = &controlplane.Shared{With: controlplane.Options{Kubelet: true}}
	// toUpstream and toOwn are named after their member. Tests that leave the applier running share them.
	toUpstream, toOwn *link
)

var startShared = sync.OnceValue(func() error {
	ctx := context.Background()
	crds := []string{"testdata/internalmemberclusters.yaml"}
	if dir := os.Getenv("UPSTREAM_DATA"); dir != "" {
		if crds, _ = filepath.Glob(filepath.Join(dir, "crds", "*.kubernetes-fleet.io_*")); len(crds) == 0 {
			return fmt.Errorf("UPSTREAM_DATA has no KubeFleet CRDs in %s/crds", dir)
		}
	}
	upstream.With.CRDs = crds
	var starting errgroup.Group
	starting.Go(own.Start)
	starting.Go(upstream.Start)
	err := starting.Wait()
	if err == nil {
		toUpstream, err = startLink(ctx, own.ControlPlane, upstream.ControlPlane)
	}
	if err == nil {
		toOwn, err = startLink(ctx, upstream.ControlPlane, own.ControlPlane)
	}
	return err
})

func TestMain(m *testing.M) { controlplane.Main(m, 10, own, upstream) }

func needControlPlanes(t *testing.T) {
	t.Helper()
	controlplane.SkipIfShort(t)
	t.Parallel()
	require.NoError(t, startShared())
}

// shared gives a test a namespace behind the applier that reads KubeFleet's Work CRD.
func shared(t *testing.T) *scene {
	t.Helper()
	needControlPlanes(t)
	return newScene(t, toOwn)
}

// bothWays runs a test once with each set of CRDs on each side.
func bothWays(t *testing.T, test func(t *testing.T, s *scene)) {
	t.Helper()
	needControlPlanes(t)
	for name, l := range map[string]*link{"own hub": toUpstream, "upstream hub": toOwn} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newScene(t, l))
		})
	}
}

// private gives a test an applier of its own, not yet started.
func private(t *testing.T, hub, member *controlplane.ControlPlane) *scene {
	t.Helper()
	l, err := newLink(t.Context(), hub, member)
	require.NoError(t, err)
	t.Cleanup(l.manager.Kill)
	return newScene(t, l)
}
