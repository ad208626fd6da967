package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

func TestAnUndoClosesOnlyWhenNoCallCanHaveMadeASecondEffect(t *testing.T) {
	t.Parallel()
	made := applied("re_1")
	undone := func(s *story) *story { return s.compensated(chargeAgain, "re_1") }

	stories{
		"the only call":         undone(refund().reported(stored500).checked(made)),
		"a call and its repeat": undone(refund(noLookup).sent(noAnswer).sent(success(made))),
		"a check found no more": undone(refund().reported(noAnswer).incomplete().settled().checked(made)),
	}.haveState(t, rules.Compensated)

	stories{
		"unlisted calls":                            undone(refund().incomplete().checked(made)),
		"two calls with no key":                     undone(refund(noKeys).reported(noAnswer).reported(noAnswer).checked(made)),
		"a key that had expired":                    undone(refund(noLookup).reported(noAnswer).wait(day).reported(success(made))),
		"two calls whose starts are only guessed":   undone(refund(noLookup).reported(noAnswer).wait(day).reported(success(made)).amended(func(a *rules.Attempt) { a.StartedAt = a.StartedAt.Add(-day) })),
		"another call made it":                      undone(refund(noKeys, noLookup).reported(noAnswer).reported(success(made))),
		"a 5xx beside others":                       undone(refund().reported(stored500).incomplete().settled().checked(made)),
		"a linked lookalike":                        undone(refund().sent(noAnswer).metLookalike(made).checked(made)),
		"a call reported after the effect was seen": undone(refund().checked(made).reported(noAnswer)),
		"a call reported later":                     undone(refund().checked(made)).reported(noAnswer),
	}.each(t, func(t *testing.T, s *story) {
		verdict := s.verdict()
		assert.False(t, verdict.State.Closed())
		assert.Equal(t, rules.Unknown, verdict.Outcome)
		assert.Contains(t, wording.Explain(verdict, money.ISODecimals).Headline, "may have made a second")
		assert.False(t, s.as(support).Actions[rules.ActionRetry].Possible())

		assert.Equal(t, rules.Compensated, s.settled().foundAbsent().verdict().State)
	})
}

func TestAnEffectThatTurnsUpAfterAnUndoIsForAPersonToJudge(t *testing.T) {
	t.Parallel()
	s := refund(noKeys).reported(noAnswer).reported(success(applied("re_1"))).checked(applied("re_1")).compensated(cancel, "re_1")

	s.settled().checked(failed("re_1"), applied("re_2"))

	assert.Equal(t, rules.InReview, s.verdict().State)
	assert.Contains(t, s.explanation().Headline, "A second refund has turned up")
	assert.Equal(t, rules.Resolved, s.decided(rules.DecidedResolve).verdict().State)
}

func TestAnEffectThatWasTakenBackAndThenFailsIsForAPersonToJudge(t *testing.T) {
	t.Parallel()
	takenBack := func() *story { return refunded().compensated(chargeAgain, "re_1").settled() }
	cancelled := failed("re_1")
	cancelled.ProviderStatus = "Voided"

	stories{
		"failed":            takenBack().checked(failed("re_1")),
		"accepted at first": refunded().excluded().compensated(chargeAgain, "re_1").settled().checked(failed("re_1")),
	}.haveState(t, rules.InReview)
	stories{
		"ended by the task": takenBack().checked(cancelled),
		"removed":           refunded().compensated(cancel, "re_1").settled().checked(failed("re_1")),
		"closed since":      takenBack().checked(failed("re_1")).decided(rules.DecidedResolve),
	}.haveState(t, rules.Compensated)
}

func TestAnUndoTakesNothingBackOfAnEffectThatHasFailed(t *testing.T) {
	t.Parallel()
	send := func(seen rules.Effect) rules.Permission {
		original := refunded().settled().checked(seen)
		approval := rules.Approval{Asked: aimed(rules.Compensation{Undoes: true}, "re_1"), Effects: original.verdict().Effects}
		approval.Asked.Route = original.Route
		return refund(func(s *story) { s.Approval = &approval }).checked().send(approver)
	}

	assert.Equal(t, rules.Allowed, send(applied("re_1")).Mode)
	assert.Equal(t, rules.NothingToUndo, send(failed("re_1")).Obstacle)
}

func TestARemovalIsReadBackOnceItHasHadTimeToShow(t *testing.T) {
	t.Parallel()
	s := refunded().compensated(cancel, "re_1")
	assert.Equal(t, rules.TaskCheck, s.verdict().Next.Task)

	assert.Empty(t, s.settled().checked().verdict().Next.Task)
}

func TestAnOperationIsCalledOffByWhatAPersonMayHaveWished(t *testing.T) {
	t.Parallel()
	stories{
		"reopened":      refund().excluded().reopened(),
		"undo approved": refunded().followedUp(cancel, "re_1", rules.ReadyToRetry, rules.NotApplied),
		"gone":          refunded().settled().checkedSo(func(c *rules.Check) { c.Gone = []string{"re_1"} }),
	}.each(t, func(t *testing.T, s *story) { assert.True(t, s.verdict().CalledOff) })
	assert.False(t, refunded().settled().checked(failed("re_1")).verdict().CalledOff)
}

func TestAnUndoThatIsBuiltFromTheAmountAskedDoesNotUndoAnother(t *testing.T) {
	t.Parallel()
	debit := rules.Compensation{Name: "debit", Undoes: true, BuiltFrom: []string{"amount"}}
	paid := func(effect rules.Effect) *story {
		return refund(func(s *story) { s.contract.Compensations = []rules.Compensation{debit} }).sent(success(effect))
	}

	assert.False(t, paid(applied("re_1")).as(support).Offers[0].Manual)
	assert.True(t, paid(tooMuch).as(support).Offers[0].Manual)
	assert.Equal(t, rules.InReview, paid(tooMuch).compensated(debit, "re_1").verdict().State)
	asStoredUpToSchema19 := rules.Compensation{Name: debit.Name, Undoes: true}
	assert.Equal(t, rules.InReview, paid(tooMuch).compensated(asStoredUpToSchema19, "re_1").verdict().State)
}
