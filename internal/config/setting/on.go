package setting

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// IsOn reports whether the value is true, which turns a whole section on with its defaults.
func (v Value) IsOn() bool {
	return v.IsSet() && v.node.Kind == yaml.ScalarNode && strings.EqualFold(v.Text(""), "true")
}
