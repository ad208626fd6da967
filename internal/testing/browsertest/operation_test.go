package browsertest_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/testing/browsertest"
	"recovery-inbox/internal/trial/sandbox"
)

func firstScreenAnswers(v visit) {
	v.signIn("Support", "/")
	v.Desktop()
	for _, number := range []string{"1042", "1039", "1031", "1035", "1047", "1049", "1056", "1059", "1061", "1074", "1082", "1091"} {
		v.Open(v.operation("request-" + number + ":refund"))
		// The history must show its heading and the whole of its newest entry's first line.
		below := browsertest.Evaluate[[]string](v.Browser, `[
			"#status", "#owner", "#verdict", "#for-customer", "#facts > :first-child", "#saved-payload", "#history li",
		].filter(part => {
			const box = document.querySelector(part)?.getBoundingClientRect();
			return !box?.height || (part === "#history li" ? box.top + 24 : box.bottom) > innerHeight;
		})`)
		assert.Empty(v.t, below, "missing from the first screen of %s", number)
	}
}

func takingAndComparing(v visit) {
	for _, scripts := range []bool{false, true} {
		v.signInByKeyboard("Second Approver", v.operation("request-1074:refund"), scripts)
		v.Activate("Compare refunds")
		require.Contains(v.t, v.Text("#hold .is-holding"), v.site.Provider.RefundsOf("ch_sample1074")[0].ID)
		v.TabTo("This is the same refund")
		v.TabTo("Separate: send")

		v.signInByKeyboard(map[bool]string{false: "Approver", true: "Support"}[scripts], v.operation("request-1058:refund"), scripts)
		v.TabTo("Owner")
		v.Press(" ")
		v.Activate("Take")
		require.Equal(v.t, "You", v.Text("#owner"))
		v.TabTo("More")
		v.Press(" ")
		v.Activate("Wait until a date")
		require.Equal(v.t, "Wait until a date", v.Text("h1"))
	}
}

func TestAPageThatIsLeftOpenFollowsItsRepair(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	browser := browsertest.New(t, app.URL)
	app.Provider.FailNext(sandbox.Invalid("not this one"))
	refund, support := app.SendRefund("refund", 3000), app.As(app.Support)
	browser.Open("/login")
	browsertest.Evaluate[string](browser, fmt.Sprintf("document.cookie = %q", support.Cookies[0].Name+"="+support.Cookies[0].Value))
	// The message waits for the browser, which shares the session.
	support.Header.Set("X-Live-Refresh", "1")
	support.Do(refund, rules.ActionRevise, url.Values{"payload": {`{"charge": "ch_1", "amount": 2000}`}, "reason": {"From the ticket"}, "send": {"yes"}})
	browser.Open(refund.Path())
	refresh := func() { browsertest.Evaluate[bool](browser, `refresh().then(() => true)`) }
	refresh()
	require.Contains(t, browser.Text("#flash"), "An approver has been asked", "it is still true")

	app.As(app.Approver).Approve(refund.Proposal())
	refresh()

	require.Equal(t, "Refunded", browser.Text("#status .badge"))
	require.Contains(t, browser.Text("h1"), "€20.00")
	require.NotRegexp(t, `30\.?00`, browser.Text("#saved-payload")+browser.Text("#for-customer"))
	require.False(t, browser.Has("#flash, #awaits-approval"))

	require.True(t, browser.Has("[data-live]"), "closed work can change too")
	app.As(app.Approver).Do(refund, rules.ActionReopen, url.Values{"reason": {"The wrong customer"}})
	refresh()
	require.Equal(t, "Refunded, but wrong", browser.Text("#status .badge"))
}
