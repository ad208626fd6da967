package operation

import (
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/dossier/fields"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
)

// changedField is one row of a repair's difference.
type changedField struct {
	Before, After fields.Field
	// Masked is set if it changed, and neither value may be shown. Total marks the money that would move.
	Masked, Total bool
}

// beyondWhatIsLeft is empty unless the proposal leads to a refund of more than its payment had left when it was last read.
func beyondWhatIsLeft(page *inbox.ProposalDossier) string {
	ask, statement, minor := page.Proposal.Ask, page.Statement, page.Stake.Minor
	if !ask.Send && !ask.Repairs() || statement == nil || statement.Funds == nil || minor == nil || !page.Verdict.Outcome.WithoutEffect() || namesAnotherPayment(page) {
		return ""
	}
	if left, _ := statement.Left(); *minor > left {
		return "This asks for " + statement.Format(*minor) + ", but no more than " + statement.Format(left) + " is left on the payment."
	}
	return ""
}

// changedFields starts with the money, whether or not that changes.
func changedFields(page *inbox.ProposalDossier) (rows []changedField) {
	difference := page.Difference
	was, is := fields.For(difference.Target, difference.CurrencyBefore), fields.For(difference.Target, difference.CurrencyAfter)
	total := changedField{Before: moneyField(difference.AmountBefore), After: moneyField(difference.AmountAfter), Total: true}
	if difference.AmountBefore != "" || difference.AmountAfter != "" {
		rows = append(rows, total)
	}
	for _, change := range difference.Changes {
		row := changedField{
			Before: was.As(difference.Replaced, change.Field, valueOf(change.Before)), After: is.As(page.Proposed, change.Field, valueOf(change.After)),
			Masked: change.Before == change.After,
		}
		if change.After == "" {
			row.After.Note = "removed"
		}
		if !row.Masked && row.Before.Text == row.After.Text && row.Before.Note == row.After.Note {
			// Only the spelling or the type changed.
			row.Before.Text, row.After.Text = change.Before, change.After
		}
		if row.After.Title() != total.After.Title() || row.Before.Text != total.Before.Text || row.After.Text != total.After.Text {
			rows = append(rows, row)
		}
	}
	return rows
}

func moneyField(text string) fields.Field {
	if text == "" {
		return fields.Field{Label: "Amount", Note: "none"}
	}
	return fields.Field{Label: "Amount", Text: text}
}

func valueOf(shown string) gjson.Result {
	if shown == mask.Hidden {
		return gjson.Parse(`"` + shown + `"`)
	}
	return gjson.Parse(shown)
}

// limit is how the money that would be sent compares with the destination's approval_above.
type limit struct {
	// Allowed is empty where the currency has none.
	Allowed, Gap string
	Passed       bool
}

// limitOf reports false where no limit bears on the proposal.
func limitOf(page *inbox.ProposalDossier) (limit, bool) {
	ask, stake, limits := page.Proposal.Ask, page.Stake, page.Contract.ApprovalAbove
	leadsToSend := ask.Send || ask.Repairs() || ask.Waivers.Amount != "" || ask.Compensation.Name == rules.ReplacementName
	if !leadsToSend || len(limits) == 0 || stake.Minor == nil || stake.Currency == "" {
		return limit{}, false
	}
	allowed, listed := limits[stake.Currency]
	if !listed {
		return limit{}, true
	}
	worded := func(minor int64) string {
		return page.FormatAmount(&rules.Amount{Minor: minor, Currency: stake.Currency})
	}
	return limit{Allowed: worded(allowed), Gap: worded(max(*stake.Minor-allowed, allowed-*stake.Minor)), Passed: *stake.Minor > allowed}, true
}
