package inject

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is far above `kubectl get --all-namespaces` of a large cluster's workloads.
const MaxFileBytes = 256 << 20

// document is one YAML document or JSON value of the input.
type document struct {
	file         *source
	number, line int
	// text is as the user wrote it, with Unix line ends.
	text   []byte
	isJSON bool

	// json is text as kubectl would send it. It is nil if there is nothing but comments.
	json    []byte
	objects []*object
	notes   []note
	output  []byte
	// edits stand in for output in a diff, and are of the lines of edited.
	edits  []titledEdit
	edited *source
}

func (o *Options) read() (documents []*document, err error) {
	for _, given := range o.Files {
		files, err := o.expand(given)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			read, err := o.readFile(file)
			if err != nil {
				return nil, err
			}
			documents = append(documents, split(read)...)
		}
	}
	return documents, nil
}

// expand lists a directory's manifests in order of name, as kubectl does.
func (o *Options) expand(given string) (files []string, err error) {
	if info, err := os.Stat(given); given == "-" || err != nil || !info.IsDir() {
		return []string{given}, nil //nolint:nilerr // Opening it gives the error.
	}
	// The separator follows a link to a directory.
	root := filepath.Clean(given) + string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && !o.Recursive:
			return filepath.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no .yaml, .yml or .json file; --recursive also looks below it", given)
	}
	return files, err
}

func (o *Options) readFile(path string) (*source, error) {
	name, reader := "standard input", o.Stdin
	if path != "-" {
		file, err := os.Open(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // It is only read.
		name, reader = path, file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(reader, unicode.BOMOverride(encoding.UTF8Validator)), MaxFileBytes+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return nil, fmt.Errorf("%s: line %d is not UTF-8; save the file as UTF-8", name, bytes.Count(text, newline)+1)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", name, err)
	case len(text) > MaxFileBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB; split it", name, MaxFileBytes>>20)
	}
	return &source{name, text}, nil
}

var (
	newline, crlf = []byte("\n"), []byte("\r\n")
	// byteOrderMark can start any document of files that were joined with cat.
	byteOrderMark = []byte("\uFEFF")
)

// split cuts a stream at its document markers, which no YAML value can contain.
func split(file *source) (documents []*document) {
	text := append(bytes.TrimSuffix(bytes.ReplaceAll(file.text, crlf, newline), newline), newline...)
	start, startLine, offset, line := 0, 1, 0, 1
	flush := func() {
		for _, d := range splitJSON(bytes.TrimPrefix(text[start:offset], byteOrderMark), startLine) {
			d.file, d.number = file, len(documents)+1
			documents = append(documents, d)
		}
	}
	for content := range bytes.Lines(text) {
		if rest, found := cutMarker(content); found {
			flush()
			start, startLine = offset+len(content)-len(rest), line
			if len(rest) == 0 {
				startLine++
			}
		}
		offset, line = offset+len(content), line+1
	}
	flush()
	return documents
}

// cutMarker returns what follows "---" or "..." on a line.
func cutMarker(line []byte) (rest []byte, found bool) {
	line = bytes.TrimPrefix(line, byteOrderMark)
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return nil, false
	}
	rest = bytes.TrimLeft(line[3:], " \t\n")
	return rest, len(rest) == 0 || len(rest) < len(line)-3
}

// splitJSON makes a document of each value in a JSON stream, and one of anything else that is not blank.
func splitJSON(text []byte, line int) (documents []*document) {
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 {
		return nil
	}
	whole := []*document{{text: text, line: line}}
	if trimmed[0] != '{' {
		return whole
	}
	for decoder, counted := json.NewDecoder(bytes.NewReader(text)), 0; decoder.More(); {
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return whole // YAML in flow style starts like JSON.
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(text[counted:start], newline), start
		documents = append(documents, &document{text: value, line: line, isJSON: true})
	}
	return documents
}
