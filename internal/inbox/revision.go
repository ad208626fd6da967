package inbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/models"
)

// keyNamespace must never change: a restored or rebuilt inbox has to derive the keys that it used before.
var keyNamespace = uuid.MustParse("6f1c2b0e-5d0a-4b53-9a57-3e1f7c9d84a2")

func idempotencyKey(operationKey string, revision int) string {
	return uuid.NewSHA1(keyNamespace, fmt.Appendf(nil, "%s\x00%d", operationKey, revision)).String()
}

// wireOf identifies the bytes that go out: the payload, and the reference if the inbox adds it.
func wireOf(payload []byte, description destination.Asked) string {
	hash := sha256.New()
	hash.Write(payload)
	hash.Write([]byte(description.Reference))
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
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
	description, err := c.describe(destination.Request{
		OperationKey: c.Key, IdempotencyKey: key, Payload: proposed.payload, Account: c.Account, Reported: proposed.reported,
	})
	if err != nil {
		return err
	}
	revision := models.Revision{
		IdempotencyKey: key, KeyReported: proposed.reportedKey != "", Digest: proposed.digest,
		Wire: wireOf(proposed.payload, description), Reported: proposed.reported, Reference: description.Reference,
		Payment: description.Payment, Currency: proposed.currency, Unbounded: description.Unbounded, Problem: description.Problem,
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
	c.payload = proposed.payload
	c.AddRevision(revision)
	return nil
}

// renewKey makes a new revision of the same bytes.
func (c *change) renewKey() {
	revision := c.Revision()
	revision.IdempotencyKey, revision.KeyReported = idempotencyKey(c.Key, revision.Number+1), false
	c.record(models.Event{Kind: models.EventRevision, Text: fmt.Sprintf("Revision %d: the same payload under a fresh key.", revision.Number+1)})
	c.AddRevision(revision)
}
