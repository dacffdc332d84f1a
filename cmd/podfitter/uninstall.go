package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/uninstall"
)

func newUninstallCommand() *cobra.Command {
	var cluster clusterFlags
	var hubKubeconfig string
	var timeout time.Duration
	uninstaller := uninstall.Uninstaller{Features: install.Features{AuthProxy: true, ConfigHash: true, Work: true, PolicyEndpoints: true}}
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Stop podfitter, and remove its webhooks, finalizers, Secrets and Lease",
		Long: `Stop podfitter, and remove its webhooks, finalizers, Secrets and Lease.

Each node's enforcer removes its network policy rules as it stops.
Workloads keep running, and resources and CRDs stay. It is safe to run again.
"helm uninstall" runs this itself. After installing from install.yaml, run this
and then "kubectl delete --ignore-not-found -f install.yaml".`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkNamespace("--system-namespace", uninstaller.SystemNamespace); err != nil {
				return err
			}
			config, err := cluster.config()
			if err != nil {
				return err
			}
			if uninstaller.Client, err = newClient(config); err != nil {
				return err
			}
			if uninstaller.Hub, err = hub.Connect(hubKubeconfig, config); err != nil {
				return err
			}
			uninstaller.Out = cmd.OutOrStdout()

			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			if err := uninstaller.Run(ctx); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "podfitter is uninstalled. Workloads, resources and CRDs remain.")
			return nil
		},
	}
	flags := cmd.Flags()
	cluster.addTo(cmd)
	addSystemNamespaceFlag(flags, &uninstaller.SystemNamespace)
	flags.Var(&uninstaller.Features, "features", "comma-separated features whose finalizers and rules are removed")
	flags.StringVar(&hubKubeconfig, "hub-kubeconfig", "", hubKubeconfigUsage)
	flags.StringVar(&uninstaller.MemberName, "member-name", "", memberNameUsage+" (default as its AppliedWorks say)")
	flags.DurationVar(&timeout, "timeout", 4*time.Minute, "how long to keep trying")
	return cmd
}
