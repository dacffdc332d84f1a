package inject

import (
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// note is something to tell the user about a document.
type note struct {
	text    string
	warning bool
}

func (d *document) fail(format string, args ...any) {
	d.notes = append(d.notes, note{text: fmt.Sprintf(format, args...)})
}

func (o *object) fail(format string, args ...any) {
	o.invalid = true
	o.notes = append(o.notes, note{text: o.title() + ": " + fmt.Sprintf(format, args...)})
}

func (o *object) warn(format string, args ...any) {
	o.notes = append(o.notes, note{text: o.title() + ": " + fmt.Sprintf(format, args...), warning: true})
}

func (o *object) failFields(errs field.ErrorList) {
	for _, err := range errs {
		o.fail("%v", err)
	}
}

// report prints every note, and counts the errors.
func (o *Options) report(out io.Writer, documents []*document) (errors int) {
	for _, d := range documents {
		notes := d.notes
		for _, object := range d.objects {
			notes = append(notes, object.notes...)
		}
		for _, n := range notes {
			severity := "warning"
			if !n.warning || o.WarningsAsErrors {
				severity = "error"
				errors++
			}
			fmt.Fprintf(out, "%s:%d: %s: document %d: %s\n", d.file.name, d.line, severity, d.number, n.text)
		}
	}
	return errors
}
