package handlers_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestDestinationsSayWhatIsPromisedAndATestOnlyReads(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	card := func(name string) string { return support.Get("/destinations/" + name).Text("#destination-" + name) }
	test := func(name string) string {
		return support.Post("/destinations/test", url.Values{"name": {name}}).Text("#destination-" + name + " .connection-test")
	}

	require.Contains(t, card("stripe"), "24 h from the first call. The inbox relies on it for about 22 h")
	require.Contains(t, card("stripe"), "After a server error it cannot prove that")
	require.Contains(t, card("jobs"), "at least 2 min after the call’s deadline")
	require.NotContains(t, card("jobs"), "After a server error")
	require.Contains(t, card("tags"), "does not recognise a repeat")
	require.Contains(t, card("tags"), "It cannot be checked")
	require.Contains(t, card("tags"), "has not been tested")
	require.Empty(t, app.Provider.Requests(), "the page calls nobody")

	require.Regexp(t, "^Only reached.*No request was made", test("tags"))
	require.Empty(t, app.Provider.Requests(), "without a lookup, even a GET could be a catch hook's trigger")
	for _, name := range []string{"stripe", "jobs"} {
		require.Regexp(t, "^A read worked.*does not show that a send would be accepted", test(name))
	}
	require.Len(t, app.Provider.Requests(), 4+1)

	for _, answer := range []struct {
		fault sandbox.Fault
		shown string
	}{
		{sandbox.Unauthorized(), "^Failed.*401: access was refused"},
		{sandbox.DropRequest(), "^Failed.*got no answer"},
		{sandbox.RawReply(200, "<html>Sign in</html>"), "^Failed.*not with the JSON"},
		{sandbox.RawReply(200, `{"ok": true}`), "^Failed.*not with the JSON"},
		{sandbox.RawReply(307, "").WithHeader("Location", app.ProviderURL+"/v1/jobs"), "^Failed.*never follows"},
		{sandbox.RateLimited(0), "^Only reached.*nothing about the credentials"},
		{sandbox.Unavailable(), "^Failed.*503"},
	} {
		for _, name := range []string{"stripe", "jobs"} {
			before := len(app.Provider.Requests())
			app.Provider.FailNextLookups(answer.fault)
			require.Regexp(t, answer.shown, test(name))
			require.Len(t, app.Provider.Requests(), before+1)
		}
	}
	require.Contains(t, card("jobs"), "Last test failed")
	app.Provider.FailNextLookups(sandbox.RawReply(404, "{}"))
	require.Regexp(t, "^Only reached.*A wrong address gets the same answer", test("jobs"))

	app.Provider.FailNextLookups(sandbox.RateLimited(time.Minute))
	test("stripe")
	before := len(app.Provider.Requests())
	require.Contains(t, support.Post("/destinations/test", url.Values{"name": {"stripe"}}).Flash(), "was not tested")
	require.Len(t, app.Provider.Requests(), before, "Retry-After holds for tests too")
	require.Contains(t, card("stripe"), "asked for a break")

	untrusted := httptest.NewUnstartedServer(app.Provider)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	app.Restart(apptest.Config("destinations: {tags: {url: '"+untrusted.URL+"/v1/tags'}}"), apptest.Jobs("lookup: {reliable: false}, idempotency: {retention: 1m}"))
	require.Contains(t, card("tags"), "has not been tested with these settings")
	require.Regexp(t, "^Failed.*certificate could not be verified", test("tags"))
	require.Contains(t, card("jobs"), "An empty answer proves nothing")
	require.Contains(t, card("jobs"), "too short to rely on")
	require.Equal(t, http.StatusNotFound, support.Post("/destinations/test", url.Values{"name": {"other\x00"}}).Status)

	require.Empty(t, app.Provider.Writes())
	require.Empty(t, app.Provider.Refunds())
	require.Empty(t, app.Provider.Jobs())
	require.Contains(t, app.As(app.Admin).Get("/admin/audit?kind=contract").Text("#audit-log > li:first-child"), "certificate")

	app.Provider.StartOutage(sandbox.Unavailable())
	for _, key := range []string{"a", "b", "c"} {
		app.Send(apptest.Job(key))
	}
	require.NoError(t, app.Outages.Group(t.Context()))
	require.Regexp(t, "Outage not cleared.*Outage: server error.*3 open operations", card("jobs"))
	require.NotContains(t, card("tags"), "Outage")
}
