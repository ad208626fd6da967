package inbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Draft is the present payload as a person edits it, with a stand-in for each masked value.
func (d *Dossier) Draft() (string, error) {
	draft, err := mask.NewDraft(d.payload, d.destination.Sensitive())
	return draft.Text, err
}

// Repair asks an approver for a new revision: the Draft, as edited. With send, the same approval sends it.
// The currency is the one that the request should name beside its payload, or empty to leave that as it is.
func (i *Inbox) Repair(ctx context.Context, command Command, edited, currency, reason string, send bool) (*Case, error) {
	return i.actOrStop(ctx, command, rules.ActionRepair, reason, func(c *change, _ rules.Permission) error {
		payload, err := c.restoreDraft(edited)
		if err != nil {
			return err
		}
		if currency = strings.ToUpper(strings.TrimSpace(currency)); currency == c.Revision().Currency {
			currency = ""
		} else if currency != "" && !money.Known(currency) {
			return invalid("currency", "must be a three-letter currency code, such as EUR")
		}
		ask := rules.Ask{Kind: rules.ActionRepair, Send: send && !c.Verdict.WorkflowCalls}
		return c.proposeRevision(ask, c.Destination, payload, currency, reason)
	})
}

func (c *change) restoreDraft(edited string) ([]byte, error) {
	var compact bytes.Buffer
	// Unmarshal, unlike Compact, says where it stopped.
	err := json.Unmarshal([]byte(edited), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count([]byte(edited[:max(syntax.Offset-1, 0)]), []byte("\n"))
		return nil, invalid("payload", fmt.Sprintf("is not valid JSON at line %d: %s", line, syntax))
	}
	if err := cmp.Or(err, json.Compact(&compact, []byte(edited))); err != nil {
		return nil, err
	}
	request, err := c.request(c.tx)
	if err != nil {
		return nil, err
	}
	draft, err := mask.NewDraft(request.Payload, c.destination.Sensitive())
	if err != nil {
		return nil, err
	}
	payload, err := draft.Restore(compact.Bytes())
	if err != nil {
		return nil, invalid("payload", err.Error())
	}
	return payload, nil
}

// proposeRevision tries the revision on a copy, so that the approver is asked for what the new one needs.
func (c *change) proposeRevision(ask rules.Ask, target string, payload []byte, currency, reason string) error {
	record := *c.Record
	record.Destination, record.Revisions = target, slices.Clone(record.Revisions)
	trial := c.inbox.caseOf(&record)
	if err := trial.replacePayload(payload, currency); err != nil {
		return err
	}
	present, next := c.Revision(), trial.Revision()
	if next.Digest == present.Digest && target == c.Destination && present.Problem == "" && currency == "" {
		return invalid("payload", "is the same as the saved one")
	}
	if err := c.refuseTakenReference(ask, present, next); err != nil {
		return err
	}
	if err := trial.survey(c.tx, c.now); err != nil {
		return err
	}
	ask.Revision = &rules.AskedRevision{Replaces: present.Number, Destination: target, Currency: currency, Payments: trial.PaymentIDs()}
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
	c.Proposals[len(c.Proposals)-1].PayloadID = c.AddSecret(payload)
	// Whatever becomes of the proposal, somebody has doubted the saved payload.
	c.PersonOnly = true
	return nil
}

// replacePayload adds a revision that the destination finds nothing wrong with, under a new derived key.
func (c *Case) replacePayload(payload []byte, currency string) error {
	digest, err := digestOf("payload", payload, "{[")
	if err != nil {
		return err
	}
	present := c.Revision()
	reported := present.Reported && digest == present.Digest
	description, err := c.destination.Describe(destination.Request{OperationKey: c.Key, Payload: payload, Account: c.Account, Reported: reported})
	if refusal, ok := errors.AsType[*FieldError](err); ok {
		description.Problem = refusal.Error()
	} else if err != nil {
		return err
	}
	if description.Problem != "" {
		return invalid("payload", "does not suit "+c.Contract.Provider+": "+mask.New(payload, c.destination.Sensitive()).Text(description.Problem))
	}
	if description.Amount == nil || description.Amount.Currency == "" {
		currency = cmp.Or(currency, present.Currency)
	}
	return c.revise(proposedRevision{payload: payload, digest: digest, currency: currency, reported: reported, signed: true})
}

// refuseTakenReference keeps a repair from giving two operations one reference, by which no lookup
// could tell their effects apart, and a cleanup would cancel both. A description only says what was sent.
func (c *change) refuseTakenReference(ask rules.Ask, replaced, next models.Revision) error {
	if ask.Kind != rules.ActionRepair || next.Reference == "" || next.Reference == replaced.Reference {
		return nil
	}
	var keys []string
	err := atDestination(models.WithReference(c.tx, next.Reference), c.Destination).
		Where("id <> ? AND (closed_at IS NULL OR outcome NOT IN ?)", c.ID, rules.OutcomesWithoutEffect()).
		Limit(1).Pluck("key", &keys).Error
	if len(keys) > 0 {
		return invalid("payload", "has the reference of the operation “"+keys[0]+"”, so no check could tell the two apart")
	}
	return err
}
