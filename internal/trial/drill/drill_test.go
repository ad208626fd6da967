package drill_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/trial/drill"
	"recovery-inbox/internal/trial/sandbox"
)

const (
	jobs = `kind: http, url: "URL/v1/jobs", headers: {Authorization: Bearer ` + sandbox.APIKey + `}, required: [reference, site_id], any_2xx_is_success: true`
	keys = `, provider_id: id, idempotency: {header: Idempotency-Key, retention: 1h}`
	find = `, lookup: {url: "URL/v1/jobs?reference={payload.reference}", items: data, match: reference, next: links.next, reliable: true}`
	job  = `{"reference": "sample", "site_id": "site-1"}`
)

// provider stands for a real one: its time passes only while the drill waits, and never with the inbox's clock.
type provider struct {
	*sandbox.Provider
	url    string
	waited atomic.Int64
}

func newProvider(t *testing.T) *provider {
	p, start := &provider{}, time.Now()
	p.Provider = sandbox.New(func() time.Time { return start.Add(time.Duration(p.waited.Load())) })
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *provider) target(t *testing.T, settings, sample string) (*drill.Target, error) {
	parsed, err := config.Parse(fmt.Appendf(nil, "destinations: {it: {%s}}", strings.ReplaceAll(settings, "URL", p.url)), nil)
	require.NoError(t, err)
	target, err := drill.NewTarget("it", parsed.Destinations["it"], []byte(sample))
	if err == nil {
		target.Sleep = func(_ context.Context, d time.Duration) { p.waited.Add(int64(d)) }
	}
	return target, err
}

func (p *provider) drill(t *testing.T, settings, sample string) (drill.Report, map[string]drill.Row) {
	target, err := p.target(t, settings, sample)
	require.NoError(t, err)
	report, err := drill.Run(t.Context(), pgtest.New(t), target, t.Output())
	require.NoError(t, err)
	rows := map[string]drill.Row{}
	for _, row := range report.Rows {
		t.Logf("%+v", row)
		rows[row.Name] = row
	}
	return report, rows
}

func (p *provider) jobsByReference() map[string]int {
	counts := map[string]int{}
	for _, made := range p.Jobs() {
		counts[made.Reference]++
	}
	return counts
}

func TestTheSandboxPassesEveryScenario(t *testing.T) {
	t.Parallel()
	target, stop, err := drill.Sandbox()
	require.NoError(t, err)
	defer stop()

	report, err := drill.Run(t.Context(), pgtest.New(t), target, t.Output())

	require.NoError(t, err)
	require.Len(t, report.Rows, 27)
	operations := 0
	for _, row := range report.Rows {
		require.Equal(t, drill.Passed, row.Result, "%+v", row)
		reruns := map[string]int{"rerun under a new key": 1, "second destination": 1}[row.Name]
		require.Len(t, row.Keys, row.Effects+reruns, "%+v", row)
		operations += len(row.Keys)
	}
	require.Contains(t, target.Warning(), fmt.Sprintf(" %d different operations", operations))
	require.Empty(t, report.NotVerified)
}

func TestAnHonestProviderPassesThoughItsLookupLags(t *testing.T) {
	t.Parallel()
	honest := newProvider(t)
	honest.LagLookups(time.Minute)

	report, rows := honest.drill(t, jobs+keys+find, job)

	require.Zero(t, report.Failures)
	require.Equal(t, drill.Stopped, rows["automatic retry"].Result)
	made := honest.jobsByReference()
	delete(rows, "automatic retry")
	for _, name := range []string{
		"made by hand", "rerun under a new key", "second destination", "two equal requests", "brought in by a person", "other currency", "empty success", "fails later",
	} {
		require.Equal(t, drill.Unverified, rows[name].Result, name)
		require.Regexp(t, "^Skipped: ", rows[name].Detail)
		require.Empty(t, rows[name].Keys, name)
		delete(rows, name)
	}
	for _, row := range rows {
		require.Equal(t, drill.Passed, row.Result, row.Name)
		for _, key := range row.Keys {
			require.True(t, strings.HasPrefix(key, report.KeyPrefix))
			require.Equal(t, 1, made[key], row.Name)
		}
	}
	require.Len(t, honest.Jobs(), 26)
	require.Contains(t, strings.Join(report.NotVerified, " "), "keeps a key for 1h")
}

func TestAStripeAccountPassesAgainOnAChargeThatADrillHasUsed(t *testing.T) {
	t.Parallel()
	stripe := newProvider(t)
	stripe.AddCharge(sandbox.Charge{ID: "ch_1"})
	for range 2 {
		before := len(stripe.Refunds())

		report, _ := stripe.drill(t, "kind: stripe, url: URL, retry: {automatic: true}, api_key: "+sandbox.APIKey, `{"charge": "ch_1", "amount": 100}`)

		effects := 0
		for _, row := range report.Rows {
			require.Equal(t, row.Name != "fails later", row.Result == drill.Passed, "%+v", row)
			effects += row.Effects
		}
		require.Len(t, stripe.Refunds(), before+effects)
	}
}

func TestAReliableLookupThatMissesEffectsFails(t *testing.T) {
	t.Parallel()
	liar := newProvider(t)
	liar.LagLookups(1000 * time.Hour)

	report, rows := liar.drill(t, jobs+keys+find, job)

	require.Positive(t, report.Failures)
	require.Equal(t, drill.Broken, rows["lookup finds effects"].Result)
	// The provider still knew the key and made one job. An hour later it would have made two.
	require.Equal(t, drill.Duplicate, rows["expired key"].Result)
	require.Equal(t, 150*time.Second, time.Duration(liar.waited.Load()), "it waits once, for timeout and settle")
}

func TestWithoutALookupOrIdsItSaysWhatItCouldNotVerify(t *testing.T) {
	t.Parallel()
	// It neither names what it made nor marks a replay.
	silent := newProvider(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		silent.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()
	silent.url = server.URL

	report, rows := silent.drill(t, jobs+", idempotency: {header: Idempotency-Key, retention: 1h}", `{"reference": "x-{key}", "site_id": "site-1"}`)

	require.Zero(t, report.Failures)
	require.Equal(t, drill.Unverified, rows["keys are honoured"].Result)
	require.Equal(t, drill.Stopped, rows["expired key"].Result)
	require.Equal(t, drill.ByProxy, rows["expired key"].JudgedBy)
	require.Contains(t, report.NotVerified[0], "no lookup")
	require.Equal(t, 1, silent.jobsByReference()["x-"+rows["expired key"].Keys[0]])
}

func TestASampleThatTheProviderRefusesEndsTheDrill(t *testing.T) {
	t.Parallel()
	stripe := newProvider(t)
	target, err := stripe.target(t, "kind: stripe, url: URL, api_key: "+sandbox.APIKey, `{"charge": "ch_absent", "amount": 100}`)
	require.NoError(t, err)

	_, err = drill.Run(t.Context(), pgtest.New(t), target, t.Output())

	require.ErrorContains(t, err, "No such charge")
	require.Empty(t, stripe.Writes(), "the first check stops it")
}

func TestLiveKeysAndUnfitSamplesAreRefusedBeforeAnyCall(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	const refund = `{"charge": "ch_1", "amount": 100}`
	for _, refused := range []struct{ settings, sample, complaint string }{
		{"kind: stripe, url: URL, api_key: sk_live_sample", refund, "live Stripe key"},
		{"kind: stripe, url: URL, api_key: rk_live_sample", refund, "live Stripe key"},
		{"kind: http, url: URL, provider_id: id, headers: {Authorization: Bearer sk_live_sample}", job, "live Stripe key"},
		{"kind: stripe, url: URL, api_key: sk_test_sample", `{"charge": "ch_1"}`, "amount is required"},
		{jobs + find, `{"reference": "a"}`, "site_id is required"},
		{jobs + find, `{"reference": `, "not valid JSON"},
		{jobs + find, `[]`, "JSON object"},
		{jobs, job, "put {key} in a string"},
	} {
		_, err := p.target(t, refused.settings, refused.sample)
		require.ErrorContains(t, err, refused.complaint)
	}
	require.Empty(t, p.Requests())
}
