package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// Purpose says how much of the pool a kind of work may hold, so that a crowd of one kind shuts out no other.
type Purpose int

const (
	// Bulk is the API, the jobs, and whatever names no purpose. It may hold seven tenths.
	Bulk Purpose = iota
	// Events are providers' webhooks, which may hold a fifth.
	Events
	// People may hold all that is free but the last connection.
	People
	// Vital is the heartbeat and the health check, which may take any.
	Vital
)

type purposeKey struct{}

// For names the purpose of what is done under the returned context through Gorm and SQL. Pool itself is not shared out.
func For(ctx context.Context, purpose Purpose) context.Context {
	return context.WithValue(ctx, purposeKey{}, purpose)
}

// share holds one element for each connection that is out under it.
type share chan struct{}

// sharingConnector keeps a crowd waiting for its share and not in the pool, where all others would queue behind it.
type sharingConnector struct {
	driver.Connector
	shares  map[Purpose][]share
	timeout time.Duration
}

// OpenSQL returns a handle on the pool of a Database, which shares out its connections by purpose.
func OpenSQL(pool *pgxpool.Pool) *sql.DB {
	config := pool.Config()
	size := int(config.MaxConns)
	// The smallest pools cannot keep a connection for each purpose. People come first there.
	allButVital := make(share, max(size-1, min(size, leastMaxConns+1)))
	db := sql.OpenDB(sharingConnector{stdlib.GetPoolConnector(pool), map[Purpose][]share{
		Bulk:   {make(share, max(size*7/10, leastMaxConns)), allButVital},
		Events: {make(share, max(size/5, 1)), allButVital},
		People: {allButVital},
	}, config.ConnConfig.ConnectTimeout})
	// An idle connection belongs in the pool.
	db.SetMaxIdleConns(0)
	return db
}

// heldShares is where a connection notes the shares that it is out under.
const heldShares = "shares"

func (c sharingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	purpose, _ := ctx.Value(purposeKey{}).(Purpose)
	shares := c.shares[purpose]
	for taken, next := range shares {
		select {
		case next <- struct{}{}:
		case <-ctx.Done():
			giveBack(shares[:taken])
			return nil, ctx.Err()
		}
	}
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		giveBack(shares)
		return nil, err
	}
	conn.(*stdlib.Conn).Conn().PgConn().CustomData()[heldShares] = shares
	return conn, nil
}

func giveBack(shares []share) {
	for _, held := range shares {
		<-held
	}
}

// TraceRelease implements pgxpool.ReleaseTracer.
func (*watcher) TraceRelease(_ *pgxpool.Pool, released pgxpool.TraceReleaseData) {
	notes := released.Conn.PgConn().CustomData()
	shares, _ := notes[heldShares].([]share)
	delete(notes, heldShares)
	giveBack(shares)
}
