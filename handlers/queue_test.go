package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func textsOf(page apptest.Page, selector string) []string {
	return page.Find(selector).Map(func(_ int, element *goquery.Selection) string { return strings.TrimSpace(element.Text()) })
}

func rowNames(page apptest.Page) []string { return textsOf(page, "a[data-row]") }

func linkIn(page apptest.Page, selector string) string { return page.Find(selector).AttrOr("href", "") }

func TestTheEmptyInboxShowsACommandThatWorks(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	command := regexp.MustCompile(`(?s)^curl (\S+) .* -d '(.*)'$`).FindStringSubmatch(support.Get("/").Find("#first-report").Text())

	reply := app.Token.Post(strings.TrimPrefix(command[1], app.URL), command[2])

	require.Equal(t, http.StatusCreated, reply.Status, reply.Body)
	require.Equal(t, []string{"Sample refund"}, rowNames(support.Get("/")))
}

func TestTabsFiltersAndSearchSelectWhatTheySay(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	done := apptest.Refund("done", 1000)
	done.Customer.Name, done.Request.ID = "Über Sample Ltd", "r7"
	app.Send(done)
	old := apptest.Job("old")
	old.Request.ReceivedAt, old.Workflow.Name = app.Now().Add(-400*24*time.Hour), "support-refunds"
	app.Report(old, inbox.ReportedAttempt{Error: "timeout"})
	unanswered(app, sandbox.Unauthorized())
	support := app.As(app.Support)

	for query, want := range map[string][]string{
		"":                                  {"old", "request-1042:refund"},
		"sort=newest":                       {"request-1042:refund", "old"},
		"tab=open":                          {"old", "request-1042:refund"},
		"tab=mine":                          {"old"},
		"tab=unowned":                       {"request-1042:refund"},
		"tab=closed":                        {"Über Sample Ltd"},
		"state=resolved":                    {"Über Sample Ltd"},
		"outcome=unknown":                   {"old"},
		"provider=stripe":                   {"request-1042:refund"},
		"workflow=support-refunds":          {"old"},
		"before=2026-01-01T00:00:00Z":       {"old"},
		"q=%C3%BCber":                       {"Über Sample Ltd"},
		"q=r7":                              {"Über Sample Ltd"},
		"q=" + app.Provider.Refunds()[0].ID: {"Über Sample Ltd"},
		"q=+1042+":                          {"request-1042:refund"},
		"q=%25%25%25":                       {},
	} {
		require.Equal(t, want, rowNames(support.Get("/?"+query)), query)
	}
	require.Equal(t, []string{"Needs a person 2", "Mine 1", "Unowned 1", "Waiting", "All open 2", "Closed"},
		textsOf(support.Get("/"), "#site-nav a")[:6])
	require.Contains(t, support.Get("/").Text("#queue"), "400 d")
	require.Contains(t, support.Get("/?q=nobody").Text("#queue"), "never reached the inbox")
}

func TestAnAddressThatCannotBeReadNamesItsFault(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	for name, value := range map[string]string{
		"tab": "x", "outcome": "x", "state": "x", "sort": "x", "owner": "x", "from": "x", "after": "x",
		"q": "a\x00b", "provider": "\xff", "workflow": strings.Repeat("x", 256),
	} {
		page := support.Get("/?" + url.Values{name: {value}}.Encode())
		require.Equal(t, http.StatusBadRequest, page.Status, name)
		require.Contains(t, page.Text("#refusal"), name)
	}
	require.Equal(t, http.StatusNotFound, support.Get("/operations/nonsense").Status)
}

func TestTheListSurvivesAnActionAndOffersTheNextOperation(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for i := range 53 {
		app.Skip(time.Second)
		app.Report(apptest.Job(fmt.Sprint("job-", i)), inbox.ReportedAttempt{Error: "timeout"})
	}
	support := app.As(app.Support)
	second := support.Get(linkIn(support.Get("/?provider=jobs&sort=oldest"), "a[rel=next]"))
	require.Equal(t, []string{"job-50", "job-51", "job-52"}, rowNames(second))

	opened := support.Get(linkIn(second, "a[data-row]"))
	confirmation := support.Get(linkIn(opened, "a[data-key=e]"))
	after := support.Post(app.Operation("job-50").Path()+"/exclude", url.Values{
		"reason": {"A test"}, "category": {"test"},
		"version": {confirmation.Version()}, "list": {confirmation.Find("input[name=list]").AttrOr("value", "")},
	})

	require.Equal(t, second.Path, strings.Split(linkIn(after, "a.back-link"), "#")[0])
	require.Equal(t, "job-51", after.Find("#next-operation").AttrOr("title", ""))
}
