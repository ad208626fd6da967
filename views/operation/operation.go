// Package operation holds the pages of one operation: itself, its actions, its proposals and its request.
package operation

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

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
	List      Neighbours
	Note      ui.Form
	Part      HistoryPart
	Callbacks []models.Callback
	// Request is nil for an operation that names none.
	Request *inbox.RequestSteps
	// Live is set when the page has an address of its own, from which it can refresh itself.
	Live bool
}

// Neighbours places an operation in the list that the viewer came from.
type Neighbours struct {
	Tab            models.Tab
	Previous, Next *models.Row
	// Position counts from one. It and Length are zero where it would be costly to know them.
	Position, Length int
}

func (n Neighbours) listName(ctx context.Context) string {
	if ui.PlaceOf(ctx).Query().Has("q") {
		return "Search"
	}
	if index := slices.IndexFunc(ui.QueueLists, func(list ui.QueueList) bool { return list.Tab == n.Tab }); index >= 0 && ui.PlaceOf(ctx) != "" {
		return ui.QueueLists[index].Label
	}
	return "Queue"
}

// positionText is "2 of 9". The side bar has counted a list that no filter narrows.
func (n Neighbours) positionText(ctx context.Context) string {
	length, filters := int64(n.Length), ui.PlaceOf(ctx).Query()
	maps.DeleteFunc(filters, func(name string, _ []string) bool { return name == "tab" || name == "at" || name == "sort" })
	if length == 0 && len(filters) == 0 {
		length = ui.PageOf(ctx).Listed[n.Tab]
	}
	return ui.OnlyIf(n.Position > 0 && length > 0, ui.Thousands(n.Position)+" of "+ui.Thousands(length))
}

// refreshSeconds is never zero for a live page, since a colleague or an event can change even closed work.
func (o Operation) refreshSeconds(ctx context.Context) int {
	switch verdict := o.Verdict; {
	case verdict.State == rules.InFlight, verdict.Next.Task != "" && verdict.Next.At.Sub(ui.Now(ctx)).Minutes() < 1:
		return 2
	case verdict.State.Closed() && len(verdict.Unfinished) == 0 && o.WaitingProposal() == nil:
		return 30
	}
	return 10
}

// heading leads with the money and the customer where it is a refund to one, and then leaves the title to the line below.
func heading(row models.Operation) (main, below string) {
	customer := cmp.Or(row.CustomerName, row.CustomerEmail)
	if row.IsRefund && row.ParentID == nil && customer != "" && row.MoneyAtStake() != "" && cmp.Or(row.PaidCurrency, row.Currency) != "" {
		return row.MoneyAtStake() + " to " + customer, row.Name()
	}
	return ui.Joined(row.Name(), row.Money()), customer
}

// soonDue is how near the end of a safe retry must be to stand out.
const soonDue = 6 * time.Hour

// SafeRetry says how long a retry stays safe, in a row and on the page alike. It is empty where the deadline matters more.
func SafeRetry(ctx context.Context, row models.Operation) (string, ui.Tone) {
	if until, now := row.ProtectedUntil, ui.Now(ctx); until != nil {
		switch left := until.Sub(now); {
		case left > 0 && (left <= models.PressingWithin || until.Before(row.DueAt)):
			if left < soonDue {
				return "Safe to retry for " + ui.DurationText(left), ui.ToneWarning
			}
			return "Safe to retry for " + ui.DurationText(left), ui.ToneNeutral
		case left <= 0 && row.DueAt.After(now):
			return "Safe retry has ended", ui.ToneWarning
		}
	}
	return "", ui.ToneNeutral
}

// plainQuestions ask no more than the next step answers.
var plainQuestions = []rules.Code{rules.AskIfThere, rules.AskApproval, rules.AskSameOrSeparate, rules.AskFinished}

func openQuestion(subject *inbox.Case) string {
	question := subject.Explanation().Question
	plain := slices.ContainsFunc(plainQuestions, func(code rules.Code) bool { return subject.Because(code) == question })
	return ui.OnlyIf(!plain && (!subject.Verdict.Held || !subject.Verdict.Outcome.WithoutEffect()), question)
}

func RowID(operation models.Operation) string { return "operation-" + operation.ID.String() }

func OwnerText(name string) string { return cmp.Or(name, "Unowned") }

func ownerName(ctx context.Context, subject *inbox.Case) string {
	return cmp.Or(ui.OnlyIf(isOwner(ui.Viewer(ctx), subject.Operation), "You"), subject.OwnerName, "Nobody")
}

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
	return ui.StatusOf(subject.AsRow()).Tone
}

func workflowText(operation models.Operation) string {
	return ui.Joined(operation.Workflow, ui.OnlyIf(operation.WorkflowVersion != "", "version "+operation.WorkflowVersion), operation.Step)
}

var sourceWords = map[rules.Source]string{
	rules.FromReply:   "from the provider's reply",
	rules.FromReport:  "from the workflow's report",
	rules.FromCheck:   "from a check",
	rules.FromEvent:   "from the provider's event",
	rules.FromFinding: "from what a person saw",
}

func effectText(subject *inbox.Case, effect rules.Effect) string {
	status := string(effect.Status)
	if effect.Status == rules.EffectApplied {
		status = "done"
	}
	return ui.Joined(subject.FormatAmount(effect.Amount), ui.SentenceCase(cmp.Or(effect.ProviderStatus, status)))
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
