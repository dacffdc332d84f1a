package inject

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/podfitter/podfitter/commands/output"
)

const contextLines = 3

// source is the text that a diff is against: a file as it was saved, or a document that was written anew.
type source struct {
	name string
	text []byte
}

// titledEdit is an edit of a source's lines.
type titledEdit struct {
	edit
	title string
}

// printDiff writes one unified diff for each source, so that patch finds every hunk at its own line.
func printDiff(out io.Writer, printer output.Printer, documents []*document) {
	var sources []*source
	edits := map[*source][]titledEdit{}
	for _, d := range documents {
		if len(d.edits) > 0 && edits[d.edited] == nil {
			sources = append(sources, d.edited)
		}
		edits[d.edited] = append(edits[d.edited], d.edits...)
	}
	for _, s := range sources {
		s.printEdits(out, printer, edits[s])
	}
}

func (s *source) printEdits(out io.Writer, printer output.Printer, edits []titledEdit) {
	lines, lineEnd := slices.Collect(bytes.Lines(s.text)), newline
	if bytes.HasSuffix(lines[0], crlf) {
		lineEnd = crlf
	}
	// A last line without an end must be given one before anything follows it.
	if last := len(lines) - 1; !bytes.HasSuffix(lines[last], newline) {
		if i := slices.IndexFunc(edits, func(e titledEdit) bool { return e.to > last }); i >= 0 && edits[i].from > last {
			edits[i].from, edits[i].text = last, slices.Concat(lines[last], newline, edits[i].text)
		}
	}

	// The tab ends a name that has spaces.
	fmt.Fprintf(out, "--- %s\tas given\n+++ %[1]s\tas admitted\n", s.name)
	for shift := 0; len(edits) > 0; {
		var hunk []byte
		write := func(colour output.Colour, mark string, part [][]byte) int {
			for _, line := range part {
				content, ended := bytes.CutSuffix(line, newline)
				if hunk = append(append(hunk, printer.Paint(colour, mark+string(content))...), '\n'); !ended {
					hunk = append(hunk, "\\ No newline at end of file\n"...)
				}
			}
			return len(part)
		}
		start, title := max(edits[0].from-contextLines, 0), edits[0].title
		at, growth := start, 0
		for ; len(edits) > 0 && edits[0].from-at <= 2*contextLines; edits = edits[1:] {
			write(output.Plain, " ", lines[at:edits[0].from])
			growth -= write(output.Red, "-", lines[edits[0].from:edits[0].to])
			growth += write(output.Green, "+", slices.Collect(bytes.Lines(bytes.ReplaceAll(edits[0].text, newline, lineEnd))))
			at = edits[0].to
		}
		at += write(output.Plain, " ", lines[at:min(at+contextLines, len(lines))])
		fmt.Fprintf(out, "@@ -%d,%d +%d,%d @@ %s\n%s", start+1, at-start, start+1+shift, at-start+growth, title, hunk)
		shift += growth
	}
}
