package audit_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/report/audit"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

// listed returns the actions on a page of the log, newest first.
func listed(page apptest.Page) []string {
	return page.Find("#audit-log > li").Map(func(_ int, entry *goquery.Selection) string { return entry.AttrOr("data-action", "") })
}

// exported returns the rows below the heading.
func exported(t *testing.T, admin *apptest.Browser, query string) [][]string {
	t.Helper()
	reply := admin.Get("/admin/audit.csv?" + query)
	require.Equal(t, http.StatusOK, reply.Status)
	rows, err := csv.NewReader(strings.NewReader(reply.Body)).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func TestADaysWorkIsFoundByTextPersonKindAndPeriod(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Skip(72 * time.Hour)
	support, admin := app.As(app.Support), app.As(app.Admin)
	search := func(query string) []string { return listed(admin.Get("/admin/audit?" + query)) }
	post := func(path string, values url.Values) apptest.Page {
		app.Skip(time.Second)
		page := support.Post(path, values)
		require.Equal(t, http.StatusOK, page.Status, "%s: %s", path, page.Text("main"))
		return page
	}
	written := func() (count int64) {
		require.NoError(t, app.DB.Model(&models.AuditEvent{}).Count(&count).Error)
		return count
	}

	before := written()
	app.Provider.DropNextRequest()
	job := app.Send(apptest.Job("job-1"))
	const formula, markup = `=HYPERLINK("x"), 100%`, "<script>alert(1)</script>\nsecond line"
	support.Do(job, rules.ActionNote, url.Values{"note": {markup}})
	support.Do(job, rules.ActionReveal, nil)
	require.Equal(t, before, written(), "an operation's history is read, not copied")

	post("/pauses", url.Values{"scope": {"destination"}, "name": {"stripe"}, "reason": {formula}})
	batch := post("/batches", url.Values{"action": {"check"}, "op": {job.ID.String()}})
	post(batch.Path+"/confirm", nil)
	app.Work()
	post(job.Path()+"/record", url.Values{"rule": {"Check first"}, "test": {"Drop a request"}})
	app.Skip(time.Second)
	support.Get(job.Path() + "/record.md")
	support.Get(job.Path() + "/contents/" + job.SeenBy(app.Support).Revision().PayloadID.String())
	app.Skip(time.Second)
	admin.Post("/pauses/resume", url.Values{"scope": {"destination"}, "name": {"stripe"}})
	app.Visitor().Post("/login", url.Values{"email": {app.Support.Email}, "password": {"not the password"}})

	require.Equal(t, []string{
		"content_downloaded", "record_downloaded", "record_prevention", "operation_check", "batch_started",
		"destination_paused", "operation_reveal", "operation_note", "signed_in",
	}, search(fmt.Sprint("person=", app.Support.ID)))
	for query, actions := range map[string][]string{
		"kind=reveal":                       {"operation_reveal"},
		"kind=export":                       {"content_downloaded", "record_downloaded"},
		"kind=pause":                        {"destination_resumed", "destination_paused"},
		"kind=batch":                        {"batch_started"},
		"kind=failed_sign_in":               {"sign_in_failed"},
		"kind=token&person=nobody":          {"token_added", "token_added"},
		"q=JOB-1+second":                    {"operation_note"},
		"q=%25":                             {"destination_paused"},
		"q=j_b-1":                           nil,
		"q=Revealed+MASKED+fields.":         {"operation_reveal"},
		"q=checked+found+this+operation.":   {"operation_check"},
		"q=unmarked":                        nil,
		"q=codes":                           nil,
		"automatic=yes&q=before+the+send":   {"operation_attempt"},
		"q=job-1&person=nobody":             nil,
		"person=nobody&automatic=yes&q=job": {"operation_attempt"},
		"kind=token&from=" + app.Now().Format(time.DateOnly):                 nil,
		"kind=batch&to=" + app.Now().Format(time.DateOnly):                   {"batch_started"},
		"kind=batch&to=" + app.Now().AddDate(0, 0, -2).Format(time.DateOnly): nil,
	} {
		require.Equal(t, strings.Join(actions, " "), strings.Join(search(query), " "), query)
	}

	note := admin.Get("/admin/audit?q=script")
	require.Contains(t, note.Text("#audit-log"), "<script>alert(1)</script>")
	require.Equal(t, job.Path(), note.Find("#audit-log a").AttrOr("href", ""))
	require.Equal(t, []string{app.Support.Email, app.Support.Name, "operation_note", "job-1", "", markup}, exported(t, admin, "q=script&kind=operation")[0][2:])
	require.Equal(t, "'"+formula, exported(t, admin, "q=hyperlink&kind=pause")[0][6])
	require.Contains(t, admin.Get("/admin/audit?q=audit_log_exported").Text("#audit-log > li:first-child"), "kind=pause&q=withheld")

	for _, query := range []string{
		"q=%00", "q=%FF", "q=" + strings.Repeat("a+", 11), "person=0", "person=me", "kind=other", "from=yesterday",
		"from=2026-02-02&to=2026-02-01", "automatic=no", "before=1",
	} {
		for _, path := range []string{"/admin/audit?", "/admin/audit.csv?"} {
			page := admin.Get(path + query)
			require.Equal(t, http.StatusUnprocessableEntity, page.Status, query)
			require.Contains(t, page.Text(".error-summary"), "must", query)
		}
	}
}

func TestPagesAndTheExportMissNothingWhenEntriesShareAMoment(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job := app.Send(apptest.Job("job"))
	const inPages, inExport = 40, 2100
	require.NoError(t, app.DB.Exec(`
		WITH audited AS (
			INSERT INTO audit_events (at, actor, action, subject, detail)
			SELECT CAST(@now AS timestamptz) - n % 2 * interval '1 microsecond', '', 'token_added', '',
				CASE WHEN n <= @few THEN 'paged ' ELSE '' END || 'planted a' || n FROM generate_series(1, @many) n
		), noted AS (
			INSERT INTO events (operation_id, seq, at, kind, actor_id, actor, text, words, state_before, state_after, outcome_after)
			SELECT @job, 100 + n, @now, 'note', @user, '', 'paged planted b' || n, '', '', '', '' FROM generate_series(1, 2 * @few) n
		) SELECT`,
		map[string]any{"now": app.Now(), "few": inPages, "many": inExport, "job": job.ID, "user": app.Support.ID}).Error)
	admin := app.As(app.Admin)

	var seen []string
	for path := "/admin/audit?q=paged"; path != ""; {
		page := admin.Get(path)
		require.LessOrEqual(t, len(listed(page)), audit.PageSize)
		seen = append(seen, page.Find(".audit-detail").Map(func(_ int, detail *goquery.Selection) string { return detail.Text() })...)
		path = page.Find("a[rel=next]").AttrOr("href", "")
		// What arrives meanwhile shifts no page.
		app.Skip(time.Second)
		require.NoError(t, models.Audit(app.DB, rules.Actor{}, models.AuditEvent{At: app.Now(), Detail: "paged later"}))
	}
	require.Len(t, seen, 3*inPages)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(seen))), 3*inPages)

	rows, distinct := exported(t, admin, "q=planted&kind=token"), map[string]bool{}
	for _, row := range rows {
		distinct[row[6]] = true
	}
	require.Len(t, rows, inExport)
	require.Len(t, distinct, inExport)
	require.True(t, slices.IsSortedFunc(rows, func(a, b []string) int { return strings.Compare(b[0], a[0]) }))
}
