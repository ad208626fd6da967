package app_test

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// line is a TCP proxy to a test's database, which the test can cut.
type line struct {
	url string

	mutex   sync.Mutex
	down    bool
	refused int
	open    []net.Conn
}

func newLine(t *testing.T, databaseURL string) *line {
	t.Helper()
	target, err := pgconn.ParseConfig(databaseURL)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	through := url.URL{
		Scheme: "postgres", User: url.UserPassword(target.User, target.Password),
		Host: listener.Addr().String(), Path: target.Database, RawQuery: "sslmode=disable",
	}
	l := &line{url: through.String()}
	t.Cleanup(func() { _ = listener.Close(); l.cut() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l.join(client, target)
		}
	}()
	return l
}

func (l *line) join(client net.Conn, target *pgconn.Config) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.down {
		l.refused++
		_ = client.Close()
		return
	}
	network, address := pgconn.NetworkAddress(target.Host, target.Port)
	server, err := net.Dial(network, address)
	if err != nil {
		_ = client.Close()
		return
	}
	l.open = append(l.open, client, server)
	pipe := func(to, from net.Conn) { _, _ = io.Copy(to, from); _ = to.Close() }
	go pipe(client, server)
	go pipe(server, client)
}

func (l *line) cut() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, conn := range l.open {
		_ = conn.Close()
	}
	l.down, l.open = true, nil
}

func (l *line) mend() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.down = false
}

func (l *line) refusals() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.refused
}
