package handlers_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

func TestARefusalAfterThePersonsOwnSendDoesNotSayThatNothingWasSent(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := lostRefund(app), app.As(app.Support)
	retryPage := refund.Path() + "/retry"
	oneTab, otherTab := loadForm(t, support, retryPage, "/retry", nil), loadForm(t, support, retryPage, "/retry", nil)
	colleagues := loadForm(t, app.As(app.Support2), retryPage, "/retry", nil)
	oneTab.post()

	stale := otherTab.post()

	require.Equal(t, http.StatusConflict, stale.Status)
	require.Contains(t, stale.Text("#refusal"), "You have already sent it")
	require.NotContains(t, stale.Text("#refusal"), "sent nothing")
	require.Contains(t, colleagues.post().Text("#refusal"), "A call went to the provider after this form was loaded")
	require.Contains(t, support.Get(retryPage).Text("#refusal"), "An earlier call went out on 1 Dec 2026, 10:00 UTC")
	require.Len(t, app.Provider.Refunds(), 1)
}
