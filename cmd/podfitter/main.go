// Command podfitter injects auth-proxy sidecars and config hashes into pods at admission.
package main

import (
	"errors"
	"fmt"
	"os"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/install"
)

// The exit codes besides 0.
const (
	exitError = 1
	// exitFound is for a command that did its job, and found something wrong.
	exitFound = 2
)

func main() {
	root := newRootCommand()
	runAsPlugin(root, os.Args)
	err := root.Execute()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "podfitter:", err)
	if errors.As(err, new(output.FoundError)) {
		os.Exit(exitFound)
	}
	os.Exit(exitError)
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
	root.AddCommand(
		newInjectCommand(), newExplainCommand(), newStatusCommand(), newCRDsCommand(), newVersionCommand(),
		newManagerCommand(), newNodeCommand(), newUninstallCommand(),
	)
	return root
}

func addSystemNamespaceFlag(flags *pflag.FlagSet, namespace *string) {
	flags.StringVar(namespace, "system-namespace", install.DefaultSystemNamespace, "podfitter's own namespace")
}

// newScheme extends client-go's scheme, which is in memory anyway.
func newScheme() (*runtime.Scheme, error) {
	scheme := clientgoscheme.Scheme
	return scheme, errors.Join(
		agentv1.AddToScheme(scheme), cloudsqlv1.AddToScheme(scheme), placement.AddToScheme(scheme),
		endpoints.AddToScheme(scheme), podfitterv1.AddToScheme(scheme), certmanagerv1.AddToScheme(scheme),
	)
}
