package decide

import (
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (c *Change) linkLookalike(effect rules.Effect) error {
	if whose := c.confirmedForAnother(effect.ID); whose != "" {
		return invalid("provider_id", whose)
	}
	if !c.tie(effect.ID) {
		return invalid("provider_id", "belongs to another operation; if that one covers this request, exclude this one as a duplicate")
	}
	linked := c.sighting(rules.FromCheck, effect, "sighting:linked")
	linked.Fact.Prevented = len(c.Verdict.Holds) > 0
	// Its status is as old as the check or the event that showed it.
	for _, event := range c.Facts {
		if check := event.Fact.Check; check != nil && slices.ContainsFunc(check.Lookalikes, func(e rules.Effect) bool { return e.Name() == effect.Name() }) {
			linked.Fact.Sighting.At = check.StartedAt
		} else if hint := event.Fact.Sighting; hint != nil && hint.Lookalike != nil && hint.Lookalike.ID == effect.ID {
			linked.Fact.Sighting.Source, linked.Fact.Sighting.At = rules.FromEvent, hint.At
		}
	}
	c.record(linked)
	return nil
}

const endedUnpaid = "is closed or has failed without paying, so this one cannot rest on it"

// AsOriginal returns the other operation, or a *FieldError that says why this one cannot be its duplicate.
// It need not hold this one: of several that are all unsent, none does.
func (c *Case) AsOriginal(id uuid.UUID) (rules.Relative, error) {
	other, found := c.Relative(id.String())
	equal := func(r rules.Relative) bool {
		return r.ID == id.String() && (termsOf("", other.Amount) == termsOf("", c.Amount) || slices.Contains(c.Verdict.Twins, r.ID))
	}
	switch {
	case !found || !slices.ContainsFunc(c.surroundings.Relatives, equal):
		return rules.Relative{}, invalid("original", "is not another operation for the same payment and amount")
	case other.ForRules().EndedUnpaid():
		return rules.Relative{}, invalid("original", endedUnpaid)
	}
	return other.ForRules(), nil
}

// ExcludeAsDuplicate ends the operation as Link does.
func (c *Change) ExcludeAsDuplicate(of uuid.UUID, reason string) error {
	original, err := c.AsOriginal(of)
	if err != nil {
		return err
	}
	if err := c.Note(reason); err != nil {
		return err
	}
	return c.callDuplicate(original)
}

// callDuplicate is an exclusion, so it needs an approver where this operation may itself have paid.
func (c *Change) callDuplicate(original rules.Relative) error {
	switch c.Permission = c.Verdict.Actions[rules.ActionExclude]; {
	case original.EndedUnpaid():
		return invalid("provider_id", endedUnpaid)
	case c.Permission.Obstacle == rules.Proposed:
		return &RefusedError{Case: c.Case, Permission: c.Permission}
	}
	ask := rules.Ask{Kind: rules.ActionExclude, Category: rules.DuplicateRequest, DuplicateOf: rules.Neighbour{ID: original.ID, Key: original.Key}}
	return c.excludeOrAsk(ask, "It is the same "+c.Noun()+" as "+original.Key+".")
}

// question returns the inbox's question about a hold, while that waits for its answer.
func (c *Case) question() *models.Proposal {
	for _, proposal := range c.Proposals {
		if proposal.Status == models.ProposalPending && proposal.Ask.Question {
			return proposal
		}
	}
	return nil
}

// askAboutHold puts a hold before the approvers, of whom one can answer it.
func (c *Change) askAboutHold() {
	if c.Verdict.AsksAboutHold && c.question() == nil {
		c.askQuestion()
		c.reconsider()
	}
}

func (c *Change) askQuestion() *models.Proposal {
	question := c.newProposal(c.Verdict.Separation, "Something else on the payment may be this same "+c.Noun()+".")
	question.Ask.Question = true
	c.observe(c.about(question, "proposal:hold"))
	return question
}

// Link answers that something else on the payment, which the news names as a rules.Hold does, is this very request.
// A lookalike becomes the operation's effect. For another operation, this one is excluded as its duplicate.
func (c *Change) Link() error {
	if index := slices.IndexFunc(c.Verdict.Lookalikes, func(e rules.Effect) bool { return e.Name() == c.news.Named }); index >= 0 {
		return c.linkLookalike(c.Verdict.Lookalikes[index])
	}
	if index := slices.IndexFunc(c.Verdict.Holds, func(h rules.Hold) bool { return h.Name() == c.news.Named }); index >= 0 {
		return c.callDuplicate(*c.Verdict.Holds[index].Other)
	}
	return invalid("provider_id", "must be one of those listed")
}

// confirmedForAnother says whose the effect that a person named is, if a reconciliation has confirmed it for another request.
func (c *Change) confirmedForAnother(id string) (whose string) {
	confirmed := c.Confirmation
	if confirmed == nil || id == "" || slices.Contains(c.EffectIDs(), id) {
		return ""
	}
	if sameAmount := c.Amount == nil || confirmed.Amount == nil || *c.Amount == *confirmed.Amount; sameAmount && confirmed.IsFor(c.Key, c.RequestID) {
		return ""
	}
	return confirmed.Whose()
}

// separate answers a hold. An approver's answer counts at once, and lifts nothing else. Anybody else's goes to an approver.
func (c *Change) separate(reason string, send bool) error {
	ask := c.Verdict.Separation
	ask.Send = ask.Send && send
	if c.Permission.Mode == rules.Proposes {
		if ask.Send {
			ask = c.withSend(ask)
		}
		return c.propose(ask, reason, nil)
	}
	if err := CheckText("reason", reason, LongestWords); err != nil {
		return err
	}
	answered := c.question()
	if answered == nil {
		answered = c.askQuestion()
	}
	answered.Ask, answered.Ask.Question = ask, true
	c.sign(answered)
	return c.conclude(answered, reason)
}
