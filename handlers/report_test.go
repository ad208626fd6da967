package handlers_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

func reportLostRefund(app *apptest.App, key string, amount int64, currency string) apptest.Operation {
	refund := apptest.Refund(key, amount)
	refund.Payload, refund.Currency = fmt.Appendf(nil, `{"charge": "ch_%s", "amount": %d}`, key, amount), currency
	return app.Report(refund, inbox.ReportedAttempt{Error: "timeout"})
}

func TestTheAgeReportSumsUnknownMoneyByCurrency(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	reportLostRefund(app, "a", 3000, "EUR")
	reportLostRefund(app, "b", 1250, "EUR")
	reportLostRefund(app, "c", 700, "JPY")
	reportLostRefund(app, "d", 9900, "")
	app.Report(apptest.Job("e"), inbox.ReportedAttempt{Error: "timeout"})
	app.SendRefund("applied", 500)
	setAside := reportLostRefund(app, "f", 40, "EUR")
	_, err := app.Inbox.Exclude(t.Context(), setAside.By(app.Approver), rules.Accepted, "Too small to pursue.")
	require.NoError(t, err)

	page := app.As(app.Manager).Get("/reports/age")

	require.Equal(t, []string{"€42.50 2 operations", "¥700 1 operation"},
		page.Find("#open-unknown .sum").Map(elementText))
	require.Contains(t, page.Text("#open-unknown"), "2 operations with no amount")
	require.Equal(t, "€0.40 1 operation", page.Text("#excluded-unknown .sum"))
	require.Contains(t, page.Find("#excluded-unknown .sum a").AttrOr("href", ""), "currency=EUR")
	require.Equal(t, []string{"Refunded or done 1", "Undone 0", "Excluded 1", "Declined 0"}, page.Find(".closed-count").Map(elementText))

	app.Skip(25 * time.Hour)
	page = app.As(app.Manager).Get("/reports/age")
	require.Equal(t, []string{"Refunded or done 0", "Undone 0", "Excluded 0", "Declined 0"}, page.Find(".closed-count").Map(elementText))
	require.Contains(t, page.Text("#excluded-unknown"), "€0.40")
}

func TestTheAgeReportShowsASumTooLargeForAnInteger(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	reportLostRefund(app, "a", math.MaxInt64, "EUR")
	reportLostRefund(app, "b", math.MaxInt64, "EUR")

	require.Equal(t, "€184,467,440,737,095,516.14", app.As(app.Manager).Get("/reports/age").Text("#open-unknown .figure"))
}

func TestEachAgeCountLinksToWhatItCounts(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for i, age := range []time.Duration{0, time.Hour - time.Second, time.Hour, 24*time.Hour - time.Second, 48 * time.Hour, 30 * 24 * time.Hour} {
		job := apptest.Job("job-" + strconv.Itoa(i))
		job.Request.ReceivedAt = app.Now().Add(-age)
		if i%2 == 0 {
			job.Owner, job.Payload = app.Support.Email, []byte(`{}`)
			app.Send(job)
		} else {
			app.Report(job, inbox.ReportedAttempt{Error: "timeout"})
		}
	}
	app.SendRefund("closed", 500)
	manager := app.As(app.Manager)

	for breakdown, counts := range map[string][]string{"age": {"2", "2", "1", "0", "1"}, "outcome": {"3", "3"}, "owner": {"3", "3"}} {
		cells := manager.Get("/reports/age?show=" + breakdown).Find("#by-" + breakdown + " td:nth-child(2)")
		require.Equal(t, counts, cells.Map(elementText))
		for _, link := range cells.Find("a").EachIter() {
			address := link.AttrOr("href", "")
			require.Equal(t, link.Text(), strconv.Itoa(manager.Get(address).Find("[data-row]").Length()), address)
		}
	}
}

func elementText(_ int, element *goquery.Selection) string {
	return strings.Join(strings.Fields(element.Text()), " ")
}

func TestAnImpossiblePeriodNamesItsCause(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	manager := app.As(app.Manager)

	for query, cause := range map[string]string{
		"from=2026-11-20&to=2026-11-10": "The first day, 2026-11-20, is after the last day, 2026-11-10.",
		"from=2026-12-02":               "has not come yet: today is 2026-12-01",
		"from=2026-02-30":               "The first day is not a date in the calendar",
		"to=%00":                        "The last day is not a date in the calendar",
		"to=0001-01-01":                 "must be in 2000 or later",
		"from=2025-11-30":               "The period has 367 days",
		"zone=Europe/Atlantis":          "No time zone has that name",
		"zone=Local":                    "No time zone has that name",
	} {
		for _, path := range []string{"/reports?", "/reports/age?", "/reports/resolution?"} {
			page := manager.Get(path + query)
			require.Equal(t, http.StatusUnprocessableEntity, page.Status, query)
			require.Contains(t, page.Text(".error-summary"), cause)
		}
	}
	const moment = "&before=2026-12-01T10:00:00Z"
	for query, field := range map[string]string{
		"of=everything": "of", "of=backlog": "before", "of=closed" + moment: "from",
		"of=closed&from=2027-01-01T00:00:00Z" + moment: "from", "of=backlog&ending=found" + moment: "ending",
		"of=backlog&workflow=%00" + moment: "workflow", "of=backlog&after=x" + moment: "after", "of=backlog&zone=x" + moment: "zone",
	} {
		page := manager.Get("/reports/operations?" + query)
		require.Equal(t, http.StatusBadRequest, page.Status, query)
		require.Contains(t, page.Text("main"), "“"+field+"”")
	}
}

func TestAReportIsInTheViewersZone(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	manager := app.As(app.Manager)
	manager.Header.Set("Cookie", "zone=Pacific/Kiritimati")

	page := manager.Get("/reports/resolution")

	require.Equal(t, "Pacific/Kiritimati", page.Find("[name=zone]").AttrOr("value", ""))
	require.Equal(t, "2026-12-02", page.Find("[name=to]").AttrOr("value", ""))
}

func TestAnExportHasAmountsAndProviderIDsAsTextAndIsAudited(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := apptest.Refund("-refund", 3050)
	refund.Title = `=SUM(A1), "quoted"`
	app.Send(refund)
	manager := app.As(app.Manager)

	file := manager.Get(manager.Get("/reports/resolution").Find("a[download]").AttrOr("href", ""))

	rows, err := csv.NewReader(strings.NewReader(file.Body)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 2)
	cells := map[string]string{}
	for i, heading := range rows[0] {
		cells[heading] = rows[1][i]
	}
	require.Subset(t, cells, map[string]string{
		"key": "'-refund", "title": `'=SUM(A1), "quoted"`, "amount": "30.50", "amount_minor": "3050", "currency": "EUR",
		"provider_id": app.Provider.Refunds()[0].ID, "ending": "first_time", "at": "2026-12-01T10:00:00Z",
	})
	var audited models.AuditEvent
	require.NoError(t, app.DB.Where("action = 'report_exported'").Take(&audited).Error)
	require.Equal(t, []string{app.Manager.Email, "closed"}, []string{audited.Actor, audited.Subject})
}

func TestATimeToResolveKeepsItsMinutes(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.DropNextReply()
	refund := app.SendRefund("slow", 3000)
	app.Skip(2*time.Hour + 36*time.Minute)
	_, err := app.Inbox.Check(t.Context(), refund.By(app.Support))
	require.NoError(t, err)
	manager := app.As(app.Manager)

	page := manager.Get("/reports/resolution?show=time")

	require.Equal(t, []string{"1", "2 h 36 min", "2 h 36 min"}, page.Find("#by-time tbody tr:first-child td").Map(elementText))
	require.Equal(t, 1, page.Find("#breakdown table").Length())
	require.Contains(t, page.Text("#result-recovered"), "€30.00")
	require.Contains(t, manager.Get(linkIn(page, "#by-time a")).Text("main table"), "after 2 h 36 min")
}

func TestTheWayBackFromAListKeepsThePeriodTheZoneAndTheBreakdown(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	reportLostRefund(app, "a", 3000, "EUR")
	app.Skip(48 * time.Hour)
	manager := app.As(app.Manager)
	const report = "/reports/age?from=2026-11-20&show=owner&to=2026-12-02&zone=Asia%2FTokyo"

	list := manager.Get(linkIn(manager.Get(report), "#by-owner a"))

	require.Equal(t, report, linkIn(list, ".back-link"))
	for _, back := range []string{"", "https://example.com/", "%zz", "/reports?from=never"} {
		list = manager.Get("/reports/operations?of=stuck&before=2026-12-02T00:00:00Z&zone=Asia/Tokyo&back=" + url.QueryEscape(back))
		require.Equal(t, "/reports?from=2026-11-04&to=2026-12-03&zone=Asia%2FTokyo", linkIn(list, ".back-link"), back)
	}
}

func TestAPeriodTakesOneClick(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Skip(14 * 24 * time.Hour)
	manager := app.As(app.Manager)
	page := manager.Get("/reports")

	for label, days := range map[string]string{
		"Last 7 days": "9 Dec 2026 to 15 Dec 2026", "Last 30 days": "16 Nov 2026 to 15 Dec 2026",
		"This month": "1 Dec 2026 to 15 Dec 2026", "Last month": "1 Nov 2026 to 30 Nov 2026",
	} {
		chosen := manager.Get(linkIn(page, ".period a:contains('"+label+"')"))
		require.Contains(t, chosen.Text(".page-header p"), days)
		require.Equal(t, label, chosen.Text(".period [aria-current]"))
	}
	require.Contains(t, page.Text("#counting"), "17 Oct 2026 to 15 Nov 2026")
}

func TestUnownedIsTheSameInTheReportAndTheQueue(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	reportLostRefund(app, "nobodys", 3000, "EUR")
	_, err := app.Inbox.HandOver(t.Context(), reportLostRefund(app, "theirs", 3000, "EUR").By(app.Support), app.Support.ID, "")
	require.NoError(t, err)
	app.Skip(24 * time.Hour)
	require.NoError(t, app.Auth.SetAway(t.Context(), app.Support.Actor(), app.Support.ID, app.Now().Add(72*time.Hour)))
	manager := app.As(app.Manager)
	const unowned = "#by-owner tr:contains('Unowned') td:nth-child(2) a"

	page := manager.Get("/reports/age?show=owner")

	require.Equal(t, "2", page.Text(unowned))
	require.Equal(t, 2, manager.Get("/?tab=unowned").Find("[data-row]").Length())
	require.Equal(t, 2, manager.Get(linkIn(page, unowned)).Find("[data-row]").Length())
	require.Equal(t, "1", manager.Get("/reports/age?show=owner&to=2026-12-01").Text(unowned), "its owner was there that day")
}
