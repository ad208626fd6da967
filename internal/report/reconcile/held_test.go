package reconcile_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestADuplicateStandsAsItsOriginalAndASeparateRefundIsNoDuplicate(t *testing.T) {
	t.Parallel()
	d := open(t)
	paid, rerun := d.Send(d.refundOf("paid")), d.refundOf("paid")
	rerun.Key = "paid:rerun"
	d.browser.Do(d.Send(rerun), rules.ActionLink, url.Values{"provider_id": {paid.ID.String()}})
	held, separate := d.refundOf("held"), d.refundOf("separate")
	byHand := []string{d.behindOurBack("held", "", 3000), d.behindOurBack("separate", "", 3000)}
	d.Send(held)
	d.browser.Do(d.Send(separate), rules.ActionRetry, url.Values{"separate": {"yes"}, "send": {"yes"}})
	d.Skip(time.Hour)

	byRequest := d.reconcile("request id,amount\npaid,30.00\nheld,30.00\nseparate,30.00\n", nil)
	byKey := d.reconcile("key,amount\npaid:rerun,30.00\n", nil)

	results := d.results(byRequest)
	require.Equal(t, []string{"paid", "separate"}, results["resolved"])
	require.Equal(t, []string{"held"}, results["open"])
	require.ElementsMatch(t, byHand, results["made_by_hand"])
	require.Len(t, results, 3)
	require.Regexp(t, "Operation paid:rerun .* is excluded as a duplicate", d.row(byRequest, "paid").Text())
	require.Equal(t, []string{"paid:rerun"}, d.results(byKey)["resolved"])
}

func TestARefundThatAnotherDestinationHasLinkedIsThatOperations(t *testing.T) {
	t.Parallel()
	d := open(t, apptest.Config(`destinations: {goodwill: {kind: stripe, url: "${SANDBOX_URL}", api_key: "${SANDBOX_KEY}"}}`))
	goodwill := d.refundOf("a")
	goodwill.Destination = "goodwill"
	refund := d.behindOurBack("a", "", 3000)
	d.browser.Do(d.Send(goodwill), rules.ActionLink, url.Values{"provider_id": {refund}})
	d.Skip(time.Hour)
	path := d.reconcile("key,payment,amount\nother,ch_a,30.00\n", nil)

	require.Contains(t, d.row(path, "other").Find(".lookalike").Text(), "Operation a:refund")
	require.Equal(t, map[string][]string{"unexplained lookalike": {"other"}, "not_in_list": {"a:refund"}}, d.results(path))
}

func TestAnItemThatAReconciliationAddedNeedsTwoPeopleAndYieldsToItsTwin(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("gap")
	d.Send(d.refundOf("paid"))
	d.Skip(time.Hour)
	path := d.reconcile("key,payment,amount\ngap,ch_gap,30.00\nticket-40,ch_paid,30.00\n", nil)
	d.press(path, "gap", "add", nil)
	d.press(path, "ticket-40", "add", nil)
	d.Advance(time.Hour)

	for _, key := range []string{"gap", "ticket-40"} {
		d.browser.Do(d.Operation(key), rules.ActionCheck, nil)
	}
	d.browser.Do(d.Operation("gap"), rules.ActionRetry, nil)
	require.Contains(t, d.browser.Open(d.Operation("ticket-40")).Text("#hold .is-holding"), "paid:refund")
	d.browser.Do(d.Operation("ticket-40"), rules.ActionRetry, url.Values{"separate": {"yes"}, "send": {"yes"}})
	d.Work()
	require.Len(t, d.Provider.Writes(), 1, "the answer to a hold is no second person")

	d.As(d.Approver2).Approve(d.Operation("gap").Proposal())
	require.Len(t, d.Provider.RefundsOf("ch_gap"), 1)
}
