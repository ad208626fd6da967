// Package operation holds the pages of one operation: itself, its actions, its proposals and its request.
package operation

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// previewBytes is the most of a payload that a page shows.
const previewBytes = 16 << 10

// Operation is all that an operation's page shows.
type Operation struct {
	*inbox.Dossier
	// Next is the following row of the list that the viewer came from, if any.
	Next      *models.Row
	Note      ui.Form
	Part      HistoryPart
	Callbacks []models.Callback
	// Request is nil for an operation that names none.
	Request *inbox.RequestSteps
	// Live is set when the page has an address of its own, from which it can refresh itself.
	Live bool
}

// refreshSeconds is zero unless work is under way.
func (o Operation) refreshSeconds(ctx context.Context) int {
	verdict := o.Verdict
	switch {
	case !o.Live:
		return 0
	case verdict.State == rules.InFlight, verdict.Next.Task != "" && verdict.Next.At.Sub(ui.Now(ctx)).Minutes() < 1:
		return 2
	case !verdict.State.Closed() && !verdict.State.NeedsPerson(), verdict.State == rules.AwaitingApproval:
		return 10
	}
	return 0
}

func RowID(operation models.Operation) string { return "operation-" + operation.ID.String() }

func OwnerText(name string) string { return cmp.Or(name, "Unowned") }

func headlineTone(subject *inbox.Case) ui.Tone {
	switch verdict := subject.Verdict; {
	case verdict.Undoing || verdict.Owed || verdict.Held && verdict.Outcome.WithoutEffect():
		return ui.ToneWarning
	case verdict.State == rules.Compensated || subject.Explanation().OnlyReported:
		return ui.ToneInfo
	case verdict.Wrong:
		return ui.ToneDanger
	case verdict.State == rules.InReview && verdict.Outcome == rules.Applied:
		return ui.ToneWarning
	}
	return ui.OutcomeTone(subject.Verdict.Outcome)
}

func workflowText(operation models.Operation) string {
	return ui.Joined(operation.Workflow, ui.OnlyIf(operation.WorkflowVersion != "", "version "+operation.WorkflowVersion), operation.Step)
}

var sourceWords = map[rules.Source]string{
	rules.FromReply:   "from the provider's reply",
	rules.FromReport:  "from the workflow's report",
	rules.FromCheck:   "from a check",
	rules.FromEvent:   "from the provider's event",
	rules.FromFinding: "from a signed finding",
}

func effectText(subject *inbox.Case, effect rules.Effect) string {
	return ui.Joined(subject.FormatAmount(effect.Amount), ui.SentenceCase(cmp.Or(effect.ProviderStatus, string(effect.Status))))
}

func effectCaveat(effect rules.KnownEffect) string {
	switch {
	case effect.Undone:
		return "undone since"
	case effect.Gone:
		return "gone since"
	case effect.Unconfirmed:
		return "not confirmed"
	}
	return ""
}

// earlierStep is nil for a step that has not arrived.
func earlierStep(subject *inbox.Case, key string) *models.Operation {
	if index := slices.IndexFunc(subject.Earlier, func(o models.Operation) bool { return o.Key == key }); index >= 0 {
		return &subject.Earlier[index]
	}
	return nil
}

func contentPath(operation models.Operation, content uuid.UUID) string {
	return operation.Path() + "/contents/" + content.String()
}

// readable indents JSON, which changes only white space, and cuts what is too long to show.
func readable(raw []byte) string {
	if len(raw) > previewBytes {
		return ui.Printable(string(raw[:previewBytes]))
	}
	var indented bytes.Buffer
	if json.Indent(&indented, raw, "", "  ") == nil {
		raw = indented.Bytes()
	}
	return ui.Printable(string(raw))
}

func attemptAt(subject *inbox.Case, seq rules.Seq) (models.Attempt, bool) {
	index := slices.IndexFunc(subject.Attempts, func(a models.Attempt) bool { return a.Seq == seq && a.Maker != rules.Unlisted })
	if index < 0 {
		return models.Attempt{}, false
	}
	return subject.Attempts[index], true
}

// calledSince reports whether the inbox made a call after an event, which then says nothing of that call.
func calledSince(subject *inbox.Case, seq rules.Seq) bool {
	return slices.ContainsFunc(subject.Attempts, func(a models.Attempt) bool { return a.Maker == rules.ByInbox && a.Seq > seq })
}
