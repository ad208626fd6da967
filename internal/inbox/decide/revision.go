package decide

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// keyNamespace must never change: a restored or rebuilt inbox has to derive the keys that it used before.
var keyNamespace = uuid.MustParse("6f1c2b0e-5d0a-4b53-9a57-3e1f7c9d84a2")

func idempotencyKey(operationKey string, revision int) string {
	return uuid.NewSHA1(keyNamespace, fmt.Appendf(nil, "%s\x00%d", operationKey, revision)).String()
}

// wireOf identifies the bytes that go out: the payload, and the reference and the key if the inbox adds them.
func wireOf(payload []byte, description destination.Asked) string {
	hash := sha256.New()
	hash.Write(payload)
	hash.Write([]byte(description.Reference + description.Key))
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// savedPayment and savedReference give an id in the form in which the operation saves it: see models.Digest.
func (c *Case) savedPayment(id string, payload []byte) string {
	if id == "" || c.catalog.ReadsByPayment(c.Destination) {
		return id
	}
	return c.savedForm(id, payload)
}

func (c *Case) savedReference(reference string, payload []byte) string {
	if reference == "" || reference == c.Key && c.Contract.AddsReference {
		return reference
	}
	return c.savedForm(reference, payload)
}

func (c *Case) savedForm(id string, payload []byte) string {
	digest := models.Digest(id)
	for _, saved := range append(c.SavedPayments(), c.SavedReferences()...) {
		if saved == id || saved == digest {
			return saved
		}
	}
	// An erased operation no longer knows whom a new id would name.
	if c.Erased() || c.IsPrivate(id, payload) {
		return digest
	}
	return id
}

// IsPrivate reports whether an id from the payload must not be readable. A compensation's can repeat a value of its original.
func (c *Case) IsPrivate(id string, payload []byte) bool {
	return mask.Private(id, payload, c.Target.Sensitive()) ||
		c.Follows != nil && c.Follows.Original.IsPrivate(id, c.Follows.Original.Request().Payload)
}

// Concealable lists its readable payments' ids and references that would do as digests.
func (c *Case) Concealable() []string {
	var payments []string
	if !c.catalog.ReadsByPayment(c.Destination) {
		payments = c.SavedPayments()
	}
	references := slices.DeleteFunc(c.SavedReferences(), func(reference string) bool { return reference == c.Key })
	return slices.DeleteFunc(distinct(append(payments, references...)), func(id string) bool { return !models.Readable(id) })
}

// InClear returns the present payment's id and reference. One that is saved as a digest is read from the payload, if that is at hand.
func (c *Case) InClear() (payment, reference string) {
	payment, reference = c.Revision().Payment, c.Revision().Reference
	if models.Shown(payment) == payment && models.Shown(reference) == reference {
		return payment, reference
	}
	// A payload that can no longer be described names neither.
	asked, _ := c.Target.Describe(c.Request())
	if models.Digest(asked.Payment) == payment {
		payment = asked.Payment
	}
	if models.Digest(asked.Reference) == reference {
		reference = asked.Reference
	}
	return payment, reference
}

type proposedRevision struct {
	payload  []byte
	digest   string
	currency string
	// reported is set for a call that the caller made first, and reportedKey is the key that it used.
	reported    bool
	reportedKey string
	// signed is set for a payload that an approver has seen.
	signed bool
	// sameKey is set for bytes that are only described again.
	sameKey bool
	// unread is set for bytes that are kept without being described.
	unread bool
}

// revise makes the payload the operation's present revision, as of its newest event.
func (c *Case) revise(proposed proposedRevision) error {
	if c.Erased() {
		return models.ErrErased
	}
	key := cmp.Or(proposed.reportedKey, idempotencyKey(c.Key, len(c.Revisions)+1))
	if proposed.sameKey {
		key = c.Revision().IdempotencyKey
	}
	description, err := c.Target.Describe(destination.Request{
		OperationKey: c.Key, IdempotencyKey: key, Payload: proposed.payload, Account: c.Account, Reported: proposed.reported,
	})
	if proposed.unread {
		description, err = destination.Asked{Problem: unread}, nil
	}
	if err != nil {
		return err
	}
	if description.Problem != "" {
		description.Problem = mask.New(proposed.payload, c.Target.Sensitive()).Prose(description.Problem)
	}
	revision := models.Revision{
		IdempotencyKey: key, KeyReported: proposed.reportedKey != "", Digest: proposed.digest,
		Wire: wireOf(proposed.payload, description), Reported: proposed.reported, Reference: c.savedReference(description.Reference, proposed.payload),
		Payment: c.savedPayment(description.Payment, proposed.payload), PaymentAlias: models.AliasOf(description.Payment),
		Currency: proposed.currency, Unbounded: description.Unbounded, Problem: description.Problem, Unread: proposed.unread,
	}
	if proposed.reported && !proposed.signed && revision.Problem == "" && strings.Join(strings.Fields(string(proposed.payload)), "") == NoPayload {
		revision.Problem = "it arrived without a payload"
	}
	if amount := description.Amount; amount != nil {
		if amount.Currency != "" && proposed.currency != "" && amount.Currency != proposed.currency {
			return invalid("currency", "differs from the payload's, which is "+amount.Currency)
		}
		revision.Amount, revision.CurrencyInPayload = &amount.Minor, amount.Currency != ""
		revision.Currency = cmp.Or(amount.Currency, proposed.currency)
	}
	revision.PayloadID = *c.AddContent(proposed.payload)
	c.AddRevision(revision)
	return nil
}

// renewKey makes a new revision of the same bytes.
func (c *Change) renewKey() {
	revision := c.Revision()
	revision.IdempotencyKey, revision.KeyReported = idempotencyKey(c.Key, revision.Number+1), false
	c.record(c.event("revision:fresh_key", strconv.Itoa(revision.Number+1)))
	c.AddRevision(revision)
}

// applyRevision makes an approved revision the present one. Its payment was locked when the change began.
func (c *Change) applyRevision(proposal *models.Proposal) error {
	asked, former, formerTerms := proposal.Ask.Revision, c.PaymentIDs(), c.terms()
	// A call that is still open stays on the payment that its own payload named.
	stays := c.outcomeOnRecord == rules.Unknown && len(c.Revisions) == 1
	code := rules.Code("revision:repaired")
	if proposal.Ask.Describes() {
		code = "revision:described"
	}
	c.record(c.event(code, strconv.Itoa(len(c.Revisions)+1)))
	arrivedFor, replaced := c.Destination, c.Revision()
	c.MoveTo(asked.Destination)
	c.Target = c.catalog.DestinationOf(c.Operation)
	c.Contract = c.Target.Contract()
	err := c.replacePayload(c.Contents[*proposal.PayloadID], asked.Currency)
	if err == nil {
		err = c.refuseTakenReference(proposal.Ask, replaced)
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
	if proposal.Ask.Describes() {
		c.noteDescription(arrivedFor)
	}
	c.Outgrown = true
	return nil
}

// CurrencyOf is that of one of the operation's revisions, as its request or else its payment names it. It is empty if neither does.
func (c *Case) CurrencyOf(revision models.Revision) string {
	currency := revision.Currency
	for _, event := range c.Facts {
		if payment := event.Fact.Payment; payment != nil && payment.Named == revision.Payment {
			currency = cmp.Or(currency, payment.Currency)
		}
	}
	if present := c.Revision(); revision.Payment == present.Payment && present.Currency == "" {
		// An effect may have shown it.
		return cmp.Or(currency, c.Currency)
	}
	return currency
}
