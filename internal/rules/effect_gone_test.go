package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func TestAnEffectThatTheProviderNoLongerHasIsGone(t *testing.T) {
	t.Parallel()
	stories{
		"a direct read":          refunded().with(unreliableLookup).checkedSo(func(c *rules.Check) { c.Gone = []string{"re_1"} }),
		"a list, late enough":    refunded().settled().checked(),
		"a list that had it":     refund().sent(noAnswer).settled().checked(applied("re_1")).wait(time.Second).checked(),
		"an undo that never ran": refunded().followedUp(cancel, "re_1", rules.Excluded, rules.NotSent).settled().checked(),
	}.each(t, func(t *testing.T, s *story) {
		verdict := s.with(automatic).as(support)
		assert.Equal(t, rules.NotApplied, verdict.Outcome)
		assert.Equal(t, rules.InReview, verdict.State)
		assert.True(t, verdict.Effects[0].Gone)
		assert.Equal(t, rules.SpentKey, s.checked().send(support).Obstacle)
		assert.Equal(t, rules.Proposes, verdict.Actions[rules.ActionRetry].Mode)
	})
}

func TestAReadThatCouldNotHaveShownAnEffectLeavesItStanding(t *testing.T) {
	t.Parallel()
	stories{
		"too early":         refunded().checked(),
		"a failed check":    refunded().settled().checkFailed(),
		"an unreliable one": refunded().with(unreliableLookup).settled().checked(),
		"a doubtful answer": refunded().settled().checkedSo(func(c *rules.Check) { c.Reliable = false }),
		"another reference": refunded().settled().checkedSo(func(c *rules.Check) { c.Reference = "other" }),
		"another address":   refunded().settled().checkedSo(func(c *rules.Check) { c.Route.Address, c.Gone = "other.example", []string{"re_1"} }),
		"another account":   refunded().settled().checkedSo(func(c *rules.Check) { c.Route.Account, c.Gone = "acct_2", []string{"re_1"} }),
		"being removed":     refunded().followedUp(cancel, "re_1", rules.Checking, rules.Unknown).settled().checked(),
		"shown again":       refunded().settled().checked().wait(time.Minute).checked(applied("re_1")),
	}.haveOutcome(t, rules.Applied)
}

func TestAnEffectStaysGoneOnceItIsSentAfresh(t *testing.T) {
	t.Parallel()
	s := refunded().settled().checked().freshKey().sent(success(applied("re_2")))
	assert.Equal(t, []string{"re_2"}, rules.StandingIDs(s.verdict().Effects))
}

func TestAListThatMissedAnEffectTooEarlyIsReadAgain(t *testing.T) {
	t.Parallel()
	s := refunded().with(manualLookup).checked()
	next := s.verdict().Next

	assert.Equal(t, rules.TaskCheck, next.Task)
	assert.Contains(t, s.explanation().Headline, "did not find it")
	assert.Equal(t, rules.NotApplied, s.until(next.At).checked().verdict().Outcome)
}
