package rules_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
)

var (
	tooMuch     = rules.Effect{ID: "re_1", Status: rules.EffectApplied, Differs: []string{"amount"}}
	replacement = rules.Compensation{Name: rules.ReplacementName}
)

func addsReference(s *story) { s.contract.AddsReference = true }

func (s *story) mayReplace() rules.Permission {
	for _, offer := range s.as(support).Offers {
		if offer.Name == rules.ReplacementName {
			return offer.Permission
		}
	}
	return rules.Permission{Obstacle: rules.Irrelevant}
}

// wrongAndUndone has paid another amount, which a person has taken back.
func wrongAndUndone(changes ...func(*story)) *story {
	return refund(changes...).sent(success(tooMuch)).compensated(chargeAgain, "re_1")
}

func TestAWrongEffectIsReplacedOnce(t *testing.T) {
	t.Parallel()

	require.True(t, wrongAndUndone(addsReference).mayReplace().Possible())
	require.Equal(t, rules.Proposed, wrongAndUndone(addsReference).compensated(replacement, "").mayReplace().Obstacle)
	paidOtherwise := wrongAndUndone(addsReference).followedUp(replacement, "", rules.Excluded, rules.NotSent)
	paidOtherwise.Followups[1].SettledElsewhere = true
	require.Equal(t, rules.Proposed, paidOtherwise.mayReplace().Obstacle)
}

func TestAReplacementSharesNoReference(t *testing.T) {
	t.Parallel()

	require.Equal(t, rules.WorkflowCalls, wrongAndUndone().mayReplace().Obstacle)
	require.True(t, wrongAndUndone(noReference).mayReplace().Possible())
}

func TestAReplacementWaitsWhileAnEarlierCallMayLand(t *testing.T) {
	t.Parallel()
	after := func(reply rules.Reply) *story {
		return refund(addsReference).reported(reply).incomplete().checked(tooMuch).compensated(chargeAgain, "re_1")
	}

	require.False(t, after(noAnswer).verdict().Owed)
	require.False(t, after(noAnswer).settled().verdict().Owed)
	require.True(t, after(noAnswer).settled().checked(tooMuch).mayReplace().Possible())
	require.False(t, after(stored500).settled().checked(tooMuch).verdict().Owed)
	require.True(t, after(stored500).settled().foundAbsent().mayReplace().Possible())
}

func TestAnApprovedReplacementGoesOutOnlyWhileNothingElseMayPay(t *testing.T) {
	t.Parallel()
	send := func(since func(*story)) rules.Permission {
		original := wrongAndUndone(addsReference)
		approval := rules.Approval{Asked: aimed(replacement, ""), Seq: original.next()}
		original.with(since)
		approval.Original, approval.OriginalState = original.History, original.verdict().State
		return refund(func(s *story) { s.Approval = &approval }).checked().send(approver)
	}

	require.Equal(t, rules.Allowed, send(func(*story) {}).Mode)
	require.Equal(t, rules.StepFailed, send(func(s *story) { s.Followups[0].State = rules.InReview }).Obstacle)
	require.Equal(t, rules.StepFailed, send(func(s *story) { s.reported(noAnswer) }).Obstacle)
}

func TestWhatWasReplacedIsNotSentWhenItsUndoIsReopened(t *testing.T) {
	t.Parallel()
	s := refund(addsReference).sent(success(tooMuch)).followedUp(cancel, "re_1", rules.InReview, rules.Applied).
		followedUp(rules.Compensation{Name: rules.ReplacementName}, "", rules.Resolved, rules.Applied)

	s.settled().checked(failed("re_1")).freshKey().checked(failed("re_1"))

	require.Equal(t, rules.IsClosed, s.send(approver).Obstacle)
}

func TestWhatWasSettledAnotherWayAfterAnUndoStaysSettled(t *testing.T) {
	t.Parallel()
	s := wrongAndUndone(addsReference).reopened().excluded()
	s.Decisions[1].Category = rules.SettledAnotherWay
	require.True(t, s.verdict().PaidOtherwise)

	wrongFailed := tooMuch
	wrongFailed.Status = rules.EffectFailed
	verdict := s.settled().checked(wrongFailed).decided(rules.DecidedResolve).verdict()

	require.True(t, verdict.PaidOtherwise)
	require.False(t, verdict.Owed)
}
