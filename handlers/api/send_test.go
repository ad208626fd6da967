package api_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestSendAnswersWithTheRefundAndARepeatMakesNoOther(t *testing.T) {
	t.Parallel()
	pgtest.MainJob(t)
	app := apptest.New(t)

	sent := requireStatus(t, http.StatusOK, app.Token.Post(send, refund("k", `"owner": "support@example.com"`)))
	again := app.Token.Post(send, submission("k", "stripe", `{"amount":3e3,"charge":"ch_1"}`))

	require.Len(t, app.Provider.Writes(), 1)
	require.Equal(t, app.Provider.Refunds()[0].ID, sent.Field("provider_id"))
	require.Equal(t, "resolved", sent.Field("state"))
	require.Equal(t, "applied", sent.Field("outcome"))
	require.Equal(t, "support@example.com", sent.Field("owner"))
	require.Equal(t, app.URL+app.Operation("k").Path(), sent.Field("url"))
	require.Equal(t, app.Operation("k").SeenBy(app.Support).Explanation().ForCaller, sent.Field("message"))
	require.JSONEq(t, sent.Body, requireStatus(t, http.StatusOK, again).Body)
	require.JSONEq(t, sent.Body, app.Token.Get(sent.Header.Get("Location")).Body)
}

func TestTwentyConcurrentSendsOfOneKeyMakeOneRefund(t *testing.T) {
	t.Parallel()
	pgtest.MainJob(t)
	app := apptest.New(t)

	replies := make([]apptest.Reply, 20)
	var callers sync.WaitGroup
	for index := range replies {
		callers.Go(func() { replies[index] = app.Token.Post(send, refund("k")) })
	}
	callers.Wait()
	app.Advance(time.Hour)

	require.Len(t, app.Provider.Writes(), 1)
	require.Len(t, app.Provider.Refunds(), 1)
	applied := 0
	for _, reply := range replies {
		if reply.Status == http.StatusOK {
			applied++
			require.Equal(t, app.Provider.Refunds()[0].ID, reply.Field("provider_id"))
		} else {
			require.Equal(t, "unfinished", requireProblem(t, http.StatusConflict, reply).Field("code"))
		}
	}
	require.Positive(t, applied)
}

func TestTwoKeysWithEqualPayloadsMakeTwoRefunds(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)

	requireStatus(t, http.StatusOK, app.Token.Post(send, refund("first")))
	requireStatus(t, http.StatusOK, app.Token.Post(send, refund("second")))

	require.Len(t, app.Provider.Refunds(), 2)
}

func TestSendIsAConflictUnlessApplied(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]struct {
		fault               sandbox.Fault
		body, code, outcome string
		refunds             int
	}{
		"reply dropped": {sandbox.DropReply(), refund("k"), "unfinished", "unknown", 1},
		"pending":       {sandbox.StayPending(), refund("k"), "unfinished", "pending", 1},
		"refused":       {sandbox.Invalid("No."), refund("k"), "unfinished", "not_applied", 0},
		"wrong amount":  {sandbox.WrongAmount(1), refund("k"), "unfinished", "mismatch", 1},
		"ineligible":    {sandbox.Fault{}, refund("k", `"decision": {"eligible": false}`), "closed", "not_sent", 0},
		"no charge":     {sandbox.Fault{}, submission("k", "stripe", `{"amount": 1}`), "unfinished", "not_sent", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t)
			app.Provider.FailNext(story.fault)

			for range 2 {
				reply := requireProblem(t, http.StatusConflict, app.Token.Post(send, story.body))
				require.Equal(t, story.code, reply.Field("code"))
				require.Equal(t, story.outcome, reply.Field("operation.outcome"))
				require.Equal(t, reply.Field("operation.message"), reply.Field("detail"))
			}
			require.Len(t, app.Provider.Refunds(), story.refunds)
		})
	}
}

func TestSendOfCompensatedWorkIsNoSuccess(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job := app.Send(apptest.Job("k"))
	_, err := app.Inbox.Compensate(t.Context(), job.By(app.Support), "cancel", "", "Booked by mistake")
	require.NoError(t, err)
	_, err = app.Inbox.Approve(t.Context(), job.Proposal().ID, app.Approver.Actor())
	require.NoError(t, err)

	reply := app.Token.Post(send, submission("k", "jobs", string(apptest.Job("k").Payload)))

	require.Equal(t, "closed", requireProblem(t, http.StatusConflict, reply).Field("code"))
	require.Len(t, app.Provider.Jobs(), 1)
}

func TestAKeyCannotComeBackWithSomethingElse(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	requireStatus(t, http.StatusOK, app.Token.Post(send, refund("k")))

	for _, route := range []string{send, report} {
		for field, body := range map[string]string{
			"payload":     submission("k", "stripe", `{"charge": "ch_1", "amount": 3001}`),
			"destination": submission("k", "jobs", `{"charge": "ch_1", "amount": 3000}`),
			"account":     refund("k", `"account": "acct_1"`),
		} {
			reply := requireProblem(t, http.StatusConflict, app.Token.Post(route, body))
			require.Equal(t, "payload_conflict", reply.Field("code"))
			require.Equal(t, field, reply.Field("field"))
			require.EqualValues(t, 3000, reply.Field("operation.amount"))
		}
	}
	require.Len(t, app.Provider.Writes(), 1)
}

func TestSendAnswers202OnlyWhenAskedAndOpen(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	const prefer = "Prefer: wait=5, Respond-Async"

	requireStatus(t, http.StatusAccepted, app.Token.Post(send, refund("k"), prefer))
	requireProblem(t, http.StatusConflict, app.Token.Post(send, refund("k")))
	requireProblem(t, http.StatusConflict, app.Token.Post(send, refund("no", `"decision": {"eligible": false}`), prefer))
	require.Empty(t, app.Provider.Refunds())

	app.Work()
	requireStatus(t, http.StatusOK, app.Token.Post(send, refund("k"), prefer))
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestSendRefundsOnTheConnectedAccount(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_2", Account: "acct_1"})

	reply := app.Token.Post(send, submission("k", "stripe", `{"charge": "ch_2", "amount": 1}`, `"account": "acct_1"`))

	requireStatus(t, http.StatusOK, reply)
	require.Len(t, app.Provider.RefundsOf("ch_2"), 1)
}

func TestPayloadAndFactsKeepTheirBytes(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	const payload = "{ \"site_id\":\"s\",\n\t\"reference\" : \"k\", \"n\": [9007199254740993, 1.10, 1E400], \"t\": \"\\u0000<é>\\/\" }"
	const facts = "{\"z\" :\"\\u0000\",\r\n \"a\": 0.10}"

	reply := app.Token.Post(send, submission("k", "jobs", " \n"+payload+" ", `"decision": {"facts":  `+facts+` }`))

	requireStatus(t, http.StatusOK, reply)
	require.Equal(t, payload, string(app.Provider.Writes()[0].Body))
	saved, err := app.Inbox.Reveal(t.Context(), app.Operation("k").By(app.Support))
	require.NoError(t, err)
	require.Equal(t, payload, string(saved.Payload))
	require.Equal(t, facts, string(saved.DecisionFacts))
}
