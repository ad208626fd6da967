package sandbox

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
)

//nolint:gosec // These sign only this in-memory provider's events.
const (
	// StripeWebhookSecret signs the events about refunds.
	StripeWebhookSecret = "whsec_sandbox"
	// RecordWebhookSecret signs the events about records, by the Standard Webhooks scheme.
	RecordWebhookSecret = "whsec_c2FuZGJveC1yZWNvcmQtd2ViaG9vay1zZWNyZXQh"

	// recordWebhookKey is RecordWebhookSecret decoded.
	recordWebhookKey = "sandbox-record-webhook-secret!"
)

// WebhookRequest returns a delivery of the event to url, signed at the provider's present time.
// Each call makes a new request, so an event can be repeated or delivered out of order.
func (p *Provider) WebhookRequest(ctx context.Context, event Event, url string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(event.Body))
	if err != nil {
		return nil, fmt.Errorf("deliver event %s: %w", event.ID, err)
	}
	request.Header.Set("Content-Type", "application/json")
	timestamp := strconv.FormatInt(p.now().Unix(), 10)
	if event.Collection == "" {
		signature := sign(StripeWebhookSecret, timestamp+".", event.Body)
		request.Header.Set("Stripe-Signature", "t="+timestamp+",v1="+hex.EncodeToString(signature))
		return request, nil
	}
	signature := sign(recordWebhookKey, event.ID+"."+timestamp+".", event.Body)
	request.Header.Set("Webhook-Id", event.ID)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(signature))
	return request, nil
}

func sign(key, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}
