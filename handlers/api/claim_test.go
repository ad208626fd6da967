package api_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

var unprotected = apptest.Jobs("idempotency: null, lookup: null")

func TestAClaimedCallIsMadeOnceAndItsReportEndsTheClaim(t *testing.T) {
	t.Parallel()
	c := newClaimant(t)

	granted := c.granted()
	require.Equal(t, uuid.NewSHA1(uuid.MustParse("6f1c2b0e-5d0a-4b53-9a57-3e1f7c9d84a2"), []byte("k\x001")).String(), granted.Field("idempotency_key"))
	require.Equal(t, c.Now().Add(30*time.Second).UTC().Format(time.RFC3339), granted.Field("deadline"))
	c.refused("claim_held")
	requireConflict(t, "claim_held", c.Token.Post(send, submission("k", "jobs", jobPayload)))
	requireConflict(t, "payload_conflict", c.Token.Post(claim, submission("k", "jobs", `{"reference": "k", "site_id": "site-2"}`)))
	result := c.call(granted)
	c.tell(granted, result, allCalls)
	events := c.Operation("k").Row().Seq
	c.tell(granted, result)
	require.Equal(t, events, c.Operation("k").Row().Seq, "a repeated report adds nothing")

	require.Equal(t, c.Provider.Jobs()[0].ID, c.refusedAfterCheck().Field("operation.provider_id"))
	require.Equal(t, 1, c.Operation("k").Row().AttemptCount)
	require.Len(t, c.Provider.Writes(), 1)
}

func (c claimant) refusedAfterCheck() apptest.Reply {
	c.t.Helper()
	c.As(c.Support).Do(c.Operation("k"), rules.ActionCheck, nil)
	return c.refused("closed")
}

func TestOfConcurrentClaimsSendsAndTheWorkerOneWins(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(claimant){
		"first": func(claimant) {},
		"later": func(c claimant) {
			c.tell(c.granted(), `"status": 429`, allCalls)
			c.Skip(time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Without keys, the provider would make a job for every call.
			c := newClaimant(t, apptest.Jobs("idempotency: null, retry: {automatic: true}"))
			prepare(c)

			var callers sync.WaitGroup
			for range 12 {
				callers.Go(func() {
					if reply := c.ask(); reply.Status == http.StatusCreated {
						c.call(reply)
					} else {
						requireStatus(t, http.StatusConflict, reply)
					}
				})
			}
			callers.Go(func() { c.Token.Post(send, submission("k", "jobs", jobPayload)) })
			callers.Go(c.Work)
			callers.Wait()

			require.Len(t, c.Provider.Writes(), 1)
			require.Len(t, c.Provider.Jobs(), 1)
		})
	}
}

func TestARerunAfterALapsedClaimChecksFirst(t *testing.T) {
	t.Parallel()
	c := newClaimant(t)
	c.call(c.granted())
	c.Advance(time.Minute)
	c.Operation("k").Is(rules.InReview, rules.Unknown)

	require.Equal(t, "applied", c.refused("closed").Field("operation.outcome"))
	require.Len(t, c.Provider.Writes(), 1)
}

func TestWithoutCredentialsARerunIsGrantedOnlyWhileTheKeyHolds(t *testing.T) {
	t.Parallel()
	c := newClaimant(t, apptest.Jobs("headers: null, lookup: null, compensations: null"))
	c.Provider.DropNextReply()
	first := c.granted()
	c.tell(first, c.call(first))

	second := c.granted()
	require.Equal(t, first.Field("idempotency_key"), second.Field("idempotency_key"))
	require.NotEqual(t, first.Field("attempt_id"), second.Field("attempt_id"))
	result := c.call(second)
	c.Advance(time.Hour)
	c.refused("unfinished")

	late := c.tell(second, result, allCalls)
	require.Equal(t, "applied", late.Field("outcome"))
	require.Equal(t, true, late.Field("only_reported"))
	require.Equal(t, 2, c.Operation("k").Row().AttemptCount)
	require.Len(t, c.Provider.Jobs(), 1)
}

func TestARefusalFreesAnUnprotectedCallOnlyIfTheReportIsComplete(t *testing.T) {
	t.Parallel()
	c := newClaimant(t, unprotected)

	require.Equal(t, "not_applied", c.tell(c.granted(), `"status": 401`, allCalls).Field("outcome"))
	c.tell(c.granted(), `"status": 429, "headers": {"Retry-After": "60"}`, allCalls)
	c.refused("unfinished")
	c.Skip(time.Minute)
	lapsed := c.granted()
	c.Advance(time.Minute)
	c.refused("unfinished")
	c.tell(lapsed, `"status": 429`, allCalls)

	require.Equal(t, "unknown", c.tell(c.granted(), `"status": 429`).Field("outcome"))
	c.refused("unfinished")
}

func TestAnUnconfiguredDestinationNeedsTheFirstClaimSettled(t *testing.T) {
	t.Parallel()
	c := newClaimant(t)
	c.destination = "elsewhere"
	first := c.granted()
	c.refused("claim_held")
	c.Advance(time.Hour)
	c.refused("unfinished")

	operation := c.Operation("k")
	_, err := c.Inbox.RecordFinding(t.Context(), operation.By(c.Support), rules.Finding{}, "Not in the dashboard", false)
	require.NoError(t, err)
	c.As(c.Approver).Approve(operation.Proposal())
	c.tell(c.granted(), `"status": 200`, allCalls)
	c.tell(first, noAnswer, allCalls)

	c.refused("unfinished")
	require.Empty(t, c.Provider.Requests())
}

func TestALateReportOfNoAnswerOutlivesAProofOfAbsence(t *testing.T) {
	t.Parallel()
	c := newClaimant(t, apptest.Jobs("idempotency: null"))
	granted := c.granted()
	c.Advance(10 * time.Minute)
	c.As(c.Support).Do(c.Operation("k"), rules.ActionCheck, nil)
	c.Operation("k").Is(rules.ReadyToRetry, rules.NotApplied)

	require.Equal(t, "unknown", c.tell(granted, noAnswer, allCalls).Field("outcome"))
	c.refused("unfinished")
	c.Skip(10 * time.Minute)
	c.call(c.granted())
	require.Len(t, c.Provider.Jobs(), 1)
}

func TestTheGivenKeyCoversNoOtherCall(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]func(claimant){
		"another key": func(c claimant) { c.tell(c.granted(), noAnswer+`, "idempotency_key": "mine"`, allCalls) },
		"another attempt": func(c claimant) {
			granted := c.granted()
			c.Token.Post(report, submission("k", "jobs", jobPayload, `"attempts": [{"id": "1"}]`, allCalls))
			c.refused("claim_held")
			c.tell(granted, `"status": 429`, allCalls)
		},
		"other bytes": func(c claimant) {
			c.Provider.DropNextRequest()
			c.Token.Post(send, submission("k", "jobs", `{"site_id": "site-1", "reference": "k"}`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newClaimant(t)
			story(c)
			require.Equal(t, "unknown", c.refused("unfinished").Field("operation.outcome"))
		})
	}
}

func TestAClaimWaitsForAPauseAndTheInboxLeavesTheCallToIt(t *testing.T) {
	t.Parallel()
	c := newClaimant(t, apptest.Jobs("retry: {automatic: true}"))
	target := models.Target{Scope: models.ScopeDestination, Name: "jobs"}
	require.NoError(t, c.Inbox.Pause(t.Context(), c.Manager.Actor(), target, "Maintenance"))
	c.refused("paused")
	require.NoError(t, c.Inbox.Resume(t.Context(), c.Manager.Actor(), target, "Over"))
	c.Advance(time.Hour)
	require.Empty(t, c.Provider.Writes())

	c.call(c.granted())
	require.Len(t, c.Provider.Jobs(), 1)
}

func TestAClaimObeysDecisionsStepsLimitsAndNeighbours(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe(`approval_above: {EUR: "40.00"}`))

	requireConflict(t, "closed", app.Token.Post(claim, refund("declined", `"decision": {"eligible": false}`)))
	requireConflict(t, "unfinished", app.Token.Post(claim, refund("second", `"after": ["first"]`)))
	for range 2 {
		large := requireConflict(t, "unfinished", app.Token.Post(claim, submission("large", "stripe", `{"charge": "ch_1", "amount": 5000}`)))
		require.Contains(t, large.Field("detail"), "above the approval limit")
	}
	requireStatus(t, http.StatusCreated, app.Token.Post(claim, refund("small")))
	app.Advance(time.Minute)
	neighbour := requireConflict(t, "held_by_unknown", app.Token.Post(claim, refund("neighbour")))
	require.NotContains(t, neighbour.Body, "small", "the token may have no right to see the other operation")
	require.Contains(t, app.As(app.Support).Open(app.Operation("neighbour")).Text("#hold .is-holding"), "small")
	require.Empty(t, app.Provider.Writes())
}

func TestTheInboxNeverSendsAReportOnlyTokensClaim(t *testing.T) {
	t.Parallel()
	c := newClaimant(t, apptest.Jobs("retry: {automatic: true}"))
	c.token = c.ReportOnly
	c.tell(c.granted(), `"status": 429`, allCalls)
	c.ReportOnly.Post(report, refund("reported", `"attempts": [{"status": 429}]`, allCalls))
	c.Advance(time.Hour)
	require.Empty(t, c.Provider.Writes())

	c.granted()
	require.Contains(t, requireConflict(t, "unfinished", c.Token.Post(claim, refund("reported"))).Field("detail"), "Only a person")
}

func TestACheckAtANewAccountSaysNothingOfAClaimantsHiddenCalls(t *testing.T) {
	t.Parallel()
	c := newClaimant(t, apptest.Jobs("account: first"))
	granted := c.granted()
	c.Restart(apptest.Jobs("account: second"))
	c.tell(granted, `"status": 429`)

	c.Skip(time.Hour)
	c.As(c.Support).Do(c.Operation("k"), rules.ActionCheck, nil)

	require.Equal(t, rules.Unknown, c.Operation("k").Row().Outcome)
	c.refused("unfinished")
}
