package inbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/payload"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Compensate asks an approver for one of the destination's compensations. The name and the
// effect may be left empty where they leave no choice.
func (i *Inbox) Compensate(ctx context.Context, command Command, name, effectID, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionCompensate, func(c *change, _ rules.Permission) error {
		offer, err := c.chooseOffer(name, effectID)
		if err != nil {
			return err
		}
		request, err := c.request(c.tx)
		if err != nil {
			return err
		}
		asked := offer.Ask()
		asked.Title = c.TitleOf(offer.Compensation)
		followup, err := c.prepareCompensation(asked, request.Payload)
		if missing, ok := errors.AsType[*FieldError](err); ok {
			return invalid("compensation", "cannot be prepared: "+missing.Error())
		} else if err != nil {
			return err
		}
		masker, err := i.masker(c.tx, c.Case)
		if err != nil {
			return err
		}
		// The summary goes into the history, which every role reads and no key encrypts. The approver sees the payload itself.
		asked.Summary = string(masker(i.maskFor(followup.Destination, followup.Payload).JSON([]byte(c.quote(followup.Summary, request.Payload)))))
		asked.Destination = followup.Destination
		if !asked.Manual {
			carrier := c.carrierOf(asked)
			asked.Route = i.destinationOf(carrier).Route(carrier.Account)
		}
		return c.propose(rules.Ask{Kind: rules.ActionCompensate, Compensation: asked}, reason, followup.Payload)
	})
}

func (c *change) prepareCompensation(asked rules.AskedCompensation, saved []byte) (destination.Followup, error) {
	subject := destination.Subject{
		OperationKey: c.Key, Payload: saved, ProviderID: cmp.Or(asked.EffectID, c.EffectID()),
		RequestID: c.RequestID, CustomerID: c.CustomerID, CustomerEmail: c.CustomerEmail,
	}
	switch {
	case asked.OutOfReach:
		return destination.PrepareTask(asked.Title, subject)
	case asked.Name == rules.ReplacementName:
		return c.prepareReplacement(asked.Key(c.ID.String(), ""), saved)
	}
	return c.destination.Compensate(asked.Name, subject)
}

// prepareReplacement leaves the payload as it is, unless the provider's reference in it must be the operation's key.
func (c *change) prepareReplacement(key string, saved []byte) (destination.Followup, error) {
	request := destination.Request{OperationKey: key, Payload: saved, Account: c.Account}
	_, err := c.destination.Describe(request)
	if err != nil {
		request.Payload = bytes.ReplaceAll(saved, gjson.AppendJSONString(nil, c.Key), gjson.AppendJSONString(nil, key))
		_, err = c.destination.Describe(request)
	}
	return destination.Followup{Destination: c.Destination, Payload: request.Payload, Summary: "The saved payload, under a key of its own"}, err
}

func (c *change) chooseOffer(name, effectID string) (rules.Offer, error) {
	var named, possible []rules.Offer
	for _, offer := range c.Verdict.Offers {
		if (name == "" || offer.Name == name) && (effectID == "" || offer.EffectID == effectID) {
			named = append(named, offer)
			if offer.Permission.Possible() {
				possible = append(possible, offer)
			}
		}
	}
	switch {
	case len(possible) == 1:
		return possible[0], nil
	case len(possible) == 0 && len(named) > 0:
		return rules.Offer{}, &RefusedError{Case: c.Case, Permission: named[0].Permission}
	}
	return rules.Offer{}, invalid("compensation", "must be one of those listed")
}

// startCompensation creates the operation that carries out an approved compensation. If it may
// go out at once, its attempt is committed with the approval and its call returned.
func (c *change) startCompensation(proposal *models.Proposal) (*call, error) {
	asked := proposal.Ask.Compensation
	approved, err := models.ContentBytes(c.tx, c.ID, *proposal.PayloadID)
	if err != nil {
		return nil, err
	}
	digest, err := payload.Digest(approved)
	if err != nil {
		return nil, fmt.Errorf("the compensation's payload %w", err)
	}
	if asked.Cleanup {
		c.record(decision(rules.Decision{Kind: rules.DecidedCleanup, IDs: []string{asked.Name}}, "It is being cancelled by its reference, and is not sent again.", ""))
	}
	draft := c.inbox.caseOf(&models.Record{Operation: c.compensationOf(proposal), OwnerName: proposal.Author})
	draft.AddEvent(models.Event{
		At: c.now, Kind: models.EventReceived, ActorID: &c.by.ID, Actor: c.by.Name, ProposalID: &proposal.ID,
		Text: "Approved as a compensation for " + c.Key + ". " + asked.Summary, Words: proposal.Reason,
	})
	draft.AddIdentifiers(models.ByReference, draft.RequestID, draft.CustomerID)
	draft.Follows = &Follows{c.Case, proposal}
	revision := proposedRevision{payload: approved, digest: digest}
	if asked.Name == rules.ReplacementName {
		// Whatever was made by hand since the customer first asked may be this one.
		revision.currency, draft.ReceivedAt, draft.ReceivedGiven = c.Currency, c.ReceivedAt, c.ReceivedGiven
	}
	if err := draft.revise(revision); err != nil {
		return nil, err
	}
	followup, err := c.inbox.begin(c.tx, draft, c.by)
	if err != nil {
		return nil, err
	}
	// The approver saw the very bytes, which covers their amount.
	if len(followup.Contract.ApprovalAbove) > 0 {
		followup.approveAmount()
	}
	call, permission, err := followup.tryAttempt(rules.AtIntake)
	if permission.Obstacle == rules.NotChecked {
		followup.turn = c.now.Add(approverLead)
	}
	if err == nil {
		err = followup.commit()
	}
	proposal.FollowupID, proposal.Followup = &draft.ID, &draft.Operation
	return call, err
}

// sendCompensation makes the first call of one that starts with a check, while its approver waits. Whatever stops that leaves it to its job.
func (i *Inbox) sendCompensation(ctx context.Context, id uuid.UUID) error {
	seen, err := i.View(ctx, id, rules.Actor{})
	if err != nil || seen.Verdict.Send.Obstacle != rules.NotChecked {
		return err
	}
	if _, err := i.checkAndSend(ctx, seen, agent{}); !isRefused(err) && !isStale(err) {
		return err
	}
	return nil
}

// carrierOf says which destination, or which part of this one, carries a compensation out.
func (c *change) carrierOf(asked rules.AskedCompensation) models.Operation {
	switch {
	case asked.OutOfReach:
		return models.Operation{Destination: c.Destination, Compensator: destination.ByHand, Account: c.Account}
	case asked.Name == rules.ReplacementName:
		// No workflow chose its key, so any equal operation on the payment holds it, and is held by it.
		return models.Operation{Destination: c.Destination, Account: c.Account, KeyImprovised: true}
	case asked.Destination != "":
		return models.Operation{Destination: asked.Destination}
	}
	return models.Operation{Destination: c.Destination, Compensator: asked.Name, Account: c.Account}
}

func (c *change) compensationOf(proposal *models.Proposal) models.Operation {
	asked := proposal.Ask.Compensation
	carrier := c.carrierOf(asked)
	return models.Operation{
		ID: models.NewID(), Key: asked.Key(c.ID.String(), proposal.ID.String()), Origin: models.OriginCompensation, ParentID: &c.ID, Title: asked.Title,
		Destination: carrier.Destination, Compensator: carrier.Compensator, Account: carrier.Account, KeyImprovised: carrier.KeyImprovised,
		CustomerID: c.CustomerID, CustomerName: c.CustomerName, CustomerEmail: c.CustomerEmail,
		RequestID: c.RequestID, RequestURL: c.RequestURL, Workflow: c.Workflow,
		ReceivedAt: c.now, CreatedAt: c.now, DueAt: c.now.Add(c.inbox.workflow(c.Workflow).ResolveWithin),
		Progress: models.Progress{OwnerID: proposal.AuthorID},
	}
}
