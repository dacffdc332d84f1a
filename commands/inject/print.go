package inject

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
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
	default:
		d.output, err = in.rewrite(d, printer)
	}
	if err != nil {
		d.fail("%v", err)
	}
}

// rewrite returns the patched document, or its diff.
func (in *injector) rewrite(d *document, printer output.Printer) (text []byte, err error) {
	t, err := d.tree()
	if err != nil {
		return nil, err
	}
	for _, o := range d.objects {
		if len(o.patch) == 0 {
			continue
		}
		node := t.Content[0]
		if o.item >= 0 {
			node = descend(node, "items", strconv.Itoa(o.item))
		}
		// Both sides of a diff pass through the encoder, so that only the patch shows.
		var before, after []byte
		if in.Diff {
			if before, err = t.encode(node); err != nil {
				return nil, err
			}
		}
		for _, operation := range o.patch {
			if err := apply(descend(node, o.pods.path...), operation); err != nil {
				return nil, err
			}
		}
		if in.Diff {
			if after, err = t.encode(node); err != nil {
				return nil, err
			}
			text = appendDiff(text, fmt.Sprintf("%s: %s", d.file, o.title()), before, after, printer)
		}
	}
	if in.Diff {
		return text, nil
	}
	if text, err = t.encode(t.Node); err == nil && printer.Format == output.JSON {
		return yaml.YAMLToJSON(text)
	}
	return text, err
}

func appendDiff(text []byte, title string, before, after []byte, printer output.Printer) []byte {
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{ // It writes to memory.
		A: slices.Collect(strings.Lines(string(before))), FromFile: title,
		B: slices.Collect(strings.Lines(string(after))), ToFile: title + ", as admitted", Context: 2,
	})
	for line := range strings.Lines(diff) {
		colour := output.Plain
		switch line[0] {
		case '+':
			colour = output.Green
		case '-':
			colour = output.Red
		}
		text = append(append(text, printer.Paint(colour, strings.TrimSuffix(line, "\n"))...), '\n')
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
		if !bytes.HasSuffix(d.output, newline) {
			fmt.Fprintln(out)
		}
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
