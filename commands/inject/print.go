package inject

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/podfitter/podfitter/commands/output"
)

func (in *injector) render(d *document, printer output.Printer) {
	changed := slices.ContainsFunc(d.objects, func(o *object) bool { return len(o.patch) > 0 })
	var err error
	switch {
	case d.json == nil && (in.Diff || printer.Format == output.JSON), in.Diff && !changed:
	case printer.Format == output.JSON && !changed:
		d.output = d.json
	case !changed && !d.isJSON:
		d.output = d.text
	case !changed:
		d.output, err = blockYAML(d.json)
	default:
		d.output, err = in.rewrite(d, printer)
	}
	if err != nil {
		d.fail("%v", err)
	}
}

// rewrite returns the patched document, or its diff.
func (in *injector) rewrite(d *document, printer output.Printer) (text []byte, err error) {
	e, err := d.editor()
	if err != nil {
		return nil, err
	}
	var all []edit
	for _, o := range d.objects {
		if len(o.patch) == 0 {
			continue
		}
		edits, err := e.patch(o)
		if err != nil {
			return nil, err
		}
		if in.Diff {
			text = append(text, diff(printer, d, o, e.lines, edits)...)
		}
		all = append(all, edits...)
	}
	if in.Diff {
		return text, nil
	}

	copied := 0
	for _, change := range append(all, edit{from: len(e.lines), to: len(e.lines)}) {
		for _, line := range e.lines[copied:change.from] {
			text = append(text, line...)
		}
		text, copied = append(text, change.text...), change.to
	}
	if printer.Format == output.JSON {
		return yaml.YAMLToJSON(text)
	}
	return text, nil
}

const contextLines = 2

// diff writes an object's edits in unified form, with the line numbers of its file.
func diff(printer output.Printer, d *document, o *object, lines [][]byte, edits []edit) []byte {
	text := fmt.Appendf(nil, "--- %s\n+++ %[1]s, as admitted\n", d.file)
	for shift := 0; len(edits) > 0; {
		var hunk []byte
		write := func(colour output.Colour, mark string, part [][]byte) int {
			for _, line := range part {
				hunk = append(append(hunk, printer.Paint(colour, mark+string(line[:len(line)-1]))...), '\n')
			}
			return len(part)
		}
		start := max(edits[0].from-contextLines, 0)
		at, growth := start, 0
		for ; len(edits) > 0 && edits[0].from-at <= 2*contextLines; edits = edits[1:] {
			write(output.Plain, " ", lines[at:edits[0].from])
			growth -= write(output.Red, "-", lines[edits[0].from:edits[0].to])
			growth += write(output.Green, "+", slices.Collect(bytes.Lines(edits[0].text)))
			at = edits[0].to
		}
		at += write(output.Plain, " ", lines[at:min(at+contextLines, len(lines))])
		text = fmt.Appendf(text, "@@ -%d,%d +%d,%d @@ %s\n%s", d.line+start, at-start, d.line+start+shift, at-start+growth, o.title(), hunk)
		shift += growth
	}
	return text
}

func (in *injector) print(documents []*document, printer output.Printer) error {
	documents = slices.DeleteFunc(documents, func(d *document) bool { return d.output == nil })
	if printer.Format == output.JSON {
		return printJSON(documents, printer)
	}
	out := bufio.NewWriter(printer.Out)
	for i, d := range documents {
		if i > 0 && !in.Diff {
			fmt.Fprintln(out, "---")
		}
		_, _ = out.Write(d.output) // Flush reports it.
	}
	return out.Flush()
}

// printJSON prints one document as it is, and several as one List.
func printJSON(documents []*document, printer output.Printer) error {
	if len(documents) == 1 {
		return printer.Data(json.RawMessage(documents[0].output))
	}
	list := header{Items: []json.RawMessage{}}
	list.APIVersion, list.Kind = "v1", "List"
	for _, d := range documents {
		if len(d.objects) == 1 && d.objects[0].item < 0 {
			list.Items = append(list.Items, d.output)
		} else {
			list.Items = append(list.Items, headerOf(d.output).Items...)
		}
	}
	return printer.Data(list)
}
