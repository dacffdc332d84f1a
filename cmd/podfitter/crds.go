package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/config"
)

// featureGroups are the API groups of each feature that has CRDs.
var featureGroups = map[string][]string{
	"auth-proxy":       {"cloudsql.cloud.google.com", "podfitter.dev"},
	"agent":            {"agent.k8s.elastic.co"},
	"work":             {"placement.kubernetes-fleet.io"},
	"policy-endpoints": {"networking.k8s.aws"},
}

func newCRDsCommand() *cobra.Command {
	var format output.Format
	cmd := &cobra.Command{
		Use:       "crds [FEATURE|CRD]...",
		Short:     "Print the CRDs of some features, or all",
		Example:   "  podfitter crds auth-proxy | kubectl apply --server-side -f -",
		ValidArgs: append(slices.Sorted(maps.Keys(featureGroups)), config.CRDNames()...),
		RunE: func(cmd *cobra.Command, args []string) error {
			names, err := chooseCRDs(args, cmd.ValidArgs)
			if err != nil {
				return err
			}
			return printCRDs(output.NewPrinter(cmd.OutOrStdout(), format), names)
		},
	}
	addOutputFlag(cmd, &format)
	return cmd
}

func chooseCRDs(args, valid []string) ([]string, error) {
	wanted := strings.FieldsFunc(strings.ToLower(strings.Join(args, ",")), func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range wanted {
		if !slices.Contains(valid, name) {
			return nil, fmt.Errorf("%q is neither a CRD nor a feature that has any: choose from %s", name, strings.Join(valid, ", "))
		}
	}
	return slices.DeleteFunc(config.CRDNames(), func(crd string) bool {
		_, group, _ := strings.Cut(crd, ".")
		return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(name string) bool { return name == crd || slices.Contains(featureGroups[name], group) })
	}), nil
}

func printCRDs(printer output.Printer, names []string) error {
	var stream bytes.Buffer
	list := metav1.List{APIVersion: "v1", Kind: "List"}
	for _, name := range names {
		text, err := config.CRD(name)
		if stream.Write(text); err == nil && printer.Format == output.JSON {
			var encoded json.RawMessage
			encoded, err = yaml.YAMLToJSON(text)
			list.Items = append(list.Items, runtime.RawExtension{Raw: encoded})
		}
		if err != nil {
			return err
		}
	}
	if printer.Format == output.JSON {
		return printer.Data(list)
	}
	_, err := stream.WriteTo(printer.Out)
	return err
}
