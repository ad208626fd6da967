package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestWithNoKeyAndNoLookupASignedFindingSendsOnce(t *testing.T) {
	d := open(t, noLookup)
	refund := d.refund(sandbox.DropRequest())
	d.Advance(keyExpired)
	refund.Is(rules.InReview, rules.Unknown)
	require.Contains(t, d.refusal(d.retry(refund)).Because, "too long ago to be sure")

	d.must(d.findAbsent(refund, true))
	d.paid()
	proposal, approvers := refund.Proposal(), []models.User{d.Approver, d.Approver2}
	signed := d.race(10, func(index int) (*inbox.Case, error) {
		return d.Inbox.Approve(t.Context(), proposal.ID, approvers[index%2].Actor())
	})

	require.Equal(t, 1, signed)
	refund.Is(rules.Resolved, rules.Applied)
	require.Contains(t, refund.Proposal().Result, "Sent.")
	d.paid(3000)
}

func TestOneApprovalCoversAStoredError(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.StoredError())
	require.Equal(t, rules.Premature, d.refusal(d.findAbsent(refund, true)).Obstacle)
	d.Skip(settled)
	require.Equal(t, rules.Unsettled, d.refusal(d.retry(refund)).Obstacle)
	require.Equal(t, "provider_word", d.badField(d.findAbsent(refund, true)))

	d.must(d.Inbox.RecordFinding(t.Context(), refund.By(d.Support), rules.Finding{ProviderWord: "The request failed"}, reason, true))
	d.must(d.approve(refund))

	refund.Is(rules.Resolved, rules.Applied)
	writes := d.Provider.Writes()
	require.Len(t, writes, 2)
	require.NotEqual(t, writes[0].IdempotencyKey, writes[1].IdempotencyKey)
	d.paid(3000)
}

func TestAnApprovedSendIsCheckedFirstAndCanBeRefused(t *testing.T) {
	d := open(t)
	late := sandbox.NewLate()
	refund := d.refund(sandbox.StoredErrorFinishingLate(late))
	d.Skip(settled)
	d.must(d.Inbox.RecordFinding(t.Context(), refund.By(d.Support), rules.Finding{ProviderWord: "The request failed"}, reason, true))
	late.Land()

	d.must(d.approve(refund))

	require.Equal(t, models.ProposalApproved, refund.Proposal().Status)
	require.Contains(t, refund.Proposal().Result, "Not sent.")
	refund.Is(rules.Resolved, rules.Applied)
	d.paid(3000)
}

func TestAFindingStandsInForACheckForAWeek(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	d.Skip(settled)
	d.must(d.findAbsent(refund, false))
	d.must(d.approve(refund))
	d.Advance(week)
	d.Provider.FailNextLookups(sandbox.Unavailable(), sandbox.Unavailable())

	require.Equal(t, rules.NotChecked, d.refusal(d.retry(refund)).Obstacle)
	d.paid()

	d.must(d.findAbsent(refund, true))
	d.must(d.approve(refund))
	d.paid(3000)
}

func TestNobodyDecidesTheirOwnProposal(t *testing.T) {
	d := open(t)
	refund := d.refund()
	d.must(d.Inbox.Compensate(t.Context(), refund.By(d.Approver), "remove-tag", "", reason))

	for _, user := range []models.User{d.Approver, d.Support, d.Manager, d.Admin} {
		require.Equal(t, rules.WrongRole, d.refusal(d.Inbox.Approve(t.Context(), refund.Proposal().ID, user.Actor())).Obstacle)
		require.Equal(t, rules.WrongRole, d.refusal(d.Inbox.Reject(t.Context(), refund.Proposal().ID, user.Actor(), reason)).Obstacle)
	}

	require.Equal(t, models.ProposalPending, refund.Proposal().Status)
	require.Empty(t, d.Provider.Records(sandbox.Tags))
}

func TestAProposalThatHasEndedCannotBeApproved(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]struct {
		ends models.ProposalStatus
		then func(desk, apptest.Operation)
	}{
		"after a week": {models.ProposalLapsed, func(d desk, _ apptest.Operation) { d.Advance(week) }},
		"after another attempt": {models.ProposalLapsed, func(d desk, refund apptest.Operation) {
			d.Report(apptest.Refund(refund.Key, 3000), timedOut)
		}},
		"after a lookalike": {models.ProposalLapsed, func(d desk, refund apptest.Operation) {
			d.refundByHand(3000)
			d.check(refund)
		}},
		"rejected": {models.ProposalRejected, func(d desk, refund apptest.Operation) {
			d.must(d.Inbox.Reject(d.t.Context(), refund.Proposal().ID, d.Approver2.Actor(), "Look again"))
		}},
		"withdrawn": {models.ProposalWithdrawn, func(d desk, refund apptest.Operation) {
			d.refusal(d.Inbox.Withdraw(d.t.Context(), refund.Proposal().ID, d.Support2.Actor()))
			d.must(d.Inbox.Withdraw(d.t.Context(), refund.Proposal().ID, d.Support.Actor()))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t, apptest.Stripe("lookup: {reliable: false}"))
			refund := d.refund(sandbox.DropRequest())
			d.Skip(keyExpired)
			d.must(d.findAbsent(refund, true))
			d.check(refund)
			refund.Is(rules.AwaitingApproval, rules.Unknown)

			story.then(d, refund)

			require.Equal(t, story.ends, refund.Proposal().Status)
			refund.Is(rules.InReview, rules.Unknown)
			require.Equal(t, rules.IsClosed, d.refusal(d.approve(refund)).Obstacle)
			require.Len(t, d.Provider.Writes(), 1)
		})
	}
}

func TestAmountsAreHeldAgainstTheLimitOfTheirPaymentsCurrency(t *testing.T) {
	d := open(t, apptest.Stripe(`approval_above: {JPY: "700", KWD: "12.339"}`))
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_jpy", Currency: "jpy", Amount: 5000})
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_kwd", Currency: "kwd", Amount: 50000})

	yen := d.Send(inbox.Submission{Key: "yen", Destination: "stripe", Payload: []byte(`{"charge":"ch_jpy","amount":700}`)})
	dinars := d.Send(inbox.Submission{Key: "dinars", Destination: "stripe", Payload: []byte(`{"charge":"ch_kwd","amount":12340}`)})
	unlisted := d.SendRefund("euros", 1)
	d.Advance(time.Hour)

	dinars.Is(rules.AwaitingApproval, rules.NotSent)
	unlisted.Is(rules.AwaitingApproval, rules.NotSent)
	d.paid(700)
	d.must(d.approve(dinars))
	d.paid(700, 12340)
	require.Regexp(t, `\D700$`, yen.Row().Money())
	require.Contains(t, dinars.Row().Money(), "12.340")
}

func TestARejectedAmountIsNeverSentByTheInbox(t *testing.T) {
	d := open(t, automatic, apptest.Stripe(`approval_above: {EUR: "10.00"}`))
	refund := d.refund()
	d.must(d.Inbox.Reject(t.Context(), refund.Proposal().ID, d.Approver.Actor(), "Too much"))

	d.Restart(apptest.Stripe("approval_above: null"))
	d.check(refund)
	d.Advance(time.Hour)

	d.paid()
}

func TestExcludingAnUnknownNeedsAnApproverAndEvidenceReopensIt(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropReply())
	d.must(d.exclude(refund))
	refund.Is(rules.AwaitingApproval, rules.Unknown)
	d.must(d.approve(refund))
	refund.Is(rules.Excluded, rules.Unknown)

	d.check(refund)

	refund.Is(rules.InReview, rules.Applied)
	d.must(d.Inbox.Resolve(t.Context(), refund.By(d.Support), "It was wanted after all"))
	refund.Is(rules.Resolved, rules.Applied)
}

func TestAnExclusionNeedsAReasonAndCanBeTakenBack(t *testing.T) {
	d := open(t, automatic)
	refund := d.refund(sandbox.RateLimited(0))
	require.Equal(t, "reason", d.badField(d.Inbox.Exclude(t.Context(), refund.By(d.Support), rules.Test, " ")))
	require.Equal(t, "category", d.badField(d.Inbox.Exclude(t.Context(), refund.By(d.Support), "whim", reason)))
	refund.Is(rules.Queued, rules.NotApplied)

	d.must(d.exclude(refund))
	d.Advance(time.Hour)
	refund.Is(rules.Excluded, rules.NotApplied)
	d.must(d.reopen(refund))
	d.Advance(time.Hour)

	d.paid()
	d.must(d.retry(refund))
	d.paid(3000)
}
