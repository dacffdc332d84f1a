// Package work tests the Work applier between two real control planes.
package work

import (
	"context"
	"flag"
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
	own, upstream *controlplane.ControlPlane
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
	var starting errgroup.Group
	starting.Go(func() (err error) {
		own, err = controlplane.Start(ctx, controlplane.Options{Kubelet: true})
		return err
	})
	starting.Go(func() (err error) {
		upstream, err = controlplane.Start(ctx, controlplane.Options{Kubelet: true, CRDs: crds})
		return err
	})
	err := starting.Wait()
	if err == nil {
		toUpstream, err = startLink(ctx, own, upstream)
	}
	if err == nil {
		toOwn, err = startLink(ctx, upstream, own)
	}
	return err
})

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them than there are cores can run at once.
	_ = flag.Set("test.parallel", "10")
	code := m.Run()
	for _, cluster := range []*controlplane.ControlPlane{own, upstream} {
		if cluster != nil {
			cluster.Stop()
		}
	}
	os.Exit(code)
}

func needControlPlanes(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs control planes")
	}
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
