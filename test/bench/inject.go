package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

type commandResult struct {
	took    time.Duration
	peakMiB float64
}

func timeCommand(ctx context.Context, stdout io.Writer, args ...string) (commandResult, error) {
	binary, err := controlplane.Binary()
	if err != nil {
		return commandResult{}, err
	}
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return commandResult{}, err
	}
	// The peak that wait4 reports starts from the parent's, so it is read while the command runs.
	peak := make(chan float64)
	go func() {
		var highest float64
		for ; ; time.Sleep(10 * time.Millisecond) {
			sofar, err := process(cmd.Process.Pid).peakMiB()
			if err != nil {
				peak <- highest
				return
			}
			highest = max(highest, sofar)
		}
	}()
	err = cmd.Wait()
	result := commandResult{time.Since(started), <-peak}
	if err != nil {
		return result, fmt.Errorf("podfitter %v: %w", args, err)
	}
	return result, nil
}

// manifest is an input of `podfitter inject`.
type manifest struct {
	title    string
	services int
	// onlyDeployments has one resource for all, and nothing that just passes through.
	onlyDeployments bool
	// list puts it all in one document, as kubectl get does.
	list  bool
	flags []string
}

func benchInject(ctx context.Context, o options) error {
	dir, err := os.MkdirTemp("", "podfitter-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is temporary.

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "podfitter inject\tinput\ttime\tpeak memory")
	for _, m := range []manifest{
		{title: "4 documents", services: 1},
		{title: "10,000 documents", services: 2500},
		{title: "10,000 documents, --diff", services: 2500, flags: []string{"--diff"}},
		{title: "10,000 documents, -o json", services: 2500, flags: []string{"--output=json"}},
		{title: "10,000 objects in one List", services: 2500, list: true},
		{title: "10,000 Deployments, all injected", services: 10000, onlyDeployments: true},
		{title: "100,000 documents", services: 25000},
	} {
		if o.only != "" && o.only != m.title {
			continue
		}
		progress("Measuring inject: %s", m.title)
		text, path := m.text(), filepath.Join(dir, "manifest.yaml")
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return err
		}
		var results []commandResult
		for range o.rounds {
			var printed bytes.Buffer
			result, err := timeCommand(ctx, &printed, append([]string{"inject", "--namespace=shop", "--filename", path}, m.flags...)...)
			if err != nil {
				return err
			}
			if sidecars := bytes.Count(printed.Bytes(), []byte("csql-shop-")); sidecars != m.services {
				return fmt.Errorf("%s: %d sidecars instead of %d", m.title, sidecars, m.services)
			}
			results = append(results, result)
		}
		slices.SortFunc(results, func(a, b commandResult) int { return cmp.Compare(a.took, b.took) })
		median := results[len(results)/2]
		fmt.Fprintf(table, "%s\t%.1f MB\t%.3f s\t%.0f MiB\n", m.title, float64(len(text))/1e6, median.took.Seconds(), median.peakMiB)
	}
	return table.Flush()
}

// text gives each service a resource, a Deployment, a ConfigMap and a Secret.
func (m manifest) text() []byte {
	var objects []client.Object
	for i := range m.services {
		name := serviceName(i)
		proxy, deployment := fixture.Proxy("", name, "Deployment", name), fixture.Service("", name, 2, 1)
		settings, credentials := fixture.ConfigMap("", name, "value"), fixture.Secret("", name, "password")
		proxy.SetGroupVersionKind(cloudsqlv1.GroupVersion.WithKind(cloudsqlv1.Kind))
		deployment.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
		settings.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		credentials.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
		switch objects = append(objects, deployment); {
		case !m.onlyDeployments:
			objects = append(objects, proxy, settings, credentials)
		case i == 0:
			proxy.Spec.WorkloadSelector.Name, proxy.Spec.WorkloadSelector.Selector = "", fixture.Selector(name)
			proxy.Spec.WorkloadSelector.Selector.MatchLabels = nil
			objects = append(objects, proxy)
		}
	}
	if m.list {
		items, _ := yaml.Marshal(objects) // never fails
		return append([]byte("apiVersion: v1\nkind: List\nitems:\n"), items...)
	}
	var text []byte
	for _, object := range objects {
		document, _ := yaml.Marshal(object) // never fails
		text = append(append(text, "---\n"...), document...)
	}
	return text
}
