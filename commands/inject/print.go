package inject

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/podfitter/podfitter/commands/output"
)

func (in *injector) render(d *document, printer output.Printer) {
	changed := slices.ContainsFunc(d.objects, func(o *object) bool { return len(o.patch) > 0 })
	var err error
	switch {
	case d.json == nil && (in.Diff || printer.Format == output.JSON), in.Diff && !changed:
	case printer.Format == output.JSON && !changed:
		d.output = d.json
	case printer.Format == output.JSON:
		d.output, err = d.patchedJSON()
	case !changed && !d.isJSON:
		d.output = d.text
	case !changed:
		d.output, err = blockYAML(d.json)
	default:
		err = in.rewrite(d)
	}
	if err != nil {
		d.fail("%v", err)
	}
}

// rewrite gives the document its patched output, or for a diff its edits.
func (in *injector) rewrite(d *document) error {
	e, asWritten, err := d.editor()
	if err != nil {
		return err
	}
	var edits []titledEdit
	for _, o := range d.objects {
		if len(o.patch) == 0 {
			continue
		}
		own, err := e.patch(o)
		if err != nil {
			return err
		}
		for _, change := range own {
			edits = append(edits, titledEdit{change, o.title()})
		}
	}

	switch {
	case !in.Diff:
		d.output = e.edited(edits)
	case asWritten:
		for i := range edits {
			edits[i].from += d.line - 1
			edits[i].to += d.line - 1
		}
		d.edited, d.edits = d.file, edits
	default:
		d.edited, d.edits = &source{fmt.Sprintf("%s (document %d, as YAML)", d.file.name, d.number), bytes.Join(e.lines, nil)}, edits
	}
	return nil
}

func (d *document) patchedJSON() ([]byte, error) {
	root, err := nodeOf(d.json)
	if err != nil {
		return nil, err
	}
	e := editor{changes: map[*yaml.Node]change{}}
	for _, o := range d.objects {
		node := root
		if o.item >= 0 {
			node = (*slot(root, "items")).Content[o.item]
		}
		for _, operation := range o.patch {
			if err := e.apply(node, o.pods.path, operation); err != nil {
				return nil, err
			}
		}
	}
	return appendJSON(nil, root), nil
}

func (in *injector) print(documents []*document, printer output.Printer) error {
	out := bufio.NewWriter(printer.Out)
	if in.Diff {
		printDiff(out, printer, documents)
		return out.Flush()
	}
	documents = slices.DeleteFunc(documents, func(d *document) bool { return d.output == nil })
	if printer.Format == output.JSON {
		return printJSON(documents, printer)
	}
	for i, d := range documents {
		if i > 0 {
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
