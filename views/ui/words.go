package ui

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

// OutcomeLabel is an outcome as pages name it.
func OutcomeLabel(outcome rules.Outcome) string { return outcomeLooks[outcome].label }

func OutcomeTone(outcome rules.Outcome) Tone { return outcomeLooks[outcome].tone }

// StateLabel is a state as pages name it.
func StateLabel(state rules.State) string { return SentenceCase(state) }

// SentenceCase turns one of the product's constants, such as "in_review", into a label.
func SentenceCase[Word ~string](word Word) string {
	text := strings.ReplaceAll(string(word), "_", " ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// initials are the first letters of a name's first and last words.
func initials(name string) string {
	words := strings.Fields(strings.ToUpper(name))
	if len(words) > 2 {
		words = []string{words[0], words[len(words)-1]}
	}
	var letters []rune
	for _, word := range words {
		letters = append(letters, []rune(word)[0])
	}
	return string(letters)
}

// Thousands is "5,000".
func Thousands[Number int | int64](count Number) string {
	text := fmt.Sprint(count)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Counted is "1 attempt" or "5,000 attempts".
func Counted[Number int | int64](count Number, noun string) string {
	return Thousands(count) + " " + noun + OnlyIf(count != 1, "s")
}

// Joined separates the parts that are not empty with dots.
func Joined(parts ...string) string { return JoinedBy(" · ", parts...) }

func JoinedBy(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// OnlyIf is the text, or else nothing.
func OnlyIf(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

func Clipped(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
