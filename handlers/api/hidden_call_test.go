package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestAReusedAttemptIDHidesNoCall(t *testing.T) {
	t.Parallel()
	const busy = `{"id": "1", "idempotency_key": "a", "status": 429}`
	for name, second := range map[string]struct {
		run, attempt string
		calls        int
		outcome      rules.Outcome
	}{
		"the same call, reworded": {"1", `{"id": "1", "status": 429, "error": "busy"}`, 1, rules.NotApplied},
		"another run":             {"2", busy, 2, rules.NotApplied},
		"another run's timeout":   {"2", `{"id": "1", "error": "timeout"}`, 2, rules.Unknown},
		"no longer refused":       {"1", `{"id": "1", "error": "timeout"}`, 2, rules.Unknown},
		"another key":             {"1", `{"id": "1", "idempotency_key": "b", "status": 429}`, 2, rules.NotApplied},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t)
			tell := func(run, attempt string) apptest.Reply {
				return app.Token.Post(report, refund("k", `"complete": true, "workflow": {"execution_id": `+run+`}, "attempts": [`+attempt+`]`))
			}
			requireStatus(t, http.StatusCreated, tell("1", busy))
			for range 2 {
				require.EqualValues(t, second.outcome, tell(second.run, second.attempt).Field("outcome"))
				require.EqualValues(t, second.calls, count(t, app, "attempts"))
			}
		})
	}
}

func TestACallMadeAfterItsClaimWasReportedRefusedIsRecorded(t *testing.T) {
	t.Parallel()
	c := newClaimant(t)
	granted := c.granted()
	require.EqualValues(t, rules.NotApplied, c.tell(granted, `"status": 429`, `"complete": true`).Field("outcome"))
	success := c.call(granted)
	for range 2 {
		require.NotEqualValues(t, rules.NotApplied, c.tell(granted, success, `"complete": true`).Field("outcome"))
		require.EqualValues(t, 2, count(t, c.App, "attempts"))
	}
	requireProblem(t, http.StatusConflict, c.ask())
}

func TestAnUnreadableReportUnsettlesItsOperation(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for key, unreadable := range map[string][]string{
		"json": {refund("json", `"attempts": "timeout"`)},
		"form": {form("key=form", "attempt.eror=timeout"), urlencoded},
	} {
		operation := answered(app, app.Token.Post(report, refund(key, `"complete": true, "attempts": [{"status": 429}]`)))
		require.Equal(t, rules.NotApplied, operation.Row().Outcome)
		requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(report, unreadable[0], unreadable[1:]...))
		require.Equal(t, rules.Unknown, operation.Row().Outcome)
		require.Contains(t, app.As(app.Support).Open(operation).Body, "is in the quarantine")
	}
}
