package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/commands/inspect"
	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/hub"
	"github.com/podfitter/podfitter/internal/sidecar"
)

type inspectOptions struct {
	clusterFlags
	systemNamespace string
	format          output.Format
}

func (o *inspectOptions) addTo(cmd *cobra.Command) {
	o.clusterFlags.addTo(cmd)
	o.addNamespaceTo(cmd, "namespace to look in")
	cmd.Flags().StringVar(&o.overrides.AuthInfo.Impersonate, "as", "", "user to impersonate")
	addSystemNamespaceFlag(cmd.Flags(), &o.systemNamespace)
	addOutputFlag(cmd, &o.format)
}

func (o *inspectOptions) connect(hubKubeconfig string) (*inspect.Cluster, error) {
	config, err := o.config()
	if err != nil {
		return nil, err
	}
	// The first read that fails cancels the others, which client-go would log.
	klog.SetLogger(logr.Discard())
	cluster := &inspect.Cluster{SystemNamespace: o.systemNamespace, ParseSettings: parseSettings}
	if cluster.Namespace, err = o.namespace(); err != nil {
		return nil, err
	}
	if hubKubeconfig != "" {
		if cluster.Hub, err = hub.Connect(hubKubeconfig, config); err != nil {
			return nil, err
		}
	}
	cluster.Client, err = newClient(config)
	return cluster, err
}

// parseSettings reads a manager's arguments with the manager's own flags.
func parseSettings(args []string) (inspect.Settings, error) {
	var o managerOptions
	flags := pflag.NewFlagSet("manager", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true // It may be a later version.
	o.addFlags(flags)
	err := flags.Parse(args)
	return inspect.Settings{
		Features: o.features, Scope: o.scope, Kinds: o.feature.ownerKinds, Rollouts: o.feature.rollouts, ProxyImage: o.feature.proxyImage,
		LeaderElect: o.leaderElect, MemberName: o.work.MemberName, RemoteHub: o.work.HubKubeconfig != "",
		NewCatalog: func(proxyImage string) *sidecar.Catalog {
			o.feature.proxyImage = proxyImage
			return o.feature.newCatalog(o.features)
		},
	}, err
}

func newStatusCommand() *cobra.Command {
	var o inspectOptions
	var all bool
	var hubKubeconfig string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the webhook, the certificate, and each feature's healthy, stale and failing objects",
		Long: `Show the webhook, the certificate, and each feature's healthy, stale and failing objects.

What is stale will pass by itself. What is failing needs someone, and makes the exit code 2.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, err := o.connect(hubKubeconfig)
			if err != nil {
				return err
			}
			if all {
				cluster.Namespace = ""
			}
			return cluster.Status(cmd.Context(), output.NewPrinter(cmd.OutOrStdout(), o.format))
		},
	}
	o.addTo(cmd)
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "look in every namespace")
	cmd.Flags().StringVar(&hubKubeconfig, "hub-kubeconfig", "", hubKubeconfigUsage)
	return cmd
}

func newExplainCommand() *cobra.Command {
	var o inspectOptions
	cmd := &cobra.Command{
		Use:   "explain KIND/NAME",
		Short: "Show which proxies a pod or workload gets and why, which config it consumes, and what is stale",
		Example: `  podfitter explain deployment/orders -n shop
  podfitter explain pod/orders-6d4f7c9b8-x2x7k -o yaml`,
		ValidArgsFunction: o.completeWorkload,
		RunE: func(cmd *cobra.Command, args []string) error {
			target := strings.Split(strings.TrimSpace(strings.Join(args, "/")), "/")
			if len(target) != 2 || target[1] == "" {
				return errors.New("name one pod or workload, such as deployment/orders")
			}
			cluster, err := o.connect("")
			if err != nil {
				return err
			}
			return cluster.Explain(cmd.Context(), target[0], target[1], output.NewPrinter(cmd.OutOrStdout(), o.format))
		},
	}
	o.addTo(cmd)
	return cmd
}

func (o *inspectOptions) completeWorkload(cmd *cobra.Command, args []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
	namespace, err := o.namespace()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	for _, kind := range []metav1.TypeMeta{
		{APIVersion: "v1", Kind: "Pod"}, {APIVersion: "apps/v1", Kind: "Deployment"}, {APIVersion: "apps/v1", Kind: "StatefulSet"},
		{APIVersion: "apps/v1", Kind: "DaemonSet"}, {APIVersion: "apps/v1", Kind: "ReplicaSet"},
		{APIVersion: "batch/v1", Kind: "Job"}, {APIVersion: "batch/v1", Kind: "CronJob"},
	} {
		prefix := strings.ToLower(kind.Kind) + "/"
		if !strings.HasPrefix(typed, prefix) {
			choices = append(choices, prefix)
			continue
		}
		choices = o.names(cmd.Context(), kind.APIVersion, kind.Kind, namespace)
		for i := range choices {
			choices[i] = prefix + choices[i]
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
	return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

const completionTimeout = 3 * time.Second

// names is for completion, which has nowhere to show an error.
func (f *clusterFlags) names(ctx context.Context, apiVersion, kind, namespace string) (names []string) {
	config, err := f.config()
	if err != nil {
		return nil
	}
	config.Timeout = completionTimeout
	c, err := newClient(config)
	list := metav1.PartialObjectMetadataList{APIVersion: apiVersion, Kind: kind + "List"}
	if err == nil && c.List(ctx, &list, client.InNamespace(namespace)) == nil {
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
	}
	return names
}
