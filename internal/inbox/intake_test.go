package inbox_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestTheIdempotencyKeyIsPinned(t *testing.T) {
	d := open(t)
	refund := d.refund()

	sent := d.Provider.Writes()[0]
	require.Equal(t, "b80c8ffe-6541-5de7-80f2-2e541a937df2", sent.IdempotencyKey)
	require.Equal(t, refund.Key, sent.Form().Get("metadata[operation_key]"))
}

func TestTwentySendsOfOneKeyMakeOneCall(t *testing.T) {
	d := open(t)
	d.Provider.IgnoreIdempotencyKeys()

	answered := d.race(20, func(int) (*inbox.Case, error) { return d.send(apptest.Refund("one", 3000)) })

	require.Equal(t, 20, answered)
	d.Operation("one").Is(rules.Resolved, rules.Applied)
	d.paid(3000)
}

func TestKeysWithEqualPayloadsAreSeparateRefunds(t *testing.T) {
	d := open(t)

	d.race(3, func(index int) (*inbox.Case, error) { return d.send(apptest.Refund(fmt.Sprint("key-", index), 3000)) })

	d.paid(3000, 3000, 3000)
}

func TestAKeyKeepsItsFirstPayload(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	d.must(d.send(withPayload(apptest.Refund(refund.Key, 0), `{"amount":3e3,"charge":"ch_1"}`)))

	for field, other := range map[string]inbox.Submission{"payload": apptest.Refund(refund.Key, 3001), "destination": apptest.Job(refund.Key)} {
		_, err := d.send(other)
		conflict, ok := errors.AsType[*inbox.ConflictError](err)
		require.True(t, ok, err)
		require.EqualValues(t, field, conflict.Field)
		require.Contains(t, d.history(refund), "came in again with another "+strings.Replace(field, "destination", "provider", 1))
	}

	require.Len(t, d.Provider.Writes(), 1)
	d.must(d.retry(refund))
	d.paid(3000)
}

func TestAnAmountThatIsNotAPositiveWholeNumberIsKeptAndNeverSent(t *testing.T) {
	d := open(t, automatic)
	for _, amount := range []string{``, `,"amount":null`, `,"amount":0`, `,"amount":""`, `,"amount":700.5`, `,"amount":-1`, `,"amount":1e30`, `,"amount":[1]`, `,"amount":true`} {
		submission := withPayload(apptest.Refund("refund"+amount, 0), `{"charge":"ch_1"`+amount+`}`)
		refund := d.Send(submission)

		refund.Is(rules.AwaitingRepair, rules.NotSent)
		require.Contains(t, refund.Row().Trouble, "amount")
		require.Equal(t, submission.Payload, d.dossier(refund).Payload)
		require.Equal(t, rules.NeedsRepair, d.refusal(d.retry(refund)).Obstacle)
	}
	d.Advance(time.Hour)
	require.Empty(t, d.Provider.Writes())
}

func TestAPayloadThatLacksARequiredFieldAwaitsRepair(t *testing.T) {
	d := open(t)
	job := d.Send(withPayload(apptest.Job("job"), `{"reference":"job"}`))

	job.Is(rules.AwaitingRepair, rules.NotSent)
	require.Contains(t, job.Row().Trouble, "site_id")
	require.Empty(t, d.Provider.Requests())
}

func TestDeclinedWorkIsSentOnlyAfterAnApproverReopensIt(t *testing.T) {
	d := open(t, automatic)
	submission := apptest.Refund("late", 3000)
	submission.Decision.Eligible = new(false)
	refund := d.Send(submission)
	d.SendRefund("late", 3000).Is(rules.Declined, rules.NotSent)
	require.Equal(t, rules.Ineligible, d.refusal(d.retry(refund)).Obstacle)

	d.must(d.reopen(refund))
	d.must(d.approve(refund))
	d.Advance(time.Hour)
	d.paid()

	d.must(d.retry(refund))
	d.paid(3000)
}

func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	d := open(t)
	for _, bad := range []struct {
		field string
		spoil func(*inbox.Submission)
	}{
		{"key", func(s *inbox.Submission) { s.Key = "" }},
		{"key", func(s *inbox.Submission) { s.Key = strings.Repeat("k", 256) }},
		{"key", func(s *inbox.Submission) { s.Key = "compensation:k" }},
		{"destination", func(s *inbox.Submission) { s.Destination = "elsewhere" }},
		{"account", func(s *inbox.Submission) { s.Account = "mine" }},
		{"currency", func(s *inbox.Submission) { s.Currency = "EURO" }},
		{"title", func(s *inbox.Submission) { s.Title = "a\x00" }},
		{"owner", func(s *inbox.Submission) { s.Owner = d.Admin.Email }},
		{"request.url", func(s *inbox.Submission) { s.Request.URL = "javascript:alert(1)" }},
		{"after", func(s *inbox.Submission) { s.After = []string{s.Key} }},
		{"payload", func(s *inbox.Submission) { s.Payload = []byte(`{"charge":"ch_1","amount":1,"amount":9000}`) }},
		{"payload", func(s *inbox.Submission) { s.Payload = []byte(strings.Repeat("[", 65) + strings.Repeat("]", 65)) }},
	} {
		submission := apptest.Refund("k", 3000)
		bad.spoil(&submission)
		require.Equal(t, bad.field, d.badField(d.send(submission)))
	}
	require.Zero(t, d.operations())
	require.Empty(t, d.Provider.Requests())
}

func TestNULIsKeptInPayloadsAndReplies(t *testing.T) {
	d := open(t)
	const payload, reply = `{"reference":"job","site_id":"a\u0000b"}`, "{\"error\":{\"message\":\"no\\u0000\"},\"message\":\"no\\u0000\"}\x00\xff"
	d.Provider.FailNext(sandbox.RawReply(503, reply), sandbox.Invalid("no\x00"))
	job := d.Send(withPayload(apptest.Job("job"), payload))
	dossier := d.dossier(job)
	require.Equal(t, payload, string(dossier.Payload))
	require.Equal(t, reply, string(dossier.Raw[*dossier.Events[0].ContentID]))

	d.must(d.retry(job))
	d.must(d.retry(job))

	require.Equal(t, "a\x00b", d.Provider.Jobs()[0].Field("site_id"))
	require.Equal(t, rules.Resolved, d.check(job).State)
}

func TestOddValuesWhereTheInboxLooksNeverBreakIntake(t *testing.T) {
	d := open(t, apptest.Jobs("payment: site_id, amount: total, currency: currency"))
	var incompressible strings.Builder
	for index := range 2000 {
		fmt.Fprintf(&incompressible, "%x", index*2654435761)
	}
	for index, odd := range []string{`a\u0000b`, `\ud800`, incompressible.String()} {
		for _, payload := range []string{
			`{"reference":"ODD","site_id":"s","total":1,"currency":"EUR"}`,
			`{"reference":"r","site_id":"ODD","total":1,"currency":"EUR"}`,
			`{"reference":"r","site_id":"s","total":"ODD","currency":"ODD"}`,
			`{"charge":"ODD","amount":1}`,
			`{"charge":"ch_1","amount":1,"reason":"ODD","metadata":{"a\u0000":"ODD"}}`,
		} {
			submission := withPayload(apptest.Job(fmt.Sprint(index, payload)), strings.ReplaceAll(payload, "ODD", odd))
			if strings.Contains(payload, "charge") {
				submission.Destination = "stripe"
			}
			operation := d.Send(submission)
			require.NotEqual(t, rules.InFlight, d.check(operation).State)
		}
	}
}

func TestALargePayloadIsStoredWholeAndRetriedIdentically(t *testing.T) {
	d := open(t)
	payload := `{"reference":"job", "site_id":"s", "notes":"` + strings.Repeat("x", 1<<20-200) + `"}`
	d.Provider.DropNextRequest()
	job := d.Send(withPayload(apptest.Job("job"), payload))

	d.must(d.retry(job))

	require.Len(t, d.Provider.Jobs(), 1)
	for _, sent := range [][]byte{d.Provider.Writes()[0].Body, d.Provider.Writes()[1].Body, d.dossier(job).Payload} {
		require.True(t, payload == string(sent), "the bytes differ")
	}
}

func TestAJobMakesTheCallWhenTheCallerWillNotWait(t *testing.T) {
	d := open(t)
	d.must(d.Inbox.Send(t.Context(), d.Token.Token, apptest.Refund("later", 3000), true))
	d.Operation("later").Is(rules.Queued, rules.NotSent)

	d.Work()

	d.paid(3000)
}

func TestAStepWaitsForThoseBeforeIt(t *testing.T) {
	d := open(t)
	submission, first := apptest.Refund("refund", 3000), apptest.Job("job")
	submission.After, first.After = []string{"job"}, []string{"refund"}
	refund := d.Send(submission)
	require.Equal(t, "after", d.badField(d.send(first)))
	d.Provider.DropNextReply()
	job := d.Send(apptest.Job("job"))
	d.Advance(time.Hour)
	refund.Is(rules.Queued, rules.NotSent)

	d.check(job)
	d.Work()

	d.paid(3000)
}
