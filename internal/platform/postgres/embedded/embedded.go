// Package embedded runs a private PostgreSQL, on a Unix socket only, for as long as any process uses it.
//
// Two file locks arrange that, and the kernel drops both when their holders die:
//
//   - users.lock is shared by every process that uses the server. A small keeper process waits to
//     hold it alone and then stops the server, so nobody can join a server that is about to stop.
//   - server.lock is held by the keeper and by all of PostgreSQL's processes. Whoever can take it
//     knows that none of them is left, and starts a new server.
package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Database is the name of the database that every new cluster has.
const Database = "recovery_inbox"

// Start joins the server in dataDir, starting it if need be. The cluster is made on first use
// and is never deleted.
func Start(ctx context.Context, dataDir string) (*Server, error) {
	dir, err := filepath.Abs(filepath.Join(dataDir, "postgres"))
	if err != nil {
		return nil, err
	}
	return join(ctx, cluster{Dir: dir, Lifetime: permanent}, systemPrograms())
}

// StartTemporary starts an empty server, whose files are all removed when it stops.
func StartTemporary(ctx context.Context) (*Server, error) {
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), "recovery-inbox-"+rand.Text()[:12]))
	if err != nil {
		return nil, err
	}
	server, err := join(ctx, cluster{Dir: dir, Lifetime: temporary}, systemPrograms())
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return server, nil
}

// StartForTests joins the server that all of this user's tests share. It is erased when it stops.
func StartForTests(ctx context.Context) (*Server, error) {
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("recovery-inbox-tests-%d", os.Geteuid())))
	if err != nil {
		return nil, err
	}
	// The name is predictable, so somebody else may have got there first.
	if info, err := os.Lstat(dir); err == nil && (!info.IsDir() || ownerOf(info).UID != os.Geteuid()) {
		return nil, fmt.Errorf("%s is not this user's directory: remove it, or set TMPDIR", dir)
	}
	return join(ctx, cluster{Dir: dir, Lifetime: sharedByTests}, systemPrograms())
}
