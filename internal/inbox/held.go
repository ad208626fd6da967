package inbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Link answers that something else on the payment is this very request. A lookalike becomes the
// operation's effect. For another operation, this one is excluded as its duplicate. The name is a rules.Hold's.
func (i *Inbox) Link(ctx context.Context, command Command, name string) (*Case, error) {
	if err := i.checkBeforeLink(ctx, command, name); err != nil {
		return nil, err
	}
	return i.act(ctx, command, rules.ActionLink, func(c *change, _ rules.Permission) error {
		if index := slices.IndexFunc(c.Verdict.Lookalikes, func(e rules.Effect) bool { return e.Name() == name }); index >= 0 {
			return c.linkLookalike(c.Verdict.Lookalikes[index])
		}
		if index := slices.IndexFunc(c.Verdict.Holds, func(h rules.Hold) bool { return h.Name() == name }); index >= 0 {
			return c.callDuplicate(*c.Verdict.Holds[index].Other)
		}
		return invalid("provider_id", "must be one of those listed")
	})
}

// checkBeforeLink records what the provider shows now, so that a form which showed something else is stale.
// A read that fails changes nothing, and the answer then rests on the last one that worked.
func (i *Inbox) checkBeforeLink(ctx context.Context, command Command, name string) error {
	seen, err := i.View(ctx, command.Operation, command.Actor)
	if err != nil {
		return err
	}
	_, version, _ := strings.Cut(command.Seen, "-")
	if actions := seen.Verdict.Actions; version != seen.Verdict.Version || !actions[rules.ActionLink].Possible() || !actions[rules.ActionCheck].Possible() {
		return nil
	}
	if seen, err = i.check(ctx, seen, person(command.Actor)); err != nil {
		return err
	}
	// Only a list of the whole payment shows what has become of another operation's effect.
	last, checked := seen.LastCheck()
	original, isOperation := seen.Relative(name)
	if !isOperation || original.State == rules.InFlight || checked && (last.Fact.Check.ListedPayment || !last.Fact.Check.Succeeded()) {
		return nil
	}
	other, err := i.View(ctx, original.ID, command.Actor)
	if err == nil && other.Verdict.Actions[rules.ActionCheck].Possible() {
		_, err = i.check(ctx, other, person(command.Actor))
	}
	return err
}

func (c *change) linkLookalike(effect rules.Effect) error {
	if effect.ID != "" {
		if whose, err := c.confirmedForAnother(effect.ID); err != nil {
			return err
		} else if whose != "" {
			return invalid("provider_id", whose)
		}
		ours, err := c.TieEffect(c.tx, effect.ID)
		if err != nil {
			return err
		}
		if !ours {
			return invalid("provider_id", "belongs to another operation; if that one covers this request, exclude this one as a duplicate")
		}
	}
	linked := c.sighting(rules.FromCheck, effect, "Linked "+c.describeEffect(effect)+" to this operation.", "")
	// Its status is as old as the check that met it.
	for _, event := range c.Facts {
		if check := event.Fact.Check; check != nil && slices.ContainsFunc(check.Lookalikes, func(e rules.Effect) bool { return e.Name() == effect.Name() }) {
			linked.Fact.Sighting.At = check.StartedAt
		}
	}
	c.record(linked)
	return nil
}

// confirmedForAnother says whose an effect is, if a reconciliation has confirmed it for another request.
func (c *change) confirmedForAnother(providerID string) (whose string, err error) {
	confirmation, found, err := models.LockConfirmation(c.tx, c.inbox.Siblings(c.Destination), providerID)
	sameAmount := c.Amount == nil || confirmation.Amount == nil || *c.Amount == *confirmation.Amount
	if !found || sameAmount && confirmation.IsFor(c.Key, c.RequestID) || slices.Contains(c.effectIDs(), providerID) {
		return "", err
	}
	return confirmation.Whose(), nil
}

// callDuplicate is an exclusion, so it needs an approver where this operation may itself have paid.
func (c *change) callDuplicate(original rules.Relative) error {
	ask := rules.Ask{Kind: rules.ActionExclude, Category: rules.DuplicateRequest, DuplicateOf: rules.Neighbour{ID: original.ID, Key: original.Key}}
	reason := "It is the same " + c.Noun() + " as " + original.Key + "."
	switch permission := c.Verdict.Actions[rules.ActionExclude]; {
	case original.EndedUnpaid():
		return invalid("provider_id", "is closed or has failed without paying, so this one cannot rest on it")
	case permission.Obstacle == rules.Proposed:
		return &RefusedError{Case: c.Case, Permission: permission}
	case permission.Mode == rules.Proposes:
		return c.propose(ask, reason, nil)
	}
	return c.exclude(ask, reason)
}

// CallUnrelated answers that all that holds the operation is separate from it, and if send is set, sends it.
// An approver's answer counts at once. Anybody else's goes to an approver.
func (i *Inbox) CallUnrelated(ctx context.Context, command Command, reason string, send bool) (*Case, error) {
	var answered *models.Proposal
	result, err := i.act(ctx, command, rules.ActionUnrelated, func(c *change, permission rules.Permission) error {
		ask := c.Verdict.Separation
		ask.Send = ask.Send && send
		if permission.Mode == rules.Proposes {
			if ask.Send {
				ask = c.withSend(ask)
			}
			return c.propose(ask, reason, nil)
		}
		if answered = c.question(); answered == nil {
			answered = c.askQuestion()
		}
		answered.Ask, answered.Ask.Question = ask, true
		c.sign(answered)
		return cmp.Or(checkText("reason", reason, longestWords), c.conclude(answered, strings.TrimSpace(reason)))
	})
	if err != nil || answered == nil || !answered.Ask.Send {
		return result, err
	}
	return i.sendApproved(context.WithoutCancel(ctx), result, answered.ID, command.Actor)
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
func (c *change) askAboutHold() {
	if c.Verdict.AsksAboutHold && c.question() == nil {
		c.askQuestion()
		c.reconsider()
	}
}

func (c *change) askQuestion() *models.Proposal {
	question := c.newProposal(c.Verdict.Separation, "Something else on the payment may be this same "+c.Noun()+".")
	question.Ask.Question = true
	c.observe(proposalEvent(question, "Held. "+question.Reason, ""))
	return question
}
