// Command podfitter injects auth-proxy sidecars and config hashes into pods at admission.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
)

// version is set with -ldflags "-X main.version=...".
var version string

func main() {
	if err := newRootCommand().ExecuteContext(signals.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "podfitter:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           install.Name,
		Short:         "Inject auth-proxy sidecars and config hashes into pods at admission",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("podfitter {{.Version}}\n")
	root.AddCommand(nodeCommands()...)
	root.AddCommand(newManagerCommand(), newUninstallCommand(), &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), install.Name, buildVersion())
			return err
		},
	})
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

const kubeconfigUsage = "kubeconfig file (default $KUBECONFIG, then ~/.kube/config, then the pod's service account)"

func loadConfig(kubeconfig string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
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

// newScheme extends client-go's scheme, which is in memory anyway.
func newScheme() (*runtime.Scheme, error) {
	scheme := clientgoscheme.Scheme
	return scheme, errors.Join(
		agentv1.AddToScheme(scheme), cloudsqlv1.AddToScheme(scheme), placement.AddToScheme(scheme),
		podfitterv1.AddToScheme(scheme), certmanagerv1.AddToScheme(scheme),
	)
}
