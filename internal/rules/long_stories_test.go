package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
)

// The simulation meets each of these about once in some hundred thousand histories, and
// any change to it gives its seeds other histories, so they are kept as scripts.

func unmarkedReplays(s *story) { s.contract.MarksReplays = false }

func TestAnUndoThatIsRetriedDoesNotCloseOverASecondRefund(t *testing.T) {
	// The cancel of the first refund loses its reply, and a check finds that refund cancelled.
	s := refund(unmarkedReplays, manualLookup).sent(noAnswer).checked(applied("re_1")).
		followedUp(cancel, "re_1", rules.ReadyToRetry, rules.Unknown).wait(time.Second).checked(failed("re_1"))
	// It is sent afresh. The answer to the second try may be a replay, so nothing has confirmed it yet.
	s.freshKey().sent(noAnswer).settled().checked(failed("re_1")).sent(success(applied("re_3")))

	s.Followups[0].State, s.Followups[0].Outcome, s.Followups[0].ClosedAt = rules.Resolved, rules.Applied, s.now

	require.NotEqual(t, rules.Compensated, s.verdict().State)
	require.Equal(t, rules.Unknown, s.verdict().Outcome)

	confirmed := s.wait(time.Second).checked(failed("re_1"), applied("re_3")).verdict()
	require.Equal(t, rules.Resolved, confirmed.State)
	require.Equal(t, []string{"re_3"}, rules.StandingIDs(confirmed.Effects))
}

func TestTheReplyToARetryUnderAWorkflowsKeyIsConfirmedByARead(t *testing.T) {
	// The workflow's listed call was refused. Its library had made another, whose refund has failed since.
	s := refund(unmarkedReplays, noReference).reported(invalid).incomplete().settled().checked()
	require.Equal(t, rules.NotApplied, s.verdict().Outcome)

	s.sent(success(applied("re_1")))

	require.Equal(t, rules.Unknown, s.verdict().Outcome)
	require.Equal(t, rules.Plan{Task: rules.TaskCheck, At: s.now}, s.verdict().Next)
	require.Equal(t, rules.NotApplied, s.wait(time.Second).checked(failed("re_1")).verdict().Outcome)
}

func TestALateEventDoesNotOutrankACheckThatWasUnderWay(t *testing.T) {
	s := refund().calling().wait(time.Millisecond)
	began := s.now

	s.wait(time.Minute).saw(rules.FromEvent, pending("re_1")).
		checkedSo(func(c *rules.Check) { c.StartedAt, c.Effects = began, []rules.Effect{applied("re_1")} })

	require.Equal(t, rules.Applied, s.verdict().Outcome)
	require.Equal(t, rules.TaskCheck, s.verdict().Next.Task, "the event may be the newer after all")
}

func TestUndoingAnEarlierCallsEffectSaysNothingOfTheCallAfterAFinding(t *testing.T) {
	t.Parallel()
	s := refund(noLookup, noKeys).reported(noAnswer).settled().foundAbsent().sent(noAnswer).
		saw(rules.FromEvent, applied("re_1")).compensated(cancel, "re_1")

	require.Equal(t, rules.Unknown, s.verdict().Outcome)
	require.NotEqual(t, rules.Compensated, s.verdict().State)
	require.Equal(t, rules.Compensated, s.settled().foundAbsent().verdict().State)
}

func TestWhatWasPaidAnotherWayStaysSoWhenItsOldEffectFails(t *testing.T) {
	t.Parallel()
	reopened := func(byEvidence bool) *story {
		s := refund(func(s *story) { s.Claimed = true }).reported(noAnswer).checked(applied("re_1")).excluded()
		s.settled().checked(failed("re_1")).reopened().freshKey().checked()
		s.Decisions[0].Category, s.Decisions[1].ByEvidence = rules.SettledAnotherWay, byEvidence
		s.Occasion = rules.JustChecked
		return s
	}

	require.True(t, reopened(true).verdict().PaidOtherwise)
	require.Equal(t, rules.IsStopped, reopened(true).verdict().Claim.Obstacle)
	require.Contains(t, said(reopened(true).send(support).Reason), "settled another way")
	require.False(t, reopened(false).verdict().PaidOtherwise)
	require.Equal(t, rules.Allowed, reopened(false).verdict().Claim.Mode)
}

func TestALateReportDoesNotMoveAnEffectToAnotherAccount(t *testing.T) {
	t.Parallel()
	s := refund().reported(noAnswer).checked(applied("re_1"))
	s.Route.Account = "another"

	s.reported(success(applied("re_1"))).settled().checkedSo(func(c *rules.Check) { c.Gone = []string{"re_1"} })

	require.Equal(t, rules.Applied, s.verdict().Outcome)
}

func TestALateAnswerWithoutAnIDFailsNoLaterCallsEffect(t *testing.T) {
	t.Parallel()
	s := refund(noLookup).calling().wait(2 * day).foundAbsent().sent(success(pending("")))

	late := success(failed(""))
	s.Attempts[0].Reply, s.Attempts[0].ReplySeq = &late, s.next()

	require.Equal(t, rules.Pending, s.verdict().Outcome)
}
