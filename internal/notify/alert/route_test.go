package alert_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func sendTest(app *apptest.App, route string) apptest.Page {
	return app.As(app.Admin).Post("/admin/alerts/test", url.Values{"route": {route}})
}

func TestMailSignsInOverTLSOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	start, implicit, plain := newMailServer(t, "starttls"), newMailServer(t, "tls"), newMailServer(t, "none")
	for route, flash := range map[string]string{
		start.route():    "left by email",
		implicit.route(): "left by email",
		strings.Replace(start.route(), mailPassword, "wrong", 1): "refused the username or password",
		strings.Split(start.route(), ", ca_file")[0] + "}":       "certificate could not be verified",
		strings.Replace(plain.route(), "none", "starttls", 1):    "does not offer STARTTLS",
	} {
		app.Restart(routes(route))
		require.Contains(t, sendTest(app, "email").Flash(), flash)
	}
	require.Equal(t, []string{"admin: Test alert"}, start.headlines())
	require.Equal(t, []string{"admin: Test alert"}, implicit.headlines())
	require.Empty(t, plain.headlines())
	require.Equal(t, http.StatusNotFound, sendTest(app, "pager").Status)
	require.Equal(t, http.StatusForbidden, app.As(app.Manager).Post("/admin/alerts/test", url.Values{"route": {"email"}}).Status)
}

func TestBrokenRoutesFallBackAndShowUntilTheyWork(t *testing.T) {
	t.Parallel()
	mail, slack := newMailServer(t, "none"), newReceiver(t)
	app := apptest.New(t, routes(mail.route(), slack.slack()))
	banner := func() string { return app.As(app.Support).Get("/").Text("#broken-routes") }
	mail.down.Store(true)
	slack.down.Store(true)
	lose(app, "lost")
	settle(app)
	require.Contains(t, banner(), "every route is failing")
	for _, line := range []string{`alert_route_broken{route="email"} 1`, `alert_route_broken{route="slack"} 1`, `alert_delivery_failures_total{route="slack"} 1`, "undelivered_alerts 1"} {
		require.Contains(t, metrics(app), "recovery_inbox_"+line+"\n")
	}
	page := app.As(app.Admin).Get("/admin/alerts")
	require.Contains(t, page.Text("#routes"), "the mail server answered 421")
	require.NotContains(t, page.Body, "secret-path")

	slack.down.Store(false)
	settle(app)
	require.Len(t, slack.take(), 1)
	require.Contains(t, banner(), "Alerts by email are failing")

	mail.down.Store(false)
	app.Advance(time.Hour)
	require.Empty(t, banner())
	require.Equal(t, []string{"manager: Alerts arrive here again"}, mail.headlines())
	require.Empty(t, slack.take())
}

func TestAnAlertThatWaitedIsDroppedOnceUntrue(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t)
	mail.down.Store(true)
	refund := lose(app, "lost")
	settle(app)
	_, err := app.Inbox.Check(t.Context(), refund.By(app.Support))
	require.NoError(t, err)
	mail.down.Store(false)
	app.Advance(time.Hour)
	require.Equal(t, []string{"manager: Alerts arrive here again"}, mail.headlines())
}

func TestARefusedAddressNeitherStopsNorRepeatsAnothersMail(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t)
	mail.refused.Store("approver@example.com")
	refund := app.SendRefund("refund", 100)
	_, err := app.Inbox.Compensate(t.Context(), refund.By(app.Support), "apologise", "", "It was late")
	require.NoError(t, err)
	settle(app)
	settle(app)
	require.Equal(t, []string{"approver2: Approval needed: " + refund.Row().Name()}, mail.headlines())
	mail.refused.Store("")
	app.Advance(time.Hour)
	require.Equal(t, []string{"approver: Approval needed: " + refund.Row().Name()}, mail.headlines())
}

func TestEveryRouteNamesTheRecordAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	app, mail, slack, hook := apptest.New(t), newMailServer(t, "none"), newReceiver(t), newReceiver(t)
	var path string
	for i, route := range []string{mail.route(), slack.slack(), hook.webhook()} {
		app.Restart(routes(route))
		job := owned(apptest.Job("job-" + string(rune('a'+i))))
		job.Title, job.Request.ID = "<!channel> =?utf-8?q?=0D=0A?=\r\nBcc: other@example.com", "request-7"
		app.Provider.FailNext(sandbox.Invalid("words of the provider"))
		path = app.Send(job).Path()
		settle(app)
	}
	letters, messages, posts := mail.take(), slack.take(), hook.take()
	require.Equal(t, []int{1, 1, 1}, []int{len(letters), len(messages), len(posts)})
	for _, text := range []string{letters[0].body, messages[0].body, posts[0].body} {
		for _, wanted := range []string{"job-", "request-7", "support-refunds", "!channel", app.URL + "/operations/"} {
			require.Contains(t, text, wanted)
		}
		for _, private := range []string{"contact@example.com", "site_id", "words of the provider", sandbox.APIKey} {
			require.NotContains(t, text, private)
		}
	}
	require.Contains(t, letters[0].body, "Processing is not paused.")
	require.Empty(t, letters[0].header.Get("Bcc"))
	require.Equal(t, "Needs a person: <!channel> = ?utf-8?q?=0D=0A?= Bcc: other@example.com", letters[0].subject)

	var message struct {
		Text   string
		Blocks []struct{ Text struct{ Type, Text string } }
	}
	require.NoError(t, json.Unmarshal([]byte(messages[0].body), &message))
	require.Contains(t, message.Text, "&lt;!channel&gt;")
	for _, block := range message.Blocks {
		require.NotContains(t, block.Text.Text, "<!")
		require.True(t, block.Text.Type == "plain_text" || !strings.Contains(block.Text.Text, "channel"))
	}

	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	require.NoError(t, err)
	require.NoError(t, verifier.VerifyIgnoringTimestamp([]byte(posts[0].body), posts[0].header))
	require.Contains(t, posts[0].body, path)
}

func TestABadRouteIsRefusedByName(t *testing.T) {
	t.Parallel()
	const email = "{kind: email, host: mail.example.com, from: a@example.com"
	for route, problem := range map[string]string{
		"{kind: pager}": "email, slack, webhook",
		"{kind: slack}": "url",
		"{kind: webhook, url: 'https://example.com'}":           "secret",
		email + "}, " + email + "}":                             "a name of its own",
		email + ", username: a}":                                "both a username and a password",
		email + ", username: a, password: b, security: none}":   "in the clear",
		email + ", ca_file: missing.pem}":                       "PEM",
		"{kind: email, host: 'example.com:25', from: a@b.com}":  "host name alone",
		"{kind: email, host: mail.example.com, from: somebody}": "email address",
	} {
		_, err := config.Parse([]byte("alerts: {routes: ["+route+"]}"), nil)
		require.ErrorContains(t, err, problem, route)
	}
}
