package sandbox_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"

	"recovery-inbox/internal/trial/sandbox"
)

// fixture is a served provider that holds the charge ch_1 of EUR 100.00, with a clock that stands still.
type fixture struct {
	*sandbox.Provider
	t       *testing.T
	url     string
	client  *http.Client
	stripe  *stripe.Client
	elapsed atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	// Without keep-alives, net/http never resends a request whose reply was dropped.
	f := &fixture{t: t, client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	f.Provider = sandbox.New(f.now)
	server := httptest.NewServer(f.Provider)
	t.Cleanup(server.Close)
	f.url = server.URL
	f.stripe = f.stripeClient(sandbox.APIKey)
	f.AddCharge(sandbox.Charge{ID: "ch_1"})
	return f
}

func (f *fixture) now() time.Time {
	return time.Date(2026, time.December, 1, 10, 0, 0, 0, time.UTC).Add(time.Duration(f.elapsed.Load()))
}

func (f *fixture) advance(d time.Duration) { f.elapsed.Add(int64(d)) }

func (f *fixture) stripeClient(apiKey string) *stripe.Client {
	return stripe.NewClient(apiKey, stripe.WithBackends(stripe.NewBackendsWithConfig(&stripe.BackendConfig{
		URL:               &f.url,
		HTTPClient:        f.client,
		MaxNetworkRetries: stripe.Int64(0),
		EnableTelemetry:   new(false),
		LeveledLogger:     &stripe.LeveledLogger{Level: stripe.LevelNull},
	})))
}

func refundParams(key string, amount int64) *stripe.RefundCreateParams {
	params := &stripe.RefundCreateParams{Charge: new("ch_1"), Amount: &amount}
	params.SetIdempotencyKey(key)
	return params
}

func (f *fixture) refund(key string, amount int64) (*stripe.Refund, error) {
	return f.stripe.V1Refunds.Create(f.t.Context(), refundParams(key, amount))
}

func (f *fixture) mustRefund(key string, amount int64) *stripe.Refund {
	f.t.Helper()
	refund, err := f.refund(key, amount)
	require.NoError(f.t, err)
	return refund
}

func (f *fixture) refundInBackground(ctx context.Context, key string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := f.stripe.V1Refunds.Create(ctx, refundParams(key, 3000))
		done <- err
	}()
	return done
}

func (f *fixture) listRefundIDs(params *stripe.RefundListParams) ([]string, error) {
	var ids []string
	for refund, err := range f.stripe.V1Refunds.List(f.t.Context(), params).All(f.t.Context()) {
		if err != nil {
			return ids, err
		}
		ids = append(ids, refund.ID)
	}
	return ids, nil
}

func (f *fixture) mustListRefundIDs(params *stripe.RefundListParams) []string {
	f.t.Helper()
	ids, err := f.listRefundIDs(params)
	require.NoError(f.t, err)
	return ids
}

func (f *fixture) mustRefundByHand(charge string, amount int64) sandbox.Refund {
	f.t.Helper()
	refund, err := f.RefundByHand(charge, amount)
	require.NoError(f.t, err)
	return refund
}

// response has a zero status when no answer came.
type response struct {
	status int
	header http.Header
	body   string
}

func (f *fixture) send(method, path, key, body string) response {
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.url+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	request.Header.Set("Authorization", "Bearer "+sandbox.APIKey)
	request.Header.Set("Idempotency-Key", key)
	answer, err := f.client.Do(request)
	if err != nil {
		return response{}
	}
	defer func() { _ = answer.Body.Close() }()
	read, err := io.ReadAll(answer.Body)
	if err != nil {
		return response{}
	}
	return response{status: answer.StatusCode, header: answer.Header, body: string(read)}
}

func (f *fixture) post(path, key, body string) response {
	return f.send(http.MethodPost, path, key, body)
}

func (f *fixture) get(path string) response { return f.send(http.MethodGet, path, "", "") }

func requireRefusal(t *testing.T, err error, status int, code stripe.ErrorCode) stripe.Error {
	t.Helper()
	var refusal *stripe.Error
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, status, refusal.HTTPStatusCode)
	require.Equal(t, code, refusal.Code)
	return *refusal
}
