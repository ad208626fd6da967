package operation

import (
	"context"
	"net/url"
	"slices"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// HistoryPart is what a chip above the history narrows it to.
type HistoryPart struct {
	// name is the value of the parameter "show".
	name, label, none string
	// Kinds is empty for the whole history.
	Kinds []models.EventKind
}

var historyParts = []HistoryPart{
	{label: "All"},
	{"attempts", "Attempts", "Nothing has been sent.", []models.EventKind{models.EventAttempt, models.EventReply}},
	{"evidence", "Evidence", "No check has been made, and no news has come.", []models.EventKind{models.EventCheck, models.EventPayment, models.EventSighting}},
	{"notes", "Notes", "Nobody has written a note.", []models.EventKind{models.EventNote}},
}

// HistoryPartNamed is the whole history for a name that it does not know.
func HistoryPartNamed(name string) HistoryPart {
	return historyParts[max(0, slices.IndexFunc(historyParts, func(part HistoryPart) bool { return part.name == name }))]
}

// chip counts an attempt and its answer as one.
func (p HistoryPart) chip(counts map[models.EventKind]int) string {
	if len(p.Kinds) == 0 {
		return p.label
	}
	count := 0
	for _, kind := range p.Kinds {
		if kind != models.EventReply {
			count += counts[kind]
		}
	}
	return p.label + " " + ui.Thousands(count)
}

func (p HistoryPart) address(ctx context.Context, of models.Operation, before rules.Seq) string {
	return ui.Address(of.Path(), url.Values{"show": {p.name}, "before": {ui.NonZero(before)}, "list": {string(ui.PlaceOf(ctx))}}) + "#history-parts"
}

func (o Operation) entries() []ui.Entry {
	entries := ui.Entries(o.Events, o.Attempts)
	for i, entry := range entries {
		for _, mention := range o.Mentions {
			if mention.Seq == entry.Events[0].Seq {
				entries[i].Mentions = append(entries[i].Mentions, mention)
			}
		}
	}
	return entries
}
