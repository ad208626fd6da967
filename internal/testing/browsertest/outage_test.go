package browsertest_test

import (
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/browsertest"
)

func goingThroughAnOutage(v visit) {
	v.signIn("Support", "/outages")
	before := len(v.rows())

	v.Follow(`#site-nav a[href="/demo/ledger"]`)
	v.Follow(browsertest.Labelled("Start an outage"))
	require.True(v.t, v.site.Provider.InOutage())
	require.Greater(v.t, len(v.rows()), before)

	v.Follow(browsertest.Labelled("Stripe: server error"))
	v.Follow(browsertest.Labelled("Take this outage"))
	v.Type("textarea", "Asked the provider.")
	v.Follow(`form[action$="/note"] button`)
	require.Equal(v.t, "Sample Support", v.Text(".outage-owner"))
	require.Contains(v.t, v.Text("#notes"), "Asked the provider.")

	v.Open("/demo/ledger")
	v.Follow(browsertest.Labelled("End the outage"))
	require.False(v.t, v.site.Provider.InOutage())
}
