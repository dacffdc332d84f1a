package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/podfitter/podfitter/internal/firewall"
	"github.com/podfitter/podfitter/reconcilers/enforcer"
)

const (
	defaultNodeSocket = "/run/podfitter/node.sock"
	nodeSocketUsage   = "Unix socket on which the enforcer answers \"podfitter node rules\""
)

// nodeOptions are the flags of `podfitter node`.
type nodeOptions struct {
	enforcer.Options
	cluster                      clusterFlags
	socket                       string
	probeAddress, metricsAddress string
	log                          logOptions
}

func newNodeCommand() *cobra.Command {
	o := nodeOptions{Mode: enforcer.Standard}
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Enforce network policy on this node",
		Long: `Enforce network policy on this node, with the nftables table "inet podfitter".

It needs Linux, the node's network namespace and NET_ADMIN. The table stays when it
stops, unless the DaemonSet podfitter-node has been deleted or has left this node.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(o.validate(), o.log.setUp(cmd.ErrOrStderr())); err != nil {
				return err
			}
			return runNode(signals.SetupSignalHandler(), &o)
		},
	}
	flags := cmd.Flags()
	o.cluster.addTo(cmd)
	flags.StringVar(&o.NodeName, "node-name", "", "name of this node's Node")
	flags.Var(oneOf(&o.Mode, enforcer.Standard, enforcer.Strict), "mode", "what a pod that no policy selects may do: everything in standard, nothing in strict")
	flags.BoolVar(&o.MatchServiceAddresses, "match-service-addresses", false, "let an egress ipBlock of one address match a Service's cluster IP")
	flags.StringSliceVar(&o.Scope.Namespaces, "namespaces", nil, "comma-separated namespaces whose policies are enforced (default all)")
	addSystemNamespaceFlag(flags, &o.Scope.SystemNamespace)
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", "127.0.0.1:19781", "address of /healthz and /readyz; 0 is off")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", "127.0.0.1:19782", "address of /metrics, over HTTPS; 0 is off")
	flags.StringVar(&o.socket, "socket", defaultNodeSocket, nodeSocketUsage)
	o.log.addFlags(flags)
	cmd.AddCommand(newNodeRulesCommand(), newNodeCleanupCommand())
	return cmd
}

func (o *nodeOptions) validate() error {
	if runtime.GOOS != "linux" {
		return errors.New("network policy can be enforced only on Linux")
	}
	if o.NodeName == "" {
		return errors.New("--node-name is required")
	}
	err := checkNamespace("--system-namespace", o.Scope.SystemNamespace)
	for _, namespace := range o.Scope.Namespaces {
		err = errors.Join(err, checkNamespace("--namespaces", namespace))
	}
	return err
}

func runNode(ctx context.Context, o *nodeOptions) error {
	config, err := o.cluster.config()
	if err != nil {
		return err
	}
	scheme, err := newScheme()
	if err != nil {
		return err
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme:                 scheme,
		HealthProbeBindAddress: o.probeAddress,
		Metrics:                metricsserver.Options{BindAddress: o.metricsAddress, SecureServing: true, TLSOpts: tlsOptions(nil)},
	})
	if err != nil {
		return err
	}
	cluster, err := watchCluster(mgr, o.Scope)
	if err != nil {
		return err
	}
	queries, err := listenOnSocket(ctx, o.socket)
	if err != nil {
		return fmt.Errorf("--socket: %w", err)
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), enforcer.Setup(mgr, cluster, queries, o.Options)); err != nil {
		return err
	}
	slog.Info("Starting podfitter's enforcer", "version", buildVersion(), "node", o.NodeName, "mode", o.Mode)
	return mgr.Start(ctx)
}

// listenOnSocket replaces a socket that a crash left behind.
func listenOnSocket(ctx context.Context, path string) (net.Listener, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeSocket {
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	return new(net.ListenConfig).Listen(ctx, "unix", path)
}

func newNodeRulesCommand() *cobra.Command {
	var socket string
	cmd := &cobra.Command{
		Use:     "rules [NAMESPACE/POD]",
		Short:   "Print what this node enforces for a pod, or for all",
		Example: "  kubectl -n podfitter-system exec podfitter-node-x7k2p -- /podfitter node rules shop/web-0",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			pod := strings.Join(args, "")
			if len(args) > 0 && strings.Count(pod, "/") != 1 {
				return fmt.Errorf("%q: name the pod as NAMESPACE/POD", pod)
			}
			text, err := enforcer.Describe(cmd.Context(), socket, pod)
			fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
	cmd.Flags().StringVar(&socket, "socket", defaultNodeSocket, nodeSocketUsage)
	return cmd
}

func newNodeCleanupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cleanup",
		Short: "Remove the rules from this node; an enforcer that is running puts them back",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := new(firewall.Table).Remove(); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "This node has no table inet %s now.\n", firewall.TableName)
			return nil
		},
	}
}
