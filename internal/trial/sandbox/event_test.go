package sandbox_test

import (
	"io"
	"strconv"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"

	"recovery-inbox/internal/trial/sandbox"
)

func TestStripeEventsAreSignedWhenDelivered(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	refund := f.mustRefund("key", 3000)
	require.NoError(t, f.FailRefund(refund.ID, "declined"))
	f.advance(time.Hour)

	var events []stripe.Event
	for _, event := range f.EventsOf(refund.ID) {
		request, err := f.WebhookRequest(t.Context(), event, f.url)
		require.NoError(t, err)
		body, err := io.ReadAll(request.Body)
		require.NoError(t, err)
		signature := request.Header.Get("Stripe-Signature")
		require.Contains(t, signature, "t="+strconv.FormatInt(f.now().Unix(), 10))
		verified, err := webhook.ConstructEventIgnoringTolerance(body, signature, sandbox.StripeWebhookSecret)
		require.NoError(t, err)
		events = append(events, verified)
	}

	require.Len(t, events, 2)
	require.Equal(t, stripe.EventTypeRefundCreated, events[0].Type)
	require.Equal(t, "key", events[0].Request.IdempotencyKey)
	require.Equal(t, "succeeded", events[0].GetObjectValue("status"))
	require.Equal(t, stripe.EventTypeRefundFailed, events[1].Type)
	require.Empty(t, events[1].Request.IdempotencyKey)
}

func TestRecordEventsFollowStandardWebhooks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	record, err := f.RecordByHand(sandbox.Jobs, `{"reference":"a","site_id":"b"}`)
	require.NoError(t, err)
	require.NoError(t, f.SetRecordState(record.ID, sandbox.RecordDone))

	request, err := f.WebhookRequest(t.Context(), f.Events()[1], f.url)
	require.NoError(t, err)

	body, err := io.ReadAll(request.Body)
	require.NoError(t, err)
	verifier, err := standardwebhooks.NewWebhook(sandbox.RecordWebhookSecret)
	require.NoError(t, err)
	require.NoError(t, verifier.VerifyIgnoringTimestamp(body, request.Header))
	require.JSONEq(t, `{"type":"job.updated","timestamp":"2026-12-01T10:00:00Z",
		"data":{"id":"`+record.ID+`","state":"done","reference":"a","site_id":"b"}}`, string(body))
}

func TestASubscriberCanReadTheProvider(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var seen []string
	f.OnEvent(func(event sandbox.Event) {
		seen = append(seen, string(event.Type)+" "+f.Refunds()[0].Metadata["note"])
	})

	refund := f.mustRefundByHand("ch_1", 3000)
	require.NoError(t, f.SetRefundMetadata(refund.ID, map[string]string{"note": "edited"}))

	require.Equal(t, []string{"refund.created ", "refund.updated edited"}, seen)
	require.Empty(t, f.Requests())
}
