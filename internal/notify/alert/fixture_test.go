package alert_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/testing/apptest"
)

const webhookSecret = "c2FtcGxlLXNlY3JldC1mb3ItdGVzdHMtb25seQ=="

type post struct {
	header http.Header
	body   string
}

// receiver stands for Slack, or for a webhook's other end.
type receiver struct {
	url   string
	down  atomic.Bool
	mutex sync.Mutex
	posts []post
}

func newReceiver(t *testing.T) *receiver {
	t.Helper()
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(request.Body)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.posts = append(r.posts, post{request.Header, string(body)})
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/secret-path"
	return r
}

func (r *receiver) slack() string { return fmt.Sprintf("{kind: slack, url: %q}", r.url) }

func (r *receiver) webhook() string {
	return fmt.Sprintf("{kind: webhook, url: %q, secret: %q}", r.url, webhookSecret)
}

func (r *receiver) take() []post {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	posts := r.posts
	r.posts = nil
	return posts
}

func routes(list ...string) apptest.Option {
	return apptest.Config("alerts: {to: [manager@example.com], routes: [" + strings.Join(list, ", ") + "]}")
}

func withMail(t *testing.T, options ...apptest.Option) (*apptest.App, *mailServer) {
	t.Helper()
	server := newMailServer(t, "none")
	return apptest.New(t, append(options, routes(server.route()))...), server
}

// settle waits out the lull after which notices become alerts.
func settle(app *apptest.App) { app.Advance(time.Minute) }

func owned(submission inbox.Submission) inbox.Submission {
	submission.Owner, submission.Workflow.Name = "support@example.com", "support-refunds"
	return submission
}

// lose sends a refund whose reply never comes, which leaves it to its owner.
func lose(app *apptest.App, key string) apptest.Operation {
	app.Provider.DropNextReply()
	return app.Send(owned(apptest.Refund(key, 100)))
}

func metrics(app *apptest.App) string { return app.ReportOnly.Get("/metrics").Body }
