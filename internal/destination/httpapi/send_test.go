package httpapi_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
)

func TestThePayloadGoesByteForByteToAnEscapedAddress(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `url: "${URL}/sites/{payload.site}/jobs?of={payload.site}", method: put, provider_id: id, headers: {X-Team: ops}, idempotency: {header: X-Once}`, nil)
	const payload = "{ \"site\": \"a/b?c#d&e @f\",\n \"n\": 1.10, \"z\": \"\\u0000\" }"

	f.Send(t.Context(), request(payload))

	got := <-f.requests
	assert.Equal(t, "PUT /sites/a%2Fb%3Fc%23d&e%20@f/jobs?of=a%2Fb%3Fc%23d%26e%20%40f", got.line)
	assert.Equal(t, payload, got.body)
	assert.Equal(t, "key-1", got.header.Get("X-Once"))
	assert.Equal(t, "ops", got.header.Get("X-Team"))
	assert.Equal(t, "application/json", got.header.Get("Content-Type"))

	for _, site := range []string{`".."`, `"."`, `"../admin"`, `"a\\..\\b"`, `""`, `null`, `{}`} {
		payload := `{"site":` + site + `}`
		assert.Regexp(t, "^site ", f.describe(payload).Problem, site)
		assert.False(t, f.Send(t.Context(), request(payload)).Connected, site)
	}
	assert.Empty(t, f.requests)
}

func TestDescribeReadsTheConfiguredFields(t *testing.T) {
	t.Parallel()
	f := newFixture(t, plain+`required: [site.id], amount: total, amount_units: major, currency: cur, payment: order,
  lookup: {url: "${URL}", match: ref}`, nil)
	assert.Equal(t, destination.Asked{Amount: &rules.Amount{Minor: 12340, Currency: "KWD"}, Payment: "9", Reference: "r"},
		f.describe(`{"site":{"id":0},"total":12.34,"cur":"kwd","order":9,"ref":"r"}`))
	for payload, want := range map[string]string{
		`{"site":{"id":" "}}`:                                    "site.id is required",
		`{"site":{"id":1},"cur":"EUR"}`:                          "total is required",
		`{"site":{"id":1},"total":1}`:                            "cur must be",
		`{"site":{"id":1},"total":"1.005","cur":"EUR"}`:          "total must have at most 2 decimals",
		`{"site":{"id":1},"total":700.5,"cur":"JPY"}`:            "total must be a whole number",
		`{"site":{"id":1},"total":1,"cur":"EUR","ref":"\u0000"}`: "ref must be",
	} {
		assert.Contains(t, f.describe(payload).Problem, want)
	}

	description, err := f.Describe(destination.Request{Payload: []byte(`{"site":{"id":1}}`), Reported: true})
	require.NoError(t, err)
	assert.Equal(t, destination.Asked{Unbounded: true}, description)
	_, err = f.Describe(destination.Request{Payload: []byte(`{}`), Account: "acct_1"})
	assert.ErrorAs(t, err, new(*input.FieldError))
}

func TestARouteHoldsNoSecretAndNoticesAnotherCredential(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `url: "http://me:hunter22@${HOST}/hooks/${HOOK_TOKEN}?k=query-secret", provider_id: id`, nil)
	assert.Regexp(t, `^http://127.0.0.1:\d+/hooks/\[secret\]$`, f.Route("").Address)
	assert.NotContains(t, fmt.Sprint(f.Route("")), "hunter22")
	f.Send(t.Context(), request(`{}`))
	assert.Equal(t, "Basic bWU6aHVudGVyMjI=", (<-f.requests).header.Get("Authorization"))

	route := func(settings string) rules.Route { return newFixture(t, plain+settings, nil).Route("") }
	assert.NotEqual(t, route(`headers: {X-Key: one}`).Credential, route(`headers: {X-Key: two}`).Credential)
	declared := route(`headers: {X-Key: one}, account: live`)
	assert.Equal(t, "live", declared.Account)
	assert.Empty(t, declared.Credential)
}

func TestACompensatingCallStoresValuesAndNoAddress(t *testing.T) {
	t.Parallel()
	f := newFixture(t, plain+`sensitive: [contact.email], compensations: {void: {undoes: true, provider_id: id,
  url: "${URL}/void?k=query-secret&id={provider_id}", payload: {tell: "to {payload.contact.email}"}}}`, nil)
	followup, err := f.Compensate("void", destination.Subject{ProviderID: "job 7", Payload: []byte(`{"contact":{"email":"a@example.com"}}`)})
	require.NoError(t, err)
	assert.Equal(t, `POST /void?id=job%207 {"tell":"to a@example.com"}`, followup.Summary)
	assert.NotContains(t, string(followup.Payload), "query-secret")
	assert.False(t, f.Contract().Compensations[0].Removes)

	f.Destination, _ = f.Compensator("void")
	assert.NotContains(t, string(mask.New(followup.Payload, f.Sensitive()).JSON(followup.Payload)), "a@example.com")
	assert.Empty(t, f.describe(string(followup.Payload)).Problem)
	f.Send(t.Context(), request(string(followup.Payload)))

	got := <-f.requests
	assert.Equal(t, "POST /void?k=query-secret&id=job%207", got.line)
	assert.JSONEq(t, `{"tell":"to a@example.com"}`, got.body)
	assert.False(t, f.Contract().Repeatable)
	assert.Equal(t, rules.ResultRefused, f.read(`{}`, 404, "").Result)
	assert.Equal(t, &rules.Effect{Status: rules.EffectApplied}, f.read(`{}`, 200, `{"id":"job 7"}`).Effect)
}

func TestSettingsThatOnlyDescribeAnAPIHaveNoCredentials(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]bool{
		address: true, `url: "${URL}/jobs?v=2&of={key}", `: true,
		address + `headers: {X-Team: ops}, `:            false,
		address + `lookup: {url: "${URL}", match: r}, `: false,
		`url: "http://me:hunter22@${HOST}/", `:          false,
		`url: "${URL}/hooks/${HOOK_TOKEN}", `:           false,
		`url: "${URL}/jobs?api_key=sample", `:           false,
	} {
		assert.Equal(t, want, newFixture(t, settings+`provider_id: id`, nil).Contract().NoCredentials, settings)
	}
}
