// Package group commits in one transaction the changes that wait at the same moment.
//
// Most changes meet nothing: their key is new, no other operation is on their payment, and no pause has begun.
// So a change is first decided on a Guess, which says so without asking. Its group then takes its locks and
// tests everything that was guessed. It writes the changes whose guesses were right, and each of the others is
// decided again, alone, on the tables themselves. Either way a change is committed only on what was true under its locks.
package group

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/platform/gather"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/models"
)

const (
	committers   = 1
	largestGroup = 64
	// groupTimeout keeps a connection that has gone silent from holding up all who come after.
	groupTimeout = 10 * time.Second
	// oldestGuess keeps a wait from using up the time of an attempt, which runs from the decision.
	oldestGuess = time.Second
)

// ErrAlone says that nothing was saved, and that the work must be done again on the tables themselves.
var ErrAlone = errors.New("this cannot be done in a group")

// Committer is safe for concurrent use.
type Committer struct {
	db      *gorm.DB
	queue   *jobs.Queue
	replica *flow.Control
	line    gather.Line[*Guess]
	// refusing is a database whose every statement fails with ErrAlone.
	refusing *gorm.DB

	stops recollection[place, models.Stops]
	users recollection[string, models.User]
}

// New returns a committer, which has a goroutine only while it has work.
func New(db *gorm.DB, queue *jobs.Queue, replica *flow.Control) *Committer {
	c := &Committer{db: db, queue: queue, replica: replica, refusing: db.Session(&gorm.Session{NewDB: true})}
	c.refusing.Error = ErrAlone
	c.line = gather.Line[*Guess]{Serve: c.serve, Servers: committers, Most: largestGroup, Timeout: groupTimeout}
	return c
}

// Do runs work on a guess, and returns nil once its group has borne that out and has committed what it wrote.
// After any error but ErrAlone it is open whether it was committed.
func (c *Committer) Do(ctx context.Context, work func(*Guess) error) error {
	guess := &Guess{
		Tables: models.Tables{DB: c.refusing}, outside: models.Tables{DB: c.db.WithContext(ctx)},
		committer: c, madeAt: c.replica.Now(), users: map[string]models.User{},
	}
	switch err := work(guess); {
	case errors.Is(err, ErrAlone), postgres.Unavailable(ctx, err):
		return err
	case err != nil:
		// A refusal is no more certain than the guess, and no group will correct what it rested on.
		c.forget(guess)
		return ErrAlone
	}
	if err := c.line.Join(ctx, guess); err != nil {
		return err
	}
	return guess.result
}

// Waiting counts the changes that wait for the next group.
func (c *Committer) Waiting() int { return c.line.Waiting() }

func (c *Committer) forget(guess *Guess) {
	for _, assumed := range guess.stops {
		c.stops.forget(assumed.place)
	}
	for email := range guess.users {
		c.users.forget(email)
	}
}

// serve leaves it to each member to find out, alone, whether it was the one that PostgreSQL refused.
func (c *Committer) serve(ctx context.Context, members []*Guess) {
	partRivals(members)
	// A group may hold a person's change or a provider's event, so it does not wait behind the API and the jobs.
	err := c.db.WithContext(postgres.For(ctx, postgres.People)).Connection(func(db *gorm.DB) error {
		tx := transaction{db.Session(&gorm.Session{NewDB: true})}
		defer tx.rollBack(ctx)
		memory := c.replica.Memory()
		whole, err := c.test(ctx, tx, standing(members), memory)
		if err != nil {
			return errors.Join(ErrAlone, err)
		}
		if !whole {
			memory.Commits = nil
		}
		err = c.write(ctx, tx, standing(members), memory.Commits)
		if postgres.Refused(err) {
			return errors.Join(ErrAlone, err)
		}
		return err
	})
	for _, member := range standing(members) {
		member.result = err
	}
}

func standing(members []*Guess) []*Guess {
	return slices.DeleteFunc(slices.Clone(members), func(member *Guess) bool { return member.result != nil })
}

// partRivals sends away the later of two members that need the same lock, which their one transaction would give to both.
// Each holds the lock of its own key, so that covers two changes of one operation.
func partRivals(members []*Guess) {
	holders := map[string]*Guess{}
	for _, member := range members {
		for _, lock := range member.locks {
			if holder, held := holders[lock.Value]; lock.Kind == nameLock && held && holder != member {
				member.result = ErrAlone
			} else if lock.Kind == nameLock {
				holders[lock.Value] = member
			}
		}
	}
}

// The statements of a group are planned once, perhaps while the tables are still small, and must go on using indexes as they grow.
const (
	planForGrowth = `SELECT set_config('enable_seqscan', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)`
	planAsUsual   = `SELECT set_config('enable_seqscan', NULL, true), set_config('plan_cache_mode', NULL, true)`
)

// test reads in later statements than it locks, so that it sees all that the locks' last holders committed.
func (c *Committer) test(ctx context.Context, tx transaction, members []*Guess, memory models.Memory) (whole bool, err error) {
	batch := &pgx.Batch{}
	batch.Queue("BEGIN")
	// A foreign key can wait for a row that somebody has locked.
	batch.Queue(planForGrowth + ", set_config('lock_timeout', '1s', true)")
	if err := errors.Join(
		queueTest(batch, takeLocks, members, func(g *Guess) []assumption { return g.locks }),
		queueTest(batch, findPresent, members, func(g *Guess) []assumption { return g.absent }),
	); err != nil {
		return false, err
	}
	batch.Queue(planAsUsual)
	if err := tx.send(ctx, batch); err != nil {
		return false, err
	}
	if err := c.compareUsers(models.Tables{DB: tx.db}, standing(members)); err != nil {
		return false, err
	}
	whole, err = c.compareStops(models.Tables{DB: tx.db}, standing(members), memory)
	now := c.replica.Now()
	for _, member := range members {
		if member.record != nil && now.Sub(member.madeAt) > oldestGuess {
			member.result = ErrAlone
		}
	}
	return whole, err
}

// write commits. The replica remembers that before any member hears of it, by one event, which stands for those that were found.
func (c *Committer) write(ctx context.Context, tx transaction, members []*Guess, found []models.Commit) error {
	var rows []*models.Rows
	var planned []jobs.Planned
	var saved models.Commit
	for _, member := range members {
		if planned = append(planned, member.jobs...); member.record != nil {
			if rows = append(rows, member.rows); member.record.HasNews() {
				saved = member.record.UnsavedCommit()
			}
		}
	}
	var id string
	batch := &pgx.Batch{}
	if statement, values := models.Writing(rows...); statement != "" {
		batch.Queue(planForGrowth + ", pg_current_xact_id()::xid::text").QueryRow(func(row pgx.Row) error { return row.Scan(nil, nil, &id) })
		batch.Queue(statement, values...)
	}
	if len(planned) > 0 {
		statement, value, err := c.queue.Adding(planned...)
		if err != nil {
			return errors.Join(ErrAlone, err)
		}
		batch.Queue(statement, value)
	}
	batch.Queue("COMMIT")
	if err := tx.send(ctx, batch); err != nil {
		return err
	}
	c.replica.Remember(ctx, saved, found)
	for _, member := range members {
		if member.record != nil {
			member.record.NoteSaved(id)
		}
	}
	return nil
}

// transaction is one connection, which GORM reads from and which takes several statements in one round trip.
type transaction struct{ db *gorm.DB }

func (t transaction) with(use func(*pgx.Conn) error) error {
	return t.db.Statement.ConnPool.(*sql.Conn).Raw(func(conn any) error { return use(conn.(*stdlib.Conn).Conn()) })
}

func (t transaction) send(ctx context.Context, batch *pgx.Batch) error {
	return t.with(func(conn *pgx.Conn) error { return conn.SendBatch(ctx, batch).Close() })
}

// rollBack may fail: the pool closes a connection that is still in a transaction.
func (t transaction) rollBack(ctx context.Context) {
	const idle = 'I'
	_ = t.with(func(conn *pgx.Conn) (err error) {
		if conn.PgConn().TxStatus() != idle {
			_, err = conn.Exec(ctx, "ROLLBACK")
		}
		return err
	})
}
