package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func disputedBeside(c *rules.Check) {
	c.Warned = []rules.Ended{{ID: "re_8", Warning: "It is disputed."}}
}

func cancelledBeside(c *rules.Check) { c.Cancelled = []rules.Ended{{ID: "re_9"}} }

func TestADoubtStopsEverySendAndClaimUntilAPersonReleasesIt(t *testing.T) {
	t.Parallel()
	stories{
		"It is disputed.":     refund().checkedSo(disputedBeside),
		"was cancelled":       refund().checkedSo(cancelledBeside),
		"has told of another": refund(noLookup, automatic).sent(busy).saw(rules.FromHint, rules.Effect{}).wait(time.Minute),
	}.each(t, func(t *testing.T, s *story) {
		s.Occasion = rules.JustChecked
		doubt := s.verdict().Doubt
		assert.NotEmpty(t, doubt)
		for _, answer := range []rules.Permission{s.send(worker), s.send(support), s.verdict().Claim} {
			assert.Equal(t, rules.IsStopped, answer.Obstacle)
			assert.Contains(t, said(answer.Reason), said(doubt))
		}
		assert.Contains(t, said(s.as(support).Actions[rules.ActionRetry].Reason), said(doubt))

		s.decided(rules.DecidedRelease)

		assert.Equal(t, rules.Allowed, s.send(support).Mode)
		assert.Equal(t, rules.Allowed, s.verdict().Claim.Mode)
	})
}

func TestAReleaseCoversWhatLaterChecksShowAgainAndNothingNew(t *testing.T) {
	t.Parallel()
	released := func() *story { return refund().checkedSo(cancelledBeside).decided(rules.DecidedRelease) }

	assert.Equal(t, rules.Allowed, released().checkedSo(cancelledBeside).send(support).Mode)
	assert.Equal(t, rules.IsStopped, released().checkedSo(disputedBeside).send(support).Obstacle)
}

func TestASecondDisputeOrCancelIsANewDoubt(t *testing.T) {
	t.Parallel()
	kinds := map[string]func(*rules.Check) *[]rules.Ended{
		"dispute": func(c *rules.Check) *[]rules.Ended { return &c.Warned },
		"cancel":  func(c *rules.Check) *[]rules.Ended { return &c.Cancelled },
	}
	for kind, listOf := range kinds {
		showing := func(ids ...string) func(*rules.Check) {
			return func(c *rules.Check) {
				for _, id := range ids {
					*listOf(c) = append(*listOf(c), rules.Ended{ID: id})
				}
			}
		}
		obstacle := func(first string, then ...string) rules.Obstacle {
			return refund().checkedSo(showing(first)).decided(rules.DecidedRelease).checked().checkedSo(showing(then...)).send(support).Obstacle
		}

		assert.Equal(t, rules.IsStopped, obstacle("re_8", "re_8", "re_9"), kind)
		assert.Equal(t, rules.IsStopped, obstacle("re_8", "re_9"), kind)
		assert.Equal(t, rules.IsStopped, obstacle("", "", ""), kind)
		assert.Zero(t, obstacle("re_8", "re_8"), kind)
		assert.Zero(t, obstacle("", ""), kind)
	}
}

func TestWhatWasCancelledBeforeARequestArrivedDoesNotStopIt(t *testing.T) {
	t.Parallel()
	s := refund(atIntake, automatic).checkedSo(cancelledBeside)
	assert.Equal(t, rules.Allowed, s.verdict().Send.Mode)

	assert.Equal(t, rules.Allowed, s.sent(busy).wait(time.Minute).checkedSo(cancelledBeside).send(worker).Mode)
}

func TestACancelFromLongAgoIsADoubtOnlyIfTheRefundWasSeenAlive(t *testing.T) {
	t.Parallel()
	longAgo := func(c *rules.Check) {
		c.Cancelled = []rules.Ended{{ID: "re_9", CreatedAt: c.StartedAt.AddDate(0, -3, 0)}}
	}

	assert.Empty(t, refund().checkedSo(longAgo).checkedSo(longAgo).verdict().Doubt)
	assert.Contains(t, said(refund().checked().checkedSo(longAgo).verdict().Doubt), "was cancelled")
}

func TestEveryDoubtIsWordedAndANewOneOutdatesTheForm(t *testing.T) {
	t.Parallel()
	s := refund().checkedSo(cancelledBeside)
	before := s.verdict()

	assert.Equal(t, before.Version, s.checkedSo(cancelledBeside).verdict().Version)
	after := s.checkedSo(disputedBeside).verdict()
	assert.NotEqual(t, before.Version, after.Version)
	assert.Contains(t, said(after.Doubt), said(before.Doubt))
	assert.Contains(t, said(after.Doubt), "It is disputed.")
}

func TestAProposalToSendLapsesAtADoubtThatItsAuthorDidNotSee(t *testing.T) {
	t.Parallel()
	s := refund().checkedSo(cancelledBeside)
	asked := rules.Ask{Kind: rules.ActionRetry, Send: true, Doubts: s.verdict().DoubtsPrint}
	s.Proposals = []rules.Proposal{{ID: "p", Author: support.ID, CreatedAt: s.now, Basis: s.verdict().Basis, Ask: asked}}

	assert.Empty(t, s.checkedSo(cancelledBeside).verdict().Proposals["p"].Lapsed)
	assert.Contains(t, said(s.checkedSo(disputedBeside).verdict().Proposals["p"].Lapsed), "speaks against the send")
}

func TestARerunThatArrivesBesideAStoppedRunIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	stopped := func(_ *story, r *rules.Relative) {
		r.State, r.Outcome, r.CalledOff = rules.ReadyToRetry, rules.NotApplied, true
	}

	assert.Equal(t, rules.IsStopped, refund(atIntake, beside(metStuck, stopped)).checked().verdict().Send.Obstacle)
}

func TestADuplicateThatReopensAfterAnUndoIsInDoubt(t *testing.T) {
	t.Parallel()
	s := refund(beside(smaller, standing(rules.Compensated, rules.Applied))).checked()
	s.DuplicateOf = "op_2"

	assert.Contains(t, said(s.verdict().Doubt), "stopped, undone or reopened")
}

func TestAnExclusionThatCameTooLateStopsTheSend(t *testing.T) {
	t.Parallel()
	assert.True(t, refund().decided(rules.DecidedStop).verdict().CalledOff)
	assert.Equal(t, rules.IsStopped, refund().decided(rules.DecidedStop).checked().send(worker).Obstacle)
}

func TestATwinsEndIsADoubtOnceAndStaysOneUntilTheRelease(t *testing.T) {
	t.Parallel()
	s := refund(beside(metStuck, standing(rules.Excluded, rules.NotSent))).checked()
	assert.Equal(t, []string{"op_2"}, s.verdict().Outlived)

	s.decided(rules.DecidedOutlived, "op_2")
	assert.Empty(t, s.verdict().Outlived)
	assert.Equal(t, rules.IsStopped, s.send(worker).Obstacle)

	assert.Equal(t, rules.Allowed, s.decided(rules.DecidedRelease).send(support).Mode)
}

func TestAnExclusionOfAPendingEffectEndsWhenThatIsFinished(t *testing.T) {
	t.Parallel()
	finishedAfter := func(category rules.Category) rules.Verdict {
		s := refund().sent(success(pending("re_1"))).excluded()
		s.Decisions[0].Category = category
		return s.settled().checked(applied("re_1")).verdict()
	}

	assert.True(t, finishedAfter(rules.SettledAnotherWay).Contradicted)
	assert.False(t, finishedAfter(rules.Accepted).Contradicted)
	assert.False(t, refunded().excluded().settled().checked(applied("re_1")).verdict().Contradicted)
}
