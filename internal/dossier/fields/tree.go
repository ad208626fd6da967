package fields

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// member is one value of an object or a list. Its prefix is its exact name with a colon, and is empty in a list.
type member struct {
	name, prefix string
	value        gjson.Result
}

func members(container gjson.Result) iter.Seq[member] {
	return func(yield func(member) bool) {
		if container.Type != gjson.JSON {
			return
		}
		place := 0
		for key, value := range container.ForEach {
			next := member{name: key.Str, prefix: key.Raw + ":", value: value}
			if container.IsArray() {
				next.name, next.prefix = strconv.Itoa(place), ""
			}
			if place++; !yield(next) {
				return
			}
		}
	}
}

func isEmpty(value gjson.Result) bool {
	for range members(value) {
		return false
	}
	return true
}

// isLeaf is false for an empty payload, which has no fields rather than one empty one.
func isLeaf(value gjson.Result, depth int) bool {
	return value.Type != gjson.JSON || depth == deepest || depth > 0 && isEmpty(value)
}

// eachLeaf reports whether it got to the end before visit returned false.
func eachLeaf(value gjson.Result, path []string, visit func(path []string, value gjson.Result) bool) bool {
	if isLeaf(value, len(path)) {
		return visit(path, value)
	}
	for member := range members(value) {
		if !eachLeaf(member.value, append(slices.Clip(path), member.name), visit) {
			return false
		}
	}
	return true
}

func valueAt(value gjson.Result, path []string) gjson.Result {
	if len(path) == 0 {
		return value
	}
	for member := range members(value) {
		if member.name == path[0] {
			return valueAt(member.value, path[1:])
		}
	}
	return gjson.Result{}
}

func enclose(like gjson.Result, texts []string) string {
	if like.IsArray() {
		return "[" + strings.Join(texts, ",") + "]"
	}
	return "{" + strings.Join(texts, ",") + "}"
}

// rewritten asks next for the text of each leaf, in the order of eachLeaf. No text removes the leaf, and an object that it leaves empty.
func rewritten(value gjson.Result, depth int, next func() string) string {
	if isLeaf(value, depth) {
		return next()
	}
	var kept []string
	for member := range members(value) {
		if text := rewritten(member.value, depth+1, next); text != "" {
			kept = append(kept, member.prefix+text)
		}
	}
	if len(kept) == 0 && depth > 0 && value.IsObject() {
		return ""
	}
	return enclose(value, kept)
}

// inserted adds a value at the end of its object or list. It fails if the place is taken, lies within a single value, or would leave a gap in a list.
func inserted(into gjson.Result, path []string, text string) (_ string, ok bool) {
	switch {
	case len(path) == 0:
		return text, !into.Exists()
	case into.Type == gjson.Null && path[0] == "0":
		into = gjson.Parse("[]")
	case into.Type != gjson.Null && into.Type != gjson.JSON:
		return "", false
	}
	var texts []string
	found := false
	for member := range members(into) {
		inner := member.value.Raw
		if member.name == path[0] {
			inner, ok = inserted(member.value, path[1:], text)
			found = true
		}
		texts = append(texts, member.prefix+inner)
	}
	if found {
		return enclose(into, texts), ok
	}
	inner, ok := inserted(gjson.Result{}, path[1:], text)
	if into.IsArray() {
		return enclose(into, append(texts, inner)), ok && path[0] == strconv.Itoa(len(texts))
	}
	return enclose(into, append(texts, quoted(path[0])+":"+inner)), ok
}

func quoted(text string) string { return string(gjson.AppendJSONString(nil, text)) }
