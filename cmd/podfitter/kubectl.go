package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/install"
)

// runAsPlugin adapts the root command to the names under which kubectl runs and completes a plugin.
func runAsPlugin(root *cobra.Command, args []string) {
	switch strings.TrimSuffix(filepath.Base(args[0]), ".exe") {
	case "kubectl-" + install.Name:
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl " + install.Name}
	case "kubectl_complete-" + install.Name:
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
}

// clusterFlags choose a cluster as kubectl's do.
type clusterFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (f *clusterFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig file (default $KUBECONFIG, then ~/.kube/config, then the pod's service account)")
	cmd.Flags().StringVar(&f.overrides.CurrentContext, "context", "", "the kubeconfig's context to use")
	completeFlag(cmd, "context", func(*cobra.Command) []string {
		config, _ := f.loader().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts))
	})
}

func (f *clusterFlags) addNamespaceTo(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&f.overrides.Context.Namespace, "namespace", "n", "", usage+" (default the context's)")
	completeFlag(cmd, "namespace", func(cmd *cobra.Command) []string { return f.names(cmd.Context(), "v1", "Namespace", "") })
}

func (f *clusterFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
}

func (f *clusterFlags) config() (*rest.Config, error) {
	// controller-runtime complains if it has no logger. This one is ignored by a command that has set its own.
	logf.SetLogger(logr.Discard())
	config, err := f.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG to an existing file, or pass --kubeconfig")
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	// The API server's priority and fairness does the limiting; a client-side queue would delay admissions.
	config.QPS = -1
	config.UserAgent = install.Name + "/" + buildVersion()
	return config, nil
}

// namespace needs no cluster, nor a kubeconfig.
func (f *clusterFlags) namespace() (string, error) {
	namespace, _, err := f.loader().Namespace()
	if clientcmd.IsEmptyConfig(err) {
		return "default", nil
	}
	if err != nil {
		return "", fmt.Errorf("loading the kubeconfig: %w", err)
	}
	namespace = strings.TrimSpace(namespace)
	return namespace, checkNamespace("--namespace", namespace)
}

func addOutputFlag(cmd *cobra.Command, format *output.Format) {
	formats := oneOf(format, output.JSON, output.YAML)
	cmd.Flags().VarP(formats, "output", "o", "format of the output")
	completeFlag(cmd, "output", func(*cobra.Command) []string { return formats.words })
}

func completeFlag(cmd *cobra.Command, name string, choices func(*cobra.Command) []string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return choices(cmd), cobra.ShellCompDirectiveNoFileComp
	})
}
