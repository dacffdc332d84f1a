package elasticagent

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// lineNumber takes only the parser's own words, since the rest of its error may quote the text.
var lineNumber = regexp.MustCompile(`^(?:yaml: )?(line \d+):`)

func invalidYAML(cause error) error {
	text := "it is not valid YAML, or repeats a key"
	if match := lineNumber.FindStringSubmatch(cause.Error()); match != nil {
		text += " (" + match[1] + ")"
	}
	return errors.New(text)
}

// vetYAML checks a document before anything expands its aliases. The library's own
// check for repeated keys takes time and memory in the square of their number.
func vetYAML(document []byte) error {
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return invalidYAML(err)
	}
	// Merged keys that are overridden count here, and not against the limit.
	room := 2 * maxConfigBytes
	return vetNode(&root, 0, &room)
}

// vetNode follows aliases. Each node uses up room, which bounds the walk.
func vetNode(node *yaml.Node, depth int, room *int) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if *room -= 1 + len(node.Value); *room < 0 {
		return errTooLarge
	}
	// A merge adds levels here that the settings will not have.
	if depth > 3*maxConfigDepth {
		return errTooDeep
	}
	type key struct {
		kind yaml.Kind
		text string
	}
	keys := map[key]bool{}
	for i, child := range node.Content {
		if k := (key{child.Kind, child.Value}); node.Kind == yaml.MappingNode && i%2 == 0 {
			if keys[k] {
				return invalidYAML(fmt.Errorf("line %d: a repeated key", child.Line))
			}
			keys[k] = true
		}
		if err := vetNode(child, depth+1, room); err != nil {
			return err
		}
	}
	return nil
}

// appendFlow writes settings for a YAML parser. JSON would not do: YAML refuses or
// folds some characters that JSON leaves bare, and a long key that is not marked as one.
func appendFlow(text []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(text, "null"...)
	case string:
		return strconv.AppendQuoteToASCII(text, string([]rune(value)))
	case []any:
		text = append(text, '[')
		for _, item := range value {
			text = append(appendFlow(text, item), ", "...)
		}
		return append(text, ']')
	case Settings:
		text = append(text, '{')
		for key, item := range value {
			text = appendFlow(append(text, "? "...), key)
			text = append(appendFlow(append(text, " : "...), item), ", "...)
		}
		return append(text, '}')
	default: // a number or a boolean
		return fmt.Append(text, value)
	}
}
