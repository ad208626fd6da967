package browsertest_test

import (
	"fmt"
	"net/url"

	"github.com/stretchr/testify/require"

	"recovery-inbox/auth"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/testing/browsertest"
	"recovery-inbox/internal/trial/sandbox"
)

// comeBack has the page catch up at once, as it does when its tab is seen again.
func (v visit) comeBack() {
	browsertest.Evaluate[bool](v.Browser, `document.dispatchEvent(new Event("visibilitychange"))`)
}

func queueKeepsUp(v visit) {
	app := apptest.New(v.t)
	app.Provider.FailNext(sandbox.DropReply())
	lost := app.SendRefund("lost", 3000)
	ticked, taken := app.Report(apptest.Job("ticked")), app.Report(apptest.Job("taken"))
	row := func(operation apptest.Operation) string { return "#operation-" + operation.ID.String() }
	v.Browser = v.Anew(v.t, app.URL)
	reader := auth.NewUser{Email: "reader@example.com", Name: "Sample reader", Roles: []rules.Role{rules.Support}, Password: "a long enough password"}
	_, err := app.Auth.AddUser(v.t.Context(), rules.Actor{}, reader)
	require.NoError(v.t, err)
	v.Open("/?tab=open&sort=oldest")
	v.Type("[name=email]", reader.Email)
	v.Type("[name=password]", reader.Password)
	v.Enter()
	v.Press("jjx")
	browsertest.Evaluate[bool](v.Browser, `document.getElementById("filter-amount").open = true`)
	const asLeft = `JSON.stringify([
		[...document.querySelectorAll("#queue tr[id]")].map(row => [row.id, row.getBoundingClientRect().top, row.querySelector("input").checked]),
		document.activeElement.href, document.getElementById("filter-amount").open])`
	before := browsertest.Evaluate[string](v.Browser, asLeft)

	app.As(app.Support2).Do(lost, rules.ActionCheck, nil)
	app.As(app.Support2).Do(taken, rules.ActionHandOver, url.Values{"owner": {fmt.Sprint(app.Support2.ID)}})
	first := app.Report(apptest.Job("new-1"))
	second := app.Report(apptest.Job("new-2"))
	v.comeBack()

	v.Text(`//a[@id="queue-news"][. = "2 new · show"]`)
	require.Equal(v.t, before, browsertest.Evaluate[string](v.Browser, asLeft))
	require.Contains(v.t, v.Text(row(lost)+"[data-left]"), "Left this list")
	require.Equal(v.t, app.Support2.Name, v.Text(row(taken)+" .queue-owner"))
	require.Equal(v.t, "All open 4", v.Text("#site-nav [aria-current]"))
	require.Equal(v.t, "4 operations", v.Text("#queue-total"))

	v.Click("#queue-news")

	require.Equal(v.t, []string{ticked.Path(), taken.Path(), first.Path(), second.Path()}, v.rows())
	require.True(v.t, v.Has(row(ticked)+" :checked") && v.Has(row(first)+" :focus") && v.Has("#queue-news[hidden]"))
	require.Equal(v.t, "1 selected", v.Text("#selection-count"))

	v.ForgetCookies()
	v.comeBack()
	v.Text(`//a[@id="queue-news"][starts-with(., "Not up to date")]`)
}

func findingACustomer(v visit) {
	v.signInByKeyboard("Support", "/", false)
	everything := v.rows()
	v.Activate("Refresh")
	v.TabTo("Amount")
	v.Press(" ")
	v.TabTo("At least")
	v.Press("30,00")
	v.TabTo("At most")
	v.Press("30")
	v.Enter()
	require.Equal(v.t, "Amount: 30.00 to 30", v.Text("#filter-amount summary"))
	require.Less(v.t, len(v.rows()), len(everything))

	v.Activate("Example Harbour Ltd")
	v.Activate("Example Harbour Ltd")

	require.Contains(v.t, v.Path(), v.operation("request-1042:refund")+"/customer")
	require.Contains(v.t, v.Text("#customer-money"), "€30.00")
}
