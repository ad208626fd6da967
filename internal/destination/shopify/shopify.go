// Package shopify is the destination for refunds of Shopify orders, by the Admin GraphQL API.
package shopify

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/refund"
	"recovery-inbox/internal/rules"
)

const (
	sampleAddress = "https://example.myshopify.com"
	endpoint      = "/admin/api/2026-04/graphql.json"
	tokenHeader   = "X-Shopify-Access-Token"
	orderPrefix   = "gid://shopify/Order/"
	refundPrefix  = "gid://shopify/Refund/"
)

var shape = refund.Shape{
	Payment: "orderId", PaymentID: regexp.MustCompile(`^` + orderPrefix + `\d{1,30}$`), PaymentIs: "an order's id (" + orderPrefix + "…)",
	Amount: "transactions.0.amount", Currency: "currency", Spelling: refund.AnyDecimal, OtherAmounts: []string{"transactions.*.amount"},
	Reference: "note", Carrier: refund.FreeText, Room: 5000,
}

type refunds struct {
	refund.Reader
	// shop is its name at Shopify, if the host says.
	host, shop string
	// ordersPage is where the shop's admin shows its orders.
	ordersPage string
	// clientSecret signs the events that the app subscribed to.
	clientSecret string
}

// New reads a destination of kind shopify.
func New(source destination.Source) destination.Configured {
	settings, r := source.Settings, &refunds{}
	address, host := destination.ReadAddress(settings.Get("url").Required(), sampleAddress)
	if strings.Contains(address, "/admin") {
		settings.Get("url").Fail("must be the shop's address alone, such as %s", sampleAddress)
	}
	r.host, r.ordersPage = host, address+"/admin/orders/"
	if shop, hosted := strings.CutSuffix(host, ".myshopify.com"); hosted {
		r.shop, r.ordersPage = shop, "https://admin.shopify.com/store/"+url.PathEscape(shop)+"/orders/"
	}
	api := refund.API{Address: address}
	if fixed := settings.Get("api_key"); fixed.IsSet() {
		api.Credential = destination.ReadWord(fixed)
		api.Header, api.Secrets = http.Header{tokenHeader: {api.Credential}}, []string{api.Credential}
		if id, secret := settings.Get("client_id"), settings.Get("client_secret"); id.IsSet() || secret.IsSet() {
			fixed.Fail("cannot be combined with client_id and client_secret")
		}
	} else {
		api.Credential, r.clientSecret = destination.ReadWord(settings.Get("client_id")), destination.ReadWord(settings.Get("client_secret"))
		api.Grant = &destination.Grant{
			URL: address + "/admin/oauth/access_token", ClientID: api.Credential, ClientSecret: r.clientSecret, InBody: true, Header: tokenHeader,
		}
	}
	base := destination.ReadBase(source, destination.Kind{
		Promised: rules.Contract{
			// Shopify keeps a key for 24 hours.
			Provider: "Shopify", Noun: "refund", Retention: 23 * time.Hour, Settle: 15 * time.Minute,
			AddsReference: true, ReadsPayments: true, Hints: r.clientSecret != "",
			Lookup: rules.Lookup{Available: true}, Watch: destination.UsualWatch,
		},
		Amounts: destination.ISOAmounts{},
	})
	r.Reader = refund.Reader{Books: r, Provider: refund.NewProvider(base, shape, api)}
	r.ReadCompensations(source, refund.NoCalls)
	return r
}

func (r *refunds) PaymentURL(_, order string) string {
	return r.ordersPage + url.PathEscape(strings.TrimPrefix(order, orderPrefix))
}

func (r *refunds) TestConnection(ctx context.Context) destination.Connection {
	return r.Probe(ctx, "A query for one order", query(`{ orders(first: 1) { nodes { id } } }`, nil), func(exchange destination.Exchange) bool {
		return exchange.Status == http.StatusOK && exchange.JSON().Get("data.orders.nodes").IsArray()
	})
}
