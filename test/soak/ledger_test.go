//go:build soak

package soak

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"testing"
	"text/tabwriter"
	"time"
)

// requirement is one promise. It fails if it was broken, or never put to the test.
type requirement string

var requirements []requirement

func required(text string) requirement {
	requirements = append(requirements, requirement(text))
	return requirement(text)
}

var keepsWorking = required("Every step completes")

const shownViolations = 5

// ledger counts what the run did and saw.
type ledger struct {
	mu         sync.Mutex
	actions    map[string]int
	checks     map[requirement]int
	violations map[requirement][]string
	notes      []string
}

func newLedger() *ledger {
	return &ledger{actions: map[string]int{}, checks: map[requirement]int{}, violations: map[requirement][]string{}}
}

func (l *ledger) did(action string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.actions[action]++
}

// judge counts one check, which an error fails.
func (l *ledger) judge(r requirement, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.checks[r]++
	if err != nil {
		l.violations[r] = append(l.violations[r], clock(time.Now())+" "+err.Error())
	}
}

func (l *ledger) expect(r requirement, holds bool, format string, args ...any) {
	var err error
	if !holds {
		err = fmt.Errorf(format, args...)
	}
	l.judge(r, err)
}

func (l *ledger) note(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

func (l *ledger) report(t *testing.T, out io.Writer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nDid\tTimes")
	for _, action := range slices.Sorted(maps.Keys(l.actions)) {
		fmt.Fprintf(table, "%s\t%d\n", action, l.actions[action])
	}
	fmt.Fprintln(table, "\nRequired\tChecked\tBroken")
	for _, r := range requirements {
		fmt.Fprintf(table, "%s\t%d\t%d\n", r, l.checks[r], len(l.violations[r]))
	}
	fmt.Fprintln(table)
	for _, note := range l.notes {
		fmt.Fprintln(table, note)
	}
	_ = table.Flush()

	for _, r := range requirements {
		if l.checks[r] == 0 {
			t.Errorf("%s: never checked", r)
		}
		for _, violation := range l.violations[r][:min(len(l.violations[r]), shownViolations)] {
			t.Errorf("%s: %s", r, violation)
		}
	}
}

func clock(t time.Time) string { return t.Format("15:04:05.000") }
