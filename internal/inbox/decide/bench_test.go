package decide_test

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Nothing is called: the answers are given.
const settings = `
destinations:
  stripe: {kind: stripe, url: "http://127.0.0.1:9", api_key: sk_test_bench, webhook_secret: whsec_bench}
  jobs: {kind: http, url: "http://127.0.0.1:9/jobs", provider_id: id, idempotency: {header: Idempotency-Key, retention: 24h}}`

var (
	now     = time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)
	token   = models.Token{ID: 1, Name: "workflow"}
	success = destination.Exchange{
		Connected: true, Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}, "Date": {"today"}, "Content-Length": {"132"}},
		Body: []byte(`{"id":"re_1","object":"refund","amount":3000,"charge":"ch_1","currency":"eur","status":"succeeded","metadata":{"operation_key":"k"}}`),
	}
)

func catalog(t testing.TB) *decide.Catalog {
	t.Helper()
	parsed, err := config.Parse([]byte(settings), os.LookupEnv)
	require.NoError(t, err)
	return decide.NewCatalog(parsed, models.NewID)
}

func submission(name string) decide.Submission {
	return decide.Submission{Key: "k", Destination: name, Payload: []byte(`{"charge":"ch_1","amount":3000,"metadata":{"order":"1042"}}`)}
}

// change asks of the case all that the inbox does for a change, with nothing found around it.
func change(t testing.TB, k *decide.Catalog, c *decide.Case, by decide.Agent, news decide.News, apply func(*decide.Change) error) *decide.Change {
	t.Helper()
	c.Locks(news, now)
	c.NoteStops(models.Stops{}, "", false)
	if len(c.Seeks().Sources) > 0 {
		c.MayTie(news, now)
	}
	k.Siblings(c.Destination)
	c.TermsEver()
	c.MayTie(news, now)
	c.TakeIn(now)
	made, err := c.Begin(by, news, now)
	if err == nil {
		err = apply(made)
	}
	if err != nil {
		t.Fatal(err)
	}
	made.Finish()
	c.Saved, c.Unsaved = c.Progress, models.Unsaved{}
	return made
}

func send(t testing.TB, k *decide.Catalog, name string) *decide.Case {
	t.Helper()
	arrived, _ := decide.Arrive(token, submission(name), models.OriginSend, now)
	draft, _ := k.Draft(arrived)
	news := decide.News{MayCall: true}
	if draft.Contract.Lookup.Available {
		news.Lookup = &decide.Lookup{Digest: draft.Revision().Digest, Check: rules.Check{StartedAt: now, Reliable: true}}
	}
	call := change(t, k, draft, arrived.By, news, func(c *decide.Change) error {
		return cmp.Or(c.Admit(arrived, nil, false), c.TryAttempt(rules.AtIntake))
	}).Call
	answered := decide.News{Answers: []decide.Answer{{Request: call.Request, Exchange: success}}}
	return change(t, k, k.Open(draft.Record), decide.Agent{Finishing: call.Attempt.Seq}, answered, func(c *decide.Change) error {
		c.RecordResult()
		return nil
	}).Case
}

// report tells of attempts with these ids, for a new operation if known is nil.
func report(t testing.TB, k *decide.Catalog, name string, known *models.Record, ids ...string) *decide.Case {
	t.Helper()
	told := decide.Report{Submission: submission(name)}
	for _, id := range ids {
		told.Attempts = append(told.Attempts, decide.ReportedAttempt{ID: id, Error: "timeout of 30000ms exceeded"})
	}
	arrived, news, _ := decide.ArriveWith(token, told, models.OriginReport, now)
	if known != nil {
		return change(t, k, k.Open(known), arrived.By, news, func(c *decide.Change) error { return c.RecordReport(told, arrived, "") }).Case
	}
	draft, _ := k.Draft(arrived)
	return change(t, k, draft, arrived.By, news, func(c *decide.Change) error {
		return cmp.Or(c.Admit(arrived, nil, false), c.RecordReport(told, arrived, ""))
	}).Case
}

func TestARepeatedReportReadsTheHistoryNoMoreOftenForHoldingMoreAttempts(t *testing.T) {
	k, ids := catalog(t), []string(nil)
	known := report(t, k, "jobs", nil, "first").Record
	for batch := range 20 {
		ids = nil
		for index := range 100 {
			ids = append(ids, fmt.Sprint(batch, ":", index))
		}
		report(t, k, "jobs", known, ids...)
	}
	allocated := func(ids ...string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.Equal(t, 2001, report(t, k, "jobs", known, ids...).AttemptCount)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}

	require.Less(t, allocated(ids...), 2*allocated(ids[0]))
}

func BenchmarkDeciding(b *testing.B) {
	k := catalog(b)
	for _, name := range []string{"jobs", "stripe"} {
		b.Run("send/"+name, func(b *testing.B) {
			require.Equal(b, rules.Resolved, send(b, k, name).State)
			for b.Loop() {
				send(b, k, name).Explanation()
			}
		})
		b.Run("report/"+name, func(b *testing.B) {
			for b.Loop() {
				report(b, k, name, nil, "1").Explanation()
			}
		})
	}
}
