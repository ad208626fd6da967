package policy_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config/policy"
)

func FuzzAPolicyAnswersOrSaysWhyNotAndAlwaysTheSame(f *testing.F) {
	for _, expression := range []string{
		`received_at - date(facts.charged_at) <= duration("24h")`,
		`"plan" in facts && lower(facts.plan) matches "^pro" ? facts.amount / 3 < 1e3 : false`,
		`any(facts.items, .price % 2 > abs(facts.amount)) || len(facts.items[0:1]) == 1`,
		`received_at.In(timezone(facts.plan)).Weekday().String() not in ["Sunday"]`,
		`all(map(facts.items, #.price), # > 0) and {a: true}.a`,
	} {
		f.Add(expression, []byte(`{"charged_at": "2026-11-30T10:10:00Z", "plan": "Pro", "amount": 30, "items": [{"price": 5}]}`))
		f.Add(expression, []byte(`{"charged_at": 3, "plan": null, "amount": "x", "items": {}}`))
	}
	received := time.Date(2026, time.December, 1, 10, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, expression string, facts []byte) {
		compiled, err := policy.Compile("1", expression)
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
			return
		}
		answer := compiled.Decide(received, facts)
		require.NotEqual(t, answer.Eligible == nil, answer.Problem == "")
		require.Equal(t, answer, compiled.Decide(received.In(time.FixedZone("", 13*3600)), facts))
	})
}
