package mask

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

const standInStart = "[hidden"

// Draft is a payload laid out for a person to edit. Each masked value has a numbered
// stand-in, so that it stays with its own element when a list is reordered.
type Draft struct {
	Text   string
	masker Masker
	kept   map[string]keptValue
}

type keptValue struct {
	raw   []byte
	field string
	// echo is set when it is hidden for repeating a sensitive value, and not for its own path.
	echo bool
}

// NewDraft lays out a payload. Numbers and strings keep their exact text.
func NewDraft(payload []byte, paths []string) (Draft, error) {
	draft := Draft{masker: New(payload, paths), kept: map[string]keptValue{}}
	masked := draft.masker.walk(nil, payload, func(path []string, token []byte, covered bool) []byte {
		if !covered && !bytes.Contains(draft.masker.hideWithin(path, token), []byte(standInStart)) {
			return token
		}
		standIn := fmt.Sprintf(`"%s %d]"`, standInStart, len(draft.kept)+1)
		draft.kept[standIn] = keptValue{raw: token, echo: !covered}
		return []byte(standIn)
	})
	// Fields are named as the person sees them, since a name can be masked too.
	draft.masker.walk(nil, masked, func(path []string, token []byte, _ bool) []byte {
		if value, ok := draft.kept[string(token)]; ok {
			value.field = strings.Join(path, ".")
			draft.kept[string(token)] = value
		}
		return token
	})
	var text bytes.Buffer
	err := json.Indent(&text, masked, "", "  ")
	draft.Text = text.String()
	return draft, err
}

// TypeBehind returns the type of the value that a stand-in, with its quotes, is for.
func (d Draft) TypeBehind(standIn string) (_ gjson.Type, known bool) {
	value, known := d.kept[standIn]
	return gjson.ParseBytes(value.raw).Type, known
}

// Restore puts the masked values back into edited JSON. It refuses an edit that would uncover
// one, or send a stand-in. Its error completes a sentence that starts with the field's name.
func (d Draft) Restore(edited []byte) ([]byte, error) {
	var problem error
	var echoes []string
	restored := d.masker.walk(nil, edited, func(path []string, token []byte, _ bool) []byte {
		value, known := d.kept[string(token)]
		field := strings.Join(path, ".")
		switch {
		case known && value.field == field:
			if value.echo {
				echoes = append(echoes, string(token))
			}
			return value.raw
		case bytes.Contains(token, []byte(standInStart)):
			problem = fmt.Errorf("has a stand-in that was moved or altered, at %.80s: leave it as it was, or type the whole value", field)
		}
		return token
	})
	after := d.masker.of(restored)
	for _, standIn := range echoes {
		if raw := d.kept[standIn].raw; !bytes.Equal(d.masker.hideWithin(nil, raw), after.hideWithin(nil, raw)) {
			problem = fmt.Errorf("has %s, which repeats a masked value that was changed: type that field anew too", standIn)
		}
	}
	return restored, problem
}
