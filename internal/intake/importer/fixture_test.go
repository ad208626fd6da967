package importer_test

import (
	"bytes"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

// upload posts a file, and returns where that ended with the page's text.
func upload(t *testing.T, app *apptest.App, browser *apptest.Browser, content string) (status int, path, text string) {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", "backlog.csv")
	require.NoError(t, err)
	_, err = io.WriteString(file, content)
	require.NoError(t, err)
	require.NoError(t, form.Close())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, app.URL+"/imports/upload", &body)
	require.NoError(t, err)
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.Header.Set("Expect", "100-continue")
	for _, cookie := range browser.Cookies {
		request.AddCookie(cookie)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, strings.TrimSuffix(response.Request.URL.Path, "/columns"), string(page)
}

// preview uploads a file and accepts the guessed columns, with the changes.
func preview(t *testing.T, app *apptest.App, browser *apptest.Browser, content string, changes url.Values) apptest.Page {
	t.Helper()
	status, path, text := upload(t, app, browser, content)
	require.Equal(t, http.StatusOK, status, text)
	values := submitted(browser.Get(path+"/columns"), "form:has(#preview)")
	maps.Copy(values, url.Values{"default_destination": {"stripe"}, "default_currency": {"EUR"}})
	maps.Copy(values, changes)
	return browser.Post(path+"/columns", values)
}

// submitted is what a form would send of its lists, its ticked boxes and its hidden fields.
func submitted(page apptest.Page, form string) url.Values {
	values := url.Values{}
	page.Find(form).Find("option[selected], input[checked], input[type=hidden]").Each(func(_ int, chosen *goquery.Selection) {
		values.Add(chosen.AttrOr("name", chosen.Parent().AttrOr("name", "")), chosen.AttrOr("value", ""))
	})
	return values
}

func start(browser *apptest.Browser, preview apptest.Page) apptest.Page {
	return browser.Post(preview.Path+"/start", url.Values{"version": {preview.Version()}})
}

// run makes one pass with the guessed columns, as the command line does.
func run(t *testing.T, app *apptest.App, pass inbox.Import, content string) []*importer.Row {
	t.Helper()
	return runWith(t, app, pass, content, importer.Settings{})
}

// foresee makes a dry pass with these defaults.
func foresee(t *testing.T, app *apptest.App, content string, defaults importer.Settings) []*importer.Row {
	t.Helper()
	return runWith(t, app, inbox.Import{ID: models.NewID(), DryRun: true}, content, defaults)
}

func runWith(t *testing.T, app *apptest.App, pass inbox.Import, content string, settings importer.Settings) (rows []*importer.Row) {
	t.Helper()
	table, err := importer.Open(strings.NewReader(content), int64(len(content)), sheet.Choice{})
	require.NoError(t, err)
	columns, doubts := importer.Guess(importer.Fields, table, nil)
	require.Empty(t, doubts)
	settings.Columns = columns
	require.NoError(t, app.Importer.Run(t.Context(), &importer.Pass{Import: pass, Table: table, Settings: settings},
		func(chunk []*importer.Row) error { rows = append(rows, chunk...); return nil }))
	return rows
}

func count(t *testing.T, app *apptest.App, table string) int {
	t.Helper()
	var rows int64
	require.NoError(t, app.DB.Table(table).Count(&rows).Error)
	return int(rows)
}
