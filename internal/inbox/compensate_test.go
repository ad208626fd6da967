package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestStripeCancelsOnlyARefundThatAllowsIt(t *testing.T) {
	d := open(t)
	require.Equal(t, rules.Premature, d.refusal(d.compensate(d.SendRefund("done", 500), "cancel")).Obstacle)
	refund := d.refund(sandbox.RequireAction())

	d.must(d.compensate(refund, "cancel"))
	d.paid(500, 3000)
	d.must(d.approve(refund))

	refund.Is(rules.Compensated, rules.NotApplied)
	require.Equal(t, rules.IsClosed, d.refusal(d.retry(refund)).Obstacle)
	d.paid(500)
}

func TestACancelWhoseReplyWasLostCountsOnlyOnceChecked(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.RequireAction(), sandbox.DropReply())
	d.must(d.compensate(refund, "cancel"))
	d.must(d.approve(refund))
	require.Equal(t, rules.Pending, refund.Row().Outcome)

	d.check(d.followup(refund))
	d.Work()

	refund.Is(rules.Compensated, rules.NotApplied)
}

func TestAConfiguredCallIsRetriedLikeAnyOperation(t *testing.T) {
	d := open(t)
	job := d.Send(apptest.Job("job"))
	d.Provider.DropNextReply()
	d.must(d.compensate(job, "cancel"))
	d.must(d.approve(job))
	job.Is(rules.Resolved, rules.Applied)

	d.must(d.retry(d.followup(job)))
	d.Work()

	job.Is(rules.Compensated, rules.NotApplied)
	require.True(t, d.Provider.Jobs()[0].Deleted)
}

func TestACompensationAtAnotherDestinationRunsOnceAndLeavesTheStateAlone(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	d.must(d.compensate(refund, "remove-tag"))
	proposal := refund.Proposal()

	d.race(5, func(int) (*inbox.Case, error) { return d.Inbox.Approve(t.Context(), proposal.ID, d.Approver.Actor()) })

	refund.Is(rules.InReview, rules.Unknown)
	d.followup(refund).Is(rules.Resolved, rules.Applied)
	require.Equal(t, rules.Proposed, d.refusal(d.compensate(refund, "remove-tag")).Obstacle)
	tags := d.Provider.Records(sandbox.Tags)
	require.Len(t, tags, 1)
	require.Equal(t, refund.Key, tags[0].Reference)
}

func TestAManualUndoNeedsItsTwoNamedApproversAndEvidence(t *testing.T) {
	d := open(t)
	refund, unnamed := d.refund(), d.AddUser("approver3", rules.Approver)
	d.must(d.compensate(refund, "charge-again"))
	proposal := refund.Proposal()

	require.Equal(t, rules.WrongRole, d.refusal(d.Inbox.Approve(t.Context(), proposal.ID, unnamed.Actor())).Obstacle)
	d.must(d.approve(refund))
	require.Equal(t, rules.Proposed, d.refusal(d.approve(refund)).Obstacle)
	require.Nil(t, refund.Proposal().Followup)
	for user, want := range map[*models.User]int64{&d.Approver: 0, &d.Approver2: 1, &unnamed: 0, &d.Support: 0} {
		glance, err := dossier.GlanceFor(d.DB, user.Actor(), d.Now())
		require.NoError(t, err)
		require.Equal(t, want, glance.Awaiting, user.Name)
		lists, err := dossier.New(d.DB, nil, nil).Approvals(t.Context(), user.Actor())
		require.NoError(t, err)
		require.Len(t, lists.Mine, int(want))
		require.Len(t, lists.Others, int(1-want))
	}
	d.must(d.Inbox.Approve(t.Context(), proposal.ID, d.Approver2.Actor()))

	task := d.followup(refund)
	task.Is(rules.InReview, rules.NotSent)
	require.Equal(t, "reason", d.badField(d.Inbox.Complete(t.Context(), task.By(d.Support), "")))
	refund.Is(rules.Resolved, rules.Applied)
	d.must(d.Inbox.Complete(t.Context(), task.By(d.Support), "Invoice 77"))

	refund.Is(rules.Compensated, rules.Applied)
	require.Len(t, d.Provider.Writes(), 1)
}

// abandonedUndo is a job whose cancel was refused and excluded, and for which another undo is proposed.
func abandonedUndo(t *testing.T) (d desk, job, cancel apptest.Operation) {
	t.Helper()
	d = open(t, apptest.Jobs("compensations: {call-off: {manual: true, undoes: true}}"))
	job = d.Send(apptest.Job("job"))
	d.Provider.FailNext(sandbox.Unauthorized())
	d.must(d.compensate(job, "cancel"))
	d.must(d.approve(job))
	cancel = d.followup(job)
	require.Equal(t, rules.Proposed, d.refusal(d.compensate(job, "call-off")).Obstacle)
	d.must(d.exclude(cancel))
	d.must(d.compensate(job, "call-off"))
	return d, job, cancel
}

func TestAnAbandonedUndoStaysClosedWhileAnotherExists(t *testing.T) {
	d, job, cancel := abandonedUndo(t)
	d.must(d.approve(job))

	require.Equal(t, rules.HasOtherUndo, d.refusal(d.reopen(cancel)).Obstacle)

	d.must(d.exclude(d.followup(job)))
	d.must(d.reopen(cancel))
	d.must(d.retry(cancel))
	require.True(t, d.Provider.Jobs()[0].Deleted)
}

func TestReopeningAnUndoLapsesTheProposalForAnother(t *testing.T) {
	d, job, cancel := abandonedUndo(t)

	d.must(d.reopen(cancel))

	require.Equal(t, rules.IsClosed, d.refusal(d.approve(job)).Obstacle)
	d.Advance(time.Second)
	require.Equal(t, models.ProposalLapsed, job.Proposal().Status)
}

func TestOfAReopeningAndAnotherUndosApprovalOnlyOneWins(t *testing.T) {
	d, job, cancel := abandonedUndo(t)
	proposal, command := job.Proposal(), cancel.By(d.Support)

	won := d.race(2, func(index int) (*inbox.Case, error) {
		if index == 0 {
			return d.Inbox.Reopen(t.Context(), command, reason)
		}
		return d.Inbox.Approve(t.Context(), proposal.ID, d.Approver.Actor())
	})

	require.Equal(t, 1, won)
}

func TestSensitiveValuesAreMaskedUntilRevealed(t *testing.T) {
	const secret = "contact@example.com"
	d := open(t)
	d.Provider.FailNext(sandbox.Invalid(secret + " is not reachable"))
	job := d.Send(apptest.Job("job"))
	require.NotContains(t, job.Row().Trouble, secret)
	d.must(d.retry(job))

	masked := d.dossier(job)
	require.True(t, masked.HasSensitive)
	require.NotContains(t, string(masked.Payload)+d.history(job), secret)
	require.NotEmpty(t, masked.Raw)
	for id, raw := range masked.Raw {
		whole, err := d.Inbox.Content(t.Context(), job.ID, id)
		require.NoError(t, err)
		require.NotContains(t, string(raw)+string(whole), secret)
	}

	_, err := d.Inbox.Reveal(t.Context(), job.By(d.Manager))
	require.Equal(t, rules.WrongRole, d.refusal(nil, err).Obstacle)
	revealed, err := d.Inbox.Reveal(t.Context(), job.By(d.Support2))
	require.NoError(t, err)
	require.Equal(t, apptest.Job("job").Payload, revealed.Payload)
	require.Contains(t, d.history(job), "Sample support2: Revealed")
}

func TestACompensationShowsNoSensitiveValueOfEitherDestination(t *testing.T) {
	d := open(t, apptest.Config(`destinations: {tags: {sensitive: [customer]}}`), apptest.Jobs(
		`compensations: {tell: {destination: tags, payload: {reference: "{key}", to: "{payload.contact.email}", customer: "{customer.id}"}}}`))
	submission := apptest.Job("job")
	submission.Customer.ID = "cus_secret"
	job := d.Send(submission)
	d.must(d.compensate(job, "tell"))
	d.must(d.approve(job))

	proposal, told := job.Proposal(), d.followup(job)
	proposed, err := d.Inbox.Content(t.Context(), job.ID, *proposal.PayloadID)
	require.NoError(t, err)
	for _, shown := range []string{proposal.Ask.Compensation.Summary, string(proposed), d.history(told), string(d.dossier(told).Payload)} {
		require.Contains(t, shown, `"job"`)
		require.NotRegexp(t, "contact@example.com|cus_secret", shown)
	}
	require.Equal(t, "contact@example.com", d.Provider.Records(sandbox.Tags)[0].Field("to"))
}
