package decide

import (
	"cmp"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// recordExchange keeps what came back from an attempt, with the contract's reading of it.
func (c *Change) recordExchange(attempt rules.Seq, request destination.Request, exchange destination.Exchange) {
	reply := c.Target.Read(request, exchange, c.now)
	reply.Message = c.Quote(reply.Message, request.Payload)
	if effect := reply.Effect; effect != nil && !c.tie(effect.ID) {
		// No lookup can untangle two operations that lay claim to one effect.
		reply = rules.Reply{
			Result: rules.ResultOpen, Cause: rules.CauseUnclear, Status: reply.Status, MayFinishLater: true, KeySpent: true,
			Message: "it names " + effect.ID + ", which belongs to another operation",
		}
	}
	event := c.event("reply:came")
	if event.ContentID = c.AddContent(exchange.Body); exchange.Truncated {
		event.Sentence.And("reply:truncated")
	}
	c.observe(event.Showing(models.Fact{Reply: &reply, Attempt: attempt, Headers: exchange.Evidence(c.Target.KeptHeaders())}))
}

// Noun is what one of the operation's effects is called.
func (c *Case) Noun() string { return cmp.Or(c.Contract.Noun, wording.DefaultNoun) }

// Quote is what the history, which is not encrypted, may repeat of a provider's or a workflow's words.
func (c *Case) Quote(text string, payload []byte) string {
	if c.Erased() && text != "" {
		return models.ErasedText
	}
	return mask.Quotation(text, payload, c.Target.Sensitive(), c.Key, c.RequestID, c.Revision().Payment, c.Revision().Reference)
}
