package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

func TestATimeThatNoAnswerCouldHoldIsRefusedBeforeAnythingIsSent(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	const (
		refund = `"key": "refund", "destination": "stripe", "payload": {"charge": "ch_1", "amount": 100}`
		early  = `"0000-01-01T00:00:00+01:00"`
	)
	for _, route := range []string{"send", "claim", "report"} {
		reply := app.Token.Post("/api/v1/operations/"+route, `{`+refund+`, "request": {"received_at": `+early+`}}`)
		require.Equal(t, http.StatusUnprocessableEntity, reply.Status, route)
		require.Equal(t, "request.received_at", reply.Field("field"))
	}
	reply := app.Token.Post("/api/v1/operations/report", `{`+refund+`, "attempts": [{"started_at": `+early+`}]}`)

	require.Equal(t, "attempts[0].started_at", reply.Field("field"))
	require.Empty(t, app.Provider.Requests())
}

func TestAnOperationThatWasSavedWithSuchATimeCanBeReadAndChanged(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Report(apptest.Job("job"))
	require.NoError(t, app.DB.Exec("UPDATE operations SET received_at = '0002-12-31 BC', due_at = '0001-01-02 BC'").Error)

	_, err := app.Inbox.Check(t.Context(), app.Operation("job").By(app.Support))

	require.NoError(t, err)
	require.Equal(t, "0001-01-01T00:00:00Z", app.Token.Get("/api/v1/operations").Field("items.0.received_at"))
}
