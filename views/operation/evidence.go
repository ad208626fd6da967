package operation

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/dossier/fields"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// mostEffectsShown keeps a page of checks on a busy payment small. The raw text has them all.
const mostEffectsShown = 4

// evidence is what the inbox read from one event of a history.
type evidence struct {
	// Summary is the label of its fold.
	Summary string
	Groups  []evidenceGroup
	// Attempt is the call that the event is, or answers.
	Attempt *models.Attempt

	dossier *inbox.Dossier
	// asked is the revision of that time, and raw the event's text if the page has it.
	asked models.Revision
	raw   []byte
}

type evidenceGroup struct {
	Title string
	Rows  []evidenceRow
}

// evidenceRow has Differs set where it is not what was asked for, and says there what was.
type evidenceRow struct{ Label, Value, Differs string }

func evidenceOf(ctx context.Context, dossier *inbox.Dossier, event models.Event) evidence {
	e, fact := evidence{Summary: "Details", dossier: dossier, asked: dossier.Revisions[0]}, cmp.Or(event.Fact, &models.Fact{})
	for _, revision := range dossier.Revisions {
		if revision.Seq <= event.Seq {
			e.asked = revision
		}
	}
	// An attempt that has an answer is shown with that.
	answered := event.Kind == models.EventAttempt && slices.ContainsFunc(dossier.Events, func(other models.Event) bool {
		return other.Seq != event.Seq && other.Fact != nil && other.Fact.Attempt == event.Seq
	})
	if seq := cmp.Or(fact.Attempt, event.Seq); !answered && (fact.Attempt != 0 || event.Kind == models.EventAttempt) {
		if attempt, found := attemptAt(dossier.Case, seq); found {
			e.Attempt, e.asked = &attempt, dossier.Revisions[max(attempt.Revision, 1)-1]
		}
	}
	if event.ContentID != nil {
		e.raw = dossier.Raw[*event.ContentID]
	}
	switch provider := ui.SentenceCase(dossier.Contract.Provider); {
	case fact.Reply != nil:
		e.readReply(ctx, *fact.Reply)
		if fact.Reply.Status != 0 {
			e.Summary = provider + "'s answer"
		}
	case fact.Check != nil:
		e.readCheck(ctx, *fact.Check)
		if fact.Check.Succeeded() {
			e.Summary = provider + "'s answer"
		}
	case fact.Sighting != nil && fact.Sighting.Effect.Status != "":
		e.add("", e.effectRows(ctx, fact.Sighting.Effect, true)...)
	case fact.Sighting != nil && fact.Sighting.Lookalike != nil:
		e.add(e.otherTitle(), e.effectRows(ctx, *fact.Sighting.Lookalike, false)...)
	}
	return e
}

// add leaves out the rows that have no value.
func (e *evidence) add(title string, rows ...evidenceRow) {
	if rows = slices.DeleteFunc(rows, func(row evidenceRow) bool { return row.Value == "" }); len(rows) > 0 {
		e.Groups = append(e.Groups, evidenceGroup{title, rows})
	}
}

func (e *evidence) otherTitle() string { return "Another " + e.dossier.Noun() + " on this payment" }

func (e *evidence) readReply(ctx context.Context, reply rules.Reply) {
	if reply.Effect != nil {
		rows := e.effectRows(ctx, *reply.Effect, true)
		e.add("", append(rows, evidenceRow{Label: "Repeat", Value: ui.OnlyIf(reply.Replayed, "Yes: this is the stored answer to an earlier call")})...)
		return
	}
	answer := "None came"
	if reply.Status != 0 {
		answer = strings.TrimSpace(strconv.Itoa(reply.Status) + " " + http.StatusText(reply.Status))
	}
	rows := []evidenceRow{{Label: "Answer", Value: answer}, {Label: "Error", Value: reply.Message}}
	if !reply.RetryAt.IsZero() {
		rows = append(rows, evidenceRow{Label: "Try again", Value: "From " + ui.ClockText(ctx, reply.RetryAt)})
	}
	e.add("", rows...)
}

func (e *evidence) readCheck(ctx context.Context, check rules.Check) {
	e.add("",
		evidenceRow{Label: "Error", Value: check.Failure},
		evidenceRow{Label: "Payment", Value: ui.OnlyIf(check.ListedPayment && len(check.Effects) == 0, e.payment())},
		evidenceRow{Label: "This " + e.dossier.Noun(), Value: ui.OnlyIf(check.Succeeded() && len(check.Effects) == 0, "Not in the answer")},
		evidenceRow{Label: "No longer there", Value: strings.Join(check.Gone, ", ")})
	all := slices.Concat(check.Effects, check.Lookalikes)
	for i, effect := range all[:min(len(all), mostEffectsShown)] {
		title := e.otherTitle()
		if i < len(check.Effects) {
			title = ui.OnlyIf(len(all) > 1, "Made for this operation")
		}
		e.add(title, e.effectRows(ctx, effect, i < len(check.Effects))...)
	}
	if more := len(all) - mostEffectsShown; more > 0 {
		e.add("", evidenceRow{Label: "Also", Value: strconv.Itoa(more) + " more, in the raw text"})
	}
}

// payment is empty if a repair has changed it since: only the present one is at hand, masked as it must be.
func (e *evidence) payment() string {
	return ui.OnlyIf(e.asked.Payment == e.dossier.Revision().Payment, e.dossier.PaymentID)
}

// effectRows compares with the request only the operation's own effect.
func (e *evidence) effectRows(ctx context.Context, effect rules.Effect, own bool) []evidenceRow {
	status := ui.SentenceCase(cmp.Or(effect.ProviderStatus, map[rules.EffectStatus]string{rules.EffectApplied: "done"}[effect.Status], string(effect.Status)))
	amount, payment := evidenceRow{Label: "Amount"}, evidenceRow{Label: "Payment"}
	asked := &rules.Amount{Currency: e.dossier.CurrencyOf(e.asked)}
	if got := effect.Amount; got != nil {
		got = &rules.Amount{Minor: got.Minor, Currency: cmp.Or(got.Currency, asked.Currency)}
		if amount.Value = e.dossier.FormatAmount(got); own && e.asked.Amount != nil {
			asked.Minor, asked.Currency = *e.asked.Amount, cmp.Or(asked.Currency, got.Currency)
			amount.Differs = ui.OnlyIf(*got != *asked, askedFor(e.dossier.FormatAmount(asked)))
		}
	}
	if id := e.payment(); own && id != "" && bytes.Contains(e.raw, []byte(`"`+id+`"`)) {
		payment.Value = id
	}
	var others []evidenceRow
	for _, path := range effect.Differs {
		switch row := e.differing(effect, path); {
		case !own, amount.Differs != "" && (row.Label == "Amount" || row.Label == "Currency"):
		case path == "payment":
			payment.Value, payment.Differs = "Another one", askedFor(e.payment())
		default:
			others = append(others, row)
		}
	}
	rows := append([]evidenceRow{{Label: "Id", Value: effect.ID}, {Label: "Status", Value: status}, amount, payment}, others...)
	if !effect.CreatedAt.IsZero() {
		rows = append(rows, evidenceRow{Label: "Made", Value: ui.ClockText(ctx, effect.CreatedAt)})
	}
	return append(rows, evidenceRow{Label: "Bank reference", Value: effect.BankReference}, evidenceRow{Label: "Error", Value: effect.FailureReason})
}

func askedFor(value string) string { return cmp.Or(value, "something else") + " was asked for" }

// differing shows the provider's value only where its answer has it beside the effect's id, under the payload's own name.
func (e *evidence) differing(effect rules.Effect, path string) evidenceRow {
	schema := fields.For(e.dossier.Target, e.dossier.Currency)
	asked := schema.In(e.dossier.Payload, path)
	row := evidenceRow{Label: asked.Title(), Value: "Another one"}
	row.Differs = askedFor(ui.OnlyIf(e.asked.PayloadID == e.dossier.Revision().PayloadID, ui.Clipped(asked.Text, longestValue)))
	document.AnyObject(gjson.ParseBytes(e.raw), func(object gjson.Result) bool {
		for _, member := range object.ForEach {
			if effect.ID != "" && document.Text(member) == effect.ID {
				if got := schema.In([]byte(object.Raw), path).Text; got != "" && got != asked.Text {
					row.Value = ui.Clipped(got, longestValue)
					return true
				}
			}
		}
		return false
	})
	return row
}
