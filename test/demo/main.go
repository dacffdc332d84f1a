// Command demo shows podfitter at work on config/samples, on a local control plane.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/tools/toolcache"
)

const namespace = "default"

func main() {
	stay := flag.Bool("stay", false, "keep running after the demo, until Ctrl-C")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, newScreen(os.Stdout), *stay)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out screen, stay bool) error {
	out.say("Starting etcd, kube-apiserver and kube-controller-manager on loopback.")
	out.say("A stand-in for the kubelet reports pods as ready; no container runs.")
	cluster, err := controlplane.Start(ctx, controlplane.Options{Kubelet: true})
	if err != nil {
		return err
	}
	defer func() {
		cluster.Stop()
		out.say("\nStopped everything and removed its files.")
	}()

	out.say("Starting podfitter.")
	manager, err := cluster.StartManager(ctx, controlplane.ManagerOptions{})
	if err != nil {
		return err
	}
	tour := tour{cluster: cluster, out: out}
	for _, step := range []func(context.Context) error{tour.applySamples, tour.showInjection, tour.showRollout} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%w\n\npodfitter's log:\n%s", err, manager.Logs())
		}
	}

	if stay {
		out.heading("Your turn")
		out.say("In another terminal:\n")
		out.say("  export KUBECONFIG=%s", cluster.Kubeconfig)
		out.say("  %s get authproxyworkloads,deployments,pods", cluster.Kubectl)
		out.say("  tail -f %s", manager.LogPath())
		out.say("\nPress Ctrl-C here to stop.")
		<-ctx.Done()
	}
	return nil
}

func sampleFiles() ([]string, error) {
	pattern, err := toolcache.InCheckout("config", "samples", "*.yaml")
	if err != nil {
		return nil, err
	}
	return filepath.Glob(pattern)
}
