package audit_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestAContractsChangeIsLoggedOnceAndWithoutSecrets(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	var last int64
	// start returns what several replicas that start together add to the log.
	start := func(options ...apptest.Option) map[string]string {
		app.Restart(options...)
		var replicas sync.WaitGroup
		for range 4 {
			replicas.Go(func() { assert.NoError(t, app.Inbox.ServeContracts(t.Context())) })
		}
		replicas.Wait()
		var events []models.AuditEvent
		require.NoError(t, app.DB.Where("id > ? AND action LIKE 'contract%'", last).Order("id").Find(&events).Error)
		logged := map[string]string{}
		for _, event := range events {
			last, logged[string(event.Action)+" "+event.Subject] = event.ID, event.Detail
		}
		require.Len(t, events, len(logged))
		return logged
	}

	added := start()
	require.Len(t, added, 3)
	require.Contains(t, added["contract_added stripe"], "idempotency.retention: 24h0m0s")
	require.Empty(t, start())
	require.Empty(t, start(apptest.Stripe("idempotency: {retention: 1d}, timeout: 30s")), "the same contract, spelled differently")

	require.Equal(t, map[string]string{
		"contract_changed jobs": "lookup.reliable: false (was true)\nsensitive: not set (was contact.email)",
	}, start(apptest.Jobs("lookup: {reliable: false}, sensitive: null")))

	changed := start(apptest.Stripe("api_key: sk_planted, compensations: {remove-tag: null}"), apptest.Config("destinations: {tags: null}"),
		apptest.Jobs(`url: "http://user:planted@127.0.0.1/hooks/planted?x=planted", headers: {X-Tenant: planted}`))
	require.Len(t, changed, 3)
	require.Contains(t, changed, "contract_removed tags")
	require.Regexp(t, `^api_key: hidden #\w+ \(was hidden #\w+\)\n`, changed["contract_changed stripe"])
	require.Regexp(t, `^headers.X-Tenant: hidden #\w+\nurl: hidden #`, changed["contract_changed jobs"])

	var stored string
	require.NoError(t, app.DB.Raw(`SELECT (SELECT string_agg(e::text, '') FROM audit_events e) || (SELECT string_agg(c::text, '') FROM served_contracts c)`).
		Scan(&stored).Error)
	admin := app.As(app.Admin)
	for _, text := range []string{stored, admin.Get("/destinations").Body, admin.Get("/destinations/stripe").Body, admin.Get("/destinations/jobs").Body} {
		require.NotContains(t, text, "planted")
		require.NotContains(t, text, sandbox.APIKey)
	}
}
