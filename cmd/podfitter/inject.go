package main

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/podfitter/podfitter/commands/inject"
	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/install"
)

func newInjectCommand() *cobra.Command {
	var (
		options inject.Options
		proxies featureOptions
		cluster clusterFlags
		format  output.Format
	)
	cmd := &cobra.Command{
		Use:   "inject -f FILE|DIR|-",
		Short: "Print manifests with the sidecars that admission would add",
		Long: `Print manifests with the sidecars that admission would add. It needs no cluster.

The input holds both the workloads and their AuthProxy or AuthProxyWorkload resources.
If the cluster would refuse a resource, a workload or its pods, nothing is printed
but the errors, and the exit code is 2.`,
		Example: `  podfitter inject -f manifests/ --diff
  helm template ./chart | podfitter inject -f - >/dev/null`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if len(options.Files) == 0 {
				return errors.New("name the manifests with -f FILE, -f DIR, or -f - for standard input")
			}
			if options.Namespace, err = cluster.namespace(); err != nil {
				return err
			}
			if err := proxies.completeProxyFlags(); err != nil {
				return err
			}
			options.Stdin, options.Kinds = cmd.InOrStdin(), proxies.ownerKinds
			options.ProxyKinds = proxies.newCatalog(install.AllFeatures()).Kinds
			// Nearly all that parsing allocates is garbage at once, and the process is short-lived.
			debug.SetGCPercent(200)
			return options.Run(output.NewPrinter(cmd.OutOrStdout(), format), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&options.Files, "filename", "f", nil, "file or directory of manifests, or - for standard input; can be repeated")
	flags.BoolVarP(&options.Recursive, "recursive", "R", false, "also read the directories below a directory")
	flags.BoolVar(&options.Diff, "diff", false, "show only what changes")
	flags.BoolVar(&options.WarningsAsErrors, "warnings-as-errors", false, "fail on an unknown field in a workload, or a resource that selects nothing")
	addSystemNamespaceFlag(flags, &options.Scope.SystemNamespace)
	proxies.addProxyFlags(flags)
	cluster.addTo(cmd)
	cluster.addNamespaceTo(cmd, "namespace of the objects that name none")
	addOutputFlag(cmd, &format)
	cmd.MarkFlagsMutuallyExclusive("diff", "output")
	return cmd
}
