package queue_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestARefundThatWasTriedElsewhereIsCheckedAndNotSent(t *testing.T) {
	t.Parallel()
	c := openCounter(t, withinLimit, apptest.Stripe("retry: {automatic: true}"))

	refund := c.log("30")

	seen := refund.SeenBy(c.Support)
	refund.Is(rules.InReview, rules.Unknown)
	assert.Equal(t, []any{models.OriginLogged, c.Support.ID, ""}, []any{seen.Origin, *seen.OwnerID, seen.Attempts[0].IdempotencyKey})
	assert.WithinDuration(t, c.Now().Add(-2*time.Hour), *seen.Attempts[0].StartedAt, time.Minute)
	assert.True(t, seen.CheckedSince(time.Time{}))
	c.support.Do(refund, rules.ActionRetry, nil)
	c.Advance(time.Hour)
	require.Empty(t, c.Provider.Writes(), "no key covers it, and it may still have been on its way")
	assert.Zero(t, c.support.Get("/outages").Find("[data-row]").Length())
	var failures int64
	require.NoError(t, c.DB.Raw("SELECT (SELECT count(*) FROM ungrouped_failures) + (SELECT count(*) FROM outages)").Scan(&failures).Error)
	assert.Zero(t, failures, "it says nothing of the provider's health")

	c.support.Do(refund, rules.ActionRetry, nil)

	assert.Equal(t, []int64{3000}, amountsAt(c.Provider))
}

func TestALoggedRefundThatWentThroughIsLinked(t *testing.T) {
	t.Parallel()
	c := openCounter(t)
	made := c.byHand(10000)

	refund := c.log("100")
	require.True(t, refund.Row().Held)
	page := c.support.Do(refund, rules.ActionLink, url.Values{"provider_id": {made.ID}})

	refund.Is(rules.Resolved, rules.Applied)
	assert.Equal(t, []string{"€100.00 paid", "€100.00 refunded", "€0.00 left"}, figures(page))
	assert.Empty(t, c.Provider.Writes())
}

func TestWhileTheProviderIsDownARefundCanOnlyBeLogged(t *testing.T) {
	t.Parallel()
	c := openCounter(t, withinLimit)
	c.Provider.StartOutage(sandbox.Unavailable())

	page := c.ask(apptest.Charge, "30", "currency", "EUR")

	assert.Contains(t, page.Text(".error-summary"), "could not be read")
	require.Empty(t, c.made())

	refund := c.log("30", "currency", "USD")
	c.Provider.EndOutage()
	c.Advance(time.Hour)
	c.support.Do(refund, rules.ActionRetry, nil)

	assert.Empty(t, c.Provider.Writes())
}
