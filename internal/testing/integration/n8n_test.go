//go:build integration

package integration_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestN8n(t *testing.T) {
	t.Parallel()
	n := startN8n(t)
	for name, story := range map[string]func(*testing.T){
		"ErrorOutput": n.errorOutput, "ErrorTrigger": n.errorTrigger, "Send": n.send,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t)
		})
	}
}

func (n *n8n) errorOutput(t *testing.T) {
	app := apptest.New(t)
	workflow := n.publish(t, app, "report.json")

	n.trigger(t, "create-job", `{"reference": "fine", "site_id": "site-1"}`)
	n.awaitRuns(t, workflow, "success")
	require.Len(t, app.Provider.Jobs(), 1)
	require.Empty(t, operations(t, app))

	app.Provider.HangNextReply()
	n.trigger(t, "create-job", `{"reference": "timed-out", "site_id": "site-1"}`)
	n.awaitRuns(t, workflow, "success", "success")
	timedOut := app.Operation("timed-out:job")
	require.Equal(t, rules.Unknown, timedOut.Row().Outcome)
	require.Contains(t, app.As(app.Support).Open(timedOut).Text("main"), "timeout")
	app.As(app.Support).Do(timedOut, rules.ActionCheck, nil)
	timedOut.Is(rules.Resolved, rules.Applied)
	require.Len(t, app.Provider.Jobs(), 2)

	app.Provider.FailNext(sandbox.Unavailable())
	n.trigger(t, "create-job", `{"reference": "down", "site_id": "the \"north\" site"}`)
	n.awaitRuns(t, workflow, "success", "success", "success")
	down := app.Operation("down:job")
	require.Contains(t, app.As(app.Support).Open(down).Text("main"), "503")
	retry(t, app, down)
	require.Len(t, app.Provider.Jobs(), 3)
	require.Equal(t, `the "north" site`, app.Provider.Jobs()[2].Field("site_id"))
	require.Equal(t, "down", app.Provider.Jobs()[2].IdempotencyKey)
}

func (n *n8n) errorTrigger(t *testing.T) {
	app := apptest.New(t)
	net := n.publish(t, app, "error-trigger.json")
	unguarded := n.publish(t, app, "report.json", "create-job", "unguarded", "continueErrorOutput", "stopWorkflow",
		`"executionOrder"`, `"errorWorkflow": "`+net+`", "executionOrder"`,
		"Idempotency-Key", "X-Typed-Secret", "={{ $json.body.reference }}", "FAKE-CANARY")

	n.trigger(t, "unguarded", `{"reference": "no-site"}`)
	n.awaitRuns(t, unguarded, "error")
	n.awaitRuns(t, net, "success")

	caught := operations(t, app)
	require.Len(t, caught, 1)
	page := app.As(app.Support).Get(caught[0].Path())
	require.Contains(t, page.Text("main"), "Create job")
	require.Contains(t, page.Text("main"), "site_id")
	require.Contains(t, page.Body, "/workflow/"+unguarded+"/executions/")
	require.NotContains(t, page.Body, "FAKE-CANARY")
	app.Advance(time.Hour)
	require.Len(t, app.Provider.Writes(), 1)
	require.Equal(t, "FAKE-CANARY", app.Provider.Writes()[0].Header.Get("X-Typed-Secret"))
}

func (n *n8n) send(t *testing.T) {
	app := apptest.New(t, apptest.Config(`workflows: {support-refunds: {owners: [support@example.com],
  callback: {secret: `+sandbox.RecordWebhookSecret+`, hosts: ["`+n.host+`"]}}}`))
	workflow := n.publish(t, app, "send.json")
	const request = `{"request_id": "request-1", "charge": "ch_1", "amount": 3000}`

	app.Provider.DropNextReply()
	n.trigger(t, "refund", request)
	n.awaitRuns(t, workflow, "waiting")
	app.Work()
	refund := app.Operation("request-1:refund")
	require.Equal(t, rules.Unknown, refund.Row().Outcome)
	require.Empty(t, app.Provider.Records(sandbox.Emails))
	app.As(app.Support).Do(refund, rules.ActionCheck, nil)
	app.Work()
	n.awaitRuns(t, workflow, "success")
	require.Len(t, app.Provider.Records(sandbox.Emails), 1)
	require.Equal(t, app.Provider.Refunds()[0].ID, app.Provider.Records(sandbox.Emails)[0].Field("refund"))

	// A rerun of what is resolved goes on without a callback.
	writes := len(app.Provider.Writes())
	n.trigger(t, "refund", request)
	n.awaitRuns(t, workflow, "success", "success")
	require.Len(t, app.Provider.Writes(), writes+1)
	require.Equal(t, "/v1/emails", app.Provider.Writes()[writes].Path)

	app.Provider.FailNext(sandbox.Invalid("This charge cannot be refunded."))
	n.trigger(t, "refund", `{"request_id": "request-2", "charge": "ch_1", "amount": 500}`)
	n.awaitRuns(t, workflow, "success", "success", "waiting")
	app.Work()
	refused := app.Operation("request-2:refund")
	app.As(app.Support).Do(refused, rules.ActionExclude, url.Values{"category": {"settled_another_way"}, "reason": {"Settled with a voucher"}})
	require.Equal(t, rules.Excluded, refused.Row().State)
	app.Work()
	n.awaitRuns(t, workflow, "success", "success", "success")

	n.trigger(t, "refund", `{"request_id": "request-1", "charge": "ch_1", "amount": 4000}`)
	n.awaitRuns(t, workflow, "success", "success", "success", "error")

	// Stripe takes a refund without an amount for a refund of everything.
	n.trigger(t, "refund", `{"request_id": "request-3", "charge": "ch_1"}`)
	n.awaitRuns(t, workflow, "success", "success", "success", "error", "waiting")
	app.Work()
	app.Operation("request-3:refund").Is(rules.AwaitingRepair, rules.NotSent)

	require.Len(t, app.Provider.Refunds(), 1)
	require.Len(t, app.Provider.Records(sandbox.Emails), 1)
}

func operations(t *testing.T, app *apptest.App) []models.Operation {
	t.Helper()
	var all []models.Operation
	require.NoError(t, app.DB.Find(&all).Error)
	return all
}
