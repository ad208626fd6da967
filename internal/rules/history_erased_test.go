package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func erased(s *story) { s.Erased = true }

func TestErasureKeepsTheOutcomeAndLeavesTheRestToAPerson(t *testing.T) {
	t.Parallel()
	stories{
		"never sent": refund(automatic),
		"refused":    refund(automatic).sent(busy),
		"unknown":    refund(automatic).sent(noAnswer).settled(),
		"pending":    refund(automatic).sent(success(pending("re_1"))),
	}.each(t, func(t *testing.T, s *story) {
		before := s.verdict().Outcome
		verdict := s.with(erased).as(support)

		assert.Equal(t, before, verdict.Outcome)
		assert.Equal(t, rules.InReview, verdict.State)
		assert.Empty(t, verdict.Next)
		assert.False(t, verdict.Actions[rules.ActionCheck].Possible())
		assert.False(t, s.send(support).Possible())
		assert.True(t, verdict.Actions[rules.ActionExclude].Possible())
	})
}

func TestAnErasedOperationOffersAFindingOnlyWhileItsOutcomeIsInDoubt(t *testing.T) {
	t.Parallel()
	finding := func(s *story) rules.Permission { return s.with(erased).as(support).Actions[rules.ActionFinding] }

	assert.Equal(t, rules.Proposes, finding(refund().sent(noAnswer).settled()).Mode)
	assert.Equal(t, rules.Proposes, finding(refund().sent(success(pending("re_1"))).settled()).Mode)
	assert.Equal(t, rules.NothingToFind, finding(refund().sent(noAnswer).settled().checked()).Reason)
}

func TestNobodyIsAskedWhetherToSendAnErasedOperation(t *testing.T) {
	t.Parallel()
	s := refund().metLookalike(applied("re_9"))
	assert.True(t, s.verdict().AsksAboutHold)

	assert.False(t, s.with(erased).verdict().AsksAboutHold)
}
