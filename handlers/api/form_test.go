package api_test

import (
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func asMultipart(t *testing.T, fields ...string) (body, header string) {
	t.Helper()
	var text strings.Builder
	writer := multipart.NewWriter(&text)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		require.NoError(t, writer.WriteField(name, value))
	}
	require.NoError(t, writer.Close())
	return text.String(), "Content-Type: " + writer.FormDataContentType()
}

func TestARefundReportedAsFieldsIsCheckedAndRepeatedExactly(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	fields := []string{
		"key=k", "destination=stripe", "currency=EUR", "title=100% \"sure\" & more", "owner=", "customer.name=Café Ltd", "complete=True",
		"payload=", "payload.charge=ch_1", "payload.amount=3000", "payload.reason=", "payload.metadata.operation_key=k", "payload.metadata.zip=007",
		"attempt.id=1", "attempt.status=", "attempt.error=timed out:\n\"no answer\"", "attempt.idempotency_key=first-key",
		"attempt.started_at=" + app.Now().Format(time.RFC3339), "decision.facts.plan=annual", "after=",
	}
	reply := requireStatus(t, http.StatusCreated, app.Token.Post(report, form(fields...), urlencoded))
	require.EqualValues(t, 3000, reply.Field("amount"))
	require.Equal(t, `100% "sure" & more`, reply.Field("title"))

	body, header := asMultipart(t, fields...)
	requireStatus(t, http.StatusOK, app.Token.Post(report, body, header))
	const payload = `{"charge": "ch_1", "amount": 3000, "metadata": {"zip": "007", "operation_key": "k"}}`
	requireStatus(t, http.StatusOK, app.Token.Post(report, submission("k", "stripe", payload, `"complete": true`), urlencoded))
	requireStatus(t, http.StatusOK, app.Token.Post(report, form("key=k", "destination=stripe", "complete=yes", "payload="+payload), urlencoded))
	require.EqualValues(t, 1, count(t, app, "attempts"), "a message that is delivered again adds nothing")

	operation := app.Operation("k")
	app.As(app.Support).Do(operation, rules.ActionCheck, nil)
	app.As(app.Support).Do(operation, rules.ActionRetry, nil)
	operation.Is(rules.Resolved, rules.Applied)
	require.Len(t, app.Provider.Refunds(), 1)
	require.EqualValues(t, 3000, app.Provider.Refunds()[0].Amount)
	require.Equal(t, map[string]string{"zip": "007", "operation_key": "k"}, app.Provider.Refunds()[0].Metadata)
}

func TestABadFormFieldIsRefusedByName(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for extra, field := range map[string]string{
		"amount=1": "amount", "customer.nmae=": "customer.nmae", "key=other": "key", "complete=maybe": "complete",
		"attempt.status=ETIMEDOUT": "attempt.status", "attempt.status=1000": "attempt.status", "attempt.started_at=noon": "attempt.started_at",
		"payload={}": "payload", "payload.charge.id=1": "payload.charge.id", "payload..a=1": "payload..a",
		"decision.facts={": "decision.facts", "title=%ff": "title", "title=100%": "title", "title=%00": "title",
	} {
		reply := app.Token.Post(report, "key=k&destination=stripe&payload.charge=ch_1&"+extra, urlencoded)
		require.Equal(t, field, requireProblem(t, http.StatusUnprocessableEntity, reply).Field("field"), extra)
		require.NotNil(t, reply.Field("quarantine_id"), extra)
	}
	body, header := asMultipart(t, "key=k", "destination=stripe", "payload.charge=ch_1", "payload.amount=3000")
	requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(report, body[:strings.Index(body, "3000")+2], header))
	requireNothingHappened(t, app)
}

func TestAPasswordInAReportedErrorIsNotStored(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	const attempts = `"attempts": [{"status": 502, "error": "POST https://me:inUserinfo@pay.example.com/inPath1?x=inQuery1 failed, Authorization: Bearer inBearer1",
		"headers": {"X-Api-Key": "inHeader1", "Request-Id": "inHeader1"}, "body": "inUserinfo and inHeader1 were refused"}]`
	requireStatus(t, http.StatusCreated, app.Token.Post(report, refund("k", attempts)))
	requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(report, refund("k2", attempts, `"customer": "Example Ltd"`)))
	requireProblem(t, http.StatusBadRequest, app.Token.Post(report, refund("k3", attempts, `oops`)))
	requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(report,
		form("key=k4", "attempt.error=https://me:inUserinfo@pay.example.com/?x=inQuery1\npassword=inBearer1", "attempt.headers.Authorization=Bearer inHeader1"), urlencoded))

	requireNowhere(t, app, "inUserinfo", "inPath1", "inQuery1", "inBearer1", "inHeader1")
	require.Contains(t, app.As(app.Support).Open(app.Operation("k")).Body, "pay.example.com")
}
