package stats_test

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func resolutionOf(t *testing.T, app *apptest.App) stats.ResolutionReport {
	t.Helper()
	period, err := app.Stats.Period(nil, time.UTC)
	require.NoError(t, err)
	report, err := app.Stats.Resolution(t.Context(), period)
	require.NoError(t, err)
	return report
}

func keysOf(t *testing.T, app *apptest.App, tally stats.Tally) (keys []string) {
	t.Helper()
	page, err := app.Stats.List(t.Context(), tally.Selection, "")
	require.NoError(t, err)
	for _, entry := range page.Entries {
		keys = append(keys, entry.Key)
	}
	require.Len(t, keys, int(tally.N))
	return keys
}

func TestWorkThatWaitedDidNotWorkTheFirstTime(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	later := func(job inbox.Submission) {
		_, err := app.Inbox.Send(t.Context(), app.Token.Token, job, true)
		require.NoError(t, err)
	}
	later(apptest.Job("in-the-background"))
	step := apptest.Job("later-step")
	step.After = []string{"paused"}
	later(step)
	app.Work()
	app.Provider.FailNextLookups(sandbox.Unavailable())
	app.Send(apptest.Job("unchecked"))
	app.Advance(time.Minute)

	jobs := models.Target{Scope: models.ScopeDestination, Name: "jobs"}
	require.NoError(t, app.Inbox.Pause(t.Context(), app.Manager.Actor(), jobs, "Down."))
	app.Send(apptest.Job("paused"))
	app.Skip(time.Hour)
	require.NoError(t, app.Inbox.Resume(t.Context(), app.Manager.Actor(), jobs, "Back."))
	app.Advance(time.Minute)

	_, err := app.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(t, err)
	app.As(app.Approver).Approve(app.SendRefund("held", 3000).Proposal())

	report := resolutionOf(t, app)
	require.Equal(t, []string{"in-the-background", "later-step"}, keysOf(t, app, report.Closed.Only(stats.ByResult, stats.FirstTime)))
	waited := report.Closed.Only(stats.ByResult, stats.Recovered).Only(stats.ByEnding, "waited")
	require.Equal(t, []string{"unchecked", "paused"}, keysOf(t, app, waited.Only(stats.ByAgent, stats.Itself)))
	require.Equal(t, []string{"held"}, keysOf(t, app, waited.Only(stats.ByAgent, stats.Person)))
	require.Equal(t, []string{"unchecked"}, keysOf(t, app, report.Failed.Only(stats.ByCause, string(rules.CauseServerError))))
	require.Zero(t, report.Approved.N, "the answer to a hold is no approval")
}

func TestTheReportCountsWhatWasSentBesideATwinWithNobodyAsked(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	send := func(key, request string) apptest.Operation {
		refund := apptest.Refund(key, 1000)
		refund.Request.ID = request
		return app.Send(refund)
	}
	send("first", "request-1")
	app.SendRefund("smaller", 500)
	app.As(app.Approver).Do(send("asked", "request-1"), rules.ActionRetry, url.Values{"separate": {"yes"}, "send": {"yes"}})
	app.Provider.FailNext(sandbox.RateLimited(0))
	app.As(app.Support).Do(send("retried", "request-2"), rules.ActionRetry, nil)
	send("beside", "request-3")
	require.Len(t, app.Provider.Refunds(), 5)

	require.Equal(t, []string{"retried", "beside"}, keysOf(t, app, resolutionOf(t, app).BesideTwin))
	manager := app.As(app.Manager)
	link := manager.Get("/reports/resolution").Find("#beside-twin a")
	require.Equal(t, "2", strings.TrimSpace(link.Text()))
	list := manager.Get(link.AttrOr("href", ""))
	require.Regexp(t, "Sent beside an equal one.*retried.*beside", list.Text("main"))
	rows, err := csv.NewReader(strings.NewReader(manager.Get(list.Find(`a[href*=".csv"]`).AttrOr("href", "")).Body)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	require.Equal(t, "beside_twin beside", fmt.Sprint(rows[2][0], " ", rows[2][3]))
}
