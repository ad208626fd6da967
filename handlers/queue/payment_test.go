package queue_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestAPageShowsItsSavedReadingWhileTheProviderHangs(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	earlier := apptest.Refund("earlier", 1000)
	earlier.Title, earlier.Workflow.Name = "Late delivery", "support-refunds"
	other := c.Send(earlier)
	c.Provider.DropNextRequest()
	refund := c.SendRefund("refund", 3000)
	hang, before := sandbox.NewHang(), len(c.Provider.Requests())
	defer hang.Release()
	c.Provider.StartOutage(sandbox.HangBeforeApplying(hang))

	page := c.support.Open(refund)

	assert.Len(t, c.Provider.Requests(), before)
	assert.Equal(t, []string{"€100.00 paid", "€10.00 refunded", "€60.00 left"}, figures(page))
	assert.Contains(t, page.Text("#payment-apart"), "€30.00 unknown")
	assert.Contains(t, page.Text(".payment-lines li:first-child"), "€30.00 this refund Unknown")
	assert.Contains(t, page.Text(".payment-lines li:last-child"), "€10.00 Late delivery Refunded support-refunds")
	assert.Equal(t, other.Path(), page.Find(".payment-lines a").AttrOr("href", ""))
	assert.Regexp(t, `^As Stripe showed it \w+day at \d\d:\d\d UTC, before this was sent\.$`, page.Text("#payment-source"))
	assert.Equal(t, "Payment Test", page.Text("#payment h2"))
	assert.Equal(t, "https://dashboard.stripe.com/test/payments/ch_1", page.Find("#payment-link").AttrOr("href", ""))
}

func TestCheckProviderRenewsTheReading(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	refund := c.SendRefund("refund", 3000)
	c.byHand(500)
	require.NoError(t, c.Provider.FailRefund(c.byHand(700).ID, "declined"))
	require.NoError(t, c.Provider.SetRefundStatus(c.byHand(900).ID, sandbox.RefundCanceled))
	require.NoError(t, c.Provider.SetRefundStatus(c.byHand(1100).ID, sandbox.RefundPending))
	require.Equal(t, []string{"€100.00 paid", "€30.00 refunded", "€70.00 left"}, figures(c.support.Open(refund)))
	c.Advance(2 * time.Hour)

	page := c.support.Do(refund, rules.ActionCheck, nil)

	assert.Equal(t, []string{"€100.00 paid", "€35.00 refunded", "€54.00 left"}, figures(page))
	for _, line := range []string{"€5.00 outside the inbox Refunded", "€7.00 outside the inbox Failed", "€9.00 outside the inbox Cancelled", "€11.00 outside the inbox Pending"} {
		assert.Contains(t, page.Text(".payment-lines"), line)
	}
	assert.NotContains(t, page.Text("#payment-source"), "What was paid")

	c.Provider.StartOutage(sandbox.Unavailable())
	page = c.support.Do(refund, rules.ActionCheck, nil)

	assert.Equal(t, "€54.00 left", page.Text("#payment-left"))
	assert.Contains(t, page.Text("#payment-source"), "A later check failed")
}

func TestAnOldReadingYieldsToWhatTheInboxHasLearnt(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	failing := c.SendRefund("failing", 1000)
	refund := c.SendRefund("refund", 3000)
	c.Advance(time.Hour)

	c.SendRefund("later", 2000)
	assert.Equal(t, []string{"€100.00 paid", "€60.00 refunded", "€40.00 left"}, figures(c.support.Open(refund)))

	require.NoError(t, c.Provider.FailRefund(failing.Row().ProviderID, "declined"))
	_, err := c.Inbox.Recheck(t.Context(), failing.ID)
	require.NoError(t, err)
	page := c.support.Open(refund)
	assert.Equal(t, []string{"€100.00 paid", "€50.00 refunded", "€50.00 left"}, figures(page))
	for _, page := range []apptest.Page{page, c.find(apptest.Charge)} {
		assert.Equal(t, 1, strings.Count(page.Text(".payment-lines"), "€10.00"), "a failed refund is listed once")
	}
}

func TestAnotherOperationsRefundCountsOnceItHasGoneThrough(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	c.Provider.FailNext(sandbox.StayPending())
	slow := c.SendRefund("slow", 1000)
	refund := c.SendRefund("refund", 3000)
	require.Equal(t, []string{"€100.00 paid", "€30.00 refunded", "€60.00 left"}, figures(c.support.Open(refund)))

	require.NoError(t, c.Provider.SetRefundStatus(slow.Row().ProviderID, sandbox.RefundSucceeded))
	c.support.Do(slow, rules.ActionCheck, nil)

	assert.Equal(t, []string{"€100.00 paid", "€40.00 refunded", "€60.00 left"}, figures(c.support.Open(refund)))
}

func TestNewRefundNamesItsCurrencyAndTheIDThatItWants(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	c.connect(sandbox.PayPal, "")
	adyen := c.connect(sandbox.Adyen, "")
	charge := adyen.AddCharge(sandbox.Charge{})
	c.Send(inbox.Submission{Key: "adyen", Destination: "adyen", Payload: adyen.Payload(charge, 1000)})

	assert.Contains(t, c.support.Get(newRefund+"?provider=adyen&payment="+charge.ID).Text(".payment-lines"), "€10.00")
	assert.Contains(t, c.find(apptest.Charge).Text("#new-refund"), "Amount in EUR")
	assert.Contains(t, c.find("1044").Text("#find-payment"), "not the id of a payment at Stripe.")
}

func TestALoggedRefundIsNotSaidToHaveBeenSent(t *testing.T) {
	t.Parallel()
	c := openCounter(t)

	page := c.support.Open(c.log("30"))

	assert.Contains(t, page.Text("#verdict"), "A person reported trying")
	assert.Contains(t, page.Text("main"), "Tried outside the inbox")
	assert.NotRegexp(t, `(?i)we (started to send|sent)|no answer`, page.Text("main"))
}

func TestWhatIsLeftIsNotGivenWhereRefundsMayBeMissing(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	refund := c.SendRefund("refund", 3000)
	for range 120 {
		c.byHand(1)
	}
	assert.Equal(t, "€68.80 left", c.find(apptest.Charge).Text("#payment-left"), "New refund counts them all")

	for _, faults := range [][]sandbox.Fault{nil, {{}, sandbox.Unavailable()}} {
		c.Provider.FailNextLookups(faults...)
		page := c.support.Do(refund, rules.ActionCheck, nil)

		assert.Equal(t, "What is left is not known", page.Text("#payment-left"))
		assert.Contains(t, page.Text("#payment-refunded"), "or more")
	}
}

func TestARefundThatTheListLacksIsNotLeft(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	c.Provider.LagLookups(time.Hour)
	c.byHand(8000)

	page := c.ask(apptest.Charge, "30")

	assert.Equal(t, []string{"€100.00 paid", "€0.00 refunded", "€20.00 left"}, figures(page))
	assert.Empty(t, c.made())
}

func TestADisputeIsSaid(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	charge := c.Provider.AddCharge(sandbox.Charge{Disputed: true})

	for _, page := range []apptest.Page{c.find(charge.ID), c.ask(charge.PaymentIntent, "30")} {
		assert.Contains(t, page.Text("#payment-disputed"), "dispute")
		assert.Equal(t, "What is left is not known", page.Text("#payment-left"))
	}
}

func TestAPageWithoutAReadingSaysSo(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	adyen := c.connect(sandbox.Adyen, "")
	unreadable := c.Send(inbox.Submission{Key: "adyen", Destination: "adyen", Payload: adyen.Payload(adyen.AddCharge(sandbox.Charge{}), 3000)})
	unread := c.Report(apptest.Refund("reported", 3000), inbox.ReportedAttempt{Error: "timeout"})

	for want, refund := range map[string]apptest.Operation{"cannot read payments at Adyen": unreadable, "Not read at Stripe yet": unread} {
		page := c.support.Open(refund)

		assert.Contains(t, page.Text("#payment-source"), want)
		assert.Equal(t, []string{"", "", ""}, figures(page))
		assert.Contains(t, page.Text(".payment-lines"), "€30.00 this refund")
	}
	assert.Zero(t, c.support.Open(c.Send(apptest.Job("job"))).Find("#payment").Length())
}
