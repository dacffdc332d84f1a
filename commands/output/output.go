// Package output prints what the commands have to say, as text, JSON or YAML.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// Format is the value of the --output flag. Empty is a command's own.
type Format string

// The formats that every command has.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// Printer is a command's standard output.
type Printer struct {
	Out    io.Writer
	Format Format
	colour bool
}

// NewPrinter uses colour only on a terminal, and never if NO_COLOR is set.
func NewPrinter(out io.Writer, format Format) Printer {
	file, isFile := out.(*os.File)
	return Printer{out, format, isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Colour is an ANSI code. All have one length, so that painted columns line up.
type Colour string

// The colours.
const (
	Plain  Colour = "39"
	Bold   Colour = "01"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Paint colours text, if the output takes colour.
func (p Printer) Paint(colour Colour, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Data prints a value as YAML if that is the format, and otherwise as JSON.
func (p Printer) Data(value any) error {
	if p.Format == YAML {
		text, err := yaml.Marshal(value)
		if err == nil {
			_, err = p.Out.Write(text)
		}
		return err
	}
	encoder := json.NewEncoder(p.Out)
	encoder.SetIndent("", "    ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Count writes a number with its noun.
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// FoundError is from a command that did its job, and found something wrong. It has an exit code of its own.
type FoundError string

func (e FoundError) Error() string { return string(e) }

// Found returns a FoundError.
func Found(format string, args ...any) error { return FoundError(fmt.Sprintf(format, args...)) }
