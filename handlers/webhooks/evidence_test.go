package webhooks_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestAnEventSettlesATimeoutWithTheStatusAndTheID(t *testing.T) {
	s := newSite(t)
	s.Provider.DropNextReply()
	refund := s.SendRefund("refund", 3000)

	s.hear(s.newest())

	refund.Is(rules.Resolved, rules.Applied)
	require.Len(t, s.Provider.Refunds(), 1)
	require.Equal(t, s.Provider.Refunds()[0].ID, refund.Row().ProviderID)
	effect := refund.SeenBy(s.Support).Verdict.Effects[0]
	require.Equal(t, "succeeded", effect.ProviderStatus)
	require.Equal(t, rules.FromCheck, effect.Source)
}

func TestEventsOutOfOrderHaveTheProviderReadAgain(t *testing.T) {
	s := newSite(t)
	s.Provider.FailNext(sandbox.StayPending())
	refund := s.SendRefund("refund", 3000)
	pending := s.newest()
	require.NoError(t, s.Provider.SetRefundStatus(pending.Subject, sandbox.RefundSucceeded))
	s.hear(s.newest())
	reads := len(s.Provider.Lookups())

	s.hear(pending)
	s.Advance(24 * time.Hour)

	refund.Is(rules.Resolved, rules.Applied)
	require.Len(t, s.Provider.Lookups(), reads+1)
}

func TestTheReadAfterAnEventIsRepeatedUntilItWorks(t *testing.T) {
	s := newSite(t)
	refund := s.SendRefund("refund", 3000)
	created := s.newest()
	require.NoError(t, s.Provider.FailRefund(created.Subject, "lost_or_stolen_card"))
	s.Provider.StartOutage(sandbox.Unavailable())

	s.hear(created)
	s.Advance(12 * time.Hour)
	refund.Is(rules.Resolved, rules.Applied)
	require.Less(t, len(s.Provider.Lookups()), 30)
	s.Provider.EndOutage()
	s.Advance(6 * time.Hour)

	refund.Is(rules.InReview, rules.NotApplied)
}

func TestARefundThatFailsDaysLaterWaitsForAnApprovedReplacement(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"answered": {}, "reply lost": sandbox.DropReply()} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, apptest.Stripe("retry: {automatic: true}, lookup: {automatic: true}"))
			submission := apptest.Refund("refund", 3000)
			submission.Owner = s.Support.Email
			s.Provider.FailNext(fault)
			refund := s.Send(submission)
			s.hear(s.newest())
			s.Advance(5 * 24 * time.Hour)
			refund.Is(rules.Resolved, rules.Applied)

			require.NoError(t, s.Provider.FailRefund(refund.Row().ProviderID, "expired_or_canceled_card"))
			s.hear(s.newest())
			s.Advance(24 * time.Hour)

			refund.Is(rules.InReview, rules.NotApplied)
			require.Equal(t, s.Support.ID, *refund.Row().OwnerID)
			_, err := s.Inbox.Retry(t.Context(), refund.By(s.Support), decide.RetryForm{Reason: "The customer has a new card"})
			require.NoError(t, err)
			s.Work()
			require.Len(t, s.Provider.Writes(), 1)

			s.As(s.Approver).Approve(refund.Proposal())
			s.hear(s.Provider.Events()...)
			refund.Is(rules.Resolved, rules.Applied)
			ledger := s.Provider.Refunds()
			require.Len(t, ledger, 2)
			require.NotEqual(t, ledger[0].IdempotencyKey, ledger[1].IdempotencyKey)
			require.Equal(t, ledger[1].ID, refund.Row().ProviderID)
		})
	}
}

func TestAnExcludedUnknownReopensWhenItTurnsOutApplied(t *testing.T) {
	s := newSite(t)
	s.Provider.DropNextReply()
	refund := s.SendRefund("refund", 3000)
	_, err := s.Inbox.Exclude(t.Context(), refund.By(s.Approver), rules.Withdrawn, "The customer stays")
	require.NoError(t, err)
	refund.Is(rules.Excluded, rules.Unknown)

	s.hear(s.newest())

	refund.Is(rules.InReview, rules.Applied)
}

func TestWithoutALookupEventsAreEvidenceAndOnlyMoveForward(t *testing.T) {
	s := newSite(t, jobsWithoutLookup, apptest.Jobs("events: {item: job}"))
	s.Provider.FailNext(sandbox.StayPending())
	job := s.Send(apptest.Job("job"))
	moved := func(state sandbox.RecordState) sandbox.Event {
		require.NoError(t, s.Provider.SetRecordState(job.Row().ProviderID, state))
		return s.edited(s.newest(), `"data":`, `"job":`)
	}
	queued, scheduled, done := moved(sandbox.RecordQueued), moved(sandbox.RecordScheduled), moved(sandbox.RecordDone)
	job.Is(rules.Checking, rules.Pending)

	s.hear(scheduled, queued)
	job.Is(rules.Resolved, rules.Applied)
	s.hear(moved(sandbox.RecordRejected), done)
	job.Is(rules.InReview, rules.NotApplied)
	require.Empty(t, s.Provider.Lookups())
}

func TestAnEarlyEventDoesNotUndoAReplyOrAReportOfSuccess(t *testing.T) {
	s := newSite(t, jobsWithoutLookup)
	s.Provider.OnEvent(func(event sandbox.Event) {
		s.Skip(time.Second)
		s.hear(s.edited(event, "scheduled", "queued"))
	})
	s.Send(apptest.Job("sent")).Is(rules.Resolved, rules.Applied)

	record, err := s.Provider.RecordByHand(sandbox.Jobs, string(apptest.Job("reported").Payload))
	require.NoError(t, err)
	success := inbox.ReportedAttempt{Status: 201, Body: fmt.Appendf(nil, `{"id": %q, "state": "scheduled"}`, record.ID)}
	s.Report(apptest.Job("reported"), success).Is(rules.Resolved, rules.Applied)
}

func TestAnEventShowsAMismatchAndOneThatOmitsTheFieldDoesNotClearIt(t *testing.T) {
	s := newSite(t, jobsWithoutLookup)
	s.Provider.FailNext(sandbox.DropReply())
	job := s.Send(apptest.Job("job"))
	s.hear(s.edited(s.edited(s.newest(), "site-1", "site-2"), "scheduled", "queued"))
	job.Is(rules.InReview, rules.Mismatch)

	require.NoError(t, s.Provider.SetRecordState(job.Row().ProviderID, sandbox.RecordDone))
	s.hear(s.edited(s.newest(), "site_id", "other"))
	job.Is(rules.InReview, rules.Mismatch)
}

func TestWithoutAStatusOnlyAListedTypeIsEvidence(t *testing.T) {
	s := newSite(t, jobsWithoutLookup, apptest.Jobs("status: null"))
	s.Provider.FailNext(sandbox.DropReply(), sandbox.DropReply())
	unlisted := s.Send(apptest.Job("unlisted"))
	s.hear(s.newest())
	require.Len(t, s.heard(unlisted), 1)
	require.Equal(t, rules.Unknown, unlisted.Row().Outcome)

	s.Restart(apptest.Jobs("events: {types: [job.created]}"))
	listed := s.Send(apptest.Job("listed"))
	s.hear(s.newest())
	listed.Is(rules.Resolved, rules.Applied)
}

func TestALateEventDoesNotBringBackAJobThatWasCancelled(t *testing.T) {
	s := newSite(t, jobsWithoutLookup)
	job := s.Send(apptest.Job("job"))
	s.As(s.Support).Do(job, rules.ActionCompensate, map[string][]string{"compensation": {"cancel"}, "reason": {"Booked in error"}})
	s.As(s.Approver).Approve(job.Proposal())
	s.Work()
	require.True(t, s.Provider.Jobs()[0].Deleted)

	s.hear(s.Provider.Events()...)

	require.Equal(t, rules.Compensated, job.Row().State)
}
