package webhooks_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// site is an inbox whose destinations stripe and jobs take events.
type site struct {
	*apptest.App
	t *testing.T
}

func newSite(t *testing.T, options ...apptest.Option) site {
	t.Helper()
	t.Parallel()
	secrets := []apptest.Option{
		apptest.Stripe("webhook_secret: " + sandbox.StripeWebhookSecret), apptest.Jobs("webhook_secret: " + sandbox.RecordWebhookSecret),
	}
	return site{apptest.New(t, append(secrets, options...)...), t}
}

var jobsWithoutLookup = apptest.Jobs("lookup: false, events: {match: reference}")

func (s site) signed(event sandbox.Event) *http.Request {
	name := string(event.Collection)
	if name == "" {
		name = "stripe"
	}
	request, err := s.Provider.WebhookRequest(s.t.Context(), event, s.URL+"/webhooks/"+name)
	require.NoError(s.t, err)
	return request
}

func (s site) post(request *http.Request) (int, string) {
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(body)
}

// deliver has each event acknowledged, and runs no job.
func (s site) deliver(events ...sandbox.Event) {
	s.t.Helper()
	for _, event := range events {
		status, body := s.post(s.signed(event))
		require.Equal(s.t, http.StatusOK, status, body)
	}
}

func (s site) newest() sandbox.Event {
	events := s.Provider.Events()
	return events[len(events)-1]
}

func (s site) hear(events ...sandbox.Event) {
	s.t.Helper()
	s.deliver(events...)
	s.Work()
}

// heard lists the entries that providers' events made in the operation's history.
func (s site) heard(operation apptest.Operation) []models.Event {
	var entries []models.Event
	for _, entry := range operation.SeenBy(s.Support).Facts {
		if entry.Fact.ProviderEvent != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (s site) stored() (count int64) {
	require.NoError(s.t, s.DB.Model(&models.ProviderEvent{}).Count(&count).Error)
	return count
}

func (s site) edited(event sandbox.Event, old, replacement string) sandbox.Event {
	s.t.Helper()
	require.Contains(s.t, string(event.Body), old)
	event.Body = []byte(strings.ReplaceAll(string(event.Body), old, replacement))
	return event
}

// refundElsewhere makes a refund of EUR 30.00 as a workflow would, and returns the event that carries the key.
func (s site) refundElsewhere(key string) sandbox.Event {
	refund, err := s.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(s.t, err)
	require.NoError(s.t, s.Provider.SetRefundMetadata(refund.ID, map[string]string{"operation_key": key}))
	return s.newest()
}
