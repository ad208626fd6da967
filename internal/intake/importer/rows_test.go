package importer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

func TestADryRunAndARealOneReadEachRowAlike(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	cases := []struct{ line, payload, problem string }{
		{line: "yen,Stripe,pi_1,¥700,jpy", payload: `{"payment_intent":"pi_1","amount":700}`},
		{line: "krona,stripe,ch_2,700 kr,ISK", payload: `{"charge":"ch_2","amount":70000}`},
		{line: "euro,stripe,ch_3,€12.50,NULL", payload: `{"charge":"ch_3","amount":1250}`},
		{line: "job,jobs,,,,,007,[1]", payload: `{"crew":{"ids":[1]},"site_id":"007"}`},
		{line: "bare,,,,EUR", problem: "amount is empty, and nothing else says what to send"},
		{line: "job,tags", problem: "is also on row 5"},
		{line: "Exported on 1 December", problem: "looks like a note or a total"},
		{line: `"1,042",tags`, problem: "was formatted as a number"},
		{line: ",stripe", problem: "key must not be empty"},
		{line: "1.23E+16", problem: "was rounded by a spreadsheet"},
		{line: "a,strpe", problem: "not in the configuration, which has jobs, stripe, tags"},
		{line: "b,stripe,ch_1,$5", problem: "does not say which currency"},
		{line: "c,stripe,ch_1,£5,USD", problem: "is marked £, but the currency is USD"},
		{line: "d,stripe,ch_1,,EUR", problem: "amount must be given with a payment"},
		{line: "e,stripe,re_1,5,EUR", problem: "payment must be a Stripe id"},
		{line: "f,jobs,ch_1,5,EUR", problem: "payload is needed at this provider"},
		{line: "g,,ch_1,5,EUR", problem: "provider is needed"},
		{line: `h,stripe,,30,EUR,"{""charge"":""ch_1"",""amount"":30}"`, problem: "differs from the payload's, which is €0.30"},
		{line: "i,,,,,{oops", problem: "payload"},
		{line: "j,stripe,ch_1,5,EUR,,,,nobody@example.com", problem: "owner must be"},
		{line: `l,stripe,,NaN,EUR,"{""charge"":""ch_1"",""amount"":30}"`, problem: `amount "NaN" is not a positive amount`},
		{line: "m,stripe,ch_1,5,#N/A", problem: `currency "#N/A" must be`},
		{line: "n,stripe,ch_1,5,NaN", problem: "currency"},
		{line: "k,,,,,,,,,2027-01-01", problem: "is in the future"},
	}
	lines := []string{"key,destination,payment,amount,currency,payload,payload.site_id,payload.crew.ids:json,owner,failed"}
	for _, c := range cases {
		lines = append(lines, c.line)
	}

	for _, dry := range []bool{true, false} {
		require.Zero(t, count(t, app, "operations"))
		rows := run(t, app, inbox.Import{ID: models.NewID(), DryRun: dry}, strings.Join(lines, "\n")+"\n```")
		require.Len(t, rows, len(cases))
		for index, c := range cases {
			assert.Contains(t, rows[index].Problem, c.problem, c.line)
			if assert.Equal(t, c.problem == "", rows[index].Added, c.line, rows[index].Problem) && c.problem == "" {
				assert.Equal(t, c.payload, string(rows[index].Payload))
			}
		}
	}
	require.Equal(t, 4, count(t, app, "(SELECT FROM operations WHERE person_only AND outcome = 'unknown') AS imported"))
}

func TestKeysThatTheInboxKnowsAreNotDisturbed(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	same := app.SendRefund("same", 3000)
	app.SendRefund("other", 1000)
	const file = "key,destination,payment,amount,currency\nsame,stripe,ch_1,30.00,EUR\nother,stripe,ch_1,20.00,EUR\nnew,stripe,ch_9,1.00,EUR"
	require.True(t, run(t, app, inbox.Import{ID: models.NewID()}, file)[2].Added)
	events := count(t, app, "events")

	rows := run(t, app, inbox.Import{ID: models.NewID()}, file)

	require.True(t, rows[0].Known && rows[2].Known)
	require.Contains(t, rows[1].Problem, "already in the inbox with another payload")
	require.Equal(t, events, count(t, app, "events"))
	require.EqualValues(t, 1, same.Row().AttemptCount)
	require.Equal(t, rules.Applied, same.Row().Outcome)
}
