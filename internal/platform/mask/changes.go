package mask

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// Change is one field in which two payloads differ. A side is empty where the field is absent.
type Change struct {
	Field         string
	Before, After string
}

// Changes compares the real values, and shows them with the sensitive ones of both payloads hidden.
func Changes(before, after []byte, paths []string) []Change {
	m := New(bytes.Join([][]byte{before, after}, []byte("\n")), paths)
	return m.compare("", nil, gjson.ParseBytes(before), gjson.ParseBytes(after))
}

func (m Masker) compare(field string, path []string, before, after gjson.Result) []Change {
	covered := false
	for end := range path {
		covered = covered || m.covers(path[:end+1])
	}
	names, was := members(before)
	added, is := members(after)
	sameShape := !before.Exists() || !after.Exists() || before.Type == after.Type && before.IsArray() == after.IsArray()
	if covered || !sameShape || len(was)+len(is) == 0 {
		if before.Get("@ugly").Raw == after.Get("@ugly").Raw {
			return nil
		}
		return []Change{{m.Text(field), m.shown(path, before, covered), m.shown(path, after, covered)}}
	}
	var changes []Change
	for _, name := range append(names, slices.DeleteFunc(added, func(name string) bool { return was[name].Exists() })...) {
		inner := name
		if field != "" {
			inner = field + "." + name
		}
		changes = append(changes, m.compare(inner, slices.Concat(path, splitPath(name)), was[name], is[name])...)
	}
	return changes
}

func (m Masker) shown(path []string, value gjson.Result, covered bool) string {
	switch {
	case !value.Exists():
		return ""
	case covered && value.Type != gjson.Null:
		return hidden
	}
	// Seen from here, a sensitive path below is only its remainder.
	below := m
	for _, sensitive := range m.paths {
		for cut := 1; cut < len(sensitive) && cut <= len(path); cut++ {
			if slices.Equal(path[len(path)-cut:], sensitive[:cut]) {
				below.paths = append(slices.Clip(below.paths), sensitive[cut:])
			}
		}
	}
	return string(below.JSON([]byte(value.Raw)))
}

func members(value gjson.Result) (names []string, byName map[string]gjson.Result) {
	if value.Type != gjson.JSON {
		return nil, nil
	}
	byName = map[string]gjson.Result{}
	for key, member := range value.ForEach {
		name := key.Str
		if value.IsArray() {
			name = strconv.Itoa(len(names))
		}
		names, byName[name] = append(names, name), member
	}
	return names, byName
}
