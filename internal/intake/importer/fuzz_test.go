package importer

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet"
)

func FuzzColumnsBuildAPayloadThatLosesNoCell(f *testing.F) {
	f.Add("contact.email", "contact.name", "a@example.com")
	f.Add("crew", "crew.ids:json", "[1]")
	f.Fuzz(func(t *testing.T, first, second, cell string) {
		// A sheet has only UTF-8.
		first, second = string([]rune(first)), string([]rune(second))
		parts, err := partsIn([]string{"payload." + first, "payload." + second}, nil)
		if err != nil {
			return
		}
		quoted := `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		file := strings.NewReader("payload.a,payload.b\n" + quoted + "," + quoted)
		table, err := Open(file, file.Size(), sheet.Choice{})
		if err != nil {
			return
		}
		var built string
		for row := range table.Rows() {
			built, _ = build(parts, row)
		}
		if built == "" {
			return
		}
		for _, part := range parts {
			found := json.RawMessage(built)
			for _, step := range part.path {
				var object map[string]json.RawMessage
				require.NoError(t, json.Unmarshal(found, &object))
				require.Contains(t, object, step, built)
				found = object[step]
			}
		}
	})
}
