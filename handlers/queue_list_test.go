package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestASafeRetryThatEndsSoonOutranksWhatIsOverdueOnEveryPage(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for _, key := range []string{"ends-1", "ends-2", "ends-3"} {
		app.Provider.FailNext(sandbox.DropRequest())
		app.Send(refundTo(app, person{}, key, 100))
		app.Skip(time.Minute)
	}
	app.Skip(app.Operation("ends-1").Row().ProtectedUntil.Sub(app.Now()) - 41*time.Minute - time.Second)
	late := apptest.Job("late")
	late.Request.ReceivedAt = app.Now().Add(-30 * 24 * time.Hour)
	app.Report(late)
	app.Report(apptest.Job("later"))
	const want = "ends-1 ends-2 ends-3 late later"

	page := app.As(app.Support).Get("/?tab=open")

	require.Equal(t, want, keysIn(t, app, page, "#queue"))
	require.Equal(t, []string{"Act within the hour", "Overdue", "Later"}, textsOf(page, ".queue-group"))
	require.Regexp(t, `^Safe to retry for 41 min.*\d+ d overdue.*in \d+ `, strings.Join(textsOf(page, "td.queue-due"), " "))
	for size := 1; size <= 4; size++ {
		var keys []string
		for place := ""; place != "" || keys == nil; {
			after, err := models.ParseCursor(place)
			require.NoError(t, err)
			rows, next, err := models.ListOperations(app.DB, "id, key", models.Filter{Now: app.Now()}, after, size)
			require.NoError(t, err)
			for _, row := range rows {
				keys = append(keys, row.Key)
			}
			place = next.String()
		}
		require.Equal(t, want, strings.Join(keys, " "), "pages of %d", size)
	}
}

func TestTheHomePageNeedsAPersonAndOlderAddressesListAllOpenWork(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Jobs("lookup: {automatic: true}"))
	app.Report(apptest.Refund("person", 100))
	app.Report(apptest.Job("waiting"))
	support := app.As(app.Support)

	for address, want := range map[string][2]string{
		"/": {"person", "Needs a person 1"}, "/?tab=open": {"person waiting", "All open 2"},
		"/?sort=oldest": {"person waiting", "All open 2"}, "/?provider=jobs": {"waiting", "All open 2"},
	} {
		page := support.Get(address)
		assert.Equal(t, want, [2]string{keysIn(t, app, page, "#queue"), page.Text("#site-nav [aria-current]")}, address)
	}
	unfiltered := support.Get(linkIn(support.Get("/?provider=jobs"), "#filter-provider .filter-remove"))
	require.Equal(t, "person waiting", keysIn(t, app, unfiltered, "#queue"))
	list := support.Get("/").Find("#selection [name=list]").AttrOr("value", "")
	require.Equal(t, "Check 1 operation", support.Get("/batches/new?action=check&all=yes&list="+url.QueryEscape(list)).Text("h1"))
}

func TestTheCountAndMoneyAreThoseOfTheWholeFilteredList(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for index := range 52 {
		app.Report(refundTo(app, person{}, fmt.Sprint("euros-", index), 1000))
	}
	yen := refundTo(app, person{}, "yen", 700)
	yen.Currency = "JPY"
	app.Report(yen)
	app.Report(apptest.Job("job"))
	app.Send(refundTo(app, person{}, "closed", 4990))
	support := app.As(app.Support)
	_, err := app.Inbox.HandOver(t.Context(), app.Operation("euros-0").By(app.Support2), app.Support2.ID, "")
	require.NoError(t, err)

	for range 2 {
		for query, want := range map[string]string{
			"":                "54 operations · €520.00 and ¥700",
			"tab=unowned":     "53 operations · €510.00 and ¥700",
			"provider=jobs":   "1 operation",
			"min=10&max=10,0": "52 operations · €520.00",
			"min=10,01":       "1 operation · ¥700",
			"tab=all&min=€10": "53 operations · €569.90",
			"tab=closed":      "1 operation · €49.90",
		} {
			assert.Equal(t, want, support.Get("/?"+strings.ReplaceAll(query, "€", url.QueryEscape("€"))).Text("#queue-total"), query)
		}
		require.NoError(t, models.FoldCounts(app.DB))
	}
}

func TestAmountsAndDatesAreReadAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	// In Berlin, the second was asked for on 14 March.
	for key, hour := range map[string]int{"evening": 22, "night": 23} {
		refund := refundTo(app, person{}, key, int64(4968+hour))
		refund.Request.ReceivedAt = time.Date(2025, 3, 13, hour, 30, 0, 0, time.UTC)
		app.Report(refund)
	}
	support := app.As(app.Support)
	site, err := url.Parse(app.URL)
	require.NoError(t, err)
	support.Jar().SetCookies(site, []*http.Cookie{{Name: "zone", Value: "Europe/Berlin"}})

	for query, want := range map[string]string{
		"max=49,90": "evening", "min=49.91": "night", "since=14.3.2025": "night", "until=13/03/2025": "evening", "until=3/13/25": "evening",
		"since=2025-03-14&until=14+march+2025": "night", "since=yesterday": "", "until=today": "evening night",
	} {
		page := support.Get("/?" + query)
		assert.Equal(t, http.StatusOK, page.Status, query)
		assert.Equal(t, want, keysIn(t, app, page, "#queue"), query)
	}
	require.Equal(t, "Date: 14 Mar 2025", support.Get("/?since=14.3.25&until=14.3.25").Text("#filter-date summary"))

	for query, want := range map[string]string{
		"min=1,234": "Write 1234 or 1.2340", "max=lots": "Write an amount", "min=5&max=4": "below the lowest", "min=5+EUR&max=9+USD": "one currency",
		"since=03/04/2025": "Write 3 Apr 2025 or 4 Mar 2025", "until=31.2.2025": "Write a date", "since=2.1.2025&until=1.1.2025": "before the first",
	} {
		page := support.Get("/?" + query)
		assert.Equal(t, http.StatusUnprocessableEntity, page.Status, query)
		assert.Contains(t, page.Text("#filters [open] .field-error"), want, query)
		assert.Contains(t, strings.ReplaceAll(query, "+", " "), "="+page.Find("[aria-invalid]").AttrOr("value", "lost"), query)
	}
}

func TestALivePageLearnsWhatBecameOfItsRowsAndKeepsNoSessionAlive(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for index := range 52 {
		app.Report(apptest.Job(fmt.Sprint("job-", index)))
	}
	lost, support := unanswered(app, sandbox.DropReply()), app.As(app.Support)
	support.Do(lost, rules.ActionCheck, nil)
	support.Header.Set("X-Live-Refresh", "1")
	support.Header.Set("X-Live-Rows", fmt.Sprint(app.Operation("job-0").ID, " nonsense ", app.Operation("job-51").ID, " ", lost.ID))

	page := support.Get("/")

	require.Equal(t, "job-51 "+lost.Key, keysIn(t, app, page, "#off-page"))
	require.Equal(t, "operation-"+lost.ID.String(), page.Find("[data-left]").AttrOr("id", ""), "a row on the next page has not left")
	app.Skip(11 * time.Hour)
	require.Equal(t, "/", support.Get("/").Path)
	app.Skip(2 * time.Hour)
	require.Equal(t, "/login", support.Get("/").Path)
}
