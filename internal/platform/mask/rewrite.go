package mask

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	hiddenValue = `"` + hidden + `"`
	separators  = " \t\r\n,:"
)

// rewrite copies raw, hiding as it goes, and hands each hidden field to found.
func (m Masker) rewrite(raw []byte, found func(field []byte)) []byte {
	return m.walk(raw, func(_ []string, token []byte, covered bool) []byte {
		if !covered {
			return m.withoutEchoes(token)
		}
		found(token)
		return []byte(hiddenValue)
	})
}

// walk copies raw with each name and value replaced. A value that a sensitive path covers is one token.
// It is no parser, because a reply that broke off must be masked as far as it got.
func (m Masker) walk(raw []byte, replace func(path []string, token []byte, covered bool) []byte) []byte {
	out := make([]byte, 0, len(raw))
	var path []string
	var depths []int // the length of path at each open bracket
	awaitsValue := false
	for len(raw) > 0 {
		token := raw[:tokenLength(raw)]
		shown := token
		switch first := token[0]; {
		case strings.IndexByte(separators, first) >= 0:
		case first == '}' || first == ']':
			if last := len(depths) - 1; last >= 0 {
				path, depths = path[:depths[last]], depths[:last]
			}
			awaitsValue = false
		case awaitsValue && string(token) != "null":
			token = raw[:valueLength(raw)]
			shown, awaitsValue = replace(path, token, true), false
		case first == '{' || first == '[':
			depths = append(depths, len(path))
		case first == '"' && len(depths) > 0 && startsWithColon(raw[len(token):]):
			path = path[:depths[len(depths)-1]]
			for _, name := range splitPath(gjson.ParseBytes(token).Str) {
				path = append(path, name)
				awaitsValue = awaitsValue || m.covers(path)
			}
			shown = replace(path, token, false)
		default:
			shown, awaitsValue = replace(path, token, false), false
		}
		out, raw = append(out, shown...), raw[len(token):]
	}
	return out
}

// withoutEchoes decodes a string first, since a provider may escape it in any way.
func (m Masker) withoutEchoes(token []byte) []byte {
	if token[0] != '"' {
		if m.echoes.values[string(token)] && json.Valid(token) {
			return []byte(hiddenValue)
		}
		return token
	}
	text := gjson.ParseBytes(token).Str
	if masked := m.echoes.hide(text); masked != text {
		return gjson.AppendJSONString(nil, masked)
	}
	return token
}

func startsWithColon(raw []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(raw, " \t\r\n"), []byte(":"))
}

func tokenLength(raw []byte) int {
	if raw[0] != '"' {
		if end := bytes.IndexAny(raw, separators+`{}[]"`); end >= 0 {
			return max(end, 1)
		}
		return len(raw)
	}
	for i := 1; i < len(raw); i++ {
		switch raw[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(raw)
}

func valueLength(raw []byte) int {
	depth := 0
	for end := 0; end < len(raw); {
		switch raw[end] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		end += tokenLength(raw[end:])
		if depth == 0 {
			return end
		}
	}
	return len(raw)
}
