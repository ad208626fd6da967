package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// checkBeforeRepair takes a last look by the payload that a repair replaces, since later checks go by
// the new one, which may name another payment or reference. An effect that it finds lapses the proposal.
func (i *Inbox) checkBeforeRepair(ctx context.Context, seen *Case, actor rules.Actor) (err error) {
	onceOpen := slices.ContainsFunc(seen.History().Attempts, func(a rules.Attempt) bool {
		return a.Reply == nil || a.Reply.Result == rules.ResultOpen
	})
	if onceOpen && seen.Contract.Lookup.Available {
		_, err = i.check(ctx, seen, person(actor))
	}
	return err
}

// applyRevision makes an approved revision the present one. Its payment was locked when the change began.
func (c *change) applyRevision(proposal *models.Proposal) error {
	asked, former, formerTerms := proposal.Ask.Revision, c.PaymentIDs(), c.terms()
	payload, err := models.SecretBytes(c.tx, *proposal.PayloadID)
	if err != nil {
		return err
	}
	// A call that is still open stays on the payment that its own payload named.
	stays := c.outcomeOnRecord == rules.Unknown && len(c.Revisions) == 1
	text := "the repaired payload, under a new key."
	if proposal.Ask.Kind == rules.ActionDescribe {
		text = "a description of what the workflow probably sent."
	}
	c.record(models.Event{Kind: models.EventRevision, Text: fmt.Sprintf("Revision %d: %s", len(c.Revisions)+1, text)})
	arrivedFor, replaced := c.Destination, c.Revision()
	c.MoveTo(asked.Destination)
	c.destination = c.inbox.destinationOf(c.Operation)
	c.Contract = c.destination.Contract()
	if err = c.replacePayload(payload, asked.Currency); err == nil {
		err = c.refuseTakenReference(proposal.Ask, replaced, c.Revision())
	}
	if problem, ok := errors.AsType[*FieldError](err); ok {
		return &RefusedError{Case: c.Case, Permission: rules.Permission{
			Obstacle: rules.NeedsRepair, Reason: rules.RevisionOutdated{Problem: problem.Error()},
		}}
	} else if err != nil {
		return err
	}
	if !slices.Contains(formerTerms, termsOf(c.Revision().Payment, c.Revision().Amount)) {
		c.AddIdentifiers(models.ByRepaired, formerTerms...)
	}
	if !stays {
		c.LeavePayments(former)
	}
	c.AddIdentifiers(models.ByPayment, c.PaymentIDs()...)
	if proposal.Ask.Kind == rules.ActionDescribe {
		if err := c.noteDescription(arrivedFor); err != nil {
			return err
		}
	}
	return c.survey(c.tx, c.now)
}
