package sandbox

import (
	"net/http"
	"strings"
)

// target is a path taken apart: /v1/{resource}/{id}/{action}.
type target struct {
	resource, id, action string
}

func targetOf(path string) target {
	rest, versioned := strings.CutPrefix(path, "/v1/")
	if !versioned {
		return target{}
	}
	var t target
	t.resource, rest, _ = strings.Cut(rest, "/")
	t.id, t.action, _ = strings.Cut(rest, "/")
	return t
}

// pattern is the path after the resource, with the id left open.
func (t target) pattern() string {
	switch {
	case t.action != "":
		return "/{id}/" + t.action
	case t.id != "":
		return "/{id}"
	default:
		return ""
	}
}

func dialectOf(path string) dialect {
	if Collection(targetOf(path).resource).exists() {
		return recordAPI
	}
	return stripeAPI
}

// route validates a call and returns its work, not yet done.
func (p *Provider) route(c call) (task, *apiError) {
	t := targetOf(c.Path)
	resource := t.resource
	if c.dialect == recordAPI {
		resource = "{collection}"
	}
	switch c.Method + " " + resource + t.pattern() {
	case "GET charges/{id}":
		return task{run: func() reply { return p.getCharge(c, t.id) }}, nil
	case "GET payment_intents/{id}":
		return task{run: func() reply { return p.getPaymentIntent(c, t.id) }}, nil
	case "POST refunds":
		return p.createRefund(c)
	case "GET refunds":
		return p.listRefunds(c)
	case "GET refunds/{id}":
		return task{run: func() reply { return p.getRefund(c, t.id) }}, nil
	case "POST refunds/{id}/cancel":
		return p.cancelRefund(c, t.id)
	case "POST {collection}":
		return p.createRecord(c, Collection(t.resource))
	case "GET {collection}":
		return p.listRecords(c, Collection(t.resource))
	case "GET {collection}/{id}":
		return task{run: func() reply { return p.getRecord(Collection(t.resource), t.id) }}, nil
	case "DELETE {collection}":
		return task{run: func() reply { return p.deleteByReference(c, Collection(t.resource)) }}, nil
	case "DELETE {collection}/{id}":
		return task{run: func() reply { return p.deleteRecord(Collection(t.resource), t.id) }}, nil
	default:
		return task{}, c.dialect.refusal(http.StatusNotFound, "", "Unrecognized request URL ("+c.Method+": "+c.Path+").")
	}
}
