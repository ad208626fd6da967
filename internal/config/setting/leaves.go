package setting

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Leaf is a single value of the file, or a list of them, with every ${NAME} replaced.
type Leaf struct {
	Text string
	// FromEnvironment is set if a variable gave any part of it.
	FromEnvironment bool
}

// Leaves returns every value below this one, by its dotted path from here.
// It makes no key a known one, and records no problem.
func (v Value) Leaves() map[string]Leaf {
	leaves := map[string]Leaf{}
	v.path = ""
	v.collect(leaves, nil)
	return leaves
}

func (v Value) collect(leaves map[string]Leaf, parents []*yaml.Node) {
	if !v.IsSet() || slices.Contains(parents, v.node) {
		return
	}
	parents = append(parents, v.node)
	switch children := v.node.Content; v.node.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(children); i += 2 {
			v.file.value(children[i+1], v.pathTo(children[i].Value), v.line).collect(leaves, parents)
		}
	case yaml.SequenceNode:
		for _, item := range children {
			v.file.value(item, v.path, v.line).collect(leaves, parents)
		}
	default:
		leaf, inList := leaves[v.path]
		if inList {
			leaf.Text += ", "
		}
		leaf.Text += variable.ReplaceAllStringFunc(v.node.Value, func(use string) string {
			leaf.FromEnvironment = true
			value, _ := v.file.lookupEnv(strings.Trim(use, "${}"))
			return value
		})
		leaves[v.path] = leaf
	}
}
