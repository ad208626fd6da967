package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

// stories holds histories by the sentence that describes each.
type stories map[string]*story

func (all stories) each(t *testing.T, test func(*testing.T, *story)) {
	t.Helper()
	for name, s := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func (all stories) haveOutcome(t *testing.T, want rules.Outcome) {
	t.Helper()
	all.each(t, func(t *testing.T, s *story) { assert.Equal(t, want, s.verdict().Outcome) })
}

func TestTheOutcomeIsNotSentWhileNothingHasReachedTheProvider(t *testing.T) {
	t.Parallel()
	stories{
		"no attempt":    refund(),
		"no connection": refund().sent(unreachable).sent(unreachable),
		"a bad payload": refund(malformed),
	}.haveOutcome(t, rules.NotSent)
}

func TestTheOutcomeIsNotAppliedWhenEveryAttemptIsKnownToHaveFailed(t *testing.T) {
	t.Parallel()
	stories{
		"a 429":                          refund().sent(busy),
		"a 401":                          refund().sent(noAccess),
		"a 400":                          refund().sent(invalid),
		"a 200 that says failed":         refund().sent(success(failed("re_1"))),
		"a complete report of a refusal": refund().reported(busy),
		"a success that failed later":    refund().sent(success(applied("re_1"))).wait(day).checked(failed("re_1")),
	}.haveOutcome(t, rules.NotApplied)
}

func TestTheOutcomeIsUnknownWhileAnAttemptIsOpen(t *testing.T) {
	t.Parallel()
	stories{
		"still out":                         refund().calling(),
		"past its deadline with no result":  refund().calling().wait(timeout),
		"a timeout":                         refund().sent(noAnswer),
		"a server error":                    refund().sent(stored500),
		"a key mismatch":                    refund().sent(keyMismatch),
		"a timeout, then a 401":             refund().sent(noAnswer).sent(noAccess),
		"a timeout, then a 429":             refund().sent(noAnswer).sent(busy),
		"a timeout, then no connection":     refund().sent(noAnswer).sent(unreachable),
		"a timeout, then a year":            refund().sent(noAnswer).wait(365 * day),
		"a timeout, then an exclusion":      refund().sent(noAnswer).excluded(),
		"an incomplete report of a refusal": refund().reported(busy).incomplete(),
		"a failed effect found":             refund().sent(noAnswer).checked(failed("re_1")),
		"a failed effect replayed":          refund().sent(noAnswer).sent(replay(failed("re_1"))),
		"the effect found has since failed": refund().sent(noAnswer).checked(applied("re_1")).saw(rules.FromEvent, failed("re_1")),
		"a lookalike of the same amount":    refund().sent(noAnswer).metLookalike(applied("re_1")),
		"a call made after the finding":     refund().sent(noAnswer).settled().foundAbsent().sent(noAnswer),
		"a call made after the proof":       refund().sent(noAnswer).settled().checked().sent(noAnswer),
		"a call reported after a cancel":    refund().sent(success(pending("re_1"))).compensated(cancel, "re_1").reported(noAnswer),
	}.haveOutcome(t, rules.Unknown)
}

func TestAnOpenAttemptIsSettledByFindingItsEffect(t *testing.T) {
	t.Parallel()
	stories{
		"by a check":                 refund().sent(noAnswer).checked(applied("re_1")),
		"by an unreliable lookup":    refund(unreliableLookup).sent(noAnswer).checked(applied("re_1")),
		"by an event":                refund().sent(stored500).saw(rules.FromEvent, applied("re_1")),
		"in the reply to a resend":   refund().sent(noAnswer).sent(success(applied("re_1"))),
		"by a link":                  refund().sent(noAnswer).metLookalike(applied("re_1")).saw(rules.FromCheck, applied("re_1")),
		"by an approved finding":     refund(noLookup).sent(noAnswer).settled().saw(rules.FromFinding, applied("re_1")),
		"next to an earlier failure": refund().sent(noAnswer).checked(failed("re_1"), applied("re_2")),
	}.haveOutcome(t, rules.Applied)
}

func TestAnOpenAttemptIsSettledByProofOrAFindingOfAbsence(t *testing.T) {
	t.Parallel()
	stories{
		"by reference":                     refund().sent(noAnswer).settled().checkedSo(func(c *rules.Check) { c.ListedPayment = false }),
		"by reference, beside a lookalike": refund().sent(noAnswer).settled().metLookalike(applied("re_9")),
		"by listing the payment":           refund(noReference).sent(noAnswer).settled().checked(),
		"by listing only unrelated ones":   refund(noReference).sent(noAnswer).settled().metLookalike(applied("re_9")).decided(rules.DecidedUnrelated, "re_9"),
		"by listing only failed ones":      refund(noReference).sent(noAnswer).settled().metLookalike(failed("re_9")),
		"by finding only a failed effect":  refund().sent(noAnswer).settled().checked(failed("re_1")),
		"under a rotated credential":       refund().sent(noAnswer).settled().checkedSo(func(c *rules.Check) { c.Route.Credential = "second" }),
		"for hidden retries":               refund().reported(noAnswer).incomplete().wait(settle).checked(),
		"by a finding":                     refund(noLookup).sent(noAnswer).settled().foundAbsent(),
		"by a finding after a 500":         refund().sent(stored500).settled().foundAbsent(),
		"by a finding against a report":    refund().reported(success(applied("re_1"))).settled().checked().foundAbsent(),
	}.haveOutcome(t, rules.NotApplied)
}

func TestAbsenceIsNotProvedIfAnyConditionIsMissing(t *testing.T) {
	t.Parallel()
	lost := func(changes ...func(*story)) *story { return refund(changes...).sent(noAnswer).settled() }
	unlisted := func(c *rules.Check) { c.ListedPayment = false }
	settles := func(d time.Duration) func(*story) { return func(s *story) { s.contract.Settle = d } }
	stories{
		"the lookup is unreliable":           lost(unreliableLookup).checked(),
		"it was unreliable when it ran":      lost().checkedSo(func(c *rules.Check) { c.Reliable = false }),
		"it is no longer called reliable":    lost().checked().with(unreliableLookup),
		"another address":                    lost().checkedSo(func(c *rules.Check) { c.Route.Address = "other.example" }),
		"another account":                    lost().checkedSo(func(c *rules.Check) { c.Route.Account = "acct_2" }),
		"another credential, payment unseen": lost().checkedSo(func(c *rules.Check) { c.Route.Credential, c.ListedPayment = "second", false }),
		"it began a moment too soon":         lost().wait(-time.Nanosecond).checked().wait(time.Hour),
		"settle has been shortened":          refund().sent(noAnswer).with(settles(0)).wait(timeout).checked(),
		"settle has been lengthened":         lost().with(settles(time.Hour)).checked(),
		"it came before the attempt":         refund(settles(0)).checked().reported(noAnswer),
		"a page was not read":                lost().checkedSo(func(c *rules.Check) { c.Failure = "page 2 timed out" }),
		"it saw a live effect":               lost().checked(applied("re_1")).saw(rules.FromEvent, failed("re_1")),
		"no reference and no list":           lost(noReference).checkedSo(unlisted),
		"another reference and no list":      lost().checkedSo(func(c *rules.Check) { c.Reference, c.ListedPayment = "other", false }),
		"no reference and a lookalike":       lost(noReference).metLookalike(applied("re_9")),
		"a key mismatch and no list":         refund().sent(keyMismatch).settled().checkedSo(unlisted),
		"the provider may finish later":      refund().sent(stored500).wait(30 * day).checked(),
	}.haveOutcome(t, rules.Unknown)
}

func TestASecondHandSuccessIsUnknownUntilACheckConfirmsIt(t *testing.T) {
	t.Parallel()
	stories{
		"reported":           refund().reported(success(applied("re_1"))),
		"replayed":           refund().sent(noAnswer).sent(replay(applied("re_1"))),
		"possibly replayed":  refund(func(s *story) { s.contract.MarksReplays = false }).sent(noAnswer).sent(success(applied("re_1"))),
		"reported, no id":    refund().reported(success(applied(""))),
		"reported, not seen": refund().reported(success(applied("re_1"))).settled().checked(),
	}.each(t, func(t *testing.T, s *story) {
		assert.Equal(t, rules.Unknown, s.checkFailed().verdict().Outcome)
		assert.Equal(t, rules.Pending, s.checked(pending("re_1")).verdict().Outcome, "the fresh read gives the status")
	})
}

func TestASecondHandSuccessStandsWhereNothingCanBeChecked(t *testing.T) {
	t.Parallel()
	stories{
		"reported": refund(noLookup).reported(success(applied("re_1"))).incomplete(),
		"replayed": refund(noLookup).sent(noAnswer).sent(replay(applied("re_1"))),
	}.haveOutcome(t, rules.Applied)
}

func TestASecondOrDifferentEffectIsAMismatch(t *testing.T) {
	t.Parallel()
	stories{
		"two live effects": refund().sent(success(applied("re_1"))).checked(applied("re_1"), pending("re_2")),
		"two without ids":  refund().sent(noAnswer).checked(applied(""), applied("")),
		"another amount":   refund().sent(success(rules.Effect{ID: "re_1", Status: rules.EffectApplied, Differs: []string{"amount"}})),
		"another currency": refund().sent(success(rules.Effect{ID: "re_1", Status: rules.EffectApplied, Amount: &rules.Amount{Minor: 3000, Currency: "USD"}})),
	}.haveOutcome(t, rules.Mismatch)
}

func TestOnlyAnOperationLeftUnknownCountsAgainstItsNeighbours(t *testing.T) {
	t.Parallel()
	assert.Equal(t, start.Add(timeout), refund().calling().verdict().UnknownFrom)
	longAgo := time.Unix(0, 0).UTC()
	assert.Equal(t, longAgo, refund().sent(noAnswer).calling().verdict().UnknownFrom)
	assert.Equal(t, longAgo, refund().sent(noAnswer).excluded().verdict().UnknownFrom)
	assert.Zero(t, refund().sent(busy).verdict().UnknownFrom)
}

func TestADescriptionProvesNothingAtAnotherAccount(t *testing.T) {
	t.Parallel()
	described := func(changes ...func(*story)) *story {
		s := refund(changes...).reported(noAnswer).settled().decided(rules.DecidedDescribed)
		s.Decisions[0].Provable = []rules.Seq{s.Attempts[0].Seq}
		return s
	}
	notSetUp := func(s *story) { s.Route = rules.Route{} }

	assert.Equal(t, rules.NotApplied, described().checked().verdict().Outcome)
	assert.Equal(t, rules.NotApplied, described(notSetUp).with(otherAccount).checked().verdict().Outcome)
	assert.Equal(t, rules.Unknown, described().with(otherAccount).checked().verdict().Outcome)
}
