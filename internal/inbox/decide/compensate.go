package decide

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/payload"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (c *Change) prepareCompensation(asked rules.AskedCompensation, saved []byte) (destination.Followup, error) {
	subject := destination.Subject{
		OperationKey: c.Key, Payload: saved, ProviderID: cmp.Or(asked.EffectID, c.EffectID()),
		RequestID: c.RequestID, CustomerID: c.CustomerID, CustomerEmail: c.CustomerEmail,
	}
	switch {
	case asked.OutOfReach, asked.Name == rules.ApologyName:
		return destination.PrepareTask(asked.Title, subject)
	case asked.Name == rules.ReplacementName:
		return c.prepareReplacement(asked.Key(c.ID.String(), ""), saved)
	}
	return c.Target.Compensate(asked.Name, subject)
}

// prepareReplacement leaves the payload as it is, unless the provider's reference in it must be the operation's key.
func (c *Change) prepareReplacement(key string, saved []byte) (destination.Followup, error) {
	request := destination.Request{OperationKey: key, Payload: saved, Account: c.Account}
	_, err := c.Target.Describe(request)
	if err != nil {
		request.Payload = bytes.ReplaceAll(saved, gjson.AppendJSONString(nil, c.Key), gjson.AppendJSONString(nil, key))
		_, err = c.Target.Describe(request)
	}
	return destination.Followup{Destination: c.Destination, Payload: request.Payload, Summary: "The saved payload, as a new request"}, err
}

func (c *Change) chooseOffer(name, effectID string) (rules.Offer, error) {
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

// CarrierOf says which destination, or which part of this one, carries a compensation out.
func (c *Case) CarrierOf(asked rules.AskedCompensation) models.Operation {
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

func (c *Change) compensationOf(proposal *models.Proposal) models.Operation {
	asked := proposal.Ask.Compensation
	carrier := c.CarrierOf(asked)
	return models.Operation{
		ID: c.catalog.newID(), Key: asked.Key(c.ID.String(), proposal.ID.String()), Origin: models.OriginCompensation, ParentID: &c.ID, Title: asked.Title,
		Destination: carrier.Destination, Compensator: carrier.Compensator, Account: carrier.Account, KeyImprovised: carrier.KeyImprovised,
		CustomerID: c.CustomerID, CustomerName: c.CustomerName, CustomerEmail: c.CustomerEmail,
		RequestID: c.RequestID, RequestURL: c.RequestURL, Workflow: c.Workflow,
		ReceivedAt: c.now, CreatedAt: c.now, DueAt: c.now.Add(c.catalog.Workflow(c.Workflow).ResolveWithin),
		Progress: models.Progress{OwnerID: proposal.AuthorID},
	}
}

// Compensate asks an approver for one of the verdict's offers. The name and the effect may be left
// empty where they leave no choice. The masker hides the operation's sensitive values.
func (c *Change) Compensate(name, effectID, reason string, masker func([]byte) []byte) error {
	offer, err := c.chooseOffer(name, effectID)
	if err != nil {
		return err
	}
	asked, saved := offer.AskedCompensation, c.Request().Payload
	asked.Title = c.TitleOf(offer.Compensation)
	followup, err := c.prepareCompensation(asked, saved)
	if missing, ok := errors.AsType[*FieldError](err); ok {
		return invalid("compensation", "cannot be prepared: "+missing.Error())
	} else if err != nil {
		return err
	}
	// The summary goes into the history, which every role reads and no key encrypts. The approver sees the payload itself.
	asked.Summary = string(masker(c.catalog.MaskFor(followup.Destination, followup.Payload).JSON([]byte(c.Quote(followup.Summary, saved)))))
	asked.Destination = followup.Destination
	if !asked.Manual {
		carrier := c.CarrierOf(asked)
		asked.Route = c.catalog.DestinationOf(carrier).Route(carrier.Account)
	}
	return c.propose(rules.Ask{Kind: rules.ActionCompensate, Compensation: asked}, reason, followup.Payload)
}

// draftCompensation builds the operation that carries out an approved compensation.
func (c *Change) draftCompensation(proposal *models.Proposal) error {
	asked, approved := proposal.Ask.Compensation, c.Contents[*proposal.PayloadID]
	digest, err := payload.Digest(approved)
	if err != nil {
		return fmt.Errorf("the compensation's payload %w", err)
	}
	if asked.Cleanup {
		c.record(c.event("decision:cleanup"))
	}
	draft := c.catalog.Open(&models.Record{Operation: c.compensationOf(proposal), OwnerName: proposal.Author})
	event := draft.event("received:compensation", c.Key).By(c.by.ID, c.by.Name).Saying(proposal.Reason)
	event.ProposalID, event.Sentence.Quote = &proposal.ID, asked.Summary
	draft.AddEvent(event, c.now)
	draft.AddIdentifiers(models.ByReference, draft.RequestID, draft.CustomerID)
	draft.Follows, c.Compensation = &Follows{c.Case, proposal}, draft
	revision := proposedRevision{payload: approved, digest: digest}
	if asked.Name == rules.ReplacementName {
		// Whatever was made by hand since the customer first asked may be this one.
		revision.currency, draft.ReceivedAt, draft.ReceivedGiven = c.Currency, c.ReceivedAt, c.ReceivedGiven
	}
	return draft.revise(revision)
}

// StartCompensation is the first change of one. If it may go out at once, its attempt is committed with the approval.
func (c *Change) StartCompensation() error {
	// The approver saw the very bytes, which covers their amount.
	if len(c.Contract.ApprovalAbove) > 0 {
		c.approveAmount()
	}
	err := c.TryAttempt(rules.AtIntake)
	if c.Permission.Obstacle == rules.NotChecked {
		c.turn = c.now.Add(approverLead)
	}
	c.Follows.Proposal.FollowupID, c.Follows.Proposal.Followup = &c.ID, &c.Operation
	return err
}
