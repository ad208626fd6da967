package outage

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/views/ui"
)

// clause is one part of a contract, in plain words.
type clause struct{ topic, text string }

func clausesOf(profile inbox.Profile) []clause {
	contract := profile.Contract
	clauses := []clause{
		{"Test or live", modeTexts[contract.Mode]},
		{"Before a send", beforeSendText(contract)},
		{"What protects a retry", protectionText(contract)},
		{"For how long", protectedForText(contract)},
		{"What a check proves", lookupText(contract)},
		{"By itself, the inbox", automaticText(contract)},
		{"Once it is resolved", watchText(contract)},
		{"Calls", callsText(contract)},
		{"Approval", approvalText(profile)},
		{"Compensations", compensationsText(contract)},
	}
	return slices.DeleteFunc(clauses, func(c clause) bool { return c.text == "" })
}

var modeTexts = map[rules.ProviderMode]string{rules.TestMode: "Test: no real money moves.", rules.LiveMode: "Live: real money moves."}

func callsText(c rules.Contract) string {
	text := "Each is given " + exactLengthText(c.Timeout) + "." + ui.OnlyIf(c.Limits.Any(), " "+limitsText(c.Limits))
	if background := c.BackgroundLimits(); background != c.Limits {
		text += fmt.Sprintf(" Background work keeps to %d requests a second.", background.Rate)
	}
	return text
}

func beforeSendText(c rules.Contract) string {
	needsCurrency := c.ReadsPayments && len(c.ApprovalAbove) > 0
	text := "The provider is checked before every send, the first too. While that check fails, nothing goes out unless a person has looked and an approver agrees."
	switch {
	case !c.Lookup.Available && c.Events:
		text = "The provider cannot be checked, so only its events tell of what was made there by hand."
	case !c.Lookup.Available:
		text = "The provider cannot be checked, so the inbox does not see what was made there by hand."
	case c.Lookup.SkipsFirst && !needsCurrency:
		text = "A first send goes out unchecked, so it does not see what was made by hand. The provider is checked before every later one."
	case c.ReadsPayments:
		text += " The check confirms the payment’s currency, and holds the send if a " + c.Noun + " there may be the same one."
	}
	if c.HoldsTwins {
		return text + " Any other operation for the same amount on the same payment holds it, until a person says whether the two are the same."
	}
	return text + ui.OnlyIf(c.ReadsPayments, " Another operation for the same amount holds it only if the two may be one request.")
}

func protectionText(c rules.Contract) string {
	const without = "The provider does not recognise a repeat, so it could act twice. After a lost call, nothing is sent again until "
	switch {
	case c.Retention > 0:
		return "The provider recognises a repeat of the same request, at the same account, and does not act twice."
	case c.Lookup.Reliable:
		return without + "a check shows that it did nothing."
	default:
		return without + "a person has looked at the provider and an approver has signed what they saw."
	}
}

func protectedForText(c rules.Contract) string {
	if c.Retention == 0 {
		return ""
	}
	kept, after := exactLengthText(c.Retention)+" from the first call", "a person to look and an approver to agree"
	if c.Lookup.Reliable {
		after = "a check’s proof, or " + after
	}
	window := rules.KeyWindow(c.Retention, c.Settle, c.Timeout)
	if window <= 0 {
		return kept + ", which is too short to rely on once the timeout and a margin are taken off. A retry needs " + after + "."
	}
	return kept + ". The inbox relies on it for about " + ui.DurationText(window) + ", to leave a margin. After that, a retry needs " + after + "."
}

func lookupText(c rules.Contract) string {
	switch {
	case c.LookupByID.Available:
		return "How a " + c.Noun + " stands, once its id is known. It cannot show what became of a call whose reply was lost."
	case !c.Lookup.Available && c.Events:
		return "It cannot be checked. The provider’s signed events can show that a call went through, but never that it did not."
	case !c.Lookup.Available:
		return "It cannot be checked, so the inbox cannot ask what became of a lost call."
	case !c.Lookup.Reliable:
		return "That the " + c.Noun + " exists, if it finds it. An empty answer proves nothing."
	}
	text := "That the " + c.Noun + " exists, if it finds it. That there is none, if it reads every page and sees none, at least " +
		exactLengthText(c.Settle) + " after the call’s deadline."
	if c.FinishesLate {
		text += " After a server error it cannot prove that: the provider may still finish the request."
	}
	return text
}

func automaticText(c rules.Contract) string {
	retries := "Never retries: a person decides."
	if c.Retry.Automatic {
		retries = fmt.Sprintf("Retries where that is safe, up to %s within %s.", ui.Counted(c.Retry.MaxAttempts, "attempt"), exactLengthText(c.Retry.Window))
	}
	if c.Lookup.Automatic {
		retries += " Checks open work on a schedule."
	}
	if c.Events {
		retries += " Takes in the provider’s signed events."
	}
	if c.Hints {
		retries += " Checks a payment when told that it has changed."
	}
	return retries
}

func approvalText(profile inbox.Profile) string {
	limits := profile.Contract.ApprovalAbove
	if len(limits) == 0 {
		return ""
	}
	var amounts []string
	for _, currency := range slices.Sorted(maps.Keys(limits)) {
		amounts = append(amounts, money.Format(limits[currency], currency, profile.Amounts.Decimals(currency)))
	}
	return "Needed above " + strings.Join(amounts, ", ") + ", and for any other currency or an unconfirmed amount."
}

func compensationsText(c rules.Contract) string {
	var offers []string
	for _, offer := range c.Compensations {
		how := ui.Counted(offer.Approvals, "approval") + ui.OnlyIf(offer.Manual, ", by hand")
		offers = append(offers, offer.Title+" ("+how+")")
	}
	return ui.Joined(offers...)
}

// exactLengthText is exact, where ui.DurationText rounds: "1 min 30 s".
func exactLengthText(d time.Duration) string {
	if d < time.Second || d%time.Second != 0 && d < time.Minute {
		return fmt.Sprintf("%g s", d.Seconds())
	}
	var parts []string
	for d >= time.Second {
		parts = append(parts, ui.DurationText(d))
		switch {
		case d >= 2*ui.CalendarDay:
			d %= ui.CalendarDay
		case d >= time.Hour:
			d %= time.Hour
		case d >= time.Minute:
			d %= time.Minute
		default:
			d = 0
		}
	}
	return strings.Join(parts, " ")
}

func watchText(c rules.Contract) string {
	switch {
	case c.Watch.Every > 0:
		return "It is watched: read again every " + exactLengthText(c.Watch.Every) + ", for " + exactLengthText(c.Watch.For) +
			". If the " + c.Noun + " has failed or is gone, the operation reopens."
	case c.Events || c.Hints:
		return "It is not watched. Only the provider’s event" + ui.OnlyIf(c.Lookup.Available || c.LookupByID.Available, ", or a check,") + " shows a late failure."
	case c.Lookup.Available, c.LookupByID.Available:
		return "It is not watched. Only a check that someone asks for shows a late failure."
	default:
		return "It is not watched, so the inbox never learns of a late failure."
	}
}
