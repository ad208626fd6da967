package batch_test

import (
	"net/http"
	"net/url"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestOthersOperationsAreTakenOverOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := strand(app, "stuck", 3, sandbox.DropRequest())
	assign := preview(t, app, app.Manager, "action=assign&owner="+strconv.Itoa(int(app.Support2.ID)))
	require.Equal(t, "Finished: 3 done", assign.finish().standing())

	polite := preview(t, app, app.Support, "action=retry")
	require.Equal(t, "0 to do, 3 skipped", polite.standing())
	require.Contains(t, polite.page().Text("#batch-groups"), batch.WhyOwnedByOthers)

	retry := preview(t, app, app.Support, "action=retry&take_over=yes&batch="+polite.row().ID.String())
	_, err := app.Inbox.HandOver(t.Context(), operations[2].By(app.Approver), app.Approver.ID, "")
	require.NoError(t, err)

	require.Equal(t, "Finished: 2 done, 1 skipped", retry.finish().standing())
	require.Len(t, app.Provider.Refunds(), 2)
	require.Contains(t, retry.browser.Open(operations[0]).Text("#history"), "Took it over from Sample support2.")
	require.Contains(t, retry.page().Text("#batch-items"), "Sample approver has become its owner.")
}

func TestABatchStopsWhenItsAuthorMayNoLongerAct(t *testing.T) {
	t.Parallel()
	for _, change := range []string{`roles = '["manager"]'`, "disabled_at = now()"} {
		app := apptest.New(t)
		strand(app, "stuck", 5, sandbox.DropRequest())
		retry := preview(t, app, app.Support, "action=retry").start()
		retry.oneRound()

		require.NoError(t, app.DB.Exec("UPDATE users SET "+change+" WHERE id = ?", app.Support.ID).Error)
		app.Work()

		require.Equal(t, models.BatchStopped, retry.row().Status)
		require.Equal(t, http.StatusForbidden, retry.post("resume", nil).Status)
		require.Len(t, app.Provider.Refunds(), batch.TrialSize)
	}
}

func TestRolesAndBadInputAreRefused(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	strand(app, "stuck", 1, sandbox.DropRequest())
	retry := preview(t, app, app.Support, "action=retry")

	require.Equal(t, http.StatusForbidden, app.As(app.Support2).Post(retry.path+"/confirm", nil).Status)
	require.Equal(t, http.StatusForbidden, app.As(app.Manager).Post("/batches", url.Values{"action": {"retry"}}).Status)
	require.Equal(t, http.StatusForbidden, app.As(app.Admin).Get("/batches/new?action=assign").Status)
	for form, status := range map[string]int{
		"action=approve": 400, "action=retry&ticked=yes": 400, "action=retry&op=7": 400, "action=retry&list=state%3Dodd": 400,
		"action=retry&list=%25zz": 400, "action=retry&list=tab%3Dclosed": 409, "action=exclude&category=other": 422,
		"action=exclude&reason=Test": 422, "action=assign&owner=0": 422, "action=retry&reason=%00": 422,
	} {
		values, err := url.ParseQuery(form)
		require.NoError(t, err)
		require.Equal(t, status, retry.browser.Post("/batches", values).Status, form)
	}
	for _, query := range []string{"result=odd", "why=%00", "after=99999999999"} {
		require.Equal(t, http.StatusBadRequest, retry.browser.Get(retry.path+"?"+query).Status, query)
	}
	require.Equal(t, "Retry 1 operation", retry.browser.Get("/batches/new?action=retry&list=provider%3Dstripe").Text("h1"))
	require.Equal(t, 1, retry.browser.Get("/batches").Find("[data-row]").Length())

	app.Skip(batch.PreviewLife)
	require.Equal(t, http.StatusConflict, retry.post("confirm", nil).Status)
	app.Work()
	require.Equal(t, models.BatchExpired, retry.row().Status)
	require.Zero(t, retry.page().Find("[data-row]").Length())
	require.Empty(t, app.Provider.Refunds())
}

func TestAnApproverSignsABatchsExclusionsTogether(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := strand(app, "stuck", 5, sandbox.DropRequest())
	exclude := preview(t, app, app.Support, "action=exclude&category=test&reason=Load+test").finish()
	require.Equal(t, "Finished: 5 proposed", exclude.standing())
	approver := app.As(app.Approver)
	approvals := approver.Get("/approvals")
	require.Equal(t, "Exclude 5 operations · €150.00", approvals.Text("#mine [data-row]"))
	require.Equal(t, "1", approvals.Text(`#site-nav [href="/approvals"] .count`))
	require.Equal(t, 5, approver.Get(exclude.path+"/proposals").Find("#batch-items [data-row]").Length())

	require.Equal(t, http.StatusConflict, approver.Post(exclude.path+"/approve", url.Values{"seen": {"4"}}).Status)
	signing := approver.Post(exclude.path+"/approve", url.Values{"seen": {"5"}})
	_, err := app.Inbox.Withdraw(t.Context(), operations[4].Proposal().ID, app.Support.Actor())
	require.NoError(t, err)
	app.Work()

	require.Equal(t, "Finished: 4 done, 1 skipped", approver.Get(signing.Path).Text("#batch-standing"))
	operations[0].Is(rules.Excluded, rules.Unknown)
	require.Zero(t, approver.Get("/approvals").Find("#mine [data-row]").Length())
	require.False(t, strand(app, "again", 1, sandbox.DropRequest())[0].Row().State.Closed(), "the same failure is open again")
	require.Empty(t, app.Provider.Refunds())
}

func TestRetriesAboveTheLimitAreSentOnlyOnceAnotherApproves(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := strand(app, "stuck", 5, sandbox.DropRequest())
	app.Restart(apptest.Stripe(`approval_above: {EUR: "10.00"}`))
	seen := url.Values{"seen": {"5"}}

	first := preview(t, app, app.Approver, "action=retry").finish()
	require.Equal(t, "Finished: 5 proposed", first.standing())
	require.Equal(t, http.StatusForbidden, first.post("approve", seen).Status)
	other := app.As(app.Approver2)
	require.Equal(t, http.StatusUnprocessableEntity, other.Post(first.path+"/reject", seen).Status)
	other.Post(first.path+"/reject", url.Values{"seen": {"5"}, "reason": {"Not yet."}})
	app.Work()
	require.Equal(t, models.ProposalRejected, operations[0].Proposal().Status)

	preview(t, app, app.Approver, "action=retry").finish().post("withdraw", seen)
	app.Work()
	require.Equal(t, models.ProposalWithdrawn, operations[0].Proposal().Status)
	require.Empty(t, app.Provider.Refunds())

	signing := other.Post(preview(t, app, app.Approver, "action=retry").finish().path+"/approve", seen)
	app.Work()
	require.Equal(t, "Finished: 5 done", other.Get(signing.Path).Text("#batch-standing"))
	requireOneRefundEach(t, app, operations)
}

func TestACheckOfASelectionReadsOnlyThose(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	made := strand(app, "made", 2, sandbox.DropReply())

	check := preview(t, app, app.Support, "action=check&op="+made[0].ID.String()).finish()

	require.Equal(t, "Finished: 1 done", check.standing())
	require.Equal(t, rules.Applied, made[0].Row().Outcome)
	require.Equal(t, rules.Unknown, made[1].Row().Outcome)
	require.Len(t, app.Provider.Writes(), 2)
}
