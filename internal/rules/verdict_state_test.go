package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

func manualTask(s *story) { s.contract = rules.Contract{Configured: true, Manual: true} }

func (all stories) haveState(t *testing.T, want rules.State) {
	t.Helper()
	all.each(t, func(t *testing.T, s *story) {
		verdict := s.verdict()
		assert.Equal(t, want, verdict.State)
		if want == rules.InReview {
			assert.NotEmpty(t, wording.Explain(verdict, money.ISODecimals).Question)
		}
	})
}

func TestAnOpenStateSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	stories{
		"a first turn":    refund(),
		"backoff":         refund(automatic).sent(busy),
		"a pause":         refund(paused).wait(30 * day),
		"an earlier step": refund(after(rules.Checking, rules.Unknown)),
		"a safe resend":   refund(automatic, noLookup).sent(noAnswer),
	}.haveState(t, rules.Queued)
	stories{"an answer": refund().calling()}.haveState(t, rules.InFlight)
	stories{
		"a check":          refund().sent(noAnswer),
		"a pending refund": refund().sent(success(pending("re_1"))).wait(45*day - time.Nanosecond),
		"an event":         refund(noLookup, func(s *story) { s.contract.Events = true }).sent(success(pending("re_1"))),
	}.haveState(t, rules.Checking)
	stories{
		"a retry after a 429":   refund().sent(busy),
		"a retry after proof":   refund().sent(noAnswer).settled().checked(),
		"a retry under the key": refund(noLookup).sent(noAnswer),
		"a person's first send": refund(personOnly),
	}.haveState(t, rules.ReadyToRetry)
	stories{
		"access":    refund(automatic).sent(noAccess),
		"input":     refund(automatic).sent(invalid),
		"a payload": refund(malformed),
	}.haveState(t, rules.AwaitingRepair)
	stories{"an approver": refund(noLookup, noKeys).sent(noAnswer).settled().proposed(rules.ActionFinding)}.haveState(t, rules.AwaitingApproval)
}

func TestWhatTheInboxCannotSettleGoesToReviewWithAQuestion(t *testing.T) {
	t.Parallel()
	stories{
		"an expired key, no lookup":  refund(noLookup).sent(noAnswer).wait(25 * time.Hour),
		"a stored 500":               refund().sent(stored500).settled().checked(),
		"a lookalike":                refund().metLookalike(applied("re_9")),
		"a mismatch":                 refund().sent(noAnswer).checked(applied("re_1"), applied("re_2")),
		"an unknown neighbour":       refund(neighbour),
		"pending for 45 days":        refund().sent(success(pending("re_1"))).wait(45 * day),
		"pending, nothing to ask":    refund(noLookup).sent(success(pending("re_1"))),
		"the window over, unknown":   refund(automatic).sent(noAnswer).checkFailed().settled().wait(window),
		"the window over, refused":   refund(automatic).sent(busy).wait(window),
		"the window over, unchecked": refund().checkFailed().wait(window),
		"a task":                     refund(manualTask),
		"no destination":             refund(func(s *story) { s.contract = rules.Contract{} }).reported(noAnswer),
	}.haveState(t, rules.InReview)
}

func TestAClosedStateSaysHowItEnded(t *testing.T) {
	t.Parallel()
	stories{
		"applied":                 refund().sent(success(applied("re_1"))),
		"a task done":             refund(manualTask).saw(rules.FromFinding, applied("")),
		"right after all":         refund().sent(success(applied("re_1"))).reopened().decided(rules.DecidedResolve),
		"applied once reopened":   refund().excluded().reopened().sent(success(applied("re_1"))),
		"applied once reinstated": refund().declined().decided(rules.DecidedReinstate).sent(success(applied("re_1"))),
	}.haveState(t, rules.Resolved)
	stories{
		"set aside":                  refund().sent(noAnswer).excluded(),
		"set aside, proved absent":   refund().sent(noAnswer).excluded().settled().checked(),
		"set aside with its effects": refund().checked(applied("re_2"), applied("re_1")).excluded().checked(applied("re_1"), applied("re_2")),
	}.haveState(t, rules.Excluded)
	stories{"not eligible": refund().declined()}.haveState(t, rules.Declined)
}

func TestEvidenceAgainstAResolvedOperationReopensIt(t *testing.T) {
	t.Parallel()
	done := func() *story { return refund(automatic).sent(success(applied("re_1"))).wait(day) }
	stories{
		"it failed later":     done().saw(rules.FromEvent, failed("re_1")),
		"a second one showed": done().checked(applied("re_1"), applied("re_2")),
	}.haveState(t, rules.InReview)
}

func TestEvidenceAgainstAnExclusionOrADeclineReopensIt(t *testing.T) {
	t.Parallel()
	stories{
		"excluded unknown, then applied": refund().sent(noAnswer).excluded().checked(applied("re_1")),
		"excluded pending, then failed":  refund().sent(success(pending("re_1"))).excluded().checked(failed("re_1")),
		"declined, then applied":         refund().declined().reported(noAnswer).checked(applied("re_1")),
	}.each(t, func(t *testing.T, s *story) {
		assert.True(t, s.verdict().Contradicted)
		assert.Equal(t, rules.InReview, s.verdict().State)
		assert.False(t, s.reopened().verdict().Contradicted)
		assert.Equal(t, rules.InReview, s.verdict().State)
	})
}

func TestAReopenedResultWaitsForAPersonWhateverChecksRepeat(t *testing.T) {
	t.Parallel()
	stories{
		"the same effect":     refund().sent(success(applied("re_1"))).reopened().checked(applied("re_1")),
		"a failed one too":    refund().sent(success(applied("re_1"))).reopened().checked(applied("re_1"), failed("re_0")),
		"its id, learnt late": refund().sent(success(applied(""))).reopened().checked(applied("re_1")),
	}.haveState(t, rules.InReview)
}

func TestTheSuggestionIsTheSafestStepForward(t *testing.T) {
	t.Parallel()
	for want, s := range map[rules.Action]*story{
		"":                     refund().calling(),
		rules.ActionCheck:      refund().sent(noAnswer),
		rules.ActionRetry:      refund().sent(busy),
		rules.ActionFinding:    refund().sent(stored500).settled().checked(),
		rules.ActionLink:       refund().metLookalike(applied("re_9")),
		rules.ActionCompensate: refund().checked(applied("re_1"), applied("re_2")),
		rules.ActionResolve:    refund().sent(success(applied("re_1"))).reopened(),
		rules.ActionComplete:   refund(manualTask),
		rules.ActionRevise:     refund(malformed),
	} {
		assert.Equal(t, want, s.verdict().Suggested)
		assert.False(t, s.verdict().AsksToSend)
	}
	for _, s := range []*story{refund().sent(success(failed("re_1"))), refund(limit(1))} {
		assert.Equal(t, rules.ActionRetry, s.verdict().Suggested)
		assert.True(t, s.verdict().AsksToSend)
	}
}
