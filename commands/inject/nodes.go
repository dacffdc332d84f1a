package inject

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/goccy/go-json"
	"go.yaml.in/yaml/v3"
)

// nodeOf reads JSON, keeping the order of its keys.
func nodeOf(text []byte) (*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return readNode(decoder)
}

func readNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := token.(type) {
	case string:
		node.Value, node.Style = value, yaml.DoubleQuotedStyle
	case json.Number:
		node.Value = value.String()
	case bool:
		node.Value = strconv.FormatBool(value)
	case json.Delim:
		if node.Kind = yaml.MappingNode; value == '[' {
			node.Kind = yaml.SequenceNode
		}
		for decoder.More() {
			child, err := readNode(decoder)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = decoder.Token()
	}
	return node, err
}

// appendJSON undoes nodeOf.
func appendJSON(text []byte, node *yaml.Node) []byte {
	switch {
	case node.Kind == yaml.ScalarNode && node.Style == 0:
		return append(text, cmp.Or(node.Value, "null")...)
	case node.Kind == yaml.ScalarNode:
		quoted, _ := json.Marshal(node.Value) // never fails
		return append(text, quoted...)
	}
	brackets := "[]"
	if node.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	text = append(text, brackets[0])
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			text = append(text, ':')
		} else if i > 0 {
			text = append(text, ',')
		}
		text = appendJSON(text, child)
	}
	return append(text, brackets[1])
}

// blockWriter writes nodes in block style, at any column of a user's document. The library's
// encoder cannot, takes most of the time, and leaves words bare that kubectl reads as booleans.
type blockWriter struct {
	text []byte
	// listIndent is how far a list's dashes are from the column of its key.
	listIndent int
}

// entry writes a key and its value, or a list's item if key is nil. The line is at the column already.
func (w *blockWriter) entry(key, value *yaml.Node, column int) {
	if key == nil {
		w.text = append(w.text, "- "...)
		w.value(value, column+2)
		return
	}
	if w.scalar(key); len(value.Content) == 0 {
		w.text = append(w.text, ": "...)
	} else {
		if column += 2; value.Kind == yaml.SequenceNode {
			column += w.listIndent - 2
		}
		w.text = append(w.text, ":\n"...)
		w.indent(column)
	}
	w.value(value, column)
}

func (w *blockWriter) value(node *yaml.Node, column int) {
	if len(node.Content) == 0 {
		w.scalar(node)
		w.text = append(w.text, '\n')
	}
	for i, e := range entriesOf(node) {
		if i > 0 {
			w.indent(column)
		}
		w.entry(e.key, e.value, column)
	}
}

func (w *blockWriter) indent(column int) {
	for range column {
		w.text = append(w.text, ' ')
	}
}

// notText matches what YAML 1.1 reads as a boolean or null, and the dashes that mean something else.
var notText = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null|-+)$`)

// canBeBare errs on the side of quotes.
func canBeBare(text string) bool {
	letter := func(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }
	special := func(r rune) bool { return r <= ' ' || r > '~' }
	return text != "" && (letter(rune(text[0])) || text[0] == '/' || strings.HasPrefix(text, "--") && !strings.HasPrefix(text, "---")) &&
		!strings.ContainsFunc(text, special) && !strings.HasSuffix(text, ":") && (len(text) > len("false") || !notText.MatchString(text))
}

func (w *blockWriter) scalar(node *yaml.Node) {
	wasBare := node.Style == 0 && !strings.Contains(node.Value, "\n") && !strings.HasSuffix(node.Value, ":") && node.Value != "-"
	switch {
	case node.Kind == yaml.MappingNode:
		w.text = append(w.text, "{}"...)
	case node.Kind == yaml.SequenceNode:
		w.text = append(w.text, "[]"...)
	case wasBare && node.Value == "":
		w.text = append(w.text, "null"...)
	case wasBare || canBeBare(node.Value):
		w.text = append(w.text, node.Value...)
	default:
		w.text = strconv.AppendQuote(w.text, node.Value) // Go's escapes are all YAML's too.
	}
}

// entry is a key and its value, or an item of a list.
type entry struct{ key, value *yaml.Node }

func entriesOf(node *yaml.Node) []entry {
	entries := make([]entry, 0, len(node.Content))
	for i := 0; i < len(node.Content); i++ {
		e := entry{value: node.Content[i]}
		if node.Kind == yaml.MappingNode {
			i++
			e = entry{e.value, node.Content[i]}
		}
		entries = append(entries, e)
	}
	return entries
}

// line is zero for an entry that the patch has added.
func (e entry) line() int {
	if e.key != nil {
		return e.key.Line
	}
	return e.value.Line
}
