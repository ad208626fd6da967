// Package httpapi is the destination for any JSON API, described by configuration alone.
package httpapi

import (
	"context"
	"net/http"
	"regexp"
	"sync"

	"recovery-inbox/internal/config/setting"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

// kind promises nothing: an API has what its settings declare.
var kind = destination.Kind{
	Amounts: destination.ISOAmounts{},
	PlainSettings: regexp.MustCompile(`^(method|item|required|compare|provider_id|any_2xx_is_success|created|amount|amount_units|currency|payment|idempotency\.header|` +
		`lookup\.(items|match|next|page_param|first_page|max_pages|absent\..+)|(status|refused|events)\..+|` +
		`compensations\.[^.]+\.(method|gone_is_done|item|provider_id|any_2xx_is_success|status\..+))$`),
}

// api is a configured JSON API.
type api struct {
	destination.Base
	endpoint
	shape  shape
	lookup *lookup
	events events
	// noCredentials is set where the settings only describe the API.
	noCredentials bool
}

// New reads a destination of kind http.
func New(source destination.Source) destination.Configured {
	settings := source.Settings
	a := &api{Base: destination.ReadBase(source, kind), shape: readShape(settings)}
	shared := readClient(settings)
	a.endpoint = shared.readEndpoint(settings, "key")
	a.noCredentials = len(shared.headers) == 0 && len(shared.secrets) == 0 && !a.Contract().Lookup.Available
	if a.Contract().Lookup.Available {
		a.lookup = readLookup(settings.Get("lookup"), shared)
		a.shape.match = readPath(settings.Get("lookup").Get("match").Required())
		if a.Base.Contract().Lookup.Reliable && !a.lookup.canShowAbsence() {
			settings.Get("lookup").Get("reliable").Warn("has no effect without lookup.absent, since any proxy can answer 404. "+
				"Describe the API's own answer, as in `%s`", absentExample)
		}
	}
	a.readEvents(settings)
	a.ReadCompensations(source, map[string]string{a.shape.amount: a.shape.currency}, func(offer *rules.Compensation, settings setting.Value) destination.Compensator {
		if !settings.Get("url").IsSet() {
			return nil
		}
		return readCall(offer, settings, a)
	})
	// Last, because every URL read so far may have brought a secret.
	shared.wire = destination.NewWire(a.Contract().Timeout, destination.NewSecrets(append(shared.secrets, a.WebhookSecret())...))
	return a
}

func (a *api) Contract() rules.Contract {
	contract := a.Base.Contract()
	contract.NoCredentials = a.noCredentials
	contract.Lookup.Reliable = contract.Lookup.Reliable && a.lookup != nil && a.lookup.canShowAbsence()
	return contract
}

func (a *api) Send(ctx context.Context, request destination.Request) destination.Exchange {
	description, err := a.Describe(request)
	if err != nil {
		return destination.Exchange{Failure: err.Error()}
	}
	if description.Problem != "" {
		return destination.Exchange{Failure: description.Problem}
	}
	return a.send(ctx, valuesOf(request), request.IdempotencyKey, request.Payload)
}

func valuesOf(request destination.Request) destination.Values {
	return destination.Subject{OperationKey: request.OperationKey, Payload: request.Payload}.Value
}

// endpoint is one method at one address.
type endpoint struct {
	*client
	method  string
	address address
	route   func() rules.Route
}

func (c *client) readEndpoint(settings setting.Value, placeholders ...string) endpoint {
	e := endpoint{
		client:  c,
		method:  settings.Get("method").OneOf(http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete),
		address: c.readAddress(settings.Get("url"), placeholders...),
	}
	// Its secrets are known only once all settings have been read.
	e.route = sync.OnceValue(e.findRoute)
	return e
}

// Route ignores its argument, since Describe refuses a request that names an account.
func (e endpoint) Route(string) rules.Route { return e.route() }

func (e endpoint) findRoute() rules.Route {
	route := rules.Route{Address: e.address.origin + e.wire.Secrets.Blank(e.address.path), Account: e.account}
	if credentials := e.credentials(e.address); e.account == "" && len(credentials) > 0 {
		route.Credential = destination.Fingerprint(credentials...)
	}
	return route
}

func (e endpoint) send(ctx context.Context, values destination.Values, key string, body []byte) destination.Exchange {
	target, err := e.address.fill(values)
	if err != nil {
		return destination.Exchange{Failure: err.Error()}
	}
	header := e.header()
	if len(body) > 0 && header.Get("Content-Type") == "" {
		header.Set("Content-Type", "application/json")
	}
	if e.keyHeader != "" && key != "" {
		header.Set(e.keyHeader, key)
	}
	call := destination.Call{Method: e.method, URL: target.String(), Header: header, Body: body}
	return e.wire.Secrets.Scrub(e.wire.Do(ctx, call))
}
