package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/podfitter/podfitter/commands/output"
)

// These keep the text to one screen.
const (
	maxFindingsShown = 6
	maxMessageShown  = 300
)

// Status is what `podfitter status` reports.
type Status struct {
	// Namespace is that of the objects. Empty means all.
	Namespace string    `json:"namespace,omitempty"`
	Checks    []Check   `json:"checks"`
	Features  []Feature `json:"features"`
	Notes     []string  `json:"notes,omitempty"`
}

// Feature counts a feature's objects, and lists those that are stale or failing.
type Feature struct {
	Name     string    `json:"name"`
	Objects  string    `json:"objects"`
	Healthy  int       `json:"healthy"`
	Stale    int       `json:"stale"`
	Failing  int       `json:"failing"`
	Unknown  int       `json:"unknown,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Status prints the state of the installation and of each feature's objects.
func (c *Cluster) Status(ctx context.Context, printer output.Printer) error {
	s, err := c.read(ctx)
	if err != nil {
		return err
	}
	status := Status{Namespace: c.Namespace, Features: []Feature{}}
	if status.Checks, err = s.checks(ctx); err != nil {
		return err
	}
	for _, f := range []struct {
		on            bool
		name, objects string
		survey        func(context.Context) ([]Finding, error)
	}{
		{s.Features.AuthProxy, "auth-proxy", "proxy resources", s.surveyProxies},
		{s.Features.ConfigHash, "config-hash", "workloads", s.surveyConfig},
		{s.Features.Agent, "agent", "Agents", s.surveyAgents},
		{s.Features.Work, "work", "Works", s.surveyWorks},
		{s.Features.PolicyEndpoints, "policy-endpoints", "NetworkPolicies", s.surveyPolicies},
		{s.Features.CNIConfig, "cni-config", "Windows nodes", s.surveyAddresses},
	} {
		if !f.on {
			continue
		}
		findings, err := f.survey(ctx)
		if err != nil {
			return fmt.Errorf("reading the %s of %s: %w", f.objects, f.name, err)
		}
		if s.settingsKnown || len(findings) > 0 {
			status.Features = append(status.Features, tally(Feature{Name: f.name, Objects: f.objects}, findings))
		}
	}
	status.Notes = s.notes

	if printer.Format != "" {
		err = printer.Data(status)
	} else {
		err = status.print(printer)
	}
	if failures := status.failures(); err == nil && failures > 0 {
		return output.Found("found %s", output.Count(failures, "failure"))
	}
	return err
}

func tally(feature Feature, findings []Finding) Feature {
	counts := map[State]*int{Healthy: &feature.Healthy, Stale: &feature.Stale, Failing: &feature.Failing, Unknown: &feature.Unknown}
	for _, finding := range findings {
		*counts[finding.State]++
		if finding.State == Stale || finding.State == Failing {
			feature.Findings = append(feature.Findings, finding)
		}
	}
	slices.SortFunc(feature.Findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
	return feature
}

func (s *Status) failures() (count int) {
	for _, check := range s.Checks {
		if check.State == Failing {
			count++
		}
	}
	for _, feature := range s.Features {
		count += feature.Failing
	}
	return count
}

func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 3, ' ', 0) }

func (s *Status) print(p output.Printer) error {
	out := newTable(p.Out)
	for _, check := range s.Checks {
		fmt.Fprintf(out, "%s\t%s\t%s\n", check.Name, p.Paint(check.State.colour(), string(check.State)), check.Message)
		if check.Next != "" {
			fmt.Fprintf(out, "\t%s\tNext: %s\n", p.Paint(output.Plain, ""), check.Next)
		}
	}

	where := "all namespaces"
	if s.Namespace != "" {
		where = "namespace " + s.Namespace + " (-A shows all)"
	}
	var findings []Finding
	if len(s.Features) == 0 {
		fmt.Fprintln(out, "\nNo feature has an object in", where)
	} else {
		fmt.Fprintf(out, "\n%s\nFEATURE\tOBJECTS\tHEALTHY\tSTALE\tFAILING\n", p.Paint(output.Bold, "In "+where))
	}
	for _, f := range s.Features {
		fmt.Fprintf(out, "%s\t%s\t%d\t%d\t%d", f.Name, f.Objects, f.Healthy, f.Stale, f.Failing)
		if f.Unknown > 0 {
			fmt.Fprintf(out, " (%d unknown)", f.Unknown)
		}
		fmt.Fprintln(out)
		findings = append(findings, f.Findings...)
	}

	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.State, b.State) }) // failing, then stale
	for _, f := range findings[:min(len(findings), maxFindingsShown)] {
		fmt.Fprintf(out, "\n%s %s %s\n", p.Paint(f.State.colour(), string(f.State)), f.Kind, path.Join(f.Namespace, f.Name))
		printJudgement(out, f.Judgement)
	}
	if more := len(findings) - maxFindingsShown; more > 0 {
		fmt.Fprintf(out, "\nAnd %d more, which -o yaml lists.\n", more)
	}
	printNotes(out, s.Notes)
	return out.Flush()
}

func printJudgement(out io.Writer, judgement Judgement) {
	fmt.Fprintln(out, " ", oneLine(judgement.String()))
	if judgement.Next != "" {
		fmt.Fprintln(out, "  Next:", judgement.Next)
	}
}

func printNotes(out io.Writer, notes []string) {
	for i, note := range notes {
		if i == 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, "Note:", oneLine(note))
	}
}

// oneLine makes text that others wrote fit for a terminal.
func oneLine(text string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
	if len(runes) > maxMessageShown {
		return string(runes[:maxMessageShown]) + "..."
	}
	return string(runes)
}
