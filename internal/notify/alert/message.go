package alert

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// longestField is in characters. It keeps an operation within the 3,000 of a Slack section, even when escaped.
const longestField = 120

// message is all that an alert may say, and the body of a webhook. It has no room for a payload or a provider's words.
type message struct {
	ID        string            `json:"id"`
	Kind      models.NoticeKind `json:"kind"`
	CreatedAt time.Time         `json:"created_at"`
	To        []string          `json:"to"`
	Subject   string            `json:"subject"`
	Lines     []string          `json:"lines"`
	Workflows []string          `json:"workflows"`
	// Paused is set if a pause or a hold stops any of what it names.
	Paused bool `json:"paused"`
	// Count is of all the operations that it concerns, of which Operations holds the first few.
	Count      int      `json:"count"`
	Operations []record `json:"operations"`
	URL        string   `json:"url"`
}

// record names an operation.
type record struct {
	Key         string        `json:"key"`
	Title       string        `json:"title"`
	Request     string        `json:"request"`
	Workflow    string        `json:"workflow"`
	Destination string        `json:"destination"`
	State       rules.State   `json:"state"`
	Outcome     rules.Outcome `json:"outcome"`
	Processing  processing    `json:"processing"`
	URL         string        `json:"url"`
}

// processing says whether sends go out.
type processing string

const (
	running processing = "running"
	paused  processing = "paused"
	held    processing = "held"
)

func (p processing) sentence() string {
	switch p {
	case paused:
		return "Processing is paused."
	case held:
		return "Processing is paused: automatic sends are suspended until the provider answers again."
	case running:
	}
	return "Processing is not paused."
}

func (r record) text() string {
	lines := []string{"Key: " + field(r.Key)}
	if r.Title != "" {
		lines = append(lines, "Title: "+field(r.Title))
	}
	if r.Request != "" {
		lines = append(lines, "Request: "+field(r.Request))
	}
	standing := strings.ReplaceAll(fmt.Sprintf("State: %s. Outcome: %s. ", r.State, r.Outcome), "_", " ")
	return strings.Join(append(lines, "Workflow: "+cmp.Or(field(r.Workflow), "none named"), standing+r.Processing.sentence()), "\n")
}

// rest says how many operations are left unnamed.
func (m message) rest() string {
	if more := m.Count - len(m.Operations); more > 0 {
		return fmt.Sprintf("And %d more.", more)
	}
	return ""
}

// field keeps a user's text short and on one line, where it cannot pass for a header or for the inbox's own words.
func field(text string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " "))
	if len(runes) > longestField {
		return string(runes[:longestField-1]) + "…"
	}
	return string(runes)
}
