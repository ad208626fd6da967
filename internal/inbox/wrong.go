package inbox

import (
	"context"
	"slices"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Flag opens a resolved operation again, as one whose result is wrong.
func (i *Inbox) Flag(ctx context.Context, command Command, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionFlag, func(c *change, _ rules.Permission) error {
		if c.OwnerID == nil {
			c.assign(c.by.Actor, "Took it.")
		}
		c.PersonOnly = true
		c.record(decision(rules.Decision{Kind: rules.DecidedFlag}, "Flagged the result as wrong.", strings.TrimSpace(reason)))
		return CheckWords("reason", reason)
	})
}

// Apologise asks an approver for a task to tell the customer of a wrong result. Doing it closes the operation.
func (i *Inbox) Apologise(ctx context.Context, command Command, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionApologise, func(c *change, _ rules.Permission) error {
		apology := c.Contract.Apology()
		apology.Title = c.TitleOf(apology)
		task, err := destination.PrepareTask(apology.Title, destination.Subject{OperationKey: c.Key, ProviderID: c.EffectID()})
		if err != nil {
			return err
		}
		return c.propose(rules.Ask{Kind: rules.ActionCompensate, Compensation: rules.AskedCompensation{
			Name: apology.Name, Title: apology.Title, Approvals: apology.Approvals, Approvers: apology.Approvers,
			Manual: true, Summary: task.Summary, ApologisesFor: rules.StandingIDs(c.Verdict.Effects),
		}}, reason, task.Payload)
	})
}

// Accept excludes a wrong result as accepted, or asks an approver to.
func (i *Inbox) Accept(ctx context.Context, command Command, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionAccept, func(c *change, permission rules.Permission) error {
		return c.excludeOrAsk(permission, rules.Accepted, reason)
	})
}

// closeByApology closes a wrong result once, and only if it is still the one that was apologised for.
func (c *change) closeByApology() {
	if !c.Verdict.Wrong || c.Verdict.State.Closed() {
		return
	}
	for _, proposal := range c.Proposals {
		asked := proposal.Ask.Compensation
		if asked.Name == rules.ApologyName && proposal.Followup != nil && proposal.Followup.State == rules.Resolved &&
			proposal.ApprovedSeq > new(c.History()).LastClosure() && slices.Equal(asked.ApologisesFor, rules.StandingIDs(c.Verdict.Effects)) {
			closed := rules.Decision{Kind: rules.DecidedExclude, Category: rules.Apologised, IDs: asked.ApologisesFor}
			c.observe(decision(closed, "Closed: the apology was made. The result stays as it is.", ""))
			c.reconsider()
		}
	}
}

// noteStrategy keeps, for reports, how a wrong result was closed, for as long as it stays closed.
func (c *change) noteStrategy() error {
	strategy := c.Verdict.Strategy
	switch {
	case c.State == c.Saved.State:
		return nil
	case strategy != "":
		c.observe(models.Event{Kind: models.EventDecision, Text: "The wrong result is closed. Strategy: " + string(strategy) + "."})
		return models.PutWrongResult(c.tx, models.WrongResult{OperationID: c.ID, Strategy: strategy, ClosedAt: c.now})
	case c.Saved.State.Closed():
		return models.DeleteWrongResult(c.tx, c.ID)
	}
	return nil
}
