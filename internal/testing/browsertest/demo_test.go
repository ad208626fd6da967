package browsertest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/testing/browsertest"
	"recovery-inbox/internal/trial/demo"
)

// visit is one test's turn at the demo and the browser.
type visit struct {
	*browsertest.Browser
	t    *testing.T
	site *demo.Demo
}

// A demo and a browser take seconds to start, so the tests share them. Each works on
// operations of its own and can run alone. Those that change many go last.
func TestInABrowser(t *testing.T) {
	t.Parallel()
	pgtest.SkipIfShort(t)
	browsertest.Require(t)
	site, err := demo.Open(t.Context(), "127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error, 1)
	go func() { served <- site.Serve(t.Context()) }()
	t.Cleanup(func() {
		require.NoError(t, <-served)
		require.NoError(t, site.Close())
	})
	browser := browsertest.New(t, site.URL.String())

	for _, test := range []struct {
		name string
		run  func(visit)
	}{
		{"every page is accessible and fits a phone", everyPageIsAccessible},
		{"an operation's first screen answers", firstScreenAnswers},
		{"by keyboard, staff take work and compare refunds", takingAndComparing},
		{"a first load is light", aFirstLoadIsLight},
		{"the side bar fits the role and a phone", theSideBarFitsTheRoleAndAPhone},
		{"the queue has shortcuts", queueHasShortcuts},
		{"the queue keeps its filter", queueKeepsItsFilter},
		{"the queue keeps up without moving", queueKeepsUp},
		{"by keyboard and without scripts, support finds all of a customer's refunds", findingACustomer},
		{"by keyboard, support tells a caller the truth", tellingACaller},
		{"a colleague is mentioned and a file attached", mentioningAndAttaching},
		{"by keyboard, support picks the customer's language", tellingInTheCustomersLanguage},
		{"by keyboard, an approver compensates from a link", approvingFromALink},
		{"by keyboard, a repair is made in fields and approved", repairingInFields},
		{"by keyboard, an approver closes a month", closingAMonth},
		{"by keyboard, a manager reads the reports", readingTheReports},
		{"by keyboard, support refunds a payment", askingForARefund},
		{"support checks a selection as a batch", checkingASelection},
		{"support starts, takes and ends an outage", goingThroughAnOutage},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(visit{browser.Anew(t, site.URL.String()), t, site}) })
	}
}

// signIn opens the path signed out, and presses the role's button.
func (v visit) signIn(role, path string) {
	v.t.Helper()
	v.ForgetCookies()
	v.Open(path)
	v.Follow(browsertest.Labelled(role))
}

// get reads an address of the demo as a workflow would.
func (v visit) get(path string) string {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), http.MethodGet, v.site.URL.String()+path, nil)
	require.NoError(v.t, err)
	request.Header.Set("Authorization", "Bearer "+v.site.Token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	require.Equal(v.t, http.StatusOK, response.StatusCode, path)
	return string(body)
}

// operation returns the path of the operation with the key.
func (v visit) operation(key string) string {
	v.t.Helper()
	return strings.TrimPrefix(gjson.Get(v.get("/api/v1/operations?key="+key), "items.0.url").String(), v.site.URL.String())
}

// rows returns the paths that the list on the page leads to, in order.
func (v visit) rows() []string {
	return browsertest.Evaluate[[]string](v.Browser, `[...document.querySelectorAll("[data-row]")].map(row => row.pathname)`)
}
