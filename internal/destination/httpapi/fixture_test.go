package httpapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

const (
	// address lacks only a sign of success, and plain is the least that a destination needs.
	address = `url: "${URL}/jobs", `
	plain   = address + `any_2xx_is_success: true, `
)

type received struct {
	line, body string
	header     http.Header
}

// fixture is an http destination in front of a server that answers from pages, by request URI, or else with 404.
// A page may start with its status.
type fixture struct {
	destination.Destination
	t        *testing.T
	requests chan received
}

func newFixture(t *testing.T, settings string, pages map[string]string) fixture {
	t.Helper()
	requests := make(chan received, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- received{r.Method + " " + r.RequestURI, string(body), r.Header}
		page, found := pages[r.RequestURI]
		w.Header().Set("Link", pages["Link "+r.RequestURI])
		first, rest, _ := strings.Cut(page, " ")
		if status, err := strconv.Atoi(first); err == nil {
			w.WriteHeader(status)
			page = rest
		} else if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, page)
	}))
	t.Cleanup(server.Close)
	parsed, err := config.Parse([]byte("destinations: {d: {kind: http, "+settings+"}}"), func(name string) (string, bool) {
		return map[string]string{"URL": server.URL, "HOST": server.Listener.Addr().String(), "HOOK_TOKEN": "path-secret"}[name], true
	})
	require.NoError(t, err)
	return fixture{parsed.Destinations["d"], t, requests}
}

func request(payload string) destination.Request {
	return destination.Request{OperationKey: "op", IdempotencyKey: "key-1", Payload: []byte(payload)}
}

func (f fixture) describe(payload string) destination.Asked {
	f.t.Helper()
	description, err := f.Describe(request(payload))
	require.NoError(f.t, err)
	return description
}

func (f fixture) read(payload string, status int, body string) rules.Reply {
	return f.Read(request(payload), destination.Exchange{Connected: true, Status: status, Body: []byte(body)}, time.Now())
}

func (f fixture) lookup(payload string, known ...string) (destination.Listing, error) {
	return f.Lookup(f.t.Context(), request(payload), known)
}
