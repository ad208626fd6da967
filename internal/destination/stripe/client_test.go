package stripe_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A resend under an old key must match the request that an earlier release made, also after an upgrade of the SDK.
func TestTheHeadersAreThoseOfEarlierReleases(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "account: acct_1")
	request := toSend("op", partial)
	f.send(request)
	_, _ = f.Lookup(t.Context(), request, nil)

	requests := f.provider.Requests()
	require.Len(t, requests, 2)
	for _, sent := range requests {
		want := http.Header{
			"Accept-Encoding": {"gzip"}, "Content-Type": {"application/x-www-form-urlencoded"},
			"Stripe-Account": {"acct_1"}, "Stripe-Version": {"2026-03-25.dahlia"},
		}
		if sent.Method == http.MethodPost {
			want["Connection"] = []string{"close"}
			want["Idempotency-Key"], want["Content-Length"] = []string{request.IdempotencyKey}, []string{"54"}
		}
		for name, start := range map[string]string{"Authorization": "Bearer sk_", "User-Agent": "Stripe/v1 GoBindings/", "X-Stripe-Client-User-Agent": "{"} {
			assert.Regexp(t, "^"+start, sent.Header.Get(name))
			sent.Header.Del(name)
		}
		assert.Equal(t, want, sent.Header, sent.Method)
	}
}
