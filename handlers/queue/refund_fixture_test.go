package queue_test

import (
	"maps"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

const newRefund = "/refunds/new"

var withinLimit = apptest.Stripe(`approval_above: {EUR: "50.00"}`)

// counter is an inbox at which support asks for refunds.
type counter struct {
	*apptest.App
	t       *testing.T
	support *apptest.Browser
}

func openCounter(t *testing.T, options ...apptest.Option) counter {
	t.Helper()
	app := apptest.New(t, options...)
	return counter{app, t, app.As(app.Support)}
}

// connect adds a provider under its API's name.
func (c counter) connect(api sandbox.API, settings string) *sandbox.Provider {
	provider := sandbox.NewSpeaking(api, c.Now)
	server := httptest.NewServer(provider)
	c.t.Cleanup(server.Close)
	c.Restart(apptest.Config("destinations: {" + string(api) + ": {" + provider.Settings(server.URL) + settings + "}}"))
	return provider
}

func (c counter) find(pasted string) apptest.Page {
	c.t.Helper()
	return c.support.Get(newRefund + "?payment=" + url.QueryEscape(pasted))
}

// filled is the page's form with an amount, a reason and the further names and values. It has no stamp, as once that is forgotten.
func (c counter) filled(page apptest.Page, amount string, more ...string) url.Values {
	c.t.Helper()
	require.Equal(c.t, 1, page.Find("#new-refund").Length(), page.Text("main"))
	form := url.Values{"amount": {amount}, "reason": {"Late delivery"}}
	for _, hidden := range page.Find("#new-refund input[type=hidden]:not([name=stamp])").EachIter() {
		form.Set(hidden.AttrOr("name", ""), hidden.AttrOr("value", ""))
	}
	for i := 0; i < len(more); i += 2 {
		maps.Copy(form, url.Values{more[i]: {more[i+1]}})
	}
	return form
}

func (c counter) ask(pasted, amount string, more ...string) apptest.Page {
	c.t.Helper()
	return c.support.Post(newRefund, c.filled(c.find(pasted), amount, more...))
}

// made lists the operations that people have asked for or logged, oldest first.
func (c counter) made() (made []apptest.Operation) {
	c.t.Helper()
	var keys []string
	require.NoError(c.t, c.DB.Model(&models.Operation{}).Where("by_person").Order("id").Pluck("key", &keys).Error)
	for _, key := range keys {
		made = append(made, c.Operation(key))
	}
	return made
}

func (c counter) only() apptest.Operation {
	c.t.Helper()
	made := c.made()
	require.Len(c.t, made, 1)
	return made[0]
}

func (c counter) byHand(amount int64) sandbox.Refund {
	c.t.Helper()
	refund, err := c.Provider.RefundByHand(apptest.Charge, amount)
	require.NoError(c.t, err)
	return refund
}

func amountsAt(provider *sandbox.Provider) (amounts []int64) {
	for _, refund := range provider.Refunds() {
		amounts = append(amounts, refund.Amount)
	}
	return amounts
}

func figures(page apptest.Page) []string {
	return []string{page.Text("#payment-paid"), page.Text("#payment-refunded"), page.Text("#payment-left")}
}
