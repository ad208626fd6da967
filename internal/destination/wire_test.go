package destination

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func post(url string) Call {
	return Call{Method: http.MethodPost, URL: url, Header: http.Header{"Idempotency-Key": {"k"}}, Body: []byte("{}")}
}

func TestADroppedReplyAfterAnEarlierCallIsNotResent(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	url := serve(t, func(http.ResponseWriter, *http.Request) {
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
	})
	wire := NewWire(time.Minute, Secrets{})
	require.Equal(t, http.StatusOK, wire.Do(t.Context(), post(url)).Status)

	exchange := wire.Do(t.Context(), post(url))

	assert.True(t, exchange.Connected)
	assert.Zero(t, exchange.Status)
	assert.EqualValues(t, 2, requests.Load())
}

func TestReadsShareAConnectionAndEachWriteHasItsOwn(t *testing.T) {
	t.Parallel()
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RemoteAddr) })
	wire, read := NewWire(time.Minute, Secrets{}), Call{Method: http.MethodGet, URL: url}
	// A reply can be handed over just before its connection is free, so not every read need share.
	reads, all := map[string]bool{}, map[string]bool{}
	for range 20 {
		from := string(wire.Do(t.Context(), read).Body)
		reads[from], all[from] = true, true
		all[string(wire.Do(t.Context(), post(url)).Body)] = true
	}

	assert.Less(t, len(reads), 10)
	assert.Greater(t, len(all), len(reads)+10)
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	for _, status := range []int{301, 302, 303, 307, 308} {
		var requests atomic.Int32
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			http.Redirect(w, r, "/elsewhere", status)
		})
		assert.Equal(t, status, NewWire(time.Minute, Secrets{}).Do(t.Context(), post(url)).Status)
		assert.EqualValues(t, 1, requests.Load())
	}
}

func TestAServerThatOffersHTTP2GetsOneHTTP1Request(t *testing.T) {
	t.Parallel()
	protocols := make(chan string, 10)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		protocols <- r.Proto
		panic(http.ErrAbortHandler)
	}))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	t.Cleanup(server.Close)

	untrusted := NewWire(time.Minute, Secrets{}).Do(t.Context(), post(server.URL))
	assert.Equal(t, Exchange{Failure: "the TLS certificate could not be verified"}, untrusted)

	wire := NewWire(time.Minute, Secrets{})
	wire.transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	wire.transport.TLSClientConfig.RootCAs.AddCert(server.Certificate())
	assert.True(t, wire.Do(t.Context(), post(server.URL)).Connected)
	require.Len(t, protocols, 1)
	assert.Equal(t, "HTTP/1.1", <-protocols)
}

func TestOnlyACallWithoutAConnectionIsNotSent(t *testing.T) {
	t.Parallel()
	ctx, giveUp := context.WithCancel(t.Context())
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		giveUp()
		<-r.Context().Done()
	})
	wire := NewWire(time.Minute, Secrets{})
	assert.Equal(t, Exchange{Connected: true, Failure: "the call was interrupted"}, wire.Do(ctx, post(url)))
	assert.Equal(t, Exchange{Failure: "the call was interrupted"}, wire.Do(ctx, post(url)))
	assert.Equal(t, "timed out", NewWire(time.Millisecond, Secrets{}).Do(t.Context(), post(url)).Failure)

	wire.transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	assert.Equal(t, Exchange{Failure: "connection refused"}, wire.Do(t.Context(), post(url)))
}

func TestAKeptReplyIsBoundedAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "top/secret+value"
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/?key=top%2Fsecret%2Bvalue")
		w.Header().Set("Set-Cookie", "session=1")
		_, _ = io.WriteString(w, strings.Repeat("x", MaxReply-10)+secret+strings.Repeat("x", MaxReply))
	})
	wire := NewWire(time.Minute, NewSecrets(secret))

	exchange := wire.Secrets.Scrub(wire.Do(t.Context(), post(url)))

	assert.True(t, exchange.Truncated)
	require.Len(t, exchange.Body, MaxReply)
	assert.Equal(t, "[secret]xx", string(exchange.Body[MaxReply-10:]))
	assert.Equal(t, "/?key=[secret]", exchange.Header.Get("Location"))
	assert.Empty(t, exchange.Header.Get("Set-Cookie"))
}

func TestAReplyThatBreaksOffIsNotRead(t *testing.T) {
	t.Parallel()
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "{}")
	})
	exchange := NewWire(time.Minute, Secrets{}).Do(t.Context(), post(url))
	assert.True(t, exchange.Truncated)
	assert.False(t, exchange.JSON().Exists())
}
