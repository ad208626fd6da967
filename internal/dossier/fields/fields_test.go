package fields_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/dossier/fields"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/payload"
)

const settings = `destinations:
  stripe: {kind: stripe, url: "http://127.0.0.1:1", api_key: sk_test_1}
  paypal: {kind: paypal, url: "http://127.0.0.1:1", client_id: a, client_secret: b}
  mollie: {kind: mollie, url: "http://127.0.0.1:1", api_key: test_1}
  adyen: {kind: adyen, url: "http://127.0.0.1:1", api_key: a, merchant_account: m, webhook_secret: "00ff"}
  square: {kind: square, url: "http://127.0.0.1:1", api_key: a}
  shopify: {kind: shopify, url: "http://127.0.0.1:1", api_key: a}
  payouts: {kind: http, url: "http://127.0.0.1:1", provider_id: id, amount: sum, currency: unit, amount_units: major}
  jobs: {kind: http, url: "http://127.0.0.1:1", provider_id: id, required: [site.id]}
`

func schemaOf(t testing.TB, name, currency string) fields.Schema {
	t.Helper()
	parsed, err := config.Parse([]byte(settings), nil)
	require.NoError(t, err)
	return fields.For(parsed.Destinations[name], currency)
}

func shown(schema fields.Schema, text string) string {
	var lines []string
	list, _ := schema.Read([]byte(text), 20)
	for _, field := range list {
		lines = append(lines, field.Title()+": "+strings.TrimSpace(field.Text+" "+field.Note))
	}
	return strings.Join(lines, "; ")
}

// edited types into the inputs with these titles, or else into the controls with these names.
func edited(t testing.TB, schema fields.Schema, draft string, typed ...string) (text, problems string) {
	t.Helper()
	form, ok := schema.Form(draft, mask.Draft{})
	require.True(t, ok)
	values, names := form.Values(), map[string]string{}
	for _, in := range form.Inputs {
		names[in.Title()] = in.Name
	}
	for i := 0; i < len(typed); i += 2 {
		if name, isInput := names[typed[i]]; isInput {
			values.Set(name, typed[i+1])
		} else if typed[i] == fields.Remove {
			values.Add(fields.Remove, names[typed[i+1]])
		} else {
			values.Set(typed[i], typed[i+1])
		}
	}
	text, found := form.Apply(values)
	for _, problem := range found {
		problems += problem.Problem
	}
	return text, problems
}

func TestMoneyIsShownAndTypedInItsCurrencyAtEveryKind(t *testing.T) {
	t.Parallel()
	for _, kind := range []struct{ name, currency, payload, was, shown, label, typed, is string }{
		{"stripe", "EUR", `{"charge":"ch_1","amount":%s}`, "8900", "Payment: ch_1; Amount: €89.00", "Amount", "600", "60000"},
		{"stripe", "JPY", `{"charge":"ch_1","amount":%s}`, "8900", "Amount: ¥8,900", "Amount", "¥600", "600"},
		{"stripe", "ISK", `{"charge":"ch_1","amount":%s}`, "8900", "Amount: ISK 89", "Amount", "600", "60000"},
		{"paypal", "", `{"payment":"C","amount":{"value":%s,"currency_code":"USD"}}`, `"89.5"`, "Amount: $89.50", "Amount", "$6", `"6.00"`},
		{"mollie", "", `{"payment":"tr_1","amount":{"currency":"EUR","value":%s}}`, "89.00", "Amount: €89.00", "Amount", "89,00", `"89.00"`},
		{"adyen", "", `{"payment":"P","amount":{"currency":"KWD","value":%s}}`, "8900", "Amount: KWD 8.900", "Amount", "6", "6000"},
		{"square", "", `{"amount_money":{"amount":1,"currency":"GBP"},"app_fee_money":{"amount":%s,"currency":"GBP"}}`, "89", "App fee money › Amount: £0.89", "App fee money › Amount", "2", "200"},
		{"shopify", "", `{"currency":"EUR","transactions":[{"amount":"1"},{"amount":%s}]}`, `"89"`, "Transactions 2 › Amount: €89.00", "Transactions 2 › Amount", "6,5", `"6.50"`},
		{"payouts", "", `{"sum":%s,"unit":"eur"}`, "89.0", "Amount: €89.00", "Amount", "6", "6.00"},
	} {
		schema, saved := schemaOf(t, kind.name, kind.currency), fmt.Sprintf(kind.payload, kind.was)
		assert.Contains(t, shown(schema, saved), kind.shown)
		text, problems := edited(t, schema, saved, kind.label, kind.typed)
		assert.Empty(t, problems)
		assert.Equal(t, fmt.Sprintf(kind.payload, kind.is), text)
	}
}

func TestMoneyIsNeverGuessed(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, "^Amount: 8900 .*currency that is not known$", shown(schemaOf(t, "stripe", ""), `{"amount":8900}`))
	assert.Equal(t, "Amount: 7.5 not readable as money", shown(schemaOf(t, "stripe", "EUR"), `{"amount":7.5}`))
	assert.Equal(t, "Amount: 89 currency not known; Currency: EURO", shown(schemaOf(t, "payouts", "USD"), `{"sum":89,"unit":"EURO"}`))
	assert.Equal(t, "Amount: 8900", shown(schemaOf(t, "jobs", "EUR"), `{"amount":8900}`))
	assert.Equal(t, "Amount value: 8900", shown(schemaOf(t, "adyen", "EUR"), `{"amount.value":8900}`))
}

func TestAnOddPayloadIsStillShownAsItIs(t *testing.T) {
	t.Parallel()
	schema := schemaOf(t, "jobs", "")
	for text, want := range map[string]string{
		`{}`:                              "",
		`"text"`:                          "Value: text",
		`not JSON`:                        "Text: not JSON",
		`[1.10,{"siteId":true}]`:          "Item 1: 1.10; Item 2 › Site id: Yes",
		`{"a":1,"a":2}`:                   "A (a): 1; A (a): 2",
		`{"a_b":1,"a-b":2}`:               "A b (a_b): 1; A b (a-b): 2",
		`{"":null,"b":"","c":[],"d":" "}`: `"": no value; B: empty; C: empty; D: only spaces`,
		`[[[[[[[[[[7]]]]]]]]]]`:           "Item 1 1 1 1 1 1 1 1: [[7]]",
	} {
		assert.Equal(t, want, shown(schema, text))
	}
	huge := "[" + strings.Repeat("1,", 100_000) + "1]"
	list, more := schema.Read([]byte(huge), 20)
	_, fits := schema.Form(huge, mask.Draft{})
	assert.Equal(t, []any{20, true, false}, []any{len(list), more, fits})
}

func TestAChangeOfCurrencyNeverRescalesOrRelabelsByItself(t *testing.T) {
	t.Parallel()
	const stripe, adyen = `{"charge":"ch_1","amount":8900}`, `{"payment":"P","amount":{"currency":"EUR","value":8900}}`
	for _, edit := range []struct {
		name, currency, draft string
		typed                 []string
		want                  string
	}{
		{"stripe", "EUR", stripe, []string{"currency", "JPY"}, "not converted"},
		{"stripe", "EUR", stripe, []string{"currency", "JPY", "Amount", "89 JPY"}, `"amount":89}`},
		{"stripe", "EUR", stripe, []string{"currency", "JPY", "Amount", "€95"}, "must be in JPY"},
		{"stripe", "EUR", stripe, []string{"Amount", "89 USD"}, "change the Currency field"},
		{"stripe", "EUR", stripe, []string{"currency", "yen"}, "three-letter"},
		{"stripe", "", stripe, []string{"Amount", "25"}, "needs a currency"},
		{"stripe", "", stripe, []string{"currency", "EUR", "Amount", "2500"}, "not converted"},
		{"stripe", "", stripe, []string{"currency", "EUR", "Amount", "€25"}, `"amount":2500}`},
		{"adyen", "", adyen, []string{"Currency", "USD"}, "not converted"},
		{"adyen", "", adyen, []string{"Currency", "JPY", "Amount", "14000"}, `{"currency":"JPY","value":14000}`},
	} {
		text, problems := edited(t, schemaOf(t, edit.name, edit.currency), edit.draft, edit.typed...)
		if problems != "" {
			text = problems
		}
		assert.Contains(t, text, edit.want, edit.typed)
	}
}

func TestFieldsAreFilledInAddedAndRemoved(t *testing.T) {
	t.Parallel()
	const draft = `{"n":1.0,"s":"1","b":true,"x":null,"t":"a\r\nb","g":{"only":1},"l":["a","b"]}`
	schema := schemaOf(t, "jobs", "")
	for _, edit := range []struct {
		typed    []string
		from, to string
	}{
		{[]string{"N", "2.50", "S", "2", "B", "false"}, `1.0,"s":"1","b":true`, `2.50,"s":"2","b":false`},
		{[]string{"X", "5", "T", "a\r\nc"}, `null,"t":"a\r\nb"`, `"5","t":"a\r\nc"`},
		{[]string{fields.Remove, "G › Only", fields.Remove, "L 1"}, `"g":{"only":1},"l":["a",`, `"l":[`},
		{[]string{"Site › Id", "7"}, `]}`, `],"site":{"id":"7"}}`},
		{[]string{fields.NewName, "g.count", fields.NewValue, "3", fields.NewKind, "number"}, `1}`, `1,"count":3}`},
		{[]string{fields.NewName, "l.2", fields.NewValue, "c"}, `"b"]`, `"b","c"]`},
	} {
		text, problems := edited(t, schema, draft, edit.typed...)
		assert.Empty(t, problems)
		assert.Equal(t, strings.Replace(draft, edit.from, edit.to, 1), text)
	}
	for _, name := range []string{"n", "n.inner", "l.9999999", "", "a..b"} {
		_, problems := edited(t, schema, draft, fields.NewName, name, fields.NewValue, "1")
		assert.NotEmpty(t, problems, name)
	}
	_, problems := edited(t, schema, draft, "N", `1,"s":2`)
	assert.Contains(t, problems, "must be a number")
}

func TestAPaymentsIDGoesUnderTheNameThatStripeHasForItsSort(t *testing.T) {
	t.Parallel()
	for _, draft := range []string{`{"charge":"ch_1","amount":5}`, `{"amount":5}`} {
		text, problems := edited(t, schemaOf(t, "stripe", "EUR"), draft, "Payment", "pi_1")
		assert.Empty(t, problems)
		assert.Equal(t, `{"amount":5,"payment_intent":"pi_1"}`, text)
	}
}

func FuzzAnUntouchedFormKeepsEveryByte(f *testing.F) {
	f.Add(`{"z":1.50e3,"\u0061":"caf\u00e9\/\r\n\u0000\ud800","amount":3e3,"e":{},"l":[[],null," "],"n":12345678901234567890.10}`)
	f.Add(`{"amount":"7.5","d":[[[[[[[[[[1]]]]]]]]]]}`)
	schema := schemaOf(f, "stripe", "EUR")
	f.Fuzz(func(t *testing.T, text string) {
		var draft bytes.Buffer
		if _, err := payload.Digest([]byte(text)); err != nil || json.Compact(&draft, []byte(text)) != nil {
			return
		}
		if form, ok := schema.Form(draft.String(), mask.Draft{}); ok {
			posted := url.Values{}
			for name, values := range form.Values() {
				posted.Set(name, strings.ReplaceAll(values[0], "\n", "\r\n"))
			}
			kept, problems := form.Apply(posted)
			require.Empty(t, problems)
			require.Equal(t, draft.String(), kept)
		}
	})
}
