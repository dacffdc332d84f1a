package inject

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-json"
	"go.yaml.in/yaml/v3"
	"gomodules.xyz/jsonpatch/v2"
)

// editor turns a patch into edits of a document's lines, so that all other lines stay as they were written.
type editor struct {
	lines      [][]byte
	root       *yaml.Node
	listIndent int
	// keepsBlanks means that blank lines may be the end of a value.
	keepsBlanks bool
	// changes holds the nodes that the patch has replaced, and those above them.
	changes map[*yaml.Node]change
	edits   []edit
}

type change uint8

const (
	changedBelow change = iota + 1
	replaced
)

// edit replaces lines[from:to].
type edit struct {
	from, to int
	text     []byte
}

var (
	// uneditable finds line breaks that only YAML knows, and the tag "!", which nodes do not record.
	uneditable    = regexp.MustCompile(`[\r\x{85}\x{2028}\x{2029}]|[-:,[{]\s*![\s,\]}]`)
	keepIndicator = regexp.MustCompile(`[|>]\d?\+`)
)

// editor writes a document anew if it is JSON, or if a change to one of its nodes could reach another.
func (d *document) editor() (e *editor, asWritten bool, err error) {
	if !d.isJSON && (!bytes.ContainsAny(d.text, "!\r\u0085\u2028\u2029") || !uneditable.Match(d.text)) {
		if e, err = newEditor(d.text); err != nil || e.survey(e.root) && e.reaches(d.objects) {
			return e, true, err
		}
	}
	text, err := blockYAML(d.json)
	if err == nil {
		e, err = newEditor(text)
	}
	return e, false, err
}

func blockYAML(jsonText []byte) ([]byte, error) {
	node, err := nodeOf(jsonText)
	if err != nil {
		return nil, err
	}
	var w blockWriter
	w.value(node, 0)
	return w.text, nil
}

func newEditor(text []byte) (*editor, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	keepsBlanks := bytes.IndexByte(text, '+') >= 0 && keepIndicator.Match(text)
	return &editor{lines: slices.Collect(bytes.Lines(text)), root: document.Content[0], keepsBlanks: keepsBlanks, changes: map[*yaml.Node]change{}}, nil
}

// survey notes how lists are indented, and reports whether each node stands for itself alone.
func (e *editor) survey(node *yaml.Node) bool {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.SequenceNode && e.isBlock(child) {
			e.listIndent = child.Column - node.Content[i-1].Column
		}
		if !e.survey(child) {
			return false
		}
	}
	return node.Kind != yaml.AliasNode && node.Tag != "!!merge" && node.Style&yaml.TaggedStyle == 0
}

// reaches reports whether each of the objects has lines of its own.
func (e *editor) reaches(objects []*object) bool {
	if !e.isBlock(e.root) || objects[0].item < 0 {
		return e.isBlock(e.root)
	}
	items := *slot(e.root, "items")
	return e.isBlock(items) && !slices.ContainsFunc(items.Content, func(item *yaml.Node) bool { return !e.isBlock(item) })
}

// isBlock reports whether the node was written with each entry starting a line, in one column.
func (e *editor) isBlock(node *yaml.Node) bool {
	if node.Style&yaml.FlowStyle != 0 || node.Line == 0 || len(node.Content) == 0 || e.changes[node] == replaced {
		return false
	}
	return !slices.ContainsFunc(entriesOf(node), func(en entry) bool {
		if en.line() == 0 {
			return false
		}
		if en.key != nil {
			return en.key.Column != node.Column
		}
		line := e.lines[en.line()-1]
		return len(line) < node.Column || line[node.Column-1] != '-'
	})
}

// slot returns where a node keeps a key or an index. A key that is absent is added, with no value.
func slot(parent *yaml.Node, step string) **yaml.Node {
	if parent.Kind == yaml.SequenceNode {
		index, _ := strconv.Atoi(step) // It was made from this very list.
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
	parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: step}, &yaml.Node{Kind: yaml.ScalarNode})
	return &parent.Content[len(parent.Content)-1]
}

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// apply carries out one of the builder's operations, which only add and replace, on the pod at the path.
func (e *editor) apply(parent *yaml.Node, path []string, operation jsonpatch.Operation) error {
	encoded, err := json.Marshal(operation.Value)
	if err != nil {
		return err
	}
	value, err := nodeOf(encoded)
	if err != nil {
		return err
	}
	steps := slices.Concat(path, strings.Split(operation.Path, "/")[1:])
	for _, step := range steps[:len(steps)-1] {
		parent = *slot(parent, step)
		e.changes[parent] = max(e.changes[parent], changedBelow)
	}

	last := pointerUnescaper.Replace(steps[len(steps)-1])
	if parent.Kind != yaml.SequenceNode || operation.Operation != "add" {
		old := slot(parent, last)
		value.Line, e.changes[value], *old = (*old).Line, replaced, value
		return nil
	}
	index, err := strconv.Atoi(last)
	if last == "-" {
		index, err = len(parent.Content), nil
	}
	parent.Content = slices.Insert(parent.Content, index, value)
	return err
}

// patch returns the edits for one object, in order.
func (e *editor) patch(o *object) ([]edit, error) {
	node, end := e.root, len(e.lines)
	if o.item >= 0 {
		items := *slot(e.root, "items")
		later := entriesOf(e.root)[slices.Index(e.root.Content, items)/2+1:]
		if node = items.Content[o.item]; o.item+1 < len(items.Content) {
			later = []entry{{value: items.Content[o.item+1]}}
		}
		end = startOf(later, end)
	}
	for _, operation := range o.patch {
		if err := e.apply(node, o.pods.path, operation); err != nil {
			return nil, err
		}
	}
	e.edits = nil
	e.collect(node, end)
	return e.edits, nil
}

// startOf is the index of the first line of the entries, or end if the patch has added them all.
func startOf(entries []entry, end int) int {
	for _, en := range entries {
		if en.line() > 0 {
			return en.line() - 1
		}
	}
	return end
}

// collect finds the edits within a block that ends before lines[end].
func (e *editor) collect(block *yaml.Node, end int) {
	entries, column := entriesOf(block), block.Column-1
	for i, en := range entries {
		if en.line() > 0 && e.changes[en.value] == 0 {
			continue
		}
		next := startOf(entries[i+1:], end)
		if en.line() > 0 && e.isBlock(en.value) {
			e.collect(en.value, next)
			continue
		}
		w, to := blockWriter{listIndent: e.listIndent}, e.beforeComments(next, column)
		from := to
		if en.line() == 0 {
			w.indent(column)
		} else {
			from = en.line() - 1
			w.text = append(w.text, e.lines[from][:column]...) // It may hold a dash.
		}
		w.entry(en.key, en.value, column)
		// A key that gets its first value keeps its line.
		if from < to && bytes.HasPrefix(w.text, e.lines[from]) {
			from, w.text = from+1, w.text[len(e.lines[from]):]
		}
		e.edits = append(e.edits, edit{from, to, w.text})
	}
}

// edited returns the text with the edits, which are in order, made.
func (e *editor) edited(edits []titledEdit) (text []byte) {
	copied := 0
	for _, change := range edits {
		text = append(append(text, bytes.Join(e.lines[copied:change.from], nil)...), change.text...)
		copied = change.to
	}
	return append(text, bytes.Join(e.lines[copied:], nil)...)
}

// beforeComments steps back over the blank lines and comments that introduce lines[index].
// What is indented beyond the column could be part of a value.
func (e *editor) beforeComments(index, column int) int {
	for ; !e.keepsBlanks; index-- {
		line := e.lines[index-1]
		if content := bytes.TrimLeft(line, " "); len(line)-len(content) > column || content[0] != '#' && content[0] != '\n' {
			break
		}
	}
	return index
}
