package handlers_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/auth"
	"recovery-inbox/handlers"
	"recovery-inbox/internal/config"
	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/report/audit"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

const samplePassword = "sample password"

// site is the pages on a real server and database, with a clock that tests move.
type site struct {
	t       *testing.T
	db      *gorm.DB
	auth    *auth.Service
	echo    *echo.Echo
	base    *url.URL
	elapsed atomic.Int64
	log     apptest.LogBuffer
	options handlers.Options
	serving atomic.Pointer[echo.Echo]
}

func newSite(t *testing.T, adjust ...func(*handlers.Options)) *site {
	t.Helper()
	database := pgtest.New(t)
	s := &site{t: t, db: database.Gorm}
	s.auth = auth.New(s.db, s.now)
	server := httptest.NewUnstartedServer(nil)
	s.base = &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
	options := handlers.Options{Auth: s.auth, Audit: audit.Log{DB: s.db, Now: s.now}, Now: s.now, BaseURL: s.base, Logger: slog.New(slog.NewTextHandler(&s.log, nil))}
	queue, err := jobs.New(database.SQL, database.Pool, nil, s.now, options.Logger)
	require.NoError(t, err)
	options.Config, options.CanSave = &config.Config{}, database.CanSave
	options.Inbox = inbox.New(s.db, options.Config, queue, s.now)
	for _, change := range adjust {
		change(&options)
	}
	s.options = options
	s.restart(options.Config)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serving.Load().ServeHTTP(w, r) })
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// restart serves the same database at the same address with another configuration.
func (s *site) restart(configuration *config.Config) {
	s.options.Config, s.options.Read = configuration, dossier.New(s.db, configuration, s.options.Inbox)
	s.echo = handlers.New(s.options)
	s.serving.Store(s.echo)
}

func (s *site) now() time.Time {
	return time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC).Add(time.Duration(s.elapsed.Load()))
}

func (s *site) wait(d time.Duration) { s.elapsed.Add(int64(d)) }

func (s *site) addUser(name string, roles ...rules.Role) models.User {
	s.t.Helper()
	user, err := s.auth.AddUser(s.t.Context(), rules.Actor{},
		auth.NewUser{Email: name + "@example.com", Name: "Sample " + name, Roles: roles, Password: samplePassword})
	require.NoError(s.t, err)
	return user
}

func (s *site) visitor() *browser {
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &browser{site: s, header: http.Header{}, client: &http.Client{Jar: jar, CheckRedirect: stay}}
}

func (s *site) as(user models.User) *browser {
	s.t.Helper()
	b := s.visitor()
	require.Equal(s.t, http.StatusSeeOther, b.signIn(user.Email, samplePassword).status)
	return b
}

func (s *site) asAdmin() *browser { return s.as(s.addUser("admin", rules.Admin)) }

// browser keeps cookies and follows no redirect.
type browser struct {
	site   *site
	client *http.Client
	header http.Header
}

type answer struct {
	*goquery.Document
	status int
	header http.Header
	body   string
}

func (a answer) location() string { return a.header.Get("Location") }

func (a answer) text(selector string) string {
	return strings.Join(strings.Fields(a.Find(selector).Text()), " ")
}

func (b *browser) get(path string) answer { return b.send(http.MethodGet, path, nil) }

func (b *browser) post(path string, form url.Values) answer {
	return b.send(http.MethodPost, path, strings.NewReader(form.Encode()))
}

func (b *browser) signIn(email, password string) answer {
	return b.post("/login", url.Values{"email": {email}, "password": {password}})
}

func (b *browser) isSignedIn() bool { return b.get("/login").status == http.StatusSeeOther }

func (b *browser) send(method, path string, body io.Reader) answer {
	t := b.site.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, b.site.base.String()+path, body)
	require.NoError(t, err)
	request.Header = b.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := b.client.Do(request)
	require.NoError(t, err)
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	document, err := goquery.NewDocumentFromReader(bytes.NewReader(content))
	require.NoError(t, err)
	return answer{Document: document, status: response.StatusCode, header: response.Header, body: string(content)}
}
