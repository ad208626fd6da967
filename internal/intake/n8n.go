package intake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/mask"
)

const (
	// MostEvents is how many Error Trigger events one request can hold.
	MostEvents   = 100
	longestLabel = 255
	longestLink  = 2000
	// longestError is how much of an error's text is searched for secrets. Less than that is kept.
	longestError = 4000
	// latestTimestamp ends the year 9999, past which a time cannot be stored.
	latestTimestamp = 253402300799999
)

var (
	n8nObjects = []string{"execution", "trigger", "workflow"}
	n8nLabels  = []string{"execution.id", "execution.retryOf", "execution.url", "execution.lastNodeExecuted", "workflow.id", "workflow.name"}
)

// SplitEvents returns the events in a body, which n8n sends bare or in an array.
func SplitEvents(body []byte) [][]byte {
	body = WithoutByteOrderMark(body)
	if !json.Valid(body) || !gjson.ParseBytes(body).IsArray() {
		return [][]byte{body}
	}
	var events [][]byte
	for _, event := range gjson.ParseBytes(body).ForEach {
		events = append(events, []byte(event.Raw))
	}
	return events
}

// ReadEvent takes the allow-listed fields from one Error Trigger event. Its error is an *inbox.FieldError.
func ReadEvent(raw []byte) (inbox.FailedRun, error) {
	if !json.Valid(raw) {
		return inbox.FailedRun{}, invalid("body", "is not valid JSON")
	}
	event := gjson.ParseBytes(raw)
	if !event.IsObject() {
		return inbox.FailedRun{}, invalid("body", "must be a JSON object, or an array of them")
	}
	if len(event.Map()) > 0 && !slices.ContainsFunc(n8nObjects, func(name string) bool { return event.Get(name).Exists() }) {
		return inbox.FailedRun{}, invalid("body", "must be the Error Trigger's output, with execution, trigger or workflow")
	}
	for _, name := range n8nObjects {
		if value := event.Get(name); !value.IsObject() && value.String() != "" {
			return inbox.FailedRun{}, invalid(name, "must be a JSON object")
		}
	}
	for _, name := range n8nLabels {
		if value := event.Get(name); value.IsObject() || value.IsArray() || value.IsBool() {
			return inbox.FailedRun{}, invalid(name, "must be a string or a number")
		}
	}
	return failedRun(event), nil
}

func failedRun(event gjson.Result) inbox.FailedRun {
	execution, trigger := part(event, "execution"), part(event, "trigger")
	run := inbox.FailedRun{
		WorkflowID: label(part(event, "workflow").Get("id")), WorkflowName: label(part(event, "workflow").Get("name")),
		ExecutionID: label(execution.Get("id")), RetryOf: label(execution.Get("retryOf")), URL: link(execution.Get("url").Str),
		NeverStarted: len(execution.Map()) == 0 && trigger.IsObject(),
	}
	failure := execution.Get("error")
	if run.NeverStarted {
		failure = trigger.Get("error")
	}
	run.Step = cmp.Or(label(failure.Get("node.name")), label(execution.Get("lastNodeExecuted")))
	run.Message = explanation(failure)
	if at := failure.Get("timestamp"); at.Type == gjson.Number && at.Int() > 0 && at.Int() <= latestTimestamp {
		run.At = time.UnixMilli(at.Int())
	}
	code, request := failure.Get("httpCode"), failure.Get("context.request")
	toInbox := strings.Contains(cmp.Or(request.Get("uri").Str, request.Get("url").Str), "/api/v1/operations/")
	run.Called = !run.NeverStarted && !toInbox && (code.String() != "" || request.IsObject() || failure.Get("name").Str == "NodeApiError")
	if status := int(code.Int()); status >= http.StatusContinue && status < 600 {
		run.Status = status
	}
	run.Retried = failure.Get("node.retryOnFail").Bool()
	return run
}

// part also reads an object that was sent as JSON text, so that an unreadable event still names its run.
func part(event gjson.Result, name string) gjson.Result {
	value := event.Get(name)
	if value.Type == gjson.String && json.Valid([]byte(value.Str)) {
		return gjson.Parse(value.Str)
	}
	return value
}

// explanation prefers the provider's words to n8n's canned ones. The stack is never read.
func explanation(failure gjson.Result) string {
	text := cmp.Or(failure.Get("description").Str, failure.Get("messages.0").Str, failure.Get("cause.message").Str)
	switch message := cmp.Or(failure.Get("message").Str, failure.Str); {
	case text == "":
		text = message
	case message != "" && failure.Get("httpCode").String() == "" && !strings.Contains(text, message):
		text = strings.TrimSuffix(message, ".") + ": " + text
	}
	typed := append(typedValues(failure), mask.FindCredentials(failure.Raw)...)
	return destination.Shorten(mask.NewCredentials(typed).Error(fmt.Sprintf("%.*s", longestError, text)))
}

func label(value gjson.Result) string {
	if value.Type == gjson.Number {
		value.Str = value.Raw
	}
	return strings.TrimSpace(fmt.Sprintf("%.*s", longestLabel, destination.Shorten(value.Str)))
}

// link drops an address that no page could link to, and the parts of one that could be credentials.
func link(text string) string {
	parsed, ok := destination.WebAddress(text)
	if !ok {
		return ""
	}
	parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
	if len(parsed.String()) > longestLink {
		return ""
	}
	return parsed.String()
}

func invalid(field, problem string) error { return &inbox.FieldError{Field: field, Problem: problem} }
