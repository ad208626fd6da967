package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/config/policy"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// Case is an operation with the rules' verdict on it, for one actor at one moment.
// The verdict can be newer than the copy of it in the record.
type Case struct {
	*models.Record
	Survey
	Flow     Flow
	Verdict  rules.Verdict
	Contract rules.Contract
	// Target is the part of its destination that carries it out.
	Target destination.Destination
	// PresentRuling is the present policy's answer on the saved facts, if it is not the policy that decided.
	PresentRuling *Ruling
	// Mentioned is set by the note that has just been added.
	Mentioned Mentioned

	catalog      *Catalog
	surroundings rules.Surroundings
	policy       *policy.Policy
	// outcomeOnRecord is what the history shows, where the verdict says unknown because of an UnseenCall.
	outcomeOnRecord rules.Outcome
	// openRelatives holds those of every survey, since a repair can take it away from them.
	openRelatives []models.Relative
	// related holds, by id, all that the last survey found on the payment or perhaps on it.
	related map[uuid.UUID]*models.Relative
}

// Version is what a form carries, so that the inbox can tell whether it is stale.
func (c *Case) Version() string {
	return fmt.Sprintf("%d-%s-%s", c.Seq, c.Verdict.Version, c.ownerMark())
}

func (c *Case) ownerMark() string {
	if c.OwnerID == nil {
		return "0"
	}
	return fmt.Sprint(*c.OwnerID)
}

func (c *Case) evaluate(actor rules.Actor, occasion rules.Occasion, now time.Time) rules.Verdict {
	if byID := c.Contract.LookupByID; byID.Available && len(c.EffectIDs()) > 0 {
		c.Contract.Lookup = byID
	}
	history := c.History()
	history.Surroundings = c.surroundings
	history.Occasion, history.Followups = occasion, c.Followups()
	verdict := rules.Evaluate(history, c.Contract, actor, now)
	if c.IsUnjudged() {
		verdict = c.unjudged(verdict)
	}
	return c.qualify(verdict, history, actor, now)
}

// callersRequest is a call that a workflow makes itself, to which the inbox adds nothing.
func (c *Case) callersRequest(payload []byte) destination.Request {
	return destination.Request{OperationKey: c.Key, Payload: payload, Account: c.Account, Reported: true}
}

// Explanation says what is known of the operation.
func (c *Case) Explanation() wording.Explanation {
	return wording.Explain(c.Verdict, c.Target.Amounts().Decimals)
}

// ForCustomer is what to tell the customer. A compensation has nothing to add to the operation that it follows.
func (c *Case) ForCustomer() wording.ForCustomer {
	if c.ParentID != nil {
		return wording.ForCustomer{}
	}
	return wording.Tell(c.Verdict, c.Target.Amounts().Decimals)
}

// Answer words one of the verdict's permissions.
func (c *Case) Answer(permission rules.Permission) wording.Answer {
	return wording.For(c.Contract).Answer(permission)
}

// Because words one of the verdict's reasons.
func (c *Case) Because(reason rules.Reason) string { return wording.For(c.Contract).Because(reason) }

// TitleOf names one of the destination's compensations.
func (c *Case) TitleOf(compensation rules.Compensation) string {
	return wording.For(c.Contract).Title(compensation)
}

// NeedsSecondPerson reports whether a send needs an approver only because no workflow asked for it.
func (c *Case) NeedsSecondPerson() bool {
	return c.ByPerson && len(c.Contract.ApprovalAbove) == 0 && c.Verdict.Waivers.Amount != "" && len(rules.StandingIDs(c.Verdict.Effects)) == 0
}

// FormatAmount shows an effect's amount with the provider's decimals, or nothing if it has none.
func (c *Case) FormatAmount(amount *rules.Amount) string {
	if amount == nil {
		return ""
	}
	return money.Format(amount.Minor, amount.Currency, c.Target.Amounts().Decimals(amount.Currency))
}

// Open returns a case that knows nothing of its surroundings, which bear on sends but not on effects or compensations.
func (k *Catalog) Open(record *models.Record) *Case {
	target := k.DestinationOf(record.Operation)
	c := &Case{catalog: k, Record: record, Contract: k.contractAt(record.Destination, target), Target: target, policy: k.Workflow(record.Workflow).Policy}
	c.surroundings.Route = target.Route(record.Account)
	if record.Erased() {
		c.Target = c.withoutPayload(target)
	}
	return c
}

// Judge asks the rules, and keeps their answer as the verdict.
func (c *Case) Judge(actor rules.Actor, now time.Time) *Case {
	c.Verdict = c.evaluate(actor, rules.Browsing, now)
	return c
}

// Request is the present revision as the destination takes it.
func (c *Case) Request() destination.Request {
	revision := c.Revision()
	request := destination.Request{
		OperationKey: c.Key, IdempotencyKey: revision.IdempotencyKey, Payload: c.Contents[revision.PayloadID],
		Account: c.Account, Reported: revision.Reported, Markable: c.Contract.AddsReference && c.Markable(),
	}
	if c.Erased() {
		// Enough to read a reply or an event by. An erasedDestination never sends it.
		request.Payload = []byte(NoPayload)
	}
	return request
}

// Noun is what one of the operation's effects is called.
func (c *Case) Noun() string { return cmp.Or(c.Contract.Noun, wording.DefaultNoun) }

// Prose is what the history may repeat of a person's words, or of the inbox's own about the payload.
func (c *Case) Prose(text string) string {
	if text == "" {
		return ""
	}
	return c.Masker().Prose(text)
}

// Masker hides the present payload's secrets, but not the ids that are shown anyway.
func (c *Case) Masker() mask.Masker {
	return mask.New(c.Request().Payload, c.Target.Sensitive()).Beside(c.Key, c.RequestID, c.CustomerID, c.ProviderID, c.Revision().Payment)
}

// Quote is what the history, which is not encrypted, may repeat of a provider's or a workflow's words.
func (c *Case) Quote(text string, payload []byte) string {
	if c.Erased() && text != "" {
		return models.ErasedText
	}
	return mask.Quotation(text, payload, c.Target.Sensitive(), c.Key, c.RequestID, c.Revision().Payment, c.Revision().Reference)
}

// quoteEffects does the same for what a provider wrote on each effect of a fact. It changes copies, since the news may be read again.
func (c *Case) quoteEffects(fact *models.Fact) {
	if reply := fact.Reply; reply != nil && reply.Effect != nil {
		reply.Effect = new(c.quoteEffect(*reply.Effect))
	}
	if sighting := fact.Sighting; sighting != nil {
		if sighting.Effect = c.quoteEffect(sighting.Effect); sighting.Lookalike != nil {
			sighting.Lookalike = new(c.quoteEffect(*sighting.Lookalike))
		}
	}
	if check := fact.Check; check != nil {
		check.Effects, check.Lookalikes = slices.Clone(check.Effects), slices.Clone(check.Lookalikes)
		for _, effects := range [][]rules.Effect{check.Effects, check.Lookalikes} {
			for index, effect := range effects {
				effects[index] = c.quoteEffect(effect)
			}
		}
	}
}

// quoteEffect leaves an erased operation what an erasure would.
func (c *Case) quoteEffect(effect rules.Effect) rules.Effect {
	switch {
	case models.IsCode(effect.ProviderStatus), effect.ProviderStatus == notCompared:
	case c.Erased():
		effect.ProviderStatus = effect.CancellingWord()
	default:
		// A quotation would also lose a word such as "cancelled" that the payload has, and the rules read that.
		effect.ProviderStatus = c.Prose(effect.ProviderStatus)
	}
	if effect.FailureReason != "" && (!c.Erased() || !models.IsCode(effect.FailureReason)) {
		effect.FailureReason = c.Quote(effect.FailureReason, c.Request().Payload)
	}
	if effect.Key, effect.BankReference = mask.Link(effect.Key), mask.Link(effect.BankReference); c.Erased() {
		effect.Key = ""
	}
	return effect
}
