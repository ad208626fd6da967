package backup_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestAnAgentsRepeatAfterARestoreSendsNothing(t *testing.T) {
	t.Parallel()
	app := withoutKeys(t)
	callTool := func(key string) any {
		return app.Token.Post("/mcp", fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
			"params": {"name": "send_tags", "arguments": {"key": %q, "payload": {"reference": %[1]q}}}}`, key),
			"Accept: application/json, text/event-stream").Field("result.structuredContent.status")
	}
	path := app.BackUp()
	require.Equal(t, "confirmed", callTool("forgotten"))

	restore(t, app, path)
	app.Work()
	resume(t, app, "tags")

	require.Equal(t, "unconfirmed", callTool("forgotten"))
	app.Advance(2 * settled)
	app.Operation("forgotten").Is(rules.InReview, rules.Unknown)
	require.Len(t, app.Provider.Records(sandbox.Tags), 1)
	end(t, app)
	require.Equal(t, "unconfirmed", callTool("forgotten"))
	require.Equal(t, "confirmed", callTool("new"))
	require.Len(t, app.Provider.Records(sandbox.Tags), 2)
}

func TestARowImportedAfterARestoreMayHaveBeenSentSince(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Config("destinations: {tags: {idempotency: {header: Idempotency-Key, retention: 24h}}}"))
	importRow := func(key string) apptest.Operation {
		row := &inbox.ImportedRun{Submission: tag(key), Attempt: inbox.ReportedAttempt{IdempotencyKey: "own-" + key, StartedAt: app.Now()}}
		require.NoError(t, app.Inbox.Import(t.Context(), inbox.Import{ID: models.NewID(), By: app.Support.Actor()}, []*inbox.ImportedRun{row}))
		require.True(t, row.Added, row.Problem)
		return app.Operation(key)
	}
	path := app.BackUp()
	app.Send(tag("forgotten"))

	restore(t, app, path)
	app.Work()
	resume(t, app, "tags")
	forgotten := importRow("forgotten")
	app.Advance(2 * settled)
	end(t, app)
	afterTheEnd := importRow("after-the-end")

	require.Len(t, forgotten.SeenBy(app.Support).Attempts, len(afterTheEnd.SeenBy(app.Support).Attempts)+1)
	forgotten.Is(rules.InReview, rules.Unknown)
	_, err := app.Inbox.Retry(t.Context(), forgotten.By(app.Support), decide.RetryForm{})
	require.ErrorContains(t, err, "restored from a backup")
	require.Len(t, app.Provider.Writes(), 1)
}
