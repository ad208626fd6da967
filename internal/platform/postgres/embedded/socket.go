package embedded

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser = "postgres"
	// port only names the socket; nothing listens on TCP.
	port       = "5432"
	socketFile = ".s.PGSQL." + port
	// longestSocketPath is macOS's limit. Linux allows four bytes more.
	longestSocketPath = 103
)

// socket is how clients reach the server.
type socket struct {
	dir      string
	shortcut string // a private directory with a link to the real one, if that has an unusable name
}

func socketIn(dir string) (socket, error) {
	// Clients read a comma as the start of another host.
	if len(filepath.Join(dir, socketFile)) <= longestSocketPath && !strings.ContainsAny(dir, ",@") {
		return socket{dir: dir}, nil
	}
	// Not TMPDIR, which may be the very directory that is too long.
	shortcut, err := os.MkdirTemp("/tmp", "recovery-inbox-socket-")
	if err != nil {
		return socket{}, fmt.Errorf("the path is unusable for a socket, so choose a short, plain one: %w", err)
	}
	link := filepath.Join(shortcut, socketDir)
	if err := os.Symlink(dir, link); err != nil {
		return socket{}, errors.Join(err, os.Remove(shortcut))
	}
	return socket{dir: link, shortcut: shortcut}, nil
}

func (s socket) url(database string) string {
	// psql and pg_dump do not read "+" as a space.
	host := strings.ReplaceAll(url.QueryEscape(s.dir), "+", "%20")
	return fmt.Sprintf("postgres:///%s?host=%s&port=%s&user=%s&sslmode=disable", database, host, port, superuser)
}

// answers reports whether a server takes connections. It fails only where waiting would not help.
func (s socket) answers(ctx context.Context) (bool, error) {
	config, err := pgconn.ParseConfig(s.url(Database))
	if err != nil {
		return false, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		return true, conn.Close(ctx)
	}
	// Class 57 is a server that is starting, recovering or stopping.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !strings.HasPrefix(refusal.Code, "57") {
		return false, err
	}
	return false, nil
}
