package httpapi

import (
	"bytes"
	"maps"
	"net/http"
	"regexp"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/setting"
)

const lastStatus = 599

var (
	aboutKey    = regexp.MustCompile(`(?i)idempoten`)
	aboutChange = regexp.MustCompile(`(?i)match|different|another|same param|re-?use|already (been )?used`)
)

func (a *api) Read(request destination.Request, exchange destination.Exchange, now time.Time) rules.Reply {
	reply := a.readStatus(exchange, now)
	if !exchange.Succeeded() || exchange.Truncated || isMarkup(exchange) {
		return reply
	}
	body := document.At(exchange.JSON(), a.shape.item)
	effect := a.shape.effect(body, document.Parse(request.Payload))
	switch {
	case a.shape.status != "":
		if a.shape.statusOf(body) == "" {
			if effect.ProviderStatus != "" {
				reply.Message = a.wire.Secrets.Blank("the reply has a status that is not configured: " + effect.ProviderStatus)
			}
			return reply
		}
	case a.shape.providerID != "" && effect.ID == "":
		// The id was the one sign that this answer comes from the API and means yes.
		return reply
	case exchange.Status == http.StatusAccepted && a.lookup != nil:
		effect.Status = rules.EffectPending
	}
	return destination.WithEffect(reply, effect)
}

// readStatus says what any answer but a readable success shows.
func (c *client) readStatus(exchange destination.Exchange, now time.Time) rules.Reply {
	reply := c.refusals.Read(exchange, c.wire.Secrets, now)
	said := string(exchange.Body) + exchange.Failure
	if exchange.Status < http.StatusBadRequest || exchange.Status >= http.StatusInternalServerError || !aboutKey.MatchString(said) {
		return reply
	}
	// The IETF draft answers 422 for another payload, and 409 while the first request runs.
	if exchange.Status == http.StatusUnprocessableEntity || exchange.Status != http.StatusConflict && aboutChange.MatchString(said) {
		return destination.AsKeyMismatch(reply)
	}
	if exchange.Status == http.StatusConflict {
		reply.Result, reply.Cause = rules.ResultOpen, rules.CauseUnclear
	}
	return reply
}

// isMarkup reports whether the body is a web page, such as a proxy's or a sign-in form, and not the API's word.
func isMarkup(exchange destination.Exchange) bool {
	return bytes.HasPrefix(bytes.TrimSpace(exchange.Body), []byte("<"))
}

// readRefusals lets each list that is given replace the usual one for its cause.
func readRefusals(settings setting.Value) destination.Refusals {
	refusals, given := destination.UsualRefusals(), destination.Refusals{}
	for _, cause := range []rules.Cause{rules.CauseTemporary, rules.CauseAccess, rules.CauseInvalid} {
		list := settings.Get(string(cause))
		if list.IsSet() {
			maps.DeleteFunc(refusals, func(_ int, usual rules.Cause) bool { return usual == cause })
		}
		for _, item := range list.Items() {
			status := item.Required().Int(0, http.StatusBadRequest, lastStatus)
			if given[status] != "" {
				item.Fail("is already listed as %s", given[status])
			}
			given[status] = cause
		}
	}
	maps.Copy(refusals, given)
	return refusals
}
