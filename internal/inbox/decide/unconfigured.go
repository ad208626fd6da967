package decide

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

var errUnconfigured = errors.New("the provider is not set up")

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

// identifying lists the settings that tell two resources at one address apart.
var identifying = []string{"kind", "method", "lookup.url"}

// formerName is a destination that has been published and that this replica's settings lack.
// Nothing is sent or claimed under it, but its operations still count on their payments.
type formerName struct {
	route rules.Route
	// sibling is a configured destination that shares its payments, and successor one that it is read through. Either may be empty.
	sibling, successor string
}

// LearnFormerNames also takes those that other replicas still serve, so that they are known by the time that they are removed.
func (k *Catalog) LearnFormerNames(published models.Settings) {
	former := map[string]formerName{}
	for name, last := range published {
		if _, configured := k.config.Destinations[name]; !configured {
			former[name] = k.placeOf(last)
		}
	}
	k.former.Store(&former)
}

func (k *Catalog) formerNames() map[string]formerName { return *k.former.Load() }

// placeOf takes for the successor the destination whose settings differ least, of those at the same address and account.
func (k *Catalog) placeOf(last models.ServedContract) formerName {
	former, fewest := formerName{route: last.Route}, 0
	for _, name := range slices.Sorted(maps.Keys(k.config.Destinations)) {
		if destination.Fingerprint(k.ProviderOf(name)) != last.Provider {
			continue
		}
		former.sibling = name
		route, terms := k.config.Destinations[name].Route(""), k.config.Destinations[name].Terms()
		otherResource := slices.ContainsFunc(identifying, func(path string) bool { return namedApart(terms[path], last.Terms[path]) })
		if route.Address != last.Route.Address || namedApart(route.Account, last.Route.Account) || otherResource {
			continue
		}
		changes := len(terms.ChangesFrom(last.Terms))
		// Another credential may open another account, which outweighs every other setting.
		if route != last.Route {
			changes += 1 << 16
		}
		if former.successor == "" || changes < fewest {
			former.successor, fewest = name, changes
		}
	}
	return former
}

// namedApart is false if either is not named, since that may be any.
func namedApart(a, b string) bool { return a != "" && b != "" && a != b }

// Readable returns, by name, the configured destinations and the former ones that are read through them.
func (k *Catalog) Readable() map[string]destination.Configured {
	readable := map[string]destination.Configured{}
	maps.Copy(readable, k.config.Destinations)
	for name, former := range k.formerNames() {
		if former.successor != "" {
			readable[name] = k.config.Destinations[former.successor]
		}
	}
	return readable
}

// contractAt is what the target promises to work that goes by this name.
func (k *Catalog) contractAt(name string, target destination.Destination) rules.Contract {
	former, isFormer := k.formerNames()[name]
	if !isFormer {
		return target.Contract()
	}
	contract := target.Contract().ForFormerName()
	// Under another credential, finding nothing may mean no more than another account.
	contract.Lookup.Reliable = contract.Lookup.Reliable && former.route == k.DestinationNamed(name).Route("")
	return contract
}

func (k *Catalog) ContractNamed(name string) rules.Contract {
	return k.contractAt(name, k.DestinationNamed(name))
}

// routeNamed is where calls under the name go, or last went.
func (k *Catalog) routeNamed(name string) rules.Route {
	if former, ok := k.formerNames()[name]; ok {
		return former.route
	}
	return k.DestinationNamed(name).Route("")
}
