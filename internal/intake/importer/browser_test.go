package importer_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

const backlog = "\ufeffFailed refunds\n\nOperation Key;Charge ID;Refund amount;Failed at;Error message;Assignee\n" +
	"request-1:refund;ch_1;30,00 €;28.11.2026 14:30;timeout;support@example.com\n" +
	"=1+1;ch_1;$5,00;28.11.2026 14:31;timeout;\n"

func TestAnImportedRefundIsSentOnceAndOnlyByAPerson(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)

	page := preview(t, app, support, backlog, url.Values{"time_zone": {"Europe/Berlin"}})
	require.Equal(t, "Preview: 1 of 2 rows can be added", page.Text("#import-standing"))
	require.Contains(t, page.Text("#import-examples"), "28 Nov 2026, 13:30 UTC€30.00")
	require.Zero(t, count(t, app, "operations"))
	require.Equal(t, "Importing: 0 of 2 rows", start(support, page).Text("#import-standing"))
	app.Advance(time.Hour)

	require.Equal(t, "Added 1 of 2 rows", support.Get(page.Path).Text("#import-standing"))
	require.Contains(t, support.Get(page.Path+"/errors.csv").Body, `5,'=1+1,"amount ""$5,00"" is marked $, but the currency is EUR;`)
	require.Zero(t, count(t, app, "uploads"))
	require.Regexp(t, "errors downloaded backlog.csv.*the inbox ?Import finished.*Added by then: 1.*Import started.*Import uploaded",
		app.As(app.Admin).Get("/admin/audit?kind=import").Text("#audit-log"))
	refund := app.Operation("request-1:refund")
	require.Equal(t, rules.Unknown, refund.Row().Outcome)
	require.True(t, refund.Row().PersonOnly)

	support.Do(refund, rules.ActionCheck, nil)
	require.Equal(t, rules.NotApplied, refund.Row().Outcome)
	app.Advance(time.Hour)
	require.Empty(t, app.Provider.Writes())
	support.Do(refund, rules.ActionRetry, nil)
	require.Empty(t, app.Provider.Writes())
	app.As(app.Approver).Approve(refund.Proposal())
	require.Len(t, app.Provider.Refunds(), 1)
	require.EqualValues(t, 3000, app.Provider.Refunds()[0].Amount)

	again := preview(t, app, support, backlog, nil)
	require.Contains(t, again.Text("#import-standing"), "0 of 2 rows")
	require.Empty(t, again.Text("#confirm"))
}

func TestAnImportedRefundThatDidGoThroughIsNotSentAgain(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, app.ProviderURL+"/v1/refunds", strings.NewReader("charge=ch_1&amount=3000"))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + sandbox.APIKey}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Len(t, app.Provider.Refunds(), 1)
	start(support, preview(t, app, support, backlog, nil))
	app.Advance(time.Hour)
	refund := app.Operation("request-1:refund")

	support.Do(refund, rules.ActionCheck, nil)
	support.Do(refund, rules.ActionRetry, nil)

	require.Len(t, app.Provider.Writes(), 1)
	require.NotEqual(t, rules.NotApplied, refund.Row().Outcome)
}

func TestAnImportGoesOnAfterACrashAndCountsEachRowOnce(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	lines := []string{"key,destination"}
	for n := range 210 {
		lines = append(lines, fmt.Sprintf("run-%d,tags", n))
	}
	page := preview(t, app, support, strings.Join(lines, "\n"), nil)
	start(support, page)
	// The replica dies with rows added and its progress unsaved.
	run(t, app, inbox.Import{ID: uuid.MustParse(strings.TrimPrefix(page.Path, "/imports/"))}, strings.Join(lines[:6], "\n"))

	app.Restart()
	app.Work()

	require.Equal(t, "Added 210 of 210 rows", support.Get(page.Path).Text("#import-standing"))
	require.Equal(t, 210, count(t, app, "operations"))
	require.Zero(t, count(t, app, "outages")+count(t, app, "ungrouped_failures"))
	require.Contains(t, start(support, page).Flash(), "changed nothing")
}

func TestColumnsInDoubtAreLeftToThePerson(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	const file = "Key,Operation ID\nfirst,second\n"

	_, path, _ := upload(t, app, support, file)

	require.Contains(t, support.Get(path).Text(".error-summary"), `columns 1 ("Key") and 2 ("Operation ID") could each be the key`)
	require.Contains(t, preview(t, app, support, file, nil).Text(".error-summary"), "The key needs a column")
	require.Contains(t, preview(t, app, support, file, url.Values{"key": {"3"}}).Text(".error-summary"), "one of the file's columns")
	require.Contains(t, preview(t, app, support, file, url.Values{"key": {"2"}, "time_zone": {"Berlin"}}).Text("#field-time_zone-error"), "Europe/Berlin")
	require.Contains(t, preview(t, app, support, file, url.Values{"key": {"2"}}).Text("#import-examples"), "second")
}

func TestUploadsAreGuardedLimitedAndForgotten(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	large := "key,error\nrun-1," + strings.Repeat("x", 2<<20)

	for _, browser := range []*apptest.Browser{app.Visitor(), app.As(app.Manager)} {
		status, _, _ := upload(t, app, browser, large)
		require.Equal(t, http.StatusForbidden, status)
	}
	_, _, text := upload(t, app, support, strings.Repeat("x", sheet.MostBytes+1<<20))
	require.Contains(t, text, "over the limit of 50 MB")
	status, path, _ := upload(t, app, support, large)
	require.Equal(t, http.StatusOK, status)
	require.Equal(t, http.StatusForbidden, app.As(app.Support2).Get(path).Status)
	require.Equal(t, http.StatusRequestEntityTooLarge, support.Post(path+"/columns", url.Values{"key": {large}}).Status)
	require.Equal(t, 1, count(t, app, "uploads"))

	app.Skip(25 * time.Hour)
	app.Work()

	require.Zero(t, count(t, app, "uploads"))
	require.Equal(t, "Discarded", app.As(app.Support).Get(path).Text("#import-standing"))
}

func TestAPasswordInAnImportedErrorIsNotKept(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	run(t, app, inbox.Import{ID: uuid.New()}, "key,destination,error\nk,tags,GET https://me:hunter2x@crm.example.com/?token=hunter2x failed")

	page := app.As(app.Support).Open(app.Operation("k")).Body
	require.Contains(t, page, "crm.example.com")
	require.NotContains(t, page, "hunter2x")
}
