package report

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

const decisionsPath = reconciliationsPath + "/decisions"

var standingWords = map[models.Standing]struct {
	label, meaning string
	tone           ui.Tone
}{
	models.StandsUnexplained: {"Unexplained", "Each needs a person: confirm what paid it, add it to the queue, or explain it.", ui.ToneUnknown},
	models.StandsOpen:        {"Still open", "In the queue, or pending at the provider. Finish these, then run again.", ui.ToneInfo},
	models.StandsExplained:   {"Explained", "These differ from what was asked, for a reason that is on record.", ui.ToneNeutral},
	models.StandsPaid:        {"Paid", "Each has its own refund, on its payment and for its amount.", ui.ToneSuccess},
	models.StandsAside:       {"Not counted", "Rows of the file that are not requests of this period and provider.", ui.ToneNeutral},
}

var rowResultLabels = map[models.RowResult]string{
	models.RowResolved:    "Done by the inbox",
	models.RowOutside:     "Done outside the inbox",
	models.RowOpen:        "Still open",
	models.RowExcluded:    "Excluded",
	models.RowDeclined:    "Declined",
	models.RowCompensated: "Undone",
	models.RowExplained:   "Explained",
	models.RowUnexplained: "Unexplained",
	models.RowUnreadable:  "Unreadable",
	models.RowOutOfPeriod: "Outside the period",
	models.RowSkipped:     "Skipped: not a refund",
	models.RowOutOfScope:  "Not for this reconciliation",
	models.RowRepeated:    "Repeated",
	models.RowUnlisted:    "In the inbox, but not asked for here",
	models.RowDuplicate:   "Perhaps a second refund",
	models.RowNowFailed:   "Resolved, but now failed",
	models.RowHandMade:    "Refund with no request",
	models.RowUnread:      "Provider not read",
}

var doubtLabels = map[models.Doubt]string{
	models.DoubtNotFound:       "Not found at the provider",
	models.DoubtLookalike:      "May be paid under another name",
	models.DoubtNotAsListed:    "Not done as listed",
	models.DoubtOtherAmount:    "Paid for another amount",
	models.DoubtOtherPayment:   "On another payment",
	models.DoubtTwice:          "Done more than once",
	models.DoubtRepeat:         "Asked for again",
	models.DoubtUnknownName:    "Unknown provider or workflow",
	models.DoubtUnknownPayment: "Unknown payment",
	models.DoubtUnreadable:     "Unreadable",
	models.DoubtLookupFailed:   "Lookup failed",
	models.DoubtNoLookup:       "Too little to look up",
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
	unexplained, open := p.Tally.Of(models.StandsUnexplained), p.Tally.Of(models.StandsOpen)
	left := ui.JoinedBy(", ", ui.OnlyIf(unexplained > 0, ui.Thousands(unexplained)+" unexplained"), ui.OnlyIf(open > 0, ui.Thousands(open)+" still open"))
	switch {
	case p.Balance == nil:
		return ui.ToneWarning, "An earlier version made this result",
			"It did not hold each row to its own refund, payment and amount, so it closes nothing. Upload the list again. What was confirmed carries over."
	case p.Tally.Count(models.RowFilter{Result: models.RowUnread}) > 0:
		return ui.ToneUnknown, "Not closed: the provider could not be read", "The figures may be wrong. Run it again."
	case left != "":
		return ui.ToneUnknown, "Not closed: " + left, ""
	case p.ListID != nil && p.Tally.Of(models.StandsAside) == p.Size:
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

func filterLabel(filter models.RowFilter) string {
	return cmp.Or(doubtLabels[filter.Doubt], rowResultLabels[filter.Result], standingWords[filter.Standing].label, "All rows")
}

// Address is that of one of the result's pages or actions, for the rows of a filter.
func (p Reconciled) Address(page string, filter models.RowFilter, after int64) string {
	query := url.Values{}
	for name, value := range map[string]string{
		"standing": string(filter.Standing), "result": string(filter.Result), "doubt": string(filter.Doubt), "after": ui.OnlyIf(after > 0, strconv.FormatInt(after, 10)),
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return p.Path() + "/" + page + "?" + query.Encode()
}

func (p Reconciled) action(name string) string { return p.Address(name, p.Filter, p.After) }

// RowFormID names one of a row's forms.
func RowFormID(action string, row int64) string { return fmt.Sprint(action, "-", row) }

func (p Reconciled) formOf(action string, row models.ReconciliationRow) ui.Form {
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
func (p Reconciled) rowMoney(row models.ReconciliationRow) string {
	asked, paid := p.sum(row.Proof.Asked), p.sum(row.Proof.Paid)
	switch {
	case asked == "" && paid == "" && row.Amount != nil:
		return p.in(row.Currency, *row.Amount)
	case asked == paid:
		return paid
	}
	return ui.JoinedBy(", ", ui.OnlyIf(asked != "", asked+" asked"), ui.OnlyIf(paid != "", paid+" paid"))
}

func (p Reconciled) particulars(row models.ReconciliationRow) string {
	var at string
	if row.At != nil {
		at = row.At.In(p.Zone()).Format(models.TimeLayout)
	}
	return ui.Joined(ui.OnlyIf(row.Line > 0, "Row "+p.Scope.Place(row.Line)), at, row.Account, row.Payment,
		ui.OnlyIf(p.Balance == nil && row.ProviderID != row.Name(), row.ProviderID))
}

func confirmable(row models.ReconciliationRow) (choices []ui.Choice) {
	for _, lookalike := range row.Lookalikes {
		if lookalike.Obstacle == "" {
			choices = append(choices, ui.Choice{Value: lookalike.ID, Label: lookalike.Name})
		}
	}
	return choices
}

// likely returns the page's rows that agree with their one lookalike in all but the name.
func (p Reconciled) likely() []models.ReconciliationRow {
	return slices.DeleteFunc(slices.Clone(p.Rows), func(row models.ReconciliationRow) bool {
		return len(row.Lookalikes) == 0 || !row.Lookalikes[0].Likely
	})
}

func decisionText(d models.ReconciliationDecision) string {
	if d.Kind == models.Confirmation {
		return d.Author + " confirmed that " + d.TargetName + " is for " + d.Item()
	}
	return d.Author + " explained " + d.Item()
}
