package inbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestReportingAnAttemptAgainAddsNothing(t *testing.T) {
	d := open(t)
	attempts := []inbox.ReportedAttempt{{ID: "1", Error: "timeout"}, {Status: 503, Body: []byte("busy")}}
	report := inbox.Report{Submission: apptest.Refund("reported", 3000), Attempts: attempts}
	d.race(10, func(int) (*inbox.Case, error) { return d.report(report) })
	refund := d.Operation("reported")
	before := refund.Row()
	require.Equal(t, 2, before.AttemptCount)

	d.Skip(time.Second)
	d.must(d.report(report))
	require.Equal(t, before, refund.Row())

	d.Report(report.Submission, inbox.ReportedAttempt{ID: "3"})
	require.Equal(t, 3, refund.Row().AttemptCount)
}

func TestAReportedCallIsRepeatedAsItWasMade(t *testing.T) {
	d := open(t, noLookup)
	attempts := []inbox.ReportedAttempt{{StartedAt: d.Now(), IdempotencyKey: "the-callers", Error: "timeout"}}
	d.must(d.report(inbox.Report{Submission: apptest.Refund("complete", 3000), Attempts: attempts, Complete: true}))

	d.must(d.retry(d.Operation("complete")))

	d.paid(3000)
	require.Equal(t, "the-callers", d.Provider.Writes()[0].IdempotencyKey)
	require.Equal(t, "amount=3000&charge=ch_1", string(d.Provider.Writes()[0].Body))
}

func TestAReportThatMayHideCallsIsNotCoveredByItsKey(t *testing.T) {
	d := open(t, noLookup)
	refund := d.Report(apptest.Refund("k", 3000), inbox.ReportedAttempt{StartedAt: d.Now(), IdempotencyKey: "the-callers", Status: 429})

	require.Contains(t, d.refusal(d.retry(refund)).Because, "may have made other attempts")
	d.paid()
}

func TestAReportedSuccessCountsOnceChecked(t *testing.T) {
	d := open(t, automatic)
	body := fmt.Appendf(nil, `{"id":%q,"object":"refund","status":"succeeded","amount":3000,"currency":"eur","charge":"ch_1"}`, d.refundByHand(3000))
	refund := d.Report(apptest.Refund("k", 3000), inbox.ReportedAttempt{Status: 200, Body: body})
	refund.Is(rules.Checking, rules.Unknown)

	d.Advance(time.Hour)

	refund.Is(rules.Resolved, rules.Applied)
	require.Empty(t, d.Provider.Writes())
}

func TestOperationsThatReportOneEffectAtOnceAreAllKept(t *testing.T) {
	d := open(t, apptest.Jobs("lookup: false"))
	attempts := []inbox.ReportedAttempt{{Status: 201, Body: []byte(`{"id":"job_1","state":"done"}`)}}

	d.race(10, func(index int) (*inbox.Case, error) {
		return d.report(inbox.Report{Submission: apptest.Job(fmt.Sprint("job-", index)), Attempts: attempts, Complete: true})
	})

	outcomes := map[rules.Outcome]int{}
	for index := range 10 {
		outcomes[d.Operation(fmt.Sprint("job-", index)).Row().Outcome]++
	}
	require.Equal(t, map[rules.Outcome]int{rules.Applied: 1, rules.Unknown: 9}, outcomes)
}

func TestAReportedFullRefundIsRepeatedOnlyWithApproval(t *testing.T) {
	d := open(t, automatic)
	refund := d.Report(withPayload(apptest.Refund("full", 0), `{"charge":"ch_1"}`), timedOut)
	d.Advance(time.Hour)
	refund.Is(rules.InReview, rules.NotApplied)

	d.must(d.retry(refund))
	d.paid()
	d.must(d.approve(refund))

	d.paid(10000)
}

func TestWorkFromAReportOnlyTokenIsSentOnlyByAPerson(t *testing.T) {
	d := open(t, automatic)
	submission := apptest.Refund("k", 3000)
	_, err := d.Inbox.Send(t.Context(), d.ReportOnly.Token, submission, false)
	require.ErrorIs(t, err, decide.ErrReportOnly)
	_, created, err := d.Inbox.Report(t.Context(), d.ReportOnly.Token, inbox.Report{Submission: submission})
	require.NoError(t, err)
	require.True(t, created)

	d.Advance(time.Hour)

	d.Operation("k").Is(rules.ReadyToRetry, rules.NotApplied)
	d.paid()
}

func TestAReportForAnUnconfiguredDestinationIsSettledByPeople(t *testing.T) {
	d := open(t)
	submission := apptest.Job("k")
	submission.Destination = "elsewhere"
	call := d.Report(submission, timedOut)
	d.Advance(settled)
	call.Is(rules.InReview, rules.Unknown)
	require.Equal(t, rules.NoDestination, d.refusal(d.retry(call)).Obstacle)

	d.must(d.Inbox.RecordFinding(t.Context(), call.By(d.Support), rules.Finding{Present: true, ProviderID: "task_7"}, "Seen there", false))
	d.must(d.approve(call))

	call.Is(rules.Resolved, rules.Applied)
	require.Equal(t, "task_7", call.Row().ProviderID)
	require.Empty(t, d.Provider.Requests())
}

func TestAnAttemptReportedAfterTheEndIsCheckedAndCanReopen(t *testing.T) {
	d := open(t, apptest.Jobs("lookup: {automatic: true}"))
	job := d.Send(apptest.Job("job"))
	_, err := d.Provider.RecordByHand("jobs", string(apptest.Job("job").Payload))
	require.NoError(t, err)

	d.Report(apptest.Job("job"), timedOut)
	d.Work()

	job.Is(rules.InReview, rules.Mismatch)
	d.must(d.Inbox.Compensate(t.Context(), job.By(d.Support), "cancel", d.Provider.Jobs()[1].ID, "A duplicate"))
	d.must(d.approve(job))
	job.Is(rules.Resolved, rules.Applied)
	require.False(t, d.Provider.Jobs()[0].Deleted)
	require.True(t, d.Provider.Jobs()[1].Deleted)
}
