package apptest_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestWorkGoesFromIntakeToApproval(t *testing.T) {
	t.Parallel()
	pgtest.MainJob(t)
	app, ctx := apptest.New(t), t.Context()
	app.SendRefund("sent", 1000).Is(rules.Resolved, rules.Applied)

	app.Provider.DropNextReply()
	lost := app.SendRefund("lost", 2000)
	require.Equal(t, rules.Unknown, lost.Row().Outcome)
	_, err := app.Inbox.Check(ctx, lost.By(app.Support))
	require.NoError(t, err)
	require.Equal(t, app.Provider.Refunds()[1].ID, lost.Row().ProviderID)

	job := app.Report(apptest.Job("job"), inbox.ReportedAttempt{Error: "timeout"})
	app.Advance(5 * time.Minute)
	_, err = app.Inbox.Retry(ctx, job.By(app.Support), decide.RetryForm{})
	require.NoError(t, err)
	job.Is(rules.Resolved, rules.Applied)

	app.Restart(apptest.Jobs("title: Dispatch"))
	require.Equal(t, "Dispatch", job.SeenBy(app.Support).Contract.Provider)
	_, err = app.Inbox.Compensate(ctx, job.By(app.Support), "cancel", "", "Booked by mistake")
	require.NoError(t, err)
	_, err = app.Inbox.Approve(ctx, job.Proposal().ID, app.Approver.Actor())
	require.NoError(t, err)
	require.Equal(t, rules.Compensated, job.Row().State)
	require.Len(t, app.Provider.Refunds(), 2)
	require.Len(t, app.Provider.Jobs(), 1)
	require.True(t, app.Provider.Jobs()[0].Deleted)
}

func TestBrowsersHaveTheirUsersRoles(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)

	require.Contains(t, app.As(app.Admin).Get("/admin/users").Text("main"), "approver2@example.com")
	require.Equal(t, http.StatusForbidden, app.As(app.Support).Get("/admin/users").Status)
	require.Equal(t, "/login?next=%2Fadmin%2Fusers", app.Visitor().Get("/admin/users").Path)
}
