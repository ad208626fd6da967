package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config/policy"
)

const facts = `{"charged_at": "2026-11-30T11:10:00+01:00", "plan": "pro", "seats": 3, "price": 0.1, "id": 9007199254740993,
	"vip": true, "nothing": null, "long": 0.12345678901234567890123, "vast": 1e999999999, "tags": ["a", "b"], "holes": [null],
	"sizes": [1, 2.5], "lines": [{"net": 5}, {"net": 7}], "account": {"age": 4}, "local": "2026-11-30 10:10:00"}`

var asked = time.Date(2026, 12, 1, 19, 0, 0, 0, time.FixedZone("", 9*60*60))

func decide(t *testing.T, expression string, received time.Time, facts string) policy.Answer {
	t.Helper()
	compiled, err := policy.Compile("1", expression)
	require.NoError(t, err, expression)
	return compiled.Decide(received, []byte(facts))
}

func TestClearAnswers(t *testing.T) {
	for expression, want := range map[string]bool{
		`received_at - date(facts.charged_at) <= duration("24h")`:                      true,
		`received_at - date(facts.charged_at) < duration("23h50m")`:                    false,
		`(received_at - date(facts.charged_at)).Hours() < 24`:                          true,
		`received_at < date(facts.charged_at) + facts.seats * duration("8h")`:          true,
		`received_at.Hour() == 10 && date(facts.charged_at).Hour() == 10`:              true,
		`received_at.In(timezone("Europe/Berlin")).Hour() == 11`:                       true,
		`received_at.Weekday().String() == "Tuesday"`:                                  true,
		`facts.price + 0.2 == 0.3 && facts.price * 3 <= 0.3 && facts.seats / 2 == 1.5`: true,
		`facts.id == 9007199254740992`:                                                 false,
		`facts.id > 9007199254740992.0`:                                                true,
		`facts.plan in ["pro", "team"] && "c" not in facts.tags && 2.5 in facts.sizes`: true,
		`all(facts.lines, .net >= 5) && any(facts.sizes, # > 2)`:                       true,
		`facts.vip || facts.missing`:                                                   true,
		`"coupon" in facts && facts.coupon == "x"`:                                     false,
		`facts["account"].age > 3 ? facts.vip : false`:                                 true,
		`facts.tags[-1] == "b" && len(facts.tags) == 2 && facts.plan matches "^p"`:     true,
		`1 < facts.seats < 3`:                                                          false,
	} {
		assert.Equal(t, policy.Answer{Eligible: &want}, decide(t, expression, asked, facts), expression)
	}
}

func TestAnUnclearAnswerNamesItsCause(t *testing.T) {
	for expression, cause := range map[string]string{
		`facts.missing == "x"`:             "facts.missing is missing",
		`facts.missing != "x"`:             "facts.missing is missing",
		`facts.missing not in ["x"]`:       "facts.missing is missing",
		`facts.account.owner.name == "x"`:  "facts.account.owner is missing",
		`facts.tags[2] == "x"`:             "facts.tags[2] is missing",
		`none(facts.lines, .gross == 1)`:   "gross is missing",
		`facts.nothing != "x"`:             "facts.nothing is null",
		`none(facts.holes, # contains "")`: "is null",
		`facts.seats != "3"`:               `facts.seats != "3" has no exact answer for a number and text`,
		`facts.seats in ["3"]`:             "a number and text",
		`facts.plan == true`:               "text and a boolean",
		`facts.plan`:                       "facts.plan is text",
		`facts.plan && true`:               "facts.plan is text",
		`!facts.seats`:                     "facts.seats is a number",
		`facts.seats startsWith "3"`:       "facts.seats is a number",
		`date(facts.seats) < received_at`:  "facts.seats is a number",
		`date(facts.local) < received_at`:  "facts.local is text",
		`facts.long > 0`:                   "facts.long has more digits",
		`facts.vast > 0`:                   "facts.vast has more digits",
		`facts.id * facts.id > 0`:          "no exact answer",
		`1 / (facts.seats - 3) > 0`:        "no exact answer",
	} {
		answer := decide(t, expression, asked, facts)
		assert.Nil(t, answer.Eligible, expression)
		assert.Contains(t, answer.Problem, cause, expression)
	}
	assert.Contains(t, decide(t, `facts.vip`, asked, "").Problem, "facts.vip is missing")
	assert.Contains(t, decide(t, `received_at.Year() > 2000`, time.Time{}, facts).Problem, "request.received_at")
	assert.True(t, decide(t, `facts.vip`, time.Time{}, facts).Yes())
	many := `{"list": [` + strings.Repeat("1,", 5000) + `1]}`
	assert.Contains(t, decide(t, `all(facts.list, # in facts.list)`, asked, many).Problem, "steps")
}

func TestWhatDoesNotCompile(t *testing.T) {
	for expression, why := range map[string]string{
		`now() > received_at`:                           "now()",
		`received_at.Local().Hour() > 9`:                "cannot call",
		`received_at["Local"]().Hour() > 9`:             "does not compile",
		`received_at.In(timezone("Local")).Hour() > 9`:  "a zone is",
		`date("10:00", "15:04", "Local") > received_at`: "does not compile",
		`$env.facts.vip`:                                "reads only",
		`amount > 3`:                                    "reads only",
		`received_at`:                                   "true or false",
		`1 + 1`:                                         "true or false",
		`facts.a >`:                                     "does not compile",
		`received_at > 3`:                               "does not compile",
		`duration("1d") > duration("1h")`:               "unknown unit",
		`duration("30d") > duration("1h")`:              "720h",
		`received_at - facts.paid_at <= duration("1h")`: "until date()",
		`facts.order.due > received_at`:                 "until date()",
		`facts.age < duration("1h")`:                    "until date()",
		`(facts.a ?? 0) > 1`:                            "optional",
		`facts?.a == 1`:                                 "optional",
		`all(1..1000000, true)`:                         "operator ..",
		`repeat("a", 9) == "a"`:                         "cannot call",
		`all(facts.a, all(facts.a, true))`:              "loop inside",
		strings.Repeat("true && ", 400) + "true":        "nodes",
	} {
		_, err := policy.Compile("1", expression)
		assert.ErrorContains(t, err, why, expression)
	}
}
