package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

// restored adds the attempt that stands for the calls which a restore has lost.
func (s *story) restored() *story {
	s.Restore.At = s.now
	return s.incomplete().amended(func(a *rules.Attempt) { a.Reply.Forgotten = true })
}

func TestNothingIsSentUntilARestoreIsAccountedFor(t *testing.T) {
	t.Parallel()
	s := refund().checked()
	assert.Equal(t, rules.Allowed, s.send(support).Mode)

	s.Restore = rules.Restore{At: s.now, Owed: true}

	assert.Equal(t, rules.Unsettled, s.send(support).Obstacle)
}

func TestARestoreEndsTheProposalsMadeBeforeIt(t *testing.T) {
	t.Parallel()
	s := refund().proposed(rules.ActionRetry)

	s.Restore.At = s.now.Add(-time.Second)
	assert.Empty(t, s.verdict().Proposals["proposal"].Lapsed)

	s.Restore.At = s.now
	assert.Contains(t, said(s.verdict().Proposals["proposal"].Lapsed), "restored")
}

func TestAnAmountApprovedBeforeARestoreNeedsApprovalAgain(t *testing.T) {
	t.Parallel()
	s := refund(limit(100)).decided(rules.DecidedAmount).restored().settled().checked()

	assert.Equal(t, rules.AboveLimit, s.send(support).Obstacle)
	assert.Equal(t, rules.Allowed, s.decided(rules.DecidedAmount).send(support).Mode)
}

func TestARestoreDoesNotHandAClaimantsCallToTheInbox(t *testing.T) {
	t.Parallel()
	s := refund(automatic).restored().wait(time.Hour).checked()
	assert.Equal(t, rules.Allowed, s.send(worker).Mode)

	s.Claimed = true

	assert.Equal(t, rules.NotAutomatic, s.send(worker).Obstacle)
}
