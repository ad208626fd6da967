package browsertest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/testing/browsertest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestADoubleClickOnRetryShowsWhatTheFirstClickDid(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	browser := browsertest.New(t, app.URL)
	app.Provider.DropNextRequest()
	refund, session := app.SendRefund("refund", 3000), app.As(app.Support).Cookies[0]
	browser.Open("/login")
	browsertest.Evaluate[string](browser, fmt.Sprintf("document.cookie = %q", session.Name+"="+session.Value))

	browser.Open(refund.Path())
	require.True(t, browsertest.Evaluate[bool](browser, `(async () => {
		const form = document.querySelector("[data-region] form");
		await refresh();
		return form.isConnected;
	})()`), "a live page keeps its forms, and their stamp")

	browser.Open(refund.Path() + "/retry")
	hang := sandbox.NewHang()
	app.Provider.FailNextLookups(sandbox.HangBeforeApplying(hang))
	defer hang.Release()
	browsertest.Evaluate[bool](browser, `!document.addEventListener("submit", ({target}) => setTimeout(() => target.submit(), 500))`)
	browser.Click("main form button")
	require.Eventually(t, func() bool {
		var waiting int64
		app.DB.Table("pg_stat_activity").Where("datname = current_database() AND query LIKE 'SELECT *, alive_at%'").Count(&waiting)
		return waiting > 0
	}, time.Minute, 10*time.Millisecond)
	hang.Release()

	require.Contains(t, browser.Text("#flash"), "One call was tried")
	require.Len(t, app.Provider.Refunds(), 1)
	require.Equal(t, 2, strings.Count(app.Log(), "method=POST path="+refund.Path()+"/retry status=303"))
}
