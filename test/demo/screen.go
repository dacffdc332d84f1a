package main

import (
	"fmt"
	"io"
	"os"

	"github.com/pmezard/go-difflib/difflib"
	"golang.org/x/term"
)

// style is an ANSI graphic rendition.
type style int

const (
	bold  style = 1
	red   style = 31
	green style = 32
)

type screen struct {
	out    io.Writer
	styled bool
}

func newScreen(file *os.File) screen {
	return screen{out: file, styled: term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == ""}
}

func (s screen) say(format string, args ...any) {
	fmt.Fprintln(s.out, fmt.Sprintf(format, args...))
}

func (s screen) heading(text string) {
	s.say("\n%s\n", s.paint(bold, "== "+text))
}

func (s screen) paint(style style, text string) string {
	if !s.styled {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", style, text)
}

// diff prints every line, marking those that only one side has.
func (s screen) diff(before, after []string) {
	for _, change := range difflib.NewMatcher(before, after).GetOpCodes() {
		removed, added := before[change.I1:change.I2], after[change.J1:change.J2]
		if change.Tag == 'e' {
			for _, line := range added {
				s.say("  %s", line)
			}
			continue
		}
		for _, line := range removed {
			s.say("%s", s.paint(red, "- "+line))
		}
		for _, line := range added {
			s.say("%s", s.paint(green, "+ "+line))
		}
	}
}
