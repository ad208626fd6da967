package stripe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

func TestEqualPayloadsGiveEqualBytes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.send(toSend("op", `{"metadata":{"note":"a&b=c"},"charge":"ch_1","amount":3e3,"reason":null,"expand":["charge"]}`))
	f.send(toSend("op", `{"amount":"3000","expand":["charge"],"charge":"ch_1","metadata[note]":"a&b=c"}`))
	f.send(reported("other", partial))

	writes := f.provider.Writes()
	require.Len(t, writes, 3)
	assert.Equal(t, "amount=3000&charge=ch_1&expand%5B0%5D=charge&metadata%5Bnote%5D=a%26b%3Dc&metadata%5Boperation_key%5D=op", string(writes[0].Body))
	assert.Equal(t, writes[0].Body, writes[1].Body)
	assert.Equal(t, "amount=3000&charge=ch_1", string(writes[2].Body))
	assert.NotEmpty(t, writes[0].Header.Get("Stripe-Version"))
}

func TestProblemsNameTheirField(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	for _, amount := range []string{`null`, `0`, `""`, `700.5`, `-1`, `"x"`, `true`, `{}`, `1e30`, `1e999999999`} {
		payload := `{"charge":"ch_1","amount":` + amount + `}`
		assert.Contains(t, f.describe(toSend("op", payload)).Problem, "amount", amount)
		assert.Contains(t, f.describe(reported("op", payload)).Problem, "amount", amount)
	}
	var fifty []string
	for i := range 50 {
		fifty = append(fifty, fmt.Sprintf(`"k%d":1`, i))
	}
	withMetadata := func(metadata string) string { return `{"charge":"ch_1","amount":1,"metadata":` + metadata + `}` }
	for payload, want := range map[string]string{
		`{"charge":"ch_1"}`:                                      "amount is required",
		`{"amount":1}`:                                           "charge or payment_intent is required",
		`{"amount":1,"charge":"../x"}`:                           "charge must be a Stripe id",
		withMetadata(`"x"`):                                      "must be an object",
		withMetadata(`{"a":{"b":1}}`):                            "single values",
		withMetadata(`{"` + strings.Repeat("k", 41) + `":1}`):    "at most 40",
		withMetadata(`{"a":"` + strings.Repeat("é", 501) + `"}`): "at most 500",
		withMetadata(`{` + strings.Join(fifty, ",") + `}`):       "at most 50 keys",
	} {
		assert.Contains(t, f.describe(toSend("op", payload)).Problem, want)
	}
}

func TestTheReferenceIsOnlyWhatIsOnTheWire(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	const marked = `{"payment_intent":"pi_1","metadata":{"operation_key":"op"}}`
	assert.Equal(t, destination.Asked{Amount: &rules.Amount{Minor: 3000}, Payment: "ch_1", Reference: "op"}, f.describe(toSend("op", partial)))
	assert.Equal(t, destination.Asked{Payment: "pi_1", Reference: "op", Unbounded: true}, f.describe(reported("op", marked)))
	assert.Empty(t, f.describe(reported("op", partial)).Reference)
	assert.Empty(t, f.describe(reported("other", marked)).Reference)

	wrongAccount := toSend("op", partial)
	wrongAccount.Account = "me"
	for _, request := range []destination.Request{
		toSend("other", marked), toSend("op", `[]`), toSend("op", `{"metadata":{"a":1},"metadata[a]":2}`), wrongAccount,
	} {
		_, err := f.Describe(request)
		assert.ErrorAs(t, err, new(*input.FieldError), string(request.Payload))
	}
}

func TestAConnectedAccountGoesWithEveryCall(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "account: acct_default")
	f.provider.AddCharge(sandbox.Charge{ID: "ch_2", Account: "acct_2"})
	request := toSend("op", `{"charge":"ch_2","amount":1}`)
	assert.Equal(t, rules.ResultRefused, f.send(request).Result)
	assert.Equal(t, "acct_default", f.provider.Writes()[0].Account)
	assert.Equal(t, "acct_default", f.Route("").Account)

	request.Account = "acct_2"
	assert.Equal(t, rules.ResultEffect, f.send(request).Result)
	assert.Len(t, f.lookup(request).Own, 1)
	assert.Equal(t, "acct_2", f.Route("acct_2").Account)
}

func TestKeysAndLookupsCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "idempotency: false, lookup: false")
	assert.False(t, f.send(toSend("op", partial), sandbox.StoredError()).KeySpent)
	_, err := f.Lookup(t.Context(), toSend("op", partial), nil)

	require.ErrorIs(t, err, destination.ErrNoLookup)
	require.Len(t, f.provider.Requests(), 1)
	assert.Empty(t, f.provider.Writes()[0].IdempotencyKey)
}

func TestDecimalsAreStripes(t *testing.T) {
	t.Parallel()
	amounts := newFixture(t, "").Amounts()
	for currency, want := range map[string]int{"EUR": 2, "jpy": 0, "MGA": 0, "KWD": 3, "ISK": 2, "UGX": 2} {
		assert.Equal(t, want, amounts.Decimals(currency), currency)
	}
}
