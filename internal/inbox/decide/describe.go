package decide

import (
	"maps"
	"slices"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// PaymentForm stands for a whole payload at a Candidate that TakesPayment. The amount is in major units: "30.00".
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

func (f PaymentForm) payload(target destination.Destination, currency string) ([]byte, error) {
	writer, ok := target.(destination.PayloadWriter)
	if !ok {
		return nil, invalid("destination", "needs a whole payload")
	}
	minor, err := money.Parse(f.Amount, target.Amounts().Decimals(currency))
	if err != nil {
		return nil, invalid("amount", err.Error())
	}
	if minor <= 0 {
		return nil, invalid("amount", "must be more than zero")
	}
	return writer.WritePayload(strings.TrimSpace(f.ID), minor)
}

// noteDescription records which calls a list of the payment can still prove absent: the unanswered
// ones whose own payload named that payment. A payment that only a person named may be the wrong one.
func (c *Change) noteDescription(arrivedFor string) {
	described := rules.Decision{Kind: rules.DecidedDescribed, Revision: c.Revision().Number, ArrivedFor: arrivedFor}
	request := c.callersRequest(c.Contents[c.Revisions[0].PayloadID])
	own, err := c.Target.Describe(request)
	named := err == nil && own.Payment != "" && own.Payment == c.Revision().Payment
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
