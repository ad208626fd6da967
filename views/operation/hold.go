package operation

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// paymentEntry is one thing on the payment, or the operation itself, in the terms by which people compare them.
type paymentEntry struct {
	// Name is a rules.Hold's. Path is empty unless it is another operation.
	Name, Title, Path     string
	Amount, Status        string
	Time, Who, ForRequest string
	// Asked is when the customer did, for the held operation.
	Asked string
	// Role heads it beside a held operation.
	Role string
	// Holds says why it holds the operation, and Mark what else is worth knowing.
	Holds, Mark string
}

var groundWords = map[rules.Ground]string{
	rules.NearReference:  "It has almost the same reference: only capitals, spaces or accents are written differently.",
	rules.AttemptOpen:    "We tried to send this one and got no clear answer, so that try may have made it.",
	rules.SameAmount:     "It is for the same amount.",
	rules.MadeSinceAsked: "It is for another amount, but may have been made after the customer asked.",
	rules.Unmeasured:     "We cannot compare its amount or its time.",
	rules.Repaired:       "The two asked for the same, until someone corrected a payment or an amount.",
	rules.Overpaid:       "It has paid more than it asked for, and the rest may be this one.",
	rules.LeftUnknown:    "Nobody knows yet whether it went through.",
	rules.MaybeOnPayment: "Nobody knows yet whether it went through, or whether it is on this same payment.",
	rules.CalledTheSame:  "Someone has said before that these two are the same.",
	rules.SameRequest:    "It is for the same amount and the same request, so the workflow may have run twice.",
	rules.ArrivedStuck:   "It is for the same amount, and one came in while the other was stuck, so someone may have tried again.",
	rules.KeyImprovised:  "It is for the same amount, and nothing shows that the two are meant for different requests.",
	rules.TwinsHeld:      "It is for the same amount, and this provider is set up to ask about every such pair.",
}

var originWords = map[models.Origin]string{
	models.OriginImport: "An import", models.OriginCompensation: "A compensation", models.OriginErrorTrigger: "A failed n8n run",
	models.OriginSDK: "An app", models.OriginNewRefund: "A person, with New refund", models.OriginLogged: "A person, who had tried it outside the inbox",
}

func operationEntry(ctx context.Context, operation models.Operation) paymentEntry {
	entry := paymentEntry{
		Name: operation.ID.String(), Title: operation.Name(), Path: operation.Path(), Amount: operation.Money(),
		Status: entryStatus(operation), ForRequest: operation.RequestID,
		Time: "Came in " + ui.ClockText(ctx, operation.CreatedAt),
	}
	switch {
	case operation.PaidOtherwise && operation.State != rules.Excluded:
		entry.Status += ", and was recorded as settled another way"
	case operation.PaidOtherwise:
		entry.Status, entry.Time = "Settled another way", "Recorded "+ui.ClockText(ctx, *operation.ClosedAt)
	case operation.PaidAt != nil:
		entry.Time = madeText(ctx, *operation.PaidAt)
	}
	maker := "Workflow"
	if operation.KeyImprovised {
		maker = "AI agent"
	}
	entry.Who = ui.Joined(cmp.Or(originWords[operation.Origin], strings.TrimSpace(maker+" "+operation.Workflow)),
		ui.OnlyIf(operation.ExecutionID != "", "run "+operation.ExecutionID))
	return entry
}

func entryStatus(operation models.Operation) string {
	if operation.State == rules.InFlight {
		return "Being sent now"
	}
	return ui.StatusOf(operation).Label
}

// ownEntry is the held operation, which comes first.
func ownEntry(ctx context.Context, subject *inbox.Case) paymentEntry {
	own := operationEntry(ctx, subject.AsRow())
	own.Role, own.Path = "This one, on hold", ""
	own.Asked = ui.OnlyIf(subject.ReceivedGiven, "The customer asked "+ui.ClockText(ctx, subject.ReceivedAt))
	return own
}

func lookalikeEntry(ctx context.Context, subject *inbox.Case, effect rules.Effect) paymentEntry {
	entry := paymentEntry{
		Name: effect.Name(), Title: strings.TrimSpace(ui.SentenceCase(subject.Noun()) + " " + effect.ID), Amount: subject.FormatAmount(effect.Amount),
		Status: ui.SentenceCase(cmp.Or(effect.ProviderStatus, string(effect.Status))), Time: madeText(ctx, effect.CreatedAt),
		Who: "Not through this inbox: perhaps by hand at " + subject.Contract.Provider,
	}
	if effect.Key != "" {
		entry.Who, entry.ForRequest = "A workflow or program, with no record of it in this inbox", effect.Key
	}
	if subject.Verdict.OpenUnmarked {
		entry.Who = "Perhaps this operation's own call, which carried no reference to know it by"
	}
	return entry
}

func madeText(ctx context.Context, at time.Time) string {
	return ui.OnlyIf(!at.IsZero(), "Made "+ui.ClockText(ctx, at))
}

// othersOnPayment lists what holds the operation first, and then whatever else has paid or may.
func othersOnPayment(ctx context.Context, subject *inbox.Case) []paymentEntry {
	const mostUnheld = 10
	verdict := subject.Verdict
	var entries, holding, rest []paymentEntry
	for _, effect := range verdict.Lookalikes {
		entries = append(entries, lookalikeEntry(ctx, subject, effect))
	}
	grounds, twins, listed := map[string]rules.Ground{}, map[string]bool{}, map[uuid.UUID]bool{}
	for _, hold := range slices.Backward(verdict.Holds) {
		grounds[hold.Name()] = hold.Ground
	}
	for _, twin := range verdict.Twins {
		twins[twin] = true
	}
	others := slices.Concat(subject.Relatives, subject.MaybeRelatives)
	for _, other := range others {
		listed[other.ID] = true
	}
	for _, repaired := range subject.Repaired {
		if grounds[repaired.ID.String()] != "" && !listed[repaired.ID] {
			others = append(others, repaired)
		}
	}
	for _, relative := range slices.Backward(others) {
		entry := operationEntry(ctx, relative.Operation)
		switch {
		case relative.DuplicateOf != nil && *relative.DuplicateOf == subject.ID && relative.State == rules.Excluded:
			entry.Mark = "Its duplicate, not sent"
			entry.Status += ", as this one's duplicate"
		case twins[entry.Name]:
			entry.Mark = "The same amount"
		}
		entries = append(entries, entry)
	}
	for _, entry := range entries {
		entry.Role = ui.OnlyIf(len(verdict.Holds) > 0, "Also on the payment")
		if ground, holds := grounds[entry.Name]; holds {
			entry.Role, entry.Holds, entry.Mark = "May be the same", groundWords[ground], ""
			holding = append(holding, entry)
		} else if len(rest) < mostUnheld || entry.Mark != "" {
			rest = append(rest, entry)
		}
	}
	return append(holding, rest...)
}

// sameChoices lists all that the operation can be called the same as.
func sameChoices(ctx context.Context, subject *inbox.Case) (choices []ui.Choice) {
	differences := map[string][]string{}
	for _, effect := range subject.Verdict.Lookalikes {
		differences[effect.Name()] = effect.Differs
	}
	for _, entry := range othersOnPayment(ctx, subject) {
		choice := ui.Choice{Value: entry.Name, Label: ui.Joined(entry.Title, entry.Amount, entry.Status)}
		switch differs, isLookalike := differences[entry.Name]; {
		case len(differs) > 0:
			choice.Hint = "It has another " + strings.Join(differs, " and ") +
				", so this one will show as a wrong result, for someone to settle. You cannot take this answer back."
		case isLookalike:
			choice.Hint = "It counts as the " + subject.Noun() + " that was asked for here. You cannot take this answer back."
		case entry.Holds != "":
			choice.Hint = "This one closes as its duplicate. It comes back if that one fails or is never paid."
		default:
			continue
		}
		choices = append(choices, choice)
	}
	return choices
}

// separateLabel says what an approver's answer does.
func separateLabel(subject *inbox.Case, sends bool) string {
	switch {
	case sends && !needsApproval(subject):
		return "Separate: send " + theCall(subject)
	case sends && asksByItself(subject):
		return "Separate: send " + theCall(subject) + " once it is approved"
	case sends:
		return "Separate: end the hold, and send nothing yet"
	case subject.Origin == models.OriginClaim && !subject.Contract.Former:
		return "Separate: let the workflow make it"
	}
	return "Separate"
}

func needsApproval(subject *inbox.Case) bool {
	return subject.Verdict.Waivers.Amount != "" || subject.Verdict.Waivers.Policy != "" || subject.Verdict.KeySpent
}

func asksByItself(subject *inbox.Case) bool {
	return subject.AmountGoesToApprovers() && subject.Verdict.Waivers.Policy == ""
}

// separateHint says what follows from that answer for the customer.
func separateHint(subject *inbox.Case) string {
	hint := "The customer should get this one as well."
	if subject.Contract.Former {
		return hint + " Nothing is sent, since its provider is no longer set up."
	}
	if subject.Verdict.Actions[rules.ActionRetry].Mode == rules.Proposes {
		return hint + " An approver must agree first."
	}
	if subject.Verdict.Separation.Send && needsApproval(subject) && !asksByItself(subject) {
		return hint + " Its owner must then ask for the send, which another person approves."
	}
	return hint + ui.OnlyIf(subject.Verdict.Separation.Send && subject.Contract.Lookup.Available, " "+subject.Contract.Provider+" is checked once more first.")
}

// rerunsExclusion is the address of the form that excludes them in one batch, as duplicates of the original if that is not empty.
func rerunsExclusion(reruns []models.Operation, original string) string {
	// Proxies refuse an address much longer than these make it.
	const most = 100
	query := url.Values{"action": {string(models.BatchExclude)}, "original": {original}}
	for _, rerun := range reruns[:min(len(reruns), most)] {
		query.Add("op", rerun.ID.String())
	}
	return "/batches/new?" + query.Encode()
}

// otherAmount is empty unless a duplicate asked for another amount than its original has paid, or is to pay.
func otherAmount(subject *inbox.Case) string {
	theirs := cmp.Or(subject.Original.Paid, subject.Original.Amount)
	if subject.Amount == nil || theirs == nil || *subject.Amount == *theirs {
		return ""
	}
	worded := func(minor int64) string {
		return subject.FormatAmount(&rules.Amount{Minor: minor, Currency: subject.Currency})
	}
	return "The amounts differ: this asked for " + worded(*subject.Amount) + ", and that one is for " + worded(*theirs) + ". If more is owed, it needs a new request."
}

// doubtText leaves out word of another refund where the hold shows that very refund.
func doubtText(subject *inbox.Case) string {
	doubts, _ := subject.Verdict.Doubt.(rules.Reasons)
	unshown := func(hint rules.Sighting) bool {
		return hint.Source == rules.FromHint && !slices.ContainsFunc(subject.Verdict.Holds, func(hold rules.Hold) bool {
			return hint.Lookalike != nil && hold.Name() == hint.Lookalike.Name()
		})
	}
	if len(doubts) > 0 && !slices.ContainsFunc(subject.History().Sightings, unshown) {
		doubts = slices.DeleteFunc(slices.Clone(doubts), func(doubt rules.Reason) bool { return doubt == rules.EventUncompared })
	}
	return subject.Because(doubts)
}

func stopTitle(proposal *models.Proposal) string {
	became := "has lapsed"
	if proposal.Status == models.ProposalRejected || proposal.Status == models.ProposalWithdrawn {
		became = "was " + string(proposal.Status) + " by " + proposal.EndedBy
	}
	return "The proposal “" + wording.AskTitle(proposal.Ask) + "” " + became
}
