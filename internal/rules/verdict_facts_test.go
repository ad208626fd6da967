package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

func TestAnExplanationClaimsNoMoreThanItsEvidence(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		story       *story
		says, never string
	}{
		"a reply":              {refunded(), "Stripe confirms", "Unknown"},
		"a timeout":            {refund().sent(noAnswer), "may already have been refunded", "failed"},
		"a crash":              {refund().calling().settled(), "no answer came", "We sent"},
		"hidden retries":       {refund().reported(busy).incomplete(), "listed every call", "Not applied"},
		"an early check":       {refund().sent(noAnswer).checked(), "too early", "Not applied"},
		"a failed check":       {refund().sent(noAnswer).checkFailed(), "check failed", "found no"},
		"an unreliable check":  {refund(unreliableLookup).sent(noAnswer).settled().checked(), "can miss things", "Not applied"},
		"a check after a 500":  {refund().sent(stored500).settled().checked(), "may still finish", "Not applied"},
		"a failed effect seen": {refund().sent(noAnswer).checked(failed("re_1")), "no refund that went through", "found nothing"},
		"proof":                {refund().sent(noAnswer).settled().checked(), "late enough to be sure", "A person"},
		"a finding of absence": {refund(noLookup).sent(noAnswer).settled().foundAbsent(), "A person found nothing", "A check"},
		"a finding, described": {refund().reported(noAnswer).settled().foundAbsent().decided(rules.DecidedDescribed), "a person found nothing", "nothing at Stripe"},
		"a finding":            {refund(noLookup).sent(noAnswer).saw(rules.FromFinding, applied("re_1")), "a person saw", "confirms"},
		"a report":             {refund(noLookup).reported(success(applied("re_1"))), "only the workflow says", "confirms"},
		"a pending report":     {refund(noLookup).reported(success(pending("re_1"))), "only the workflow says", "Stripe is"},
		"a report not found":   {refund().reported(success(applied("re_1"))).settled().checked(), "did not find it", "could not have seen"},
		"a report overruled":   {refund().reported(success(applied("re_1"))).settled().foundAbsent(), "A person found nothing", "failed"},
		"an unchecked call":    {refunded().reported(noAnswer), "nobody has checked", "Unknown"},
		"a failed refund":      {refund().sent(success(failed("re_1"))), "failed at Stripe", "issued"},
		"a mismatch":           {refundedTwice(), "has 2", "issued"},
		"a lookalike":          {refund().metLookalike(applied("re_9")), "We can see a refund", "has not been issued"},
		"a lookalike, proof":   {refund().sent(noAnswer).settled().metLookalike(applied("re_9")), "Our own attempt did not go through", "found no"},
		"a lookalike, closed":  {refund().metLookalike(applied("re_9")).excluded(), "We can see a refund", "are confirming"},
		"excluded unknown":     {refund().sent(noAnswer).excluded(), "could not confirm", "did not issue"},
		"an excluded task":     {refund(manualTask).excluded(), "set aside", "must carry out"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := test.story.explanation()
			words := e.Headline + " " + e.Detail + " " + e.ForCaller + " " + wording.Tell(test.story.verdict(), money.ISODecimals).String()
			assert.Contains(t, words, test.says)
			assert.NotContains(t, words, test.never)
		})
	}
}

func TestASuccessIsMarkedWhileOnlyTheCallerVouchesForIt(t *testing.T) {
	t.Parallel()
	s := refund(noLookup).reported(success(applied("re_1")))

	assert.True(t, s.explanation().OnlyReported)
	assert.False(t, s.saw(rules.FromEvent, applied("re_1")).explanation().OnlyReported)
}

func TestACallerIsToldToCarryOnOnlyOnceItIsResolved(t *testing.T) {
	t.Parallel()
	assert.Contains(t, refunded().explanation().ForCaller, "carry on")
	stories{
		"unknown":  refund().sent(noAnswer),
		"pending":  refund().sent(success(pending("re_1"))),
		"refused":  refund().sent(busy),
		"declined": refund().declined(),
	}.each(t, func(t *testing.T, s *story) {
		assert.Contains(t, s.explanation().ForCaller, "Do not make the call")
	})
}

func TestACallerIsToldWhenOnlyAPersonCanAct(t *testing.T) {
	t.Parallel()
	assert.Contains(t, refund().sent(noAnswer).explanation().ForCaller, "following it up")
	stories{
		"unknown": refund(noLookup, noKeys).sent(noAnswer),
		"refused": refund().sent(busy),
	}.each(t, func(t *testing.T, s *story) {
		assert.Contains(t, s.explanation().ForCaller, "waits in the inbox for a person")
	})
}

func TestTheCustomerOfAWrongResultIsToldWhatWasPaidAndWhatWasDue(t *testing.T) {
	t.Parallel()
	told := func(s *story) wording.ForCustomer { return wording.Tell(s.verdict(), money.ISODecimals) }
	euros := func(s *story) { s.Revisions[0].Amount = &rules.Amount{Minor: 4900, Currency: "EUR"} }
	doubled := applied("re_1")
	doubled.Amount, doubled.Differs = &rules.Amount{Minor: 9800, Currency: "EUR"}, []string{"amount"}
	undo := rules.Compensation{Name: "recharge", Undoes: true, Manual: true}

	undoing := refund(euros).sent(success(doubled)).followedUp(undo, "re_1", rules.InReview, rules.NotSent)
	assert.Contains(t, told(undoing).String(), "undo the refund of €98.00, which should have been €49.00")

	flagged := refund(euros).sent(success(applied("re_1"))).decided(rules.DecidedFlag)
	assert.Equal(t, wording.Problem, told(flagged).News)
	assert.Regexp(t, "€49.00 was issued.*sorry", told(flagged.excluded()).String())
}
