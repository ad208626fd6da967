// Package backup writes a database to a file and loads it back, with PostgreSQL's own programs.
// Both stream, so their memory does not grow with the database.
package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"

	"recovery-inbox/internal/platform/postgres/embedded"
)

var errNoInbox = errors.New("this database holds no inbox: check --database-url or --data-dir")

// server is a database as it is, unmigrated, and the way for a program to reach it.
type server struct {
	major       int
	schema      string
	hasInbox    bool
	environment []string
}

func inspect(ctx context.Context, url string) (server, error) {
	conn, err := connect(ctx, url)
	if err != nil {
		return server{}, err
	}
	defer conn.Close(ctx)
	found := server{environment: clientEnvironment(conn.Config())}
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, coalesce(current_schema(), ''),
		to_regclass('operations') IS NOT NULL AND to_regclass('goose_db_version') IS NOT NULL`).Scan(&found.major, &found.schema, &found.hasInbox)
	return found, err
}

// RequireInbox fails unless an inbox has been in the database. It changes nothing.
func RequireInbox(ctx context.Context, url string) error {
	found, err := inspect(ctx, url)
	if err == nil && !found.hasInbox {
		return errNoInbox
	}
	return err
}

// program is one of PostgreSQL's, with what it has complained of.
type program struct {
	*exec.Cmd
	name       string
	complaints bytes.Buffer
}

func (s server) program(ctx context.Context, name string, arguments ...string) (*program, error) {
	if s.schema != "public" {
		return nil, errors.New("the inbox's schema is not public: use PostgreSQL's own tools, and declare a restore with `restore` and no file")
	}
	path, err := embedded.ClientProgram(ctx, name, s.major)
	if err != nil {
		return nil, err
	}
	p := &program{Cmd: exec.CommandContext(ctx, path, arguments...), name: name}
	p.Env, p.Stderr = s.environment, &p.complaints
	return p, nil
}

func (p *program) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w: %s", p.name, err, bytes.TrimSpace(p.complaints.Bytes()))
}
