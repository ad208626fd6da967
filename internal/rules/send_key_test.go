package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func retains(d time.Duration) func(*story) { return func(s *story) { s.contract.Retention = d } }

func TestAnOpenAttemptIsResentOnlyWhileTheKeyHolds(t *testing.T) {
	t.Parallel()
	lost := func(changes ...func(*story)) *story { return refund(noLookup).with(changes...).sent(noAnswer) }
	stories{
		"no keys":                  lost(noKeys),
		"no keys at the time":      lost(noKeys).with(retains(retention)),
		"no keys any more":         lost().with(noKeys),
		"another key":              lost().amended(func(a *rules.Attempt) { a.Key = "other" }).sent(noAnswer),
		"no key":                   lost().amended(func(a *rules.Attempt) { a.Key = "" }),
		"other bytes":              lost().amended(func(a *rules.Attempt) { a.Wire = "other" }),
		"another address":          lost().with(func(s *story) { s.Route.Address = "other.example" }),
		"another account":          lost().with(func(s *story) { s.Route.Account = "acct_2" }),
		"another credential":       lost().with(func(s *story) { s.Route.Credential = "second" }),
		"an undated first use":     lost().amended(func(a *rules.Attempt) { a.StartedAt = time.Time{} }).sent(noAnswer),
		"an incomplete report":     refund(noLookup).reported(noAnswer).incomplete(),
		"an error stored under it": refund(noLookup).sent(stored500),
	}.mayNotSend(t, rules.Unsettled)
	stories{
		"the same key, bytes and route": lost().sent(noAnswer),
		"expired but proved absent":     refund().sent(noAnswer).wait(25 * time.Hour),
		"expired but found absent":      lost().wait(25 * time.Hour).foundAbsent(),
		"no keys but refused":           refund(noLookup, noKeys).sent(busy),
		"no keys but repeatable":        lost(noKeys, func(s *story) { s.contract.Repeatable = true }),
	}.maySend(t)
}

func TestTheKeyHoldsUntilAMarginBeforeTheProviderMayForgetIt(t *testing.T) {
	t.Parallel()
	const fullDay, halfDay = retention - retention/20 - timeout, (retention-retention/20)/2 - timeout
	for name, test := range map[string]struct {
		story *story
		holds time.Duration
	}{
		"a twentieth":                    {refund(noLookup).sent(noAnswer), fullDay},
		"settle, if that is longer":      {refund(noLookup, retains(10*time.Minute)).sent(noAnswer), 10*time.Minute - settle - timeout},
		"from the first use":             {refund(noLookup).sent(busy).wait(time.Hour).sent(noAnswer), fullDay},
		"not from a call never sent":     {refund(noLookup).sent(unreachable).wait(time.Hour).sent(noAnswer), time.Hour + fullDay},
		"from a caller's hidden use":     {refund(noLookup).wait(time.Hour).reported(busy).incomplete().settled().foundAbsent().sent(noAnswer), fullDay},
		"the saved retention, shorter":   {refund(noLookup, retains(retention/2)).sent(noAnswer).with(retains(retention)), halfDay},
		"the present retention, shorter": {refund(noLookup).sent(noAnswer).with(retains(retention / 2)), halfDay},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, end := test.story, start.Add(test.holds)
			assert.Equal(t, end, s.verdict().ProtectedUntil)
			assert.Equal(t, rules.Allowed, s.until(end.Add(-time.Nanosecond)).send(support).Mode)
			assert.Equal(t, rules.Unsettled, s.until(end).send(support).Obstacle)
			assert.Zero(t, s.verdict().ProtectedUntil)
		})
	}
}
