package inbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

const justInTime = 23*time.Hour + 50*time.Minute

var noPolicy = apptest.Config("workflows: {refunds: {policy: null}}")

func refundWithin(version, limit string) apptest.Option {
	return apptest.Config(fmt.Sprintf(
		`workflows: {refunds: {policy: {version: %q, eligible_when: 'received_at - date(facts.charged_at) <= duration(%q)'}}}`, version, limit))
}

// askedAfter is a refund that the customer asks for now, this long after the charge.
func (d desk) askedAfter(age time.Duration) inbox.Submission {
	refund := apptest.Refund("request-1042:refund", 3000)
	refund.Workflow, refund.Request.ReceivedAt = inbox.Workflow{Name: "refunds", Version: "12"}, d.Now()
	refund.Decision.Facts = fmt.Appendf(nil, `{"charged_at": %q}`, d.Now().Add(-age).Format(time.RFC3339))
	return refund
}

// lostSixHoursAgo was asked for just in time, never arrived, and has been checked.
func (d desk) lostSixHoursAgo() apptest.Operation {
	d.Provider.FailNext(sandbox.DropRequest())
	refund := d.Send(d.askedAfter(justInTime))
	d.Advance(6 * time.Hour)
	d.check(refund)
	refund.Is(rules.ReadyToRetry, rules.NotApplied)
	return refund
}

func (d desk) paidOnlyOnceApproved(refund apptest.Operation) {
	d.t.Helper()
	d.must(d.retry(refund))
	require.Equal(d.t, rules.AwaitingApproval, refund.Row().State)
	d.paid()
	d.must(d.approve(refund))
	d.paid(3000)
}

func TestPolicyJudgesByTheMomentOfTheRequest(t *testing.T) {
	for name, change := range map[string]apptest.Option{
		"unchanged": refundWithin("1", "24h"), "loosened": refundWithin("2", "48h"), "removed": noPolicy,
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t, refundWithin("1", "24h"))
			refund := d.lostSixHoursAgo()
			d.Restart(change)
			d.must(d.retry(refund))
			d.paid(3000)
			require.Equal(t, models.DecidedByPolicy, refund.Row().DecidedBy)
		})
	}
}

func TestPolicyTightenedWaitsForAnApproverWhoSeesBoth(t *testing.T) {
	d := open(t, refundWithin("1", "24h"))
	refund := d.lostSixHoursAgo()
	d.Restart(refundWithin("2", "12h"))
	d.Advance(time.Minute)
	refund.Is(rules.InReview, rules.NotApplied)

	d.must(d.retry(refund))
	d.paid()
	page := d.As(d.Approver).Get(refund.Proposal().Path())
	require.Regexp(t, `Eligible\s*By policy 1.*"24h"`, page.Text("#first-ruling"))
	require.Regexp(t, `Not eligible\s*By policy 2.*"12h"`, page.Text("#present-ruling"))
	d.must(d.approve(refund))

	d.paid(3000)
	require.Equal(t, "1", refund.Row().PolicyVersion)
	require.Regexp(t, `workflow 12, policy 2, inbox \S+.*workflow 12, policy 1, inbox \S+`, d.As(d.Support).Open(refund).Text("#history"))
}

func TestPolicyChangesOfEveryKindHoldARecovery(t *testing.T) {
	for name, policies := range map[string][2]apptest.Option{
		"edited under its version": {refundWithin("1", "24h"), refundWithin("1", "12h")},
		"added later":              {apptest.Config("workflows: {refunds: {resolve_within: 24h}}"), refundWithin("1", "12h")},
		"needs a new fact":         {refundWithin("1", "24h"), apptest.Config(`workflows: {refunds: {policy: {version: "2", eligible_when: 'facts.plan != "free"'}}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t, policies[0])
			refund := d.lostSixHoursAgo()
			d.Restart(policies[1])
			d.paidOnlyOnceApproved(refund)
		})
	}
}

func TestPolicyOverrideCoversOneEditionOnly(t *testing.T) {
	d := open(t, refundWithin("1", "24h"))
	refund := d.lostSixHoursAgo()
	d.Restart(refundWithin("2", "12h"))
	d.must(d.retry(refund))
	d.Restart(refundWithin("2", "6h"))
	_, _ = d.approve(refund) // Whether it lapses or its send is refused, nothing may be paid.
	d.paid()
	d.paidOnlyOnceApproved(refund)
}

func TestPolicyTightenedStopsAnAutomaticRetry(t *testing.T) {
	d := open(t, automatic, refundWithin("1", "24h"))
	d.Provider.FailNext(sandbox.DropRequest())
	refund := d.Send(d.askedAfter(justInTime))
	d.Restart(refundWithin("2", "12h"))
	d.Advance(time.Hour)
	refund.Is(rules.InReview, rules.NotApplied)
	d.paid()
}

func TestPolicyDeclinesForGood(t *testing.T) {
	d := open(t, refundWithin("1", "24h"))
	late := d.askedAfter(25 * time.Hour)
	late.Decision.Eligible = new(true)
	refused := d.askedAfter(time.Hour)
	refused.Key, refused.Decision.Eligible = "refused", new(false)
	byPolicy, byCaller := d.Send(late), d.Send(refused)

	d.Restart(refundWithin("2", "48h"))
	d.Send(late)
	d.Advance(time.Hour)

	byPolicy.Is(rules.Declined, rules.NotSent)
	byCaller.Is(rules.Declined, rules.NotSent)
	require.Equal(t, models.DecidedByCaller, byCaller.Row().DecidedBy)
	d.paid()
}

func TestPolicyWithoutItsFactGoesToReview(t *testing.T) {
	for name, change := range map[string]apptest.Option{
		"unchanged": refundWithin("1", "24h"), "removed": noPolicy,
		"loosened": apptest.Config(`workflows: {refunds: {policy: {version: "2", eligible_when: "true"}}}`),
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t, refundWithin("1", "24h"))
			submission := d.askedAfter(time.Hour)
			submission.Decision.Facts = nil
			refund := d.Send(submission)
			d.Restart(change)
			d.Advance(time.Hour)
			refund.Is(rules.InReview, rules.NotSent)
			require.Contains(t, d.As(d.Support).Open(refund).Text("#question"), "facts.charged_at is missing")
			d.paidOnlyOnceApproved(refund)
		})
	}
}

func TestPolicyDoesNotGuessWhenAReportedRequestWasMade(t *testing.T) {
	d := open(t, refundWithin("1", "24h"))
	submission := d.askedAfter(25 * time.Hour)
	submission.Request.ReceivedAt = time.Time{}
	refund := d.Report(submission, inbox.ReportedAttempt{Error: "timeout", StartedAt: d.Now()})
	refund.Is(rules.InReview, rules.Unknown)
	require.Contains(t, refund.Row().PolicyProblem, "request.received_at")
}

func TestPolicyLeavesCompensationsAlone(t *testing.T) {
	d := open(t, refundWithin("1", "24h"))
	refund := d.Send(d.askedAfter(time.Hour))
	d.must(d.compensate(refund, "remove-tag"))
	d.must(d.approve(refund))
	d.Advance(time.Minute)
	d.followup(refund).Is(rules.Resolved, rules.Applied)
}
