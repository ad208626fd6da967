package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestWaitingPastALimitIsConfirmedFirst(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.DropReply())
	refund, browser := app.SendRefund("refund", 3000), app.As(app.Support)
	path := refund.Path() + "/wait"
	form := url.Values{"version": {browser.Get(path).Version()}, "reason": {"<b>The bank</b>"}, "time": {"09:00"}}
	for date, problem := range map[string]string{"": "must be a day", "2026-11-30": "in the future", "2027-12-01": "within 90 days"} {
		form.Set("date", date)
		page := browser.Post(path, form)
		require.Equal(t, http.StatusUnprocessableEntity, page.Status)
		require.Contains(t, page.Text(".field-error"), problem)
		require.Equal(t, "<b>The bank</b>", page.Text("textarea"))
	}

	form.Set("date", "2026-12-20")
	page := browser.Post(path, form)
	require.Contains(t, page.Text("#wait-warning"), "safe to retry only until")
	require.Contains(t, page.Text("#wait-warning"), "after its deadline")
	require.Nil(t, refund.Row().WaitingUntil)

	form.Set("warned", page.Find("[name=warned]").AttrOr("value", ""))
	require.Contains(t, browser.Post(path, form).Text("#waiting"), "<b>The bank</b>")
	require.WithinDuration(t, time.Date(2026, time.December, 20, 9, 0, 0, 0, time.UTC), *refund.Row().WaitingUntil, 0)
	require.Contains(t, browser.Get("/?tab=waiting").Text(".queue-step"), "Wait until")
	require.Contains(t, app.As(app.Support2).Get(path).Text("main"), "Only its owner")
	require.Equal(t, http.StatusForbidden, app.As(app.Admin).Post(path, form).Status)

	form.Set("version", "1-stale")
	require.Equal(t, http.StatusConflict, browser.Post(path, form).Status)
	browser.Post(refund.Path()+"/stop-waiting", url.Values{"version": {browser.Open(refund).Version()}})
	require.Nil(t, refund.Row().WaitingUntil)
}

func TestPeopleMarkThemselvesAwayAndManagersAnyone(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.DropReply())
	refund, owner, other := app.SendRefund("refund", 3000), app.As(app.Support), app.As(app.Support2)
	owner.Do(refund, rules.ActionHandOver, url.Values{"owner": {fmt.Sprint(app.Support.ID)}})
	form := url.Values{"user": {fmt.Sprint(app.Support.ID)}, "date": {"2026-12-01"}}
	require.Contains(t, owner.Post("/away", form).Text(".field-error"), "after today")
	form.Set("date", "2026-12-07")
	require.Equal(t, http.StatusForbidden, other.Post("/away", form).Status)
	require.Contains(t, owner.Post("/away", form).Flash(), "until 7 December")

	require.Equal(t, "Needs an owner", other.Get("/?tab=unowned").Text(".queue-owner"))
	require.Contains(t, other.Open(refund).Text("#needs-owner"), "Sample support is away")

	form.Set("back", "yes")
	require.Contains(t, app.As(app.Manager).Post("/away", form).Flash(), "is back")
	require.Empty(t, other.Open(refund).Text("#needs-owner"))
}
