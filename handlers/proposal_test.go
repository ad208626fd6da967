package handlers_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func compensation(name string) url.Values {
	return url.Values{"compensation": {name}, "reason": {"Made by mistake"}}
}

func TestAnApproverSeesTheExactEffectAndAuthorisesIt(t *testing.T) {
	t.Parallel()
	pgtest.MainJob(t)
	app := apptest.New(t)
	job, support, approver := app.Send(apptest.Job("job")), app.As(app.Support), app.As(app.Approver)
	choice := support.Get(job.Path()+"/compensate").Find("input[name=compensation]").AttrOr("value", "")
	support.Do(job, rules.ActionCompensate, compensation(choice))

	list := approver.Get("/approvals")
	require.Equal(t, "Approvals 1", list.Text("nav a[href='/approvals']"))
	page := approver.Get(linkIn(list, "#mine a"))
	require.Contains(t, page.Text("#consequences"), "DELETE")
	require.Contains(t, page.Text("main"), "Made by mistake")
	require.False(t, app.Provider.Jobs()[0].Deleted)
	approved := approver.Approve(job.Proposal())

	require.True(t, app.Provider.Jobs()[0].Deleted)
	require.Contains(t, approved.Headline(), "The job was undone")
	require.Equal(t, http.StatusConflict, app.As(app.Approver2).Approve(job.Proposal()).Status)
	require.Contains(t, approver.Get("/approvals").Text("#ended"), "Approved")
}

func TestAnApproverIsToldThatATaskForAPersonSendsNothing(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Jobs("compensations: {call-off: {title: Call it off, manual: true}}"))
	job := app.Send(apptest.Job("job"))
	app.As(app.Support).Do(job, rules.ActionCompensate, compensation("call-off"))

	consequences := app.As(app.Approver).Get(job.Proposal().Path()).Text("#consequences")

	require.Regexp(t, "The task “Call it off” joins the queue.*the inbox sends nothing", consequences)
	require.NotContains(t, consequences, "would be sent")
}

func TestATaskForAPersonIsNeverSentOnceItsNameIsThatOfACall(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Jobs("compensations: {call-off: {title: Call it off, manual: true}}"))
	waiting, approved := app.Send(apptest.Job("job-1")), app.Send(apptest.Job("job-2"))
	app.As(app.Support).Do(waiting, rules.ActionCompensate, compensation("call-off"))
	app.As(app.Support).Do(approved, rules.ActionCompensate, compensation("call-off"))
	_, err := app.Inbox.Approve(t.Context(), approved.Proposal().ID, app.Approver.Actor())
	require.NoError(t, err)

	app.Restart(apptest.Jobs(`compensations: {call-off: {manual: null, provider_id: id, url: "${SANDBOX_URL}/v1/jobs"}}`))

	require.Contains(t, app.As(app.Approver).Get(waiting.Proposal().Path()).Text("main"), "Whether a person or the inbox carries it out changed")
	task := app.Operation(approved.Proposal().Followup.Key)
	_, err = app.Inbox.Retry(t.Context(), task.By(app.Support), decide.RetryForm{})
	require.NoError(t, err)
	require.Contains(t, app.As(app.Support).Get(task.Path()).Text("main"), "nothing was sent: payload was approved as a task for a person")
	require.Len(t, app.Provider.Writes(), 2)
}

func TestNobodyApprovesTheirOwnProposalAndThePageSaysWhenNobodyElseCan(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, author := app.SendRefund("refund", 3000), app.As(app.Approver)
	author.Do(refund, rules.ActionCompensate, compensation("charge-again"))

	page := author.Get(refund.Proposal().Path())

	require.Zero(t, page.Find("#approve").Length())
	require.Contains(t, page.Text("main"), "Too few approvers")
	require.Equal(t, http.StatusForbidden, author.Approve(refund.Proposal()).Status)
	require.Contains(t, author.Post(refund.Proposal().Path()+"/withdraw", nil).Flash(), "withdrawn")
}

func TestRejectingNeedsAReason(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, approver := unanswered(app, sandbox.DropRequest()), app.As(app.Approver)
	app.As(app.Support).Do(refund, rules.ActionExclude, excludeAs(rules.Other))
	reject := refund.Proposal().Path() + "/reject"

	require.Equal(t, http.StatusUnprocessableEntity, approver.Post(reject, nil).Status)
	require.Equal(t, rules.AwaitingApproval, refund.Row().State)
	require.Contains(t, approver.Post(reject, because("Check it first")).Text("main"), "Check it first")
	require.False(t, refund.Row().State.Closed())
}

func TestOneApprovalCoversAFindingAFreshKeyAndTheSendAfterAStoredError(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := unanswered(app, sandbox.StoredError())
	app.Advance(5 * time.Minute)
	support, approver := app.As(app.Support), app.As(app.Approver)
	finding := url.Values{"present": {"no"}, "send": {"yes"}, "reason": {"Asked Stripe"}, "provider_word": {""}}
	require.Contains(t, support.Do(refund, rules.ActionFinding, finding).Text(".error-summary"), "Ask the provider's support")
	finding.Set("provider_word", "The request ended without a refund.")
	support.Do(refund, rules.ActionFinding, finding)

	page := approver.Get(refund.Proposal().Path())
	require.Contains(t, page.Text("#consequences"), "as a new request")
	require.Equal(t, "Approve and send the €30.00 refund", page.Text("#approve"))
	approver.Approve(refund.Proposal())

	require.Len(t, app.Provider.Refunds(), 1)
	refund.Is(rules.Resolved, rules.Applied)
}

func TestAProposalLapsesVisiblyWhenTheEvidenceChanges(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.DropReply()), app.As(app.Support)
	support.Do(refund, rules.ActionExclude, excludeAs(rules.Other))

	support.Do(refund, rules.ActionCheck, nil)

	require.Contains(t, support.Get(refund.Proposal().Path()).Text("main"), "Lapsed")
	require.Equal(t, http.StatusConflict, app.As(app.Approver).Approve(refund.Proposal()).Status)
}
