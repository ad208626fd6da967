package record

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

// Section is a part of the record in words, for the page and the Markdown alike.
type Section struct {
	ID, Title string
	Lines     []Line
}

// Line is plain text under an optional label. Both may come from users.
type Line struct{ Label, Text string }

// Sections puts the whole record into words.
func (r *Record) Sections() []Section {
	verified := Line{Text: "None is verified."}
	if r.LastVerified != nil {
		verified = r.LastVerified.line()
	} else if r.Examined < r.Operations {
		verified.Text = "None of the operations examined is verified."
	}
	return slices.Concat([]Section{{"summary", "Summary", r.summary()}}, r.Outage.sections(), []Section{
		{"ownership", "Workflow and owner", slices.Concat(
			lines(r.Workflows, "", func(w Workflow) Line { return Line{"Workflow", w.name()} }),
			lines(r.Owners, "", func(owner string) Line { return Line{"Owner", owner} }))},
		{"references", "Tickets and runs", lines(r.References, "None.", Reference.line)},
		{"last-verified", "Last verified step", []Line{verified}},
		{"checks", "Checks made", lines(r.Checks, "No check was made.", Entry.line)},
		{"restart", "Repair and restart point", append([]Line{{"Restart point", r.RestartPoint}},
			lines(r.Repairs, "No repair or retry is listed.", Entry.line)...)},
		{"limits", "Retry limit and escalation contact", slices.Concat(
			lines(r.RetryLimits, "", RetryLimit.line), lines(r.Workflows, "", Workflow.escalation))},
		{"evidence", "Evidence", lines(r.Evidence, "None is listed.", Entry.line)},
		{"queued", "Still open", lines(r.Queued, "No operation is open.", Entry.line)},
		{"prevention", "So that it does not recur", r.lessons()},
	})
}

func (r *Record) summary() []Line {
	summary := []Line{
		{"As of", timeText(r.MadeAt)}, {"Operations", fmt.Sprint(r.Operations)},
		{"In the inbox", tallies(rules.States(), r.ByState, stateWords)}, {"At the provider", tallies(rules.Outcomes(), r.ByOutcome, wording.OutcomeOfMany)},
	}
	if r.Examined < r.Operations {
		summary = append(summary, Line{"Examined", fmt.Sprintf("%d, the most urgent and the last closed. The lists below are drawn from these.", r.Examined)})
	}
	return summary
}

// tallies adds up the counts that have the same name.
func tallies[Word ~string](order []Word, counts map[Word]int, name func(Word) string) string {
	var names, parts []string
	sums := map[string]int{}
	for _, word := range order {
		names = append(names, name(word))
		sums[name(word)] += counts[word]
	}
	for _, name := range distinct(names) {
		if sums[name] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", sums[name], name))
		}
	}
	return strings.Join(parts, ", ")
}

func lines[Item any](list List[Item], ifEmpty string, line func(Item) Line) []Line {
	var all []Line
	for _, item := range list.Items {
		all = append(all, line(item))
	}
	return append(all, list.rest(ifEmpty)...)
}

// rest says how many items the list leaves out, or that it has none.
func (l List[Item]) rest(ifEmpty string) []Line {
	if more := l.Total - len(l.Items); more > 0 {
		return []Line{{Text: fmt.Sprintf("%d more not listed.", more)}}
	} else if l.Total == 0 && ifEmpty != "" {
		return []Line{{Text: ifEmpty}}
	}
	return nil
}

func (e Entry) line() Line {
	if e.At.IsZero() {
		return Line{e.Key, e.Text}
	}
	return Line{e.Key, fmt.Sprintf("%s (%s)", e.Text, strings.TrimSuffix(timeText(e.At)+", "+e.By, ", "))}
}

func (r Reference) line() Line {
	var parts []string
	for _, part := range []Line{
		{"request", r.RequestID + " " + r.RequestURL}, {"run", r.ExecutionID + " " + r.ExecutionURL},
		{"workflow version", r.WorkflowVersion}, {"provider id", r.ProviderID},
	} {
		if text := strings.TrimSpace(part.Text); text != "" {
			parts = append(parts, part.Label+" "+text)
		}
	}
	return Line{r.Key, cmp.Or(strings.Join(parts, " · "), "None was given.")}
}

func (l RetryLimit) line() Line {
	if !l.Automatic {
		return Line{l.Provider, "No automatic retries: only a person retries."}
	}
	window := strings.Replace(strings.Replace((time.Duration(l.WindowSeconds)*time.Second).String(), "m0s", "m", 1), "h0m", "h", 1)
	return Line{l.Provider, fmt.Sprintf("Automatic attempts: at most %d within %s. Then a person decides.", l.MaxAttempts, window)}
}

func (w Workflow) name() string { return cmp.Or(w.Name, "Not named") }

func (w Workflow) escalation() Line {
	return Line{strings.TrimSuffix("Escalation for "+w.Name, " for "), cmp.Or(w.EscalateTo, "No contact is set.")}
}

func (r *Record) lessons() []Line {
	var all []Line
	for _, p := range r.Preventions.Items {
		all = append(all, Line{"Rule changed", p.Rule}, Line{"How it was tested", p.Test}, Line{"Recorded by", p.By + ", " + timeText(p.At)})
	}
	return append(all, r.Preventions.rest("Nobody has recorded a change yet.")...)
}

var (
	// markup is whatever can mean something within a line, bare links and mentions included.
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#!$@]|://|(?i:www)\\.")
	breaks = regexp.MustCompile(`[\s\p{Cc}\p{Zl}\p{Zp}]+`)
)

// Markdown prints the record. No line starts with a user's text, and none of it is read as markup.
func (r *Record) Markdown() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# Recovery record: %s\n", literal(r.Title))
	for _, section := range r.Sections() {
		fmt.Fprintf(&out, "\n## %s\n\n", section.Title)
		for _, line := range section.Lines {
			if line.Label == "" {
				fmt.Fprintf(&out, "- %s\n", literal(line.Text))
			} else {
				fmt.Fprintf(&out, "- **%s:** %s\n", literal(line.Label), literal(line.Text))
			}
		}
	}
	return out.Bytes()
}

func literal(text string) string {
	return markup.ReplaceAllStringFunc(strings.TrimSpace(breaks.ReplaceAllString(text, " ")), func(found string) string {
		if stem, isHost := strings.CutSuffix(found, "."); isHost {
			return stem + `\.`
		}
		return `\` + found
	})
}
