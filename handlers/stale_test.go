package handlers_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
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

func TestAFormThatOnlyAsksDoesNotPayOnceTheLimitIsRaised(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.Unauthorized())
	refund := app.SendRefund("request-1042:refund", 3000)
	app.Restart(apptest.Stripe(`approval_above: {EUR: "20.00"}`))
	form := app.As(app.Support).Get(refund.Path() + "/retry")
	require.Equal(t, "Ask an approver", form.Text("#confirm"))

	app.Restart(apptest.Stripe(`approval_above: {EUR: "50.00"}`))
	refused := app.As(app.Support).Post(refund.Path()+"/retry", url.Values{"version": {form.Version()}, "reason": {"Please"}})

	require.Contains(t, form.Version(), refund.SeenBy(app.Support).Verdict.Version, "nothing else has changed")
	require.Equal(t, http.StatusConflict, refused.Status)
	require.Empty(t, app.Provider.Refunds())
}

func TestAnAnswerToAHoldPromisesNoSendUnderASpentKey(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.FailedEffect("declined"))
	refund := app.SendRefund("request-1042:refund", 3000)
	_, err := app.Provider.RefundByHand(app.Provider.Refunds()[0].Charge, 3000)
	require.NoError(t, err)
	app.As(app.Support).Do(refund, rules.ActionCheck, nil)

	require.Equal(t, "Separate: end the hold, and send nothing yet", app.As(app.Approver).Get(refund.Path()+"/link").Text("#separate"))
}
