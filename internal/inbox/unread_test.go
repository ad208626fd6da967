package inbox_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

const callTimedOut = `, "complete": true, "attempts": [{"id": "1", "status": null, "error": "timeout"}]`

// blindReplicas have a destination with no key and no lookup, so that only the inbox's memory prevents a second effect.
func blindReplicas(t *testing.T) (current, stale *apptest.App) {
	t.Parallel()
	current = apptest.New(t, apptest.Config(`destinations: {tags: {payment: order, amount: amount, currency: currency}}`))
	current.Join()
	current.Work()
	return current, current.Beside(apptest.Config("destinations: {tags: {timeout: 7s}}"))
}

func postOrder(app *apptest.App, route, key, order, more string) apptest.Reply {
	return app.Token.Post("/api/v1/operations/"+route, `{"key": "`+key+`", "destination": "tags", "request": {"id": "`+order+`"},
		"payload": {"reference": "`+key+`", "order": "`+order+`", "amount": 3000, "currency": "EUR"}`+more+`}`)
}

func payByHand(t *testing.T, app *apptest.App, key string) {
	_, err := app.Provider.RecordByHand(sandbox.Tags, `{"reference": "`+key+`"}`)
	require.NoError(t, err)
}

func TestNothingIsSentOrClaimedPastAReportThatWasPassedOn(t *testing.T) {
	for _, second := range [][2]string{{"send", "paid"}, {"send", "rerun"}, {"claim", "paid"}, {"claim", "rerun"}} {
		route, key := second[0], second[1]
		t.Run(route+" "+key, func(t *testing.T) {
			current, stale := blindReplicas(t)
			payByHand(t, current, "paid")
			require.Equal(t, http.StatusAccepted, postOrder(stale, "report", "paid", "order-1", callTimedOut).Status)

			early := postOrder(current, route, key, "order-1", "")
			current.Advance(time.Hour)
			late := postOrder(current, route, key, "order-1", "")

			require.Len(t, current.Provider.Records(sandbox.Tags), 1)
			require.Equal(t, []any{"paused", http.StatusConflict}, []any{early.Field("code"), late.Status}, early.Body)
			current.Operation("paid").Is(rules.InReview, rules.Unknown)
			if key == "paid" {
				require.Equal(t, "unknown", early.Field("operation.outcome"))
			}
		})
	}
}

func TestWorkThatWaitedForAReportGoesOnByItself(t *testing.T) {
	current, stale := blindReplicas(t)
	postOrder(stale, "report", "paid", "order-1", callTimedOut)

	require.Equal(t, "paused", postOrder(current, "send", "other", "order-2", "").Field("code"))
	current.SendRefund("another destination", 100).Is(rules.Resolved, rules.Applied)
	current.Advance(2 * time.Second)

	current.Operation("other").Is(rules.Resolved, rules.Applied)
	require.Len(t, current.Provider.Records(sandbox.Tags), 1)
}

func TestAReportThatWasPassedOnHoldsTheDestinationsThatShareItsPayments(t *testing.T) {
	t.Parallel()
	current := apptest.New(t, apptest.Config(`destinations: {second: {kind: stripe, url: "${SANDBOX_URL}", api_key: "${SANDBOX_KEY}", lookup: false}}`))
	current.Join()
	stale := current.Beside(apptest.Config("destinations: {second: {timeout: 7s}}"))
	twin := apptest.Refund("twin", 3000)
	twin.Request.ID = "request-1"
	reported := stale.Token.Post("/api/v1/operations/report",
		`{"key": "first", "destination": "second", "request": {"id": "request-1"}, "payload": `+string(twin.Payload)+callTimedOut+`}`)
	require.Equal(t, http.StatusAccepted, reported.Status, reported.Body)

	current.Send(twin)
	current.Advance(time.Minute)

	require.Empty(t, current.Provider.Refunds())
}

func TestAnUnreadableReportCountsAsACallOfTheOperationThatComesAfterIt(t *testing.T) {
	for _, route := range []string{"send", "claim"} {
		t.Run(route, func(t *testing.T) {
			current, stale := blindReplicas(t)
			for key, reader := range map[string]*apptest.App{"at a current replica": current, "at a stale one": stale} {
				payByHand(t, current, key)
				require.NotNil(t, postOrder(reader, "report", key, key, `, "attempts": "timeout"`).Field("quarantine_id"))

				refused := postOrder(current, route, key, key, "")

				require.Equal(t, []any{http.StatusConflict, "unknown"}, []any{refused.Status, refused.Field("operation.outcome")}, refused.Body)
			}
			current.Advance(time.Hour)
			require.Len(t, current.Provider.Records(sandbox.Tags), 2)
		})
	}
}

func TestAnUnreadableReportAtAStaleReplicaStopsAQueuedSend(t *testing.T) {
	current, stale := blindReplicas(t)
	postOrder(stale, "send", "paid", "order-1", "")
	payByHand(t, current, "paid")
	kept := postOrder(stale, "report", "paid", "order-1", `, "attempts": "timeout"`)

	current.Advance(time.Hour)

	require.Len(t, current.Provider.Records(sandbox.Tags), 1)
	require.NotNil(t, kept.Field("quarantine_id"), kept.Body)
}
