package setting

import (
	"fmt"
	"iter"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Value is one place in the file, which may be empty. A method that finds the wrong
// thing there records a problem and returns its fallback, so that reading goes on.
type Value struct {
	file *File
	node *yaml.Node
	path string
	line int
}

// IsSet reports whether the file has a value here.
func (v Value) IsSet() bool { return v.node != nil && v.node.ShortTag() != "!!null" }

// IsOff reports whether the value is false, which turns a whole section off.
func (v Value) IsOff() bool { return v.says("false") }

// IsOn reports whether the value is true, which turns a whole section on with its defaults.
func (v Value) IsOn() bool { return v.says("true") }

func (v Value) says(word string) bool {
	return v.IsSet() && v.node.Kind == yaml.ScalarNode && strings.EqualFold(v.Text(""), word)
}

// Fail records a problem. The text completes a sentence about the key: "must be positive".
func (v Value) Fail(format string, args ...any) {
	v.file.report(problem{v.line, v.path, fmt.Sprintf(format, args...)})
}

// Warn records something that is allowed, but will not do what its author expects. The text is as for Fail.
func (v Value) Warn(format string, args ...any) {
	v.file.warnings = append(v.file.warnings, problem{v.line, v.path, fmt.Sprintf(format, args...)}.String())
}

// Required records a problem if the value is missing or empty.
func (v Value) Required() Value {
	if !v.IsSet() || v.node.Kind == yaml.ScalarNode && v.Text("") == "" {
		v.Fail("is required")
	}
	return v
}

// Get returns the value under a key, and makes that key a known one.
func (v Value) Get(key string) Value {
	found := v.file.value(nil, v.pathTo(key), v.line)
	for name, value := range v.pairs() {
		if name == key {
			found = value
		} else if _, seen := v.file.unread[value.path]; !seen {
			v.file.unread[value.path], v.file.keyLines[value.path] = true, value.line
		}
	}
	v.file.unread[found.path] = false
	return found
}

// Entries yields every key of a mapping in the file's order, and makes each a known one.
func (v Value) Entries() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for name, value := range v.pairs() {
			v.file.unread[value.path] = false
			if !yield(name, value) {
				return
			}
		}
	}
}

// Skip accepts every key of a mapping unread, where another problem leaves no way to judge them.
func (v Value) Skip() {
	for _, value := range v.pairs() {
		v.file.unread[value.path] = false
	}
}

// Items returns the elements of a list.
func (v Value) Items() []Value {
	if !v.is(yaml.SequenceNode, "a list") {
		return nil
	}
	items := make([]Value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.file.value(node, fmt.Sprintf("%s[%d]", v.path, i), node.Line)
	}
	return items
}

func (v Value) pairs() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.is(yaml.MappingNode, "a mapping of keys to values") {
			return
		}
		seen := map[string]bool{}
		for i := 0; i < len(v.node.Content); i += 2 {
			key := v.node.Content[i]
			value := v.file.value(v.node.Content[i+1], v.pathTo(key.Value), key.Line)
			if seen[key.Value] {
				value.Fail("is given twice")
				continue
			}
			seen[key.Value] = true
			if !yield(key.Value, value) {
				return
			}
		}
	}
}

func (v Value) is(kind yaml.Kind, description string) bool {
	if v.IsSet() && v.node.Kind != kind {
		v.Fail("must be %s", description)
	}
	return v.IsSet() && v.node.Kind == kind
}

func (v Value) pathTo(key string) string {
	// Quoted, so that the key "retry.window" is not taken for window under retry.
	if key == "" || strings.ContainsAny(key, ".[") {
		key = fmt.Sprintf("%q", key)
	}
	return strings.TrimPrefix(v.path+"."+key, ".")
}
