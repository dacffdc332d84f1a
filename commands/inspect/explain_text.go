package inspect

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/podfitter/podfitter/commands/output"
)

const (
	// maxMissesShown does not limit near misses.
	maxMissesShown = 3
	maxPodsShown   = 10
)

func (e *Explanation) print(p output.Printer) error {
	out := newTable(p.Out)
	fmt.Fprintf(out, "%s %s/%s is %s\n", e.Kind, e.Namespace, e.Name, p.Paint(e.State.colour(), string(e.State)))
	if e.Message != "" {
		printJudgement(out, e.Judgement)
	}
	fmt.Fprintf(out, "\n%s\n", p.Paint(output.Bold, "Proxies"))
	e.printProxies(out, p)
	fmt.Fprintf(out, "\n%s\n", p.Paint(output.Bold, "Config"))
	e.printConfig(out, p)
	fmt.Fprintf(out, "\n%s\n", p.Paint(output.Bold, "Pods"))
	e.printPods(out, p)
	if len(e.Warnings) > 0 {
		fmt.Fprintf(out, "\n%s\n", p.Paint(output.Bold, "Recent warnings"))
	}
	for _, warning := range e.Warnings {
		fmt.Fprintln(out, " ", oneLine(warning))
	}
	printNotes(out, e.Notes)
	return out.Flush()
}

func (e *Explanation) printProxies(out io.Writer, p output.Printer) {
	if len(e.Proxies) == 0 {
		fmt.Fprintln(out, "  The namespace has no AuthProxy or AuthProxyWorkload.")
	}
	var misses []ProxyMatch
	row := func(match ProxyMatch, colour output.Colour, verdict string) {
		fmt.Fprintf(out, "  %s %s\t%s\t%s\n", match.Kind, match.Name, p.Paint(colour, verdict), oneLine(match.Why))
	}
	for _, match := range e.Proxies {
		switch {
		case match.Selects:
			row(match, output.Green, "selects it")
		case match.Near:
			row(match, output.Yellow, "near miss")
		default:
			misses = append(misses, match)
		}
	}
	if len(misses) > maxMissesShown {
		fmt.Fprintf(out, "  %d others are for other workloads; -o yaml says why.\n", len(misses))
		return
	}
	for _, match := range misses {
		row(match, output.Plain, "does not")
	}
}

func (e *Explanation) printConfig(out io.Writer, p output.Printer) {
	if len(e.Config) == 0 {
		fmt.Fprintln(out, "  It consumes no ConfigMap or Secret.")
	}
	for _, use := range e.Config {
		colour, state := output.Plain, "not followed: a change replaces no pod"
		switch {
		case use.Missing:
			colour, state = output.Red, "missing, or lacks a key that is required"
		case use.Changed:
			colour, state = output.Yellow, "followed, and has changed"
		case use.Followed:
			colour, state = output.Green, "followed"
		}
		fmt.Fprintf(out, "  %s %s\t%s\t%s\n", use.Kind, use.Name, cmp.Or(oneLine(strings.Join(use.Keys, ", ")), "all keys"), p.Paint(colour, state))
	}
}

func (e *Explanation) printPods(out io.Writer, p output.Printer) {
	stale := slices.DeleteFunc(slices.Clone(e.Pods), func(pod PodState) bool { return len(pod.Stale) == 0 })
	fmt.Fprintf(out, "  %s, %d stale\n", output.Count(len(e.Pods), "pod"), len(stale))
	for _, pod := range stale[:min(len(stale), maxPodsShown)] {
		fmt.Fprintf(out, "  %s\t%s\n", pod.Name, p.Paint(output.Yellow, oneLine(strings.Join(pod.Stale, ", "))))
	}
}
