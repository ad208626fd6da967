package privacy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// planted starts every value that must not be readable in the database.
const planted = "PLANTED-"

func plantedJob(name string) string {
	return fmt.Sprintf(`{"reference": %q, "site_id": "site-1", "note": "%s%[1]s"}`, name, planted)
}

func jobMessage(name, members string) string {
	return fmt.Sprintf(`{"key": %q, "destination": "jobs", "payload": %s%s}`, name, plantedJob(name), members)
}

// forwardsTheNote gives jobs a compensation whose payload repeats the operation's.
var forwardsTheNote = apptest.Jobs(`webhook_secret: ` + sandbox.RecordWebhookSecret +
	`, compensations: {tag: {title: Tag it, destination: tags, payload: {reference: "{key}", note: "{payload.note}"}}}`)

func answers(t *testing.T, status int, reply apptest.Reply) apptest.Reply {
	t.Helper()
	require.Equal(t, status, reply.Status, reply.Body)
	return reply
}

// listener stands for a workflow or a chat that takes every message.
func listener(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL
}

func deliverNewestEvent(t *testing.T, app *apptest.App, destination string) {
	t.Helper()
	events := app.Provider.Events()
	request, err := app.Provider.WebhookRequest(t.Context(), events[len(events)-1], app.URL+"/webhooks/"+destination)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	require.Equal(t, http.StatusOK, response.StatusCode, string(body))
}

// submitForm posts the options that a page has selected, with the values.
func submitForm(t *testing.T, browser *apptest.Browser, from, to string, values url.Values) apptest.Page {
	t.Helper()
	browser.Get(from).Find("option[selected]").Each(func(_ int, option *goquery.Selection) {
		if name := option.Parent().AttrOr("name", ""); !values.Has(name) {
			values.Set(name, option.AttrOr("value", ""))
		}
	})
	page := browser.Post(to, values)
	require.Equal(t, http.StatusOK, page.Status, page.Text(".error-summary"))
	return page
}

// crawl returns, by path, every page that the user reaches from the first ones by the links that match.
func crawl(t *testing.T, app *apptest.App, user models.User, follow string, paths ...string) map[string]string {
	t.Helper()
	browser, pages, wanted := app.As(user), map[string]string{}, regexp.MustCompile(follow)
	for i := 0; i < len(paths); i++ {
		if _, seen := pages[paths[i]]; seen {
			continue
		}
		page := browser.Get(paths[i])
		require.Less(t, page.Status, http.StatusInternalServerError, paths[i])
		pages[paths[i]] = page.Body
		for _, link := range page.Find("a[href^='/']").EachIter() {
			path, _, _ := strings.Cut(link.AttrOr("href", ""), "#")
			if path, _, _ = strings.Cut(path, "?"); wanted.MatchString(path) {
				paths = append(paths, path)
			}
		}
	}
	return pages
}
