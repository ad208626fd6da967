package demo

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/testing/apptest"
	reportview "recovery-inbox/views/report"
)

// serve returns what the demo prints, and a function that stops it.
func serve(t *testing.T, demo *Demo) (printed string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	output, out := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- demo.announceAndServe(ctx, out) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-served)
	})
	t.Cleanup(stop)
	printed, err := bufio.NewReader(output).ReadString('}')
	require.NoError(t, err)
	return printed + "}", stop
}

type visitor struct {
	*http.Client
	t    *testing.T
	base string
}

func visit(t *testing.T, demo *Demo) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return visitor{&http.Client{Jar: jar}, t, demo.URL.String()}
}

func (v visitor) page(method, path string, form url.Values) *goquery.Document {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.base+path, strings.NewReader(form.Encode()))
	require.NoError(v.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	require.Equal(v.t, http.StatusOK, response.StatusCode, path)
	page, err := goquery.NewDocumentFromReader(response.Body)
	require.NoError(v.t, err)
	return page
}

// signIn presses the person's button, and returns the ledger.
func (v visitor) signIn(p person) *goquery.Document {
	v.t.Helper()
	buttons := v.page(http.MethodGet, "/login", nil).Find("form:has(button.row-link)")
	form := buttons.FilterFunction(func(_ int, form *goquery.Selection) bool { return form.Find("button").Text() == p.label })
	return v.page(http.MethodPost, form.AttrOr("action", ""), url.Values{"next": {string(reportview.SectionLedger)}})
}

// Filling a demo takes seconds, so the tests share one.
func TestTheDemo(t *testing.T) {
	t.Parallel()
	pgtest.SkipIfShort(t)
	demo, err := Open(t.Context(), "localhost:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, demo.Close()) })
	printed, stop := serve(t, demo)

	t.Run("has every example", func(t *testing.T) { hasEveryExample(t, demo) })
	t.Run("holds nothing by accident", func(t *testing.T) { holdsOnlyWhatItMeansTo(t, demo) })
	t.Run("has work for each role", func(t *testing.T) { hasWorkForEachRole(t, demo) })
	t.Run("says the same in each row as on its page", func(t *testing.T) { rowsAgreeWithPages(t, demo) })
	t.Run("says on each first screen what to do next", func(t *testing.T) { firstScreensGuide(t, demo) })
	t.Run("has a history", func(t *testing.T) { hasAHistory(t, demo) })
	t.Run("has examples of deadlines", func(t *testing.T) { hasDeadlineExamples(t, demo) })
	t.Run("applied nothing twice", func(t *testing.T) { appliedNothingTwice(t, demo) })

	t.Run("has an open outage and a past one", func(t *testing.T) {
		visitor := visit(t, demo)
		visitor.signIn(support)
		page := visitor.page(http.MethodGet, "/outages", nil)
		require.Equal(t, "Stripe: no answer", page.Find("#open-outages [data-row]").Text())
		require.Equal(t, "Couriers: no answer", page.Find("#past-outages [data-row]").Text())
	})

	t.Run("signs every role in", func(t *testing.T) {
		for _, p := range people {
			require.Equal(t, "Sample "+p.label, visit(t, demo).signIn(p).Find(".menu summary").Text())
		}
	})

	t.Run("shows in the ledger what the inbox has not seen", func(t *testing.T) {
		ledger := visit(t, demo).signIn(support)
		lost := ledger.Find("tr:contains('ch_sample1042')")
		require.Contains(t, lost.Text(), "€30.00")
		require.Contains(t, lost.Text(), "not seen it yet")
		require.Equal(t, operationOf(t, demo, "request-1042:refund").Path(), lost.Find("a").AttrOr("href", ""))
		require.Contains(t, ledger.Find("tr:contains('ch_sample1049')").Text(), "Belongs to no operation")
		require.NotContains(t, ledger.Find("tr:contains('request-1044:refund')").Text(), "not seen it yet")
	})

	t.Run("answers only to loopback names", func(t *testing.T) {
		for host, status := range map[string]int{
			"localhost:8080": http.StatusOK, "[::1]:8080": http.StatusOK, "127.0.0.1": http.StatusOK,
			"example.com": http.StatusMisdirectedRequest, "localhost.example.com:8080": http.StatusMisdirectedRequest,
		} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, demo.URL.String()+"/login", nil)
			require.NoError(t, err)
			request.Host = host
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, status, response.StatusCode, host)
		}
	})

	// These go last, since they change what the others look at.
	t.Run("invites steps that work", func(t *testing.T) { invitesStepsThatWork(t, demo) })
	t.Run("prints a call that works", func(t *testing.T) { printsACallThatWorks(t, printed) })
	stop()
	t.Run("holds each operation once after its outage", func(t *testing.T) { survivesItsOutage(t, demo) })
}

func printsACallThatWorks(t *testing.T, printed string) {
	call := regexp.MustCompile(`(?s)curl (\S+) .*Authorization: ([^']+)'.*-d '(.*)`).FindStringSubmatch(printed)
	require.NotNil(t, call, printed)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, call[1], strings.NewReader(call[3]))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {call[2]}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)
}

func TestOnlyLoopbackAddressesAreAccepted(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"", "0.0.0.0", "::", "192.0.2.1", "example.com", "127.0.0.1.example.com"} {
		require.False(t, isLoopback(host), host)
	}
	require.ErrorContains(t, Run(t.Context(), net.JoinHostPort("", "0"), io.Discard), "--listen must be a loopback address")
}

func TestNoneOfItExistsOutsideTheDemo(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for _, path := range []string{string(reportview.SectionLedger), reportview.SampleRequestsPath} {
		require.Equal(t, http.StatusNotFound, app.Visitor().Get(path).Status)
	}
	for _, action := range []string{reportview.StartOutagePath, reportview.EndOutagePath} {
		require.Equal(t, http.StatusNotFound, app.As(app.Admin).Post(action, nil).Status)
	}
	for action := range new(Demo).pages().Accounts {
		require.Equal(t, http.StatusNotFound, app.Visitor().Post(action, nil).Status)
	}
}
