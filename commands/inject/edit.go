package inject

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"gomodules.xyz/jsonpatch/v2"
)

// tree is a document as YAML nodes, so that its comments and the order of its keys outlive a patch.
type tree struct {
	*yaml.Node
	// compactLists puts a list's dashes in the column of its key, as kubectl does.
	compactLists bool
}

// bareTag makes the value after it text, and nodes do not record it.
var bareTag = regexp.MustCompile(`[-:,[{]\s*(&\S+\s+)?![\s,\]}]`)

func (d *document) tree() (tree, error) {
	var root yaml.Node
	if !d.isJSON && (bytes.IndexByte(d.text, '!') < 0 || !bareTag.Match(d.text)) {
		if err := yaml.Unmarshal(d.text, &root); err != nil {
			return tree{}, err
		}
		// A change to a node with an anchor would reach every alias of it.
		if t := (tree{Node: &root}); !t.survey(&root, false) {
			return t, nil
		}
	}
	node, err := nodeOf(d.json)
	return tree{&yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{node}}, true}, err
}

// survey notes how lists are indented, and restyles the scalars that the encoder would alter.
func (t *tree) survey(node *yaml.Node, inFlow bool) (shared bool) {
	if node.Style&(yaml.FoldedStyle|yaml.LiteralStyle) != 0 {
		node.Style = textStyle(node.Value)
	}
	if node.Tag == "!!null" && node.Value == "" && inFlow {
		node.Value = "null"
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.SequenceNode && child.Style&yaml.FlowStyle == 0 {
			t.compactLists = child.Column == node.Content[i-1].Column
		}
		shared = t.survey(child, inFlow || node.Style&yaml.FlowStyle != 0) || shared
	}
	return shared || node.Kind == yaml.AliasNode || node.Tag == "!!merge"
}

// textStyle is for text of several lines. The encoder mangles a block that starts with white space.
func textStyle(text string) yaml.Style {
	if strings.TrimLeft(text, " \t\n") != text || !strings.Contains(text, "\n") {
		return yaml.DoubleQuotedStyle
	}
	return yaml.LiteralStyle
}

// notTextToKubectl matches what YAML 1.1 reads as a boolean or a number, and the encoder leaves bare.
var notTextToKubectl = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|<<|=|[-+.]?\d[\w.+-]*|[\d:]+)$`)

// nodeOf reads JSON, in order, into nodes of block style.
func nodeOf(text []byte) (*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return readNode(decoder)
}

func readNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	switch value := token.(type) {
	case string:
		if node.Tag, node.Value = "!!str", value; strings.Contains(value, "\n") || notTextToKubectl.MatchString(value) {
			node.Style = textStyle(value)
		}
	case json.Number:
		node.Value = value.String()
	case bool:
		node.Value = strconv.FormatBool(value)
	case json.Delim:
		if node = (&yaml.Node{Kind: yaml.MappingNode}); value == '[' {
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

func (t tree) encode(node *yaml.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if t.compactLists {
		encoder.CompactSeqIndent()
	}
	if err := encoder.Encode(node); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// slot returns where a node keeps a key or an index. A key that is absent is added, with no value.
func slot(parent *yaml.Node, step string) **yaml.Node {
	if parent.Kind == yaml.SequenceNode {
		index, _ := strconv.Atoi(step) // The builder made it from this very list.
		return &parent.Content[index]
	}
	if parent.Kind != yaml.MappingNode { // null
		*parent = yaml.Node{Kind: yaml.MappingNode}
	}
	// Of two equal keys kubectl takes the last.
	for i := len(parent.Content) - 2; i >= 0; i -= 2 {
		if parent.Content[i].Value == step {
			return &parent.Content[i+1]
		}
	}
	parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: step}, &yaml.Node{Kind: yaml.ScalarNode})
	return &parent.Content[len(parent.Content)-1]
}

func descend(node *yaml.Node, steps ...string) *yaml.Node {
	for _, step := range steps {
		node = *slot(node, step)
	}
	return node
}

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// apply carries out one of the builder's operations, which only add and replace.
func apply(pod *yaml.Node, operation jsonpatch.Operation) error {
	encoded, err := json.Marshal(operation.Value)
	if err != nil {
		return err
	}
	value, err := nodeOf(encoded)
	if err != nil {
		return err
	}
	steps := strings.Split(operation.Path, "/")[1:]
	parent, last := descend(pod, steps[:len(steps)-1]...), pointerUnescaper.Replace(steps[len(steps)-1])
	if parent.Kind != yaml.SequenceNode || operation.Operation != "add" {
		*slot(parent, last) = value
		return nil
	}
	index, err := strconv.Atoi(last)
	if last == "-" {
		index, err = len(parent.Content), nil
	}
	parent.Content = slices.Insert(parent.Content, index, value)
	return err
}
