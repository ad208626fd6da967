package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// passingStates are the beginnings of the SQLSTATEs that say nothing against the statement itself.
var passingStates = []string{
	"08",    // connection exception
	"25P03", // idle in a transaction for too long
	"53",    // out of connections, memory or disk
	"55P03", // lock timeout
	"57",    // statement timeout, shutdown, crash, still starting
}

var lostConnection = []error{driver.ErrBadConn, sql.ErrConnDone, pgconn.ErrConnClosed, io.ErrUnexpectedEOF, context.DeadlineExceeded}

// Unavailable reports whether work under ctx failed because the database was away, too slow or unwritable,
// so that it may succeed later. It does not say that nothing was committed.
func Unavailable(ctx context.Context, err error) bool {
	if _, overHTTP := errors.AsType[*url.Error](err); overHTTP || err == nil {
		return false
	}
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return Unwritable(err) || slices.ContainsFunc(passingStates, func(state string) bool { return strings.HasPrefix(refused.Code, state) })
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	return errors.Is(context.Cause(ctx), context.DeadlineExceeded) ||
		slices.ContainsFunc(lostConnection, func(lost error) bool { return errors.Is(err, lost) })
}

// Abandoned reports whether work failed only because ctx was cancelled, as when a caller leaves.
// database/sql then rolls back by itself, and what the work sees depends on who comes first.
func Abandoned(ctx context.Context, err error) bool {
	return errors.Is(context.Cause(ctx), context.Canceled) &&
		(errors.Is(err, context.Canceled) || errors.Is(err, sql.ErrTxDone))
}

// Refused reports whether PostgreSQL turned a statement down, and so committed nothing.
// A pooler that has lost its server may say so in the same form, but does not know.
func Refused(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(refusal.Code, "08")
}
