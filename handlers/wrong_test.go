package handlers_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

var agreedOnThePhone = url.Values{"reason": {"Agreed on the phone"}}

func savedStrategies(t *testing.T, app *apptest.App) (strategies []rules.Strategy) {
	require.NoError(t, app.DB.Model(&models.WrongResult{}).Pluck("strategy", &strategies).Error)
	return strategies
}

func TestADuplicateIsCorrectedByUndoingOne(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job, support := app.Send(apptest.Job("job")), app.As(app.Support)
	second, err := app.Provider.RecordByHand(sandbox.Jobs, string(apptest.Job("job").Payload))
	require.NoError(t, err)

	page := support.Do(job, rules.ActionCheck, nil)
	require.Equal(t, []string{"Compensate…", "Check provider", "Exclude…"}, textsOf(page, ".actions .button"))
	require.Contains(t, support.Get(job.Path()+"/compensate").Text("fieldset"), "Apologise to the customer, and close it")
	support.Do(job, rules.ActionCompensate, compensation("cancel:"+second.ID))
	app.As(app.Approver).Approve(job.Proposal())

	job.Is(rules.Resolved, rules.Applied)
	require.Equal(t, []bool{false, true}, []bool{app.Provider.Jobs()[0].Deleted, app.Provider.Jobs()[1].Deleted})
	require.Equal(t, []rules.Strategy{rules.StrategyCorrect}, savedStrategies(t, app))
}

func TestChargingAgainNeedsTwoNamedApproversNeitherTheAuthor(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("compensations: {charge-again: {approvers: [approver@example.com, approver2@example.com, author@example.com]}}"))
	refund, author := app.SendRefund("refund", 3000), app.As(app.AddUser("author", rules.Approver))
	require.Equal(t, http.StatusUnprocessableEntity, author.Do(refund, rules.ActionReopen, nil).Status)
	require.Contains(t, author.Do(refund, rules.ActionReopen, agreedOnThePhone).Headline(), "a person says that the result is not right")
	author.Do(refund, rules.ActionCompensate, compensation("charge-again"))

	require.Equal(t, http.StatusForbidden, author.Approve(refund.Proposal()).Status)
	require.Equal(t, http.StatusForbidden, app.As(app.AddUser("unnamed", rules.Approver)).Approve(refund.Proposal()).Status)
	app.As(app.Approver).Approve(refund.Proposal())
	require.Equal(t, http.StatusConflict, app.As(app.Approver).Approve(refund.Proposal()).Status)
	require.Nil(t, refund.Proposal().Followup)
	app.As(app.Approver2).Approve(refund.Proposal())
	author.Do(app.Operation(refund.Proposal().Followup.Key), rules.ActionComplete, agreedOnThePhone)

	refund.Is(rules.Compensated, rules.Applied)
	require.Equal(t, []rules.Strategy{rules.StrategyCorrect}, savedStrategies(t, app))
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestAnApologyClosesAWrongResultAtAnyDestinationWithoutCallingItRight(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]apptest.Option{
		"configured": apptest.Stripe(""), "built in": apptest.Stripe("compensations: null"), "no destination": apptest.Config("destinations: {stripe: null}"),
	} {
		app := apptest.New(t)
		app.Provider.FailNext(sandbox.WrongAmount(2000))
		refund := app.SendRefund("refund", 3000)
		app.Restart(change)
		support := app.As(app.Support)

		require.Contains(t, support.Do(refund, rules.ActionCompensate, compensation(rules.ApologyName)).Flash(), "An approver has been asked", name)
		app.As(app.Approver).Approve(refund.Proposal())
		task := app.Operation(refund.Proposal().Followup.Key)
		require.Equal(t, http.StatusUnprocessableEntity, support.Do(task, rules.ActionComplete, nil).Status, name)
		refund.Is(rules.InReview, rules.Mismatch)
		support.Do(task, rules.ActionComplete, agreedOnThePhone)

		refund.Is(rules.Excluded, rules.Mismatch)
		require.Regexp(t, "wrong amount.*closed with an apology", support.Open(refund).Text("#verdict"))
		require.Equal(t, []rules.Strategy{rules.StrategyApologise}, savedStrategies(t, app))
		require.Len(t, app.Provider.Refunds(), 1)

		support.Do(refund, rules.ActionReopen, agreedOnThePhone)
		refund.Is(rules.InReview, rules.Mismatch)
		require.Empty(t, savedStrategies(t, app))

		support.Do(refund, rules.ActionCompensate, compensation(rules.ApologyName))
		app.As(app.Approver).Approve(refund.Proposal())
		require.NotEqual(t, task.Row().Key, refund.Proposal().Followup.Key, "a second apology is a task of its own")
	}
}

func TestAcceptingAMismatchNeedsAnApprover(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.WrongAmount(2000))
	refund := app.SendRefund("refund", 3000)

	category := app.As(app.Support).Get(refund.Path()+"/exclude").Find("[name=category][checked]").AttrOr("value", "")
	app.As(app.Support).Do(refund, rules.ActionExclude, url.Values{"category": {category}, "reason": {"Agreed on the phone"}})
	refund.Is(rules.AwaitingApproval, rules.Mismatch)
	app.As(app.Approver).Approve(refund.Proposal())

	refund.Is(rules.Excluded, rules.Mismatch)
	require.Equal(t, rules.Accepted, refund.Proposal().Ask.Category)
	require.Equal(t, []rules.Strategy{rules.StrategyAccept}, savedStrategies(t, app))
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestAFlagOutlastsChecksAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := app.SendRefund("refund", 3000), app.As(app.Support)

	support.Do(refund, rules.ActionReopen, agreedOnThePhone)
	support.Do(refund, rules.ActionCheck, nil)
	refund.Is(rules.InReview, rules.Applied)
	support.Do(refund, rules.ActionResolve, agreedOnThePhone)

	refund.Is(rules.Resolved, rules.Applied)
	require.Empty(t, savedStrategies(t, app))
}

var cleanup = apptest.Jobs(`compensations: {clean-up: {undoes: true, method: DELETE, gone_is_done: true, url: "${SANDBOX_URL}/v1/jobs?reference={payload.reference}"}}`)

func TestACleanupCancelsAnUnknownJobWhetherOrNotItExists(t *testing.T) {
	t.Parallel()
	for made, fault := range []sandbox.Fault{sandbox.DropRequest(), sandbox.DropReply()} {
		app := apptest.New(t, cleanup)
		app.Provider.FailNext(fault)
		job, support := app.Send(apptest.Job("job")), app.As(app.Support)
		require.Equal(t, http.StatusConflict, support.Do(job, rules.ActionCompensate, compensation("clean-up")).Status, "before settle")
		app.Advance(3 * time.Minute)

		support.Do(job, rules.ActionCompensate, compensation("clean-up"))
		require.Equal(t, http.StatusConflict, support.Do(job, rules.ActionRetry, nil).Status)
		app.As(app.Approver).Approve(job.Proposal())

		job.Is(rules.Compensated, rules.Unknown)
		require.Contains(t, support.Open(job).Text("#verdict"), "does not show whether one was ever made")
		require.Contains(t, support.Get(job.Path()+"/record").Text("#restart"), "whether it ever happened is unknown")
		support.Do(job, rules.ActionCheck, nil)
		support.Do(job, rules.ActionReopen, agreedOnThePhone)
		require.Equal(t, http.StatusConflict, support.Do(job, rules.ActionRetry, nil).Status)
		require.Len(t, app.Provider.Jobs(), made)
		require.True(t, made == 0 || app.Provider.Jobs()[0].Deleted)
	}
}

func TestAJobThatLandsAfterItsCleanupReopensTheOperation(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, cleanup)
	app.Provider.DropNextRequest()
	job, support := app.Send(apptest.Job("job")), app.As(app.Support)
	app.Advance(3 * time.Minute)
	support.Do(job, rules.ActionCompensate, compensation("clean-up"))
	app.As(app.Approver).Approve(job.Proposal())

	_, err := app.Provider.RecordByHand(sandbox.Jobs, string(apptest.Job("job").Payload))
	require.NoError(t, err)
	app.Advance(3 * time.Minute)
	support.Do(job, rules.ActionCheck, nil)

	job.Is(rules.InReview, rules.Applied)
}

func TestNoCleanupUnderAnotherCredential(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, cleanup)
	app.Provider.DropNextReply()
	job := app.Send(apptest.Job("job"))
	app.Restart(apptest.Jobs(`headers: {Authorization: "Bearer another-account"}`))
	app.Advance(3 * time.Minute)

	require.Equal(t, http.StatusConflict, app.As(app.Support).Do(job, rules.ActionCompensate, compensation("clean-up")).Status)
}

func TestACleanupUndoesAConfirmedJobOnlyIfItHasTheReference(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, cleanup)
	support, approver := app.As(app.Support), app.As(app.Approver)
	made, err := app.Provider.RecordByHand(sandbox.Jobs, string(apptest.Job("real").Payload))
	require.NoError(t, err)
	guessed := app.Report(blankReport("unnamed"))
	app.Advance(10 * time.Minute)
	support.Do(guessed, rules.ActionRevise, url.Values{
		"destination": {"jobs"}, "payload": {`{"reference":"guess","site_id":"site-1"}`}, "reason": {"From memory"},
	})
	approver.Approve(guessed.Proposal())
	support.Do(guessed, rules.ActionFinding, url.Values{"present": {"yes"}, "provider_id": {made.ID}, "reason": {"Saw it"}})
	approver.Approve(guessed.Proposal())

	require.Equal(t, http.StatusConflict, support.Do(guessed, rules.ActionCompensate, compensation("clean-up:"+made.ID)).Status)
	guessed.Is(rules.Resolved, rules.Applied)

	sent := app.Send(apptest.Job("job"))
	support.Do(sent, rules.ActionCompensate, compensation("clean-up:"+sent.Row().ProviderID))
	approver.Approve(sent.Proposal())
	require.Equal(t, rules.Compensated, sent.Row().State)
	require.Equal(t, []bool{false, true}, []bool{app.Provider.Jobs()[0].Deleted, app.Provider.Jobs()[1].Deleted})
}
