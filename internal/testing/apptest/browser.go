package apptest

import (
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/textproto"
	"net/url"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Browser keeps cookies and follows redirects. It runs no JavaScript.
type Browser struct {
	// Header goes with every request.
	Header http.Header
	// Cookies holds its session, for a real browser to take over.
	Cookies []*http.Cookie

	app    *App
	client *http.Client
}

// Page is where a request ended.
type Page struct {
	Reply
	// Path includes the query.
	Path     string
	document *goquery.Document
}

// Visitor is a browser that is signed out.
func (a *App) Visitor() *Browser {
	a.t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(a.t, err)
	return &Browser{Header: http.Header{}, app: a, client: &http.Client{Jar: jar}}
}

// Jar holds all its cookies.
func (b *Browser) Jar() http.CookieJar { return b.client.Jar }

// As is a browser with a new session. Sessions expire by the test's clock, so call it again after a long wait.
func (a *App) As(user models.User) *Browser {
	a.t.Helper()
	browser, recorder := a.Visitor(), httptest.NewRecorder()
	request := httptest.NewRequestWithContext(a.t.Context(), http.MethodGet, a.URL, nil)
	require.NoError(a.t, a.Auth.Sessions(false).Start(recorder, request, user))
	response := recorder.Result()
	defer response.Body.Close()
	browser.Cookies = response.Cookies()
	browser.client.Jar.SetCookies(request.URL, browser.Cookies)
	return browser
}

// Get opens a path.
func (b *Browser) Get(path string) Page {
	b.app.t.Helper()
	return b.load(http.MethodGet, path, b.Header.Clone(), "")
}

// Post submits a form with exactly these values.
func (b *Browser) Post(path string, values url.Values) Page {
	b.app.t.Helper()
	header := b.Header.Clone()
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	return b.load(http.MethodPost, path, header, values.Encode())
}

// PostFile submits a form with an attachment, which it says is a PNG. As on a page, the stamp follows the file.
func (b *Browser) PostFile(path string, values url.Values, name, content string) Page {
	b.app.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for field := range values {
		if field != "stamp" {
			require.NoError(b.app.t, form.WriteField(field, values.Get(field)))
		}
	}
	file, err := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {multipart.FileContentDisposition("attachment", name)}, "Content-Type": {"image/png"}})
	require.NoError(b.app.t, err)
	_, err = io.WriteString(file, content)
	require.NoError(b.app.t, errors.Join(err, form.WriteField("stamp", values.Get("stamp")), form.Close()))
	header := b.Header.Clone()
	header.Set("Content-Type", form.FormDataContentType())
	return b.load(http.MethodPost, path, header, body.String())
}

// The starts by which files are known.
const (
	PNG  = "\x89PNG\r\n\x1a\n"
	JPEG = "\xff\xd8\xff\xe0"
	PDF  = "%PDF-1.7\n"
)

// Open is Get for an operation's page.
func (b *Browser) Open(operation Operation) Page {
	b.app.t.Helper()
	return b.Get(operation.Path())
}

// Do opens the operation and posts the action with the version on its page, unless the values hold one.
func (b *Browser) Do(operation Operation, action rules.Action, values url.Values) Page {
	b.app.t.Helper()
	form := url.Values{"version": {b.Open(operation).Version()}}
	maps.Copy(form, values)
	return b.Post(operation.Path()+"/"+string(action), form)
}

// Approve signs a proposal.
func (b *Browser) Approve(proposal *models.Proposal) Page {
	b.app.t.Helper()
	return b.Post(proposal.Path()+"/approve", nil)
}

func (b *Browser) load(method, path string, header http.Header, body string) Page {
	b.app.t.Helper()
	reply, ended := b.app.request(b.client, method, path, header, body)
	document, err := goquery.NewDocumentFromReader(strings.NewReader(reply.Body))
	require.NoError(b.app.t, err)
	return Page{reply, ended, document}
}

// Find selects elements.
func (p Page) Find(selector string) *goquery.Selection { return p.document.Find(selector) }

// Text is what the selected elements say, with single spaces.
func (p Page) Text(selector string) string {
	return strings.Join(strings.Fields(p.Find(selector).Text()), " ")
}

// Headline is the sentence that says how an operation stands.
func (p Page) Headline() string { return p.Text("#headline") }

// Flash is the message that the last action left.
func (p Page) Flash() string { return p.Text("#flash") }

// Version is what the page's forms carry, or nothing if it has no form.
func (p Page) Version() string { return p.Find("input[name=version]").AttrOr("value", "") }
