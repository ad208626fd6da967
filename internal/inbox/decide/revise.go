package decide

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (c *Change) restoreDraft(edited string) ([]byte, error) {
	var compact bytes.Buffer
	// Unmarshal, unlike Compact, says where it stopped.
	err := json.Unmarshal([]byte(edited), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count([]byte(edited[:max(syntax.Offset-1, 0)]), []byte("\n"))
		return nil, invalid("payload", fmt.Sprintf("is not valid JSON at line %d: %s", line, syntax))
	}
	if err := json.Compact(&compact, []byte(edited)); err != nil {
		return nil, err
	}
	draft, err := mask.NewDraft(c.Request().Payload, c.Target.Sensitive())
	if err != nil {
		return nil, err
	}
	payload, err := draft.Restore(compact.Bytes())
	if err != nil {
		return nil, invalid("payload", err.Error())
	}
	return payload, nil
}

// replacePayload adds a revision that the destination finds nothing wrong with, under a new derived key.
func (c *Case) replacePayload(payload []byte, currency string) error {
	digest, err := digestOf("payload", payload, "{[")
	if err != nil {
		return err
	}
	present := c.Revision()
	reported := present.Reported && digest == present.Digest
	description, err := c.Target.Describe(destination.Request{OperationKey: c.Key, Payload: payload, Account: c.Account, Reported: reported})
	if refusal, ok := errors.AsType[*FieldError](err); ok {
		description.Problem = refusal.Error()
	} else if err != nil {
		return err
	}
	if description.Problem != "" {
		return invalid("payload", "does not suit "+c.Contract.Provider+": "+mask.New(payload, c.Target.Sensitive()).Text(description.Problem))
	}
	if description.Amount == nil || description.Amount.Currency == "" {
		currency = cmp.Or(currency, present.Currency)
	}
	return c.revise(proposedRevision{payload: payload, digest: digest, currency: currency, reported: reported, signed: true})
}

// Edit is the revision that a person wants.
type Edit struct {
	// Payload is the Draft, as edited.
	Payload string
	// Currency is the one that the request should name beside its payload, or empty to leave that as it is.
	Currency string
	// Send asks that the approval of a repair send it.
	Send bool
	// Destination names a description's Candidate, and its Payment may stand for the Payload.
	Destination string
	Payment     *PaymentForm
}

// Trial is a copy of an operation with a revision that somebody wants. Once it is surveyed, it shows what an approver must be asked for.
type Trial struct {
	*Case
	send     bool
	currency string
}

// TryRevision tries an edit. One that only describes settles no call, and no key protects a send on the strength of it.
func (c *Change) TryRevision(edit Edit) (_ Trial, err error) {
	if !c.Verdict.Describes {
		edit.Destination, edit.Payment = c.Destination, nil
	} else if !slices.ContainsFunc(c.catalog.Candidates(c.Case), func(listed Candidate) bool { return listed.Name == edit.Destination }) {
		return Trial{}, invalid("destination", "must be one of those listed")
	}
	currency := strings.ToUpper(strings.TrimSpace(edit.Currency))
	if edit.Payment == nil && currency == c.Revision().Currency {
		currency = ""
	}
	if currency != "" && !money.Known(currency) {
		return Trial{}, notACurrency()
	}
	var payload []byte
	if edit.Payment != nil {
		payload, err = edit.Payment.Payload(c.catalog.DestinationNamed(edit.Destination), currency)
	} else {
		payload, err = c.restoreDraft(edit.Payload)
	}
	if err != nil {
		return Trial{}, err
	}
	record := *c.Record
	record.Destination, record.Revisions = edit.Destination, slices.Clone(record.Revisions)
	trial := Trial{c.catalog.Open(&record), edit.Send && !c.Verdict.Describes && !c.Verdict.WorkflowCalls, currency}
	return trial, trial.replacePayload(payload, currency)
}

// ProposeRevision asks an approver for the revision of a trial.
func (c *Change) ProposeRevision(trial Trial, reason string) error {
	ask, present, next := rules.Ask{Kind: rules.ActionRevise, Send: trial.send}, c.Revision(), trial.Revision()
	ask.Revision = &rules.AskedRevision{
		Replaces: present.Number, Destination: trial.Destination, Currency: trial.currency, Payments: trial.PaymentIDs(), Describes: c.Verdict.Describes,
	}
	// The form also names a currency that only the payment has shown.
	sameCurrency := trial.currency == "" || trial.currency == c.Currency
	if next.Digest == present.Digest && trial.Destination == c.Destination && present.Problem == "" && sameCurrency {
		return invalid("payload", "is the same as the saved one")
	}
	if err := trial.refuseTakenReference(ask, present); err != nil {
		return err
	}
	if next.Amount != nil {
		ask.Revision.Amount = &rules.Amount{Minor: *next.Amount, Currency: cmp.Or(next.Currency, trial.Payment().Currency)}
	}
	verdict := trial.evaluate(c.by.Actor, rules.JustChecked, c.now)
	if verdict.OtherCurrency {
		return invalid("currency", "must be the payment's, which is "+trial.Payment().Currency+", unless the payload names another payment")
	}
	if ask.Send {
		// What else is on the new payment is not shown here, so it holds the send and is asked about by itself.
		ask.Waivers, ask.Waivers.Separate = verdict.Waivers, nil
	}
	if err := c.propose(ask, reason, nil); err != nil {
		return err
	}
	// Pages show it only as a difference, masked for both revisions.
	c.Proposals[len(c.Proposals)-1].PayloadID = c.AddSecret(trial.Request().Payload)
	// Whatever becomes of the proposal, somebody has doubted the saved payload.
	c.PersonOnly = true
	return nil
}

// refuseTakenReference keeps a repair from giving two operations one reference, by which no lookup
// could tell their effects apart, and a cleanup would cancel both. A description only says what was sent.
func (c *Case) refuseTakenReference(ask rules.Ask, replaced models.Revision) error {
	if reference := c.Revision().Reference; ask.Repairs() && reference != replaced.Reference {
		for _, other := range c.sharing(reference) {
			if other.ClosedAt == nil || !other.Outcome.WithoutEffect() {
				return invalid("payload", "has the reference of the operation “"+other.Key+"”, so no check could tell the two apart")
			}
		}
	}
	return nil
}

// PaymentForm stands for a whole payload at a Candidate that TakesPayment. The amount is as people type it.
type PaymentForm struct{ ID, Amount string }

// Candidate is a destination that an operation can be described for.
type Candidate struct {
	Name, Provider string
	TakesPayment   bool
}

// Candidates lists the operation's own destination if that is configured, and otherwise all that are.
func (k *Catalog) Candidates(subject *Case) []Candidate {
	var candidates []Candidate
	for _, name := range slices.Sorted(maps.Keys(k.config.Destinations)) {
		if found := k.config.Destinations[name]; !subject.Contract.Configured || name == subject.Destination {
			_, simple := found.(destination.PayloadWriter)
			candidates = append(candidates, Candidate{name, found.Contract().Provider, simple})
		}
	}
	return candidates
}

func notACurrency() error {
	return invalid("currency", "must be a three-letter currency code, such as EUR")
}

// Payload writes the payload that the form stands for. The currency is in capitals.
func (f PaymentForm) Payload(target destination.Destination, currency string) ([]byte, error) {
	writer, ok := target.(destination.PayloadWriter)
	if !ok {
		return nil, invalid("destination", "needs a whole payload")
	}
	if !money.Known(currency) {
		return nil, notACurrency()
	}
	minor, err := money.ParseTyped(f.Amount, currency, target.Amounts().Decimals(currency))
	if err != nil {
		return nil, invalid("amount", err.Error())
	}
	if minor <= 0 {
		return nil, invalid("amount", "must be more than zero")
	}
	return writer.WritePayload(strings.TrimSpace(f.ID), rules.Amount{Minor: minor, Currency: currency})
}

// noteDescription records which calls a list of the payment can still prove absent: the unanswered
// ones whose own payload named that payment. A payment that only a person named may be the wrong one.
func (c *Change) noteDescription(arrivedFor string) {
	described := rules.Decision{Kind: rules.DecidedDescribed, Revision: c.Revision().Number, ArrivedFor: arrivedFor}
	request := c.callersRequest(c.Contents[c.Revisions[0].PayloadID])
	own, err := c.Target.Describe(request)
	named := err == nil && own.Payment != "" && models.Digest(own.Payment) == models.Digest(c.Revision().Payment)
	for _, attempt := range c.History().Attempts {
		switch reply := attempt.Reply; {
		case reply == nil:
		case c.Target.Read(request, destination.Exchange{Connected: true, Status: reply.Status}, c.now).MayFinishLater:
			described.Unfinished = append(described.Unfinished, attempt.Seq)
		// A conflicting report's call has no wire: it carried other bytes.
		case named && attempt.Revision == 1 && attempt.Wire != "" && reply.Status == 0:
			described.Provable = append(described.Provable, attempt.Seq)
		}
	}
	c.record(c.decision(described, "decision:described"))
}

// ProviderWhenAsked names the provider that a proposal was about, which a description may since have replaced.
func (c *Case) ProviderWhenAsked(proposal *models.Proposal) string {
	for _, decided := range c.History().Decisions {
		if decided.Kind == rules.DecidedDescribed && !decided.At.Before(proposal.CreatedAt) && decided.ArrivedFor != c.Destination {
			return unconfigured{decided.ArrivedFor}.Contract().Provider
		}
	}
	return c.Contract.Provider
}
