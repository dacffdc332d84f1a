package main

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/test/controlplane"
)

func createAll(ctx context.Context, cluster *controlplane.ControlPlane, objects ...client.Object) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, object := range objects {
		group.Go(func() error { return cluster.Client.Create(ctx, object) })
	}
	return group.Wait()
}

func until(ctx context.Context, interval time.Duration, done func() (bool, error)) error {
	return wait.PollUntilContextTimeout(ctx, interval, 30*time.Minute, true, func(context.Context) (bool, error) { return done() })
}

func managerOptions(o options, launcher []string) controlplane.ManagerOptions {
	options := controlplane.ManagerOptions{Launcher: launcher}
	if o.profile != "" {
		options.Args = []string{"--pprof-bind-address=" + o.profile}
	}
	return options
}
