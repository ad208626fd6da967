package queue

import (
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// More facts, or longer ones, would crowd the card, and are left to the JSON under it.
const (
	mostFactRows   = 8
	longestFactRow = 80
)

func rulingLook(ruling decide.Ruling) (tone ui.Tone, answer string) {
	switch {
	case ruling.Yes():
		return ui.ToneSuccess, "Eligible"
	case ruling.Declines():
		return ui.ToneDanger, "Not eligible"
	case ruling.Problem != "":
		return ui.ToneWarning, "Cannot decide"
	}
	return ui.ToneWarning, "No decision"
}

func rulingSource(ruling decide.Ruling) string {
	switch {
	case ruling.By == models.DecidedByPolicy:
		return "By policy " + ruling.Version
	case ruling.By == "":
		return "There was no policy, and the workflow gave no decision"
	case ruling.Version == "":
		return "By the workflow"
	}
	return "By the workflow, under its policy " + ruling.Version
}

type factRow struct{ Name, Value string }

// factRows lists the facts in the caller's order, with numbers as they were written.
func factRows(facts []byte) (rows []factRow) {
	gjson.ParseBytes(facts).ForEach(func(name, value gjson.Result) bool {
		text := value.Raw
		if value.Type == gjson.String && value.Str != "" {
			text = value.Str
		}
		if len(text) > longestFactRow || len(name.Str) > longestFactRow {
			return true
		}
		rows = append(rows, factRow{ui.Printable(name.Str), ui.Printable(text)})
		return len(rows) < mostFactRows
	})
	return rows
}

func versionsText(versions models.Versions) string {
	of := func(part, version string) string { return ui.OnlyIf(version != "", part+" "+version) }
	return "Versions: " + ui.JoinedBy(", ", of("workflow", versions.WorkflowVersion), of("policy", versions.PolicyVersion), of("inbox", versions.InboxVersion))
}
