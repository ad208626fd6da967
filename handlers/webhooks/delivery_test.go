package webhooks_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestADeliveryThatIsNotGenuineStoresNothing(t *testing.T) {
	s := newSite(t)
	s.SendRefund("refund", 3000)
	s.Send(apptest.Job("job"))
	refused := func(request *http.Request, detail string) {
		t.Helper()
		status, body := s.post(request)
		require.Equal(t, http.StatusBadRequest, status, body)
		require.Contains(t, strings.ToLower(body), detail)
	}
	for _, event := range s.Provider.Events() {
		unsigned, altered, old := s.signed(event), s.signed(event), s.signed(event)
		unsigned.Header = http.Header{}
		refused(unsigned, "-signature holds no signature")
		altered.Body = io.NopCloser(strings.NewReader(strings.Replace(string(event.Body), "created", "updated", 1)))
		refused(altered, "-signature holds no signature")

		s.Skip(301 * time.Second)
		if signature := old.Header.Get("Stripe-Signature"); signature != "" {
			old.Header.Set("Stripe-Signature", fmt.Sprintf("t=%d,%s", s.Now().Unix(), signature))
		}
		refused(old, "within 5 minutes")
		early := s.signed(event)
		s.Skip(-301 * time.Second)
		refused(early, "within 5 minutes")

		event.Body = []byte("not JSON")
		refused(s.signed(event), "body must be")
	}
	require.Zero(t, s.stored())
}

func TestOnlyADestinationWithASecretHasAnAddress(t *testing.T) {
	s := newSite(t)
	for _, name := range []sandbox.Collection{sandbox.Tags, "unknown"} {
		status, _ := s.post(s.signed(sandbox.Event{ID: "msg_1", Collection: name, Body: []byte(`{"data": {"id": "1"}}`)}))
		require.Equal(t, http.StatusNotFound, status)
	}
	status, _ := s.post(s.signed(sandbox.Event{Body: make([]byte, 1<<20+1)}))
	require.Equal(t, http.StatusRequestEntityTooLarge, status)
	require.Zero(t, s.stored())
}

func TestAnOlderAPIVersionAndAnyOneSignatureWillDo(t *testing.T) {
	s := newSite(t)
	s.Provider.DropNextReply()
	refund := s.SendRefund("refund", 3000)
	request := s.signed(s.edited(s.edited(s.newest(), "2026-03-25.dahlia", "2019-02-19"), "refund.created", "charge.refund.updated"))
	request.Header.Set("Stripe-Signature", strings.Replace(request.Header.Get("Stripe-Signature"), "v1=", "v1=00ff,v1=", 1))
	s.Skip(300 * time.Second)

	status, body := s.post(request)
	require.Equal(t, http.StatusOK, status, body)
	s.Restart()
	s.Work()

	refund.Is(rules.Resolved, rules.Applied)
}

func TestEventsOfOtherTypesAndModesAreAcknowledgedAndNotKept(t *testing.T) {
	s := newSite(t, apptest.Jobs("events: {types: [job.updated]}"))
	s.SendRefund("refund", 3000)
	s.deliver(s.edited(s.newest(), "refund.created", "invoice.paid"), s.edited(s.newest(), `"livemode":false`, `"livemode":true`))
	s.Send(apptest.Job("job"))
	s.deliver(s.newest())
	require.Zero(t, s.stored())
}

func TestTheRawTextIsShownMaskedAndWithoutSecrets(t *testing.T) {
	s := newSite(t)
	job := s.Send(apptest.Job("job"))
	s.hear(s.edited(s.newest(), `"data":{`, `"data":{"echo":"`+sandbox.APIKey+" "+sandbox.RecordWebhookSecret+`",`))

	history := s.As(s.Support).Open(job).Text("#history")
	require.Contains(t, history, "Field service sent the event job.created about job "+s.Provider.Jobs()[0].ID)
	require.Contains(t, history, "[secret] [secret]")
	require.NotContains(t, history, "contact@example.com")
	revealed, err := s.Inbox.Reveal(t.Context(), job.By(s.Support))
	require.NoError(t, err)
	require.Contains(t, string(revealed.Raw[*s.heard(job)[0].ContentID]), "contact@example.com")
}

func TestASecretThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	const api = "kind: http, url: 'https://api.example.com', any_2xx_is_success: true, "
	for settings, problem := range map[string]string{
		"kind: stripe, api_key: sk_test_1, webhook_secret: sk_test_1":                  "starts with whsec_",
		"kind: stripe, api_key: sk_test_1, webhook_secret: 'whsec_1 '":                 "starts with whsec_",
		api + "provider_id: id, webhook_secret: whsec_not-base64":                      "base64",
		api + "provider_id: id, webhook_secret: whsec_":                                "base64",
		api + "webhook_secret: whsec_c2VjcmV0":                                         "needs provider_id or a lookup",
		api + "lookup: {url: 'https://api.example.com', match: a}, events: {match: b}": "same as lookup.match",
	} {
		_, err := config.Parse([]byte("destinations: {d: {"+settings+"}}"), func(string) (string, bool) { return "", false })
		require.ErrorContains(t, err, problem, settings)
	}
}

func TestProvidersShowsWhenAGenuineEventLastCame(t *testing.T) {
	s := newSite(t)
	row := func(name string) string { return s.As(s.Support).Get("/destinations").Text("#destination-" + name) }
	s.SendRefund("refund", 3000)
	forged := s.signed(s.newest())
	forged.Header = http.Header{}
	s.post(forged)
	require.Contains(t, row("stripe"), "None yet")
	require.Regexp(t, "Not set up.*A person must look first.*A way to check a lost call", row("tags"))

	s.deliver(s.newest())
	s.Skip(3 * time.Hour)
	require.Regexp(t, "3 h ago.*recognises a repeat for 22 h, and a check comes first.*Nothing", row("stripe"))

	s.deliver(s.edited(s.newest(), "refund.created", "customer.created"))
	require.Contains(t, row("stripe"), "just now", "an event that concerns no operation still shows that the webhook works")
	require.Contains(t, row("jobs"), "None yet")
}
