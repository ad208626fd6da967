// Package record assembles the recovery record of an operation, a request or an outage.
// The page, the Markdown and the JSON all print one Record. It never reads a payload or a
// raw reply, and leaves out notes and reasons, which could quote a masked value.
package record

import (
	"time"

	"recovery-inbox/internal/rules"
)

// longestList bounds every list, so that a record of thousands of operations still prints.
const longestList = 50

// Kind is what a record is of.
type Kind string

const (
	ofOperation Kind = "operation"
	ofRequest   Kind = "request"
	ofOutage    Kind = "outage"
)

// Record says what was recovered, how, and what is left.
type Record struct {
	Kind  Kind   `json:"kind"`
	Title string `json:"title"`
	// Path is the address of the subject's own page.
	Path   string    `json:"path"`
	MadeAt time.Time `json:"made_at"`
	// Operations counts all that the record covers; its lists are drawn from Examined of them.
	Operations int                   `json:"operations"`
	Examined   int                   `json:"examined"`
	ByState    map[rules.State]int   `json:"by_state"`
	ByOutcome  map[rules.Outcome]int `json:"by_outcome"`

	Workflows    List[Workflow]   `json:"workflows"`
	Owners       List[string]     `json:"owners"`
	References   List[Reference]  `json:"references"`
	LastVerified *Entry           `json:"last_verified_step"`
	Checks       List[Entry]      `json:"checks"`
	Repairs      List[Entry]      `json:"repairs"`
	RestartPoint string           `json:"restart_point"`
	RetryLimits  List[RetryLimit] `json:"retry_limits"`
	Evidence     List[Entry]      `json:"resolution_evidence"`
	Queued       List[Entry]      `json:"still_queued"`
	// Preventions are the lessons that people have added, newest first. Prevention is the first of them, or nil.
	Preventions List[Prevention] `json:"preventions"`
	Prevention  *Prevention      `json:"prevention"`
	// Outage is nil for an operation or a request.
	Outage *Outage `json:"outage,omitempty"`
}

// List holds the first of Total items.
type List[Item any] struct {
	Total int    `json:"total"`
	Items []Item `json:"items"`
}

// Workflow is one that the operations came from. Its name is empty for those that named none.
type Workflow struct {
	Name       string `json:"name"`
	EscalateTo string `json:"escalate_to"`
}

// Reference ties an operation to its source and to the run that made it.
type Reference struct {
	Key             string `json:"key"`
	RequestID       string `json:"request_id,omitempty"`
	RequestURL      string `json:"request_url,omitempty"`
	WorkflowVersion string `json:"workflow_version,omitempty"`
	ExecutionID     string `json:"execution_id,omitempty"`
	ExecutionURL    string `json:"execution_url,omitempty"`
	ProviderID      string `json:"provider_id,omitempty"`
}

// Entry is one statement about one operation.
type Entry struct {
	Key  string    `json:"key"`
	At   time.Time `json:"at,omitzero"`
	By   string    `json:"by,omitempty"`
	Text string    `json:"text"`
}

// RetryLimit is what a destination's present configuration lets the inbox send by itself.
type RetryLimit struct {
	Provider      string `json:"provider"`
	Automatic     bool   `json:"automatic"`
	MaxAttempts   int    `json:"max_attempts"`
	WindowSeconds int    `json:"window_seconds"`
}

func listOf[Item any](items []Item) List[Item] {
	return List[Item]{Total: len(items), Items: append([]Item{}, items[:min(len(items), longestList)]...)}
}

func distinct[Item comparable](items []Item) []Item {
	var kept []Item
	seen := map[Item]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}
