package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func TestOlderNewsDoesNotOverturnAnAppliedEffect(t *testing.T) {
	t.Parallel()
	done := func() *story { return refund().sent(noAnswer).wait(time.Minute).checked(applied("re_1")) }
	stories{
		"an event out of order":      done().saw(rules.FromEvent, pending("re_1")),
		"a late report":              done().reported(success(pending("re_1"))),
		"a check that began earlier": done().wait(-time.Second).checked(pending("re_1")),
		"a lookup that can miss it":  done().with(unreliableLookup).settled().checked(),
	}.haveOutcome(t, rules.Applied)
}

func TestAFreshReadCanTakeAnEffectBackToPending(t *testing.T) {
	t.Parallel()
	assert.Equal(t, rules.Pending, refund().sent(success(applied("re_1"))).checked(pending("re_1")).verdict().Outcome)
}

func TestAFailedEffectStaysFailed(t *testing.T) {
	t.Parallel()
	s := refund().sent(success(failed("re_1"))).saw(rules.FromEvent, applied("re_1")).checked(applied("re_1"))
	assert.Equal(t, rules.NotApplied, s.verdict().Outcome)
}

func TestAnEffectSeenWithAndWithoutItsIDCountsOnce(t *testing.T) {
	t.Parallel()
	stories{
		"named by a later check":           refund().sent(success(applied(""))).checked(applied("re_1")),
		"named by a check during the call": refund().calling().checked(applied("re_1")).answered(success(applied(""))),
		"never named":                      refund().sent(success(pending(""))).checked(applied("")),
		"finished, says a finding":         refund(noLookup).sent(success(pending("re_1"))).settled().saw(rules.FromFinding, applied("")),
	}.each(t, func(t *testing.T, s *story) {
		assert.Equal(t, rules.Applied, s.verdict().Outcome)
		assert.Len(t, s.verdict().Effects, 1)
	})
}

func TestTheFailureOfAnEarlierCallDoesNotHideASuccessWithoutAnID(t *testing.T) {
	t.Parallel()
	s := refund().sent(success(failed(""))).freshKey().sent(success(applied(""))).checked(failed("re_1"))
	assert.Equal(t, rules.Applied, s.verdict().Outcome)
}

func TestASuccessWithoutAnIDCanStillBeSeenToFail(t *testing.T) {
	t.Parallel()
	stories{
		"it was the only call":    refund().sent(success(applied(""))).checked(failed("re_1")),
		"it was named while live": refund(unreliableLookup).sent(noAnswer).sent(success(applied(""))).checked(applied("re_1")).checked(failed("re_1")).settled().foundAbsent(),
		"nothing live is proved":  refund().sent(noAnswer).sent(success(applied(""))).settled().checked(failed("re_1")),
	}.haveOutcome(t, rules.NotApplied)
}

func TestALookalikeIsKnownUntilSomethingExplainsIt(t *testing.T) {
	t.Parallel()
	met := func() *story { return refund().metLookalike(applied("re_9")) }
	assert.Len(t, met().checkFailed().verdict().Lookalikes, 1)
	assert.Len(t, met().decided(rules.DecidedUnrelated, "re_8").verdict().Lookalikes, 1)
	assert.Empty(t, met().decided(rules.DecidedUnrelated, "re_9").verdict().Lookalikes)
	assert.Empty(t, met().saw(rules.FromCheck, applied("re_9")).verdict().Lookalikes)
	assert.Empty(t, met().checked().verdict().Lookalikes)
}

func TestTwoSuccessesOfARepeatableCallAreOneEffect(t *testing.T) {
	t.Parallel()
	s := refund(noLookup, noKeys, func(s *story) { s.contract.Repeatable = true })

	assert.Equal(t, rules.Resolved, s.sent(success(applied(""))).sent(success(applied(""))).verdict().State)
}

func TestHearingAgainOfAnOldFailureLeavesItCompensated(t *testing.T) {
	t.Parallel()
	s := refund(noLookup).reported(success(failed("re_1"))).reported(success(applied("re_2"))).compensated(chargeAgain, "re_2")

	assert.Equal(t, rules.Compensated, s.saw(rules.FromEvent, failed("re_1")).verdict().State)
}

func TestALateReportWithoutAnIDIsOfTheEffectThatWasSeenSinceItsCall(t *testing.T) {
	t.Parallel()
	seen := func() *story { return refund(noLookup).sent(noAnswer).settled().saw(rules.FromFinding, applied("")) }
	late := func(s *story) *story {
		return s.wait(time.Hour).reported(success(applied(""))).amended(func(a *rules.Attempt) { a.StartedAt = start })
	}

	assert.Equal(t, rules.Resolved, late(seen()).verdict().State)
	assert.True(t, late(seen().decided(rules.DecidedFlag)).verdict().Wrong, "it does not overturn a flag")
	assert.Equal(t, rules.Mismatch, seen().wait(time.Hour).reported(success(applied(""))).verdict().Outcome, "a later call made another")
}

func TestAReplyMayBeAReplayOfAClaimThatWasReportedLate(t *testing.T) {
	t.Parallel()
	s := refund(func(s *story) { s.contract.MarksReplays = false }).
		sent(rules.Reply{Result: rules.ResultNotSent}).amended(func(a *rules.Attempt) { a.Maker = rules.ByClaim }).
		sent(success(applied("re_1"))).reported(success(applied("re_1")))

	assert.Equal(t, rules.Unknown, s.verdict().Outcome)
	assert.Equal(t, rules.Applied, s.checked(applied("re_1")).verdict().Outcome)
}

func TestAFlagOutlastsTheNamingOfItsEffect(t *testing.T) {
	t.Parallel()
	s := refund().reported(success(applied(""))).decided(rules.DecidedFlag).saw(rules.FromFinding, applied("")).checked(applied("re_1"))

	assert.True(t, s.verdict().Wrong)
	assert.Equal(t, rules.InReview, s.verdict().State)
}

func TestAFindingWithoutAnIDIsNotAboutWhatHadEndedBeforeTheLastSend(t *testing.T) {
	t.Parallel()
	s := refund(noLookup).sent(success(pending("re_1"))).settled().foundAbsent().freshKey().calling().settled()

	verdict := s.saw(rules.FromFinding, applied("")).verdict()

	assert.Equal(t, rules.Applied, verdict.Outcome)
	assert.Equal(t, []string{""}, rules.StandingIDs(verdict.Effects))
}

func TestEffectsWithoutIDsAreToldApartByWhatMadeOrShowedThem(t *testing.T) {
	t.Parallel()
	made := success(applied(""))
	stories{
		"two calls under one key": refund(noLookup).sent(made).sent(made),
		"one item of two lists":   refund().checked(applied("")).checked(applied("")),
	}.haveOutcome(t, rules.Applied)
	stories{
		"two calls with no key":    refund(noLookup, noKeys).sent(made).sent(made),
		"two calls under two keys": refund(noLookup).sent(made).freshKey().sent(made),
		"two items of one list":    refund().checked(applied(""), applied("")),
	}.haveOutcome(t, rules.Mismatch)
}
