package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

const shopifyDomain = "sandbox.myshopify.com"

var (
	shopifyCurrencies = currencies{none: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF", three: "BHD IQD JOD KWD LYD OMR TND"}
	shopifyStatuses   = map[RefundStatus]string{
		RefundPending: "PENDING", RefundRequiresAction: "AWAITING_RESPONSE", RefundSucceeded: "SUCCESS", RefundFailed: "FAILURE", RefundCanceled: "ERROR",
	}
	shopifyTimeFilter = regexp.MustCompile(`(updated_at|created_at):([<>]=?)['"]?([0-9TZ:.+-]+)`)
)

// shopifyGraph is the part of Shopify's schema that concerns refunds. It is read under the provider's lock.
type shopifyGraph struct{ *Provider }

func (g shopifyGraph) root() object {
	return object{
		"__typename": "QueryRoot",
		"shop":       object{"__typename": "Shop", "id": "gid://shopify/Shop/1", "name": "Sandbox", "myshopifyDomain": shopifyDomain},
		"order":      resolver(func(arguments object) any { return orNull(g.ledger.charges[arguments.text("id")], g.order) }),
		"refund":     resolver(func(arguments object) any { return orNull(g.ledger.refundsByID[arguments.text("id")], g.refund) }),
		"orders":     resolver(g.orders),
	}
}

func orNull[Entry any](entry *Entry, show func(*Entry) object) any {
	if entry == nil {
		return nil
	}
	return show(entry)
}

func (g shopifyGraph) orders(arguments object) any {
	charges := slices.Collect(maps.Values(g.ledger.charges))
	for _, filter := range shopifyTimeFilter.FindAllStringSubmatch(arguments.text("query"), -1) {
		bound, _ := parseTime(filter[3], time.RFC3339, time.DateOnly)
		charges = slices.DeleteFunc(charges, func(charge *chargeEntry) bool {
			at := map[string]time.Time{"updated_at": charge.updated, "created_at": charge.Created}[filter[1]]
			return !strings.ContainsRune(filter[2], rune("<=>"[at.Truncate(time.Second).Compare(bound)+1]))
		})
	}
	slices.SortFunc(charges, func(a, b *chargeEntry) int {
		if arguments.text("sortKey") == "UPDATED_AT" {
			return cmp.Or(a.updated.Compare(b.updated), cmp.Compare(a.ID, b.ID))
		}
		return cmp.Compare(a.ID, b.ID)
	})
	if arguments["reverse"] == true {
		slices.Reverse(charges)
	}
	return connection(each(charges, g.order), arguments)
}

// connection has each node's id for its cursor.
func connection(nodes []object, arguments object) any {
	first := arguments.number("first")
	if first < 1 || first > 250 {
		return errors.New("you must provide first, from 1 to 250")
	}
	nodes = nodes[slices.IndexFunc(nodes, func(node object) bool { return node["id"] == arguments["after"] })+1:]
	info := object{"__typename": "PageInfo", "hasNextPage": len(nodes) > first, "endCursor": nil}
	if nodes = nodes[:min(first, len(nodes))]; len(nodes) > 0 {
		info["endCursor"] = nodes[len(nodes)-1]["id"]
	}
	edges := each(nodes, func(node object) object { return object{"__typename": "Edge", "node": node, "cursor": node["id"]} })
	return object{"__typename": "Connection", "nodes": nodes, "edges": edges, "pageInfo": info}
}

// truncated is a plain list, which "first" cuts short without a word.
func truncated(items func() []object) resolver {
	return func(arguments object) any {
		all := items()
		return all[:min(cmp.Or(max(arguments.number("first"), 0), len(all)), len(all))]
	}
}

func (g shopifyGraph) order(charge *chargeEntry) object {
	disputes := []object{}
	if charge.Disputed {
		disputes = append(disputes, object{"__typename": "OrderDisputeSummary", "initiatedAs": "CHARGEBACK", "status": "NEEDS_RESPONSE"})
	}
	return object{
		"__typename": "Order", "id": charge.ID, "legacyResourceId": path.Base(charge.ID), "name": "#1001", "test": !charge.Live,
		"createdAt": timestamp(charge.Created), "updatedAt": timestamp(charge.updated),
		"currencyCode": charge.currencyCode(), "presentmentCurrencyCode": charge.currencyCode(),
		"totalPriceSet": g.money(charge.Amount+charge.Uncaptured, charge.Currency), "totalReceivedSet": g.money(charge.Amount, charge.Currency),
		"totalRefundedSet": g.money(charge.refunded, charge.Currency), "disputes": disputes,
		"refunds": truncated(func() []object { return each(g.caughtUp(charge.refunds), g.refund) }),
		"transactions": truncated(func() []object {
			return append([]object{g.sale(charge)}, each(g.caughtUp(charge.refunds), g.refundTransaction)...)
		}),
	}
}

// refund counts as refunded only the money that has moved.
func (g shopifyGraph) refund(r *refundEntry) object {
	var moved int64
	if r.Status == RefundSucceeded {
		moved = r.Amount
	}
	return object{
		"__typename": "Refund", "id": r.ID, "legacyResourceId": path.Base(r.ID), "note": nullable(r.Reference),
		"createdAt": timestamp(r.Created), "updatedAt": timestamp(r.updated), "totalRefundedSet": g.money(moved, r.Currency),
		"order":        resolver(func(object) any { return g.order(g.ledger.charges[r.Charge]) }),
		"transactions": resolver(func(arguments object) any { return connection([]object{g.refundTransaction(r)}, arguments) }),
	}
}

func (g shopifyGraph) sale(charge *chargeEntry) object {
	return object{
		"__typename": "OrderTransaction", "id": charge.PaymentIntent, "kind": "SALE", "status": "SUCCESS", "gateway": shopifyGateway,
		"amountSet": g.money(charge.Amount, charge.Currency), "test": !charge.Live, "createdAt": timestamp(charge.Created),
		"errorCode": nil, "parentTransaction": nil,
	}
}

func (g shopifyGraph) refundTransaction(r *refundEntry) object {
	sale := g.sale(g.ledger.charges[r.Charge])
	transaction := maps.Clone(sale)
	maps.Copy(transaction, object{
		"id": r.transactionID(), "kind": "REFUND", "status": shopifyStatuses[r.Status], "amountSet": g.money(r.Amount, r.Currency),
		"createdAt": timestamp(r.Created), "parentTransaction": sale,
	})
	if r.Status == RefundFailed {
		transaction["errorCode"] = "PROCESSING_ERROR"
	}
	return transaction
}

func (r *refundEntry) transactionID() string {
	return "gid://shopify/OrderTransaction/9" + path.Base(r.ID)
}

// money has as few decimals as it needs, but always one: "30.0", also in yen.
func (shopifyGraph) money(minor int64, currency string) object {
	whole, fraction, _ := strings.Cut(shopifyCurrencies.format(minor, currency), ".")
	amount := object{"__typename": "MoneyV2", "amount": whole + "." + cmp.Or(strings.TrimRight(fraction, "0"), "0"), "currencyCode": strings.ToUpper(currency)}
	return object{"__typename": "MoneyBag", "presentmentMoney": amount, "shopMoney": amount}
}
