package views

import (
	"fmt"
	"slices"
	"strings"

	"recovery-inbox/internal/rules"
)

var outcomeLooks = map[rules.Outcome]struct {
	label string
	tone  Tone
}{
	rules.NotSent:    {"Not sent", ToneNeutral},
	rules.Unknown:    {"Unknown", ToneUnknown},
	rules.Pending:    {"Pending", ToneInfo},
	rules.Applied:    {"Applied", ToneSuccess},
	rules.NotApplied: {"Not applied", ToneWarning},
	rules.Mismatch:   {"Mismatch", ToneDanger},
}

// outcomeLabel is an outcome as pages name it.
func outcomeLabel(outcome rules.Outcome) string { return outcomeLooks[outcome].label }

// StateLabel is a state as pages name it.
func StateLabel(state rules.State) string { return sentenceCase(state) }

// sentenceCase turns one of the product's constants, such as "in_review", into a label.
func sentenceCase[Word ~string](word Word) string {
	text := strings.ReplaceAll(string(word), "_", " ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// thousands is "5,000".
func thousands[Number int | int64](count Number) string {
	text := fmt.Sprint(count)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// counted is "1 attempt" or "5,000 attempts".
func counted[Number int | int64](count Number, noun string) string {
	return thousands(count) + " " + noun + onlyIf(count != 1, "s")
}

// joined separates the parts that are not empty with dots.
func joined(parts ...string) string { return joinedBy(" · ", parts...) }

func joinedBy(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// onlyIf is the text, or else nothing.
func onlyIf(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

func clipped(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
