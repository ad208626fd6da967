package queue_test

import (
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestOnePressAsksAnApproverAndTheirWordSendsIt(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	charge := c.Provider.AddCharge(sandbox.Charge{Amount: 12000, PayerName: "Anna Müller"})

	page := c.ask(charge.ID, "€49,90", "ticket", "https://desk.example.com/agent/tickets/1042?tab=1", "name", "Not her", "email", "anna@example.com")

	refund := c.only()
	row, proposal := refund.Row(), refund.Proposal()
	require.Equal(t, refund.Path(), page.Path)
	refund.Is(rules.AwaitingApproval, rules.NotSent)
	assert.Equal(t, []any{models.OriginNewRefund, c.Support.ID, "1042", "https://desk.example.com/agent/tickets/1042?tab=1", "Anna Müller", "anna@example.com", "Late delivery", true},
		[]any{row.Origin, *row.OwnerID, row.RequestID, row.RequestURL, row.CustomerName, row.CustomerEmail, row.Title, row.KeyImprovised})
	assert.Equal(t, []any{"Late delivery", c.Support.ID}, []any{proposal.Reason, *proposal.AuthorID})
	assert.Contains(t, c.As(c.Admin).Get("/admin/audit").Text("main"), "Asked for this refund.")
	c.Advance(time.Hour)
	require.Empty(t, c.Provider.Writes())

	c.As(c.Approver).Approve(proposal)

	refund.Is(rules.Resolved, rules.Applied)
	assert.Equal(t, []int64{4990}, amountsAt(c.Provider))
	assert.Equal(t, row.Key, c.Provider.Refunds()[0].Metadata["operation_key"])
}

func TestAnApproverCannotSendTheirOwnRefund(t *testing.T) {
	t.Parallel()
	for name, held := range map[string]bool{"at once": false, "after answering its hold": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := openCounter(t, withinLimit)
			if c.support = c.As(c.Approver); held {
				c.byHand(100)
			}
			c.ask(apptest.Charge, "50.01")
			refund := c.only()
			if held {
				c.support.Do(refund, rules.ActionRetry, url.Values{"separate": {"yes"}, "send": {"yes"}})
				c.Advance(time.Minute)
				c.support.Do(refund, rules.ActionRetry, nil)
			}

			c.support.Approve(refund.Proposal())

			c.Advance(time.Hour)
			refund.Is(rules.AwaitingApproval, rules.NotSent)
			require.Empty(t, c.Provider.Writes())
		})
	}
}

func TestWithNobodyToApproveThePagesNameTheSetting(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	require.Zero(t, c.find(apptest.Charge).Find("#no-approver").Length())
	require.NoError(t, c.DB.Model(&c.Approver2).Update("disabled_at", c.Now()).Error)
	c.support = c.As(c.Approver)

	assert.Contains(t, c.find(apptest.Charge).Text("#no-approver"), "approval_above")
	assert.Contains(t, c.ask(apptest.Charge, "5").Text("#no-approver"), "approval_above")
	assert.Zero(t, c.As(c.Support).Get(newRefund+"?payment=ch_1").Find("#no-approver").Length())
}

func TestEveryKindRefundsWhatWasTyped(t *testing.T) {
	t.Parallel()
	for _, api := range sandbox.APIs() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			c := openCounter(t, apptest.OnlyConfig("destinations: {}"))
			assert.NotEmpty(t, c.support.Get(newRefund).Text("#no-refunder"))
			provider := c.connect(api, `, approval_above: {EUR: "50.00"}`)
			charge := provider.AddCharge(sandbox.Charge{Amount: 12000, Uncaptured: 500})

			preview := c.find(charge.ID)
			if api == sandbox.Adyen {
				assert.Contains(t, preview.Text("#payment-source"), "cannot read")
				assert.Contains(t, c.support.Post(newRefund, c.filled(preview, "49,90")).Text(".error-summary"), "currency")
			} else {
				assert.Equal(t, []string{"€120.00 paid", "€0.00 refunded", "€120.00 left"}, figures(preview))
				assert.Zero(t, preview.Find("[name=currency]").Length())
			}
			require.Empty(t, provider.Writes())
			page := c.support.Post(newRefund, c.filled(preview, "49,90", "currency", "eur"))

			require.Equal(t, c.only().Path(), page.Path)
			require.Equal(t, []int64{4990}, amountsAt(provider))
			if api != sandbox.Adyen {
				assert.Equal(t, "€70.10 left", page.Text("#payment-left"))
			}

			c.ask(charge.ID, "49.90", "currency", "EUR")
			c.Advance(time.Minute)
			assert.True(t, c.made()[1].Row().Held)
			assert.Len(t, provider.Refunds(), 1)
		})
	}
}

func TestAPaymentIsFoundAsPeopleCopyIt(t *testing.T) {
	t.Parallel()
	c := openCounter(t, withinLimit)
	paypal, adyen, shopify := c.connect(sandbox.PayPal, ""), c.connect(sandbox.Adyen, ""), c.connect(sandbox.Shopify, "")
	capture := paypal.AddCharge(sandbox.Charge{}).ID
	shopify.AddCharge(sandbox.Charge{ID: "gid://shopify/Order/77"})
	padded := " ch_1\u200b\n"
	for pasted, provider := range map[string]string{
		padded: "stripe", "pi_1.": "stripe", "dashboard.stripe.com/test/payments/pi_1?tab=events#top": "stripe",
		"https://dashboard.stripe.com/acct_own/payments/ch_1/":                           "stripe",
		"https://www.sandbox.paypal.com/unifiedtransactions/details/payment/" + capture:  "paypal",
		"https://ca-test.adyen.com/ca/ca/accounts/showTx.shtml?txType=P&pspReference=A1": "adyen",
		"https://admin.shopify.com/store/example/orders/77?x=1":                          "shopify",
	} {
		assert.Equal(t, provider, c.find(pasted).Find("#new-refund [name=provider]").AttrOr("value", ""), pasted)
	}
	assert.Equal(t, 2, c.find(capture).Find("#find-payment [name=provider]").Length(), "PayPal's ids and Adyen's look alike")
	assert.Equal(t, "€100.00 paid", c.support.Get(newRefund+"?provider=paypal&payment="+capture).Text("#payment-paid"))
	assert.Empty(t, adyen.Requests())

	assert.Contains(t, c.find("ch_unknown").Text(".error-summary"), "not known at Stripe")
	before := len(c.Provider.Requests())
	for _, pasted := range []string{"", "re_1", "ch_1 ch_2", "ch_\x00", c.ProviderURL + "/v1/charges/ch_1", "https://dashboard.stripe.com.example/payments/ch_1"} {
		assert.Equal(t, http.StatusUnprocessableEntity, c.find(pasted).Status, pasted)
	}
	assert.Len(t, c.Provider.Requests(), before, "a link is never fetched")

	c.Provider.AddCharge(sandbox.Charge{ID: "ch_2", Account: "acct_seller"})
	c.ask("https://dashboard.stripe.com/acct_own/test/connect/accounts/acct_seller/payments/pi_2", "10")
	assert.Equal(t, "acct_seller", c.only().Row().Account)
	assert.Len(t, c.Provider.RefundsOf("ch_2"), 1)
}

func TestBadInputMakesNothingAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	c := openCounter(t, apptest.Stripe(`approval_above: {EUR: "5000.00"}`))
	c.byHand(1000)
	c.Advance(8 * 24 * time.Hour)
	c.support = c.As(c.Support)
	tomorrow := c.Now().UTC().Add(24 * time.Hour).Format("2006-01-02T15:04")
	for _, bad := range []struct {
		field string
		typed []string
	}{
		{"amount", []string{"amount", "90.01"}}, {"amount", []string{"amount", "1.000"}}, {"amount", []string{"amount", "$5", "currency", "USD"}},
		{"amount", []string{"amount", "0"}}, {"reason", []string{"reason", " "}}, {"email", []string{"email", "nobody"}},
		{"ticket", []string{"ticket", "javascript://desk.example.com/1"}}, {"ticket", []string{"ticket", "https://me:secret@desk.example.com/1"}},
		{"tried_at", []string{"tried_at", "", "tried", "yes"}}, {"tried_at", []string{"tried_at", tomorrow, "tried", "yes"}},
		{"tried_at", []string{"tried_at", "2020-01-01T10:00"}}, {"tried_at", []string{"tried_at", "yesterday"}},
	} {
		page := c.ask(apptest.Charge, "5", append([]string{"name", "O’Brien <b>"}, bad.typed...)...)

		require.Equal(t, http.StatusUnprocessableEntity, page.Status, bad.typed)
		assert.Equal(t, bad.typed[1], page.Find("[aria-invalid][name="+bad.field+"]").AttrOr("value", "no error"))
		assert.Equal(t, "O’Brien <b>", page.Find("[name=name]").AttrOr("value", ""))
	}
	require.Empty(t, c.made())
	require.Empty(t, c.Provider.Writes())

	c.ask(apptest.Charge, "90", "ticket", "#1042")
	assert.Equal(t, []int64{1000, 9000}, amountsAt(c.Provider))
	assert.Equal(t, "1042", c.only().Row().RequestID)
}

func TestAFormMakesOneRefundHoweverItIsPosted(t *testing.T) {
	t.Parallel()
	c := openCounter(t, withinLimit)
	form, ended := c.filled(c.find(apptest.Charge), "30"), make([]string, 6)

	var posts sync.WaitGroup
	for i := range ended {
		posts.Go(func() { ended[i] = c.support.Post(newRefund, form).Path })
	}
	posts.Wait()
	c.Advance(48 * time.Hour)
	form.Set("amount", "31")
	again := c.As(c.Support).Post(newRefund, form)

	for _, path := range append(ended, again.Path) {
		assert.Equal(t, c.only().Path(), path)
	}
	assert.Contains(t, again.Flash(), "€30.00. Nothing more was done")
	assert.Equal(t, []int64{3000}, amountsAt(c.Provider))
}

func TestTwoPeopleAskingAtOncePayOnce(t *testing.T) {
	t.Parallel()
	c := openCounter(t, withinLimit)
	var posts []func()
	for pasted, user := range map[string]models.User{"ch_1": c.Support, "pi_1": c.Support2} {
		c.support = c.As(user)
		browser, form := c.support, c.filled(c.find(pasted), "30")
		posts = append(posts, func() { browser.Post(newRefund, form) })
	}

	var together sync.WaitGroup
	for _, post := range posts {
		together.Go(post)
	}
	together.Wait()
	c.Advance(time.Hour)

	assert.Equal(t, []int64{3000}, amountsAt(c.Provider))
}

func TestASecondFormIsHeldWhileTheFirstAwaitsApproval(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	c.ask("ch_1", "60")
	assert.Contains(t, c.find("pi_1").Text(".payment-lines"), "€60.00 Late delivery")
	assert.Contains(t, c.find("pi_1").Text(".payment-lines"), c.Support.Name)

	c.ask("pi_1", "60")
	c.As(c.Approver).Approve(c.made()[0].Proposal())
	c.Advance(time.Hour)

	assert.True(t, c.made()[1].Row().Held)
	assert.Equal(t, []int64{6000}, amountsAt(c.Provider))
}

func TestARefundMadeSinceThePreviewIsShownAndThenHolds(t *testing.T) {
	t.Parallel()
	c := openCounter(t, withinLimit, apptest.Stripe("lookup: {before_first_send: false}"))
	form := c.filled(c.find(apptest.Charge), "30")
	c.byHand(2500)

	changed := c.support.Post(newRefund, form)

	assert.Contains(t, changed.Text(".error-summary"), "has changed")
	assert.Equal(t, "€75.00 left", changed.Text("#payment-left"))
	require.Empty(t, c.made())

	c.support.Post(newRefund, c.filled(changed, "30"))
	c.Advance(time.Hour)

	assert.True(t, c.only().Row().Held)
	assert.Empty(t, c.Provider.Writes())
}

func TestARefundMadeWhileApprovalWaitsStopsTheSend(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	c.ask(apptest.Charge, "30")
	c.byHand(3000)

	c.As(c.Approver).Approve(c.only().Proposal())
	c.Advance(time.Hour)

	assert.Empty(t, c.Provider.Writes())
}

func TestARejectedRefundIsNeverSent(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	c.ask(apptest.Charge, "30")

	c.As(c.Approver).Post(c.only().Proposal().Path()+"/reject", url.Values{"reason": {"Not owed"}})
	c.Restart(withinLimit)
	c.Advance(time.Hour)

	assert.Empty(t, c.Provider.Writes())
}

func TestWhatIsUnknownIsNotLeft(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]sandbox.Fault{"made": sandbox.DropReply(), "lost": sandbox.DropRequest()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := openCounter(t)
			c.Provider.FailNext(fault)
			unknown := c.SendRefund("refund", 6000)

			page := c.ask("pi_1", "40.01")

			assert.Contains(t, page.Text(".error-summary"), "€40.00 that is left")
			assert.Equal(t, 1, page.Find(".payment-lines li").Length())
			assert.Equal(t, unknown.Path(), page.Find(".payment-lines a").AttrOr("href", ""))
		})
	}
}

func (c counter) log(amount string, more ...string) apptest.Operation {
	c.t.Helper()
	at := c.Now().UTC().Add(-2 * time.Hour).Format("2006-01-02T15:04")
	c.ask(apptest.Charge, amount, append(more, "tried", "yes", "tried_at", at)...)
	return c.only()
}

func TestEveryKindLogsARefundWithoutSendingIt(t *testing.T) {
	t.Parallel()
	for _, api := range sandbox.APIs() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			c := openCounter(t, apptest.OnlyConfig("destinations: {}"))
			provider := c.connect(api, `, approval_above: {EUR: "500.00"}, retry: {automatic: true}`)
			charge := provider.AddCharge(sandbox.Charge{})
			_, err := provider.RefundByHand(charge.ID, 8000)
			require.NoError(t, err)

			c.ask(charge.ID, "80", "currency", "EUR", "tried", "yes", "tried_at", c.Now().UTC().Format("2006-01-02T15:04"))
			c.Advance(2 * time.Hour)
			c.support.Do(c.only(), rules.ActionRetry, nil)

			c.only().Is(rules.InReview, rules.Unknown)
			assert.Empty(t, provider.Writes())
		})
	}
}

func TestWithinTheLimitAPauseOnlyDelaysIt(t *testing.T) {
	t.Parallel()
	c := openCounter(t, withinLimit)
	pause := url.Values{"scope": {"destination"}, "name": {"stripe"}, "reason": {"Maintenance"}}
	c.support.Post("/pauses", pause)

	page := c.ask(apptest.Charge, "30")
	c.Advance(time.Minute)

	assert.Contains(t, page.Flash(), "nothing has been sent yet")
	require.Empty(t, c.Provider.Writes())

	c.As(c.Approver).Post("/pauses/resume", pause)
	c.Advance(10 * time.Minute)

	assert.Equal(t, []int64{3000}, amountsAt(c.Provider))
}

func TestErasureTakesAllThatWasTyped(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	c.ask(apptest.Charge, "30", "reason", "Zebedee rang", "name", "Zebedee", "email", "zebedee@example.com", "ticket", "https://zebedee.example.com/7")
	refund := c.only()
	c.As(c.Approver).Approve(refund.Proposal())
	c.Advance(24 * time.Hour)

	page := c.As(c.Admin).Post(refund.Path()+"/erase", url.Values{"reason": {"Asked"}})

	require.True(t, refund.Row().Erased(), page.Text("main"))
	for _, table := range []string{"operations", "events", "proposals", "search_texts", "identifiers", "notices", "audit_events"} {
		var rows int64
		require.NoError(t, c.DB.Table(table+" t").Where("t::text ILIKE '%zebedee%'").Count(&rows).Error)
		assert.Zero(t, rows, table)
	}
	assert.Equal(t, "€70.00 left", page.Text("#payment-left"))
}

func TestOnlyThoseWhoWorkTheQueueReadPayments(t *testing.T) {
	t.Parallel()
	c := openCounter(t)

	_, err := c.Inbox.FindPayment(t.Context(), c.Manager.Actor(), inbox.PaymentQuery{Pasted: apptest.Charge})

	require.Error(t, err)
	assert.Empty(t, c.Provider.Requests())
}
