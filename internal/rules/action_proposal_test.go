package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func awaitingFinding() *story {
	return refund(unreliableLookup).sent(noAnswer).settled().proposed(rules.ActionFinding)
}

func TestAProposalLapsesWhenWhatItsAuthorSawChanges(t *testing.T) {
	t.Parallel()
	stories{
		"the outcome":     awaitingFinding().checked(pending("re_1")),
		"the revision":    awaitingFinding().freshKey(),
		"the attempts":    awaitingFinding().reported(busy),
		"the lookalikes":  awaitingFinding().metLookalike(applied("re_9")),
		"a late reply":    refund().calling().settled().proposed(rules.ActionFinding).answered(stored500),
		"it was excluded": awaitingFinding().excluded(),
		"seven days":      awaitingFinding().wait(7 * day),
	}.each(t, func(t *testing.T, s *story) {
		verdict := s.as(approver)
		assert.NotEmpty(t, verdict.Proposals["proposal"].Lapsed)
		assert.False(t, verdict.Proposals["proposal"].Decide.Possible())
		assert.NotEqual(t, rules.AwaitingApproval, verdict.State)
	})
}

func TestAProposalOutlastsWhatChangesNothing(t *testing.T) {
	t.Parallel()
	stories{
		"a check that finds nothing": awaitingFinding().checked(),
		"a check that fails":         awaitingFinding().checkFailed(),
		"almost seven days":          awaitingFinding().wait(7*day - time.Nanosecond),
		"lookalikes in a new order":  refund().metLookalike(applied("a"), applied("b")).proposed(rules.ActionRetry).metLookalike(applied("b"), applied("a")),
	}.each(t, func(t *testing.T, s *story) {
		assert.Equal(t, rules.Allowed, s.as(approver).Proposals["proposal"].Decide.Mode)
	})
}

func TestOnlyAnotherApproverDecidesAProposal(t *testing.T) {
	t.Parallel()
	for _, actor := range []rules.Actor{worker, support, manager, admin} {
		assert.False(t, rules.Proposal{Author: 9}.MayDecide(actor).Possible())
	}
	named := func(email string) rules.Proposal {
		return rules.Proposal{Ask: rules.Ask{Compensation: aimed(rules.Compensation{Approvers: []string{email}}, "")}}
	}
	assert.False(t, rules.Proposal{Author: approver.ID}.MayDecide(approver).Possible())
	assert.False(t, rules.Proposal{SignedBy: []rules.UserID{approver.ID}}.MayDecide(approver).Possible())
	assert.False(t, named("cfo@example.com").MayDecide(approver).Possible())
	assert.True(t, named(approver.Email).MayDecide(approver).Possible())
}

func TestAWaitingProposalHoldsBackOtherProposalsAndEverySend(t *testing.T) {
	t.Parallel()
	s := refund(automatic, noLookup).sent(noAnswer).settled().proposed(rules.ActionExclude)

	assert.Equal(t, rules.Proposed, s.as(support).Actions[rules.ActionFinding].Obstacle)
	assert.Equal(t, rules.Proposed, s.send(worker).Obstacle)
	assert.Equal(t, rules.Proposed, s.send(support).Obstacle)
	assert.Equal(t, rules.Proposed, s.verdict().Claim.Obstacle)
}

func TestAProposalThatWasNotApprovedLeavesItToAPerson(t *testing.T) {
	t.Parallel()
	stories{
		"rejected":                  refund(automatic, stopped).sent(busy).wait(time.Minute),
		"lapsed by this very check": refund(automatic).sent(noAnswer).settled().proposed(rules.ActionFinding),
		"lapsed with time":          refund(automatic).sent(busy).proposed(rules.ActionExclude).wait(7 * day),
	}.each(t, func(t *testing.T, s *story) {
		assert.Equal(t, rules.IsStopped, s.checked().send(worker).Obstacle)
		assert.Equal(t, rules.IsStopped, s.verdict().Claim.Obstacle)
		assert.NotEqual(t, rules.TaskSend, s.verdict().Next.Task)
		assert.Equal(t, rules.Allowed, s.as(support).Actions[rules.ActionRetry].Mode)
	})
	assert.False(t, refund(stopped).sent(success(pending("re_1"))).verdict().Stopped, "there is no send left to stop")
}

func TestOnlyProofOfAbsenceSparesARequestToExclude(t *testing.T) {
	t.Parallel()
	asked := func() *story { return refund().sent(noAnswer).proposed(rules.ActionExclude).settled() }

	assert.Empty(t, asked().checked().verdict().Proposals["proposal"].Lapsed)
	assert.NotEmpty(t, asked().checked(pending("re_1")).verdict().Proposals["proposal"].Lapsed)
	assert.NotEmpty(t, asked().metLookalike(applied("re_9")).verdict().Proposals["proposal"].Lapsed)
}

func TestTheVersionMovesOnlyWithWhatADecisionRestsOn(t *testing.T) {
	t.Parallel()
	seen := refund().sent(busy).verdict().Version

	assert.Equal(t, seen, refund().sent(busy).checked().wait(time.Hour).as(support).Version)
	assert.NotEqual(t, seen, refund().sent(busy).sent(busy).verdict().Version)
	assert.NotEqual(t, seen, refund().sent(busy).metLookalike(applied("re_9")).verdict().Version)
	assert.NotEqual(t, seen, refund().sent(busy).excluded().reopened().verdict().Version)
}
