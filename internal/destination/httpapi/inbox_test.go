package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

// settled is long enough for any call to have landed.
const settled = 3 * time.Minute

// desk is a whole inbox in front of a model.
type desk struct {
	*apptest.App
	api *model
	t   *testing.T
}

func configured(settings string) apptest.Option {
	return apptest.Config("destinations: {d: {kind: http, " + settings + "}}")
}

func openDesk(t *testing.T, start func(*testing.T) (*model, string), options ...apptest.Option) desk {
	t.Helper()
	t.Parallel()
	api, settings := start(t)
	return desk{apptest.New(t, append([]apptest.Option{configured(settings)}, options...)...), api, t}
}

func submission(key, payload string) inbox.Submission {
	return inbox.Submission{Key: key, Destination: "d", Payload: []byte(payload)}
}

func (d desk) send(key, payload string) apptest.Operation { return d.Send(submission(key, payload)) }

func (d desk) retry(operation apptest.Operation) error {
	_, err := d.Inbox.Retry(d.t.Context(), operation.By(d.Support), decide.RetryForm{})
	return err
}

func (d desk) check(operation apptest.Operation) error {
	_, err := d.Inbox.Check(d.t.Context(), operation.By(d.Support))
	return err
}

func (d desk) undo(operation apptest.Operation, name string) {
	d.t.Helper()
	_, err := d.Inbox.Compensate(d.t.Context(), operation.By(d.Support), name, "", "It was a mistake")
	require.NoError(d.t, err)
	_, err = d.Inbox.Approve(d.t.Context(), operation.Proposal().ID, d.Approver.Actor())
	require.NoError(d.t, err)
}

func (d desk) page(operation apptest.Operation) string {
	return d.As(d.Support).Open(operation).Text("main")
}

func (d desk) keepsNoSecret(operations ...apptest.Operation) {
	d.t.Helper()
	kept := fmt.Sprint(d.Dump(), d.Decrypted(), d.Log())
	for _, operation := range operations {
		kept += d.page(operation)
	}
	assert.NotContains(d.t, kept, "s3cret")
	assert.NotContains(d.t, kept, "issued-value")
}

const text = `{"account": "AC1", "To": "+15550100", "Body": "50% off & more=less\n", "MediaUrl": ["https://a.example/1", "https://a.example/2"]}`

func TestAFormIsSentAndItsEffectFollowedByID(t *testing.T) {
	d := openDesk(t, texts, configured("watch: {every: 1h}"))

	message := d.send("text-1", text)

	message.Is(rules.Checking, rules.Pending)
	assert.Equal(t, []object{{
		"sid": "SM0", "account_sid": "AC1", "status": "queued",
		"to": "+15550100", "body": "50% off & more=less\n", "media": []string{"https://a.example/1", "https://a.example/2"},
	}}, d.api.made())
	d.api.with(func() { d.api.ledger[0]["status"] = "delivered" })
	d.Advance(time.Minute)
	message.Is(rules.Resolved, rules.Applied)

	d.api.with(func() { d.api.ledger = nil })
	d.Advance(2 * time.Hour)
	d.Advance(time.Minute)
	message.Is(rules.InReview, rules.NotApplied)
}

func TestAReadByIDNeverSettlesALostReply(t *testing.T) {
	d := openDesk(t, texts, configured("retry: {automatic: true}"))
	d.api.with(func() { d.api.loseReply = true })

	message := d.send("text-1", text)
	d.Advance(time.Hour)

	message.Is(rules.InReview, rules.Unknown)
	require.Error(t, d.retry(message))
	require.Error(t, d.check(message))
	require.Len(t, d.api.made(), 1)
	d.api.with(func() { assert.Zero(t, d.api.reads) })
}

func post(channel, ref string) string {
	return fmt.Sprintf(`{"channel": %q, "metadata": {"event_payload": {"ref": %q}}}`, channel, ref)
}

func TestOnlyAListedErrorInsideA200IsARefusal(t *testing.T) {
	d := openDesk(t, chat)
	for index := range 5 {
		d.send(fmt.Sprint("earlier-", index), post("C1", fmt.Sprint(index))).Is(rules.Resolved, rules.Applied)
	}

	refused := d.send("refused", post("C9", "a"))
	d.api.with(func() { d.api.errorAfterWork = "fatal_error" })
	halfDone := d.send("half-done", post("C1", "b"))

	refused.Is(rules.AwaitingRepair, rules.NotApplied)
	assert.Contains(t, d.page(refused), "channel_not_found")
	halfDone.Is(rules.Checking, rules.Unknown)
	d.Advance(settled)
	halfDone.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.api.made(), 6, "the check found it on the third page")

	d.undo(halfDone, "delete")
	halfDone.Is(rules.Compensated, rules.Applied)
	require.Len(t, d.api.made(), 5)
}

func TestASearchByPOSTFindsALostReplyAndProvesALostRequest(t *testing.T) {
	d := openDesk(t, crm, configured("retry: {automatic: true}"))
	const ref = `Order "7"`
	for _, other := range []string{"a", "b", "c"} {
		d.send("similar-"+other, fmt.Sprintf(`{"ref": %q}`, ref+other))
	}

	d.api.with(func() { d.api.loseReply = true })
	made := d.send("made", fmt.Sprintf(`{"ref": %q}`, ref))
	d.api.with(func() { d.api.loseRequest = true })
	lost := d.send("lost", `{"ref": "Order 8"}`)
	// The token that the attempts had is no longer good, and the checks under the next still count.
	d.api.with(func() { d.api.tokens = append(d.api.tokens, "revoked") })
	d.Advance(2 * settled)

	made.Is(rules.Resolved, rules.Applied)
	lost.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.api.made(), 5)
	d.keepsNoSecret(made, lost)
}

const payout = `{"amount": 500, "idempotency_key": "the-callers-own"}`

func TestAResendCarriesTheSameKeyInTheSameBytes(t *testing.T) {
	d := openDesk(t, payouts)
	d.api.with(func() { d.api.loseReply = true })
	paid := d.send("payout-1", payout)
	d.Restart()

	require.NoError(t, d.retry(paid))

	paid.Is(rules.Resolved, rules.Applied)
	bodies := d.api.bodies()
	require.Len(t, d.api.made(), 1)
	require.Equal(t, []string{bodies[0], bodies[0]}, bodies)
	assert.Equal(t, paid.SeenBy(d.Support).Revision().IdempotencyKey, gjson.Get(bodies[0], "idempotency_key").Str)
	d.api.with(func() { assert.Len(t, d.api.tokens, 2, "each call had its own token") })
}

func TestTheKeyCoversNoCallThatCarriedItElsewhere(t *testing.T) {
	t.Parallel()
	for _, corrected := range []string{"{field: idempotency_key, header: null}", "{header: X-Request-Key}"} {
		t.Run(corrected, func(t *testing.T) {
			d := openDesk(t, payouts, configured("idempotency: {field: null, header: Idempotency-Key}"))
			d.api.with(func() { d.api.loseReply = true })
			paid := d.send("payout-1", payout)
			d.Restart(configured("idempotency: " + corrected))

			require.ErrorContains(t, d.retry(paid), "would not recognise a retry as a repeat of it")

			assert.Equal(t, rules.InReview, paid.SeenBy(d.Support).Verdict.State)
			require.Len(t, d.api.made(), 1)
		})
	}
}

func TestTheKeyCoversACallersCallOnlyIfItsPayloadHeldIt(t *testing.T) {
	d := openDesk(t, payouts)
	d.api.with(func() { d.api.ledger = []object{{"key": "the-callers-own", "body": payout}} })
	report := func(key, reportedKey string) apptest.Operation {
		attempts := []inbox.ReportedAttempt{{Error: "timeout", StartedAt: d.Now(), IdempotencyKey: reportedKey}}
		_, _, err := d.Inbox.Report(t.Context(), d.Token.Token, inbox.Report{Submission: submission(key, payout), Attempts: attempts, Complete: true})
		require.NoError(t, err)
		return d.Operation(key)
	}

	require.ErrorContains(t, d.retry(report("misreported", "another")), "its details were different")
	require.Empty(t, d.api.bodies())
	require.NoError(t, d.retry(report("reported", "the-callers-own")))

	require.Equal(t, []string{payout}, d.api.bodies())
	require.Len(t, d.api.made(), 1)
}

func TestASendWaitsForATokenAndUsesNoAttempt(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		api      func(*testing.T) (*model, string)
		settings string
		reads    int
	}{
		"no lookup":      {payouts, "noun: payout", 0},
		"no first check": {crm, "lookup: {before_first_send: false}", 0},
		"with a check":   {crm, "noun: ticket", 1},
		"within limits":  {payouts, "retry: {automatic: true}, limits: {concurrency: 1}", 0},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t, test.api, configured(test.settings))
			d.api.with(func() { d.api.issuerDown = true })

			waiting := d.send("op-1", `{"ref": "a"}`)
			d.Advance(10 * time.Minute)

			waiting.Is(rules.Queued, rules.NotSent)
			assert.Zero(t, waiting.Row().AttemptCount)
			assert.Contains(t, d.page(waiting), "no access token could be had: the provider answered 400: invalid_client; Unknown secret [secret]")

			d.api.with(func() { d.api.issuerDown = false })
			d.Advance(time.Hour)

			waiting.Is(rules.Resolved, rules.Applied)
			assert.EqualValues(t, 1, waiting.Row().AttemptCount)
			assert.Len(t, d.api.bodies(), 1)
			d.api.with(func() { assert.Equal(t, test.reads, d.api.reads) })
			d.keepsNoSecret(waiting)
		})
	}
}

func TestASendWithoutATokenReachesAPersonAtTheEndOfTheWindow(t *testing.T) {
	d := openDesk(t, payouts, configured("retry: {window: 10m}"))
	d.api.with(func() { d.api.issuerDown = true })
	waiting := d.send("payout-1", payout)

	d.Advance(11 * time.Minute)

	waiting.Is(rules.InReview, rules.NotSent)
	assert.Contains(t, d.As(d.Support).Do(waiting, rules.ActionRetry, nil).Text("main"), "invalid_client")
	assert.Zero(t, waiting.Row().AttemptCount)
	d.api.with(func() { d.api.issuerDown = false })
	require.NoError(t, d.retry(waiting))
	waiting.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.api.made(), 1)
}

func TestAnApprovedUndoWaitsForATokenToo(t *testing.T) {
	d := openDesk(t, payouts)
	paid := d.send("payout-1", payout)
	d.Restart()
	d.api.with(func() { d.api.issuerDown = true })

	d.undo(paid, "reverse")

	reversal := d.Operation(paid.Proposal().Followup.Key)
	reversal.Is(rules.Queued, rules.NotSent)
	assert.Zero(t, reversal.Row().AttemptCount)
	d.api.with(func() { d.api.issuerDown = false })
	d.Advance(time.Minute)
	paid.Is(rules.Compensated, rules.Applied)
	require.Len(t, d.api.bodies(), 2)
	assert.JSONEq(t, fmt.Sprintf(`{"payout": "po_0", "idempotency_key": %q}`, reversal.SeenBy(d.Support).Revision().IdempotencyKey), d.api.bodies()[1])
}
