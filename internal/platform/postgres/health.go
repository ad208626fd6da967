package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// healthTimeout answers a probe before the prober gives up.
	healthTimeout = 2 * time.Second
	// fullFor is how long one write that found no room speaks for the disk.
	fullFor = 10 * time.Second
	// roomKilobytes is far more than an operation takes, so that a few free blocks do not pass for room.
	roomKilobytes = 1024

	stateReadOnly = "25006"
	stateDiskFull = "53100"
	stateIOError  = "58030"
)

// noRoom is the last write that the disk refused.
type noRoom struct {
	at    time.Time
	cause error
}

// noteError sees every error that PostgreSQL sends, whoever's statement it was.
func (w *watcher) noteError(err *pgconn.PgError) {
	switch err.Code {
	case stateDiskFull, stateIOError:
		w.noRoom.Store(&noRoom{time.Now(), err})
	case stateReadOnly:
		// A session can stay read-only, or on a former primary, after the database takes writes again.
		w.pool.Reset()
	}
}

// CanSave commits a write, on a connection that no other work can use up. A small one can fit into a full disk, so after
// any write has found no room, it fails for a while and then until a large one fits. Callers at one time share one answer.
func (d *Database) CanSave(ctx context.Context) error {
	w := watcherOf(d.Pool)
	_, err, _ := w.checks.Do("", func() (any, error) {
		full, kilobytes := w.noRoom.Load(), 1
		if full != nil {
			if time.Since(full.at) < fullFor {
				return nil, full.cause
			}
			kilobytes = roomKilobytes
		}
		ctx, cancel := context.WithTimeout(ctx, healthTimeout)
		defer cancel()
		// Without parameters the two statements go as one transaction.
		_, err := d.SQL.ExecContext(For(ctx, Vital), fmt.Sprintf(
			"INSERT INTO health_checks SELECT repeat('x', 1024) FROM generate_series(1, %d); DELETE FROM health_checks", kilobytes))
		if err == nil {
			w.noRoom.CompareAndSwap(full, nil)
		}
		return nil, err
	})
	return err
}

// Unwritable reports whether the database refused a write that it would refuse of anyone. It may still be read.
func Unwritable(err error) bool {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (refused.Code == stateReadOnly || refused.Code == stateDiskFull || refused.Code == stateIOError)
}
