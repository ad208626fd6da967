package inbox_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// debitIt takes a refund back by a call to another destination.
var debitIt = apptest.Stripe(`compensations: {debit: {undoes: true, destination: jobs, payload: {reference: "{key}", site_id: "1"}}}`)

func (d desk) failsUnseen(refund apptest.Operation) {
	d.t.Helper()
	require.NoError(d.t, d.Provider.FailRefund(refund.Row().ProviderID, "expired_or_canceled_card"))
}

func TestNothingIsTakenBackOfARefundThatHasFailedUnseen(t *testing.T) {
	t.Run("before the approval", func(t *testing.T) {
		d := open(t, debitIt)
		refund := d.refund()
		d.must(d.compensate(refund, "debit"))
		d.failsUnseen(refund)

		d.refusal(d.approve(refund))

		require.Equal(t, models.ProposalLapsed, refund.Proposal().Status)
		require.Empty(t, d.Provider.Jobs())
	})
	t.Run("before a retry", func(t *testing.T) {
		d := open(t, debitIt)
		refund := d.refund()
		debit := d.refusedUndo(refund, "debit")
		d.failsUnseen(refund)

		require.Equal(t, rules.NothingToUndo, d.refusal(d.retry(debit)).Obstacle)

		d.Work()
		require.Equal(t, rules.ActionExclude, debit.Row().Suggested)
		require.Empty(t, d.Provider.Jobs())
	})
}

func TestATaskSaysWhenItsRefundHasFailed(t *testing.T) {
	d := open(t)
	refund := d.refund()
	d.must(d.compensate(refund, "charge-again"))
	d.must(d.approve(refund))
	d.must(d.Inbox.Approve(t.Context(), refund.Proposal().ID, d.Approver2.Actor()))
	d.failsUnseen(refund)
	d.check(refund)

	task := d.followup(refund)
	require.Contains(t, d.As(d.Support).Open(task).Headline(), "Do not do this task")

	d.must(d.Inbox.Complete(t.Context(), task.By(d.Support), "It was charged yesterday."))
	refund.Is(rules.InReview, rules.NotApplied)
}

func TestCompletingATaskLooksAtWhatItTookBack(t *testing.T) {
	d := open(t)
	refund := d.refund()
	d.must(d.compensate(refund, "charge-again"))
	d.must(d.approve(refund))
	d.must(d.Inbox.Approve(t.Context(), refund.Proposal().ID, d.Approver2.Actor()))
	d.failsUnseen(refund)

	d.must(d.Inbox.Complete(t.Context(), d.followup(refund).By(d.Support), "Invoice 77"))

	refund.Is(rules.InReview, rules.NotApplied)
}

func TestAPendingRefundCanBeCancelledButNotTakenBack(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.RequireAction())

	require.Contains(t, d.refusal(d.compensate(refund, "charge-again")).Because, "still pending")

	d.must(d.compensate(refund, "cancel"))
	d.must(d.approve(refund))
	d.Work()
	require.Contains(t, d.As(d.Support).Open(refund).Text(".payment-lines"), "Cancelled")
}

func TestNothingIsTakenBackOfARefundThatIsPendingAgain(t *testing.T) {
	signedOnce := func(t *testing.T) (desk, apptest.Operation, func(sandbox.RefundStatus)) {
		t.Helper()
		d := open(t)
		refund := d.refund(sandbox.WrongAmount(wrongAmount))
		d.must(d.compensate(refund, "charge-again"))
		d.must(d.approve(refund))
		return d, refund, func(status sandbox.RefundStatus) {
			d.Advance(time.Hour)
			require.NoError(t, d.Provider.SetRefundStatus(refund.Row().ProviderID, status))
		}
	}
	t.Run("approving", func(t *testing.T) {
		d, refund, becomes := signedOnce(t)
		becomes(sandbox.RefundRequiresAction)

		d.refusal(d.Inbox.Approve(t.Context(), refund.Proposal().ID, d.Approver2.Actor()))

		require.Nil(t, refund.Proposal().FollowupID)
	})
	t.Run("completing", func(t *testing.T) {
		d, refund, becomes := signedOnce(t)
		d.must(d.Inbox.Approve(t.Context(), refund.Proposal().ID, d.Approver2.Actor()))
		task := d.followup(refund)
		becomes(sandbox.RefundRequiresAction)
		d.check(refund)

		require.Contains(t, d.As(d.Support).Open(task).Headline(), "Do not do this task")
		require.Contains(t, d.refusal(d.Inbox.Complete(t.Context(), task.By(d.Support), "Invoice 77")).Because, "still pending")

		becomes(sandbox.RefundSucceeded)
		d.check(refund)
		d.must(d.Inbox.Complete(t.Context(), task.By(d.Support), "Invoice 77"))
		require.Equal(t, "€60.00 refunded", d.As(d.Support).Open(refund).Text("#payment-refunded"))

		becomes(sandbox.RefundRequiresAction)
		d.check(refund)
		page := d.As(d.Support).Open(refund)
		require.Contains(t, page.Text(".payment-lines"), "Pending")
		require.Equal(t, "€40.00 left", page.Text("#payment-left"))
	})
}

func TestACancelThatCameTooLateIsExcludedAndNotSentAgain(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.RequireAction())
	d.must(d.compensate(refund, "cancel"))
	require.NoError(t, d.Provider.SetRefundStatus(refund.Row().ProviderID, sandbox.RefundSucceeded))
	d.must(d.approve(refund))

	d.check(refund)
	d.Work()

	cancel := d.followup(refund)
	require.Equal(t, rules.ActionExclude, cancel.Row().Suggested)
	require.Contains(t, d.As(d.Support).Open(cancel).Text("#verdict"), "can no longer be cancelled")
	require.Contains(t, d.As(d.Support).Open(refund).Text("main"), "have no confirmation yet that this is done")
}

func TestARefundThatWasTakenBackReopensWhenItFails(t *testing.T) {
	d := open(t, apptest.Stripe("watch: null"))
	refund := d.refund(sandbox.WrongAmount(wrongAmount))
	d.chargedAgain(refund)
	d.failsUnseen(refund)

	d.Advance(6 * time.Hour)
	d.Advance(6 * time.Hour)

	refund.Is(rules.InReview, rules.NotApplied)
	page := d.As(d.Support).Open(refund)
	require.Contains(t, page.Headline(), "has also failed")
	require.Empty(t, page.Text("#owed, #replace"))
	d.must(d.Inbox.Resolve(t.Context(), refund.By(d.Support), "We gave the charge back."))
	refund.Is(rules.Compensated, rules.NotApplied)
}

func TestARemovalThatDidNotHoldIsFoundByItself(t *testing.T) {
	d := open(t, apptest.Jobs("lookup: {automatic: true}"))
	job := d.Send(apptest.Job("job"))
	d.must(d.compensate(job, "cancel"))
	d.Provider.FailNext(sandbox.RawReply(http.StatusOK, `{}`))
	d.must(d.approve(job))
	job.Is(rules.Compensated, rules.NotApplied)

	d.Advance(time.Hour)

	require.False(t, d.Provider.Jobs()[0].Deleted)
	job.Is(rules.InReview, rules.Applied)
	require.Contains(t, d.As(d.Support).Open(job).Headline(), "and still has it")
}

func TestACleanedUpCallHoldsNothing(t *testing.T) {
	d := open(t, apptest.Jobs(cleanUp))
	job := d.lostJob()
	require.NotNil(t, job.Row().UnknownFrom)

	d.must(d.compensate(job, "clean-up"))
	d.must(d.approve(job))

	job.Is(rules.Compensated, rules.Unknown)
	require.Nil(t, job.Row().UnknownFrom)
}
