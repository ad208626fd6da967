package sandbox

import (
	"net/http"
	"strings"
)

// route validates a call and returns its work, not yet done.
func (p *Provider) route(c call) (task, *apiError) {
	pattern, collection := c.resource, Collection(c.resource)
	if c.dialect == recordAPI {
		pattern = "{collection}"
	}
	if c.action != "" {
		pattern += "/{id}/" + c.action
	} else if c.id != "" {
		pattern += "/{id}"
	}
	switch c.Method + " " + pattern {
	case "GET charges/{id}":
		return task{run: func() reply { return p.getCharge(c) }}, nil
	case "GET payment_intents/{id}":
		return task{run: func() reply { return p.getPaymentIntent(c) }}, nil
	case "POST refunds":
		return p.createRefund(c)
	case "GET refunds":
		return p.listRefunds(c)
	case "GET refunds/{id}":
		return task{run: func() reply { return p.getRefund(c) }}, nil
	case "POST refunds/{id}/cancel":
		return p.cancelRefund(c)
	case "POST {collection}":
		return p.createRecord(c, collection)
	case "GET {collection}":
		return p.listRecords(c, collection)
	case "GET {collection}/{id}":
		return task{run: func() reply { return p.getRecord(collection, c.id) }}, nil
	case "DELETE {collection}":
		return task{run: func() reply { return p.deleteByReference(c, collection) }}, nil
	case "DELETE {collection}/{id}":
		return task{run: func() reply { return p.deleteRecord(collection, c.id) }}, nil
	default:
		return task{}, c.dialect.refusal(http.StatusNotFound, "", "Unrecognized request URL ("+c.Method+": "+c.Path+").")
	}
}

// newCall takes the request's path apart.
func newCall(request Request, r *http.Request) call {
	c := call{Request: request, address: addressOf(r)}
	if rest, versioned := strings.CutPrefix(request.Path, "/v1/"); versioned {
		c.resource, rest, _ = strings.Cut(rest, "/")
		c.id, c.action, _ = strings.Cut(rest, "/")
	}
	if Collection(c.resource).exists() {
		c.dialect = recordAPI
	}
	return c
}
