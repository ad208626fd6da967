package setting

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

// JSON returns the value as JSON, with its keys in order and its numbers as they are spelled.
func (v Value) JSON() []byte { return v.encode(nil) }

func (v Value) encode(parents []*yaml.Node) []byte {
	if slices.Contains(parents, v.node) {
		v.Fail("must not contain itself")
		return []byte("null")
	}
	parents = append(parents, v.node)
	var parts [][]byte
	switch {
	case !v.IsSet():
		return []byte("null")
	case v.node.Kind == yaml.MappingNode:
		for key, value := range v.Entries() {
			parts = append(parts, slices.Concat(gjson.AppendJSONString(nil, key), []byte(":"), value.encode(parents)))
		}
		return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
	case v.node.Kind == yaml.SequenceNode:
		for _, item := range v.Items() {
			parts = append(parts, item.encode(parents))
		}
		return slices.Concat([]byte("["), bytes.Join(parts, []byte(",")), []byte("]"))
	case v.node.ShortTag() != "!!str" && json.Valid([]byte(v.node.Value)):
		return []byte(v.node.Value)
	default:
		return gjson.AppendJSONString(nil, v.Text(""))
	}
}
