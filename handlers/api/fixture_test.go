package api_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

const (
	operations = "/api/v1/operations"
	send       = operations + "/send"
	report     = operations + "/report"
)

// refund is a request for EUR 30.00 of a larger charge, so that the provider would pay a second one.
// Each member is written `"title": "Refund"`.
func refund(key string, members ...string) string {
	return submission(key, "stripe", `{"charge": "ch_1", "amount": 3000}`, members...)
}

func submission(key, destination, payload string, members ...string) string {
	body := fmt.Sprintf(`{"key": %q, "destination": %q, "payload": %s`, key, destination, payload)
	for _, member := range members {
		body += ", " + member
	}
	return body + "}"
}

func requireStatus(t *testing.T, status int, reply apptest.Reply) apptest.Reply {
	t.Helper()
	require.Equal(t, status, reply.Status, reply.Body)
	return reply
}

func requireProblem(t *testing.T, status int, reply apptest.Reply) apptest.Reply {
	t.Helper()
	requireStatus(t, status, reply)
	require.Equal(t, "application/problem+json", reply.Header.Get("Content-Type"))
	require.EqualValues(t, status, reply.Field("status"))
	require.NotEmpty(t, reply.Field("title"))
	require.NotEmpty(t, reply.Field("detail"))
	return reply
}

func requireNothingHappened(t *testing.T, app *apptest.App) {
	t.Helper()
	require.Empty(t, app.Provider.Requests())
	require.JSONEq(t, `{"items": [], "next": null}`, app.Token.Get(operations).Body)
}
