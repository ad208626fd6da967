package crashtest_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/embedded"
)

// database is a durable PostgreSQL that no other test shares.
type database struct {
	t        *testing.T
	dir, url string
}

func startDatabase(t *testing.T) *database {
	// Not t.TempDir, whose path is too long for a socket.
	dir, err := os.MkdirTemp("", "crashes")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	d := &database{t: t, dir: dir}
	first, err := embedded.Start(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, first.Release()) })
	d.url = first.URL(embedded.Database)
	return d
}

// stop signals the server as pg_ctl does, and waits until it has gone.
func (d *database) stop(signal syscall.Signal) {
	pidFile, err := os.ReadFile(filepath.Join(d.dir, "postgres", "cluster", "postmaster.pid"))
	require.NoError(d.t, err)
	firstLine, _, _ := strings.Cut(string(pidFile), "\n")
	pid, err := strconv.Atoi(firstLine)
	require.NoError(d.t, err)
	require.NoError(d.t, syscall.Kill(pid, signal))
	require.Eventually(d.t, func() bool { return syscall.Kill(pid, 0) != nil }, patience, poll)
}

// restart leaves the server to the claim of the first start, so that it outlives the replicas.
func (d *database) restart() {
	again, err := embedded.Start(d.t.Context(), d.dir)
	require.NoError(d.t, err)
	require.NoError(d.t, again.Release())
}

func (d *database) count(query string) int { return scan[int](d, query) }

func scan[T any](d *database, query string, args ...any) (value T) {
	conn, err := pgx.Connect(d.t.Context(), d.url)
	require.NoError(d.t, err)
	defer conn.Close(d.t.Context())
	require.NoError(d.t, conn.QueryRow(d.t.Context(), query, args...).Scan(&value))
	return value
}
