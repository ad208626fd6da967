package handlers_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/report/record"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
)

func TestARecordTellsTheRecoveryInEveryFormAndDownloadsAreAudited(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	lead.contact()
	lead.Provider.DropNextRequest()
	lead.task()
	lead.email()
	support, path := lead.As(lead.Support), lead.Operation("task").Path()+"/record"
	require.Contains(t, support.Get(path).Text("#queued"), "outcome unknown")
	lead.Advance(time.Hour)

	page, markdown := support.Get(path), support.Get(path+".md").Body
	for section, want := range map[string]string{
		"ownership": "Sample support", "references": "run 7402", "last-verified": "by the provider's reply", "checks": "Checked",
		"restart": "Tried again with the saved payload", "limits": "at most 5 within 6h", "evidence": "Closed as done", "queued": "No operation is open",
	} {
		require.Contains(t, page.Text("#"+section), want)
		require.Contains(t, markdown, want)
	}
	require.Contains(t, page.Text("#limits"), "support@example.com")
	require.NotContains(t, page.Body+markdown, "lead@example.com")
	require.Equal(t, "email", support.Get(path+".json").Field("last_verified_step.key"))
	var formats []string
	require.NoError(t, lead.DB.Model(&models.AuditEvent{}).Where("action = ? AND actor = ?", models.AuditRecordDownloaded, lead.Support.Email).
		Order("id").Pluck("detail", &formats).Error)
	require.Equal(t, []string{"md", "json"}, formats)
}

func TestAPersonAddsTheChangedRuleWhichStaysTextAndIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	lead.contact()
	const path = "/requests/record?id=lead-7"
	manager, entry := lead.As(lead.Manager), url.Values{"rule": {"Wait longer"}, "test": {"A drill"}}

	require.Equal(t, http.StatusForbidden, lead.As(lead.Admin).Post(path, entry).Status)
	for _, bad := range []string{" ", "\x00", strings.Repeat("x", 5001)} {
		refused := manager.Post(path, url.Values{"rule": {"Wait longer"}, "test": {bad}})
		require.Equal(t, http.StatusUnprocessableEntity, refused.Status)
		require.Equal(t, "Wait longer", refused.Text("textarea[name=rule]"))
	}
	lead.As(lead.Support).Post(path, entry)
	entry.Set("rule", "<b>Check</b>\r\n# first [here](https://example.com)")
	page := manager.Post(path, entry)

	require.Contains(t, page.Text("#prevention"), "<b>Check</b>")
	require.Contains(t, page.Text("#prevention"), "Sample manager, 1 Dec 2026, 10:00 UTC")
	require.Contains(t, manager.Get("/requests/record.md?id=lead-7").Body, `\<b\>Check\</b\> \# first \[here\](https\://example.com)`)
	for _, shown := range []string{page.Text("#prevention"), manager.Get("/requests/record.md?id=lead-7").Body} {
		require.Regexp(t, "(?s)Check.*Sample manager.*Wait longer.*Sample support", shown, "a second lesson hides nothing")
	}
	download := manager.Get("/requests/record.json?id=lead-7")
	require.Equal(t, []any{"Sample manager", "Wait longer"}, []any{download.Field("prevention.by"), download.Field("preventions.items.1.rule")})
	var kept int64
	require.NoError(t, lead.DB.Model(&record.Prevention{}).Count(&kept).Error)
	require.EqualValues(t, 2, kept)
	require.ErrorContains(t, lead.DB.Exec("DELETE FROM preventions").Error, "append-only")
}

func TestAnOutagesRecordCountsEverythingAndBoundsItsLists(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for i := range 60 {
		app.Report(apptest.Job(fmt.Sprint("job", i)), inbox.ReportedAttempt{ID: "1", Error: "timeout"})
	}
	app.Work()
	support := app.As(app.Support)

	var got record.Record
	require.NoError(t, json.Unmarshal([]byte(support.Get("/outages/1/record.json").Body), &got))
	require.Equal(t, []int{60, 50, 60, 50}, []int{got.Operations, got.Examined, got.Queued.Total, len(got.Queued.Items)})
	page := support.Get(linkIn(support.Get("/outages/1"), "#record-link"))
	require.Contains(t, page.Text("#queued"), "10 more not listed")
	require.Contains(t, page.Text("#summary"), "60 unknown")
	require.Contains(t, page.Text("#limits"), "No contact is set")
	require.Equal(t, http.StatusNotFound, support.Get("/outages/2/record.md").Status)
}

func TestAnOutagesRecordHasItsMoneyPausesBatchesAndWhoRetried(t *testing.T) {
	t.Parallel()
	app := appWithLostRefunds(t)
	pause := func(name string, lasting time.Duration) {
		target := models.Target{Scope: models.ScopeDestination, Name: name}
		require.NoError(t, app.Inbox.Pause(t.Context(), app.Manager.Actor(), target, "A reason in a person's words."))
		app.Skip(lasting)
		require.NoError(t, app.Inbox.Resume(t.Context(), app.Approver.Actor(), target, "Back."))
	}
	pause("stripe", time.Hour)
	pause("jobs", 0)
	app.As(app.Support2).Do(app.Operation("ch_lost3"), rules.ActionRetry, nil)
	runOnOutage(t, app, app.Support, batch.Request{Action: models.BatchRetry})
	app.Skip(time.Hour)
	pause("stripe", 0)
	require.Len(t, app.Provider.Refunds(), 4)
	support := app.As(app.Support)

	page, markdown := support.Get("/outages/1/record"), support.Get("/outages/1/record.md").Body

	for section, want := range map[string]string{
		"money":   "€60.00 in 4 operations",
		"pauses":  "Paused by Sample manager, 1 Dec 2026, 10:00 UTC. Resumed by Sample approver, 1 Dec 2026, 11:00 UTC.",
		"batches": "A batch to retry 3 operations: 2 done, 1 already there",
		"retries": "2 sends for 2 operations",
		"restart": "11:00 UTC, " + app.Support2.Name,
	} {
		require.Contains(t, page.Text("#"+section), want)
		require.Contains(t, markdown, want)
	}
	require.NotContains(t, markdown, "a person's words")
	var got record.Record
	require.NoError(t, json.Unmarshal([]byte(support.Get("/outages/1/record.json").Body), &got))
	require.Equal(t, 1, got.Outage.Pauses.Total)
	require.Equal(t, []record.Retries{{By: app.Support.Name, Sends: 2, Operations: 2}, {By: app.Support2.Name, Sends: 1, Operations: 1}}, got.Outage.Retries.Items)
}
