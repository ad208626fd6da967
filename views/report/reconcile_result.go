package report

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

const decisionsPath = reconciliationsPath + "/decisions"

var standingWords = map[reconcile.Standing]struct {
	label, meaning string
	tone           ui.Tone
}{
	reconcile.StandsUnexplained: {"Unexplained", "Each needs a person: confirm what paid it, add it to the queue, or explain it.", ui.ToneUnknown},
	reconcile.StandsOpen:        {"Still open", "In the queue, or pending at the provider. Finish these, then run again.", ui.ToneInfo},
	reconcile.StandsExplained:   {"Explained", "These differ from what was asked, for a reason that is on record.", ui.ToneNeutral},
	reconcile.StandsPaid:        {"Paid", "Each has its own refund, on its payment and for its amount.", ui.ToneSuccess},
	reconcile.StandsAside:       {"Not counted", "Rows of the file that are not requests of this period and provider.", ui.ToneNeutral},
}

var rowResultLabels = map[reconcile.RowResult]string{
	reconcile.RowResolved:    "Done by the inbox",
	reconcile.RowOutside:     "Done outside the inbox",
	reconcile.RowOpen:        "Still open",
	reconcile.RowExcluded:    "Excluded",
	reconcile.RowDeclined:    "Declined",
	reconcile.RowCompensated: "Undone",
	reconcile.RowExplained:   "Explained",
	reconcile.RowUnexplained: "Unexplained",
	reconcile.RowUnreadable:  "Unreadable",
	reconcile.RowOutOfPeriod: "Outside the period",
	reconcile.RowSkipped:     "Skipped: not a refund",
	reconcile.RowOutOfScope:  "Not for this reconciliation",
	reconcile.RowRepeated:    "Repeated",
	reconcile.RowUnlisted:    "In the inbox, but not asked for here",
	reconcile.RowDuplicate:   "Perhaps a second refund",
	reconcile.RowNowFailed:   "Refunded, but failed later",
	reconcile.RowHandMade:    "Refund with no request",
	reconcile.RowUnread:      "Provider not read",
}

var doubtLabels = map[reconcile.Doubt]string{
	reconcile.DoubtNotFound:       "Not found at the provider",
	reconcile.DoubtLookalike:      "May be paid under another name",
	reconcile.DoubtNotAsListed:    "Not done as listed",
	reconcile.DoubtOtherAmount:    "Paid for another amount",
	reconcile.DoubtOtherPayment:   "On another payment",
	reconcile.DoubtTwice:          "Done more than once",
	reconcile.DoubtRepeat:         "Asked for again",
	reconcile.DoubtUnknownName:    "Unknown provider or workflow",
	reconcile.DoubtUnknownPayment: "Unknown payment",
	reconcile.DoubtUnreadable:     "Unreadable",
	reconcile.DoubtLookupFailed:   "Could not be checked",
	reconcile.DoubtNoLookup:       "Too little to look up",
}

// Reconciled is a result, with a page of its rows.
type Reconciled struct {
	dossier.Reconciled
	Money func(rules.Amount) string
	// Form is a refused confirmation, explanation or file.
	Form ui.Form
}

// verdict is green only if every row is paid or explained, and the provider's own list is accounted for.
func (p Reconciled) verdict() (tone ui.Tone, title, why string) {
	unexplained, open := p.Tally.Of(reconcile.StandsUnexplained), p.Tally.Of(reconcile.StandsOpen)
	left := ui.JoinedBy(", ", ui.OnlyIf(unexplained > 0, ui.Thousands(unexplained)+" unexplained"), ui.OnlyIf(open > 0, ui.Thousands(open)+" still open"))
	switch {
	case p.Balance == nil:
		return ui.ToneWarning, "An earlier version made this result",
			"It did not hold each row to its own refund, payment and amount, so it closes nothing. Upload the list again. What was confirmed carries over."
	case p.Tally.Count(reconcile.RowFilter{Result: reconcile.RowUnread}) > 0:
		return ui.ToneUnknown, "Not closed: the provider could not be read", "The figures may be wrong. Run it again."
	case left != "":
		return ui.ToneUnknown, "Not closed: " + left, ""
	case p.ListID != nil && p.Tally.Of(reconcile.StandsAside) == p.Size:
		return ui.ToneWarning, "Not closed: the list has no request of this period and provider", "Check the period, the provider and the file."
	case !p.Swept:
		return ui.ToneWarning, "Every request is done or explained, but the provider cannot be listed",
			"So nothing shows whether it did anything else in the period, or anything twice."
	case p.Balance.Unpriced > 0 && p.Scope.Unread != "":
		return ui.ToneWarning, "Not closed: no column was read as the amount",
			"The list has columns that were not read, such as “" + p.Scope.Unread + "”. Upload it again, and choose the amount's column, or remove those."
	case p.Balance.Unasked > 0:
		return ui.ToneWarning, "Not closed: nothing shows who asked for " + ui.Counted(p.Balance.Unasked, "refund"),
			"The list is the provider's own export, which shows only what was paid. Reconcile a list of requests, or compare the provider with the inbox."
	case p.ListID == nil || p.Balance.Exported:
		return ui.ToneSuccess, "The provider and the inbox agree", "Only a list of requests can show one that reached neither."
	case !p.Scope.End.IsZero():
		return ui.ToneSuccess, "So far, every request and every refund is accounted for", ""
	}
	return ui.ToneSuccess, "Closed: every request and every refund is accounted for", ""
}

// isLive is false where people act on a later run instead.
func (p Reconciled) isLive() bool { return p.Balance != nil && p.Next == nil }

func filterLabel(filter reconcile.RowFilter) string {
	return cmp.Or(doubtLabels[filter.Doubt], rowResultLabels[filter.Result], standingWords[filter.Standing].label, "All rows")
}

// Address is that of one of the result's pages or actions, for the rows of a filter.
func (p Reconciled) Address(page string, filter reconcile.RowFilter, after int64) string {
	return ui.Address(p.Path()+"/"+page, url.Values{
		"standing": {string(filter.Standing)}, "result": {string(filter.Result)}, "doubt": {string(filter.Doubt)}, "after": {ui.NonZero(after)},
	})
}

func (p Reconciled) action(name string) string { return p.Address(name, p.Filter, p.After) }

// RowFormID names one of a row's forms.
func RowFormID(action string, row int64) string { return fmt.Sprint(action, "-", row) }

func (p Reconciled) formOf(action string, row reconcile.ReconciliationRow) ui.Form {
	if id := RowFormID(action, row.ID); id != p.Form.ID {
		return ui.Form{ID: id}
	}
	return p.Form
}

func (p Reconciled) in(currency string, minor int64) string {
	return p.Money(rules.Amount{Minor: minor, Currency: currency})
}

func (p Reconciled) sum(amounts []rules.Amount) (text string) {
	for _, amount := range amounts {
		text = ui.JoinedBy(" and ", text, p.Money(amount))
	}
	return text
}

// rowMoney gives both amounts wherever they differ.
func (p Reconciled) rowMoney(row reconcile.ReconciliationRow) string {
	asked, paid := p.sum(row.Proof.Asked), p.sum(row.Proof.Paid)
	switch {
	case asked == "" && paid == "" && row.Amount != nil:
		return p.in(row.Currency, *row.Amount)
	case asked == paid:
		return paid
	}
	return ui.JoinedBy(", ", ui.OnlyIf(asked != "", asked+" asked"), ui.OnlyIf(paid != "", paid+" paid"))
}

func (p Reconciled) particulars(row reconcile.ReconciliationRow) string {
	var at string
	if row.At != nil {
		at = row.At.In(p.Zone()).Format(models.TimeLayout)
	}
	return ui.Joined(ui.OnlyIf(row.Line > 0, "Row "+p.Scope.Place(row.Line)), at, row.Account, models.Shown(row.Payment),
		ui.OnlyIf(p.Balance == nil && row.ProviderID != row.Name(), row.ProviderID))
}

func confirmable(row reconcile.ReconciliationRow) (choices []ui.Choice) {
	for _, lookalike := range row.Lookalikes {
		if lookalike.Obstacle == "" {
			choices = append(choices, ui.Choice{Value: lookalike.ID, Label: lookalike.Name})
		}
	}
	return choices
}

// likely returns the page's rows that agree with their one lookalike in all but the name.
func (p Reconciled) likely() []reconcile.ReconciliationRow {
	return slices.DeleteFunc(slices.Clone(p.Rows), func(row reconcile.ReconciliationRow) bool {
		return len(row.Lookalikes) == 0 || !row.Lookalikes[0].Likely
	})
}

func decisionText(d models.ReconciliationDecision) string {
	if d.Kind == models.Confirmation {
		return d.Author + " confirmed that " + d.TargetName + " is for " + d.Item()
	}
	return d.Author + " explained " + d.Item()
}
