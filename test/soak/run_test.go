//go:build soak

package soak

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/podfitter/podfitter/internal/rewatch"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

const (
	pollInterval = 300 * time.Millisecond
	rolloutDelay = time.Second
)

// run is the cluster, the replicas, and the evidence so far.
type run struct {
	*controlplane.ControlPlane
	t        *testing.T
	ctx      context.Context
	balancer *controlplane.Balancer
	replicas []*controlplane.Manager
	watches  cache.Cache
	// order is for faults, which happen one at a time.
	order fixture.Random

	ledger     *ledger
	admissions admissions
	secrets    secrets

	// Features add to these in setUp. Each background task is repeated for as long as the churn lasts.
	background []func()
	// Each of slips makes a pod while podfitter is not registered, and returns a check that it has recovered.
	slips []func() (recovered func() error, err error)
}

func startRun(t *testing.T, env []string, flags ...string) *run {
	// This process's own watches complain at length when the API server goes.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	r := &run{
		ControlPlane: controlplane.New(t, controlplane.Options{Kubelet: true}),
		t:            t, ctx: t.Context(), order: fixture.NewRandom(*seed), ledger: newLedger(),
	}
	var err error
	r.watches, err = cache.New(r.Config, cache.Options{Scheme: r.Client.Scheme(), NewInformer: rewatch.NewInformer, DefaultTransform: cache.TransformStripManagedFields()})
	require.NoError(t, err)
	go func() { _ = r.watches.Start(r.ctx) }() // fails only if it is started twice
	require.NoError(t, r.recordCommonKinds())

	r.balancer, err = r.NewBalancer(r.ctx)
	require.NoError(t, err)
	for range 2 {
		replica, err := r.NewManager(r.ctx, controlplane.ManagerOptions{
			// The chart gives the Work applier's rights to other pods.
			ClusterAdmin: true, WebhookURL: r.balancer.URL, Env: env,
			Args: append([]string{
				"--leader-elect", "--log-level=debug", "--shutdown-delay=2s", "--cert-propagation-delay=2s", "--rollout-delay=" + rolloutDelay.String(),
			}, flags...),
		})
		require.NoError(t, err)
		r.replicas = append(r.replicas, replica)
	}
	t.Cleanup(r.keepLogs)
	for _, replica := range r.replicas {
		require.NoError(t, r.start(replica))
	}
	r.background = append(r.background, r.measureLoad())
	return r
}

func (r *run) start(replica *controlplane.Manager) error {
	err := replica.Start(r.ctx)
	r.balancer.SetEndpoint(replica, err == nil)
	return err
}

func (r *run) keepLogs() {
	if !r.t.Failed() {
		return
	}
	dir, err := os.MkdirTemp("", "soak-logs-")
	require.NoError(r.t, err)
	for i, replica := range r.replicas {
		require.NoError(r.t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("replica-%d.log", i)), []byte(replica.Logs()), 0o600))
	}
	r.t.Logf("The replicas' logs are in %s", dir)
}

// eventually repeats a call until it succeeds, and returns its last error if patience runs out.
func (r *run) eventually(try func() error) (last error) {
	_ = wait.PollUntilContextTimeout(r.ctx, pollInterval, *patience, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	return last
}

// watch shows each version of each object of a kind to see. isNew marks the first.
func watch[T client.Object](r *run, kind T, see func(object T, isNew bool)) error {
	informer, err := r.watches.GetInformer(r.ctx, kind)
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { see(object.(T), true) },
		UpdateFunc: func(before, after any) { see(after.(T), before.(T).GetUID() != after.(T).GetUID()) },
	})
	return err
}
