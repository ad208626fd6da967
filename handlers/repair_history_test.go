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
)

func TestAnEarlierEchoOfAValueThatARepairReplacedStaysMasked(t *testing.T) {
	t.Parallel()
	// The second is a part of the old value, so hiding it first would leave the rest in view.
	for _, repaired := range []string{"other@example.org", "smith@example.com"} {
		app := apptest.New(t)
		app.Provider.FailNext(sandbox.Invalid("no mailbox for johanna.smith@example.com here"))
		submission := apptest.Job("job")
		submission.Payload = []byte(`{"reference":"job","site_id":"s-1","contact":{"email":"johanna.smith@example.com"}}`)
		job, support := app.Send(submission), app.As(app.Support)
		editPayload(support, job, "yes", "[hidden 1]", repaired)
		shown := app.As(app.Approver).Approve(job.Proposal()).Body
		job.Is(rules.Resolved, rules.Applied)

		page := support.Open(job)
		shown += page.Body + support.Get(job.Path()+"/record").Body
		var contents []string
		require.NoError(t, app.DB.Table("events").Where("content_id IS NOT NULL").Pluck("content_id", &contents).Error)
		require.NotEmpty(t, contents)
		for _, id := range contents {
			raw := support.Get(job.Path() + "/contents/" + id)
			require.Equal(t, http.StatusOK, raw.Status)
			shown += raw.Body
		}

		require.Contains(t, page.Body, "no mailbox for [hidden] here")
		require.NotRegexp(t, "johanna|smith@|other@", shown)
	}
}

func TestAFindingFromBeforeARepairDoesNotStandInForTheCheckOfTheRepairedPayload(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_2"})
	_, err := app.Provider.RefundByHand("ch_2", 3000)
	require.NoError(t, err)
	app.Provider.DropNextRequest()
	refund, support, approver := app.SendRefund("refund", 3000), app.As(app.Support), app.As(app.Approver)
	app.Advance(10 * time.Minute)
	support.Do(refund, rules.ActionFinding, url.Values{"present": {"no"}, "reason": {"Nothing on ch_1"}})
	approver.Approve(refund.Proposal())
	editPayload(support, refund, "yes", "ch_1", "ch_2")

	app.Provider.FailNextLookups(sandbox.Unavailable(), sandbox.Unavailable(), sandbox.Unavailable())
	page := approver.Approve(refund.Proposal())

	require.Contains(t, page.Text("#result"), "Not sent. The check at Stripe failed")
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestARepairToAnotherPaymentLapsesIfTheOriginalWentThroughAfterAll(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_2"})
	app.Provider.DropNextReply()
	refund, support, approver := app.SendRefund("refund", 3000), app.As(app.Support), app.As(app.Approver)
	app.Advance(10 * time.Minute)
	support.Do(refund, rules.ActionFinding, url.Values{"present": {"no"}, "reason": {"Looked at the wrong payment"}})
	approver.Approve(refund.Proposal())
	editPayload(support, refund, "yes", "ch_1", "ch_2")

	require.Equal(t, http.StatusConflict, approver.Approve(refund.Proposal()).Status)

	require.Equal(t, rules.Applied, refund.Row().Outcome)
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestARepairToAnotherReferenceIsSentOnlyIfTheOriginalHasNotLandedSince(t *testing.T) {
	t.Parallel()
	for _, landed := range []bool{false, true} {
		app := apptest.New(t)
		app.Provider.DropNextRequest()
		job, support := app.Send(apptest.Job("job")), app.As(app.Support)
		app.Advance(10 * time.Minute)
		support.Do(job, rules.ActionCheck, nil)
		editPayload(support, job, "yes", `"job"`, `"job-b"`)
		if landed {
			_, err := app.Provider.RecordByHand(sandbox.Jobs, string(apptest.Job("job").Payload))
			require.NoError(t, err)
		}

		app.As(app.Approver).Approve(job.Proposal())

		require.Equal(t, rules.Applied, job.Row().Outcome)
		require.Len(t, app.Provider.Jobs(), 1)
	}
}

func TestThePageLeadsWithTheRepairAndDoesNotDressAWrongResultAsASuccess(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := refusedRefund(app), app.As(app.Support)
	require.Contains(t, support.Open(refund).Text(".actions"), "Exclude")
	require.Equal(t, "Fix the details…", support.Open(refund).Text("#next-step .button-primary"))
	editPayload(support, refund, "yes", "3000", "2000")
	app.As(app.Approver).Approve(refund.Proposal())

	page := support.Do(refund, rules.ActionReopen, agreedOnThePhone)

	require.True(t, page.Find("#verdict .callout").HasClass("tone-danger"))
	require.Contains(t, page.Text("#evidence"), "(before the last call)")
}
