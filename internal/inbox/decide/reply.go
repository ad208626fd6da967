package decide

import (
	"cmp"
	"fmt"
	"strings"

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
	text := c.describeReply(reply)
	if exchange.Truncated {
		text += " Only the start of the answer was kept."
	}
	c.observe(models.Event{
		Kind: models.EventReply, Text: text, ContentID: c.AddContent(exchange.Body),
		Fact: &models.Fact{Reply: &reply, Attempt: attempt, Headers: exchange.Evidence(c.Target.KeptHeaders())},
	})
}

func (c *Change) describeReply(reply rules.Reply) string {
	var text string
	switch {
	case reply.Effect != nil && reply.Replayed:
		text = fmt.Sprintf("%s repeated its first answer: %s", c.Contract.Provider, c.describeEffect(*reply.Effect))
	case reply.Effect != nil:
		text = fmt.Sprintf("%s answered: %s", c.Contract.Provider, c.describeEffect(*reply.Effect))
	case reply.Result == rules.ResultNotSent:
		text = "No connection was made, so nothing was sent"
	case reply.Status == 0:
		text = "No answer came"
	default:
		text = fmt.Sprintf("%s answered %d, %s", c.Contract.Provider, reply.Status, wording.Cause(reply.Cause))
	}
	if reply.Message != "" {
		text += ": " + strings.TrimSuffix(reply.Message, ".")
	}
	return text + "."
}

func (c *Case) describeEffect(effect rules.Effect) string {
	status := strings.ReplaceAll(cmp.Or(effect.ProviderStatus, string(effect.Status)), "_", " ")
	if len(effect.Differs) > 0 {
		status += ", with another " + strings.Join(effect.Differs, " and ")
	}
	return strings.TrimSpace(c.Noun()+" "+effect.ID) + " (" + status + ")"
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
