package api_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

func nested(depth int) string {
	return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
}

func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	both, sendOnly, reportOnly := []string{send, report}, []string{send}, []string{report}

	for _, bad := range []struct {
		routes           []string
		body             string
		status           int
		field, complaint string
	}{
		{both, `key=k`, 400, "body", "not valid JSON"},
		{both, refund("k") + "{}", 400, "body", "not valid JSON"},
		{both, `{"key": "k", "payload": {"a": `, 400, "payload.a", "not valid JSON"},
		{both, refund("k", "\"title\": \"\xff\""), 400, "title", "UTF-8"},
		{both, submission("k", "jobs", "{\"a\": [\"\xc3\"]}"), 400, "payload.a[0]", "UTF-8"},
		{both, `[]`, 422, "body", "a JSON object"},
		{both, `null`, 422, "key", "empty"},
		{both, `{"key": "k", "payload": {}}`, 422, "destination", "empty"},
		{both, `{"key": 1}`, 422, "key", "a string"},
		{both, submission("k", "stripe", `null`), 422, "payload", "a JSON object"},
		{both, submission("k", "stripe", `"{}"`), 422, "payload", "a JSON object"},
		{both, refund(strings.Repeat("é", 256)), 422, "key", "255"},
		{both, refund("k", `"key": "other"`), 422, "key", "twice"},
		{both, refund("k", `"Key": "other"`), 422, "Key", "not a field"},
		{both, refund("k", `"amount": 1`), 422, "amount", "not a field"},
		{both, refund("k", `"decision": {"eligable": false}`), 422, "decision.eligable", "not a field"},
		{both, refund("k", `"decision": {"eligible": "false"}`), 422, "decision.eligible", "true or false"},
		{both, refund("k", `"decision": {"facts": `+nested(65)+`}`), 422, "decision.facts", "64"},
		{both, refund("k", `"customer": {"id": true}`), 422, "customer.id", "a string or a number"},
		{both, refund("k", `"request": {"received_at": "2026-12-01 10:00"}`), 422, "request.received_at", "zone"},
		{both, refund("k", `"title": "\u0000"`), 422, "title", "NUL"},
		{both, refund("k", `"after": "other"`), 422, "after", "an array"},
		{both, refund("k", `"owner": "nobody@example.com"`), 422, "owner", "user"},
		{both, submission("k", "stripe", `{"amount": 1, "\u0061mount": 2}`), 422, "payload.amount", "twice"},
		{both, submission("k", "jobs", nested(65)), 422, "payload", "64"},
		{both, submission("k", "jobs", nested(100_000)), 422, "payload", "64"},
		{sendOnly, refund("k", `"attempts": []`), 422, "attempts", "belongs to report"},
		{sendOnly, refund("k", `"complete": false`), 422, "complete", "belongs to report"},
		{reportOnly, refund("k", `"attempts": [{}, {"code": 500}]`), 422, "attempts[1].code", "not a field"},
		{reportOnly, refund("k", `"attempts": [{"status": "500"}]`), 422, "attempts[0].status", "whole number"},
		{reportOnly, refund("k", `"attempts": [{"status": 1000}]`), 422, "attempts[0].status", "HTTP status"},
		{reportOnly, refund("k", `"attempts": [{"headers": {"a": {}}}]`), 422, "attempts[0].headers.a", "a string"},
		{reportOnly, refund("k", `"attempts": [{"body": `+nested(65)+`}]`), 422, "attempts[0].body", "64"},
	} {
		for _, route := range bad.routes {
			reply := requireProblem(t, bad.status, app.Token.Post(route, bad.body))
			require.Equal(t, bad.field, reply.Field("field"), reply.Body)
			require.Contains(t, reply.Field("detail"), bad.field)
			require.Contains(t, reply.Field("detail"), bad.complaint)
		}
	}
	requireProblem(t, http.StatusBadRequest, app.Token.Post(send, ""))
	requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(send+"?dry_run=true", refund("k")))
	requireNothingHappened(t, app)
}

func TestInputAtEachLimitPasses(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)

	requireStatus(t, http.StatusCreated, app.Token.Post(report, refund(strings.Repeat("é", 255))))
	requireStatus(t, http.StatusCreated, app.Token.Post(report, submission("deep", "jobs", nested(64))))
	requireStatus(t, http.StatusCreated, app.Token.Post(report, bodyOfSize(1<<20)))
}

func TestOneByteOverAMebibyteIsRefused(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	body := bodyOfSize(1<<20 + 1)

	require.Contains(t, requireProblem(t, http.StatusRequestEntityTooLarge, app.Token.Post(report, body)).Field("detail"), "1 MiB")

	// A plain reader hides its length, so the body goes in chunks.
	chunked, err := http.NewRequestWithContext(t.Context(), http.MethodPost, app.URL+report, io.MultiReader(strings.NewReader(body)))
	require.NoError(t, err)
	chunked.Header.Set("Authorization", "Bearer "+app.Token.Secret)
	response, err := http.DefaultClient.Do(chunked)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
	requireNothingHappened(t, app)
}

func bodyOfSize(size int) string {
	padded := func(padding int) string {
		return submission("large", "jobs", `{"text": "`+strings.Repeat("x", padding)+`"}`)
	}
	return padded(size - len(padded(0)))
}

func TestAByteOrderMarkIsIgnoredOnEveryRoute(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	const mark = "\ufeff"

	requireStatus(t, http.StatusOK, app.Token.Post(send, mark+refund("sent")))
	requireStatus(t, http.StatusCreated, app.Token.Post(claim, mark+refund("claimed")))
	requireStatus(t, http.StatusCreated, app.Token.Post(report, mark+refund("reported")))
	requireStatus(t, http.StatusCreated, app.Token.Post(report, mark+"key=form&destination=stripe&payload.charge=ch_1", "Content-Type: application/x-www-form-urlencoded"))
	requireStatus(t, http.StatusCreated, app.Token.Post(n8n, mark+failure(host, "71", "", "Issue refund", timedOut)))
	requireStatus(t, http.StatusCreated, app.Token.Post(n8n, mark+"["+failure(host, "72", "", "Issue refund", timedOut)+"]"))
	require.Len(t, app.Provider.Refunds(), 1)
}
