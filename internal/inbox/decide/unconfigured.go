package decide

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

var errUnconfigured = errors.New("the destination is not configured")

// ProviderName is empty while nobody has said where the call went.
func (c *Case) ProviderName() string {
	if c.Destination == "" {
		return ""
	}
	return c.Contract.Provider
}

// unconfigured stands in for a destination that the configuration does not name. It calls nothing and promises nothing.
type unconfigured struct{ name string }

func (u unconfigured) Contract() rules.Contract {
	const settle = 2 * time.Minute
	return rules.Contract{Provider: cmp.Or(u.name, "the provider"), Settle: settle}
}

func (unconfigured) Route(account string) rules.Route { return rules.Route{Account: account} }

func (unconfigured) Describe(destination.Request) (destination.Asked, error) {
	return destination.Asked{Problem: "it arrived before its provider was set up, and was never validated"}, nil
}

func (unconfigured) Send(context.Context, destination.Request) destination.Exchange {
	return destination.Exchange{Failure: errUnconfigured.Error()}
}

// Read leaves every attempt open: no contract says which answers mean that nothing happened.
func (unconfigured) Read(_ destination.Request, exchange destination.Exchange, _ time.Time) rules.Reply {
	reply := rules.Reply{
		Result: rules.ResultOpen, Cause: rules.CauseUnclear,
		Status: exchange.Status, Message: destination.Shorten(exchange.Failure),
	}
	switch {
	case exchange.Status == 0:
		reply.Cause = rules.CauseNoAnswer
	case exchange.Status >= http.StatusInternalServerError:
		reply.Cause = rules.CauseServerError
	}
	return reply
}

func (unconfigured) Lookup(context.Context, destination.Request, []string) (destination.Listing, error) {
	return destination.Listing{}, errUnconfigured
}

func (unconfigured) Compensate(string, destination.Subject) (destination.Followup, error) {
	return destination.Followup{}, errUnconfigured
}

func (unconfigured) Compensator(string) (destination.Destination, bool) { return nil, false }

func (unconfigured) Sensitive() []string { return nil }

func (unconfigured) KeptHeaders() []string { return destination.UsualHeaders() }

func (unconfigured) Amounts() destination.Amounts { return destination.ISOAmounts{} }
